package optimize

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/model"
)

// A planner chooses the steps of one kind for one batch.
type planner struct {
	*campaign
	acquisition acquisition
	window      window
	order       []int // the runs, best first
	expected    int   // how many of the batch's steps the acquisition knows of
}

// The processes of all the runs, and of those near the best. Directions let the latter follow a narrow valley.
var (
	globalRecipes = []kernel.Recipe{
		{Kind: kernel.Matern52, Ordinary: true},
		{Kind: kernel.Gaussian, Ordinary: true},
		{Kind: kernel.Matern52, Ordinary: true, Additive: true},
	}
	localRecipes = []kernel.Recipe{
		{Kind: kernel.Matern52, Ordinary: true},
		{Kind: kernel.Gaussian, Ordinary: true},
		{Kind: kernel.Gaussian, Ordinary: true, Directions: 2, Reach: 1.5},
	}
)

// worthwhile is the least improvement that counts in a global step, in standard deviations of the warped objective.
// Less is for the local steps to find.
const worthwhile = 0.01

func (c *campaign) newPlanner(ctx context.Context, local bool) (*planner, error) {
	p := &planner{campaign: c, window: c.box.whole(), order: c.ranking(len(c.trials))}
	best := c.trials[p.order[0]]
	p.acquisition = acquisition{coordinates: c.coordinates, viability: c.viability, seeking: best.violation > 0}
	T := c.coordinates.Apply(costly.Matrix(c.runs.Points))
	var rows []int
	emulators := &c.global
	if local {
		rows, emulators = c.nearest(T, p.order[0]), &c.local
		p.window = c.trust.window(c.box, best.u)
	} else {
		rows = c.thinned(T)
	}
	values := costly.Matrix(model.Pick(c.runs.Values, rows))
	levels := make([]float64, values.RawMatrix().Cols)
	levels[0] = best.values[0]
	for k, level := range levels {
		emulated, err := emulators.of(k).fit(ctx, len(c.trials), model.Take(T, rows), mat.Col(nil, k, values), level)
		if err != nil {
			return nil, err
		}
		p.acquisition.emulations = append(p.acquisition.emulations, emulated)
	}
	if local {
		return p, nil
	}
	p.acquisition.emulations[0].level -= worthwhile
	if failed := c.runs.FailedPoints(); failed != nil { // a process expects most where it has no values
		_, err := p.acquisition.believe(ctx, costly.Matrix(failed))
		return p, err
	}
	return p, nil
}

// thinned returns the good runs, less those that lie beside a better one. Local steps crowd together, and would make a
// process of the whole box attend to them alone.
func (c *campaign) thinned(T *mat.Dense) (rows []int) {
	const most, spacing = 1000, 0.02
	good := c.runs.Good()
	slices.SortStableFunc(good, func(a, b int) int { return compareTrials(c.trials[a], c.trials[b]) })
	for _, i := range good {
		isBeside := func(kept int) bool {
			return floats.Distance(T.RawRowView(i), T.RawRowView(kept), math.Inf(1)) < spacing
		}
		if len(rows) < most && !slices.ContainsFunc(rows, isBeside) {
			rows = append(rows, i)
		}
	}
	slices.Sort(rows)
	return rows
}

// nearest returns the good runs that lie nearest to one of them: a few more than a quadratic has terms.
func (c *campaign) nearest(T *mat.Dense, centre int) []int {
	const most = 120
	d := len(c.box.axes)
	good := c.runs.Good()
	distances := make([]float64, len(c.trials))
	for _, i := range good {
		distances[i] = floats.Distance(T.RawRowView(i), T.RawRowView(centre), 2)
	}
	slices.SortStableFunc(good, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
	count := (d+1)*(d+2)/2 + 2*d + 4
	return good[:min(len(good), count, max(most, 3*d))]
}

// choose returns the best new point, given the steps that the batch already has, or nil if it finds none.
func (p *planner) choose(ctx context.Context, planned []step) ([]float64, error) {
	const scattered, starts = 512, 5
	if len(planned) > p.expected {
		if err := p.acquisition.expect(ctx, p.pointsOf(planned[p.expected:])); err != nil {
			return nil, err
		}
		p.expected = len(planned)
	}
	s := p.searchOf(&p.acquisition, p.window)
	trials, err := s.try(ctx, append(s.scatter(scattered), p.variations(scattered)...)...)
	if err != nil {
		return nil, err
	}
	if err := s.polish(ctx, leaders(trials, starts), quickly); err != nil {
		return nil, err
	}
	for _, t := range append([]trial{s.answer()}, trials...) {
		if !t.failed() && p.isNew(t.u, planned) {
			return t.u, nil
		}
	}
	return nil, nil
}

// variations returns so many points that differ from one of the best runs in a few inputs, by much or by little.
func (p *planner) variations(count int) [][]float64 {
	const parents, decades = 4, 3
	U := make([][]float64, count)
	for i := range U {
		u := slices.Clone(p.trials[p.order[i%min(parents, len(p.order))]].u)
		size := math.Pow(10, -decades*p.rng.Float64()*p.rng.Float64())
		for range 1 + p.rng.IntN(1+p.rng.IntN(len(u))) {
			k := p.rng.IntN(len(u))
			u[k] += size * (p.window.low[k] + p.window.width(k)*p.rng.Float64() - u[k])
		}
		for k := range u {
			u[k] = p.window.clamp(k, u[k])
		}
		U[i] = u
	}
	return U
}
