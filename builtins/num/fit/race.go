package fit

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// race gives more and more work to fewer and fewer of the iterative candidates (successive halving), and returns all.
func (s *search) race(ctx context.Context, candidates []*candidate) ([]*candidate, error) {
	var running, done []*candidate
	for _, c := range candidates {
		if c.trials[0].stages[0].Improve == nil {
			done = append(done, c)
		} else {
			running = append(running, c)
		}
	}
	var bests []float64 // the least error after each rung
	for _, rung := range rungs {
		if len(running) == 0 {
			break
		}
		field := slices.SortedStableFunc(slices.Values(slices.Concat(running, done)), byError)
		bests = append(bests, field[0].error())
		if s.raceIsOver(field, bests) {
			break
		}
		if err := s.rank(ctx, running); err != nil {
			return nil, err
		}
		keep := min(rung.keep, len(running))
		done = append(done, running[keep:]...)
		running = running[:keep:keep]
		for _, c := range running[:min(keep, relativesPerRung)] {
			if larger := c.trials[0].stages[0].Larger; larger != nil && rung.grow && !s.noisy {
				running = append(running, newCandidate(c.family, c.coordinates, larger))
			}
		}
		var err error
		running, err = each(ctx, running, func(c *candidate) error { return s.advance(ctx, c, rung.work) })
		if err != nil {
			return nil, err
		}
	}
	return append(running, done...), nil
}

// advance fits a candidate on the first fold until it has had so much work.
func (s *search) advance(ctx context.Context, c *candidate, work float64) error {
	c.work = work
	if c.trials == nil {
		return s.start(ctx, c, &trial{coordinates: c.coordinates}, c.estimators)
	}
	t := c.trials[0]
	if t.stages[0].Improve == nil {
		return nil
	}
	var err error
	t.stages[0], err = t.stages[0].Improve(ctx, work)
	if err != nil {
		return err
	}
	return cmp.Or(s.judge(ctx, t, s.folds[0].Held), s.lookBeyond(ctx, t))
}

// rank sorts candidates by a score. Few rows are held out, so that leans a little on the leave-one-out error, which
// has seen more but is optimistic.
func (s *search) rank(ctx context.Context, candidates []*candidate) error {
	_, err := each(ctx, candidates, func(c *candidate) error {
		t := c.trials[0]
		c.score = math.Log(t.error())
		if leaveOneOut := t.stages[0].LeaveOneOut; leaveOneOut != nil {
			share := leaveOneOutRows / (2*leaveOneOutRows + float64(len(t.residuals)))
			c.score = finite((1-share)*c.score + share*math.Log(s.spread*rms(leaveOneOut(ctx).Residuals)))
		}
		return ctx.Err()
	})
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.score, b.score) })
	return err
}

// raceIsOver reports whether more work is in vain, given the field in order, and its least error after each rung.
func (s *search) raceIsOver(field []*candidate, bests []float64) bool {
	const level = 1.1 // leaders this close have all reached the noise
	if slices.ContainsFunc(field, func(c *candidate) bool { return c.trials[0].conclusive() }) {
		return true
	}
	best := field[0].error()
	behind := best > level*s.bestError()
	switch {
	case best < exact*s.size/50:
		return true
	case len(bests) == 1:
		return s.noisy && best > closeBehind*s.bestError()
	case s.noisy:
		return field[min(4, len(field)-1)].error() < level*best || behind
	}
	hasStalled := best > stalled*bests[len(bests)-2]
	if len(bests) == len(rungs) { // the last rung is for a hard problem, if it is being won
		return hasStalled || behind || s.byLevels || best < easy*s.spread
	}
	return best > hopeless*s.bestError() || hasStalled && behind
}
