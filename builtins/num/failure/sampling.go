package failure

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/work"
)

// A sampler estimates the probability of a limit state that is cheap.
//
// Importance sampling measures the failures at which its weights are light, and so has a variance that can be trusted.
// Subset simulation measures the rest, which is usually nothing. The two parts add up without bias.
type sampler struct {
	searcher
	tolerance float64
	most      int // calls, after which it settles for a wider interval
}

// An estimate is an interval, and some of the failures behind it.
type estimate struct {
	Interval
	failures weighted
}

const (
	ownShare     = 0.7 // of the tolerance, that each part may take
	mostClusters = 16
	replicates   = 16 // the fewest independent samples from which an error is worked out
)

func (s sampler) estimate(ctx context.Context) (estimate, error) {
	const heavy = 100 // times the probability: a weight that importance sampling meets too seldom to measure
	task := work.Start(ctx, "probability of failure", 4)
	defer task.End()
	first, seeds, err := s.search(ctx)
	task.Add(1)
	if err == nil && seeds == nil {
		seeds, err = s.comb(ctx)
	}
	if err != nil || seeds == nil {
		return estimate{Interval: Interval{High: unseen(s.combed())}}, err
	}
	proposal, pilot, err := s.propose(ctx, first, seeds)
	if err != nil {
		return estimate{}, err
	}
	task.Add(1)
	rough := max(pilot.total(), first.probability())
	light, skipped, err := s.sampleLight(ctx, proposal, heavy*rough)
	if err != nil {
		return estimate{}, err
	}
	task.Add(1)
	rest, err := s.sampleHeavy(ctx, proposal, heavy*rough, light.mean(), skipped)
	if err != nil {
		return estimate{}, err
	}
	p := light.mean() + max(rest.mean(), skipped)
	reach := math.Hypot(light.halfWidth(), rest.halfWidth()) + max(0, skipped-rest.mean())
	reach += p * unseen(replicates*s.particles/2) // replicates may agree because all have missed a small part
	if p == 0 {
		reach = unseen(s.particles)
	}
	if pilot.total() < first.probability()/2 {
		pilot = evenly(first.failures).scaled(first.weight)
	}
	return estimate{Interval{min(p, 1), max(0, min(p, 1)-reach), min(p+reach, 1)}, pilot}, nil
}

// combed is the number of plain draws, and of stretched ones, after which no failure is said to be found.
func (s sampler) combed() int { return max(1, s.most/4/s.particles) * s.particles }

// comb looks for failures in many more draws than a search makes.
func (s sampler) comb(ctx context.Context) ([][]float64, error) {
	const stretch = 2.5
	for range s.combed() / s.particles {
		for _, scale := range []float64{1, stretch} {
			d, err := s.descend(ctx, scale, 1)
			if err != nil {
				return nil, err
			}
			if d.failures != nil {
				return s.settle(ctx, slices.Repeat(d.failures, max(1, s.particles/32/len(d.failures))))
			}
		}
	}
	return nil, nil
}

// propose returns a mixture that is close to the distribution given failure, and the last failures that it was fitted
// to. The seeds keep a share of it, so that no region that has been found is lost.
func (s sampler) propose(ctx context.Context, first descent, seeds [][]float64) (mixture, weighted, error) {
	const rounds = 2
	const seedShare, plainShare = 0.2, 0.05
	const common = 0.05 // a probability that plain sampling measures as quickly
	plain := centred(s.d, 1)
	if first.probability() > common {
		pilot, err := plain.failures(ctx, s.searcher, 2*s.particles)
		return plain, pilot, err
	}
	guard := fitMixture(s.rng, evenly(seeds), mostClusters)
	proposal := guard.with(plain, plainShare)
	var pilot weighted
	for range rounds {
		var err error
		if pilot, err = proposal.failures(ctx, s.searcher, 2*s.particles); err != nil {
			return nil, pilot, err
		}
		proposal = fitMixture(s.rng, pilot, mostClusters).with(guard, seedShare).with(plain, plainShare)
	}
	return proposal, pilot, nil
}

// repeats are independent estimates of one number.
type repeats []float64

func (r repeats) mean() float64 { return stat.Mean(r, nil) }

// halfWidth returns that of the 95% interval of their mean. One alone may be off by its whole size.
func (r repeats) halfWidth() float64 {
	const quantile = 0.995 // beyond 0.975, since the repeats are skewed and their number depends on their spread
	n := float64(len(r))
	if n == 1 {
		return r[0]
	}
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(quantile) * stat.StdErr(stat.StdDev(r, nil), n)
}

// sampleLight measures the failures whose ratio of densities is at most a ceiling. It also returns what it saw of the
// others. The number of replicates doubles, since a stop at the first narrow interval would favour those too narrow.
func (s sampler) sampleLight(
	ctx context.Context, q mixture, ceiling float64,
) (light repeats, skipped float64, _ error) {
	count := min(s.particles/2, model.BlockRows(s.d))
	for goal := replicates * s.particles / 2 / count; ; goal *= 2 {
		for len(light) < goal {
			found, err := q.failures(ctx, s.searcher, count)
			if err != nil {
				return nil, 0, err
			}
			sum := 0.0
			for _, weight := range found.weights {
				if weight*float64(count) <= ceiling {
					sum += weight
				} else {
					skipped += weight
				}
			}
			light = append(light, sum)
		}
		if light.halfWidth() <= ownShare*s.tolerance*light.mean() || 4*goal*count > s.most {
			return light, skipped / float64(goal), nil
		}
	}
}

// sampleHeavy measures the other failures, by as many subset simulations as their part of the probability calls for.
func (s sampler) sampleHeavy(ctx context.Context, q mixture, ceiling, light, skipped float64) (rest repeats, _ error) {
	const negligible = 0.25 // of the tolerance
	calls := 0
	for goal := 1; ; goal = max(replicates, 2*goal) {
		for len(rest) < goal {
			d, err := s.descend(ctx, 1, deepest)
			if err != nil {
				return nil, err
			}
			ratios := q.weigh(d.failures, 1).weights
			rest = append(rest, d.weight*float64(len(ratios)-len(atMost(ratios, ceiling))))
			calls += d.levels * s.particles
		}
		if goal == 1 && max(rest[0], skipped) <= negligible*s.tolerance*light {
			return rest, nil
		}
		if goal > 1 && (rest.halfWidth() <= ownShare*s.tolerance*(light+rest.mean()) || 2*calls > s.most) {
			return rest, nil
		}
	}
}
