package dnn

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/linalg"
)

const (
	// leastSize is the root mean square of the smallest of the paper's functions, for which its tolerance was set.
	leastSize = 0.1
	// leastDeviation is the standard deviation of which the paper's tolerance leaves 5% of the variance unexplained.
	leastDeviation = 0.0032
	// rounding is the share of its size by which an output may vary and still be a constant.
	rounding = 1e-14
	// never is a tolerance that not even a loss of zero meets.
	never = -1
)

// tolerance returns the loss at which a training on the given outputs has converged.
func (o *Options) tolerance(Y *mat.Dense) float64 {
	if o.Loss != nil && (o.Tol == 0 || o.ScaleTol) {
		return math.Inf(-1) // it may be negative
	}
	if o.Tol == 0 {
		return never
	}
	if !o.ScaleTol {
		return o.Tol
	}
	// A power of two lets the trials of one function share a session, and so a batch on a GPU.
	tol := o.Tol * math.Exp2(math.Floor(2*math.Log2(smallness(Y))))
	underflow := 0x1p-1022
	if o.Single {
		underflow = 0x1p-126
	}
	if tol < underflow { // so small a loss cannot be told from zero
		return never
	}
	return tol
}

// smallness returns the factor, at most 1, by which the smallest output falls short of the paper's in size or
// in variation. An output of zeros has no size, and a constant no variation.
func smallness(Y *mat.Dense) float64 {
	samples, outputs := Y.Dims()
	factor := 1.0
	root := math.Sqrt(float64(samples))
	for k := range outputs {
		y := mat.Col(nil, k, Y)
		size := linalg.Norm(y) / root
		if size > 0 {
			factor = min(factor, size/leastSize)
		}
		floats.AddConst(-y[0], y) // exact for a constant, as taking away the mean is not
		floats.AddConst(-stat.Mean(y, nil), y)
		deviation := linalg.Norm(y) / root
		if deviation > rounding*size {
			factor = min(factor, deviation/leastDeviation)
		}
	}
	return factor
}
