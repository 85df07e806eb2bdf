package poly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// system returns the matrix of equation 5, with the rows of any derivatives below.
func (b Basis) system(ctx context.Context, s model.Samples) (*l1.Matrix, error) {
	if err := cmp.Or(checkShapes(s), b.checkPoints(s.X)); err != nil {
		return nil, err
	}
	return b.equations(ctx, b.design(s, s.Len()), 1/math.Sqrt(float64(s.Len())))
}

// rightSides returns its right-hand sides, as rows.
func (b Basis) rightSides(s model.Samples) *mat.Dense {
	rhs := b.unscaledSides(s)
	rhs.Scale(1/math.Sqrt(float64(s.Len())), rhs)
	return rhs
}

func (b Basis) unscaledSides(s model.Samples) *mat.Dense {
	e := b.design(s, s.Len())
	rhs := mat.NewDense(s.Y.RawMatrix().Cols, e.len(), nil)
	for k := range s.Y.RawMatrix().Cols {
		rhs.SetRow(k, b.rightSide(e, s, k))
	}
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
	p, _, err := LeastSquaresAndRank(ctx, model.Samples{X: X, Y: Y}, b)
	return p, err
}

// LeastSquaresAndRank also returns how many combinations of the terms the samples determine, with any derivatives.
func LeastSquaresAndRank(ctx context.Context, s model.Samples, b Basis) (p *Polynomial, rank int, err error) {
	return WeightedLeastSquares(ctx, s, nil, b)
}

// WeightedLeastSquares is LeastSquaresAndRank with a weight for each sample's squared residual, unless those are nil.
func WeightedLeastSquares(ctx context.Context, s model.Samples, weights []float64, b Basis) (*Polynomial, int, error) {
	a, err := b.system(ctx, s)
	if err != nil {
		return nil, 0, err
	}
	rhs := b.rightSides(s)
	if weights != nil {
		roots, err := rootsOf(weights, s)
		if err != nil {
			return nil, 0, err
		}
		for t := range b.Len() {
			simd.Mul(a.Columns.Row(t, len(roots)), a.Columns.Row(t, len(roots)), roots)
		}
		for k := range rhs.RawMatrix().Rows {
			simd.Mul(rhs.RawRowView(k), rhs.RawRowView(k), roots)
		}
	}
	if size := linalg.Norm(a.Columns.Data); !(size < math.Inf(1)) {
		return nil, 0, fmt.Errorf("the polynomials overflow at these points: %w", b.checkInside(s.X))
	}
	coefficients, rank, err := linalg.LeastSquaresAndRank(ctx, a.View(), linalg.ViewOf(rhs).T())
	if err != nil {
		return nil, 0, err
	}
	p, err := New(b, coefficients)
	return p, rank, err
}

// rootsOf returns the square roots of the samples' weights, relative to the greatest.
func rootsOf(weights []float64, s model.Samples) ([]float64, error) {
	switch {
	case s.G != nil:
		return nil, errors.New("weights and gradients cannot be given together")
	case len(weights) != s.Len():
		return nil, fmt.Errorf("there are %d weights for %d points", len(weights), s.Len())
	}
	greatest := slices.Max(weights)
	if !(slices.Min(weights) >= 0 && greatest > 0 && greatest < math.Inf(1)) {
		return nil, errors.New("the weights must be finite and not negative, and some must be positive")
	}
	roots := make([]float64, len(weights))
	for i, weight := range weights {
		roots[i] = math.Sqrt(weight / greatest)
	}
	return roots, nil
}

// Sensing says how Sense poses and solves its problem.
type Sensing struct {
	Weighted bool
	// Goal is the same for every output. With neither it nor Truth, each output is cross-validated.
	Goal *l1.Goal
	// Truth holds the true coefficients, from which equation 11 gives each output's eta.
	Truth *Polynomial
	SPGL1 bool // use that solver in place of the active set
	// Joint minimises the l2,1 norm of all outputs together. Then an eta is the root mean square over them all.
	Joint bool
}

// A Recovery is how one output was solved, or all of them if jointly.
type Recovery struct {
	*l1.Result
	Eta float64 // the noise level that was given or chosen, or else the residual that the penalty left
}

