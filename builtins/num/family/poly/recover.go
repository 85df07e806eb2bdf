package poly

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
)

// system returns the matrix of equation 5.
func (b Basis) system(ctx context.Context, X, Y *mat.Dense) (*l1.Matrix, error) {
	if err := linalg.CheckSamples(X, Y); err != nil {
		return nil, err
	}
	return b.Matrix(ctx, X, 1/math.Sqrt(float64(X.RawMatrix().Rows)))
}

// rightSides returns its right-hand sides, as rows.
func rightSides(Y *mat.Dense) *mat.Dense {
	rhs := linalg.Dense(linalg.ViewOf(Y).T())
	rhs.Scale(1/math.Sqrt(float64(Y.RawMatrix().Rows)), rhs)
	return rhs
}

// checkInside returns an error if a sample lies well outside the domain. Polynomials grow so fast there
// that the fit would be worthless, and the usual cause is a missing box.
func (b Basis) checkInside(X *mat.Dense) error {
	if err := b.checkPoints(X); err != nil {
		return err
	}
	return b.Domain.CheckInside(X)
}

// checkSamples returns an error unless the samples are finite, of matching shapes, and inside the domain.
func (b Basis) checkSamples(s model.Samples) error {
	return cmp.Or(checkShapes(s), b.checkInside(s.X))
}

// checkShapes returns an error unless the samples are finite and of matching shapes.
func checkShapes(s model.Samples) error {
	if err := linalg.CheckSamples(s.X, s.Y); err != nil || s.G == nil {
		return err
	}
	want := s.X.RawMatrix().Cols * s.Y.RawMatrix().Cols
	if rows, columns := s.G.Dims(); rows != s.Len() || columns != want {
		return fmt.Errorf("the gradients are %d x %d, but the samples need %d x %d", rows, columns, s.Len(), want)
	}
	return linalg.CheckFinite("the matrix of gradients", s.G)
}

// LeastSquares returns the polynomial with the least squared error at the samples, and among several the
// one of least norm.
func LeastSquares(ctx context.Context, X, Y *mat.Dense, b Basis) (*Polynomial, error) {
	p, _, err := LeastSquaresAndRank(ctx, X, Y, b)
	return p, err
}

// LeastSquaresAndRank also returns how many combinations of the terms the points determine.
func LeastSquaresAndRank(ctx context.Context, X, Y *mat.Dense, b Basis) (p *Polynomial, rank int, err error) {
	a, err := b.system(ctx, X, Y)
	if err != nil {
		return nil, 0, err
	}
	if size := linalg.Norm(a.Columns.Data); !(size < math.Inf(1)) {
		return nil, 0, fmt.Errorf("the polynomials overflow at these points: %w", b.checkInside(X))
	}
	coefficients, rank, err := linalg.LeastSquaresAndRank(ctx, a.View(), linalg.ViewOf(rightSides(Y)).T())
	if err != nil {
		return nil, 0, err
	}
	p, err = New(b, coefficients)
	return p, rank, err
}

// Sensing says how Sense poses and solves its problem.
type Sensing struct {
	Weighted bool
	// Goal is the same for every output. With neither it nor Truth, each output is cross-validated.
	Goal *l1.Goal
	// Truth holds the true coefficients, from which equation 11 gives each output's eta.
	Truth *Polynomial
	SPGL1 bool // use that solver in place of the active set
}

// A Recovery is how one output was solved.
type Recovery struct {
	*l1.Result
	Eta float64 // the noise level that was given or chosen, or else the residual that the penalty left
}

// Sense returns the compressed sensing approximation of equations 6 and 8.
func Sense(ctx context.Context, X, Y *mat.Dense, b Basis, o Sensing) (*Polynomial, []Recovery, error) {
	if err := linalg.CheckSamples(X, Y); err != nil {
		return nil, nil, err
	}
	if err := b.checkInside(X); err != nil {
		return nil, nil, err
	}
	a, err := b.system(ctx, X, Y)
	if err != nil {
		return nil, nil, err
	}
	return b.Recover(ctx, a, X, Y, o)
}

// Recover is Sense with a given matrix in place of that of equation 5.
func (b Basis) Recover(ctx context.Context, a *l1.Matrix, X, Y *mat.Dense, o Sensing) (*Polynomial, []Recovery, error) {
	m, k := Y.Dims()
	rhs := rightSides(Y)
	var weights []float64
	if o.Weighted {
		weights = b.Weights()
	}
	var residuals *mat.Dense // of the true polynomial
	if o.Truth != nil {
		values, err := o.Truth.Eval(ctx, X)
		if err != nil {
			return nil, nil, err
		}
		if o.Truth.Outputs() != k {
			return nil, nil, fmt.Errorf("y has %d outputs but the true function has %d", k, o.Truth.Outputs())
		}
		residuals = values
		residuals.Sub(values, Y)
	}

	coefficients := mat.NewDense(b.Len(), k, nil)
	recoveries := make([]Recovery, k)
	err := par.Try(ctx, k, func(i int) error {
		goal := o.Goal
		if residuals != nil {
			goal = &l1.Goal{Form: l1.BPDN, Value: mat.Norm(residuals.ColView(i), 2) / math.Sqrt(float64(m))}
		}
		problem := l1.Problem{A: a, B: rhs.RawRowView(i), Weights: weights}
		recovery, err := recoverOne(ctx, problem, goal, o.SPGL1)
		if err != nil {
			return err
		}
		recoveries[i] = recovery
		coefficients.SetCol(i, recovery.X)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	p, err := New(b, coefficients)
	return p, recoveries, err
}

func recoverOne(ctx context.Context, p l1.Problem, goal *l1.Goal, spgl1 bool) (Recovery, error) {
	if goal == nil {
		penalty, err := l1.CrossValidate(ctx, p)
		if err != nil {
			return Recovery{}, err
		}
		chosen, err := recoverOne(ctx, p, &l1.Goal{Form: l1.Lasso, Value: penalty}, false)
		if err != nil || !spgl1 {
			return chosen, err
		}
		goal = &l1.Goal{Form: l1.BPDN, Value: chosen.Eta}
	}
	r := Recovery{Eta: goal.Value}
	var err error
	if spgl1 || goal.Form == l1.BPDN && !l1.ActiveSetFits(p.A) {
		r.Result, err = l1.SPGL1(ctx, p, *goal, l1.SPGL1Options{})
	} else {
		r.Result, err = l1.Solve(ctx, p, *goal)
	}
	if err == nil && goal.Form != l1.BPDN {
		r.Eta = r.Residual
	}
	return r, err
}
