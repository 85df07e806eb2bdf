// Package linalg is dense linear algebra on the kernels of package simd. Importing it also puts those
// kernels behind gonum's BLAS, and so behind its matrices and LAPACK.
package linalg

import (
	"context"

	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// A View is a matrix whose element (i, j) is Data[i*RowStride + j*ColStride]. Strides are not negative.
type View[T simd.Float] struct {
	Data                             []T
	Rows, Cols, RowStride, ColStride int
}

// RowMajor returns the view of a matrix whose rows start stride apart.
func RowMajor[T simd.Float](data []T, rows, cols, stride int) View[T] {
	return View[T]{data, rows, cols, stride, 1}
}

// T returns the transpose.
func (v View[T]) T() View[T] { return View[T]{v.Data, v.Cols, v.Rows, v.ColStride, v.RowStride} }

// Slice returns the block of the given size that starts at (i, j).
func (v View[T]) Slice(i, j, rows, cols int) View[T] {
	return View[T]{v.Data[i*v.RowStride+j*v.ColStride:], rows, cols, v.RowStride, v.ColStride}
}

// CopyTo writes alpha v into dst.
func (v View[T]) CopyTo(dst simd.Matrix[T], alpha T) {
	if v.ColStride == 1 {
		for i := range v.Rows {
			simd.Scale(dst.Row(i, v.Cols), v.Data[i*v.RowStride:], alpha)
		}
		return
	}
	const strip = 16 // columns, few enough that their cache lines last from one row to the next
	for j0 := 0; j0 < v.Cols; j0 += strip {
		width := min(strip, v.Cols-j0)
		for i := range v.Rows {
			out := dst.Data[i*dst.Stride+j0:][:width]
			at := i*v.RowStride + j0*v.ColStride
			for j := range out {
				out[j] = alpha * v.Data[at]
				at += v.ColStride
			}
		}
	}
}

// Block sizes: a panel of B, depth by width, stays in the second-level cache while rows of A pass.
const (
	blockDepth = 384
	blockWidth = 192
	blockRows  = 768
	// parallelWork is the least number of multiplications that pays for waking another thread.
	parallelWork = 1 << 18
	// A product with at most thinColumns columns, and at least thinDepth terms in each sum, goes by dot products.
	thinColumns, thinDepth = 4, 8
)

// Gemm adds alpha a b to c. It stops early, with c unfinished, when ctx ends.
func Gemm[T simd.Float](ctx context.Context, c simd.Matrix[T], alpha T, a, b View[T]) {
	m, k, n := a.Rows, a.Cols, b.Cols
	if m == 0 || k == 0 || n == 0 {
		return
	}
	switch {
	case n <= thinColumns && a.ColStride == 1 && k >= thinDepth:
		thinProduct(View[T]{c.Data, m, n, c.Stride, 1}, alpha, a, b)
	case m <= thinColumns && b.RowStride == 1 && k >= thinDepth:
		thinProduct(View[T]{c.Data, n, m, 1, c.Stride}, alpha, b.T(), a.T())
	case m == 1 && b.ColStride == 1:
		combineRows(c.Data[:n], alpha, a, b)
	case n == 1 && a.RowStride == 1 && c.Stride == 1:
		combineRows(c.Data[:m], alpha, b.T(), a.T())
	default:
		blockedProduct(ctx, c, alpha, a, b)
	}
}

func blockedProduct[T simd.Float](ctx context.Context, c simd.Matrix[T], alpha T, a, b View[T]) {
	m, k, n := a.Rows, a.Cols, b.Cols
	across := par.Count(n, blockWidth)
	height := blockRows
	if across < 4 && m*n*k > 8*parallelWork {
		height = min(blockRows, max(48, par.Count(m, 4)))
	}
	stride := simd.Pad[T](min(n, blockWidth) + 1)
	par.For(par.Count(m, height)*across, func(task int) {
		if ctx.Err() != nil {
			return
		}
		i, j := task/across*height, task%across*blockWidth
		rows, cols := min(height, m-i), min(blockWidth, n-j)
		space := Borrow[T]((min(k, blockDepth) + rows) * stride)
		defer space.Return()
		p := simd.Product[T]{
			RowStride: a.RowStride, ColStride: a.ColStride, Rows: simd.All(rows), N: simd.Pad[T](cols),
			B: simd.Matrix[T]{Data: space.Data[rows*stride:], Stride: stride},
			C: simd.Matrix[T]{Data: space.Data, Stride: stride},
		}
		for l := 0; l < k && ctx.Err() == nil; l += blockDepth {
			depth := min(blockDepth, k-l)
			b.Slice(l, j, depth, cols).CopyTo(p.B, alpha)
			for r := 0; r < depth && cols < p.N; r++ {
				clear(p.B.Row(r, p.N)[cols:]) // stale padding could be denormal, and slow
			}
			p.A = a.Slice(i, l, rows, depth).Data
			p.Terms = simd.All(depth)
			p.Run()
			p.Finish = simd.Accumulate
		}
		for r := range rows {
			row := c.From(i, j).Row(r, cols)
			simd.Add(row, row, p.C.Row(r, cols))
		}
	})
}

// thinProduct is Gemm for a few columns, as dot products with the contiguous rows of a.
func thinProduct[T simd.Float](c View[T], alpha T, a, b View[T]) {
	k, n := a.Cols, b.Cols
	columns := simd.Matrix[T]{Data: make([]T, n*k), Stride: k}
	b.T().CopyTo(columns, alpha)
	par.Ranges(a.Rows, max(4, parallelWork/k), func(lo, hi int) {
		sums := simd.Matrix[T]{Data: make([]T, n*(hi-lo)), Stride: hi - lo}
		rows := simd.Matrix[T]{Data: a.Data[lo*a.RowStride:], Stride: a.RowStride}
		simd.Dots(sums, columns, rows, simd.All(n), simd.All(hi-lo), k, nil)
		for j := range n {
			for i, s := range sums.Row(j, hi-lo) {
				c.Data[(lo+i)*c.RowStride+j*c.ColStride] += s
			}
		}
	})
}

// combineRows is Gemm for one row x, as a combination of the contiguous rows of b.
func combineRows[T simd.Float](dst []T, alpha T, x, b View[T]) {
	weights := make([]T, x.Cols)
	x.CopyTo(simd.Matrix[T]{Data: weights}, alpha)
	par.Ranges(len(dst), simd.Pad[T](max(512, parallelWork/b.Rows)), func(lo, hi int) {
		Combine(dst[lo:hi], weights, simd.Matrix[T]{Data: b.Data[lo:], Stride: b.RowStride}, simd.All(b.Rows))
	})
}

// Combine adds x[k] times row k of b to dst, for each k in the ascending list.
func Combine[T simd.Float](dst, x []T, b simd.Matrix[T], list []int32) {
	const streams = 8 // rows read side by side; the prefetcher follows no more
	p := simd.Product[T]{
		A: x, ColStride: 1, B: b, C: simd.Matrix[T]{Data: dst},
		Rows: simd.All(1), N: len(dst), Finish: simd.Accumulate,
	}
	for ; len(list) > 0; list = list[len(p.Terms):] {
		p.Terms = list[:min(streams, len(list))]
		p.Run()
	}
}
