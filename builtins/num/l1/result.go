package l1

import (
	"math"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// A Status says why a solver stopped.
type Status string

// The statuses.
const (
	Optimal        Status = "optimal"         // feasible, with a duality gap within the tolerance
	Infeasible     Status = "infeasible"      // the noise level is below the least-squares residual, which x attains
	IterationLimit Status = "iteration limit" // not certified when the budget ran out
	Stalled        Status = "stalled"         // not certified, and rounding prevents further progress
)

// DefaultTolerance is the relative duality gap that counts as optimal. Coefficients eight digits below the
// largest matter to a polynomial, so looser tolerances lose accuracy that the data holds.
const DefaultTolerance = 1e-9

// A Result is a solver's answer.
type Result struct {
	X          []float64
	Status     Status
	Objective  float64
	Gap        float64 // the objective less a lower bound on the optimum, as a share of the objective
	Residual   float64 // |r|
	Iterations int
	Products   int // with A or its transpose, where one with some of the columns counts as their share
}

// Converged reports whether X is certified as optimal.
func (r *Result) Converged() bool { return r.Status == Optimal }

// noise is the rounding error of a residual, relative to the terms that cancel in it.
const noise = 16 * linalg.Epsilon

// The tolerances of a certificate, all relative.
const (
	sigmaTolerance      = 1e-6  // by which |r| may exceed the noise level
	tauTolerance        = 1e-12 // by which |x|_w may exceed the budget
	orthogonalTolerance = 1e-12 // on the correlations of a least-squares residual
	mostCancellation    = 1e4   // the largest terms of a residual, over b, whose rounding is forgiven
	clearOfRounding     = 1e4   // a residual over its rounding error, beyond which it shows infeasibility
)

// certify judges x by the dual direction y, or by its own residual if y is nil. The status is Optimal,
// Infeasible, or else otherwise.
func (s *system) certify(g Goal, x, y []float64, tol float64, otherwise Status) *Result {
	r := s.residual(x)
	if y == nil {
		y = r
	}
	correlations := func(v []float64) []float64 {
		c := make([]float64, s.N)
		s.price(c, v, simd.All(s.N))
		return c
	}
	return s.judge(g, evidence{
		x: x, residual: linalg.Norm(r), by: simd.Dot(s.b, y), norm: linalg.Norm(y), c: correlations(y),
		residualCorrelations: func() []float64 { return correlations(r) },
	}, tol, otherwise)
}

// The evidence for a point x and a dual direction y is computed directly from the matrix. With several right-hand
// sides, the norm of a row stands for each entry of x and of the correlations.
type evidence struct {
	x, c                 []float64 // c is A'y
	residual, by, norm   float64   // |r|, b'y and |y|
	residualCorrelations func() []float64
}

// judge returns the result that the evidence supports.
func (s *system) judge(g Goal, e evidence, tol float64, otherwise Status) *Result {
	x := e.x
	w := witness{size: s.weightedNorm(x), residual: e.residual, by: e.by, norm: e.norm}
	discount := 0.0
	if g.Form != BPDN {
		// Under a tiny penalty the correlations are mostly rounding. Discounting that much moves the
		// bound by less than the slack below.
		discount = noise
	}
	for j, norm := range s.norms {
		w.dual = max(w.dual, (math.Abs(e.c[j])-discount*norm*w.norm)/s.w[j])
	}
	objective, bound := g.bounds(w)
	gap := math.Abs(objective - bound)

	terms := make([]float64, s.N)
	simd.Mul(terms, x, s.norms)
	floor := noise * (1 + min(linalg.Norm(terms), mostCancellation)) // how much of the residual may be rounding
	slack := floor                                                   // and how much of the objective
	feasible := true
	switch g.Form {
	case BPDN:
		slack = floor * s.cheapest()
		feasible = w.residual <= g.Value*(1+sigmaTolerance)+floor
		if excess := w.residual - g.Value - floor; excess > 0 {
			gap += excess * w.norm / w.dual // what it would cost to get inside the constraint
		}
	case Lasso:
		slack = floor * (w.residual + floor)
	case Budget:
		feasible = w.size <= g.Value*(1+tauTolerance)
	}
	// A least-squares solution minimises |r| outright, which no dual bound with a penalty of zero can show.
	leastSquares := func() bool {
		c := e.residualCorrelations()
		return w.residual > floor && s.orthogonal(c, orthogonalTolerance*w.residual+floor)
	}
	status := otherwise
	switch {
	case feasible && gap <= tol*objective+slack:
		status = Optimal
	case !feasible && g.Form == BPDN && w.residual > clearOfRounding*floor && leastSquares():
		status = Infeasible
	case feasible && (g.Form == Budget || g.Form != BPDN && g.Value == 0) && leastSquares():
		status = Optimal
		gap = 0
	}

	res := &Result{
		X:         make([]float64, s.N),
		Status:    status,
		Objective: objective * s.scale,
		Residual:  w.residual * s.scale,
		Products:  int(math.Ceil(s.products)),
	}
	simd.Scale(res.X, x, s.scale)
	if g.Form == Lasso {
		res.Objective *= s.scale
	}
	if !feasible {
		res.Gap = math.Inf(1)
	} else if objective > slack {
		res.Gap = gap / objective
	}
	return res
}

// cheapest returns the least |x|_w that moves the residual by 1.
func (s *system) cheapest() float64 {
	least := math.Inf(1)
	for j, norm := range s.norms {
		least = min(least, s.w[j]/norm)
	}
	return least
}

// orthogonal reports whether the correlations c are all within tol of zero, relative to their columns.
func (s *system) orthogonal(c []float64, tol float64) bool {
	for j, norm := range s.norms {
		if !(math.Abs(c[j]) <= tol*norm) {
			return false
		}
	}
	return true
}
