package poly

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/predictive"
)

// adapted returns a polynomial that poly.Adapt made of the samples.
func adapted(p *poly.Polynomial, a models.About, s model.Samples) Polynomial {
	refit := func(ctx context.Context, s model.Samples) (model.Func, error) {
		return poly.Adapt(ctx, s.X, s.Y, p.Basis)
	}
	intervals := models.NewIntervals(p, a, predictive.Selected(p.OwnTerms, s, refit))
	return Polynomial{Polynomial: p, About: a, Intervals: intervals, method: "adaptive", saved: s}
}

// sensedIntervals returns those of a polynomial that poly.Sense made. Its refits keep each output's noise level.
func (p Polynomial) sensedIntervals(o poly.Sensing, s model.Samples) models.Intervals {
	refit := func(ctx context.Context, s model.Samples) (model.Func, error) {
		var outputs model.Stack
		for k, r := range p.solved {
			same := poly.Sensing{Weighted: o.Weighted, SPGL1: o.SPGL1, Goal: &l1.Goal{Form: l1.BPDN, Value: r.Eta}}
			output, _, err := poly.Sense(ctx, s.X, model.Column(mat.Col(nil, k, s.Y)), p.Basis, same)
			if err != nil {
				return nil, err
			}
			outputs = append(outputs, output)
		}
		return outputs, nil
	}
	return models.NewIntervals(p.Polynomial, p.About, predictive.Selected(p.OwnTerms, s, refit))
}
