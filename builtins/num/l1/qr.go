package l1

import (
	"math"
	"slices"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// A qr is the factorisation Q R of a set of columns that changes.
type qr struct {
	q simd.Matrix[float64] // a row for each column of Q, and spare rows after them
	r [][]float64          // the columns of R, each down to its diagonal
}

// dependent is the share of its norm below which what is left of a column counts as rounding.
const dependent = 1e-11

func (f *qr) len() int                        { return len(f.r) }
func (f *qr) basis(i int) []float64           { return f.q.Row(i, f.q.Stride) }
func (f *qr) from(i int) simd.Matrix[float64] { return f.q.From(i, 0) }

// reserve makes room for n more columns.
func (f *qr) reserve(n int) {
	if need := (f.len() + n) * f.q.Stride; need > len(f.q.Data) {
		grown := simd.Make[float64](max(need, min(2*need, (f.q.Stride+maxBlock)*f.q.Stride)))
		copy(grown, f.q.Data)
		f.q.Data = grown
	}
}

// project removes from each of the n rows of v its components along columns lo to hi of Q, and adds them
// to the same row of coefficients.
func (f *qr) project(coefficients, v simd.Matrix[float64], n, lo, hi int) {
	if lo == hi {
		return
	}
	m, k := f.q.Stride, hi-lo
	q := f.from(lo)
	space := linalg.Borrow[float64](k * n)
	defer space.Return()
	clear(space.Data)
	h := simd.Matrix[float64]{Data: space.Data, Stride: n} // a row for each column of Q
	par.Ranges(k, max(12, 16*parallelWork/(m*(n+8))), func(from, to int) {
		if n < 4 {
			for i := range n { // the kernel is widest across its second operand
				column := make([]float64, to-from)
				simd.Dots(oneRow(column), v.From(i, 0), q.From(from, 0), simd.All(1), simd.All(to-from), m, nil)
				for j, x := range column {
					h.Data[(from+j)*n+i] = x
				}
			}
			return
		}
		var ahead simd.Prefetcher[float64]
		ahead.Want(q.Data[min(from+6, to)*m:to*m], nil, nil)
		simd.Dots(h.From(from, 0), q.From(from, 0), v, simd.All(to-from), simd.All(n), m, &ahead)
	})
	for j := range k {
		for i, x := range h.Row(j, n) {
			coefficients.Data[i*coefficients.Stride+lo+j] += x
		}
	}
	simd.Scale(h.Data, h.Data, -1)
	par.Ranges(m, max(512, simd.Pad[float64](16*parallelWork/(k*(n+8)))), func(from, to int) {
		p := simd.Product[float64]{
			A: h.Data, RowStride: 1, ColStride: n, B: q.From(0, from), C: v.From(0, from),
			Rows: simd.All(n), N: to - from, Finish: simd.Accumulate,
		}
		const streams = 16 // columns of Q read side by side
		for terms := range slices.Chunk(simd.All(k), streams) {
			p.Terms = terms
			p.Run()
		}
	})
}

// extend appends columns, which the caller has put in the n spare rows, by block Gram-Schmidt. It calls
// added for each that it takes, and passes over those that depend on the columns before them.
func (f *qr) extend(n int, added func(i int)) {
	k := f.len()
	h := simd.Matrix[float64]{Data: make([]float64, n*(k+n)), Stride: k + n}
	norms := func() []float64 {
		list := make([]float64, n)
		for i := range list {
			list[i] = linalg.Norm(f.basis(k + i))
		}
		return list
	}
	original := norms()
	f.project(h, f.from(k), n, 0, k)
	left := norms()
	for i := range n {
		if left[i] < original[i]/2 { // cancellation has magnified the rounding errors; twice is enough
			f.project(h, f.from(k), n, 0, k)
			break
		}
	}
	for i := range n {
		next := f.len()
		v := f.basis(next)
		copy(v, f.basis(k+i))
		f.project(h.From(i, 0), f.from(next), 1, k, next)
		norm := linalg.Norm(v)
		if norm < left[i]/2 && norm > dependent*original[i] {
			const severe = 30 // a cancellation that also magnifies the errors along the older columns
			lo := k
			if norm < left[i]/severe {
				lo = 0
			}
			f.project(h.From(i, 0), f.from(next), 1, lo, next)
			norm = linalg.Norm(v)
		}
		if norm > dependent*original[i] {
			simd.Scale(v, v, 1/norm)
			f.r = append(f.r, append(h.Row(i, next), norm))
			added(i)
		}
	}
}

// remove deletes column i. The rotations that restore R are applied to Q and to the given vectors of
// coordinates. The direction that the span has lost is left just past the last column of Q, and its
// coordinates last in the vectors.
func (f *qr) remove(i int, coordinates ...[]float64) {
	f.r = slices.Delete(f.r, i, i+1)
	type rotation struct{ c, s float64 }
	rotations := make([]rotation, 0, f.len()-i)
	// rotate applies rotations to the entries of x from i on, and returns what it carries into the next.
	rotate := func(x []float64) float64 {
		carry := x[i]
		x = x[i:][:len(rotations)+1]
		for j, g := range rotations {
			x[j], carry = g.c*carry+g.s*x[j+1], g.c*x[j+1]-g.s*carry
		}
		return carry
	}
	for j := i; j < f.len(); j++ {
		column := f.r[j]
		a, b := rotate(column), column[j+1]
		column[j] = math.Hypot(a, b)
		g := rotation{a / column[j], b / column[j]}
		f.r[j] = column[:j+1]
		rotations = append(rotations, g)
		simd.Rotate(f.basis(j), f.basis(j+1), g.c, g.s)
	}
	for _, x := range coordinates {
		x[f.len()] = rotate(x)
	}
}

// solve replaces x by R^-1 x, as far as the entries from first on.
func (f *qr) solve(x []float64, first int) {
	for j := f.len() - 1; j >= first; j-- {
		column := f.r[j]
		x[j] /= column[j]
		simd.Axpy(x[first:j], column[first:], -x[j])
	}
}
