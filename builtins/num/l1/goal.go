package l1

import (
	"fmt"
	"math"
)

// A Form is one of the problems whose solutions all lie on the same path.
type Form int

// The forms, each with one parameter p.
const (
	BPDN      Form = iota // minimise |x|_w subject to |r| <= p; basis pursuit at p = 0
	Lasso                 // minimise |r|^2 / 2 + p |x|_w
	SqrtLasso             // minimise |r| + p |x|_w
	Budget                // minimise |r| subject to |x|_w <= p
)

// A Goal is a form and its parameter.
type Goal struct {
	Form  Form
	Value float64
}

// scaled checks the goal, and returns it for the system's scaled b.
func (g Goal) scaled(s *system) (Goal, error) {
	name := [...]string{"the noise level", "the penalty", "the penalty", "tau"}[g.Form]
	if !(g.Value >= 0 && g.Value < math.Inf(1)) {
		return g, fmt.Errorf("%s must be finite and not negative, got %v", name, g.Value)
	}
	if g.Form != SqrtLasso {
		g.Value /= s.scale
	}
	return g, nil
}

// A segment is a straight piece of the path. At the Lasso penalty lambda on it,
//
//	|r|^2 = rest^2 + lambda^2 slope^2  and  |x|_w = reach - lambda slope^2.
type segment struct{ rest, slope, reach float64 }

// penalty returns the lambda at which the segment, extended, meets the goal. It is 0 or infinite if the
// goal lies beyond one end.
func (g Goal) penalty(s segment) float64 {
	p := g.Value
	switch {
	case g.Form == Lasso:
		return p
	case g.Form == BPDN && p > s.rest:
		return math.Sqrt((p-s.rest)*(p+s.rest)) / s.slope
	case g.Form == SqrtLasso && p*s.slope >= 1:
		return math.Inf(1)
	case g.Form == SqrtLasso:
		return p * s.rest / math.Sqrt((1-p*s.slope)*(1+p*s.slope))
	case g.Form == Budget && s.reach > p:
		return (s.reach - p) / (s.slope * s.slope)
	}
	return 0
}

// A witness is what the duality bounds need to know of a point x and of any dual direction y.
type witness struct {
	size, residual float64 // |x|_w and |r|
	by, norm, dual float64 // b'y, |y|, and the largest |A'y|_j / w_j
}

// bounds returns the objective at x, and a lower bound on the optimum.
func (g Goal) bounds(w witness) (objective, bound float64) {
	p := g.Value
	switch g.Form {
	case BPDN:
		objective = w.size
		bound = (w.by - p*w.norm) / w.dual
	case Lasso:
		t := min(p/w.dual, max(0, w.by)/(w.norm*w.norm))
		objective = w.residual*w.residual/2 + p*w.size
		bound = t * (w.by - t*w.norm*w.norm/2)
	case SqrtLasso:
		objective = w.residual + p*w.size
		bound = w.by * min(1/w.norm, p/w.dual)
	case Budget:
		objective = w.residual
		bound = (w.by - p*w.dual) / w.norm
	}
	if !(bound > 0) { // also where y is zero
		bound = 0
	}
	return objective, bound
}
