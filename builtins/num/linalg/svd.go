package linalg

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/simd"
)

// SingularValues returns those of a, largest first.
func SingularValues(ctx context.Context, a View[float64]) ([]float64, error) {
	none := blas64.General{Stride: 1}
	return decompose(ctx, Dense(a), lapack.SVDNone, none, none)
}

// decompose returns the singular values of a, which it overwrites, and sets u and vt if the job asks for them.
func decompose(ctx context.Context, a *mat.Dense, job lapack.SVDJob, u, vt blas64.General) ([]float64, error) {
	raw := a.RawMatrix()
	values := make([]float64, min(raw.Rows, raw.Cols))
	converged := false
	routine := func(work []float64, size int) { converged = lapack64.Gesvd(job, job, raw, u, vt, values, work, size) }
	if err := runLAPACK(ctx, routine, raw.Data, u.Data, vt.Data); err != nil {
		return nil, err
	}
	if !converged {
		return nil, errors.New("the singular value decomposition did not converge")
	}
	return values, nil
}

// solveTruncated solves a x = b for a square matrix, which it overwrites. Singular values up to cutoff times the
// largest count as zero.
func solveTruncated(ctx context.Context, a, b *mat.Dense, cutoff float64) (x *mat.Dense, rank int, err error) {
	n, columns := b.Dims()
	u, vt := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	values, err := decompose(ctx, a, lapack.SVDStore, u.RawMatrix(), vt.RawMatrix())
	if err != nil {
		return nil, 0, err
	}
	z, x := mat.NewDense(n, columns, nil), mat.NewDense(n, columns, nil)
	Gemm(ctx, Rows(z), 1, ViewOf(u).T(), ViewOf(b))
	for i, value := range values {
		row := z.RawRowView(i)
		if value > cutoff*values[0] {
			simd.Scale(row, row, 1/value)
			rank++
		} else {
			clear(row)
		}
	}
	Gemm(ctx, Rows(x), 1, ViewOf(vt).T(), ViewOf(z))
	return x, rank, ctx.Err()
}
