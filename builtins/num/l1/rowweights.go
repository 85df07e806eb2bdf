package l1

import (
	"context"
	"math"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// rowWeights follows the path of the l2,1 Lasso in its variational form, which has one unknown d_j >= 0 for a row of X:
//
//	minimise F(d) = (tr B'Y + sum w_j^2 d_j) / 2,  where  K Y = B  and  K = A D A' + lambda I.
//
// With C = A'Y the solution is X = D C, and its residual is lambda Y. F is convex, and is least where |C_j| <= w_j,
// with equality if d_j > 0.
//
// Y and C are only ever changed by increments, which are free of cancellation. Solving for them afresh would lose as
// many digits as lambda is below 1, and the certificate needs nine.
type rowWeights struct {
	columns  block // of A, as rows
	sides    block // of B, as rows
	rotation block // Q', if the original rows were Q times these; or empty
	w        []float64

	lambda       float64
	first, least float64 // the ends of the path
	d            []float64
	y, c         block // Y' and C, for the leading right-hand sides that matter so far
	gram         block // the upper triangle of A D A'
	factor       *linalg.Cholesky

	iterations int
	products   float64
}

// The least penalty, as a share of the first.
const (
	leastShift = 1e-15 // that rounding does not drown in K
	// leastShiftPerResidual counts where the rows cannot all be met. Y then grows as the penalty falls, until rounding
	// drowns A'Y.
	leastShiftPerResidual = 1e-11
)

// checkRowWeights returns an error if so many paths might not fit in memory.
func checkRowWeights(m, n, rank, copies int) error {
	rows := float64(min(m, 2*(n+rank)))
	elements := 3*float64(m)*float64(n+rank) + 6*rows*rows
	return limit.Check(8*float64(copies)*elements, "joint recovery of %d terms from %d equations", n, m)
}

// newRowWeights starts a path at the penalty where X leaves zero.
func newRowWeights(ctx context.Context, columns, B block, w []float64) (*rowWeights, error) {
	p := &rowWeights{columns: columns, sides: blockOf(B.view().T()), w: w, d: make([]float64, len(w))}
	if B.rows > 2*(columns.rows+B.cols) {
		if err := p.compress(ctx); err != nil {
			return nil, err
		}
	}
	for j, norm := range product(ctx, p.columns.view(), p.sides.view().T()).rowNorms() {
		p.lambda = max(p.lambda, norm/w[j])
	}
	p.first = p.lambda
	p.least = leastShift * p.first
	m := p.columns.cols
	p.y = newBlock(B.cols, m)
	p.c = newBlock(len(w), B.cols)
	p.y.rows, p.c.cols = 0, 0
	p.gram = newBlock(m, m)
	p.factor = linalg.NewCholesky(ctx, m)
	return p, ctx.Err()
}

// compress rotates many equations into as few as A and B have columns, which keeps K small.
func (p *rowWeights) compress(ctx context.Context) error {
	n, rank := p.columns.rows, p.sides.rows
	both := newBlock(n+rank, p.columns.cols)
	p.columns.view().CopyTo(both.Matrix, 1)
	p.sides.view().CopyTo(both.From(n, 0), 1)
	sizes := both.rowNorms()
	for i, size := range sizes { // so that each keeps its own digits
		simd.Scale(both.row(i), both.row(i), 1/max(size, 1e-300))
	}
	L, V, err := rowSpace(ctx, both)
	for i, size := range sizes {
		simd.Scale(L.row(i), L.row(i), size)
	}
	p.columns = block{L.Matrix, n, L.cols}
	p.sides = block{L.From(n, 0), rank, L.cols}
	p.rotation = V
	return err
}

// widen takes in more of the right-hand sides, from the next change of the penalty on.
func (p *rowWeights) widen(rank int) {
	p.y.rows = max(p.y.rows, rank)
	p.c.cols = p.y.rows
}

// approach moves to a penalty roughly. It leaves out the right-hand sides that are far below the residual there.
func (p *rowWeights) approach(ctx context.Context, lambda float64) error {
	const (
		negligible = 0.05 // of the residual at the last penalty
		rough      = 0.2  // the violation to stop at
		mostSteps  = 3
	)
	if lambda >= p.lambda || p.lambda <= p.least {
		return ctx.Err()
	}
	sizes := p.sides.rowNorms()
	residual := math.Hypot(p.lambda*p.y.norm(), linalg.Norm(sizes[p.y.rows:]))
	p.least = p.first * max(leastShift, leastShiftPerResidual*residual/linalg.Norm(sizes))
	p.least = min(p.least, p.lambda)
	rank := 1
	for linalg.Norm(sizes[rank:]) > negligible*residual {
		rank++
	}
	p.widen(rank)
	p.setPenalty(ctx, lambda)
	_, err := p.minimise(ctx, rough, mostSteps)
	return err
}

// solve moves to a penalty exactly, and reports whether it did so within its budget.
func (p *rowWeights) solve(ctx context.Context, lambda float64) (bool, error) {
	const mostSteps = 100
	p.setPenalty(ctx, lambda)
	return p.minimise(ctx, violation, mostSteps)
}

// setPenalty changes lambda and keeps d. It also takes up what rounding has left of B - K Y.
func (p *rowWeights) setPenalty(ctx context.Context, lambda float64) {
	p.lambda = max(lambda, p.least)
	p.factor.FactorAtLeast(p.gram.Matrix, p.lambda)
	// A solve has fewer digits the smaller lambda is, and the first of them may have far to go.
	const refinedBelow = 1e6
	rounds := 1
	if p.lambda < refinedBelow*p.least {
		rounds = 3
	}
	for range rounds {
		p.advance(p.increments(ctx, p.defect(ctx, p.primal(), p.lambda)))
	}
}

// defect returns the transpose of B - A X - lambda Y.
func (p *rowWeights) defect(ctx context.Context, X block, lambda float64) block {
	E := newBlock(p.y.rows, p.y.cols)
	for k := range E.rows {
		copy(E.row(k), p.sides.row(k))
		simd.Axpy(E.row(k), p.y.row(k), -lambda)
	}
	used := p.support()
	linalg.Gemm(ctx, E.Matrix, -1, X.take(used).view().T(), p.columns.take(used).view())
	return E
}

// increments returns the changes in Y' and C that add the transpose of E to K Y. It overwrites E.
func (p *rowWeights) increments(ctx context.Context, E block) (dy, dc block) {
	for k := range E.rows {
		p.factor.Solve(E.row(k))
	}
	p.products += float64(E.rows)
	return E, product(ctx, p.columns.view(), E.view().T())
}

func (p *rowWeights) advance(dy, dc block) {
	for k := range dy.rows {
		simd.Add(p.y.row(k), p.y.row(k), dy.row(k))
	}
	for j := range dc.rows {
		simd.Add(p.c.row(j), p.c.row(j), dc.row(j))
	}
}

// support returns the rows of X that are not zero.
func (p *rowWeights) support() []int { return nonzero(p.d) }

// nonzero returns the positions of the sizes that are not zero. A NaN counts, so that a certificate sees it.
func nonzero(sizes []float64) (positions []int) {
	for j, size := range sizes {
		if size != 0 {
			positions = append(positions, j)
		}
	}
	return positions
}

// weighted returns D times a matrix.
func (p *rowWeights) weighted(C block) block {
	X := newBlock(C.rows, C.cols)
	for _, j := range p.support() {
		simd.Scale(X.row(j), C.row(j), p.d[j])
	}
	return X
}

func (p *rowWeights) primal() block { return p.weighted(p.c) }

// solution returns X, refined until its true residual is lambda Y.
func (p *rowWeights) solution(ctx context.Context, lambda float64) (block, error) {
	const rounds = 3
	X := p.primal()
	for range rounds {
		_, dc := p.increments(ctx, p.defect(ctx, X, lambda))
		simd.Add(X.Data, X.Data, p.weighted(dc).Data)
	}
	used := p.support()
	if lambda == p.lambda || used == nil {
		return X, ctx.Err()
	}
	// Below the least penalty, refinement is slow in the rows that are on their way to zero.
	rest, err := linalg.LeastSquares(ctx, p.columns.take(used).view().T(), p.defect(ctx, X, lambda).view().T())
	if err != nil {
		return X, err
	}
	for at, j := range used {
		simd.Add(X.row(j), X.row(j), rest.RawRowView(at))
	}
	return X, nil
}

// dual returns Y, for the original rows.
func (p *rowWeights) dual(ctx context.Context) block { return p.unrotated(ctx, p.y) }

// limitDual returns the residual at a penalty below the current one, if the support and C stay as they are. The part of
// the residual outside the span of the support does not shrink.
func (p *rowWeights) limitDual(ctx context.Context, lambda float64) (block, error) {
	used := p.columns.take(p.support())
	outside := blockOf(p.y.view())
	for range 2 { // twice is enough for orthogonality to rounding
		inside, err := linalg.LeastSquares(ctx, used.view().T(), outside.view().T())
		if err != nil {
			return block{}, err
		}
		linalg.Gemm(ctx, outside.Matrix, -1, linalg.ViewOf(inside).T(), used.view())
	}
	for k := range outside.rows {
		simd.Scale(outside.row(k), outside.row(k), p.lambda-lambda)
		simd.Axpy(outside.row(k), p.y.row(k), lambda)
	}
	return p.unrotated(ctx, outside), nil
}

// unrotated returns the transpose of a matrix like Y', for the original rows.
func (p *rowWeights) unrotated(ctx context.Context, y block) block {
	if p.rotation.rows == 0 {
		return blockOf(y.view().T())
	}
	return product(ctx, p.rotation.view().T(), y.view().T())
}

// share guesses how much of the work is done, from how far the penalty has fallen.
func (p *rowWeights) share(Goal) float64 {
	if p.first == 0 {
		return 0
	}
	return 0.98 * math.Log(p.lambda/p.first) / math.Log(leastShift)
}
