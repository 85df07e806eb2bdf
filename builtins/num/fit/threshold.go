package fit

import (
	"context"
	"math"

	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
)

// A small network that fits many samples exactly, with saturated units, has found jumps. The samples only
// say that each jump lies somewhere in a gap between them, and the held-out rows seldom fall there, so they
// can neither rank such models nor measure them. The mean over all networks that fit is the best guess, and
// their spread is its error.

const thresholdLoss = 1e-7

// threshold returns the first runner that has found jumps, or nil.
func (c *contest) threshold(ctx context.Context, field []*runner) *runner {
	for _, r := range field {
		if c.isThreshold(ctx, r) {
			return r
		}
	}
	return nil
}

// isThreshold reports whether a runner is small, and fits exactly however sharp its first layer is made.
func (c *contest) isThreshold(ctx context.Context, r *runner) bool {
	if r.Loss() > thresholdLoss || 10*r.Free() > len(c.splits[0].train) {
		return false
	}
	sharp := member{frame: *r.frame, Weight: 1, Parts: []model.Model{sharpened(r.Network(), 10)}}
	misses, err := c.missesAt(ctx, []member{sharp}, c.splits[0].train)
	return err == nil && rms(misses) < 1e-2*c.spread
}

func sharpened(n *dnn.Network, factor float64) *dnn.Network {
	first := n.Params[:n.Offsets()[1]]
	simd.Scale(first, first, factor)
	return n
}

// averageThreshold returns the posterior mean about a runner, and draws from the posterior. It returns nil
// if the runner cannot fit all the samples.
func (c *contest) averageThreshold(ctx context.Context, r *runner) (mean, draws []member, err error) {
	d := c.data(r.frame, c.everything().train)
	l := r.On(d)
	for try := 0; err == nil && (try == 0 || l.Loss() > thresholdLoss); try++ {
		if try == 4 {
			return nil, nil, nil
		} else if try > 0 { // saturated units have no gradient by which to move
			l = dnn.NewLearner(r.Design, d, c.rng)
		}
		err = l.Run(ctx, max(firstLap, 400*l.StepWork(d.Len())))
	}
	if err != nil {
		return nil, nil, err
	}
	n := l.Network()
	sharpened(n, max(1, 10*float64(d.Len())/n.LargestWeight())) // as sharp as the gaps are narrow
	b := dnn.Bayes{
		Architecture: n.Architecture, Start: n.Params, Bound: 1.5 * n.LargestWeight(), Sparsity: 0.5, Noise: 0.1,
		Chains: 2, Draws: max(50, int(math.Min(1, 1000/float64(d.Len()))*1500)), Keep: 100, Seed: c.Seed,
	}
	posterior, err := b.Sample(ctx, d)
	if err != nil {
		return nil, nil, err
	}
	average := member{frame: *r.frame, Weight: 1}
	average.Spread /= float64(len(posterior.Networks))
	for _, draw := range posterior.Networks {
		last := draw.Offsets()[draw.Layers()-1]
		copy(draw.Params[last:], n.Params[last:]) // the levels are known exactly
		average.Parts = append(average.Parts, draw)
		draws = append(draws, member{frame: *r.frame, Weight: 1, Parts: average.Parts[len(average.Parts)-1:]})
	}
	misses, err := c.missesAt(ctx, []member{average}, c.splits[0].train)
	if err != nil || rms(misses) > 0.05*c.spread {
		return nil, nil, err
	}
	return []member{average}, draws, nil
}
