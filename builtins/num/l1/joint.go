package l1

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// A Joint is a system A X = B whose solutions share one pattern of sparsity. Its goals are those of a Problem, where
// |X|_w is the sum of w_j times the norm of row j (the weighted l2,1 norm), and |R| is the Frobenius norm.
//
// Neither norm changes when the right-hand sides are rotated. So they are reduced to their numerical rank first, and
// only that step and the last grow with their number.
type Joint struct {
	*system       // its b is not used, but has the scale
	reduced block // B is this times the basis, times the scale
	basis   block
}

// NewJoint checks and reduces a system.
func NewJoint(ctx context.Context, a *Matrix, B linalg.View[float64], weights []float64) (*Joint, error) {
	if B.Rows != a.M {
		return nil, errors.New("the matrix and the right-hand sides differ in their numbers of rows")
	}
	bytes := 8 * float64(2*a.M+a.N) * float64(B.Cols)
	if err := limit.Check(bytes, "%d coefficients for each of %d outputs", a.N, B.Cols); err != nil {
		return nil, err
	}
	sides := blockOf(B)
	s, err := newSystem(Problem{A: a, B: sides.rowNorms(), Weights: weights})
	if err != nil {
		return nil, err
	}
	simd.Scale(sides.Data, sides.Data, 1/s.scale)
	j := &Joint{system: s}
	j.reduced, j.basis, err = rowSpace(ctx, sides)
	return j, err
}

// single returns the ordinary problem that a system of rank 1 is.
func (j *Joint) single() Problem {
	b := blockOf(j.reduced.view().T()).row(0)
	simd.Scale(b, b, j.scale)
	return Problem{A: j.Matrix, B: b, Weights: j.w}
}

// Solve returns the optimum, and a result whose X holds the norms of its rows. The goal may not be a Budget.
func (j *Joint) Solve(ctx context.Context, g Goal) (*mat.Dense, *Result, error) {
	solve := j.solveReduced
	if j.reduced.cols == 1 {
		solve = j.solveSingle
	}
	X, res, err := solve(ctx, g)
	if err != nil {
		return nil, nil, err
	}
	res.X = X.rowNorms()
	whole := mat.NewDense(j.N, j.basis.cols, nil)
	linalg.Gemm(ctx, linalg.Rows(whole), 1, X.view(), j.basis.view())
	return whole, res, ctx.Err()
}

func (j *Joint) solveSingle(ctx context.Context, g Goal) (block, *Result, error) {
	res, err := Solve(ctx, j.single(), g)
	if err != nil {
		return block{}, nil, err
	}
	return blockOf(linalg.RowMajor(res.X, j.N, 1, 1)), res, nil
}

func (j *Joint) solveReduced(ctx context.Context, g Goal) (block, *Result, error) {
	g, err := g.scaled(j.system)
	if err != nil {
		return block{}, nil, err
	}
	if err := checkRowWeights(j.M, j.N, j.reduced.cols, 1); err != nil {
		return block{}, nil, err
	}
	p, err := newRowWeights(ctx, j.columns(), j.reduced, j.w)
	if err != nil {
		return block{}, nil, err
	}
	X := newBlock(j.N, j.reduced.cols)
	res := j.certify(ctx, g, X, j.reduced)
	if !res.Converged() && p.lambda > 0 {
		X, res, err = j.reach(ctx, p, g)
	}
	if err == nil && res.Status == Stalled && p.lambda <= p.least {
		X, res, err = j.orLeastSquares(ctx, g, X, res)
	}
	if err != nil {
		return block{}, nil, err
	}
	simd.Scale(X.Data, X.Data, j.scale)
	res.Iterations = p.iterations
	res.Products = int(math.Ceil(p.products))
	return X, res, nil
}

// columns returns those of the matrix, as rows.
func (j *Joint) columns() block { return block{j.Columns, j.N, j.M} }

// overshoot returns the logarithm of how far the current penalty is above the goal's, or a measure of the same sign.
func (p *rowWeights) overshoot(g Goal) float64 {
	switch g.Form {
	case BPDN:
		return math.Log(p.lambda * p.y.norm() / g.Value)
	case SqrtLasso:
		return -math.Log(p.y.norm() * g.Value)
	default:
		return math.Log(p.lambda / g.Value)
	}
}

