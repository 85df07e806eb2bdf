package ortho

import (
	"math"
	"slices"

	"ersatz/builtins/num/simd"
)

// Laguerre is orthonormal for the gamma distribution of a given shape, moved and scaled to mean 0 and variance 1.
type Laguerre struct{ Shape float64 }

// Recurrence implements Family.
func (l Laguerre) Recurrence(k int) (a, b float64) {
	n := float64(k)
	return 2 * n / math.Sqrt(l.Shape), math.Sqrt(n * (n - 1 + l.Shape) / l.Shape)
}

// Jacobi is orthonormal for the beta distribution on [-1, 1], whose density is in proportion to
// (1+t)^(A-1) (1-t)^(B-1).
type Jacobi struct{ A, B float64 }

// Recurrence implements Family. The general formulas are 0/0 for a_0 where A + B = 2, and for b_1 where A + B = 1.
func (j Jacobi) Recurrence(k int) (a, b float64) {
	sum, n := j.A+j.B, float64(k)
	if k == 0 {
		return (j.A - j.B) / sum, 0
	}
	s := 2*(n-1) + sum
	a = (j.A - j.B) * (sum - 2) / (s * (s + 2))
	square := 4 * (n - 1 + j.A) * (n - 1 + j.B) / (s * s * (s + 1))
	if k > 1 {
		square *= n * (n - 2 + sum) / (s - 1)
	}
	return a, math.Sqrt(square)
}

// Rescaled is a family in the variable (t - Centre) / Scale.
type Rescaled struct {
	Family        Family
	Centre, Scale float64
}

// Recurrence implements Family.
func (r Rescaled) Recurrence(k int) (a, b float64) {
	a, b = r.Family.Recurrence(k)
	return (a - r.Centre) / r.Scale, b / r.Scale
}

// HighestDegree returns that of the last polynomial that a family knows. Only a numerical one has a last.
func HighestDegree(f Family) int {
	if limited, ok := f.(interface{ HighestDegree() int }); ok {
		return limited.HighestDegree()
	}
	return math.MaxInt32
}

// Stieltjes returns the first n coefficients of the recurrence for the weights w at the nodes t, which should far
// outnumber them. It works on the polynomials times the roots of the weights: unit vectors, which cannot overflow.
func Stieltjes(t, w []float64, n int) (a, b []float64) {
	a, b = make([]float64, n), make([]float64, n+1)
	previous, current, next := make([]float64, len(t)), slices.Clone(w), make([]float64, len(t))
	simd.Sqrt(current, current)
	simd.Scale(current, current, 1/math.Sqrt(simd.Sum(w)))
	for k := range n {
		simd.Mul(next, t, current)
		simd.Axpy(next, previous, -b[k])
		a[k] = simd.Dot(next, current)
		simd.Axpy(next, current, -a[k])
		b[k+1] = math.Sqrt(simd.Dot(next, next))
		simd.Scale(next, next, 1/b[k+1])
		previous, current, next = current, next, previous
	}
	return a, b[:n]
}