// Sense returns the compressed sensing approximation of equations 6 and 8.
func Sense(ctx context.Context, s model.Samples, b Basis, o Sensing) (*Polynomial, []Recovery, error) {
	if err := b.checkSamples(s); err != nil {
		return nil, nil, err
	}
	a, err := b.system(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	return b.recoverFrom(ctx, a, s, o)
}

// Recover is Sense with a given matrix in place of that of equation 5.
func (b Basis) Recover(ctx context.Context, a *l1.Matrix, X, Y *mat.Dense, o Sensing) (*Polynomial, []Recovery, error) {
	return b.recoverFrom(ctx, a, model.Samples{X: X, Y: Y}, o)
}

// trueEtas returns equation 11 for each output: the residual of the true polynomial.
func (b Basis) trueEtas(ctx context.Context, truth *Polynomial, s model.Samples) ([]float64, error) {
	etas := make([]float64, s.Y.RawMatrix().Cols)
	if truth.Outputs() != len(etas) {
		return nil, fmt.Errorf("y has %d outputs but the true function has %d", len(etas), truth.Outputs())
	}
	missed, err := misfit(ctx, truth, s)
	if err != nil {
		return nil, err
	}
	residuals := b.unscaledSides(missed)
	for k := range etas {
		etas[k] = mat.Norm(residuals.RowView(k), 2) / math.Sqrt(float64(s.Len()))
	}
	return etas, nil
}

// misfit returns how far a polynomial lies above the samples, and above their derivatives.
func misfit(ctx context.Context, p *Polynomial, s model.Samples) (missed model.Samples, err error) {
	missed.X = s.X
	missed.Y, err = p.Eval(ctx, s.X)
	if err != nil {
		return missed, err
	}
	missed.Y.Sub(missed.Y, s.Y)
	if s.G == nil {
		return missed, nil
	}
	missed.G, err = p.Gradient(ctx, s.X)
	if err != nil {
		return missed, err
	}
	missed.G.Sub(missed.G, s.G)
	return missed, nil
}

func (b Basis) recoverFrom(
	ctx context.Context, a *l1.Matrix, s model.Samples, o Sensing,
) (p *Polynomial, recoveries []Recovery, err error) {
	k := s.Y.RawMatrix().Cols
	rhs := b.rightSides(s)
	shared := l1.Problem{A: a, Samples: s.Len()}
	if o.Weighted {
		shared.Weights = b.Weights()
	}
	if o.Weighted && s.G != nil {
		simd.Mul(shared.Weights, shared.Weights, b.sobolevNorms())
	}
	var etas []float64
	if o.Truth != nil {
		etas, err = b.trueEtas(ctx, o.Truth, s)
		if err != nil {
			return nil, nil, err
		}
	}
	if o.Joint {
		if etas != nil {
			o.Goal = &l1.Goal{Form: l1.BPDN, Value: linalg.Norm(etas) / math.Sqrt(float64(k))}
		}
		return b.recoverJointly(ctx, shared, rhs, o.Goal)
	}

	coefficients := mat.NewDense(b.Len(), k, nil)
	recoveries = make([]Recovery, k)
	err = par.Try(ctx, k, func(i int) error {
		goal := o.Goal
		if etas != nil {
			goal = &l1.Goal{Form: l1.BPDN, Value: etas[i]}
		}
		problem := shared
		problem.B = rhs.RawRowView(i)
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
	p, err = New(b, coefficients)
	return p, recoveries, err
}

// recoverJointly solves a problem for all the rows of rhs together. Without a goal it cross-validates.
func (b Basis) recoverJointly(
	ctx context.Context, shared l1.Problem, rhs *mat.Dense, given *l1.Goal,
) (*Polynomial, []Recovery, error) {
	joint, err := l1.NewJoint(ctx, shared.A, linalg.ViewOf(rhs).T(), shared.Weights)
	if err != nil {
		return nil, nil, err
	}
	perEta := math.Sqrt(float64(rhs.RawMatrix().Rows)) // the Frobenius norm of a residual whose eta is 1
	goal := l1.Goal{Form: l1.Lasso}
	if given != nil {
		goal = *given
	} else if goal.Value, err = joint.CrossValidate(ctx, shared.Samples); err != nil {
		return nil, nil, err
	}
	r := Recovery{Eta: goal.Value}
	if goal.Form == l1.BPDN && goal.Value > 0 {
		goal.Value *= perEta
	}
	coefficients, result, err := joint.Solve(ctx, goal)
	if err != nil {
		return nil, nil, err
	}
	r.Result = result
	r.Residual /= perEta
	if goal.Form != l1.BPDN {
		r.Eta = r.Residual
	}
	p, err := New(b, coefficients)
	return p, []Recovery{r}, err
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
