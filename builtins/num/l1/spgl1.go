package l1

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// SPGL1Options are the settings of SPGL1. The zero value gives the defaults.
type SPGL1Options struct {
	Tolerance  float64 // on the relative duality gap; 0 means DefaultTolerance
	Iterations int     // the most gradient steps; 0 means 10 times the rows, and at least 10,000
	// Pure leaves out the subspace minimisation, which factorises the columns that the gradient steps have
	// found and ends at the exact optimum. Gradient steps alone can seldom certify nine digits.
	Pure bool
}

// SPGL1 solves the BPDN or the Budget form by the method of van den Berg and Friedlander, "Probing the
// Pareto frontier for basis pursuit solutions" (2008).
//
// The Pareto curve phi(tau) is the least |r| with |x|_w <= tau. Spectral projected gradient steps evaluate
// it, and Newton's method finds where it equals sigma.
func SPGL1(ctx context.Context, p Problem, g Goal, o SPGL1Options) (*Result, error) {
	if g.Form != BPDN && g.Form != Budget {
		return nil, errors.New("SPGL1 solves only the sigma and tau forms")
	}
	if !(o.Tolerance >= 0 && o.Tolerance < 1) || o.Iterations < 0 {
		return nil, fmt.Errorf("tol must be between 0 and 1 and iterations positive, got %g and %d",
			o.Tolerance, o.Iterations)
	}
	s, err := newSystem(p)
	if err != nil {
		return nil, err
	}
	g, err = g.scaled(s)
	if err != nil {
		return nil, err
	}
	tol := cmp.Or(o.Tolerance, DefaultTolerance)
	budget := cmp.Or(o.Iterations, max(10*s.M, 10_000))
	subspace := !o.Pure && ActiveSetFits(p.A)
	spg := newGradient(s)
	status := spg.run(ctx, g, tol, budget, subspace)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	res := s.certify(g, spg.x, spg.bestDual, tol, status)
	if !res.Converged() && status != IterationLimit && subspace {
		a := newActiveSet(s, nil)
		a.warmStart(ctx, spg.x, spg.dual)
		res, err = a.reach(ctx, g, tol)
		if err != nil {
			return nil, err
		}
	}
	res.Iterations += spg.iterations
	return res, nil
}

// A gradient holds the state of the spectral projected gradient method.
type gradient struct {
	*system
	x, r, c    []float64 // c is A'r, on the working columns
	dual       float64   // the dual norm of A'r at the last full pass
	bestDual   []float64 // the residual that gave the best bound
	working    []int32   // the columns that the steps may move
	step       float64
	recent     [memory]float64 // the latest values of |r|^2
	iterations int

	d, ad  []float64 // the search direction, and A times it
	moving []int32
}

const (
	memory       = 10 // past values that the line search may rise to
	stepsPerPass = 20 // on the working columns, between passes over all of them
	// newtonShare is how little of the distance to the goal a pass must gain for phi to count as known.
	newtonShare = 1e-3
	// patience is how many passes may fail to halve that distance before the subspace step takes over.
	patience = 4
	// rootTolerance is how near phi must come to the goal, relatively; well within what the certificate allows.
	rootTolerance = 1e-7
	// stationary is the relative size of the correlations at which r is the least-squares residual.
	stationary = 1e-13
	// armijo is the share of the decrease that its slope promises which a full step must achieve.
	armijo = 1e-4
)

func newGradient(s *system) *gradient {
	g := &gradient{system: s, r: s.vector(), ad: s.vector()}
	g.x, g.c, g.d = make([]float64, s.N), make([]float64, s.N), make([]float64, s.N)
	copy(g.r, s.b)
	g.step = 1 / max(1e-300, math.Pow(slices.Max(s.norms), 2))
	return g
}

