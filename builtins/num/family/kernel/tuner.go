package kernel

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
)

// A Tuner fits one recipe again and again as its samples grow, and goes on from its last hyperparameters. The samples
// have one output, of about size 1, and are at most ExactRows.
type Tuner struct {
	Recipe
	Domain dist.Joint // of the inputs, or nil

	at        []float64
	restarted int // the number of samples at the last search from nothing
}

// restartGrowth is the factor by which samples grow before a search starts from nothing again. A warm start cannot
// bring back an input, or noise, that earlier samples had ruled out.
const restartGrowth = 1.3

// Fit returns the likeliest process, or model.ErrUnfit.
func (t *Tuner) Fit(ctx context.Context, s model.Samples) (*Posterior, error) {
	some := s.Take(sample.Subset(s.Len(), quickRows))
	l := newLikelihood(ctx, newHyperspace(t.Recipe, some.X, t.Domain), some.X, some.Y.RawMatrix().Data)
	if err := l.maximise(t.at, warmEvaluations); err != nil {
		return nil, err
	}
	if l.best == nil || float64(s.Len()) >= restartGrowth*float64(t.restarted) {
		fresh := newLikelihood(ctx, l.hyperspace, some.X, some.Y.RawMatrix().Data)
		start, err := processEstimator{Recipe: t.Recipe, domain: t.Domain}.startOf(ctx, fresh, some)
		if err != nil {
			return nil, err
		}
		if err := fresh.maximise(start, evaluations); err != nil {
			return nil, err
		}
		if t.restarted = s.Len(); fresh.least < l.least {
			l = fresh
		}
	}
	if l.best == nil {
		return nil, model.ErrUnfit
	}
	t.at = l.at
	p, err := l.best.condition(ctx, s, l.best.machine.Penalty)
	return &Posterior{Process: p, Samples: s, Evidence: -l.least * float64(s.Len())}, err
}

// A Posterior is a process with the samples that it was given.
type Posterior struct {
	*Process
	Samples model.Samples
	// Evidence is the logarithm of the density of the values and the hyperparameters, less a constant that depends
	// only on the number of samples.
	Evidence float64
}

// Given returns the posterior with further values, and the same hyperparameters.
func (p *Posterior) Given(ctx context.Context, X *mat.Dense, y []float64) (*Posterior, error) {
	all := model.Samples{X: &mat.Dense{}, Y: &mat.Dense{}}
	all.X.Stack(p.Samples.X, X)
	all.Y.Stack(p.Samples.Y, model.Column(y))
	process, err := p.condition(ctx, all, p.machine.Penalty)
	return &Posterior{Process: process, Samples: all, Evidence: math.NaN()}, err
}

// Noise returns the variance of a sample about the function.
func (p *Posterior) Noise() float64 { return p.machine.Penalty * p.machine.Variances[0] }

// Lengths returns the length scale of each input. Those of a warped recipe are in units of half the input's range.
func (p *Posterior) Lengths() []float64 { return p.machine.Lengths[:p.embedding.Inputs] }

// LeaveOneOut returns what the process would make of each sample without it.
func (p *Posterior) LeaveOneOut(ctx context.Context) model.LeftOut { return p.leaveOneOut(ctx) }
