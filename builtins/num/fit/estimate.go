package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/domain"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// probes returns points that are spread like the samples but are not among them. If the inputs depend on
// each other, the held-out rows are all that there is.
func (c *contest) probes(ctx context.Context) (*mat.Dense, error) {
	const count, compared = 4096, 30
	X := model.Take(c.X, sample.Subset(len(c.y), count))
	m, d := X.Dims()
	P, err := sample.Draw(ctx, sample.Latin(c.rng), count, slices.Repeat(domain.Domain{{Kind: domain.Uniform, B: float64(m + 1)}}, d))
	if err != nil {
		return nil, err
	}
	for j, in := range c.domain {
		column := mat.Col(nil, j, X)
		for i := max(0, j-compared); i < j; i++ {
			if math.Abs(stat.Correlation(column, mat.Col(nil, i, X), nil)) > 0.2+4/math.Sqrt(float64(m)) {
				return model.Take(c.X, c.splits[0].held), nil
			}
		}
		slices.Sort(column)
		if !in.Bounded() || column[0] == column[m-1] {
			in.A, in.B = column[0], column[m-1]
		}
		knots := slices.Concat([]float64{in.A}, column, []float64{in.B})
		for i := range count {
			whole, part := math.Modf(min(P.At(i, j), float64(m)+0.999))
			P.Set(i, j, knots[int(whole)]+part*(knots[int(whole)+1]-knots[int(whole)]))
		}
	}
	return P, nil
}

// disagreement returns, at each point, the mean square distance of some rivals from a model.
func (s *Surrogate) disagreement(ctx context.Context, output int, rivals []Member, X *mat.Dense) ([]float64, error) {
	Y, err := s.Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	y := mat.Col(nil, output, Y)
	squares := make([]float64, len(y))
	for _, rival := range rivals {
		other, err := rival.values(ctx, X)
		if err != nil {
			return nil, err
		}
		simd.Sub(other, other, y)
		simd.Recur(squares, other, other, squares, 1/float64(len(rivals)), 1)
	}
	return squares, nil
}

// evidence is what is known of a fit's error. All are root mean squares.
type evidence struct {
	held     float64 // the error at held-out rows, with any noise, of the blend before it saw them
	training float64 // the final blend's error at its own samples
	moved    float64 // how far those rows moved the blend, over the domain
	// How far the rivals lie from the blend, over the domain and at the held-out rows.
	apart, apartHeld float64
}

// estimate returns the error against the function itself, and the noise if there is any.
//
// Errors gather in corners and at fronts, which a few held-out rows miss; but the rivals disagree there
// too, which corrects for it. Noise does not count as error, and shows as a fit that is little better at
// its own samples than at others. The error is then measured by how far the last fifth of the samples moved
// the fit (a jackknife), and by the rivals.
func (e evidence) estimate(smaller float64) (err, noise float64) {
	held := math.Sqrt(max(e.held*e.held/2, e.held*e.held+(e.apart*e.apart-e.apartHeld*e.apartHeld)/2))
	if e.training < 0.55*e.held {
		return held * smaller, 0
	}
	err = min(held, max(2*e.moved, e.apart, 0.05*e.held))
	return err, math.Sqrt(max(0, e.held*e.held-err*err))
}

// gather measures a final blend against the blend of the first split, and the rivals of that.
func (c *contest) gather(ctx context.Context, final, first, rivals []Member, held float64) (e evidence, err error) {
	P, err := c.probes(ctx)
	if err != nil {
		return e, err
	}
	distance := func(s *Surrogate, rivals []Member, X *mat.Dense) float64 {
		squares, failure := s.disagreement(ctx, 0, rivals, X)
		if failure != nil {
			err = failure
			return 0
		}
		return math.Sqrt(stat.Mean(squares, nil))
	}
	change := slices.Clone(final)
	for _, m := range first {
		m.Weight = -m.Weight
		change = append(change, m)
	}
	e.held, e.moved = held, distance(c.surrogate(change), []Member{{}}, P)
	e.apart, e.apartHeld = distance(c.surrogate(first), rivals, P), distance(c.surrogate(first), rivals, model.Take(c.X, c.splits[0].held))
	if err != nil {
		return e, err
	}
	misses, err := c.missesAt(ctx, final, sample.Subset(len(c.y), 4096))
	e.training = rms(misses)
	return e, err
}
