package linalg

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/numtest"
)

// The expected values come from gonum's LU factorisation of A'A + lambda I.
func TestRidge(t *testing.T) {
	numtest.EachLevel(t, func(t *testing.T) {
		for _, size := range [][2]int{{1, 1}, {30, 7}, {7, 30}, {301, 213}, {203, 290}} {
			const lambda = 0.7
			m, n, rng := size[0], size[1], numtest.Random(1)
			a, z := mat.NewDense(m, n, numtest.Normal[float64](rng, m*n)), numtest.Normal[float64](rng, m)
			var system, inverse, solver, resolution, hat mat.Dense
			system.Mul(a.T(), a)
			for i := range n {
				system.Set(i, i, system.At(i, i)+lambda)
			}
			if err := inverse.Inverse(&system); err != nil {
				t.Fatal(err)
			}
			solver.Mul(&inverse, a.T())
			resolution.Mul(&solver, a)
			hat.Mul(a, &solver)
			var want mat.VecDense
			want.MulVec(&solver, mat.NewVecDense(m, z))

			r, x := NewRidge(t.Context(), m, n), make([]float64, n)
			ViewOf(a).T().CopyTo(r.Columns, 1)
			r.Prepare()
			if r.Factor(lambda) != lambda {
				t.Fatal("lambda was raised")
			}
			r.Solve(x, z)
			numtest.Close(t, fmt.Sprint(size, " x"), x, want.RawVector().Data, 1e-10)
			numtest.Close(t, "determined", r.Determined(), diagonal(&resolution), 1e-10)
			numtest.Close(t, "leverages", r.Leverages(), diagonal(&hat), 1e-10)

			c, got := NewCholesky(t.Context(), n), Padded(n, n)
			c.Factor(Rows(&system), 0)
			c.Inverse(got)
			for i := range n {
				numtest.Close(t, "inverse", got.Row(i, n)[i:], inverse.RawRowView(i)[i:], 1e-10)
			}
			logDet, _ := mat.LogDet(&system)
			numtest.Near(t, "log determinant", c.LogDet(), logDet, 1e-10)
		}
	})
}

// The monomials up to degree 15 have a condition number near 1e11, whose square is far beyond rounding.
func TestRidgeWithoutPenalty(t *testing.T) {
	const m, n = 200, 16
	r, z, x := NewRidge(t.Context(), m, n), make([]float64, m), make([]float64, n)
	for i := range m {
		at := float64(i) / m
		z[i] = math.Sin(5 * at)
		for j := range n {
			r.Columns.Row(j, m)[i] = math.Pow(at, float64(j))
		}
	}
	r.Prepare()
	r.Factor(0)
	r.Solve(x, z)
	fitted := make([]float64, m)
	r.Apply(fitted, x)
	numtest.Close(t, "the fit", fitted, z, 1e-11)
	numtest.Near(t, "the sum of the leverages", floats.Sum(r.Leverages()), n, 1e-4)
	numtest.Near(t, "the determined unknowns", floats.Sum(r.Determined()), n, 1e-4)
}

func diagonal(a *mat.Dense) []float64 {
	d := make([]float64, a.RawMatrix().Rows)
	for i := range d {
		d[i] = a.At(i, i)
	}
	return d
}

func BenchmarkRidge(b *testing.B) {
	for _, n := range []int{100, 200, 400, 1000} {
		r := NewRidge(b.Context(), 750, n)
		RowMajor(numtest.Normal[float64](numtest.Random(1), 750*n), n, 750, 750).CopyTo(r.Columns, 1)
		b.Run(fmt.Sprint("prepare/", n), func(b *testing.B) {
			for b.Loop() {
				r.Prepare()
			}
		})
		b.Run(fmt.Sprint("factor/", n), func(b *testing.B) {
			for b.Loop() {
				r.Factor(1)
			}
		})
	}
}
