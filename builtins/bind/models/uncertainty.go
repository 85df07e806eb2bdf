package models

import (
	"context"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/model"
)

// Uncertainty returns what gives the distribution of the function that a model stands for, without the noise of a run.
// Its Std is that of the normal distribution with the same 95% interval, which is wider if the runs are few. The error
// says why a model has none.
func Uncertainty(m Data) (func(ctx context.Context, X *mat.Dense) (*model.Prediction, error), error) {
	const level = 0.95
	p, err := predictorOf(m)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, X *mat.Dense) (*model.Prediction, error) {
		at, err := p.Predict(ctx, X, level, false)
		if err != nil {
			return nil, err
		}
		at.Std.Sub(at.High, at.Low)
		at.Std.Scale(0.5/distuv.UnitNormal.Quantile((1+level)/2), at.Std)
		return at, nil
	}, nil
}
