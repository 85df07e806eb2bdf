package calibrate

import (
	"context"
	"slices"

	"ersatz/builtins/num/par"
)

// The checks that chains must pass. The first two are those of Vehtari et al. (2021).
const (
	mostRHat     = 1.01
	leastSize    = 400
	mostDiverged = 0.01 // as a share of the trajectories; jumps also reach where a few of those fail
)

// A round is the draws of all the chains, under one mixture and one step.
type round struct {
	draws  []point // chain after chain
	chains int
	tally
	diagnoses []Diagnosis // of the parameters, the levels of noise and the log-likelihood
}

// worst returns the worst of each figure.
func (r *round) worst() Diagnosis {
	worst := r.diagnoses[0]
	for _, d := range r.diagnoses {
		worst = Diagnosis{max(worst.RHat, d.RHat), min(worst.Bulk, d.Bulk), min(worst.Tail, d.Tail)}
	}
	return worst
}

func (r *round) diverges() bool { return float64(r.divergences) > mostDiverged*float64(r.trajectories) }

func (r *round) converged() bool {
	worst := r.worst()
	return worst.RHat < mostRHat && min(worst.Bulk, worst.Tail) >= leastSize && !r.diverges()
}

// converge starts chains from a population, and runs rounds until one passes the checks. Each learns its mixture from
// the one before, and takes twice the sweeps between draws.
func (s *sampler) converge(ctx context.Context, population []point, missed []component, o Options) (*round, error) {
	const (
		usualSweeps = 16 // between the draws of the last round, at an effort of 1
		tunings     = 6
	)
	chains := s.resample(population, slices.Repeat([]float64{1}, len(population)), chainsFor(o.Draws))
	acceptance, seen := 0.8, population
	for sweeps := 1; ; sweeps *= 2 {
		s.mixture = fitMixture(seen, missed)
		for range tunings {
			if err := s.tune(ctx, chains, acceptance); err != nil {
				return nil, err
			}
		}
		r, err := s.run(ctx, chains, par.Count(o.Draws, len(chains)), sweeps)
		if err != nil || r.converged() || float64(2*sweeps) > usualSweeps*o.Effort {
			return r, err
		}
		if r.diverges() {
			acceptance = (1 + acceptance) / 2
			s.step /= 2
		}
		seen = slices.Concat(population, r.draws) // a mode stays known even if the chains have left it
		s.task.Reach(tempering + (1-tempering)*float64(sweeps)/(usualSweeps*o.Effort))
	}
}

// chainsFor returns how many chains share some draws. More make better batches, but R-hat needs each to be long.
func chainsFor(draws int) int {
	const least, most, length = 8, 128, 125
	return max(least, min(draws/length/least*least, most))
}

// run takes so many draws of each chain, and diagnoses them.
func (s *sampler) run(ctx context.Context, chains []point, length, sweeps int) (*round, error) {
	const warmUp = 2 // draws that are dropped
	r := &round{draws: make([]point, len(chains)*length), chains: len(chains)}
	probe, err := s.inTeams(ctx, chains, func(t *team) error { return t.sweep(ctx, 0, warmUp*sweeps, 1) })
	if err != nil {
		return nil, err
	}
	period := 1
	if probe.jumpRate() >= goodJumpRate {
		period = 8
	}
	r.tally, err = s.inTeams(ctx, chains, func(t *team) error {
		for k := range length {
			if err := t.sweep(ctx, k*sweeps, (k+1)*sweeps, period); err != nil {
				return err
			}
			for i, p := range t.chains {
				r.draws[(t.first+i)*length+k] = p
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	watched := make([]float64, s.dim+1)
	r.diagnoses = Diagnose(matrixOf(r.draws, func(p *point) []float64 {
		copy(watched, p.z)
		copy(watched, p.x)
		watched[s.dim] = p.to
		return watched
	}), r.chains)
	return r, nil
}

// sweep makes the sweeps from lo up to hi. Each is a jump and then, once in a period a trajectory, or another jump.
func (t *team) sweep(ctx context.Context, lo, hi, period int) error {
	for k := lo; k < hi; k++ {
		second := t.jump
		if k%period == 0 {
			second = t.glide
		}
		if err := t.jump(ctx); err != nil {
			return err
		}
		if err := second(ctx); err != nil {
			return err
		}
	}
	return nil
}
