package linalg

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"

	"ersatz/builtins/num/simd"
)

func init() { blas64.Use(fastBLAS{}) }

// fastBLAS is gonum's BLAS with the routines that its factorisations spend their time in replaced.
type fastBLAS struct{ gonum.Implementation }

// operand returns op(a), which has the given size.
func operand(t blas.Transpose, a []float64, rows, cols, stride int) View[float64] {
	if t == blas.NoTrans {
		return RowMajor(a, rows, cols, stride)
	}
	return RowMajor(a, cols, rows, stride).T()
}

// rescale multiplies x by beta. As BLAS requires, zero wipes out NaNs too.
func rescale(x []float64, beta float64) {
	if beta == 0 {
		clear(x)
	} else if beta != 1 {
		simd.Scale(x, x, beta)
	}
}

func (fastBLAS) Dgemm(
	tA, tB blas.Transpose, m, n, k int,
	alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int,
) {
	unwindIfAbandoned(a)
	if n == 0 {
		return
	}
	out := simd.Matrix[float64]{Data: c, Stride: ldc}
	for i := range m {
		rescale(out.Row(i, n), beta)
	}
	Gemm(context.Background(), out, alpha, operand(tA, a, m, k, lda), operand(tB, b, k, n, ldb))
}

func (f fastBLAS) Dgemv(
	t blas.Transpose, m, n int,
	alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int,
) {
	const fewElements = 1024 // below this, gonum's loop is quicker
	unwindIfAbandoned(a)
	if t != blas.NoTrans && incY == 1 && m > 0 {
		y = y[:n] // off amd64, gonum clears all of a longer one
	}
	if incX < 1 || incY != 1 || m*n < fewElements {
		f.Implementation.Dgemv(t, m, n, alpha, a, lda, x, incX, beta, y, incY)
		return
	}
	if t != blas.NoTrans {
		m, n = n, m
	}
	f.Dgemm(t, blas.NoTrans, m, 1, n, alpha, a, lda, x, incX, beta, y, 1)
}

func (f fastBLAS) Dger(m, n int, alpha float64, x []float64, incX int, y []float64, incY int, a []float64, lda int) {
	const shortRow = 32 // below this, gonum's loop is quicker
	if incX < 1 || incY != 1 || n < shortRow {
		f.Implementation.Dger(m, n, alpha, x, incX, y, incY, a, lda)
		return
	}
	for i := range m {
		simd.Axpy(a[i*lda:][:n], y, alpha*x[i*incX])
	}
}

// Dsyrk computes whole block rows of the triangle by Gemm, and keeps the part inside it.
func (fastBLAS) Dsyrk(
	ul blas.Uplo, t blas.Transpose, n, k int,
	alpha float64, a []float64, lda int, beta float64, c []float64, ldc int,
) {
	const block = 192
	op := operand(t, a, n, k, lda)
	for i := 0; i < n; i += block {
		rows := min(block, n-i)
		lo, hi := i, n
		if ul == blas.Lower {
			lo, hi = 0, i+rows
		}
		space := Borrow[float64](rows * (hi - lo))
		clear(space.Data)
		sums := simd.Matrix[float64]{Data: space.Data, Stride: hi - lo}
		if k > 0 {
			Gemm(context.Background(), sums, alpha, op.Slice(i, 0, rows, k), op.Slice(lo, 0, hi-lo, k).T())
		}
		for r := range rows {
			from, to := i+r, n
			if ul == blas.Lower {
				from, to = 0, i+r+1
			}
			row := c[(i+r)*ldc:][from:to]
			rescale(row, beta)
			simd.Add(row, row, sums.Row(r, hi-lo)[from-lo:])
		}
		space.Return()
	}
}

// Dtrsm halves a triangle on the left until it is small, which leaves most of the work to Gemm.
func (f fastBLAS) Dtrsm(
	side blas.Side, ul blas.Uplo, t blas.Transpose, diag blas.Diag, m, n int,
	alpha float64, a []float64, lda int, b []float64, ldb int,
) {
	if side != blas.Left || m == 0 || n == 0 {
		f.Implementation.Dtrsm(side, ul, t, diag, m, n, alpha, a, lda, b, ldb)
		return
	}
	rhs := simd.Matrix[float64]{Data: b, Stride: ldb}
	for i := range m {
		rescale(rhs.Row(i, n), alpha)
	}
	lower := (ul == blas.Lower) == (t == blas.NoTrans)
	solveTriangular(context.Background(), operand(t, a, m, m, lda), lower, diag == blas.Unit, rhs, n)
}

// solveTriangular replaces the n columns of b by the solution of a x = b, unless ctx ends.
func solveTriangular(ctx context.Context, a View[float64], lower, unit bool, b simd.Matrix[float64], n int) {
	if ctx.Err() != nil {
		return
	}
	const small = 16 // rows, too few for Gemm to pay
	m := a.Rows
	if m > small {
		first, size, second := 0, m/2, m/2
		if !lower {
			first, size, second = m/2, m-m/2, 0
		}
		solveTriangular(ctx, a.Slice(first, first, size, size), lower, unit, b.From(first, 0), n)
		solved := RowMajor(b.From(first, 0).Data, size, n, b.Stride)
		Gemm(ctx, b.From(second, 0), -1, a.Slice(second, first, m-size, size), solved)
		solveTriangular(ctx, a.Slice(second, second, m-size, m-size), lower, unit, b.From(second, 0), n)
		return
	}
	for step := range m {
		i := step
		lo, hi := 0, i // the rows that are solved
		if !lower {
			i = m - 1 - step
			lo, hi = i+1, m
		}
		row := b.Row(i, n)
		for j := lo; j < hi; j++ {
			simd.Axpy(row, b.Row(j, n), -a.Data[i*a.RowStride+j*a.ColStride])
		}
		if !unit {
			pivot := a.Data[i*(a.RowStride+a.ColStride)]
			for j := range row {
				row[j] /= pivot
			}
		}
	}
}

// Dtrmm turns a product with a small triangle on the right, which is what blocked Householder
// factorisations ask for, into a dense one.
func (f fastBLAS) Dtrmm(
	side blas.Side, ul blas.Uplo, t blas.Transpose, diag blas.Diag, m, n int,
	alpha float64, a []float64, lda int, b []float64, ldb int,
) {
	if side != blas.Right || n < 8 || n > 128 || m < 16 {
		f.Implementation.Dtrmm(side, ul, t, diag, m, n, alpha, a, lda, b, ldb)
		return
	}
	space := Borrow[float64](n*n + m*n)
	defer space.Return()
	dense, old := space.Data[:n*n], space.Data[n*n:]
	clear(dense)
	for i := range n {
		lo, hi := i, n
		if ul == blas.Lower {
			lo, hi = 0, i+1
		}
		copy(dense[i*n:][lo:hi], a[i*lda:][lo:hi])
		if diag == blas.Unit {
			dense[i*n+i] = 1
		}
	}
	RowMajor(b, m, n, ldb).CopyTo(simd.Matrix[float64]{Data: old, Stride: n}, 1)
	f.Dgemm(blas.NoTrans, t, m, n, n, alpha, old, n, dense, n, 0, b, ldb)
}
