package linalg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/simd"
)

// Epsilon is the spacing of float64 numbers at 1.
const Epsilon = 0x1p-52

// ViewOf returns the view of a gonum matrix.
func ViewOf(a *mat.Dense) View[float64] {
	raw := a.RawMatrix()
	return RowMajor(raw.Data, raw.Rows, raw.Cols, raw.Stride)
}

// ViewOfRows returns the view of a matrix of the kernels.
func ViewOfRows(a simd.Matrix[float64], rows, cols int) View[float64] {
	return RowMajor(a.Data, rows, cols, a.Stride)
}

// Rows returns the kernels' view of a gonum matrix.
func Rows(a *mat.Dense) simd.Matrix[float64] {
	raw := a.RawMatrix()
	return simd.Matrix[float64]{Data: raw.Data, Stride: raw.Stride}
}

// Dense copies a view into a new gonum matrix.
func Dense(v View[float64]) *mat.Dense {
	out := mat.NewDense(v.Rows, v.Cols, nil)
	v.CopyTo(Rows(out), 1)
	return out
}

// Norm returns the Euclidean norm of x, without overflow or underflow.
func Norm(x []float64) float64 {
	const least, most = 1e-280, 1e280 // between these, no square that matters has left the range
	if sum := simd.Dot(x, x); sum > least && sum < most {
		return math.Sqrt(sum)
	}
	return blas64.Nrm2(blas64.Vector{N: len(x), Data: x, Inc: 1})
}

// CheckFinite returns an error that names the first row of a that holds a NaN or an infinity.
func CheckFinite(name string, a *mat.Dense) error {
	for i := range a.RawMatrix().Rows {
		for _, x := range a.RawRowView(i) {
			if math.IsNaN(x) || math.IsInf(x, 0) {
				return fmt.Errorf("%s has %v in row %d (counting from 0)", name, x, i)
			}
		}
	}
	return nil
}

// CheckSamples returns an error unless the points X and the values y are finite and equally many.
func CheckSamples(X, y *mat.Dense) error {
	if m, values := X.RawMatrix().Rows, y.RawMatrix().Rows; m != values {
		return fmt.Errorf("X has %d rows but y has %d values", m, values) //nolint:staticcheck // X is a name
	}
	if err := CheckFinite("X", X); err != nil {
		return err
	}
	return CheckFinite("y", y)
}

// Solve returns x with a x = b, for a square matrix.
func Solve(ctx context.Context, a, b *mat.Dense) (*mat.Dense, error) {
	// Rows and columns are scaled by powers of two, so that units alone do not make a matrix singular.
	n, _ := a.Dims()
	scaled := mat.NewDense(n, n, simd.Unset[float64](n*n))
	x := mat.DenseCopyOf(b)
	columns := make([]float64, n)
	for i := range n {
		row := scaled.RawRowView(i)
		s := inversePowerOfTwo(Norm(a.RawRowView(i)))
		simd.Scale(row, a.RawRowView(i), s)
		simd.Scale(x.RawRowView(i), x.RawRowView(i), s)
		simd.MulAdd(columns, row, row)
	}
	for j, sum := range columns {
		columns[j] = inversePowerOfTwo(math.Sqrt(sum))
	}
	for i := range n {
		simd.Mul(scaled.RawRowView(i), scaled.RawRowView(i), columns)
	}
	lu := scaled.RawMatrix()
	pivots := make([]int, n)
	norm := 0.0
	for i := range n {
		norm = max(norm, floats.Norm(scaled.RawRowView(i), 1))
	}
	regular := factorLU(ctx, Rows(scaled), n, 0, n, pivots)
	if !regular || nearlySingular(lu, norm) {
		singular := errors.New("the matrix is singular to working precision; lstsq gives the solution of least norm")
		return nil, cmp.Or(ctx.Err(), singular)
	}
	for i, pivot := range pivots {
		blas64.Swap(x.RowView(i).(*mat.VecDense).RawVector(), x.RowView(pivot).(*mat.VecDense).RawVector())
	}
	solveTriangular(ctx, ViewOf(scaled), true, true, Rows(x), x.RawMatrix().Cols)
	solveTriangular(ctx, ViewOf(scaled), false, false, Rows(x), x.RawMatrix().Cols)
	for i, s := range columns {
		simd.Scale(x.RawRowView(i), x.RawRowView(i), s)
	}
	return x, ctx.Err()
}

