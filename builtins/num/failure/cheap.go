package failure

import (
	"context"
	"math"

	"ersatz/builtins/num/sample"
)

// Cheap estimates the probability of failure from as many calls as that takes. The upper limit counts the points at
// which the function is NaN as failures, and the probability and the lower limit do not.
func Cheap(ctx context.Context, p Problem) (*Result, error) {
	const particles, mostCalls = 4096, 1 << 22
	if err := p.check(MaxInputs); err != nil {
		return nil, err
	}
	g := systemOf(p)
	s := g.sampler(particles, mostCalls)
	r, _, err := s.solve(ctx, p)
	if err != nil {
		return nil, err
	}
	if g.nans > 0 {
		g.undefined = math.Inf(-1)
		either, err := s.estimate(ctx)
		if err != nil {
			return nil, err
		}
		if either.Low > r.High || r.Probability == 0 && either.Probability > 0 {
			r.warn("g is NaN with a probability of about %.2g. The upper limit counts that as failure; "+
				"the probability and the lower limit do not", either.Probability-r.Probability)
		}
		r.High = max(r.High, either.High)
	}
	if r.Probability == 0 {
		r.warn("no failure was found in %d calls, so the probability is not known: it is below %.2g", g.calls, r.High)
	}
	r.Calls = g.calls
	return r, nil
}

// sampler returns one that makes about so many calls at most, or fewer with many inputs.
func (s *system) sampler(particles, calls int) sampler {
	const manyInputs = 64
	d := s.scores()
	return sampler{searcher{s.margin, d, particles, sample.Source(s.Seed)}, s.Tolerance, min(calls, calls*manyInputs/d)}
}

// solve returns the estimate with its regions, and some of its failures.
func (s sampler) solve(ctx context.Context, p Problem) (*Result, weighted, error) {
	e, err := s.estimate(ctx)
	if err != nil {
		return nil, weighted{}, err
	}
	r := &Result{Interval: e.Interval, Converged: e.within(p.Tolerance)}
	if r.Probability > 0 && !r.Converged {
		r.warn("sampling has narrowed the probability only to between %.2g and %.2g", r.Low, r.High)
	}
	r.Regions, err = s.regionsOf(ctx, p, e.failures)
	return r, e.failures, err
}
