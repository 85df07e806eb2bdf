package optimize

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
)

// A box maps the unit cube to the points that a search may try. It has an axis for each input that is not fixed.
type box struct {
	axes       []axis
	fixed      []float64 // a point, of which the inputs without an axis count
	continuous []int     // those of the axes that are
}

// An axis is a range of values, or some choices that have no order.
type axis struct {
	input   int
	span    dist.Marginal // uniform, log-uniform or integer; nil if there are choices
	choices []float64
}

func newBox(dom dist.Joint, choices map[int][]float64, mostInputs int) (*box, error) {
	if err := dom.Check(); err != nil {
		return nil, err
	}
	if len(dom) > mostInputs {
		return nil, fmt.Errorf("there are %d inputs, and the limit is %d", len(dom), mostInputs)
	}
	b := &box{fixed: make([]float64, len(dom))}
	for j, in := range dom {
		a := axis{input: j, choices: choices[j]}
		if a.choices == nil && dist.IsCategory(in) {
			a.choices = dist.Values(in)
		}
		switch len(a.choices) {
		case 0:
			a.span = Range(in)
		case 1:
			b.fixed[j] = a.choices[0]
			continue
		}
		if a.count() == 0 {
			b.continuous = append(b.continuous, len(b.axes))
		}
		b.axes = append(b.axes, a)
	}
	if b.axes == nil {
		return nil, fmt.Errorf("all %d inputs are fixed, so there is nothing to choose", len(dom))
	}
	return b, nil
}

// tail is the share of an unbounded input that a search leaves out at each open end: three standard deviations.
const tail = 0.00135

// Range returns the values of an input that a search covers, as an even distribution.
func Range(in dist.Marginal) dist.Marginal {
	if dist.Count(in) > 0 {
		return in
	}
	low, high := in.Support()
	isLogarithmic := in.Coordinate().Log
	if math.IsInf(low, 0) || isLogarithmic && low <= 0 {
		low = in.Quantile(tail)
	}
	if math.IsInf(high, 0) {
		high = in.Quantile(1 - tail)
	}
	if isLogarithmic {
		return dist.LogUniform{Low: low, High: high}
	}
	return dist.Uniform{Low: low, High: high}
}

// count returns the number of the axis's values, or 0 if it is continuous.
func (a axis) count() int {
	if a.span == nil {
		return len(a.choices)
	}
	return dist.Count(a.span)
}

// step returns which of a discrete axis's values lies at u, and middle where that value lies.
func (a axis) step(u float64) int { return min(int(u*float64(a.count())), a.count()-1) }

func (a axis) middle(step int) float64 { return (float64(step) + 0.5) / float64(a.count()) }

func (a axis) at(u float64) float64 {
	switch {
	case a.span == nil:
		return a.choices[a.step(u)]
	case a.count() > 0:
		return a.span.Quantile(u)
	}
	return dist.At(a.span, 2*u-1)
}

// locate is the inverse of at, and reports whether the axis has the value.
func (a axis) locate(x float64) (u float64, has bool) {
	if a.span == nil {
		step := slices.Index(a.choices, x)
		return a.middle(step), step >= 0
	}
	low, high := a.span.Support()
	if a.count() > 0 {
		return a.middle(int(x - low)), a.span.Density(x) > 0
	}
	return a.span.CDF(x), low <= x && x <= high
}

// stretch returns the derivative of a continuous input by u, at its value x.
func (a axis) stretch(x float64) float64 { return 2 / a.span.Coordinate().Slope(x) }

func (b *box) point(u []float64) []float64 { return b.points([][]float64{u}).RawRowView(0) }

func (b *box) points(U [][]float64) *mat.Dense {
	X := mat.NewDense(len(U), len(b.fixed), slices.Repeat(b.fixed, len(U)))
	for i, u := range U {
		x := X.RawRowView(i)
		for k, a := range b.axes {
			x[a.input] = a.at(u[k])
		}
	}
	return X
}

// locate is the inverse of point, and reports whether the box has the point.
func (b *box) locate(x []float64) (u []float64, has bool) {
	rest := slices.Clone(x)
	has = true
	for _, a := range b.axes {
		at, isOnAxis := a.locate(x[a.input])
		u, has = append(u, at), has && isOnAxis
		rest[a.input] = b.fixed[a.input]
	}
	return u, has && slices.Equal(rest, b.fixed)
}

// size returns the number of the box's points, which is infinite if an axis is continuous.
func (b *box) size() float64 {
	if b.continuous != nil {
		return math.Inf(1)
	}
	size := 1.0
	for _, a := range b.axes {
		size *= float64(a.count())
	}
	return size
}

// grid returns all the points of a box of finite size.
func (b *box) grid() [][]float64 {
	U := make([][]float64, int(b.size()))
	for i := range U {
		rest := i
		for _, a := range b.axes {
			U[i] = append(U[i], a.middle(rest%a.count()))
			rest /= a.count()
		}
	}
	return U
}

// A window is a part of the unit cube.
type window struct{ low, high []float64 }

func (b *box) whole() window {
	return window{make([]float64, len(b.axes)), slices.Repeat([]float64{1}, len(b.axes))}
}

func (w window) width(k int) float64 { return w.high[k] - w.low[k] }

func (w window) clamp(k int, u float64) float64 { return max(w.low[k], min(u, w.high[k])) }

// draw returns a uniform point of the window.
func (w window) draw(rng *rand.Rand) []float64 {
	u := make([]float64, len(w.low))
	for k := range u {
		u[k] = w.low[k] + w.width(k)*rng.Float64()
	}
	return u
}
