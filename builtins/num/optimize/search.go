package optimize

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/work"
)

// A search looks for the best point of cheap criteria in a window.
type search struct {
	criteria criteria
	box      *box
	window   window
	rng      *rand.Rand

	scales []float64 // the usual size of each criterion
	best   trial
	strict trial // the best that exceeds no constraint at all
	calls  int
}

// A trial is a point of the unit cube, and the criteria there.
type trial struct {
	u, values []float64
	violation float64 // the sum of the constraints' scaled excesses; infinite if it has failed
}

func (t trial) failed() bool { return math.IsInf(t.violation, 1) }

// compareTrials orders by violation, and then by value.
func compareTrials(a, b trial) int {
	if a.violation != b.violation || a.failed() {
		return cmp.Compare(a.violation, b.violation)
	}
	return cmp.Compare(a.values[0], b.values[0])
}

func newSearch(c criteria, b *box, w window, rng *rand.Rand) *search {
	none := trial{violation: math.Inf(1)}
	return &search{criteria: c, box: b, window: w, rng: rng, best: none, strict: none}
}

// equalityTolerance is the violation that a search takes for none. Two constraints that make an equation cannot both be
// met without rounding.
const equalityTolerance = 1e-9

// answer returns the best trial, or one that is as good but for rounding and exceeds no constraint at all.
func (s *search) answer() trial {
	const asGood = 1e-6
	if s.strict.failed() || s.strict.values[0]-s.best.values[0] > asGood*(s.scales[0]+math.Abs(s.best.values[0])) {
		return s.best
	}
	return s.strict
}

// try evaluates some points, and keeps the best. The first that do not fail set the scales.
func (s *search) try(ctx context.Context, U ...[]float64) ([]trial, error) {
	trials := make([]trial, 0, len(U))
	for block := range slices.Chunk(U, model.BlockRows(len(s.box.fixed))) {
		V, err := s.criteria.Eval(ctx, s.box.points(block))
		if err != nil {
			return nil, err
		}
		for i, u := range block {
			trials = append(trials, trial{u: u, values: V.RawRowView(i)})
		}
	}
	s.calls += len(U)
	if s.scales == nil {
		s.scales = scalesOf(trials)
	}
	for i := range trials {
		t := &trials[i]
		t.violation = violationOf(t.values, s.scales)
		if t.violation == 0 && compareTrials(*t, s.strict) < 0 {
			s.strict = *t
		}
		if t.violation <= equalityTolerance {
			t.violation = 0
		}
		if compareTrials(*t, s.best) < 0 {
			s.best = *t
		}
	}
	return trials, nil
}

// scalesOf returns the interquartile range of each criterion, or else its size, or nil if all trials have failed.
func scalesOf(trials []trial) (scales []float64) {
	trials = slices.DeleteFunc(slices.Clone(trials), func(t trial) bool { return hasFailed(t.values) })
	if len(trials) == 0 {
		return nil
	}
	column := make([]float64, len(trials))
	for k := range trials[0].values {
		for i, t := range trials {
			column[i] = t.values[k]
		}
		slices.Sort(column)
		spread := column[3*len(column)/4] - column[len(column)/4]
		scales = append(scales, cmp.Or(spread, floats.Norm(column, math.Inf(1)), 1))
	}
	return scales
}

func violationOf(values, scales []float64) (sum float64) {
	if hasFailed(values) || len(values) != len(scales) {
		return math.Inf(1)
	}
	for k := 1; k < len(values); k++ {
		sum += max(0, values[k]) / scales[k]
	}
	return min(sum, math.MaxFloat64)
}

// explore searches the whole box. Descents from the best of a sample find the basins that are wide, and an evolving
// population those that hide among many.
func (s *search) explore(ctx context.Context, p precision) error {
	const enumerable = 1 << 18
	if s.box.size() <= enumerable {
		_, err := s.try(ctx, s.box.grid()...)
		return err
	}
	task := work.Start(ctx, "minimize", 1000)
	defer task.End()
	ctx = work.With(ctx, &work.Board{})
	d := len(s.box.axes)
	sampled, err := s.try(ctx, s.scatter(min(2048+256*d, 8192))...)
	if err != nil || s.best.failed() {
		return err
	}
	reached, err := s.descend(ctx, leaders(sampled, min(12+2*d, 32)), quickly)
	if err != nil {
		return err
	}
	task.Reach(0.3)
	fittest, err := s.evolve(ctx, sampled, p.agreement, func(share float64) { task.Reach(0.3 + 0.6*share) })
	if err != nil {
		return err
	}
	slices.SortStableFunc(reached, compareTrials)
	return s.polish(ctx, append(reached[:min(len(reached), 2)], fittest), p)
}

// scatter returns so many uniform points of the window.
func (s *search) scatter(count int) [][]float64 {
	U := make([][]float64, count)
	for i := range U {
		U[i] = s.window.draw(s.rng)
	}
	return U
}

// leaders returns at most so many good trials, each likely to lie in a basin of its own: those that are farthest from
// any better one (Preuss, 2010). It sorts the trials.
func leaders(trials []trial, count int) []trial {
	const perLeader = 12
	slices.SortFunc(trials, compareTrials)
	good := slices.DeleteFunc(slices.Clone(trials[:min(len(trials), perLeader*count)]), trial.failed)
	isolation, order := make([]float64, len(good)), make([]int, len(good))
	for i, t := range good {
		isolation[i], order[i] = math.Inf(1), i
		for _, better := range good[:i] {
			isolation[i] = min(isolation[i], floats.Distance(t.u, better.u, 1))
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(isolation[b], isolation[a]) })
	return model.Pick(good, order[:min(count, len(order))])
}

// polish descends from some starts, and then from the most promising discrete neighbours of the best point, for as long
// as one of those leads lower.
func (s *search) polish(ctx context.Context, starts []trial, p precision) error {
	const mostMoves = 100
	if _, err := s.descend(ctx, starts, p); err != nil || s.best.failed() {
		return err
	}
	for range mostMoves {
		from := s.best
		trials, err := s.try(ctx, s.neighbours(from.u)...)
		if err != nil {
			return err
		}
		slices.SortStableFunc(trials, compareTrials)
		if _, err := s.descend(ctx, trials[:min(len(trials), p.neighbours)], p); err != nil {
			return err
		}
		if compareTrials(s.best, from) == 0 {
			break
		}
	}
	return nil
}

// neighbours returns the points that differ from u in one choice, or by a power of 4 in one integer.
func (s *search) neighbours(u []float64) (U [][]float64) {
	for k, a := range s.box.axes {
		if a.count() == 0 {
			continue
		}
		own := a.step(u[k])
		var steps []int
		for step := range a.choices {
			steps = append(steps, step)
		}
		for stride := 1; a.span != nil && stride < a.count(); stride *= 4 {
			steps = append(steps, own-stride, own+stride)
		}
		for _, step := range steps {
			if at := a.middle(step); step != own && s.window.clamp(k, at) == at {
				moved := slices.Clone(u)
				moved[k] = at
				U = append(U, moved)
			}
		}
	}
	return U
}
