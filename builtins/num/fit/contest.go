package fit

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/work"
)

// A contest chooses the model of one output, whose values have been scaled to about 1.
type contest struct {
	Options
	X            *mat.Dense
	y            []float64
	size, spread float64 // the root mean square of y, and its standard deviation
	splits       []split
	rng          *rand.Rand
	task         *work.Task

	plain    *frame
	entrants []*entrant // of the wanted families, best first
}

// An outcome is the model of one output.
type outcome struct {
	Report
	members, rivals []member
}

// exact returns the error below which nothing is left to gain.
func (c *contest) exact() float64 { return 2e-14 * c.size }

func (c *contest) wants(name string) bool {
	return slices.ContainsFunc(c.Families, func(f model.Family) bool { return f.Name == name })
}

func (c *contest) best() *entrant { return c.entrants[0] }

func byError(a, b *entrant) int { return cmp.Compare(a.error(), b.error()) }

func (c *contest) enter(entrants ...*entrant) {
	for _, e := range entrants {
		if c.wants(e.family) && e.error() < math.Inf(1) {
			c.entrants = append(c.entrants, e)
		}
	}
	slices.SortStableFunc(c.entrants, byError)
}

// A trial is a stage to add to an entrant.
type trial struct {
	base   entrant
	method method
}

