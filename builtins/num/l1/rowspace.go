package l1

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// A block is a dense matrix that knows its size.
type block struct {
	simd.Matrix[float64]
	rows, cols int
}

func newBlock(rows, cols int) block { return block{linalg.Padded(rows, cols), rows, cols} }

// blockOf copies a view.
func blockOf(v linalg.View[float64]) block {
	b := newBlock(v.Rows, v.Cols)
	v.CopyTo(b.Matrix, 1)
	return b
}

// product returns a b.
func product(ctx context.Context, a, b linalg.View[float64]) block {
	c := newBlock(a.Rows, b.Cols)
	linalg.Gemm(ctx, c.Matrix, 1, a, b)
	return c
}

func (b block) view() linalg.View[float64] { return linalg.ViewOfRows(b.Matrix, b.rows, b.cols) }
func (b block) row(i int) []float64        { return b.Row(i, b.cols) }

func (b block) rowNorms() []float64 {
	norms := make([]float64, b.rows)
	for i := range norms {
		norms[i] = linalg.Norm(b.row(i))
	}
	return norms
}

// norm returns the Frobenius norm.
func (b block) norm() float64 { return linalg.Norm(b.rowNorms()) }

// take returns a copy of some rows.
func (b block) take(rows []int) block {
	some := newBlock(len(rows), b.cols)
	for at, i := range rows {
		copy(some.row(at), b.row(i))
	}
	return some
}

// rowSpace factorises a = L V to rounding, where V has as few orthonormal rows as it can, and at least one. It is
// Gram-Schmidt with pivoting, so the columns of L come roughly largest first. It overwrites a.
func rowSpace(ctx context.Context, a block) (L, V block, err error) {
	most := min(a.rows, a.cols)
	L = newBlock(a.rows, most)
	V = newBlock(most, a.cols)
	norms := a.rowNorms()
	floor := noise / 4 * linalg.Norm(norms)
	rank := 0
	for ; rank < most && linalg.Norm(norms) > floor; rank++ {
		if err := ctx.Err(); err != nil {
			return L, V, err
		}
		v := V.row(rank)
		copy(v, a.row(floats.MaxIdx(norms)))
		for earlier := range rank { // the second pass, which restores orthogonality
			simd.Axpy(v, V.row(earlier), -simd.Dot(v, V.row(earlier)))
		}
		simd.Scale(v, v, 1/linalg.Norm(v))
		par.Ranges(a.rows, max(1, parallelWork/a.cols), func(lo, hi int) {
			for i := lo; i < hi; i++ {
				along := simd.Dot(a.row(i), v)
				simd.Axpy(a.row(i), v, -along)
				L.row(i)[rank] = along
				norms[i] = linalg.Norm(a.row(i))
			}
		})
	}
	L.cols = max(rank, 1)
	V.rows = L.cols
	return L, V, nil
}
