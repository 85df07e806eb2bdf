package optimize

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/transform"
	"ersatz/builtins/num/work"
)

// A campaign spends a budget of runs. After a small design it has two kinds of step. A global one goes by processes of
// all the runs. A local one goes by processes of those near the best, in a trust region, and so gains digits that a
// process of the whole box cannot resolve.
type campaign struct {
	Problem
	Budget
	box         *box
	coordinates *transform.Scaling
	rng         *rand.Rand
	runs        costly.Runs
	viability   *costly.Viability

	trials        []trial // by run, with all the criteria. One that lies outside the box has no u.
	global, local emulators
	trust         trustRegion
	owed          float64 // local steps
}

func newCampaign(p Problem, b *box, budget Budget) *campaign {
	const rounds = 100 // beyond so many, points are chosen several at a time
	if budget.Batch == 0 {
		budget.Batch = 1 + budget.Calls/(2*rounds)
	}
	ranges := make(dist.Joint, len(p.Domain))
	for j, in := range p.Domain {
		ranges[j] = Range(in)
	}
	return &campaign{
		Problem: p, Budget: budget, box: b, coordinates: costly.Coordinates(ranges), rng: sample.Source(p.Seed),
		runs:      costly.Runs{F: p.costlyCriteria(), Budget: budget.Calls},
		viability: costly.NewViability(ranges),
		global:    emulators{recipes: globalRecipes},
		local:     emulators{recipes: localRecipes},
		trust:     trustRegion{radius: firstRadius},
	}
}

func (c *campaign) run(ctx context.Context) error {
	task := work.Start(ctx, "minimize", c.Calls)
	defer task.End()
	if c.Earlier != nil {
		V, err := c.costlyCriteria().given(ctx, c.Earlier.X, c.Earlier.Y)
		if err != nil {
			return err
		}
		if err := c.runs.Add(c.Earlier.X, V); err != nil {
			return err
		}
	}
	quiet := work.With(ctx, &work.Board{})
	for {
		if err := c.takeStock(ctx); err != nil || c.runs.Left() == 0 {
			return err
		}
		steps, err := c.plan(quiet)
		if err != nil || steps == nil {
			return err
		}
		made, err := c.runs.Make(ctx, c.pointsOf(steps))
		if err != nil {
			return err
		}
		task.Add(made)
		c.trust.pending = steps
	}
}

// A step is a point to be run.
type step struct {
	u     []float64
	local bool
}

func (c *campaign) pointsOf(steps []step) *mat.Dense {
	U := make([][]float64, len(steps))
	for i, s := range steps {
		U[i] = s.u
	}
	return c.box.points(U)
}

// takeStock brings the trials up to date with the runs.
func (c *campaign) takeStock(ctx context.Context) error {
	known := len(c.trials)
	if known == len(c.runs.Points) {
		return nil
	}
	var cheap *mat.Dense
	if c.cheapCriteria() != nil {
		var err error
		if cheap, err = c.cheapCriteria().Eval(ctx, costly.Matrix(c.runs.Points[known:])); err != nil {
			return err
		}
	}
	for i, x := range c.runs.Points[known:] {
		t := trial{values: c.runs.Values[known+i]}
		if cheap != nil {
			t.values = slices.Concat(t.values, cheap.RawRowView(i))
		}
		if u, isInside := c.box.locate(x); isInside {
			t.u = u
		}
		c.trials = append(c.trials, t)
	}
	scales := scalesOf(c.trials)
	for i, t := range c.trials {
		c.trials[i].violation = violationOf(t.values, scales)
	}
	c.trust.adapt(c, known)
	return nil
}

// ranking returns the runs in the box that have not failed, best first, among the first so many.
func (c *campaign) ranking(count int) (order []int) {
	for i, t := range c.trials[:count] {
		if t.u != nil && !t.failed() {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return compareTrials(c.trials[a], c.trials[b]) })
	return order
}

// result returns the best run, or nil if there is none.
func (c *campaign) result() *Result {
	order := c.ranking(len(c.trials))
	if order == nil {
		return nil
	}
	r := &Result{Feasible: c.trials[order[0]].violation == 0, Calls: c.runs.Calls}
	const fewestPerInput = 5
	r.Starved = len(order) < fewestPerInput*(len(c.box.axes)+1) && float64(len(c.trials)) < c.box.size()
	for i, t := range c.trials {
		if t.failed() {
			t.values = slices.Repeat([]float64{math.NaN()}, len(c.trials[order[0]].values))
		}
		r.Runs = append(r.Runs, c.runOf(c.runs.Points[i], t.values))
	}
	r.Run = r.Runs[order[0]]
	return r
}

