package linalg

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"

	"ersatz/builtins/num/simd"
)

// factorLU is LAPACK's Getrf for columns lo to hi of an n x n matrix, by halves. Unlike gonum's, it does nearly
// all its work in large products, and the rest on contiguous copies of a few columns. It fails if ctx ends.
func factorLU(ctx context.Context, a simd.Matrix[float64], n, lo, hi int, pivots []int) (regular bool) {
	const narrow = 16
	if hi-lo <= narrow {
		return ctx.Err() == nil && factorPanel(a, n, lo, hi, pivots)
	}
	mid := lo + (hi-lo+narrow)/(2*narrow)*narrow
	if !factorLU(ctx, a, n, lo, mid, pivots) {
		return false
	}
	all := ViewOfRows(a, n, n)
	solveTriangular(ctx, all.Slice(lo, lo, mid-lo, mid-lo), true, true, a.From(lo, mid), hi-mid)
	Gemm(ctx, a.From(mid, mid), -1, all.Slice(mid, lo, n-mid, mid-lo), all.Slice(lo, mid, mid-lo, hi-mid))
	return factorLU(ctx, a, n, mid, hi, pivots)
}

func factorPanel(a simd.Matrix[float64], n, lo, hi int, pivots []int) (regular bool) {
	height, width := n-lo, hi-lo
	space := Borrow[float64](height*width + n)
	defer space.Return()
	columns := simd.Matrix[float64]{Data: space.Data, Stride: height}
	spare := space.Data[height*width:]
	ViewOfRows(a, n, n).Slice(lo, lo, height, width).T().CopyTo(columns, 1)
	for k := range width {
		column := columns.Row(k, height)
		simd.Abs(spare[:height-k], column[k:])
		p := k + floats.MaxIdx(spare[:height-k])
		pivots[lo+k] = lo + p
		if column[p] == 0 {
			return false
		}
		copy(spare, a.Row(lo+k, n))
		copy(a.Row(lo+k, n), a.Row(lo+p, n))
		copy(a.Row(lo+p, n), spare)
		for j := range width {
			other := columns.Row(j, height)
			other[k], other[p] = other[p], other[k]
		}
		simd.Scale(column[k+1:], column[k+1:], 1/column[k])
		for j := k + 1; j < width; j++ {
			other := columns.Row(j, height)
			simd.Axpy(other[k+1:], column[k+1:], -other[k])
		}
	}
	ViewOfRows(columns, width, height).T().CopyTo(a.From(lo, lo), 1)
	return true
}

// nearlySingular reports whether the factors of a matrix with the given norm have no correct digit to give.
// LAPACK's estimate costs half as much as the factors did, so it runs only if one random solve leaves doubt.
func nearlySingular(lu blas64.General, norm float64) bool {
	const wellConditioned = 1e9 // a rough condition number this low is seven digits from singular
	n := lu.Rows
	rng := rand.New(rand.NewPCG(1, 2))
	x := make([]float64, n)
	factors := simd.Matrix[float64]{Data: lu.Data, Stride: lu.Stride}
	for i := range n {
		x[i] = rng.NormFloat64() - simd.Dot(x[:i], factors.Row(i, n))
	}
	for i := n - 1; i >= 0; i-- {
		x[i] = (x[i] - simd.Dot(x[i+1:], factors.Row(i, n)[i+1:])) / factors.Row(i, n)[i]
	}
	if norm*Norm(x) < wellConditioned {
		return false
	}
	reciprocalCondition := lapack64.Gecon(lapack.MaxRowSum, lu, norm, make([]float64, 4*n), make([]int, n))
	return reciprocalCondition < Epsilon/2
}
