package failure

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/transform"
)

// A committee is several Gaussian processes of one margin, each believed as far as it explains the runs.
type committee struct {
	members []*member
	voters  []*member // those that are believed, the likeliest first
	// errors are those of the likeliest at each run, before it had seen that, in its own standard deviations.
	errors []float64
	fails  bool // some run has passed the limit
}

// A member is a process, with the coordinates in which it sees the inputs and the margin.
type member struct {
	tuner      kernel.Tuner
	scaling    *transform.Scaling
	compressed bool // it sees the asinh of the margin, whose great values then matter less

	*kernel.Posterior
	unit            float64 // of the margin
	evidence, share float64
}

func newCommittee(dom dist.Joint) *committee {
	const reach = 8 // of the coordinates, which sets the length scales that are expected
	own, logarithmic := scalingOf(dom, false), scalingOf(dom, true)
	c := &committee{}
	add := func(scaling *transform.Scaling, compressed bool, recipe kernel.Recipe) {
		recipe.Ordinary = true
		box := slices.Repeat(dist.Joint{dist.Uniform{Low: -reach, High: reach}}, len(scaling.Columns))
		tuner := kernel.Tuner{Recipe: recipe, Domain: box}
		c.members = append(c.members, &member{tuner: tuner, scaling: scaling, compressed: compressed})
	}
	smooth := kernel.Recipe{Kind: kernel.Gaussian, Exact: true, Additive: true, Linear: true}
	add(own, false, smooth)
	add(logarithmic, true, smooth)
	if !slices.Equal(own.Columns, logarithmic.Columns) {
		add(logarithmic, false, smooth)
	}
	add(own, false, kernel.Recipe{Kind: kernel.Gaussian, Exact: true, Additive: true})
	add(own, false, kernel.Recipe{Kind: kernel.Matern32, Exact: true}) // for kinks
	add(own, true, kernel.Recipe{Kind: kernel.Matern32})               // for jumps and noise
	if len(dom) > 1 {
		add(own, false, kernel.Recipe{Kind: kernel.Matern52, Exact: true, Directions: 2, Reach: 1})
	}
	return c
}

// scalingOf returns coordinates in which the middle two thirds of each input span about [-1, 1]. Those of the inputs
// that are logarithmic by nature may be logarithms.
func scalingOf(dom dist.Joint, logarithms bool) *transform.Scaling {
	s := &transform.Scaling{Inputs: len(dom)}
	for j, in := range dom {
		low, high := dist.AtScore(in, -1), dist.AtScore(in, 1)
		switch {
		case dist.Count(in) > 0 || !(low < high):
			s.Columns = append(s.Columns, transform.ColumnsOf(j, in)...)
		case logarithms && in.Coordinate().Log:
			s.Columns = append(s.Columns, transform.Column{Input: j, Map: coord.LogBetween(low, high)})
		default:
			s.Columns = append(s.Columns, transform.Column{Input: j, Map: coord.Between(low, high)})
		}
	}
	return s
}

// seen returns a margin as the member sees it, and the logarithm of the slope of that map.
func (m *member) seen(margin float64) (value, logSlope float64) {
	t := margin / m.unit
	if m.compressed {
		return math.Asinh(t), -math.Log(math.Hypot(1, t) * m.unit)
	}
	return t, -math.Log(m.unit)
}

func (m *member) fit(ctx context.Context, X *mat.Dense, margins []float64) error {
	const greatestRange, perParameter = 1e6, 0.7
	m.unit, m.evidence = max(slices.Max(margins), -slices.Min(margins)), 0
	if m.compressed {
		m.unit = max(math.Abs(margins[0]), m.unit/greatestRange) // the first run is at the median
	}
	y := make([]float64, len(margins))
	for i, margin := range margins {
		var logSlope float64
		y[i], logSlope = m.seen(margin)
		m.evidence += logSlope
	}
	posterior, err := m.tuner.Fit(ctx, model.Samples{X: m.scaling.Apply(X), Y: model.Column(y)})
	if errors.Is(err, model.ErrUnfit) {
		m.Posterior = nil
		return nil
	}
	if err != nil {
		return err
	}
	// Evidence is that of the best hyperparameters, which flatters a recipe with more of them.
	extra := float64(m.tuner.Directions * len(m.scaling.Columns))
	m.Posterior = posterior
	m.evidence += posterior.Evidence - perParameter*extra
	return nil
}

