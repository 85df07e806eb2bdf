// Package refine samples, runs and fits a costly function in rounds, until a surrogate's error is small enough.
//
// Each round's runs first test the last round's model, which has not seen them, and only then are fitted. The points
// depend on neither the target nor the budget, so a second call meets the same ones and can reuse their runs.
package refine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/work"
)

// Options say how to refine. Those of the fit must have a domain.
type Options struct {
	fit.Options
	Targets []float64      // the RMSE to reach: one for all outputs, or one for each. Without any the budget is spent.
	Budget  int            // the most points at which the function is called
	Batch   int            // how many at once; 0 lets that grow with the runs
	Earlier *model.Samples // runs that cost nothing; may be nil

	// Observe, unless nil, is shown the result after each round.
	Observe func(r *Result)
}

// A Result is the last surrogate, and how it came about.
type Result struct {
	Surrogate *fit.Surrogate
	Runs      *costly.Runs
	Rounds    []Round
	Converged bool    // the targets are met, and new runs have confirmed it
	Viable    float64 // the share of the domain in which runs are taken to succeed, and over which the error holds
}

// A Round is the number of runs at some fit, and the error of each output.
type Round struct {
	Runs int
	RMSE []float64
}

// A campaign is a Result in the making.
type campaign struct {
	Options
	Result
	viability   *costly.Viability
	before      *fit.Surrogate // of the round before the last
	corrections []float64      // by output, the factors on the errors that fits claim
	probed      map[int]bool   // runs that were set aside and have got a neighbour, and those neighbours
	surprised   bool           // the last runs lay far outside their intervals
}

// Refine returns the surrogate of f. With an error it may still return the last one. NaN from f is a failed run.
func Refine(ctx context.Context, f model.Func, o Options) (*Result, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	o.Declared = slices.Repeat([]bool{true}, len(o.Domain))
	c := &campaign{Options: o, viability: costly.NewViability(o.Domain), probed: map[int]bool{}}
	c.Runs = &costly.Runs{F: f, Budget: o.Budget}
	if o.Earlier != nil {
		if err := c.Runs.Add(o.Earlier.X, o.Earlier.Y); err != nil {
			return nil, err
		}
	}
	err := c.run(ctx)
	if c.Surrogate == nil {
		return nil, err
	}
	c.Surrogate.Warnings = append(c.Surrogate.Warnings, c.warnings()...)
	return &c.Result, err
}

func (o *Options) check() error {
	earlier := 0
	if o.Earlier != nil {
		earlier = o.Earlier.Len()
	}
	switch {
	case o.Budget < 1 || o.Budget > costly.MaxBudget:
		return fmt.Errorf("budget must be from 1 to %d, got %d", costly.MaxBudget, o.Budget)
	case o.Budget+earlier < fit.MinPoints:
		return fmt.Errorf("a budget of %d is too small: fitting takes at least %d runs", o.Budget, fit.MinPoints)
	case o.Targets != nil && (len(o.Targets) == 0 || !(slices.Min(o.Targets) > 0)):
		return fmt.Errorf("rmse must be positive, got %g", o.Targets)
	}
	if err := errors.Join(o.Domain.Check(), o.CheckSettings(len(o.Domain))); err != nil || o.Earlier == nil {
		return err
	}
	return o.Domain.CheckInside(o.Earlier.X)
}

func (c *campaign) run(ctx context.Context) error {
	task := work.Start(ctx, "refine", c.Budget)
	defer task.End()
	if err := c.begin(ctx); err != nil {
		return err
	}
	for known := 0; known < len(c.Runs.Points); {
		task.Reach(float64(c.Runs.Calls) / float64(c.Budget))
		if err := c.refit(ctx, known); err != nil {
			return err
		}
		known = len(c.Runs.Points)
		if c.Observe != nil {
			c.Observe(&c.Result)
		}
		if c.Converged || c.Runs.Left() == 0 {
			break
		}
		X, err := c.nextPoints(ctx)
		if err != nil {
			return err
		}
		if _, err := c.Runs.Make(ctx, X); err != nil {
			return err
		}
	}
	return nil
}

