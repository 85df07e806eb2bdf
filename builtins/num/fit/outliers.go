package fit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/sample"
)

// A bad row is one that the others predict far worse than they predict each other, in every set of coordinates that
// suits them. The runs around it and those with like values must be well predicted too, which they are not in a steep
// corner. And no neighbour may lean its way, as they do round a narrow peak.

// surprises say how far each row lies above its prediction from the trusted rows other than itself.
type surprises struct {
	residuals []float64
	scores    []float64 // over their standard deviations, and then over the robust size of those
}

// findOutliers returns the bad rows, ascending, or nil.
func (p *problem) findOutliers(ctx context.Context) ([]int, error) {
	const rounds = 5
	if len(p.y) < fewestRowsForOutliers || len(region.Repeats(p.X)) < fewestRowsForOutliers {
		return nil, nil
	}
	var suspects, outliers []int
	for round := range rounds {
		s, err := p.surprisesWithout(ctx, suspects)
		if err != nil || s == nil {
			return nil, err
		}
		outliers = p.standingOut(s)
		next := outliers
		unveiled := func(i int) bool { return !slices.Contains(suspects, i) && !slices.Contains(outliers, i) }
		// Bad rows hide each other, and spoil their neighbours, until they are left out.
		if round == 0 || round == 1 && slices.ContainsFunc(s.above(unveiledScore, p.mostOutliers()), unveiled) {
			next = s.above(suspectScore, p.mostOutliers())
		}
		if len(next) == 0 || slices.Equal(next, suspects) {
			break
		}
		suspects = next
	}
	if len(outliers) == 0 {
		return nil, nil
	}
	return outliers, nil
}

func (p *problem) mostOutliers() int { return max(2, int(mostOutlierShare*float64(len(p.y)))) }

// above returns the rows with the largest scores, ascending: at most so many, and only those above a least one.
func (s *surprises) above(least float64, most int) []int {
	usual := max(robustSize(s.residuals), harmless)
	rows := slices.DeleteFunc(allBut(len(s.scores), nil), func(i int) bool {
		return math.Abs(s.scores[i]) <= least || math.Abs(s.residuals[i]) <= least*usual/2
	})
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(math.Abs(s.scores[b]), math.Abs(s.scores[a])) })
	return slices.Sorted(slices.Values(rows[:min(most, len(rows))]))
}

// standingOut returns the most surprising rows, less those that do not stand clear of the rest. Each that goes back
// raises the bar for the others.
func (p *problem) standingOut(s *surprises) []int {
	T := p.Domain.Standardize(p.X)
	predicted := difference(p.y, s.residuals)
	suspects := s.above(outlierScore, p.mostOutliers())
	nearby, alike := map[int][]int{}, map[int][]int{}
	for _, i := range suspects {
		nearby[i] = nearest(len(p.y), len(p.Domain)+1, i, func(k int) float64 {
			return floats.Distance(T.RawRowView(i), T.RawRowView(k), 2)
		})
		alike[i] = nearest(len(p.y), alikeRows, i, func(k int) float64 { return math.Abs(predicted[k] - predicted[i]) })
	}
	for before := -1; len(suspects) != before; {
		before = len(suspects)
		c := newComparison(p.y, s, slices.Clone(suspects))
		suspects = slices.DeleteFunc(suspects, func(i int) bool { return !c.isBad(i, nearby[i], alike[i]) })
	}
	return suspects
}

// nearest returns so many of n rows other than i, the least distant first.
func nearest(n, count, i int, distance func(k int) float64) []int {
	var rows []int
	var distances []float64
	for k := range n {
		d := distance(k)
		if k == i || len(rows) == count && d >= distances[count-1] {
			continue
		}
		at, _ := slices.BinarySearch(distances, d)
		rows, distances = slices.Insert(rows, at, k), slices.Insert(distances, at, d)
		rows, distances = rows[:min(count, len(rows))], distances[:min(count, len(rows))]
	}
	return rows
}

// A comparison holds some suspects against the other rows.
type comparison struct {
	*surprises
	y                []float64
	suspects, others []int
	// Of the others: the root mean square and robust size of the residuals, and the values' range.
	rms, usual, span float64
}

func newComparison(y []float64, s *surprises, suspects []int) *comparison {
	others := allBut(len(y), suspects)
	residuals, values := model.Pick(s.residuals, others), model.Pick(y, others)
	return &comparison{
		surprises: s, y: y, suspects: suspects, others: others,
		rms: rms(residuals), usual: robustSize(residuals), span: slices.Max(values) - slices.Min(values),
	}
}

func (c *comparison) isSuspect(i int) bool {
	_, found := slices.BinarySearch(c.suspects, i)
	return found
}

