package dnn

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/laplace"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

const (
	mostDerivatives = 1500 // that a network is fitted to; each costs as much as a sample
	firstWeight     = 0.3  // a model's slopes are some three times as far off as its values
	leastWeight     = 1e-3
	mostWeight      = 10
)

// differences are the weighted errors of a network's derivatives, each a central difference of two errors of values.
type differences struct {
	laplace.Derivatives
	above, below *residuals
}

// newDifferences returns those for the known derivatives of samples of one output, or nil if there are none.
func newDifferences(arch Architecture, s model.Samples, weight float64) *differences {
	if s.G == nil {
		return nil
	}
	slopes := mat.DenseCopyOf(s.G).RawMatrix().Data
	var known []int
	for at, slope := range slopes {
		if !math.IsNaN(slope) {
			known = append(known, at)
		}
	}
	if known == nil {
		return nil
	}
	d := &differences{}
	d.Positions = model.Pick(known, sample.Subset(len(known), mostDerivatives))
	d.Weight = weight
	side := func(step float64) *residuals {
		rises := model.Pick(slopes, d.Positions)
		simd.Scale(rises, rises, step)
		return newResiduals(arch, Data{X: d.Moved(s.X, step), Y: model.Column(rises)})
	}
	d.above = side(laplace.Step)
	d.below = side(-laplace.Step)
	return d
}

func (d *differences) errors(dst, params []float64) {
	below := make([]float64, len(dst))
	d.above.errors(dst, params)
	d.below.errors(below, params)
	d.Difference(dst, below)
}

// jacobian is that of residuals, for so many parameters whose scale is not zero.
func (d *differences) jacobian(dst simd.Matrix[float64], params, scales []float64, free int) {
	count := len(d.Positions)
	space := linalg.Borrow[float64](free * count)
	defer space.Return()
	below := simd.Matrix[float64]{Data: space.Data, Stride: count}
	d.above.jacobian(dst, params, scales)
	d.below.jacobian(below, params, scales)
	for k := range free {
		d.Difference(dst.Row(k, count), below.Row(k, count))
	}
}

// reweigh moves the weight half way to that at which values and derivatives have the same noise. It is given the
// errors of both, the values' first, and their leverages.
func (d *differences) reweigh(errors, leverages []float64) {
	noise := func(lo, hi int) float64 {
		freedom := float64(hi-lo) - simd.Sum(leverages[lo:hi])
		return simd.Dot(errors[lo:hi], errors[lo:hi]) / freedom
	}
	values := len(errors) - len(d.Positions)
	ratio := noise(0, values) / noise(values, len(errors))
	if ratio > 0 {
		d.Weight = max(leastWeight, min(d.Weight*math.Pow(ratio, 0.25), mostWeight))
	}
}
