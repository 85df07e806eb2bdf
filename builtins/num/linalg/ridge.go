package linalg

import (
	"context"

	"ersatz/builtins/num/simd"
)

// A Ridge minimises |A x - z|^2 + lambda |x|^2, for an M x N matrix and any lambda and z, through the
// smaller of A'A and AA'.
//
// Forming that product squares the condition number, and drowns a lambda below 1e-16 of its diagonal. For
// such a lambda and N <= M, a second round runs in the variables V x, where V'V is A'A with a safe shift
// (shifted CholeskyQR). That has the accuracy of a QR factorisation, at three times the usual cost.
type Ridge struct {
	M, N    int
	Columns simd.Matrix[float64] // of A, as rows; the caller fills them and then calls Prepare
	ctx     context.Context
	gram    simd.Matrix[float64]
	size    float64 // the largest entry of gram
	factors *Cholesky
	lambda  float64
	dual    []float64
	second  *secondRound
	refined bool // factors belong to the second round
}

type secondRound struct {
	ready            bool
	v                *Cholesky
	columns, inverse simd.Matrix[float64] // V'^-1 A' and V'^-1
	gram, penalty    simd.Matrix[float64] // each of those times its transpose
	sum              simd.Matrix[float64]
}

// roundingShare is the share of a Gram matrix's size below which a shift is lost.
const roundingShare = 16 * Epsilon

// NewRidge returns room for an m x n matrix. Once ctx has ended, the results mean nothing.
func NewRidge(ctx context.Context, m, n int) *Ridge {
	k := min(m, n)
	return &Ridge{
		M: m, N: n, Columns: Padded(n, m),
		ctx: ctx, gram: Padded(k, k), factors: NewCholesky(ctx, k), dual: make([]float64, m),
	}
}

// RidgeBytes returns the most memory that a Ridge takes.
func RidgeBytes(m, n float64) float64 { return 8 * (3*m*n + 10*min(m, n)*min(m, n)) }

// Prepare takes in the columns, and returns the largest diagonal entry of their product.
func (r *Ridge) Prepare() float64 {
	clear(r.gram.Data)
	if r.N <= r.M {
		AddGram(r.ctx, r.gram, r.Columns, r.N, simd.Pad[float64](r.M))
	} else {
		addProducts(r.ctx, r.gram, r.Columns, r.Columns, simd.All(r.M), simd.All(r.N), r.M, upper)
	}
	r.size = 1e-250
	for i := range r.factors.N {
		r.size = max(r.size, r.gram.Data[i*(r.gram.Stride+1)])
	}
	if r.second != nil {
		r.second.ready = false
	}
	return r.size
}

// Refined reports whether the last Factor took a second round.
func (r *Ridge) Refined() bool { return r.refined }

// Factor sets lambda, or if rounding rules that out then a little more, which it returns. That is infinite
// if A is not finite.
func (r *Ridge) Factor(lambda float64) float64 {
	least := roundingShare * r.size
	r.refined = lambda < least && r.N <= r.M
	if !r.refined {
		r.lambda = r.factors.FactorAtLeast(r.gram, max(lambda, least))
		return r.lambda
	}
	s := r.secondRound(least)
	r.lambda = raise(max(lambda, roundingShare*least), func(shift float64) bool {
		if r.ctx.Err() != nil {
			return false
		}
		copy(s.sum.Data, s.gram.Data)
		simd.Axpy(s.sum.Data, s.penalty.Data, shift)
		return r.factors.Factor(s.sum, 0)
	})
	return r.lambda
}

func (r *Ridge) secondRound(least float64) *secondRound {
	n := r.N
	if r.second == nil {
		r.second = &secondRound{
			v: NewCholesky(r.ctx, n), columns: Padded(n, r.M),
			gram: Padded(n, n), penalty: Padded(n, n), sum: Padded(n, n),
		}
	}
	s := r.second
	if s.ready {
		return s
	}
	s.v.FactorAtLeast(r.gram, least)
	copy(s.columns.Data, r.Columns.Data)
	s.v.Whiten(s.columns, r.M)
	s.inverse, s.ready = s.v.inverseFactor(), true
	clear(s.gram.Data)
	clear(s.penalty.Data)
	AddGram(r.ctx, s.gram, s.columns, n, simd.Pad[float64](r.M))
	AddGram(r.ctx, s.penalty, s.inverse, n, simd.Pad[float64](n))
	return s
}

