package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// probes returns points that are spread like the samples but are not among them. If the inputs depend on
// each other, the held-out rows are all that there is.
func (c *contest) probes(ctx context.Context) (*mat.Dense, error) {
	const compared = 30
	count := min(max(4096, 4*len(c.y)), 1<<14)
	X := model.Take(c.X, sample.Subset(len(c.y), count))
	m, d := X.Dims()
	P, err := sample.Draw(ctx, sample.Latin(c.rng), count, slices.Repeat(dist.Joint{dist.Uniform{High: float64(m + 1)}}, d))
	if err != nil {
		return nil, err
	}
	for j, in := range c.Domain {
		column := mat.Col(nil, j, X)
		for i := max(0, j-compared); i < j; i++ {
			if math.Abs(stat.Correlation(column, mat.Col(nil, i, X), nil)) > 0.2+4/math.Sqrt(float64(m)) {
				return model.Take(c.X, c.splits[0].held), nil
			}
		}
		slices.Sort(column)
		low, high := in.Support()
		if !dist.Bounded(in) || column[0] == column[m-1] {
			low, high = column[0], column[m-1]
		}
		knots := slices.Concat([]float64{low}, column, []float64{high})
		for i := range count {
			whole, part := math.Modf(min(P.At(i, j), float64(m)+0.999))
			P.Set(i, j, knots[int(whole)]+part*(knots[int(whole)+1]-knots[int(whole)]))
		}
	}
	return P, nil
}

// disagreement returns, at each point, the mean square distance of some rivals from a model.
func disagreement(ctx context.Context, m model.Model, output int, rivals []model.Model, X *mat.Dense) ([]float64, error) {
	Y, err := m.Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	y := mat.Col(nil, output, Y)
	squares := make([]float64, len(y))
	for _, rival := range rivals {
		Z, err := rival.Eval(ctx, X)
		if err != nil {
			return nil, err
		}
		other := Z.RawMatrix().Data
		simd.Sub(other, other, y)
		simd.Recur(squares, other, other, squares, 1/float64(len(rivals)), 1)
	}
	return squares, nil
}

// distance returns the root mean square difference of two sums of members at some points.
func (c *contest) distance(ctx context.Context, a, b []member, X *mat.Dense) (float64, error) {
	difference := slices.Clone(a)
	for _, m := range b {
		m.Weight = -m.Weight
		difference = append(difference, m)
	}
	Y, err := c.surrogate(difference).Eval(ctx, X)
	if err != nil {
		return 0, err
	}
	return rms(Y.RawMatrix().Data), nil
}

// evidence is what is known of a fit's error. The first blend is the one that had not seen the held-out rows.
type evidence struct {
	held     float64 // its error there, with any noise
	training float64 // the final blend's error at its own samples
	moved    float64 // the distance between the two blends, over the domain
	apart    float64 // the typical distance of a close rival from the first blend
	// unevenness is how much further the rivals lie from it over the domain than at the held-out rows.
	unevenness float64
}

// estimate returns the error against the function itself, and the noise if there is any.
//
// Errors gather in corners and at fronts, which a few held-out rows miss. So the main measure is how far the
// last fifth of the samples moved the fit over the whole domain (a jackknife), raised where the rivals show that
// the errors are uneven. The constants are a regression over scripts/bench/problems.star, leaning high.
//
// Noise is no error. It shows as a fit that is little better at its own samples than at others, and that they
// hardly move.
func (e evidence) estimate() (err, noise float64) {
	if e.training > noisyShare*e.held && e.unevenness < 2 && e.moved < 0.7*e.held {
		return apartFromNoise(e.held, max(2*e.moved, 0.7*e.apart))
	}
	return 1.4 * math.Pow(max(e.moved, e.held/3), 0.85) * math.Pow(e.held, 0.15) * math.Pow(e.unevenness, 0.45), 0
}

// apartFromNoise splits a held-out error into the error proper, of which there is a measure, and noise.
func apartFromNoise(held, measure float64) (err, noise float64) {
	if measure > 0.9*held {
		return held, 0
	}
	err = max(measure, 0.03*held)
	return err, math.Sqrt(held*held - err*err)
}

