package calibrate

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/work"
)

// A sampler has two moves that leave its target unchanged: a jump to a draw of the mixture, and a Hamiltonian
// trajectory. Each moves many chains in lockstep, so that the function is called on many rows at once.
type sampler struct {
	target
	task    *work.Task
	rng     *rand.Rand
	mixture *mixture
	step    float64 // of a trajectory, in units of a component's scale
}

// A tally counts what became of some moves.
type tally struct {
	jumps, jumped int
	trajectories  int     // with a fitted metric, that stayed where the density is continuous
	acceptance    float64 // the sum of their chances, had they only to keep their energy
	divergences   int
}

func (t *tally) add(other tally) {
	t.jumps += other.jumps
	t.jumped += other.jumped
	t.trajectories += other.trajectories
	t.acceptance += other.acceptance
	t.divergences += other.divergences
}

func (t *tally) jumpRate() float64 { return float64(t.jumped) / float64(t.jumps) }

// A team is the chains that one goroutine moves.
type team struct {
	*sampler
	tally
	rng           *rand.Rand
	chains        []point
	first         int // the position of its first chain among all
	shares, spare []float64
	here, there   reading // of the mixture, at the chains and at their proposals
}

// inTeams divides the chains among teams, and returns the sum of their tallies. Only a model is called in parallel.
func (s *sampler) inTeams(ctx context.Context, chains []point, run func(t *team) error) (tally, error) {
	const smallest, largest = 16, 128 // calling a model costs about as much as the first, and little beside the second
	size := len(chains)
	if s.model != nil {
		size = max(smallest, min(par.Count(len(chains), 2), largest))
	}
	seed, tallies := s.rng.Uint64(), make([]tally, par.Count(len(chains), size))
	err := par.Try(ctx, len(tallies), func(i int) error {
		t := &team{sampler: s, rng: sample.Source(seed + uint64(i)), first: i * size}
		t.chains = chains[t.first:min(len(chains), t.first+size)]
		if s.mixture != nil {
			t.shares, t.spare = make([]float64, len(s.mixture.components)), make([]float64, s.dim)
		}
		err := run(t)
		tallies[i] = t.tally
		return err
	})
	var sum tally
	for _, t := range tallies {
		sum.add(t)
	}
	return sum, err
}

// accepts is Metropolis's test. It refuses NaN.
func (t *team) accepts(logRatio float64) bool { return -t.rng.ExpFloat64() < logRatio }

// jump is a step of the independence sampler. It takes chains between modes, in proportion to their true weights.
func (t *team) jump(ctx context.Context) error {
	Z := mat.NewDense(len(t.chains), t.dim, nil)
	for i := range t.chains {
		t.mixture.draw(t.rng, Z.RawRowView(i), t.spare)
	}
	proposed, err := t.evaluate(ctx, Z, true)
	if err != nil {
		return err
	}
	t.mixture.read(&t.here, t.chains)
	t.mixture.read(&t.there, proposed)
	for i := range t.chains {
		gain := t.logDensity(&proposed[i]) - t.logDensity(&t.chains[i])
		t.jumps++
		if t.accepts(gain + t.here.logDensities[i] - t.there.logDensities[i]) {
			t.chains[i] = proposed[i]
			t.jumped++
		}
	}
	return nil
}

// A flight is one chain's trajectory.
type flight struct {
	label    int // of the component that is its metric
	metric   *component
	logShare float64 // that component's, at the start
	step     float64
	energy   float64 // at the start
	broken   bool    // it met a place where the function has no value
	lost     bool    // it flew off beyond the prior
}

// The length of a trajectory and its steps.
const (
	duration            = math.Pi / 2 // after which a normal target has forgotten the start
	mostSteps           = 24
	leastStep, mostStep = 0.002, 1.2
)

