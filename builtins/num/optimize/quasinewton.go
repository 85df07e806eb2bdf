package optimize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/linalg"
)

// A landscape is a function with a current point.
type landscape interface {
	// value returns that at x, which may be infinite. If it is not, accept makes x the current point.
	value(x []float64) (value float64, accept func(), err error)
	// gradient returns that at the current point.
	gradient() ([]float64, error)
}

// A secant is a step, and the change that it made to the gradient.
type secant struct{ step, change []float64 }

// quasiNewton moves a landscape's point from x to a local minimum in a window. It is limited-memory BFGS in the inputs
// that no bound holds, with a search along the projected path. gonum's has no bounds.
func quasiNewton(f landscape, x []float64, w window, p precision) error {
	const memory = 20
	const creep, mostCreeps = 1e-10, 5 // such steps follow only the errors of the gradient
	value, _, err := f.value(x)
	if err != nil {
		return err
	}
	g, err := f.gradient()
	var secants []secant
	for first, steps, creeps := value, 0, 0; err == nil && steps < p.steps; steps++ {
		next, lower, err := backtrack(f, x, value, g, newtonDirection(x, g, w, secants), w)
		if err != nil || next == nil && secants == nil {
			return err
		}
		if next == nil { // the secants have misled it
			secants = nil
			continue
		}
		if floats.Distance(next, x, math.Inf(1)) < creep {
			creeps++
		}
		if value-lower < p.gain*(first-lower) || creeps > mostCreeps {
			return nil
		}
		nextGradient, err := f.gradient()
		if err != nil {
			return err
		}
		s := secant{floats.SubTo(x, next, x), floats.SubTo(g, nextGradient, g)}
		secants = append(secants[max(0, len(secants)-memory+1):], s)
		x, g, value = next, nextGradient, lower
	}
	return err
}

// newtonDirection returns the step that the secants suggest, by the two-loop recursion. Without any, it is a short
// step downhill.
func newtonDirection(x, g []float64, w window, secants []secant) []float64 {
	const firstStep = 0.02 // of the window's width
	free := func(v []float64) []float64 {
		v = slices.Clone(v)
		for k := range v {
			if x[k] == w.low[k] && g[k] > 0 || x[k] == w.high[k] && g[k] < 0 {
				v[k] = 0
			}
		}
		return v
	}
	q := free(g)
	width := floats.Distance(w.low, w.high, math.Inf(1))
	scale := firstStep * width / max(floats.Norm(q, 2), math.SmallestNonzeroFloat32)
	var usable []secant // newest first
	var shares, curvatures []float64
	for _, s := range slices.Backward(secants) {
		s = secant{free(s.step), free(s.change)}
		curvature := floats.Dot(s.step, s.change)
		if !(curvature > 1e-10*floats.Norm(s.step, 2)*floats.Norm(s.change, 2)) {
			continue
		}
		if usable == nil {
			scale = curvature / floats.Dot(s.change, s.change)
		}
		share := floats.Dot(s.step, q) / curvature
		floats.AddScaled(q, -share, s.change)
		usable, shares, curvatures = append(usable, s), append(shares, share), append(curvatures, curvature)
	}
	floats.Scale(scale, q)
	for i, s := range slices.Backward(usable) {
		floats.AddScaled(q, shares[i]-floats.Dot(s.change, q)/curvatures[i], s.step)
	}
	floats.Scale(-1, q)
	return q
}

// backtrack accepts and returns a point along a direction that is lower by Armijo's rule, or nil. It doubles a step
// that gains all that its slope promised, since no secant is learnt where the function does not curve upwards.
func backtrack(
	f landscape, x []float64, value float64, g, direction []float64, w window,
) (found []float64, lowest float64, err error) {
	const sufficient, straight, shrinking, mostTries = 1e-4, 0.9, 0.3, 24
	lowest = value
	for length, tries := 1.0, 0; tries < mostTries; tries++ {
		next, promised := make([]float64, len(x)), 0.0
		for k := range x {
			next[k] = w.clamp(k, x[k]+length*direction[k])
			promised += g[k] * (x[k] - next[k])
		}
		if math.Abs(promised) <= linalg.Epsilon*math.Abs(value) || hasFailed(next) { // rounding would hide the gain
			break
		}
		reached, accept, err := f.value(next)
		if err != nil {
			return nil, value, err
		}
		switch {
		case reached < lowest && value-reached >= sufficient*promised:
			accept()
			found, lowest = next, reached
			if length < 1 || value-reached < straight*promised {
				return found, lowest, nil
			}
			length *= 2
		case found != nil:
			return found, lowest, nil
		default:
			length *= shrinking
		}
	}
	return found, lowest, nil
}
