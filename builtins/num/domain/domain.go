// Package domain describes where a function's inputs lie: a probability distribution for each.
package domain

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Kind is a family of distributions.
type Kind string

// The kinds. Chebyshev is the arcsine distribution on an interval.
const (
	Uniform    Kind = "uniform"
	LogUniform Kind = "loguniform"
	Chebyshev  Kind = "chebyshev"
	Normal     Kind = "normal"
	LogNormal  Kind = "lognormal"
)

// Kinds lists the kinds.
var Kinds = []Kind{Uniform, LogUniform, Chebyshev, Normal, LogNormal}

// An Input is the distribution of one input. A and B are the ends of a bounded one, and otherwise the
// mean and standard deviation (of the logarithm, for LogNormal).
//
// Each input has a standard coordinate, which runs over [-1, 1] or is standard normal.
type Input struct {
	Kind Kind    `json:"kind"`
	A    float64 `json:"a"`
	B    float64 `json:"b"`
}

// A Domain is a list of independent inputs.
type Domain []Input

// MaxInputs is the largest dimension.
const MaxInputs = 100_000

// Cube returns the uniform distribution on [-1, 1]^d.
func Cube(d int) Domain { return slices.Repeat(Domain{{Uniform, -1, 1}}, d) }

// Around returns the smallest box that holds the rows of X. A constant column gets a width of its own size.
func Around(X *mat.Dense) Domain {
	m, d := X.Dims()
	box := slices.Repeat(Domain{{Uniform, math.Inf(1), math.Inf(-1)}}, d)
	for i := range m {
		for j, x := range X.RawRowView(i) {
			box[j].A, box[j].B = min(box[j].A, x), max(box[j].B, x)
		}
	}
	for j, in := range box {
		if in.A == in.B {
			half := max(1, math.Abs(in.A)) / 2
			box[j].A, box[j].B = in.A-half, in.B+half
		}
	}
	return box
}

// Check returns an error that names the first malformed input.
func (d Domain) Check() error {
	if len(d) < 1 || len(d) > MaxInputs {
		return fmt.Errorf("the dimension must be from 1 to %d, got %d", MaxInputs, len(d))
	}
	for j, in := range d {
		if err := in.Check(); err != nil {
			return fmt.Errorf("input %d (counting from 0): %w", j, err)
		}
	}
	return nil
}

// Check returns an error if the input is malformed.
func (in Input) Check() error {
	switch {
	case !slices.Contains(Kinds, in.Kind):
		return fmt.Errorf("the distribution must be one of %v, got %q", Kinds, in.Kind)
	case !(math.Abs(in.A)+math.Abs(in.B) < math.Inf(1)):
		return fmt.Errorf("(%g, %g) is not finite", in.A, in.B)
	case !in.Bounded() && in.B <= 0:
		return fmt.Errorf("the standard deviation must be positive, got %g", in.B)
	case in.Bounded() && in.A >= in.B:
		return fmt.Errorf("the lower bound %g must be below the upper bound %g", in.A, in.B)
	case in.Kind == LogUniform && in.A <= 0:
		return fmt.Errorf("log-uniform bounds must be positive, got %g", in.A)
	}
	return nil
}

// Bounded reports whether the input lies in an interval.
func (in Input) Bounded() bool { return in.Kind != Normal && in.Kind != LogNormal }

// Logarithmic reports whether the standard coordinate is linear in the input's logarithm.
func (in Input) Logarithmic() bool { return in.Kind == LogUniform || in.Kind == LogNormal }

// Affine returns the centre and scale for which the input, or its logarithm, is centre + scale t at the
// standard coordinate t.
func (in Input) Affine() (centre, scale float64) {
	switch {
	case !in.Bounded():
		return in.A, in.B
	case in.Kind == LogUniform:
		return (math.Log(in.A) + math.Log(in.B)) / 2, (math.Log(in.B) - math.Log(in.A)) / 2
	}
	return (in.A + in.B) / 2, (in.B - in.A) / 2
}

// Standardize replaces values of the input by their standard coordinates.
func (in Input) Standardize(x []float64) {
	centre, scale := in.Affine()
	for i := 0; in.Logarithmic() && i < len(x); i++ {
		x[i] = math.Log(x[i])
	}
	for i := 0; (centre != 0 || scale != 1) && i < len(x); i++ {
		x[i] = (x[i] - centre) / scale
	}
}

// Slope returns the derivative of the standard coordinate by the input, at x.
func (in Input) Slope(x float64) float64 {
	_, scale := in.Affine()
	if in.Logarithmic() {
		return 1 / (scale * x)
	}
	return 1 / scale
}

// At returns the input's value at a standard coordinate.
func (in Input) At(t float64) float64 {
	centre, scale := in.Affine()
	x := centre + scale*t
	if in.Logarithmic() {
		x = math.Exp(x)
	}
	switch { // rounding must not step outside the bounds
	case in.Bounded() && (x < in.A || t == -1):
		return in.A
	case in.Bounded() && (x > in.B || t == 1):
		return in.B
	}
	return x
}

// Quantile returns the value below which the share u of the distribution lies.
func (in Input) Quantile(u float64) float64 {
	switch {
	case in.Kind == Uniform:
		return min(in.A+(in.B-in.A)*u, in.B)
	case in.Kind == Chebyshev:
		return in.At(-math.Cos(math.Pi * u))
	case in.Bounded():
		return in.At(2*u - 1)
	}
	return in.At(distuv.UnitNormal.Quantile(max(u, 0x1p-54)))
}

// Standardize returns the standard coordinates of the rows of X.
func (d Domain) Standardize(X *mat.Dense) *mat.Dense {
	m, _ := X.Dims()
	out, column := mat.NewDense(m, len(d), nil), make([]float64, m)
	for j, in := range d {
		in.Standardize(mat.Col(column, j, X))
		out.SetCol(j, column)
	}
	return out
}

// CheckPoints returns an error unless X has a column per input, and is positive where logarithms are taken.
func (d Domain) CheckPoints(X *mat.Dense) error {
	m, columns := X.Dims()
	if columns != len(d) {
		return fmt.Errorf("there are %d inputs but the points have %d columns", len(d), columns)
	}
	for j, in := range d {
		for i := 0; in.Logarithmic() && i < m; i++ {
			if x := X.At(i, j); x <= 0 {
				return fmt.Errorf("input %d is %s and must be positive, but row %d has %g", j, in.Kind, i, x)
			}
		}
	}
	return nil
}

// CheckInside is CheckPoints, and also refuses points that lie well outside the bounds.
func (d Domain) CheckInside(X *mat.Dense) error {
	if err := d.CheckPoints(X); err != nil {
		return err
	}
	for j, in := range d {
		lo, hi := mat.Min(X.ColView(j)), mat.Max(X.ColView(j))
		ends := []float64{lo, hi}
		if in.Standardize(ends); in.Bounded() && max(-ends[0], ends[1]) > 1.01 {
			return fmt.Errorf("input %d runs from %g to %g, outside its bounds (%g, %g); give the inputs' ranges as bounds", j, lo, hi, in.A, in.B)
		}
	}
	return nil
}

func (in Input) String() string { return fmt.Sprintf("%s(%g, %g)", in.Kind, in.A, in.B) }