// run takes steps until the goal seems met or they stop paying, and returns the status to report if the
// result then fails its certificate. When impatient, it gives up as soon as progress turns slow.
func (g *gradient) run(ctx context.Context, goal Goal, tol float64, budget int, impatient bool) Status {
	task := work.Start(ctx, "SPGL1", progressUnits)
	defer task.End()
	var sigma, tau float64
	if goal.Form == Budget {
		tau = goal.Value
	} else {
		sigma = goal.Value
	}
	bestBound := 0.0
	mark := math.Inf(1) // the distance to the goal when it was last halved
	idle := 0           // passes since then
	previous := 0.0     // phi before the last pass
	moved := true
	for ctx.Err() == nil {
		g.dual = g.price(g.c, g.r, simd.All(g.N))
		phi := linalg.Norm(g.r)
		objective, bound := goal.bounds(witness{g.weightedNorm(g.x), phi, simd.Dot(g.b, g.r), phi, g.dual})
		if bound > bestBound {
			bestBound = bound
			g.bestDual = slices.Clone(g.r)
		}
		distance := math.Abs(phi - sigma)
		if goal.Form == Budget {
			distance = phi - bestBound
		}
		met := distance <= rootTolerance*phi && math.Abs(objective-bestBound) <= tol*objective
		if met || phi <= noise || g.orthogonal(g.c, stationary*phi) {
			break
		}
		if g.iterations >= budget {
			return IterationLimit
		}
		idle++
		if distance < mark/2 {
			mark = distance
			idle = 0
			task.Reach(math.Log(distance) / math.Log(rootTolerance*sigma+noise))
		}
		if impatient && idle > patience {
			break
		}
		// The dual bound is never past the root, so tau may always go that far. Newton's step needs phi
		// itself, and waits until the gradient steps gain little beside the distance left.
		old := tau
		settled := !moved || math.Abs(previous-phi) <= newtonShare*distance
		if goal.Form == BPDN && settled {
			tau += (phi - sigma) * phi / g.dual
		}
		if goal.Form == BPDN {
			tau = max(tau, bestBound)
		}
		if !moved && math.Abs(tau-old) <= 4*linalg.Epsilon*tau {
			break
		}
		previous = phi
		moved = g.pass(ctx, tau, tau < old, budget)
	}
	return Stalled
}

// pass takes some steps on a working set of columns, and reports whether any moved. If the ball has
// shrunk, the first step goes all the way into it.
func (g *gradient) pass(ctx context.Context, tau float64, shrunk bool, budget int) (moved bool) {
	g.choose()
	simd.Fill(g.recent[:], simd.Dot(g.r, g.r))
	for i := 0; i < stepsPerPass && g.iterations < budget && ctx.Err() == nil; i++ {
		g.iterations++
		if !g.descend(tau, shrunk && i == 0) {
			break
		}
		g.price(g.c, g.r, g.working)
		moved = true
	}
	return moved
}

// choose makes the working columns those in use, and as many again of the most correlated others.
func (g *gradient) choose() {
	var others []float64
	for j, x := range g.x {
		if x == 0 {
			others = append(others, math.Abs(g.c[j])/g.w[j])
		}
	}
	slices.Sort(others)
	threshold := 0.0
	if spare := 32 + (g.N-len(others))/3; spare < len(others) {
		threshold = others[len(others)-spare]
	}
	g.working = g.working[:0]
	for j, x := range g.x {
		if x != 0 || math.Abs(g.c[j])/g.w[j] >= threshold {
			g.working = append(g.working, int32(j))
		}
	}
}

// descend takes one step within the ball |x|_w <= tau, and reports whether it could move.
func (g *gradient) descend(tau float64, force bool) bool {
	for _, j := range g.working {
		g.d[j] = g.x[j] + g.step*g.c[j]
	}
	g.moving = projectOnBall(g.d, g.w, tau, g.working, g.moving)
	dd := 0.0
	for _, j := range g.working {
		g.d[j] -= g.x[j]
		dd += g.d[j] * g.d[j]
	}
	g.moving = support(g.moving[:0], g.d, g.working)
	clear(g.ad)
	g.combine(g.ad, g.d, g.moving)
	g.products += float64(len(g.moving)) / float64(g.N)

	// |r|^2 is a known quadratic along d, so the non-monotone line search needs no more products.
	rr := simd.Dot(g.r, g.r)
	slope := simd.Dot(g.r, g.ad)
	curvature := simd.Dot(g.ad, g.ad)
	if !((slope > 0 || force) && curvature > 0) {
		return false
	}
	t := 1.0
	if !force && rr-2*slope+curvature > slices.Max(g.recent[:])-2*armijo*slope {
		t = min(1, slope/curvature)
	}
	for _, j := range g.moving {
		g.x[j] += t * g.d[j]
	}
	simd.Axpy(g.r, g.ad, -t)
	g.recent[g.iterations%memory] = simd.Dot(g.r, g.r)
	g.step = dd / curvature // of Barzilai and Borwein
	return true
}

// projectOnBall replaces the listed entries of v by the nearest point with |v|_w <= tau. That point is v
// shrunk by theta w for one theta, which Michelot's iteration finds. It returns its scratch space.
func projectOnBall(v, w []float64, tau float64, list, scratch []int32) []int32 {
	theta := 0.0
	kept := append(scratch[:0], list...)
	for before := -1; len(kept) != before && len(kept) > 0; {
		sum, squares := 0.0, 0.0
		for _, j := range kept {
			sum += w[j] * math.Abs(v[j])
			squares += w[j] * w[j]
		}
		theta = max(theta, (sum-tau)/squares)
		before = len(kept)
		kept = slices.DeleteFunc(kept, func(j int32) bool { return math.Abs(v[j]) <= theta*w[j] })
	}
	for _, j := range list {
		v[j] = math.Copysign(max(0, math.Abs(v[j])-theta*w[j]), v[j])
	}
	return kept
}