// reach follows the path roughly as far as the goal, and then finds its penalty by the secant method.
func (j *Joint) reach(ctx context.Context, p *rowWeights, g Goal) (X block, res *Result, err error) {
	const mostTrials = 40
	task := work.Start(ctx, "solving", progressUnits)
	defer task.End()
	for p.lambda > p.least && (p.y.rows == 0 || p.overshoot(g) > 0) {
		lambda := p.lambda * stride
		if g.Form == Lasso {
			lambda = max(lambda, g.Value*(1-linalg.Epsilon))
		}
		if err := p.approach(ctx, lambda); err != nil {
			return X, nil, err
		}
		task.Reach(p.share(g))
	}
	p.widen(j.reduced.cols)
	search := secant{low: math.Inf(-1), high: math.Inf(1), slope: 1}
	lambda := p.lambda
	for range mostTrials {
		if g.Form == Lasso {
			lambda = g.Value
		}
		settled, err := p.solve(ctx, lambda)
		if err != nil {
			return X, nil, err
		}
		excess := p.overshoot(g)
		beyond := p.lambda <= p.least && excess > 0
		X, res, err = j.finish(ctx, p, g, p.limitPenalty(g, beyond))
		if err != nil {
			return X, nil, err
		}
		if res.Status == Stalled && !settled && !beyond {
			res.Status = IterationLimit
		}
		lambda = math.Exp(search.next(math.Log(p.lambda), excess))
		if res.Status != Stalled || beyond || g.Form == Lasso || lambda == p.lambda {
			break
		}
	}
	return X, res, ctx.Err()
}

// finish certifies the solution at a penalty, which is the current one or is below the least.
func (j *Joint) finish(ctx context.Context, p *rowWeights, g Goal, lambda float64) (block, *Result, error) {
	X, err := p.solution(ctx, lambda)
	if err != nil {
		return X, nil, err
	}
	res := j.certify(ctx, g, X, p.dual(ctx))
	if res.Status != Stalled || lambda == p.lambda || p.support() == nil {
		return X, res, nil
	}
	Y, err := p.limitDual(ctx, lambda)
	if err != nil {
		return X, nil, err
	}
	if other := j.certify(ctx, g, X, Y); other.Converged() {
		res = other
	}
	return X, res, nil
}

// limitPenalty returns the current penalty, or the goal's if that is beyond the least, where the dual no longer moves.
func (p *rowWeights) limitPenalty(g Goal, beyond bool) float64 {
	switch {
	case !beyond:
		return p.lambda
	case g.Form == SqrtLasso:
		return 0
	default:
		return p.lambda * math.Exp(-p.overshoot(g))
	}
}

// A secant finds the root of an increasing function of the penalty's logarithm.
type secant struct {
	low, high   float64 // around the root
	x, f, slope float64 // at the last point
	started     bool
}

// next returns the point to try, given the function's value f at x.
func (s *secant) next(x, f float64) float64 {
	const longest = 1.5 // a step that a warm start survives
	if f > 0 {
		s.high = x
	} else {
		s.low = x
	}
	if s.started {
		s.slope = (f - s.f) / (x - s.x)
	}
	s.x, s.f, s.started = x, f, true
	step := math.Copysign(longest, -f)
	if math.Abs(f) < longest*s.slope {
		step = -f / s.slope
	}
	if step != 0 && (x+step <= s.low || x+step >= s.high) && !math.IsInf(s.high-s.low, 0) {
		return (s.low + s.high) / 2
	}
	return x + step
}

// orLeastSquares returns the least-squares solution if that is certified, and otherwise what it was given. A path ends
// there if the rows cannot all be met.
func (j *Joint) orLeastSquares(ctx context.Context, g Goal, X block, res *Result) (block, *Result, error) {
	fit, err := linalg.LeastSquares(ctx, j.View(), j.reduced.view())
	if err != nil {
		return X, nil, err
	}
	other := blockOf(linalg.ViewOf(fit))
	if verdict := j.certify(ctx, g, other, j.residuals(ctx, other)); verdict.Status != Stalled {
		return other, verdict, nil
	}
	return X, res, nil
}

// residuals returns B - A X. Columns that X lacks are zero.
func (j *Joint) residuals(ctx context.Context, X block) block {
	R := blockOf(j.reduced.view())
	used := nonzero(X.rowNorms())
	linalg.Gemm(ctx, R.Matrix, -1, j.columns().take(used).view().T(), X.take(used).view())
	return R
}

// certify judges X by the dual direction Y.
func (j *Joint) certify(ctx context.Context, g Goal, X, Y block) *Result {
	R := j.residuals(ctx, X)
	correlations := func(V block) []float64 { return product(ctx, j.View().T(), V.view()).rowNorms() }
	e := evidence{x: X.rowNorms(), c: correlations(Y), residual: R.norm(), norm: Y.norm()}
	for i := range j.M {
		e.by += simd.Dot(j.reduced.row(i), Y.row(i))
	}
	e.residualCorrelations = func() []float64 { return correlations(R) }
	return j.judge(g, e, DefaultTolerance, Stalled)
}