func (m *member) at(ctx context.Context, X *mat.Dense) (*kernel.Belief, error) {
	return m.At(ctx, m.scaling.Apply(X))
}

// learn takes all the runs so far. It leaves no voters if nothing can be made of them.
func (c *committee) learn(ctx context.Context, X *mat.Dense, margins []float64) error {
	const unheard = 0.05 // the share below which a member is not worth its time
	const caution = 0.5  // tempers the evidence, since no member is the truth
	if err := c.score(ctx, X, margins); err != nil {
		return err
	}
	c.voters, c.fails = nil, slices.Min(margins) < 0
	if slices.Min(margins) == slices.Max(margins) {
		return nil
	}
	if err := par.Try(ctx, len(c.members), func(k int) error { return c.members[k].fit(ctx, X, margins) }); err != nil {
		return err
	}
	fitted := slices.DeleteFunc(slices.Clone(c.members), func(m *member) bool { return m.Posterior == nil })
	slices.SortStableFunc(fitted, func(a, b *member) int { return cmp.Compare(b.evidence, a.evidence) })
	total := 0.0
	for _, m := range fitted {
		m.share = math.Exp((m.evidence - fitted[0].evidence) * caution)
		if m.share > unheard {
			c.voters = append(c.voters, m)
			total += m.share
		}
	}
	for _, m := range c.voters {
		m.share /= total
	}
	return nil
}

// score notes how well the runs that are new were foretold.
func (c *committee) score(ctx context.Context, X *mat.Dense, margins []float64) error {
	if c.voters == nil || c.voters[0].Samples.Len() == len(margins) {
		return nil
	}
	leader := c.voters[0]
	known := leader.Samples.Len()
	b, err := leader.at(ctx, model.Rows(X, known, len(margins)))
	if err != nil {
		return err
	}
	for i, margin := range margins[known:] {
		y, _ := leader.seen(margin)
		c.errors = append(c.errors, (y-b.Mean[i])/math.Sqrt(b.Variance[i]+leader.Noise()))
	}
	return nil
}

// inflation returns the factor by which recent errors have exceeded their standard deviations, or 1 if they have not.
func (c *committee) inflation() float64 {
	const memory = 0.8 // the weight that the past keeps at each run
	const first = 2.0  // the factor before any run has been foretold
	const worst = 6.0  // error that counts, so that one surprise is forgotten in time
	square := first * first
	for _, e := range c.errors {
		square = memory*square + (1-memory)*min(e*e, worst*worst)
	}
	return max(1, math.Sqrt(square))
}

// safety returns for each row of X the normal score of the belief that it does not fail.
func (c *committee) safety(ctx context.Context, X *mat.Dense) ([]float64, error) {
	const certain = 1e-200 // a doubt whose score is too far out to work with
	if c.voters == nil {
		guess := math.Inf(1)
		if c.fails {
			guess = -band / 2 // failure, but in doubt
		}
		return slices.Repeat([]float64{guess}, X.RawMatrix().Rows), nil
	}
	votes := make([][]float64, len(c.voters))
	inflation := c.inflation()
	err := par.Try(ctx, len(votes), func(k int) error {
		b, err := c.voters[k].at(ctx, X)
		if err != nil {
			return err
		}
		votes[k] = b.Mean
		for i, variance := range b.Variance {
			votes[k][i] /= inflation * math.Sqrt(variance)
		}
		return nil
	})
	if err != nil || len(votes) == 1 {
		return votes[0], err
	}
	for i, leading := range votes[0] {
		side, doubt := math.Copysign(1, leading), 0.0
		for k, m := range c.voters {
			doubt += m.share * tail(side*votes[k][i])
		}
		if doubt > certain {
			votes[0][i] = side * Index(min(doubt, 1))
		}
	}
	return votes[0], nil
}
