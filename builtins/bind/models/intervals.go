package models

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/predictive"
)

// Intervals give the method predict to the Data that embeds them, or say why it has none.
type Intervals struct {
	distribution *predictive.Distribution
	err          error
}

func (i Intervals) intervals() Intervals { return i }

// NoIntervals says why a model has no intervals, and what to do.
func NoIntervals(reason string) Intervals {
	return Intervals{err: fmt.Errorf("%w: %s", model.ErrNoVariance, reason)}
}

// NewIntervals returns those of a model that was fitted at a.Samples. They cost nothing until they are used.
func NewIntervals(m model.Model, a About, method predictive.Method) Intervals {
	if a.Samples == nil {
		return NoIntervals(fmt.Sprintf("it did not keep its samples, which had over %d coordinates; for intervals, "+
			"fit it to fewer or use fit", maxKeptCoordinates))
	}
	return Intervals{distribution: &predictive.Distribution{
		Model: m, Points: a.Samples, Domain: a.Bounds, Declared: a.Declared, Copula: a.Copula, Method: method,
	}}
}

// Kept returns the points that a model keeps, with a copy of the values there, or nothing if it keeps none.
func Kept(a About, Y *mat.Dense) model.Samples {
	if a.Samples == nil {
		return model.Samples{}
	}
	return model.Samples{X: a.Samples, Y: mat.DenseCopyOf(Y)}
}