func inversePowerOfTwo(x float64) float64 {
	_, exponent := math.Frexp(x)
	return math.Ldexp(1, -exponent)
}

// LeastSquares returns the x of least norm among those that minimise the norm of a x - b. Singular
// values below max(m, n) Epsilon times the largest count as zero, as in numpy.
func LeastSquares(ctx context.Context, a, b View[float64]) (*mat.Dense, error) {
	x, _, err := LeastSquaresAndRank(ctx, a, b)
	return x, err
}

// LeastSquaresAndRank also returns the number of singular values that count.
func LeastSquaresAndRank(ctx context.Context, a, b View[float64]) (x *mat.Dense, rank int, err error) {
	m, n, k := a.Rows, a.Cols, min(a.Rows, a.Cols)
	// The LQ factorisation of the wide one of a and a' works along rows, which is how they are stored.
	wide, solveWith := a.T(), blas.Trans
	if m < n {
		wide, solveWith = a, blas.NoTrans
	}
	lq := Dense(wide).RawMatrix()
	tau := make([]float64, k)
	factorise := func(work []float64, size int) { lapack64.Gelqf(lq, tau, work, size) }
	if err := runLAPACK(ctx, factorise, lq.Data); err != nil {
		return nil, 0, err
	}

	xt := mat.NewDense(b.Cols, max(m, n), nil) // one right-hand side per row
	b.T().CopyTo(Rows(xt), 1)
	applyQ := func(t blas.Transpose) error {
		x := xt.RawMatrix()
		multiply := func(work []float64, size int) { lapack64.Ormlq(blas.Right, t, lq, tau, x, work, size) }
		return runLAPACK(ctx, multiply, lq.Data, x.Data)
	}
	if m >= n {
		if err := applyQ(blas.Trans); err != nil {
			return nil, 0, err
		}
	}
	l := blas64.Triangular{Uplo: blas.Lower, Diag: blas.NonUnit, N: k, Data: lq.Data, Stride: lq.Stride}
	rotated := Dense(ViewOf(xt).Slice(0, 0, b.Cols, k).T())
	z, rank, err := solveNearSingular(ctx, l, solveWith, rotated, float64(max(m, n))*Epsilon)
	if err != nil || m >= n {
		return z, rank, err
	}
	ViewOf(z).T().CopyTo(Rows(xt), 1)
	if err := applyQ(blas.NoTrans); err != nil {
		return nil, 0, err
	}
	return Dense(ViewOf(xt).T()), rank, nil
}

// solveNearSingular solves op(l) x = b, by substitution where that is safe and else by a truncated SVD.
func solveNearSingular(
	ctx context.Context, l blas64.Triangular, t blas.Transpose, b *mat.Dense, cutoff float64,
) (x *mat.Dense, rank int, err error) {
	op := operand(t, l.Data, l.N, l.N, l.Stride)
	if lapack64.Trcon(lapack.MaxColumnSum, l, make([]float64, 3*l.N), make([]int, l.N)) > 10*cutoff {
		solveTriangular(ctx, op, t == blas.NoTrans, false, Rows(b), b.RawMatrix().Cols)
		return b, l.N, ctx.Err()
	}
	var triangle mat.TriDense
	triangle.SetRawTriangular(l)
	if t == blas.Trans {
		return solveTruncated(ctx, mat.DenseCopyOf(triangle.T()), b, cutoff)
	}
	return solveTruncated(ctx, mat.DenseCopyOf(&triangle), b, cutoff)
}