// estimateOnMany is estimate for so many rows that the held-out ones were never fitted. Their error is the
// answer, but for noise. What is not noise shows in how the refitted models differ, or in how the miss at a
// held-out row resembles that at its nearest neighbour.
func (c *contest) estimateOnMany(ctx context.Context, final []member, refitted []*entrant, probes *mat.Dense, held float64) (estimate, noise float64, err error) {
	rows, others := c.splits[0].held, c.everything().train
	others = pick(others, sample.Subset(len(others), max(1000, 100_000/len(c.Domain))))
	here, there := c.Domain.Standardize(model.Take(c.X, rows)), c.Domain.Standardize(model.Take(c.X, others))
	nearest := make([]int, len(rows))
	par.For(len(rows), func(i int) {
		least := math.Inf(1)
		for k, row := range others {
			if d := floats.Distance(here.RawRowView(i), there.RawRowView(k), 1); d < least {
				nearest[i], least = row, d
			}
		}
	})
	misses, err := c.missesAt(ctx, final, slices.Concat(rows, nearest))
	if err != nil {
		return 0, 0, err
	}
	n := float64(len(rows))
	measure := 1.5 * math.Sqrt(max(0, simd.Dot(misses[:len(rows)], misses[len(rows):])/n-3*held*held/math.Sqrt(n)))
	apart, unevenness := math.Inf(1), 1.0
	for _, e := range refitted[1:] {
		pair := []member{refitted[0].member(1), e.member(1)}
		narrow, err := c.distance(ctx, pair[:1], pair[1:], model.Take(c.X, rows))
		wide, failure := c.distance(ctx, pair[:1], pair[1:], probes)
		if err = cmp.Or(err, failure); err != nil {
			return 0, 0, err
		}
		if narrow < apart && narrow > 0 {
			apart, unevenness = narrow, min(max(wide/narrow, 1), 100)
		}
	}
	if estimate, noise = apartFromNoise(held, max(measure, 0.7*apart)); noise == 0 {
		estimate *= unevenness
	}
	return estimate, noise, nil
}

// gather measures the final blend and the first against each other, and against the rivals.
func (c *contest) gather(ctx context.Context, final, first []member, probes *mat.Dense, held float64) (e evidence, err error) {
	distance := func(a, b []member, X *mat.Dense) (d float64) {
		if err == nil {
			d, err = c.distance(ctx, a, b, X)
		}
		return d
	}
	median := func(x []float64, otherwise float64) float64 {
		if slices.Sort(x); len(x) == 0 {
			return otherwise
		}
		return math.Sqrt(x[(len(x)-1)/2] * x[len(x)/2])
	}
	var ratios, near []float64
	for _, rival := range c.rivals() {
		m := []member{rival.member(1)}
		wide, narrow := distance(first, m, probes), distance(first, m, model.Take(c.X, c.splits[0].held))
		if narrow > 0 && wide < math.Inf(1) {
			if ratios = append(ratios, wide/narrow); rival.error() < 4*c.best().error() {
				near = append(near, wide)
			}
		}
	}
	e = evidence{held: held, moved: distance(final, first, probes), apart: median(near, 0), unevenness: min(max(median(ratios, 1), 0.5), 1e4)}
	if err != nil {
		return e, err
	}
	misses, err := c.missesAt(ctx, final, sample.Subset(len(c.y), 4096))
	e.training = rms(misses)
	return e, err
}

func (c *contest) rivals() []*entrant { return c.entrants[:min(len(c.entrants), 5)] }

// steepBound bounds the error of a polynomial, which can gain many digits from the last fifth of the
// samples, by how far the last twentieth moves it.
func (c *contest) steepBound(ctx context.Context, e *entrant, probes *mat.Dense) (float64, error) {
	most := c.everything()
	// One row in twenty goes, and the outermost in the first input, since the edges are where it matters.
	x := mat.Col(nil, e.frame.Inputs[0], c.X)
	lowest, highest := floats.MinIdx(x), floats.MaxIdx(x)
	most.train = slices.DeleteFunc(most.train, func(i int) bool { return i%20 == 0 || i == lowest || i == highest })
	twin, err := c.again(ctx, e, most, true)
	if err != nil {
		return 0, err
	}
	moved, err := c.distance(ctx, []member{e.member(1)}, []member{twin.member(1)}, probes)
	return 4 * moved, err
}
