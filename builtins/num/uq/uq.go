// Package uq gives the statistics of a function's values when its inputs are random: exactly for an
// orthonormal polynomial, and otherwise by randomised quasi-Monte Carlo. Those of a fitted model carry its own
// error, and follow its runs where these do not fill a box.
package uq

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/simd"
)

// An Estimate is some figures for each output, a row each, and their standard errors. An error is infinite
// where the samples cannot tell.
type Estimate struct {
	Values, Errors *mat.Dense
	Points         int // at which the function was evaluated; 0 if the figures are exact
	// Aggregate, of indices only, is one row for all the outputs: their mean, weighted by their variances.
	Aggregate *Estimate
}

func zeros(outputs, figures int) Estimate {
	return Estimate{Values: mat.NewDense(outputs, figures, nil), Errors: mat.NewDense(outputs, figures, nil)}
}

// meanAndDeviation returns the mean and the standard deviation of values with weights, or with equal ones for
// nil. No square overflows or underflows, and a large offset costs no digits.
func meanAndDeviation(y, weights []float64) (mean, deviation float64) {
	if !slices.ContainsFunc(y, func(value float64) bool { return value != y[0] }) {
		return y[0], 0
	}
	space := linalg.Borrow[float64](2 * len(y))
	defer space.Return()
	shares, residuals := space.Data[:len(y)], space.Data[len(y):2*len(y)]
	if weights == nil {
		simd.Fill(shares, 1/float64(len(y)))
	} else {
		simd.Scale(shares, weights, 1/simd.Sum(weights))
	}
	rough := simd.Dot(shares, y)
	for i := range y {
		residuals[i] = y[i] - rough
	}
	correction := simd.Dot(shares, residuals)
	for i := range residuals {
		residuals[i] -= correction
	}
	simd.Sqrt(shares, shares)
	simd.Mul(residuals, residuals, shares)
	return rough + correction, linalg.Norm(residuals)
}

// replicated holds a figure from each replicate.
type replicated [quad.NumReplicates]float64

func (x *replicated) sum() (sum float64) {
	for _, value := range x {
		sum += value
	}
	return sum
}

// meanAndError returns the mean over the replicates, and its standard error.
func (x *replicated) meanAndError() (mean, standardError float64) {
	mean, deviation := meanAndDeviation(x[:], nil)
	return mean, deviation / math.Sqrt(quad.NumReplicates-1)
}
