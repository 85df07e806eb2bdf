package dnn

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/laplace"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/predictive"
)

// keptValidation returns the check at a copy of the validation samples, or nil if there are none.
func keptValidation(o dnn.Options) predictive.Check {
	if o.Validation.X == nil {
		return nil
	}
	return predictive.Validate(model.Samples{X: mat.DenseCopyOf(o.Validation.X), Y: mat.DenseCopyOf(o.Validation.Y)})
}

// trainedIntervals returns those of a network that was trained on a problem. Without another check, one that is quick
// to train is checked by training it again.
func trainedIntervals(
	n *dnn.Network, a models.About, p dnn.Problem, o dnn.Options, check predictive.Check,
) models.Intervals {
	if o.Loss != nil || p.Weights != nil {
		return models.NoIntervals("they assume the plain squared error, and it was trained with loss or weights")
	}
	s, seed, rows := models.Kept(a, p.Y), p.Seed, p.Len()
	if check == nil && isQuick(n, o, rows) {
		o.Device = nil
		check = predictive.Retrain(s, func(ctx context.Context, s model.Samples) (predictive.Tangent, error) {
			trained, err := dnn.TrainAll(ctx, []dnn.Problem{{Data: dnn.Data{X: s.X, Y: s.Y}, Seed: seed}}, o)
			if err != nil {
				return predictive.Tangent{}, err
			}
			return tangent(trained[0], rows), nil
		})
	}
	return models.NewIntervals(n, a, predictive.Linearised(tangent(n, rows), s, check))
}

func tangent(n *dnn.Network, rows int) predictive.Tangent {
	return predictive.Tangent{Model: n, Features: func(output int) laplace.Features { return n.Tangent(output, rows) }}
}

// isQuick reports whether a network's training took no more than a few seconds' worth of multiplications.
func isQuick(n *dnn.Network, o dnn.Options, rows int) bool {
	const most = 2e10
	work := float64(o.Restarts) * float64(n.Record.Epochs()) * float64(rows) * float64(n.Count())
	if o.Optimizer == "lm" { // each step forms a Gram matrix
		work *= float64(n.Outputs() * min(n.Count(), rows*n.Outputs()))
	}
	return work <= most
}
