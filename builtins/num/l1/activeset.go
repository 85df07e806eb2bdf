package l1

import (
	"cmp"
	"context"
	"math"
	"slices"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// An activeSet follows the Lasso path in strides. At each penalty it activates the columns whose
// correlation with the residual exceeds their penalty, a block at a time, and drops those that reach
// zero; the objective falls at every step, so it ends at the exact optimum.
//
// Reading the matrix is the main cost. So one pass over it picks a pool of likely columns, and only those
// are priced again until none of them wants to enter.
type activeSet struct {
	*face
	lambda     float64
	c          []float64 // A'r / lambda, on the columns last priced
	iterations int
}

const (
	maxBlock = 64  // columns activated at once
	stride   = 0.5 // the factor by which the penalty falls between passes over the matrix
	// longestStride is the least such factor, once strides that change nothing have lengthened.
	longestStride = 1e-4
	// violation is how far, relatively, a correlation must exceed its penalty for the column to enter.
	violation = 2e-11
	// likely is the share of its penalty that a correlation must reach for the column to join the pool.
	likely = 0.5
	// minPool is the size of the pool while nothing is active.
	minPool = 128
	// progressUnits is how finely a solver reports its progress.
	progressUnits = 1000
)

func newActiveSet(s *system, rows []float64) *activeSet {
	a := &activeSet{face: newFace(s, rows), c: make([]float64, s.N)}
	a.lambda = s.price(a.c, a.rest, simd.All(s.N))
	return a
}

// checkActiveSet returns an error if the factors might not fit in memory.
func checkActiveSet(a *Matrix, copies int) error {
	k := float64(min(a.M, a.N))
	return limit.Check(8*float64(copies)*k*(float64(a.M)+k), "an active set of up to %.0f columns", k)
}

// ActiveSetFits reports whether Solve is sure to have the memory for a matrix.
func ActiveSetFits(a *Matrix) bool { return checkActiveSet(a, 1) == nil }

// Solve returns the optimum, by the active-set method.
func Solve(ctx context.Context, p Problem, g Goal) (*Result, error) {
	s, err := newSystem(p)
	if err != nil {
		return nil, err
	}
	g, err = g.scaled(s)
	if err != nil {
		return nil, err
	}
	if err := checkActiveSet(p.A, 1); err != nil {
		return nil, err
	}
	return newActiveSet(s, nil).reach(ctx, g, DefaultTolerance)
}

// exhausted reports whether the method has taken far more steps than any path should need.
func (a *activeSet) exhausted() bool { return a.iterations > 1000+100*a.rank }

// best returns the n inactive columns of the list with the largest correlations above the threshold, in
// that order.
func (a *activeSet) best(list []int32, threshold float64, n int) []int32 {
	type scored struct {
		score  float64
		column int32
	}
	var found []scored
	for _, j := range list {
		if size := math.Abs(a.c[j]); size > threshold*a.w[j] && !a.member[j] {
			found = append(found, scored{size / a.w[j], j})
		}
	}
	slices.SortFunc(found, func(p, q scored) int { return cmp.Compare(q.score, p.score) })
	columns := make([]int32, min(n, len(found)))
	for i := range columns {
		columns[i] = found[i].column
	}
	return columns
}

// improve makes one pass over the matrix at the given penalty and optimises over the pool that it finds.
// It reports whether the pass found the point optimal already.
func (a *activeSet) improve(ctx context.Context, lambda float64) bool {
	a.lambda = lambda
	a.settle(lambda)
	a.iterations++
	a.price(a.c, a.dual(lambda), simd.All(a.N))
	pool := a.best(simd.All(a.N), likely, minPool+a.len()/3)
	pool = append(pool, a.active...) // any of these may leave and want to return
	slices.Sort(pool)

	var priced []int32
	optimal := true
	refused := 0
	for {
		block := min(maxBlock, 4+a.len()/6, 1+(a.rank-a.len())/2) // small while the set is small or nearly full
		entering := a.best(pool, 1+violation, block)
		if len(entering) == 0 || a.exhausted() || ctx.Err() != nil {
			return optimal && len(entering) == 0
		}
		a.iterations++
		if a.enter(entering) {
			optimal = false
		} else { // only rounding makes the best column want to enter
			refused++
			if refused > maxBlock {
				return optimal
			}
			pool = slices.DeleteFunc(pool, func(j int32) bool { return j == entering[0] })
		}
		priced = priced[:0]
		for _, j := range pool {
			a.c[j] = 0
			if !a.member[j] {
				priced = append(priced, j)
			}
		}
		a.price(a.c, a.dual(lambda), priced)
	}
}

// enter activates some of the columns, the first of which is the best, and reports whether any stayed.
func (a *activeSet) enter(columns []int32) bool {
	first := a.len()
	a.add(columns, a.c)
	independent := a.member[columns[0]]
	a.prune(a.lambda, first)
	moved := a.len() > first
	if !moved && !independent {
		moved = a.exchange(columns[0], a.c)
	}
	a.settle(a.lambda)
	return moved
}

// reach follows the path to the goal.
func (a *activeSet) reach(ctx context.Context, g Goal, tol float64) (*Result, error) {
	const (
		pathEnd    = 1e-22 // the least penalty, as a share of the first
		resolution = 1e-14 // penalties that differ by a smaller share are the same but for rounding
	)
	task := work.Start(ctx, "solving", progressUnits)
	defer task.End()
	if a.len() == 0 {
		res := a.finish(g, a.lambda, tol)
		if res.Status != Stalled || a.lambda == 0 {
			return res, nil
		}
	}
	// The goal's penalty lies between low and high. Until a point beyond it is found, it is approached
	// in strides, which lengthen while they change nothing.
	low, high := 0.0, math.Inf(1)
	factor := stride
	floor := a.lambda * pathEnd
	lambda := a.lambda
	optimal := a.len() == 0
	for !a.exhausted() && lambda > floor {
		target := g.penalty(a.segment())
		quiet := factor < stride
		switch {
		case target < lambda*stride && low == 0 && (!optimal || !quiet):
			lambda *= factor
		case optimal:
			res := a.finish(g, target, tol)
			if res.Status != Stalled {
				return res, nil
			}
			if target > lambda {
				low = lambda
			} else {
				high = lambda
			}
			next := min(max(target, lambda*factor), lambda/stride)
			if next <= low || next >= high {
				next = math.Sqrt(low * high)
			}
			if !(math.Abs(next/lambda-1) > resolution) || next == 0 {
				return a.finish(g, target, tol), nil
			}
			lambda = next
		}
		before := a.changes
		optimal = a.improve(ctx, lambda)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if a.changes == before {
			factor = max(factor*factor, longestStride)
		} else {
			factor = stride
		}
		task.Reach(a.share(g))
	}
	res := a.finish(g, lambda, tol)
	if res.Status == Stalled && a.exhausted() {
		res.Status = IterationLimit
	}
	return res, nil
}

// share guesses how much of the work is done: the active set can only fill up, and the residual only fall
// to the noise level.
func (a *activeSet) share(g Goal) float64 {
	share := float64(a.len()) / float64(min(a.rank, a.N))
	if g.Form == BPDN && g.Value > 0 {
		s := a.segment()
		share = max(share, math.Log(math.Hypot(s.rest, a.lambda*s.slope))/math.Log(g.Value))
	}
	return 0.98 * share * share
}

// finish certifies the point at which the current segment meets the goal, or else its point at lambda.
func (a *activeSet) finish(g Goal, lambda, tol float64) *Result {
	a.refresh()
	if target := g.penalty(a.segment()); target < math.Inf(1) && a.len() > 0 {
		lambda = target
	}
	x := a.minimiser(lambda, 0)
	y := a.dual(lambda)
	if a.len() == 0 {
		y = a.rest
	}
	// One step of iterative refinement makes the true residual the one that the factors promise.
	defect := a.residual(a.point(x))
	simd.Sub(defect, defect, a.rest)
	simd.Axpy(defect, a.u, -lambda)
	correction := make([]float64, a.len())
	a.split(correction, defect)
	a.solve(correction, 0)
	simd.Add(x, x, correction)
	for k, j := range a.active {
		if lambda == 0 && math.Abs(x[k])*a.norms[j] < linalg.Epsilon { // it was on its way to zero
			x[k] = 0
		}
	}
	point := a.point(x)
	if size := a.weightedNorm(point); g.Form == Budget && size > g.Value {
		simd.Scale(point, point, g.Value/size)
	}
	res := a.certify(g, point, y, tol, Stalled)
	res.Iterations = a.iterations
	return res
}

// warmStart starts from x, on as many of its largest entries as are independent.
func (a *activeSet) warmStart(ctx context.Context, x []float64, lambda float64) {
	const deepest = 1e-12 // the least penalty to start from, as a share of the path's first
	columns := support(nil, x, simd.All(a.N))
	size := func(j int32) float64 { return math.Abs(x[j]) * a.norms[j] }
	slices.SortFunc(columns, func(i, j int32) int { return cmp.Compare(size(j), size(i)) })
	for block := range slices.Chunk(columns[:min(len(columns), a.rank*9/10)], maxBlock) {
		if ctx.Err() == nil {
			a.add(block, x)
		}
	}
	for k, j := range a.active {
		a.x[k] = x[j]
	}
	if a.len() > 0 && lambda > 0 {
		a.lambda = min(a.lambda, max(lambda, deepest*a.lambda))
	}
}
