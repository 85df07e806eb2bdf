package region

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
)

// Excess returns a smooth function of two values, which are both at most 0 where the runs support a point as far as one
// of their relations goes.
func (r *Region) Excess(relation *Relation) model.Func {
	const inside = 0.99 // so that a point on the edge is still supported after rounding
	allowed := inside * r.allowedResidual(relation)
	return model.Of(func(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
		residuals, err := relation.residuals(ctx, X)
		if err != nil {
			return nil, err
		}
		excess := mat.NewDense(len(residuals), 2, nil)
		for i, residual := range residuals {
			excess.SetRow(i, []float64{residual - allowed, -residual - allowed})
		}
		return excess, nil
	})
}

// allowedResidual returns how far an input may stray from its relation before the runs cease to support it.
func (r *Region) allowedResidual(relation *Relation) float64 {
	in := r.Inputs[relation.Input]
	return 1.5*relation.Widest + 1e-3*(in.Greatest-in.Least)
}
