// Package l1 finds sparse solutions of linear systems by weighted l1 minimisation. Solve is an exact
// active-set method; SPGL1 is a first-order one that needs little memory beyond the matrix. A Joint has
// several right-hand sides, and minimises the l2,1 norm.
//
// Whatever a solver believes, its result is judged by one duality certificate, computed directly from the
// matrix. Below, |x|_w is the sum of w_j |x_j|, and r is b - A x.
package l1

import (
	"errors"
	"fmt"
	"math"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// A Matrix is an M x N matrix, stored by columns that are padded with zeros to whole vectors.
type Matrix struct {
	M, N    int
	Columns simd.Matrix[float64]
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(m, n int) (*Matrix, error) {
	if err := limit.Check(8*float64(m+7)*float64(n), "a %d x %d matrix", m, n); err != nil {
		return nil, err
	}
	stride := simd.Pad[float64](m)
	return &Matrix{m, n, simd.Matrix[float64]{Data: simd.Make[float64](n * stride), Stride: stride}}, nil
}

// MatrixOf copies a view.
func MatrixOf(v linalg.View[float64]) (*Matrix, error) {
	a, err := NewMatrix(v.Rows, v.Cols)
	if err != nil {
		return nil, err
	}
	const piece = 256 // columns for one thread
	par.Ranges(v.Cols, piece, func(lo, hi int) {
		v.Slice(0, lo, v.Rows, hi-lo).T().CopyTo(a.Columns.From(lo, 0), 1)
	})
	return a, nil
}

// View returns the matrix as a view.
func (a *Matrix) View() linalg.View[float64] {
	return linalg.RowMajor(a.Columns.Data, a.N, a.M, a.Columns.Stride).T()
}

// vector returns zeros in the shape of a column.
func (a *Matrix) vector() []float64 { return simd.Make[float64](a.Columns.Stride) }

func (a *Matrix) column(j int32) []float64 { return a.Columns.Row(int(j), a.Columns.Stride) }

// oneRow returns a vector in the form that the kernels take.
func oneRow(x []float64) simd.Matrix[float64] { return simd.Matrix[float64]{Data: x} }

// parallelWork is the least number of matrix elements that pays for another thread.
const parallelWork = 1 << 17

// correlate sets c[j] to the product of column j and y, for each j in the ascending list.
func (a *Matrix) correlate(c, y []float64, list []int32) {
	par.Ranges(len(list), max(4, parallelWork/len(y)), func(lo, hi int) {
		for _, j := range list[lo:hi] {
			c[j] = 0
		}
		simd.Dots(oneRow(c), oneRow(y), a.Columns, simd.All(1), list[lo:hi], len(y), nil)
	})
}

// combine adds x[j] times column j to dst, for each j in the ascending list.
func (a *Matrix) combine(dst, x []float64, list []int32) {
	par.Ranges(len(dst), simd.Pad[float64](max(256, 2*parallelWork/(len(list)+1))), func(lo, hi int) {
		linalg.Combine(dst[lo:hi], x, a.Columns.From(0, lo), list)
	})
}

// A Problem is a system A x = B, and the weights of the norm. Nil weights are all 1.
type Problem struct {
	A       *Matrix
	B       []float64
	Weights []float64
	// Samples is how many rows are independent, or 0 for all. Rows that far apart are held out together.
	Samples int
}

// A system is a checked Problem, with b divided by a power of two that brings its norm near 1. So every
// tolerance is relative.
type system struct {
	*Matrix
	b, w     []float64
	norms    []float64 // of the columns
	scale    float64
	products float64 // with A or its transpose; one with some of the columns counts as their share
}

func newSystem(p Problem) (*system, error) {
	a := p.A
	s := &system{Matrix: a, b: a.vector(), w: p.Weights, norms: make([]float64, a.N)}
	if len(p.B) != a.M {
		return nil, fmt.Errorf("A has %d rows but b has %d values", a.M, len(p.B)) //nolint:staticcheck // A is a name
	}
	if s.w == nil {
		s.w = make([]float64, a.N)
		simd.Fill(s.w, 1)
	}
	if len(s.w) != a.N {
		//nolint:staticcheck // A is a name
		return nil, fmt.Errorf("A has %d columns but there are %d weights", a.N, len(s.w))
	}
	par.Ranges(a.N, max(1, parallelWork/a.M), func(lo, hi int) {
		for j := lo; j < hi; j++ {
			s.norms[j] = linalg.Norm(a.column(int32(j)))
		}
	})
	for j, w := range s.w {
		if !(w > 0 && w < math.Inf(1)) {
			return nil, fmt.Errorf("weights must be positive and finite, but weight %d is %v", j, w)
		}
		if !(s.norms[j] < 1e100) {
			return nil, fmt.Errorf("column %d of the matrix has a NaN, or a value beyond 1e100", j)
		}
	}
	size := linalg.Norm(p.B)
	if !(size < 1e300) {
		return nil, errors.New("b has a NaN, or a value beyond 1e300")
	}
	_, exponent := math.Frexp(size)
	const leastExponent = -1000 // keeps the reciprocal of the scale finite
	s.scale = math.Ldexp(1, max(exponent, leastExponent))
	simd.Scale(s.b[:a.M], p.B, 1/s.scale)
	return s, nil
}

// price sets c[j] to the product of column j and y for the listed columns, and returns the largest
// |c[j]| / w[j] among them. Over all columns that is the dual norm of A'y.
func (s *system) price(c, y []float64, list []int32) float64 {
	s.correlate(c, y, list)
	s.products += float64(len(list)) / float64(s.N)
	largest := 0.0
	for _, j := range list {
		if ratio := math.Abs(c[j]) / s.w[j]; ratio > largest {
			largest = ratio
		}
	}
	return largest
}

// residual returns b - A x.
func (s *system) residual(x []float64) []float64 {
	r := s.vector()
	list := support(nil, x, simd.All(s.N))
	s.combine(r, x, list)
	s.products += float64(len(list)) / float64(s.N)
	simd.Sub(r, s.b, r)
	return r
}

// support appends to dst the listed j at which x is not zero.
func support(dst []int32, x []float64, list []int32) []int32 {
	for _, j := range list {
		if x[j] != 0 {
			dst = append(dst, j)
		}
	}
	return dst
}

// weightedNorm returns |x|_w.
func (s *system) weightedNorm(x []float64) float64 {
	sum := 0.0
	for j, w := range s.w {
		sum += w * math.Abs(x[j])
	}
	return sum
}