// begin runs a Sobol design, until enough of its runs have succeeded.
func (c *campaign) begin(ctx context.Context) error {
	const mostDesigns = 4 // after which a function that nearly always fails is given up
	d := len(c.Domain)
	size := min(8+4*d, 20+2*d)
	if c.Batch > 0 {
		size = c.Batch * par.Count(size, c.Batch)
	}
	sequence, err := sample.NewSobol(d, sample.Source(c.Seed))
	if err != nil {
		return err
	}
	for k := 0; k < mostDesigns && 2*len(c.Runs.Good()) < size && c.Runs.Left() > 0; k++ {
		X, err := sample.DrawFrom(ctx, sequence.From(k*size), size, c.distribution())
		if err != nil {
			return err
		}
		if _, err := c.Runs.Make(ctx, X); err != nil {
			return err
		}
	}
	if good, all := len(c.Runs.Good()), len(c.Runs.Points); good < fit.MinPoints && good < all {
		return fmt.Errorf("%d of the first %d runs failed, which leaves too few to fit", all-good, all)
	}
	return nil
}

func (c *campaign) distribution() dist.Distribution {
	return dist.Distribution{Marginals: c.Domain, Copula: c.Copula}
}

// refit fits all the runs, and measures the error by those that the last fit did not know.
func (c *campaign) refit(ctx context.Context, known int) error {
	if err := c.viability.Learn(ctx, costly.Matrix(c.Runs.Points), c.Runs.Good()); err != nil {
		return err
	}
	s, good, o := c.Runs.Samples(), c.Runs.Good(), c.Options.Options
	outputs := s.Y.RawMatrix().Cols
	if len(c.Targets) > 1 && len(c.Targets) != outputs {
		return fmt.Errorf("rmse has %d values, but the function has %d outputs", len(c.Targets), outputs)
	}
	if len(o.Outputs) != outputs {
		o.Outputs = nil
	}
	o.Viable = c.viable()
	o.RowName = func(i int) string { return fmt.Sprint("run ", good[i]) }
	fitted, err := fit.Fit(ctx, s.X, s.Y, o)
	if err != nil {
		return err
	}
	fitted.Renumber(good)
	if failed := c.Runs.FailedPoints(); failed != nil {
		fitted.Failed = costly.Matrix(failed)
	}
	if err := c.measure(ctx, fitted, known); err != nil {
		return err
	}
	fitted.Rescale(c.corrections)
	c.before, c.Surrogate = c.Surrogate, fitted
	round := Round{Runs: len(c.Runs.Points)}
	for _, r := range fitted.Figures() {
		round.RMSE = append(round.RMSE, r.RMSE)
	}
	c.Rounds = append(c.Rounds, round)
	c.Converged = c.hasConverged(round)
	return nil
}

// viable returns nil unless some run has failed.
func (c *campaign) viable() *costly.Viability {
	if len(c.Runs.Good()) == len(c.Runs.Points) {
		return nil
	}
	return c.viability
}

func (c *campaign) target(k int) float64 { return c.Targets[min(k, len(c.Targets)-1)] }

// meetsTargets reports whether the errors of a round are within them.
func (c *campaign) meetsTargets(r Round) bool {
	for k, rmse := range r.RMSE {
		if c.Targets == nil || !(rmse <= c.target(k)) {
			return false
		}
	}
	return true
}

func (c *campaign) hasConverged(r Round) bool {
	const fewestRuns = 32 // fewer would miss a feature that covers a tenth of the domain too often
	isWhole := float64(r.Runs) >= c.Domain.Size()
	isChecked := c.before != nil && r.Runs >= fewestRuns && !c.surprised && c.unprobed() == nil
	return c.meetsTargets(r) && (isChecked || isWhole)
}

// nextPoints returns the next batch: a neighbour for each run that was newly set aside, and the rest where the error is
// greatest.
func (c *campaign) nextPoints(ctx context.Context) (*mat.Dense, error) {
	const growth, smallest = 0.15, 6
	count, runs := c.Batch, len(c.Runs.Points)
	if count == 0 {
		count = max(smallest, int(growth*float64(runs)))
	}
	points := c.probes((count + 1) / 2)
	if len(points) == count {
		return costly.Matrix(points), nil
	}
	o := fit.NextOptions{
		Runs: costly.Matrix(slices.Concat(c.Runs.Points, points)), Domain: c.Domain, Copula: c.Copula,
		Source: sample.Source(c.Seed + uint64(runs)), Viable: c.viable(),
	}
	if c.before != nil {
		o.Before = c.before
	}
	X, err := fit.Next(ctx, c.Surrogate, count-len(points), o)
	if err != nil {
		return nil, err
	}
	for i := range X.RawMatrix().Rows {
		points = append(points, X.RawRowView(i))
	}
	return costly.Matrix(points), nil
}