// columns returns those of A in the variables of the last Factor.
func (r *Ridge) columns() simd.Matrix[float64] {
	if r.refined {
		return r.second.columns
	}
	return r.Columns
}

// Apply adds A x to z.
func (r *Ridge) Apply(z, x []float64) { Combine(z, x, r.Columns, simd.All(r.N)) }

// Solve sets x to the minimiser for z.
func (r *Ridge) Solve(x, z []float64) {
	copy(r.dual, z)
	if r.N > r.M {
		r.factors.Solve(r.dual)
	}
	clear(x)
	into, dual := simd.Matrix[float64]{Data: x}, simd.Matrix[float64]{Data: r.dual}
	simd.Dots(into, dual, r.columns(), simd.All(1), simd.All(r.N), r.M, nil)
	if r.N <= r.M {
		r.factors.Solve(x)
	}
	if r.refined {
		r.second.v.Back(x)
	}
}

// Determined returns for each unknown the share, from 0 to 1, that the data and not the penalty decides.
func (r *Ridge) Determined() []float64 {
	switch {
	case r.N > r.M:
		return r.whitenedSquares(ViewOfRows(r.Columns, r.N, r.M).T())
	case r.refined:
		return r.complement(r.whitenedSquares(ViewOfRows(r.second.inverse, r.N, r.N)))
	}
	return r.complement(r.factors.InverseDiagonal())
}

// Leverages returns for each equation how much its own value of z moves its fit, from 0 to 1.
func (r *Ridge) Leverages() []float64 {
	if r.N > r.M {
		return r.complement(r.factors.InverseDiagonal())
	}
	return r.whitenedSquares(ViewOfRows(r.columns(), r.N, r.M))
}

func (r *Ridge) complement(inverseDiagonal []float64) []float64 {
	for i, x := range inverseDiagonal {
		inverseDiagonal[i] = max(0, 1-r.lambda*x)
	}
	return inverseDiagonal
}

// whitenedSquares returns the diagonal of v' S^-1 v, where S is what was factorised.
func (r *Ridge) whitenedSquares(v View[float64]) []float64 {
	z := Padded(v.Rows, v.Cols)
	v.CopyTo(z, 1)
	r.factors.Whiten(z, v.Cols)
	return ColumnSquares(z, v.Rows, v.Cols)
}

// Undetermined returns lambda f' (A'A + lambda I)^-1 f for each of the n columns f of the Padded matrix F, which it
// overwrites. That is the variance left in f'x, if each unknown had a variance of 1 before the equations. Like
// QuadraticForms it has a context of its own.
func (r *Ridge) Undetermined(ctx context.Context, F simd.Matrix[float64], n int) []float64 {
	if r.N > r.M {
		return r.undeterminedByDual(ctx, F, n)
	}
	if r.refined {
		r.second.v.within(ctx).Whiten(F, n)
	}
	variances := r.factors.QuadraticForms(ctx, F, n)
	simd.Scale(variances, variances, r.lambda)
	return variances
}

// undeterminedByDual returns |f - A'w|^2 + lambda |w|^2 at the best w. Unlike |f|^2 - f'A'w it suffers no cancellation.
func (r *Ridge) undeterminedByDual(ctx context.Context, F simd.Matrix[float64], n int) []float64 {
	factors, transposed := r.factors.within(ctx), ViewOfRows(r.Columns, r.N, r.M)
	whitened, w := Padded(r.M, n), Padded(r.M, n)
	Gemm(ctx, whitened, 1, transposed.T(), ViewOfRows(F, r.N, n))
	factors.Whiten(whitened, n)
	Gemm(ctx, w, 1, ViewOfRows(factors.inverseFactor(), r.M, r.M).T(), ViewOfRows(whitened, r.M, n))
	Gemm(ctx, F, -1, transposed, ViewOfRows(w, r.M, n))
	variances := ColumnSquares(F, r.N, n)
	simd.Axpy(variances, ColumnSquares(w, r.M, n), r.lambda)
	return variances
}
