package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/simd"
)

// An additive part is a sum of functions of one input each: a line and a few cosines, with independent normal
// coefficients. Unlike polynomials, these stay tame beyond the samples.
type additive struct {
	Coordinates []coord.Map `json:"coordinates"` // to [-1, 1]
	Terms       int         `json:"terms"`       // for each input, of which the first is the line
	// Scales are the coefficients' prior standard deviations, by input and then term, over that of the signal.
	Scales       []float64 `json:"-"`
	Coefficients []float64 `json:"-"` // of the features, which include the scales
}

// cosineMargin is how far beyond [-1, 1] the cosines have their flat ends, which would otherwise bend the fit there.
const cosineMargin = 0.5

// wave returns the frequency and the phase of term b > 0, as a sine.
func wave(b int) (frequency, phase float64) {
	frequency = float64(b) * math.Pi / (2 + 2*cosineMargin)
	return frequency, frequency*(1+cosineMargin) + math.Pi/2
}

// basis returns the unscaled terms at the rows of X, a row for each, or their derivatives by their inputs.
func (a *additive) basis(X *mat.Dense, derivative bool) simd.Matrix[float64] {
	n := X.RawMatrix().Rows
	basis := linalg.Padded(len(a.Coordinates)*a.Terms, n)
	t, angle := make([]float64, n), make([]float64, n)
	for j, c := range a.Coordinates {
		c.Standardize(mat.Col(t, j, X))
		copy(basis.Row(j*a.Terms, n), t)
		if derivative {
			simd.Fill(basis.Row(j*a.Terms, n), 1/c.Scale)
		}
		for b := 1; b < a.Terms; b++ {
			frequency, phase := wave(b)
			simd.Fill(angle, phase)
			simd.Axpy(angle, t, frequency)
			row := basis.Row(j*a.Terms+b, n)
			if derivative {
				simd.Cos(row, angle)
				simd.Scale(row, row, frequency/c.Scale)
			} else {
				simd.Sin(row, angle)
			}
		}
	}
	return basis
}

// scale returns the rows of a basis at n points, each times its scale.
func (a *additive) scale(basis simd.Matrix[float64], n int) simd.Matrix[float64] {
	features := linalg.Padded(len(a.Scales), n)
	for f, scale := range a.Scales {
		simd.Scale(features.Row(f, n), basis.Row(f, n), scale)
	}
	return features
}

func (a *additive) features(X *mat.Dense) simd.Matrix[float64] {
	return a.scale(a.basis(X, false), X.RawMatrix().Rows)
}

// addValues adds the part's values at the rows of X to y.
func (a *additive) addValues(y []float64, X *mat.Dense) {
	basis := a.basis(X, false)
	for f, c := range a.Coefficients {
		simd.Axpy(y, basis.Row(f, len(y)), c*a.Scales[f])
	}
}

// addGradient adds the part's gradient at the rows of X to G.
func (a *additive) addGradient(G, X *mat.Dense) {
	slopes := a.basis(X, true)
	for f, c := range a.Coefficients {
		for i, slope := range slopes.Row(f, X.RawMatrix().Rows) {
			G.RawRowView(i)[f/a.Terms] += c * a.Scales[f] * slope
		}
	}
}

func (a *additive) export(x *ops.Node) *ops.Node {
	var frequencies, phases []float64
	for b := 1; b < a.Terms; b++ {
		frequency, phase := wave(b)
		frequencies, phases = append(frequencies, frequency), append(phases, phase)
	}
	var terms []*ops.Node
	for j, c := range a.Coordinates {
		t := c.Export(x.Columns(j))
		terms = append(terms, t)
		if a.Terms > 1 {
			terms = append(terms, t.With(ops.Mul, frequencies...).With(ops.Add, phases...).Apply(ops.Sin))
		}
	}
	weights := slices.Clone(a.Coefficients)
	simd.Mul(weights, weights, a.Scales)
	features := ops.Concat(terms...).Noted("The additive part: a line and some waves in each input")
	return features.Times(mat.NewDense(len(weights), 1, weights))
}
