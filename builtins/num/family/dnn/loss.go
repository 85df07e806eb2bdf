package dnn

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/formula"
	"ersatz/builtins/num/simd"
)

// squaredError is the usual loss as a formula, for samples with weights.
var squaredError = formula.Differentiate(func(predicted *formula.Term) *formula.Term {
	e := predicted.Sub(predicted.Given())
	return e.Mul(e)
})

// loss returns the formula of the loss on some samples, or nil for the plain squared error, which has a kernel.
func (o *Options) loss(d Data) *formula.Formula {
	if o.Loss == nil && d.Weights != nil {
		return squaredError
	}
	return o.Loss
}

func (o *Options) checkLoss(d Data) error {
	switch {
	case o.loss(d) == nil:
		return nil
	case o.Optimizer == "lm":
		return errors.New(`"lm" minimises the plain squared error; with loss or weights, use "lbfgs" or "adam"`)
	case o.Device.Name() != CPU{}.Name():
		return errors.New(`loss and weights work only on the CPU; use device="cpu"`)
	case o.Loss != nil && o.Loss.Slope.Op == formula.Constant && o.Loss.Slope.Number == 0:
		return errors.New("the loss has no slope in its first argument, the prediction, so nothing can be trained")
	case d.Weights == nil:
		return nil
	case len(d.Weights) != d.Len():
		return fmt.Errorf("there are %d weights for %d samples", len(d.Weights), d.Len())
	}
	for i, w := range d.Weights {
		if err := within(fmt.Sprintf("weights[%d]", i), w, 0, math.MaxFloat64); err != nil {
			return err
		}
	}
	if slices.Max(d.Weights) == 0 {
		return errors.New("the weights are all zero")
	}
	return nil
}

// relativeWeights returns the samples' weights in the given order, scaled to a mean of 1, or nil if they have none.
func relativeWeights[T simd.Float](d Data, order []int32) []T {
	if d.Weights == nil {
		return nil
	}
	largest := slices.Max(d.Weights)
	scaled := make([]float64, len(order))
	for at, i := range order {
		scaled[at] = d.Weights[i] / largest // their own sum could overflow
	}
	floats.Scale(float64(len(scaled))/floats.Sum(scaled), scaled)
	return narrow[T](scaled)
}

// lossSize returns the mean magnitude of a loss at the first predictions.
func lossSize(loss *formula.Formula, predicted, Y *mat.Dense) (float64, error) {
	values := mat.DenseCopyOf(predicted).RawMatrix().Data
	slopes := make([]float64, len(values))
	simd.Evaluator[float64](loss)(values, mat.DenseCopyOf(Y).RawMatrix().Data, slopes)
	size := floats.Norm(values, 1) / float64(len(values))
	if !(size+floats.Norm(slopes, 1) < math.Inf(1)) {
		return 0, errors.New("the loss or its slope is not finite at the first weights: " +
			"it must take any prediction, of either sign")
	}
	return size, nil
}

// useLoss makes the pass measure a formula in place of the squared error, unless that is nil.
func (p *pass[T]) useLoss(loss *formula.Formula) {
	if loss != nil {
		p.loss = simd.Evaluator[T](loss)
		p.losses = simd.Make[T](p.delta.Stride)
	}
}

// measure returns the weighted sum of the losses of output i, and starts backward with scale times half its slopes.
// The weights may be nil.
func (p *pass[T]) measure(i int, want, weights []T, scale T) float64 {
	if p.loss == nil {
		return p.residual(i, want, scale)
	}
	row := p.delta.Row(i, p.n)
	clear(row[len(want):])
	losses, slopes := p.losses[:len(want)], row[:len(want)]
	copy(losses, p.output(i, len(want)))
	p.loss(losses, want, slopes)
	if weights != nil {
		simd.Mul(losses, losses, weights)
		simd.Mul(slopes, slopes, weights)
	}
	simd.Scale(slopes, slopes, scale/2)
	sum := float64(simd.Sum(losses))
	if math.IsInf(sum, -1) { // a loss with no floor has diverged, and is not the best
		return math.Inf(1)
	}
	return sum
}
