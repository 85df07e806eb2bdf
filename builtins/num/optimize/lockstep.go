package optimize

import (
	"context"
	"iter"
)

// A request is what a descent waits for: the criteria at a point, or their slopes. A call of a model or a script costs
// far more than a further point in it, so all descents advance together and share their calls.
type request struct {
	u           []float64
	wantsSlopes bool

	trial  trial
	slopes [][]float64 // by criterion, along the continuous axes
}

// descend returns the best trial that a descent meets from each of some starts.
func (s *search) descend(ctx context.Context, starts []trial, p precision) ([]trial, error) {
	reached := make([]trial, len(starts))
	var running []func() (*request, bool)
	for i, start := range starts {
		next, stop := iter.Pull(func(ask func(*request) bool) { reached[i], _ = descendFrom(s, start, p, ask) })
		defer stop()
		running = append(running, next)
	}
	for running != nil {
		var waiting []func() (*request, bool)
		var requests []*request
		for _, next := range running {
			if r, isWaiting := next(); isWaiting {
				waiting, requests = append(waiting, next), append(requests, r)
			}
		}
		if err := s.serve(ctx, requests); err != nil {
			return nil, err
		}
		running = waiting
	}
	return reached, nil
}

func (s *search) serve(ctx context.Context, requests []*request) error {
	var forValues, forSlopes [][]float64
	for _, r := range requests {
		if r.wantsSlopes {
			forSlopes = append(forSlopes, r.u)
		} else {
			forValues = append(forValues, r.u)
		}
	}
	trials, err := s.try(ctx, forValues...)
	if err != nil {
		return err
	}
	slopes, err := s.slopes(ctx, forSlopes)
	if err != nil {
		return err
	}
	for _, r := range requests {
		if r.wantsSlopes {
			r.slopes, slopes = slopes[0], slopes[1:]
		} else {
			r.trial, trials = trials[0], trials[1:]
		}
	}
	return nil
}