func (c *comparison) isBad(i int, nearby, alike []int) bool {
	size := math.Abs(c.residuals[i])
	if size > codeSize*c.span { // a code for a failure, whatever its neighbours
		return true
	}
	comparable := func(factor float64) func(k int) bool {
		return func(k int) bool { return !c.isSuspect(k) && factor*math.Abs(c.residuals[k]) > size }
	}
	asSurprising := func(k int) bool {
		return comparable(alikeGap)(k) && outlierGap*math.Abs(c.scores[k]) > math.Abs(c.scores[i])
	}
	isRough := slices.ContainsFunc(nearby, comparable(nearbyGap)) || slices.ContainsFunc(alike, comparable(alikeGap))
	worst := func(x []float64) float64 { return floats.Norm(model.Pick(x, c.others), math.Inf(1)) }
	isGlaring := math.Abs(c.scores[i]) > glaringGap*worst(c.scores) || size > glaringGap*worst(c.residuals)
	isClear := size > outlierResidual*c.rms && !isRough && !slices.ContainsFunc(c.others, asSurprising)
	hasWitness := slices.ContainsFunc(nearby, func(k int) bool { return c.leansTowards(k, i) })
	return (isGlaring || isClear) && !hasWitness
}

// leansTowards reports whether row k is clearly off in the same direction as row i. The very same value is a code.
func (c *comparison) leansTowards(k, i int) bool {
	if c.residuals[k]*c.residuals[i] <= 0 || c.y[k] == c.y[i] {
		return false
	}
	return math.Abs(c.residuals[k]) > witnessSize*c.usual && math.Abs(c.scores[k]) > outlierScore
}

// surprisesWithout returns each row's least surprise among the detectors and the coordinates that suit the
// trusted rows. It is nil if there are none, as when those rows are all alike.
func (p *problem) surprisesWithout(ctx context.Context, suspects []int) (*surprises, error) {
	trusted := allBut(len(p.y), suspects)
	trusted = model.Pick(trusted, sample.Subset(len(trusted), mostOutlierRows))
	var candidates []*candidate
	for _, c := range p.allCoordinates(trusted) {
		for _, family := range p.Families {
			candidates = append(candidates, (&search{problem: p}).propose(family.Name, family.Detectors, c)...)
		}
	}
	all := make([]*surprises, len(candidates))
	err := par.Try(ctx, len(all), func(k int) (err error) {
		all[k], err = p.surprisesOf(ctx, candidates[k], trusted)
		if errors.Is(err, model.ErrUnfit) {
			return nil
		}
		return err
	})
	all = slices.DeleteFunc(all, func(s *surprises) bool { return s == nil })
	if err != nil || len(all) == 0 {
		return nil, err
	}
	typical := func(s *surprises) float64 { return robustSize(model.Pick(s.residuals, trusted)) }
	least := slices.MinFunc(all, func(a, b *surprises) int { return cmp.Compare(typical(a), typical(b)) })
	best := typical(least)
	for _, s := range all {
		if s == least || typical(s) > suitable*best {
			continue
		}
		for i, score := range s.scores {
			if math.Abs(score) < math.Abs(least.scores[i]) {
				least.scores[i], least.residuals[i] = score, s.residuals[i]
			}
		}
	}
	return least, nil
}

func (p *problem) surprisesOf(ctx context.Context, c *candidate, trusted []int) (*surprises, error) {
	samples := c.coordinates.samples(p, trusted)
	fitted, err := c.estimators[0].Fit(ctx, samples)
	if err != nil || fitted.LeaveOneOut == nil {
		return nil, err
	}
	m := (&trial{coordinates: c.coordinates, stages: []model.Fitted{fitted}}).member()
	Y, err := m.Eval(ctx, p.X)
	if err != nil {
		return nil, err
	}
	s := &surprises{residuals: difference(p.y, Y.RawMatrix().Data), scores: make([]float64, len(p.y))}

	// Of the rows that it has not seen, only the furthest off are worth a variance.
	unseen := allBut(len(p.y), trusted)
	slices.SortStableFunc(unseen, func(a, b int) int {
		return cmp.Compare(math.Abs(s.residuals[b]), math.Abs(s.residuals[a]))
	})
	unseen = unseen[:min(len(unseen), max(mostOutlierRows, 2*p.mostOutliers()))]
	if len(unseen) > 0 {
		at, err := m.predict(ctx, model.Take(p.X, unseen))
		if err != nil {
			return nil, err
		}
		for k, i := range unseen {
			s.scores[i] = s.residuals[i] / math.Sqrt(at.Variance[k]+at.Noise[k]+leastVariance)
		}
	}

	left := fitted.LeaveOneOut(ctx)
	T := model.Column(difference(samples.Y.RawMatrix().Data, left.Residuals))
	values, variances := m.Output.Apply(T), m.Output.PushVariance(T, model.Column(left.Variances))
	for k, i := range trusted {
		s.residuals[i] = p.y[i] - values.At(k, 0)
		s.scores[i] = s.residuals[i] / math.Sqrt(variances.At(k, 0)+leastVariance)
	}
	floats.Scale(1/(robustSize(model.Pick(s.scores, trusted))+1e-150), s.scores)
	if math.IsNaN(floats.Sum(s.scores)) {
		return nil, ctx.Err()
	}
	return s, ctx.Err()
}
