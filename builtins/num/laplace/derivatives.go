package laplace

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
)

// Step is that of the central differences which stand for derivatives. For inputs of size 1 they keep ten digits.
const Step = 1.0 / (1 << 15)

// Derivatives are those that were observed at some points, beside the values.
type Derivatives struct {
	Positions []int   // i d + j for that at point i by input j, of d
	Weight    float64 // the standard deviation of a value's noise, over that of theirs
}

// Moved returns the point of each derivative, moved along its input.
func (d *Derivatives) Moved(points *mat.Dense, by float64) *mat.Dense {
	inputs := points.RawMatrix().Cols
	moved := mat.NewDense(len(d.Positions), inputs, nil)
	for k, at := range d.Positions {
		moved.SetRow(k, points.RawRowView(at/inputs))
		moved.RawRowView(k)[at%inputs] += by
	}
	return moved
}

// Difference replaces a quantity a step above each point by its weighted derivative, given it a step below.
func (d *Derivatives) Difference(above, below []float64) {
	simd.Sub(above, above, below)
	simd.Scale(above, above, d.Weight/(2*Step))
}

// fillFeatures sets a row of dst for each parameter, with the weighted derivatives of its feature.
func (d *Derivatives) fillFeatures(ctx context.Context, dst simd.Matrix[float64], f Features, points *mat.Dense) error {
	count := len(d.Positions)
	below := linalg.Padded(f.FeatureCount(), count)
	if err := f.FillFeatures(ctx, dst, d.Moved(points, Step)); err != nil {
		return err
	}
	if err := f.FillFeatures(ctx, below, d.Moved(points, -Step)); err != nil {
		return err
	}
	for k := range f.FeatureCount() {
		d.Difference(dst.Row(k, count), below.Row(k, count))
	}
	return nil
}

func (d *Derivatives) save(w *model.Writer) {
	positions := make([]int32, len(d.Positions))
	for k, at := range d.Positions {
		positions[k] = int32(at)
	}
	w.Integers("derivatives", positions, len(positions))
	w.Vector("derivative_weight", []float64{d.Weight})
}

func openDerivatives(r *model.Reader, points *mat.Dense) (*Derivatives, error) {
	d := &Derivatives{}
	for _, at := range r.Integers("derivatives", 1) {
		d.Positions = append(d.Positions, int(at))
	}
	rows, inputs := points.Dims()
	weight := r.Vector("derivative_weight")
	isOutside := func(at int) bool { return at < 0 || at >= rows*inputs }
	if len(weight) != 1 || !(weight[0] > 0) || d.Positions == nil || slices.ContainsFunc(d.Positions, isOutside) {
		return nil, errors.New("the model's derivatives do not suit its points")
	}
	d.Weight = weight[0]
	return d, nil
}
