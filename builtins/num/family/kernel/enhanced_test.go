package kernel

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
)

func TestJointLikelihoodHasItsGradient(t *testing.T) {
	const rows, step = 7, 1e-5
	X := mat.NewDense(rows, 2, numtest.Normal[float64](numtest.Random(1), 2*rows))
	s := model.Samples{X: X, Y: mat.NewDense(rows, 1, nil), G: mat.NewDense(rows, 2, nil)}
	for i := range rows {
		a, b := X.At(i, 0), X.At(i, 1)
		s.Y.Set(i, 0, math.Sin(a)*b)
		s.G.SetRow(i, []float64{math.Cos(a) * b, math.Sin(a)})
	}
	s.G.Set(3, 0, math.NaN())
	for _, kind := range EnhancedKinds {
		l := newJointLikelihood(t.Context(), newHyperspace(Recipe{Kind: kind}, X, nil), s, quickRows)
		x := []float64{-0.3, 0.2, -5, -4}
		got, want := make([]float64, len(x)), make([]float64, len(x))
		l.value(x)
		l.gradient(got, x)
		for i := range x {
			above, below := slices.Clone(x), slices.Clone(x)
			above[i] += step
			below[i] -= step
			want[i] = (l.value(above) - l.value(below)) / (2 * step)
		}
		numtest.Close(t, string(kind), got, want, 1e-6)
	}
}