// plan returns the next batch, which is empty if no point is left or worth a run.
func (c *campaign) plan(ctx context.Context) ([]step, error) {
	const fewestModelled = 3
	d := len(c.box.axes)
	const mostDesigns = 4 // after which a function that always fails is given up
	size := 2*d + 2
	if c.runs.Good() == nil && len(c.runs.Points) >= mostDesigns*size {
		return nil, nil
	}
	lacking := min(size, (c.Calls+1)/2) - len(c.runs.Points)
	if lacking > 0 || len(c.ranking(len(c.trials))) < fewestModelled {
		return c.design(ctx, min(max(lacking, c.Batch), c.runs.Left()))
	}
	if err := c.viability.Learn(ctx, costly.Matrix(c.runs.Points), c.runs.Good()); err != nil {
		return nil, err
	}
	var steps []step
	planners := map[bool]*planner{}
	for range min(c.Batch, c.runs.Left()) {
		next := step{local: c.isLocalsTurn()}
		var err error
		if planners[next.local] == nil {
			if planners[next.local], err = c.newPlanner(ctx, next.local); err != nil {
				return nil, err
			}
		}
		if next.u, err = planners[next.local].choose(ctx, steps); err != nil {
			return nil, err
		}
		if next.u != nil {
			steps = append(steps, next)
		} else if next.local {
			c.trust.exhaust()
		}
	}
	if steps == nil {
		return c.design(ctx, 1)
	}
	return steps, nil
}

// isLocalsTurn shares the steps out between the two kinds. The local ones get none early in the budget, when the best
// run is unlikely to stay so, and all of them near its end.
func (c *campaign) isLocalsTurn() bool {
	const from, until = 0.28, 0.83 // shares of the budget
	if c.trust.isExhausted() {
		return false
	}
	spent := float64(c.runs.Calls) / float64(c.Calls)
	c.owed += max(0, min((spent-from)/(until-from), 1))
	if c.owed < 1 {
		return false
	}
	c.owed--
	return true
}

// isNew reports whether a point has been neither run nor planned.
func (c *campaign) isNew(u []float64, planned []step) bool {
	x := c.box.point(u)
	isSame := func(s step) bool { return slices.Equal(c.box.point(s.u), x) }
	return !c.runs.Has(x) && !slices.ContainsFunc(planned, isSame)
}

// design returns at most so many new points that spread over the box: its centre, and then a Sobol sequence. Those that
// meet the cheap constraints come first.
func (c *campaign) design(ctx context.Context, count int) ([]step, error) {
	const poolSize = 1 << 13
	d := len(c.box.axes)
	sequence, err := sample.NewSobol(d, sample.Source(c.Seed))
	if err != nil {
		return nil, err
	}
	U := mat.NewDense(poolSize, d, nil)
	if err := sequence.From(0)(ctx, U); err != nil {
		return nil, err
	}
	pool := []trial{{u: slices.Repeat([]float64{0.5}, d)}}
	for i := range poolSize {
		pool = append(pool, trial{u: U.RawRowView(i)})
	}
	if c.cheapCriteria() != nil {
		if pool, err = c.byCheapConstraints(ctx, pool); err != nil {
			return nil, err
		}
	}
	var steps []step
	for _, t := range pool {
		if len(steps) < count && c.isNew(t.u, steps) {
			steps = append(steps, step{u: t.u})
		}
	}
	return steps, nil
}

// byCheapConstraints returns some trials in the order of their violation of those, and otherwise in their own.
func (c *campaign) byCheapConstraints(ctx context.Context, trials []trial) ([]trial, error) {
	U := make([][]float64, len(trials))
	for i, t := range trials {
		U[i] = t.u
	}
	level := model.Of(func(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
		return mat.NewDense(X.RawMatrix().Rows, 1, nil), nil
	})
	trials, err := c.searchOf(level, c.box.whole()).try(ctx, U...)
	slices.SortStableFunc(trials, compareTrials)
	return trials, err
}

// searchOf returns the search for the least value of f, under the cheap constraints.
func (c *campaign) searchOf(f model.Func, w window) *search {
	return newSearch(append(criteria{{f: f}}, c.cheapCriteria()...), c.box, w, c.rng)
}
