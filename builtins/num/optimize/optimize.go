// Package optimize finds the global minimum of a function in a box, under constraints. A cheap function is searched
// from many starts. A costly one is searched by Bayesian optimisation.
package optimize

import (
	"context"
	"errors"
	"fmt"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
)

// The most inputs of a cheap function, and of a costly one.
const (
	MaxInputs       = 1000
	MaxCostlyInputs = 100
)

// OnlyOutput is the Output of a function that must have just one.
const OnlyOutput = -1

// A Problem is a function to minimise. Functions that are a model.Model give their own gradients. A point at
// which any value is NaN or infinite is ruled out.
type Problem struct {
	F           model.Func
	Output      int // which of F's outputs is the objective, or OnlyOutput
	Maximize    bool
	Limits      []Limit      // on F's outputs
	Constraints []model.Func // whose values must all be at most 0
	Cheap       []model.Func // the same, but they may be called freely whatever the budget

	Domain  dist.Joint
	Choices map[int][]float64 // the only values that some inputs may take
	Seed    uint64

	support       []model.Func // further cheap constraints, which KeepTo and Avoid add
	supportValues int
	isRough       bool // a constraint is slow and holds only a few digits
}

// A Limit is the interval in which an output must lie. Either end may be infinite.
type Limit struct {
	Output    int
	Low, High float64
}

// A Run is a point, and what the problem's functions gave there. The values of a failed one are NaN.
type Run struct {
	X     []float64
	Value float64
	// Excess has, for each finite end of a limit and then each constraint, how far it is exceeded. It is at most 0
	// where that holds.
	Excess []float64
}

// A Result is the best point that was found. If none was feasible, it is that which came nearest.
type Result struct {
	Run
	Feasible bool
	Calls    int   // the number of points at which F was called
	Runs     []Run // of a costly function
	Starved  bool  // those were too few to model it
}

// ErrNoValue is the error of a function that has failed at every point.
var ErrNoValue = errors.New("the function or a constraint is NaN or infinite at every point that was tried")

// Minimize searches a cheap function. The same problem gives the same bits.
func Minimize(ctx context.Context, p Problem) (*Result, error) {
	b, err := newBox(p.Domain, p.Choices, MaxInputs)
	if err != nil {
		return nil, err
	}
	s := newSearch(p.criteria(), b, b.whole(), sample.Source(p.Seed))
	precision := exactly
	if p.isRough {
		precision = roughly
	}
	if err := s.explore(ctx, precision); err != nil {
		return nil, err
	}
	if s.best.failed() {
		return nil, ErrNoValue
	}
	best := s.answer()
	return &Result{Run: p.runOf(b.point(best.u), best.values), Feasible: best.violation == 0, Calls: s.calls}, nil
}

// A Budget says how a costly function may be called.
type Budget struct {
	Calls   int            // at so many points in all
	Batch   int            // and so many at once; 0 chooses
	Earlier *model.Samples // runs of F that cost nothing; may be nil
}

// MinimizeCostly searches a costly function. With an error it may still return the best of the runs so far.
func MinimizeCostly(ctx context.Context, p Problem, budget Budget) (*Result, error) {
	b, err := newBox(p.Domain, p.Choices, MaxCostlyInputs)
	if err != nil {
		return nil, err
	}
	if budget.Calls < 1 || budget.Calls > costly.MaxBudget {
		return nil, fmt.Errorf("budget must be from 1 to %d, got %d; leave it out if the function is cheap",
			costly.MaxBudget, budget.Calls)
	}
	c := newCampaign(p, b, budget)
	err = c.run(ctx)
	result := c.result()
	if result == nil && err == nil {
		err = ErrNoValue
	}
	return result, err
}

// runOf returns the run at which the criteria have the given values.
func (p *Problem) runOf(x, values []float64) Run {
	r := Run{X: x, Value: values[0], Excess: values[1:]}
	if p.Maximize {
		r.Value = -r.Value
	}
	return r
}
