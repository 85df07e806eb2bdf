package linalg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
)

// innerSize returns the size of the side that the factors of an m x n matrix share: that of a thin factorisation, or
// the whole one. It refuses factors that would not fit in memory.
func innerSize(m, n, whole int, isFull bool) (int, error) {
	inner := min(m, n)
	if isFull {
		inner = whole
	}
	const copies = 3
	return inner, limit.Check(8*copies*float64(max(m, n))*float64(inner), "factorising a %d x %d matrix", m, n)
}

// SVD returns U, the singular values from the largest down, and V transposed. If isFull, U and V are square.
func SVD(ctx context.Context, a *mat.Dense, isFull bool) (u *mat.Dense, values []float64, vt *mat.Dense, err error) {
	m, n := a.Dims()
	columns, errU := innerSize(m, n, m, isFull)
	rows, errV := innerSize(m, n, n, isFull)
	if errU != nil || errV != nil {
		return nil, nil, nil, fmt.Errorf("%w; the thin factors are smaller", cmp.Or(errU, errV))
	}
	job := lapack.SVDStore
	if isFull {
		job = lapack.SVDAll
	}
	u, vt = mat.NewDense(m, columns, nil), mat.NewDense(rows, n, nil)
	values, err = decompose(ctx, mat.DenseCopyOf(a), job, u.RawMatrix(), vt.RawMatrix())
	return u, values, vt, err
}

// QR returns an orthogonal factor, which is square if isFull, and an upper triangular one.
func QR(ctx context.Context, a *mat.Dense, isFull bool) (q, r *mat.Dense, err error) {
	m, n := a.Dims()
	inner, err := innerSize(m, n, m, isFull)
	if err != nil {
		return nil, nil, err
	}
	packed, tau := mat.DenseCopyOf(a), make([]float64, min(m, n))
	factor := func(work []float64, size int) { lapack64.Geqrf(packed.RawMatrix(), tau, work, size) }
	if err := runLAPACK(ctx, factor, packed.RawMatrix().Data); err != nil {
		return nil, nil, err
	}
	q, r = mat.NewDense(m, inner, nil), mat.NewDense(inner, n, nil)
	q.Copy(packed)
	for i := range tau {
		copy(r.RawRowView(i)[i:], packed.RawRowView(i)[i:])
	}
	expand := func(work []float64, size int) { lapack64.Orgqr(q.RawMatrix(), tau, work, size) }
	return q, r, runLAPACK(ctx, expand, q.RawMatrix().Data)
}

// symmetricCopy returns a copy of a matrix that is symmetric but for rounding, of which the lower triangle counts.
func symmetricCopy(a *mat.Dense) (blas64.Symmetric, error) {
	const slack = 1e-6 // of the greatest element, which lets single precision pass
	m, n := a.Dims()
	if m != n {
		return blas64.Symmetric{}, fmt.Errorf("the matrix must be square, got shape (%d, %d)", m, n)
	}
	allowed := slack * max(mat.Max(a), -mat.Min(a))
	for i := range n {
		for j := range i {
			if math.Abs(a.At(i, j)-a.At(j, i)) > allowed {
				return blas64.Symmetric{}, fmt.Errorf("the matrix must be symmetric, but [%d, %d] is %g and "+
					"[%d, %d] is %g", i, j, a.At(i, j), j, i, a.At(j, i))
			}
		}
	}
	// gonum is quicker on an upper triangle, so it gets that of the transpose.
	return blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: Dense(ViewOf(a).T()).RawMatrix().Data}, nil
}

// SymmetricEigen returns the eigenvalues of a symmetric matrix, ascending, and a column for each eigenvector.
func SymmetricEigen(ctx context.Context, a *mat.Dense) (values []float64, vectors *mat.Dense, err error) {
	s, err := symmetricCopy(a)
	if err != nil {
		return nil, nil, err
	}
	values = make([]float64, s.N)
	converged := false
	routine := func(work []float64, size int) { converged = lapack64.Syev(lapack.EVCompute, s, values, work, size) }
	if err := runLAPACK(ctx, routine, s.Data); err != nil {
		return nil, nil, err
	}
	if !converged {
		return nil, nil, errors.New("the eigenvalues did not converge")
	}
	return values, mat.NewDense(s.N, s.N, s.Data), nil
}

// LowerCholesky returns the lower triangular L for which a = L L'.
func LowerCholesky(ctx context.Context, a *mat.Dense) (*mat.Dense, error) {
	s, err := symmetricCopy(a)
	if err != nil {
		return nil, err
	}
	isDefinite := false
	if err := abandonable(ctx, func() { _, isDefinite = lapack64.Potrf(s) }, s.Data); err != nil {
		return nil, err
	}
	if !isDefinite {
		return nil, errors.New("the matrix is not positive definite")
	}
	lower := Dense(RowMajor(s.Data, s.N, s.N, s.N).T())
	for i := range s.N {
		clear(lower.RawRowView(i)[i+1:])
	}
	return lower, nil
}
