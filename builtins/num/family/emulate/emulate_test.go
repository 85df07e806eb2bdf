package emulate_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/emulate"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/sample"
)

var box = dist.Joint{dist.Uniform{Low: 2, High: 6}, dist.Uniform{Low: -1, High: 0}, dist.Uniform{Low: -1, High: 1}}

// points returns two opposite corners of the box, and random points in it.
func points(t *testing.T, m int, seed uint64) *mat.Dense {
	X := numtest.Must(sample.Draw(t.Context(), sample.Random(sample.Source(seed)), m, box))(t)
	X.SetRow(0, []float64{2, -1, -1})
	X.SetRow(1, []float64{6, 0, 1})
	return X
}

// term returns the orthonormal polynomial with the given degrees.
func term(t *testing.T, dom dist.Joint, family poly.Sequence, degrees ...float64) *poly.Polynomial {
	set := numtest.Must(poly.NewSet(1, len(degrees), func(_, j int) float64 { return degrees[j] }))(t)
	basis := numtest.Must(poly.NewBasis(set, dom, family))(t)
	return numtest.Must(poly.New(basis, mat.NewDense(1, 1, []float64{1})))(t)
}

// valuesOf evaluates a function of the box's standard coordinates.
func valuesOf(f func(u, v, w float64) float64, X *mat.Dense) []float64 {
	y := make([]float64, X.RawMatrix().Rows)
	for i := range y {
		y[i] = f((X.At(i, 0)-4)/2, 2*X.At(i, 1)+1, X.At(i, 2))
	}
	return y
}

func largestError(t *testing.T, n *emulate.Network, f func(u, v, w float64) float64) float64 {
	X := points(t, 2000, 1)
	got := numtest.Must(n.Eval(t.Context(), X))(t).RawMatrix().Data
	if floats.HasNaN(got) {
		t.Fatal("the network gave NaN")
	}
	return floats.Distance(got, valuesOf(f, X), math.Inf(1))
}

// legendre321 is the orthonormal Legendre polynomial of degrees 3, 2 and 1.
func legendre321(u, v, w float64) float64 {
	return math.Sqrt(7*5*3) * (5*u*u*u - 3*u) / 2 * (3*v*v - 1) / 2 * w
}

func TestANetworkIsWithinDeltaOnItsBox(t *testing.T) {
	chebyshev := func(u, _, w float64) float64 { return 2 * math.Cos(21*math.Acos(u)) * math.Cos(4*math.Acos(w)) }
	for name, c := range map[string]struct {
		p    *poly.Polynomial
		want func(u, v, w float64) float64
	}{
		"constant":  {term(t, box, poly.Legendre, 0, 0, 0), func(_, _, _ float64) float64 { return 1 }},
		"Legendre":  {term(t, box, poly.Legendre, 3, 2, 1), legendre321},
		"Chebyshev": {term(t, box, poly.Chebyshev, 21, 0, 4), chebyshev},
	} {
		for _, delta := range []float64{1e-1, 1e-4, 1e-9} {
			n := numtest.Must(emulate.Polynomial(t.Context(), c.p, delta))(t)
			if err := n.Check(); err != nil {
				t.Fatal(err)
			}
			numtest.Near(t, fmt.Sprint(name, " error"), largestError(t, n, c.want), 0, delta)
		}
	}
}

// Proposition C.9 bounds the depth for degree k in d inputs by C (1 + d log d) (1 + log k) (k + log(1/delta)), and
// the size by C (d^2 k^2 + d k log(1/delta) + d^2 (1 + log k + log(1/delta))). It leaves C open, so the test holds
// the growth: neither may gain on its bound as the degree rises and delta falls.
func TestDepthAndSizeGrowNoFasterThanThePapersBounds(t *testing.T) {
	const d = 3
	overBounds := func(degree, delta float64) (depth, size float64) {
		p := term(t, box, poly.Legendre, degree, degree, degree)
		n := numtest.Must(emulate.Polynomial(t.Context(), p, delta))(t)
		weights, _ := n.Size()
		k := d * degree
		digits := math.Log(1 / delta)
		depthBound := (1 + d*math.Log(d)) * (1 + math.Log(k)) * (k + digits)
		sizeBound := d*d*k*k + d*k*digits + d*d*(1+math.Log(k)+digits)
		return float64(len(n.Layers)) / depthBound, float64(weights) / sizeBound
	}
	firstDepth, firstSize := overBounds(4, 1e-3)
	for _, c := range []struct{ degree, delta float64 }{{16, 1e-3}, {16, 1e-7}, {64, 1e-5}} {
		depth, size := overBounds(c.degree, c.delta)
		if depth > firstDepth || size > firstSize {
			t.Errorf("%+v: the constants grew from %g and %g to %g and %g", c, firstDepth, firstSize, depth, size)
		}
	}
}

func TestTrainingRecoversASparsePolynomial(t *testing.T) {
	set := numtest.Must(poly.TotalDegree(3, 6, nil))(t) // 84 terms
	basis := numtest.Must(poly.NewBasis(set, box, ""))(t)
	X := points(t, 60, 2)
	Y := mat.NewDense(60, 1, valuesOf(legendre321, X))
	n, _, err := emulate.Train(t.Context(), X, Y, basis, 1e-9, &l1.Goal{Form: l1.BPDN})
	if err != nil {
		t.Fatal(err)
	}
	numtest.Near(t, "error", largestError(t, n, legendre321), 0, 1e-7)
}

func TestWhatCannotBeEmulatedIsRefused(t *testing.T) {
	_, err := emulate.Polynomial(t.Context(), term(t, nil, poly.Hermite, 2), 1e-3)
	numtest.Refused(t, err, "only Legendre and Chebyshev")
	for _, delta := range []float64{0, 1e-18, math.NaN()} {
		_, err = emulate.Polynomial(t.Context(), term(t, nil, poly.Legendre, 2), delta)
		numtest.Refused(t, err, "delta must be at least")
	}
}
