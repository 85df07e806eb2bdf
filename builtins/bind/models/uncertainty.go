package models

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
)

// Uncertainty returns what gives the distribution of the function that a model stands for, without the noise of a run.
// Its error says why a model has none.
func Uncertainty(m Data) (func(ctx context.Context, X *mat.Dense) (*model.Prediction, error), error) {
	const level = 0.95
	p, err := predictorOf(m)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, X *mat.Dense) (*model.Prediction, error) {
		return p.Predict(ctx, X, level, false)
	}, nil
}
