package l1

import (
	"context"
	"math"
	"slices"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// A quadratic is the programme: minimise u'H u / 2 - g'u subject to u >= lower, where H is positive semidefinite and
// lower is not positive.
type quadratic struct {
	H          block
	lower      []float64
	tolerances []float64 // on each element of the gradient
	u, slope   []float64 // the point, and g - H u
}

// minimise returns the solution, or a point on the way there. Coordinate descent finds the bounds that hold, and is
// usually enough; where it is slow, a factorisation solves for the other unknowns.
func (q *quadratic) minimise(ctx context.Context, g []float64) []float64 {
	const rounds, sweeps = 8, 30
	q.u = make([]float64, len(g))
	q.slope = slices.Clone(g)
	for range rounds {
		for range sweeps {
			if ctx.Err() != nil || q.sweep() {
				return q.u
			}
		}
		q.solveFree(ctx)
	}
	return q.u
}

// sweep minimises over each unknown in turn, and reports whether all were within their tolerances.
func (q *quadratic) sweep() bool {
	done := true
	for i, u := range q.u {
		curvature := q.H.row(i)[i]
		next := q.lower[i]
		if curvature > 0 {
			next = max(next, u+q.slope[i]/curvature)
		}
		done = done && math.Abs(next-u)*curvature <= q.tolerances[i]
		q.set(i, next)
	}
	return done
}

func (q *quadratic) set(i int, u float64) {
	if u != q.u[i] {
		simd.Axpy(q.slope, q.H.row(i), q.u[i]-u)
		q.u[i] = u
	}
}

// solveFree moves the unknowns that are off their bounds towards their minimiser. It follows the projection of that
// line onto the bounds, as far as the objective falls.
func (q *quadratic) solveFree(ctx context.Context) {
	const damping = 1e-10 // H is singular where there are more unknowns than the data can tell apart
	var free []int
	for i, u := range q.u {
		if u > q.lower[i] {
			free = append(free, i)
		}
	}
	H := newBlock(len(free), len(free))
	step := make([]float64, len(free))
	for at, i := range free {
		from, to := q.H.row(i), H.row(at)
		for k := at; k < len(free); k++ {
			to[k] = from[free[k]]
		}
		to[at] *= 1 + damping
		step[at] = q.slope[i]
	}
	factor := linalg.NewCholesky(ctx, len(free))
	if !factor.Factor(H.Matrix, 0) {
		return
	}
	factor.Solve(step)
	direction := make([]float64, len(q.u))
	for at, i := range free {
		direction[i] = step[at]
	}
	q.follow(direction)
}

// follow moves along a direction to the first minimum, leaving each unknown at its bound as it gets there.
func (q *quadratic) follow(direction []float64) {
	bend := make([]float64, len(direction)) // H times the direction
	for i, speed := range direction {
		simd.Axpy(bend, q.H.row(i), speed)
	}
	for {
		length := simd.Dot(q.slope, direction) / simd.Dot(direction, bend)
		if !(length > 0 && length < math.Inf(1)) {
			return
		}
		blocker := -1
		for i, speed := range direction {
			if room := q.lower[i] - q.u[i]; speed < 0 && length*speed < room {
				length, blocker = room/speed, i
			}
		}
		simd.Axpy(q.u, direction, length)
		simd.Axpy(q.slope, bend, -length)
		if blocker < 0 {
			return
		}
		q.u[blocker] = q.lower[blocker]
		simd.Axpy(bend, q.H.row(blocker), -direction[blocker])
		direction[blocker] = 0
	}
}
