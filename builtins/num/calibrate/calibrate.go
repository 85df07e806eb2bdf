// Package calibrate draws from the posterior of a function's inputs, given measurements of its outputs.
//
// Tempering takes a population from the prior to the posterior, and so finds its modes. A mixture that is fitted to the
// population then guides chains of Hamiltonian trajectories and jumps, which run until they pass their checks.
package calibrate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/work"
)

// A Problem is a function, measurements of it, and a prior.
type Problem struct {
	// F has no density where it is NaN. Unless it is a model.Model, it is called only on the goroutine of Run.
	F         model.Func
	Surrogate *Surrogate // nil if F has no error to count; otherwise F is a model.Model

	Prior dist.Distribution // of the parameters
	Free  []int             // the input of F that each parameter is

	Observed *mat.Dense // a row for each measurement and a column for each output, with NaN for a gap
	Noise    *mat.Dense // the standard deviation of each, or nil to infer it
	// Conditions has a row of all the inputs for each measurement, with 0 for the parameters. It is nil if there are
	// no other inputs.
	Conditions *mat.Dense

	Parameters, Outputs []string // their names in messages
}

// Options control the sampling.
type Options struct {
	Draws  int     // the least number to return
	Effort float64 // scales the work after which chains are given up
	Seed   uint64
}

// The limits of a problem.
const (
	MaxParameters = 200 // the mixture's cost grows with their square, and the population with them
	MinDraws      = 1000
)

// A Result is draws of the posterior, and what was found of them.
type Result struct {
	Draws  *mat.Dense // a row for each, chain after chain
	Chains int
	Best   []float64 // the draw with the greatest likelihood
	Noise  []float64 // if it was inferred, its median: one for all outputs, or one for each, NaN if unmeasured

	Converged   bool
	Diagnoses   []Diagnosis // by parameter
	Divergences int

	Fits        bool    // no check has shown that the function cannot explain the measurements
	Unsupported float64 // the share of the posterior where a surrogate's runs give no support
	Uninformed  []int   // parameters of which the measurements say next to nothing
	Inseparable [][]int // groups of parameters of which they fix only a combination
	Warnings    []string
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func newStudy(p *Problem, o Options) (*study, error) {
	s := &study{Problem: p, parameters: len(p.Free), outputs: p.Observed.RawMatrix().Cols}
	if s.parameters < 1 || s.parameters > MaxParameters {
		return nil, fmt.Errorf("there must be from 1 to %d inputs to calibrate, got %d", MaxParameters, s.parameters)
	}
	if o.Draws < MinDraws {
		return nil, fmt.Errorf("draws must be at least %d for convergence to be checked, got %d", MinDraws, o.Draws)
	}
	if !(o.Effort > 0 && o.Effort <= math.MaxFloat64) {
		return nil, fmt.Errorf("effort must be a number above 0, got %g", o.Effort)
	}
	if err := p.checkMeasurements(); err != nil {
		return nil, err
	}
	experiments := p.experiments()
	var err error
	s.blocks, err = p.blocks(experiments)
	if err != nil {
		return nil, err
	}
	s.settings, s.judged = p.settings(experiments), sample.Subset(len(experiments), mostJudged)
	s.model, _ = p.F.(model.Model)
	s.dim = s.parameters
	if p.Noise == nil {
		s.dim += len(s.blocks)
	}
	const copies, overhead = 12, 48 // of each coordinate, and the numbers that go with a draw
	return s, limit.Check(8*float64(o.Draws)*float64(copies*s.dim+overhead), "making %d draws", o.Draws)
}

// Run returns the posterior.
func Run(ctx context.Context, p *Problem, o Options) (*Result, error) {
	const firstStep = 0.8
	study, err := newStudy(p, o)
	if err != nil {
		return nil, err
	}
	task := work.Start(ctx, "calibrating", 1000)
	defer task.End()
	ctx = work.With(ctx, &work.Board{}) // the model's calls are too short to show
	s := &sampler{target: target{study: study}, task: task, rng: sample.Source(o.Seed), step: firstStep}
	exact := &likelihood{errors: make([]covariance, len(s.blocks))}
	population, err := s.fromPrior(ctx, exact)
	if err != nil {
		return nil, err
	}
	fromPrior := slices.Clone(population)
	if p.Surrogate == nil {
		population, err = s.temper(ctx, population, nil, exact)
	} else {
		population, err = s.countError(ctx, population)
	}
	if err != nil {
		return nil, err
	}
	missed, err := s.missedModes(ctx, fromPrior, population)
	if err != nil {
		return nil, err
	}
	last, err := s.converge(ctx, population, missed, o)
	if err != nil {
		return nil, err
	}
	return s.conclude(ctx, last)
}

// conclude returns the result of the last round.
func (t *target) conclude(ctx context.Context, last *round) (*Result, error) {
	r := &Result{
		Draws: parametersOf(last.draws), Chains: last.chains, Fits: true,
		Converged: last.converged(), Diagnoses: last.diagnoses[:t.parameters], Divergences: last.divergences,
	}
	best := last.draws[0]
	for _, p := range last.draws {
		if p.to > best.to {
			best = p
		}
	}
	r.Best = slices.Clone(best.x)
	if !r.Converged {
		worst := last.worst()
		r.warn("the chains have not converged, so the figures cannot be trusted: R-hat is up to %.4g (below %g is "+
			"needed), the least effective size is %.0f (%d is needed), and %d of %d trajectories diverged; "+
			"try effort=10", worst.RHat, mostRHat, min(worst.Bulk, worst.Tail), leastSize, last.divergences,
			last.trajectories)
	}
	t.reportNoise(r, last.draws)
	if err := t.checkFit(ctx, r, last.draws, best); err != nil {
		return nil, err
	}
	if err := t.checkSupport(ctx, r, last.draws); err != nil {
		return nil, err
	}
	t.checkShapes(r)
	return r, t.checkSeparation(ctx, r, last.draws)
}
