package linalg

import (
	"context"
	"math"
	"slices"

	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// Padded returns a matrix of zeros whose rows start on cache lines and do not share cache sets.
func Padded(rows, cols int) simd.Matrix[float64] {
	stride := simd.Pad[float64](cols) | 8
	return simd.Matrix[float64]{Data: simd.Make[float64](rows * stride), Stride: stride}
}

// A shape says which part of a product is wanted, or which part of its right factor is not zero.
type shape int

const (
	full      shape = iota
	upper           // only the upper triangle of c is wanted
	fromLower       // b is lower triangular
)

// addProducts adds a[k, i] times row k of b to row i of c, for each i in rows and k in terms. The
// matrices are Padded, with n columns. Unlike Gemm it packs nothing, which pays at a few hundred rows.
func addProducts(ctx context.Context, c, a, b simd.Matrix[float64], rows, terms []int32, n int, s shape) {
	const width, height, depth = 192, 24, 256
	first, last := 0, simd.Pad[float64](n)
	switch s {
	case upper:
		first = int(rows[0]) &^ 7
	case fromLower:
		last = min(last, simd.Pad[float64](int(terms[len(terms)-1])+1))
	}
	strip := func(task int) {
		lo := first + task*width
		hi := min(last, lo+width)
		p := simd.Product[float64]{A: a.Data, RowStride: 1, ColStride: a.Stride, Finish: simd.Accumulate}
		for p.Terms = range slices.Chunk(terms, depth) {
			if ctx.Err() != nil {
				return
			}
			if s == fromLower && int(p.Terms[len(p.Terms)-1]) < lo {
				continue
			}
			for p.Rows = range slices.Chunk(rows, height) {
				from := lo
				if s == upper {
					from = max(lo, int(p.Rows[0])&^7)
				}
				p.N = hi - from
				if p.N > 0 {
					p.B, p.C = b.From(0, from), c.From(0, from)
					p.Run()
				}
			}
		}
	}
	strips := par.Count(last-first, width)
	if len(rows)*len(terms)*(last-first) > 16*parallelWork {
		par.For(strips, strip)
		return
	}
	for task := range strips {
		strip(task)
	}
}

// AddGram adds to the upper triangle of c the dot products of the first rows of a, which have n elements.
// It stops early, with c unfinished, when ctx ends.
func AddGram(ctx context.Context, c, a simd.Matrix[float64], rows, n int) {
	const height, depth = 24, 768
	all := simd.All(rows)
	for lo := 0; lo < n && ctx.Err() == nil; lo += depth {
		part := a.From(0, lo)
		par.For(par.Count(rows, height), func(block int) {
			if ctx.Err() != nil {
				return
			}
			from := all[block*height:]
			simd.Dots(c, part, part, from[:min(height, len(from))], from, min(depth, n-lo), nil)
		})
	}
}

// A Cholesky is a factorisation U'U of a symmetric matrix. It can be used again for another of its size.
// Once its context has ended, Factor fails and the other results are unfinished.
type Cholesky struct {
	ctx      context.Context
	N        int
	u, minus simd.Matrix[float64] // U and -U; below the diagonal they hold nothing of use
}

// NewCholesky returns room for an n x n matrix.
func NewCholesky(ctx context.Context, n int) *Cholesky {
	return &Cholesky{ctx, n, Padded(n, n), Padded(n, n)}
}

// Factor factorises a + shift I from the upper triangle of a, and reports whether it is positive definite.
func (c *Cholesky) Factor(a simd.Matrix[float64], shift float64) bool {
	if c.ctx.Err() != nil {
		return false
	}
	for i := range c.N {
		row := c.u.Row(i, c.N)
		clear(row[i&^7 : i])
		copy(row[i:], a.Row(i, c.N)[i:])
		row[i] += shift
	}
	return c.eliminate(c.u, 0, c.N, c.N, upper, func(i int) bool {
		row := c.u.Row(i, c.N)[i:]
		if !(row[0] > 0 && row[0] < math.Inf(1)) {
			return false
		}
		clear(c.u.Row(i, c.N)[i&^7 : i])
		simd.Scale(row, row, 1/math.Sqrt(row[0]))
		simd.Scale(c.minus.Row(i, c.N)[i:], row, -1)
		return true
	})
}

// FactorAtLeast is Factor with the first shift that works, from the given one up, which it returns. That is
// infinite if a is not finite.
func (c *Cholesky) FactorAtLeast(a simd.Matrix[float64], shift float64) float64 {
	return raise(max(shift, 1e-300), func(shift float64) bool { return c.Factor(a, shift) })
}

func raise(shift float64, works func(shift float64) bool) float64 {
	for growth := 4.0; shift < math.Inf(1) && !works(shift); growth *= 2 {
		shift *= growth
	}
	return shift
}

// eliminate runs forward substitution on rows lo to hi of b, by halves. finish completes a row from which
// all earlier ones have been taken.
func (c *Cholesky) eliminate(b simd.Matrix[float64], lo, hi, n int, s shape, finish func(i int) bool) bool {
	if hi-lo <= 1 {
		return hi == lo || finish(lo)
	}
	mid := (lo + hi) / 2
	if hi-lo > 12 {
		mid = lo + (hi-lo+6)/12*6 // whole register tiles
	}
	if !c.eliminate(b, lo, mid, n, s, finish) {
		return false
	}
	addProducts(c.ctx, b, c.minus, b, simd.All(hi)[mid:], simd.All(mid)[lo:], n, s)
	return c.ctx.Err() == nil && c.eliminate(b, mid, hi, n, s, finish)
}

func (c *Cholesky) pivot(i int) float64 { return c.u.Data[i*(c.u.Stride+1)] }

func (c *Cholesky) whiten(b simd.Matrix[float64], n int, s shape) {
	c.eliminate(b, 0, c.N, n, s, func(i int) bool {
		simd.Scale(b.Row(i, n), b.Row(i, n), 1/c.pivot(i))
		return true
	})
}

// Whiten replaces the n columns of the Padded matrix b by the solutions of U'x = b.
func (c *Cholesky) Whiten(b simd.Matrix[float64], n int) { c.whiten(b, n, full) }

// Solve replaces x by the solution of the factorised system.
func (c *Cholesky) Solve(x []float64) {
	for i := range c.N {
		x[i] /= c.pivot(i)
		simd.Axpy(x[i+1:c.N], c.u.Row(i, c.N)[i+1:], -x[i])
	}
	c.Back(x)
}

// Back replaces x by the solution of U x = x.
func (c *Cholesky) Back(x []float64) {
	for i := c.N - 1; i >= 0; i-- {
		x[i] = (x[i] - simd.Dot(x[i+1:c.N], c.u.Row(i, c.N)[i+1:])) / c.pivot(i)
	}
}

// LogDet returns the logarithm of the determinant.
func (c *Cholesky) LogDet() (sum float64) {
	for i := range c.N {
		sum += 2 * math.Log(c.pivot(i))
	}
	return sum
}

// inverseFactor returns the inverse of U'.
func (c *Cholesky) inverseFactor() simd.Matrix[float64] {
	z := Padded(c.N, c.N)
	for i := range c.N {
		z.Data[i*(z.Stride+1)] = 1
	}
	c.whiten(z, c.N, fromLower)
	return z
}

// InverseDiagonal returns the diagonal of the inverse.
func (c *Cholesky) InverseDiagonal() []float64 { return ColumnSquares(c.inverseFactor(), c.N, c.N) }

// Inverse sets the upper triangle of the Padded matrix dst to that of the inverse.
func (c *Cholesky) Inverse(dst simd.Matrix[float64]) {
	z := c.inverseFactor()
	clear(dst.Data)
	for terms := range slices.Chunk(simd.All(c.N), 96) {
		n := int(terms[len(terms)-1]) + 1
		addProducts(c.ctx, dst, z, z, simd.All(n), terms, n, upper)
	}
}

// ColumnSquares returns the sum of squares of each column.
func ColumnSquares(a simd.Matrix[float64], rows, cols int) []float64 {
	sums := make([]float64, cols)
	for i := range rows {
		simd.MulAdd(sums, a.Row(i, cols), a.Row(i, cols))
	}
	return sums
}

// within returns the same factors for work that stops with another context.
func (c *Cholesky) within(ctx context.Context) *Cholesky { return &Cholesky{ctx, c.N, c.u, c.minus} }

// QuadraticForms returns x' A^-1 x for each of the n columns x of the Padded matrix b, which it overwrites. It may be
// called by several goroutines at once, and after the factors' own context has ended.
func (c *Cholesky) QuadraticForms(ctx context.Context, b simd.Matrix[float64], n int) []float64 {
	c.within(ctx).Whiten(b, n)
	return ColumnSquares(b, c.N, n)
}
