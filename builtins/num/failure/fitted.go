package failure

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/model"
)

// Predict is the method of a model that says where the function itself, or a new run, would fall.
type Predict func(ctx context.Context, X *mat.Dense, level float64, noise bool) (*model.Prediction, error)

// Fitted estimates the probability of failure of the function that a model stands for. The limits are those of the two
// ends of the model's own 95% intervals, as if it erred the same way everywhere.
func Fitted(ctx context.Context, p Problem, predict Predict) (*Result, error) {
	const level = 0.95
	const particles, mostCalls = 2048, 1 << 19 // fewer than for a formula, as a model costs more and is less exact
	const vague = 100                          // the ratio of limits that tell little
	if err := p.check(MaxInputs); err != nil {
		return nil, err
	}
	g := systemOf(p)
	s := g.sampler(particles, mostCalls)
	r, failures, err := s.solve(ctx, p)
	if err != nil {
		return nil, err
	}
	r.Calls = g.calls
	for _, hopeful := range []bool{true, false} {
		end := systemOf(p)
		end.Tolerance *= 4 // its error is small beside the model's
		if !hopeful {
			end.undefined = math.Inf(-1)
		}
		end.values = func(ctx context.Context, X *mat.Dense) (forBelow, forAbove *mat.Dense, err error) {
			at, err := predict(ctx, X, level, false)
			if err != nil {
				return nil, nil, err
			}
			if hopeful {
				return at.High, at.Low, nil
			}
			return at.Low, at.High, nil
		}
		e, err := end.sampler(particles/2, mostCalls/4).estimate(ctx)
		if err != nil {
			return nil, err
		}
		r.Calls += end.calls
		if hopeful {
			r.Low = min(r.Low, e.Low)
			continue
		}
		r.High = max(r.High, e.High)
		if r.Probability == 0 {
			failures = e.failures
		}
	}
	if g.nans > 0 {
		r.Warnings = append(r.Warnings, "g is NaN at some points, which only the upper limit counts as failures")
	}
	switch {
	case r.Probability == 0:
		r.warn("no failure was found in the model, so the probability is not known: it is below %.2g", r.High)
	case r.High > vague*r.Low:
		r.warn("the model is too unsure near the limit to tell: the probability is between %.2g and %.2g. "+
			"Add runs near the likeliest failure", r.Low, r.High)
	}
	if failures.total() == 0 {
		return r, nil
	}
	failures = failures.thinned(s.rng, particles/4)
	at, err := predict(ctx, p.pointsAt(costly.Matrix(failures.points)), level, false)
	if err != nil {
		return nil, err
	}
	r.warnOfSupport(failures, at.Outside)
	return r, nil
}

func (r *Result) warnOfSupport(failures weighted, outside []bool) {
	const much = 0.1
	share := 0.0
	for i, weight := range failures.scaled(1 / failures.total()).weights {
		if outside[i] {
			share += weight
		}
	}
	if share > much {
		r.warn("%.0f%% of the possible failures lie where the runs give no support, "+
			"so the result rests on a guess there", 100*share)
	}
}
