package kernel

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"
)

// An optimum is the best point that an objective has met so far.
type optimum struct {
	at    []float64
	least float64
}

// offer keeps a point if it is the best, which it reports.
func (o *optimum) offer(x []float64, value float64) bool {
	if !(value < o.least) {
		return false
	}
	o.at, o.least = slices.Clone(x), value
	return true
}

// descend searches from a start, with at most so many evaluations. The objective is a mean over count observations,
// and must offer each of its points.
func (o *optimum) descend(
	ctx context.Context, value func(x []float64) float64, gradient func(g, x []float64),
	start []float64, count, evaluations int,
) error {
	const tolerance = 0.2 // in the logarithm of the posterior, over a few iterations
	n := float64(count)
	used := 0
	problem := optimize.Problem{
		Func: func(x []float64) float64 {
			used++
			return value(x)
		},
		Grad:   gradient,
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	// A search that stops early has still left its best point, and a new one from there may go on.
	for gain := math.Inf(1); start != nil && gain > 1/n && used < evaluations && ctx.Err() == nil; start = o.at {
		before := o.least
		settings := &optimize.Settings{
			FuncEvaluations: evaluations - used,
			Converger:       &optimize.FunctionConverge{Absolute: tolerance / n, Iterations: 4},
		}
		_, _ = optimize.Minimize(problem, start, settings, &optimize.LBFGS{Linesearcher: lineSearch()})
		gain = before - o.least
	}
	return ctx.Err()
}

// lineSearch returns one that takes the first step that is good enough, since each evaluation is costly.
func lineSearch() optimize.Linesearcher { return &optimize.Bisection{CurvatureFactor: 0.95} }