// try runs trials on the first split, and returns them best first.
func (c *contest) try(ctx context.Context, trials []trial) ([]*entrant, error) {
	results := make([]*entrant, len(trials))
	err := par.Try(ctx, len(trials), func(i int) (err error) {
		results[i], err = c.extend(ctx, trials[i].base, c.splits[0], trials[i].method)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(results, byError)
	return results, nil
}

// decide runs the contest: quick methods, which also choose the coordinates; a race of networks; further
// stages on the leaders; and a blend.
func (c *contest) decide(ctx context.Context) (*outcome, error) {
	frames, all := c.frames(), c.splits
	if c.splits = all[:1]; len(frames) == 0 {
		return c.constant(), nil
	}
	c.plain = frames[0]
	leader, err := c.scout(ctx, frames)
	if err != nil {
		return nil, err
	}
	if err := c.addProposed(ctx); err != nil {
		return nil, err
	}
	if c.task.Reach(0.2); c.wants(networks) && (len(c.entrants) == 0 || c.best().error() > 50*c.exact()) {
		if out, err := c.addNetworks(ctx, leader, c.mostLogarithmic(frames)); out != nil || err != nil {
			return out, err
		}
	}
	if len(c.entrants) == 0 {
		return c.constant(), nil
	}
	if err := c.addStages(ctx); err != nil {
		return nil, err
	}
	// One split cannot rank models on few rows, nor those that noise makes look alike.
	noisy, err := c.looksNoisy(ctx, c.best())
	if c.task.Reach(0.85); err == nil && (len(c.y) < 150 || noisy && len(c.y) <= raceRows) {
		c.splits = all
		err = c.crossValidate(ctx)
	}
	if err != nil {
		return nil, err
	}
	return c.conclude(ctx)
}

// quickTuning is the number of rows on which a Gaussian process is tuned before it is chosen.
const quickTuning = 500

// scout tries polynomials in every frame, and Gaussian processes in the best and the plain one. It returns
// the best of them, wanted or not.
func (c *contest) scout(ctx context.Context, frames []*frame) (*entrant, error) {
	var trials []trial
	for _, f := range frames {
		trials = append(trials, trial{entrant{family: polynomials, frame: f}, polynomial(f)})
	}
	fits, err := c.try(ctx, trials)
	if err != nil {
		return nil, err
	}
	if err := c.doubt(ctx, fits); err != nil {
		return nil, err
	}
	c.enter(fits...)
	leader := fits[0]
	if !c.wants(processes) || len(c.entrants) > 0 && c.best().error() < 1e-9*c.spread {
		return leader, nil
	}
	screened, err := c.screened(ctx, leader)
	if err != nil {
		return nil, err
	}
	trials = nil
	for _, kind := range kernel.ProcessKinds {
		trials = append(trials, trial{entrant{family: processes, frame: c.plain}, process(kind, quickTuning)})
		if kind != kernel.Matern32 && screened.note(c.plain) != "" {
			trials = append(trials, trial{entrant{family: processes, frame: screened}, process(kind, quickTuning)})
		}
	}
	tuned, err := c.try(ctx, trials)
	if err != nil {
		return nil, err
	}
	c.enter(tuned...)
	return slices.MinFunc([]*entrant{leader, tuned[0]}, byError), nil
}

// addProposed enters the estimators that families propose for themselves.
func (c *contest) addProposed(ctx context.Context) error {
	problem := model.Problem{Rows: len(c.y), Inputs: c.plain.standard(), Effort: c.Effort, Seed: c.Seed}
	var trials []trial
	for _, family := range c.Families {
		if family.Estimators == nil {
			continue
		}
		for _, estimator := range family.Estimators(problem) {
			trials = append(trials, trial{entrant{family: family.Name, frame: c.plain}, methodOf(estimator)})
		}
	}
	proposed, err := c.try(ctx, trials)
	c.enter(proposed...)
	return err
}

// doubt tests the polynomials that seem to have won outright, and puts them in order again. One of high
// degree can be exact at every held-out row, and still swing in the gaps at the edge of the domain.
func (c *contest) doubt(ctx context.Context, fits []*entrant) error {
	probes, err := c.probes(ctx)
	for tested := map[*entrant]bool{}; err == nil && len(c.y) < manyRows && !tested[fits[0]] && fits[0].error() < 1e-6*c.spread; {
		e := fits[0]
		var final *entrant
		if final, err = c.again(ctx, e, c.everything(), false); err == nil {
			e.doubt, err = c.steepBound(ctx, final, probes)
		}
		e.doubt, tested[e] = min(e.doubt/4, 1e100), true
		slices.SortStableFunc(fits, byError)
	}
	return err
}

// noisyShare is the share of a model's held-out error above which its error at its own samples suggests noise.
const noisyShare = 0.55

// looksNoisy reports whether an entrant is little nearer to its own samples than to others.
func (c *contest) looksNoisy(ctx context.Context, e *entrant) (bool, error) {
	misses, err := c.missesAt(ctx, []member{e.member(1)}, c.splits[0].train)
	return rms(misses) > noisyShare*e.error() && e.error() > 1e-9*c.size, err
}

// addNetworks enters the race's runners. If one has found jumps, it returns the contest's outcome.
func (c *contest) addNetworks(ctx context.Context, leader *entrant, logarithmic *frame) (*outcome, error) {
	screened, err := c.screened(ctx, leader)
	if err != nil {
		return nil, err
	}
	noisy, err := c.looksNoisy(ctx, leader)
	if err != nil {
		return nil, err
	}
	field, err := c.race(ctx, []*frame{screened, logarithmic, screened, c.plain, screened}, noisy)
	if err != nil {
		return nil, err
	}
	for _, r := range field {
		c.enter(r.entrant)
	}
	jumps := c.threshold(ctx, field)
	if jumps == nil {
		return nil, nil
	}
	mean, draws, err := c.averageThreshold(ctx, jumps)
	if mean == nil {
		return nil, err
	}
	probes, err := c.probes(ctx)
	if err != nil {
		return nil, err
	}
	spread, err := disagreement(ctx, c.surrogate(mean), 0, each(draws, len(c.Domain)), probes)
	out := c.report([]*entrant{jumps.entrant}, []float64{1}, jumps.error())
	out.members, out.rivals, out.ErrorEstimate = mean, draws, math.Sqrt(stat.Mean(spread, nil))/c.size
	return out, err
}

// addStages fits other models to what the best of each family leaves.
func (c *contest) addStages(ctx context.Context) error {
	var trials []trial
	for _, family := range []string{networks, polynomials} {
		at := slices.IndexFunc(c.entrants, func(e *entrant) bool { return e.family == family })
		if at < 0 || c.entrants[at].error() > 2*c.best().error() || c.best().error() < 50*c.exact() {
			continue
		}
		base := *c.entrants[at]
		if c.wants(processes) {
			trials = append(trials, trial{base, process(kernel.Matern52, quickTuning)})
		}
		if c.wants(networks) && at == 0 {
			finer := plan{"sin", 0, []int{16, 12}, 6}.design(len(base.frame.Inputs), 1, true)
			trials = append(trials, trial{base, scaled(c.learn(finer, 2*firstLap*c.Effort, c.Seed))})
		}
	}
	// A stage takes the place of its base if it clearly helps. Both together would pass for two opinions.
	results, err := c.try(ctx, trials)
	for _, e := range results {
		at := slices.IndexFunc(c.entrants, func(base *entrant) bool { return base.stages[0].Model == e.stages[0].Model })
		if e.error() < 0.8*c.entrants[at].error() {
			c.entrants[at] = e
		}
	}
	slices.SortStableFunc(c.entrants, byError)
	return err
}

// crossValidate runs the leaders, and the best of each family, on the other splits. The rest drop out.
func (c *contest) crossValidate(ctx context.Context) error {
	seen, limit := map[string]int{}, map[string]int{polynomials: 2, processes: 3, networks: 5}
	best := c.best().error()
	c.entrants = slices.DeleteFunc(c.entrants, func(e *entrant) bool {
		seen[e.family]++
		return seen[e.family] > max(limit[e.family], 2) || e.error() > 100*best+c.exact()
	})
	n := len(c.splits) - 1
	others := make([]*entrant, n*len(c.entrants))
	err := par.Try(ctx, len(others), func(i int) (err error) {
		others[i], err = c.again(ctx, c.entrants[i/n], c.splits[1+i%n], true)
		return err
	})
	for i := 0; err == nil && i < len(others); i++ {
		e := c.entrants[i/n]
		e.others, e.misses = append(e.others, others[i]), append(e.misses, others[i].misses...)
	}
	slices.SortStableFunc(c.entrants, byError)
	return err
}