// glide is a step of Hamiltonian Monte Carlo. Each chain draws a component by its share of the mixture there, and takes
// its scale as the metric. Forces come from steadyDensity. The test at the end corrects for both.
func (t *team) glide(ctx context.Context) error {
	const divergent = 1000 // an error in the energy; Stan's threshold
	Z, P := coordinatesOf(t.chains), mat.NewDense(len(t.chains), t.dim, nil)
	flights := make([]flight, len(t.chains))
	kinetic := func(i int) float64 { return floats.Dot(P.RawRowView(i), P.RawRowView(i)) / 2 }
	t.mixture.read(&t.here, t.chains)
	for i := range flights {
		f := &flights[i]
		for k := range t.shares {
			t.shares[k] = t.here.share(k, i)
		}
		f.label = choose(t.rng, t.shares)
		f.metric, f.logShare = &t.mixture.components[f.label], math.Log(t.shares[f.label])
		f.step = t.step * (0.5 + t.rng.Float64()) // no one length suits every place
		fillNormal(t.rng, P.RawRowView(i))
		f.energy = kinetic(i) - t.steadyDensity(&t.chains[i])
	}
	if err := t.leapfrog(ctx, Z, P, flights); err != nil {
		return err
	}
	ends, err := t.evaluate(ctx, Z, true)
	if err != nil {
		return err
	}
	t.mixture.read(&t.there, ends)
	for i, f := range flights {
		start, end := &t.chains[i], &ends[i]
		gained := kinetic(i) - t.steadyDensity(end) - f.energy
		if f.lost {
			gained = math.Inf(1)
		}
		if f.broken || math.IsNaN(end.steady) || math.IsNaN(gained) {
			continue
		}
		if isFitted := f.label > 0; isFitted && t.sameLevels(start, end) {
			t.trajectories++
			t.acceptance += math.Exp(-max(gained, 0))
			if gained > divergent {
				t.divergences++
			}
		}
		correction := t.logDensity(end) - t.steadyDensity(end) - t.logDensity(start) + t.steadyDensity(start)
		if t.accepts(correction - gained + math.Log(t.there.share(f.label, i)) - f.logShare) {
			*start = *end
		}
	}
	return nil
}

// sameLevels reports whether two points agree in their integers and categories.
func (s *study) sameLevels(a, b *point) bool {
	for j, m := range s.Prior.Marginals {
		if dist.Count(m) > 0 && a.x[j] != b.x[j] {
			return false
		}
	}
	return true
}

// leapfrog advances positions and whitened momenta. It drifts first, so that the start needs no force.
func (t *team) leapfrog(ctx context.Context, Z, P *mat.Dense, flights []flight) error {
	const farthest = 1e4 // a score that no measurements could outweigh without refuting the prior
	drift := func() {
		for i := range flights {
			f, z := &flights[i], Z.RawRowView(i)
			f.metric.add(z, f.step/2, P.RawRowView(i))
			f.lost = f.lost || !(floats.Norm(z, math.Inf(1)) < farthest)
			if f.lost {
				copy(z, t.chains[i].z)
			}
		}
	}
	for range min(mostSteps, int(math.Ceil(duration/t.step))) {
		drift()
		F, err := t.forces(ctx, Z, flights)
		if err != nil {
			return err
		}
		for i := range flights {
			f, force := &flights[i], F.RawRowView(i)
			if math.IsNaN(0 * floats.Sum(force)) {
				f.broken = true
			} else {
				floats.AddScaled(P.RawRowView(i), f.step, force)
			}
		}
		drift()
	}
	return nil
}

// forces returns the whitened gradients of steadyDensity: exact for a model, and otherwise by differences.
func (t *team) forces(ctx context.Context, Z *mat.Dense, flights []flight) (*mat.Dense, error) {
	if t.model == nil {
		return t.differences(ctx, Z, flights)
	}
	G, err := t.gradient(ctx, Z)
	if err != nil {
		return nil, err
	}
	for i, f := range flights {
		f.metric.whitenGradient(t.spare, G.RawRowView(i))
		G.SetRow(i, t.spare)
	}
	return G, nil
}

// differences are taken along the metric's own axes, so their step suits a posterior of any width. Their error costs
// only acceptance: leapfrog is reversible with any force that depends on the position alone.
func (t *team) differences(ctx context.Context, Z *mat.Dense, flights []flight) (*mat.Dense, error) {
	const shareOfStep = 1e-3
	width := t.dim + 1
	near := mat.NewDense(len(flights)*width, t.dim, nil)
	for i, f := range flights {
		for k := range width {
			z := near.RawRowView(i*width + k)
			copy(z, Z.RawRowView(i))
			for j := k; j < t.dim; j++ {
				z[j] += shareOfStep * f.step * f.metric.factor[j*t.dim+k]
			}
		}
	}
	points, err := t.evaluate(ctx, near, false)
	if err != nil {
		return nil, err
	}
	F := mat.NewDense(len(flights), t.dim, nil)
	for i, f := range flights {
		here := t.steadyDensity(&points[i*width+t.dim])
		for k := range t.dim {
			F.Set(i, k, (t.steadyDensity(&points[i*width+k])-here)/(shareOfStep*f.step))
		}
	}
	return F, nil
}

// tune glides once, and moves the step towards that at which trajectories have the wanted acceptance.
func (s *sampler) tune(ctx context.Context, chains []point, wanted float64) error {
	const rate = 1.5 // at which a step that always fails shrinks to a third
	t, err := s.inTeams(ctx, chains, func(t *team) error { return t.glide(ctx) })
	if t.trajectories > 0 {
		s.step *= math.Exp(rate * (t.acceptance/float64(t.trajectories) - wanted))
		s.step = max(leastStep, min(s.step, mostStep))
	}
	return err
}
