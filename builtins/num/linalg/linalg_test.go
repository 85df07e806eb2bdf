package linalg

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/numtest"
)

// Each replaced routine must agree with gonum's own, at sizes on both sides of every blocking.
func TestBLASAgreesWithGonum(t *testing.T) {
	rng := numtest.Random(1)
	sizes := []int{1, 2, 3, 7, 17, 40, 100, 200, 400}
	size := func() int { return sizes[rng.IntN(len(sizes))] }
	for trial := range 120 {
		m, n, k := size(), size(), size()
		ld := max(m, n, k) + rng.IntN(2)
		a := numtest.Normal[float64](rng, ld*ld)
		b := numtest.Normal[float64](rng, ld*ld)
		c := numtest.Normal[float64](rng, ld*ld)
		for i := range ld {
			a[i*ld+i] += float64(ld)
		}
		trans := []blas.Transpose{blas.NoTrans, blas.Trans}
		tA, tB := trans[rng.IntN(2)], trans[rng.IntN(2)]
		ul := []blas.Uplo{blas.Upper, blas.Lower}[rng.IntN(2)]
		beta := float64(rng.IntN(3))
		outputs := m // of the product with a vector
		if tA == blas.Trans {
			outputs = n
		}
		for name, routine := range map[string]func(f blas.Float64, c []float64){
			"gemm": func(f blas.Float64, c []float64) { f.Dgemm(tA, tB, m, n, k, 0.5, a, ld, b, ld, beta, c, ld) },
			"gemv": func(f blas.Float64, c []float64) { f.Dgemv(tA, m, n, 0.5, a, ld, b, 1, beta, c[:outputs], 1) },
			"ger":  func(f blas.Float64, c []float64) { f.Dger(m, n, 0.5, a, ld, b, 1, c, ld) },
			"syrk": func(f blas.Float64, c []float64) { f.Dsyrk(ul, tA, n, k, 0.5, b, ld, beta, c, ld) },
			"trsm": func(f blas.Float64, c []float64) {
				f.Dtrsm(blas.Left, ul, tA, blas.NonUnit, m, n, 0.5, a, ld, c, ld)
			},
			"trmm": func(f blas.Float64, c []float64) {
				f.Dtrmm(blas.Right, ul, tA, blas.Unit, m, n, 0.5, a, ld, c, ld)
			},
		} {
			got, want := slices.Clone(c), slices.Clone(c)
			routine(fastBLAS{}, got)
			routine(gonum.Implementation{}, want)
			numtest.Close(t, fmt.Sprint(name, " ", trial), got, want, 1e-11)
		}
	}
}

func TestLeastSquares(t *testing.T) {
	for name, c := range map[string]struct {
		m, n       int
		a, b, want []float64
	}{
		"line":      {3, 2, []float64{1, 0, 1, 1, 1, 2}, []float64{6, 0, 0}, []float64{5, -3}},
		"wide":      {1, 2, []float64{3, 4}, []float64{25}, []float64{3, 4}},
		"twins":     {3, 2, []float64{1, 1, 2, 2, 3, 3}, []float64{2, 4, 6}, []float64{1, 1}},
		"twin rows": {2, 3, []float64{1, 2, 2, 1, 2, 2}, []float64{8, 10}, []float64{1, 2, 2}},
		"zero":      {2, 2, []float64{0, 0, 0, 0}, []float64{1, 1}, []float64{0, 0}},
	} {
		x := numtest.Must(LeastSquares(t.Context(), RowMajor(c.a, c.m, c.n, c.n), RowMajor(c.b, c.m, 1, 1)))(t)
		numtest.Close(t, name, x.RawMatrix().Data, c.want, 1e-13)
	}
}

func TestSolversRecoverAKnownSolution(t *testing.T) {
	rng := numtest.Random(2)
	const n = 150
	x := mat.NewDense(n, 3, numtest.Normal[float64](rng, 3*n))
	a := mat.NewDense(2*n, n, numtest.Normal[float64](rng, 2*n*n))
	var b mat.Dense
	b.Mul(a, x)
	got := numtest.Must(LeastSquares(t.Context(), ViewOf(a), ViewOf(&b)))(t)
	numtest.Close(t, "least squares", got.RawMatrix().Data, x.RawMatrix().Data, 1e-12)
	got = numtest.Must(Solve(t.Context(), a.Slice(0, n, 0, n).(*mat.Dense), b.Slice(0, n, 0, 3).(*mat.Dense)))(t)
	numtest.Close(t, "solve", got.RawMatrix().Data, x.RawMatrix().Data, 1e-10)
}

func TestSolveTellsBadScalingFromSingularity(t *testing.T) {
	units := mat.NewDense(2, 2, []float64{1e-30, 0, 0, 1e30})
	x := numtest.Must(Solve(t.Context(), units, mat.NewDense(2, 1, []float64{1e-30, 2e30})))(t)
	numtest.Close(t, "x", x.RawMatrix().Data, []float64{1, 2}, 1e-15)
	singular := mat.NewDense(3, 3, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9})
	_, err := Solve(t.Context(), singular, mat.NewDense(3, 1, []float64{1, 0, 0}))
	numtest.Refused(t, err, "singular")
}

func BenchmarkSolve(b *testing.B) {
	a := mat.NewDense(1000, 1000, numtest.Normal[float64](numtest.Random(1), 1e6))
	x := mat.NewDense(1000, 1, nil)
	for b.Loop() {
		numtest.Must(Solve(b.Context(), a, x))(b)
	}
}
