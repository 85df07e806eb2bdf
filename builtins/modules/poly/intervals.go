package poly

import (
	"context"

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

// leastSquaresIntervals returns those of a least-squares fit. The errors of values and of derivatives are not alike, as
// the formulas of regression assume, so a fit to both is checked by refits.
func leastSquaresIntervals(p *poly.Polynomial, a models.About, s model.Samples) models.Intervals {
	if s.G == nil {
		return models.NewIntervals(p, a, predictive.LeastSquares(p, p.AllTerms(), s))
	}
	refit := func(ctx context.Context, s model.Samples) (model.Func, error) {
		again, _, err := poly.LeastSquaresAndRank(ctx, s, p.Basis)
		return again, err
	}
	return models.NewIntervals(p, a, predictive.Selected(p.OwnTerms, s, refit))
}

// jointIntervals returns those of a polynomial that poly.Sense made jointly. Its refits keep the noise level.
func (p Polynomial) jointIntervals(o poly.Sensing, s model.Samples) models.Intervals {
	same := poly.Sensing{Weighted: o.Weighted, Joint: true, Goal: &l1.Goal{Form: l1.BPDN, Value: p.solved[0].Eta}}
	refit := func(ctx context.Context, s model.Samples) (model.Func, error) {
		again, _, err := poly.Sense(ctx, s, p.Basis, same)
		return again, err
	}
	return models.NewIntervals(p.Polynomial, p.About, predictive.SelectedTogether(p.SharedTerms, s, refit))
}

// sensedIntervals returns those of a polynomial that poly.Sense made. Its refits keep each output's noise level.
func (p Polynomial) sensedIntervals(o poly.Sensing, s model.Samples) models.Intervals {
	if o.Joint {
		return p.jointIntervals(o, s)
	}
	refit := func(ctx context.Context, s model.Samples) (model.Func, error) {
		var outputs model.Stack
		for k, r := range p.solved {
			same := poly.Sensing{Weighted: o.Weighted, SPGL1: o.SPGL1, Goal: &l1.Goal{Form: l1.BPDN, Value: r.Eta}}
			output, _, err := poly.Sense(ctx, s.Output(k), p.Basis, same)
			if err != nil {
				return nil, err
			}
			outputs = append(outputs, output)
		}
		return outputs, nil
	}
	return models.NewIntervals(p.Polynomial, p.About, predictive.Selected(p.OwnTerms, s, refit))
}
