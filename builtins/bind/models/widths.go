package models

import (
	"context"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
)

// WidthsOf returns how the intervals of a model's predict are made, or an error that is model.ErrNoVariance.
func WidthsOf(ctx context.Context, m Data, level float64) (*region.Widths, error) {
	p, err := predictorOf(m)
	if err != nil {
		return nil, err
	}
	source, ok := p.(interface {
		Widths(ctx context.Context, level float64) (*region.Widths, error)
	})
	if !ok {
		return nil, model.ErrNoVariance
	}
	return source.Widths(ctx, level)
}
