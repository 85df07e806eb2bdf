package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// A cover chooses runs among a pool of points. It takes the error at each point to shrink with the square of the
// distance to the nearest run, which needs no model of how errors are related.
type cover struct {
	domain      dist.Joint
	coordinates *mat.Dense // the pool's standard ones, with a row per input
	metric      []float64  // the weight of each input's squared difference
	chances     []float64  // that a run succeeds; nil if all do
	nearest     []float64  // the squared distance to a run
}

// far is a squared distance beyond any in a pool.
const far = 1e12

func newCover(pool *mat.Dense, dom dist.Joint, metric []float64) *cover {
	nearest := slices.Repeat([]float64{far}, pool.RawMatrix().Rows)
	coordinates := mat.DenseCopyOf(dom.Standardize(pool).T())
	return &cover{domain: dom, coordinates: coordinates, metric: metric, nearest: nearest}
}

// grain is how many of the pool's points make one piece of work.
const grain = 1 << 12

// nearestWith sets dst to what nearest would be from lo on, given a further run in standard coordinates.
func (c *cover) nearestWith(dst []float64, lo int, point []float64) {
	space := linalg.Borrow[float64](2 * len(dst))
	defer space.Return()
	squares, steps := space.Data[:len(dst)], space.Data[len(dst):]
	clear(squares)
	for j, t := range point {
		simd.Fill(steps, t)
		simd.Sub(steps, steps, c.coordinates.RawRowView(j)[lo:])
		if dist.IsCategory(c.domain[j]) {
			separateNames(steps)
		}
		simd.Recur(squares, steps, steps, squares, c.metric[j], 1)
	}
	simd.Min(dst, c.nearest[lo:], squares)
}

// separateNames turns differences between positions into distances between names, which have no order.
func separateNames(steps []float64) {
	for i, step := range steps {
		if step != 0 {
			steps[i] = categoryGap
		}
	}
}

// between returns the squared distance between two of the pool's points, in its continuous inputs.
func (c *cover) between(a, b int) (square float64) {
	for j, in := range c.domain {
		if step := c.coordinates.At(j, a) - c.coordinates.At(j, b); dist.Count(in) == 0 {
			square += c.metric[j] * step * step
		}
	}
	return square
}

// add takes account of a run in standard coordinates.
func (c *cover) add(point []float64) {
	par.Ranges(len(c.nearest), 4*grain, func(lo, hi int) { c.nearestWith(c.nearest[lo:hi], lo, point) })
}

// choose returns so many rows of the pool, given the squared errors there. Each is the best of some that are drawn
// where the errors are large (stochastic greedy selection).
func (c *cover) choose(ctx context.Context, squares []float64, count int, rng *rand.Rand) []int {
	const allowedWork, mostTries = 2e9, 128
	tries := int(max(1, min(allowedWork/(float64(count)*float64(len(squares)*len(c.domain))), mostTries)))
	weights, appeal := c.weightsOf(squares), c.appeal()
	chosen, odds := make([]int, count), make([]float64, len(squares))
	for k := 0; k < count && ctx.Err() == nil; k++ {
		if floats.Max(c.nearest) == 0 { // every point is taken, so another round begins
			simd.Fill(c.nearest, far)
			weights = c.weightsOf(squares)
		}
		simd.Mul(odds, c.nearest, c.nearest)
		simd.Mul(odds, odds, weights)
		total := simd.Sum(odds)
		simd.Mul(odds, odds, appeal)
		chosen[k] = c.bestOf(drawByOdds(odds, tries, rng), weights, appeal, total)
		c.add(mat.Col(nil, chosen[k], c.coordinates))
	}
	return chosen
}

// bestOf returns the candidate that takes most off a total of squared errors.
func (c *cover) bestOf(candidates []int, weights, appeal []float64, total float64) int {
	if len(candidates) == 1 {
		return candidates[0]
	}
	gains := make([]float64, len(candidates))
	par.For(len(candidates), func(i int) {
		gains[i] = (total - c.errorWith(candidates[i], weights)) * appeal[candidates[i]]
	})
	return candidates[floats.MaxIdx(gains)]
}

// weightsOf returns the factors that turn the fourth power of the distance to a run into some squared errors. Those
// hardly count where runs fail.
func (c *cover) weightsOf(squares []float64) []float64 {
	const unwanted = 1e-12
	weights := make([]float64, len(squares))
	for i, nearest := range c.nearest {
		if nearest > 0 {
			weights[i] = squares[i] / max(nearest*nearest, 1e-100)
		}
		if c.chances != nil && c.chances[i] < 0.5 {
			weights[i] *= unwanted
		}
	}
	return weights
}

// appeal returns the share of its gain for which a run at each point counts. A model is least sure beside the places
// where runs fail, and so the chance of that must count many times.
func (c *cover) appeal() []float64 {
	const wariness, least = 16, 1e-30
	appeal := slices.Repeat([]float64{1}, len(c.nearest))
	for i, chance := range c.chances {
		appeal[i] = max(math.Pow(chance, wariness), least)
	}
	return appeal
}

// drawByOdds returns so many positions: that of the greatest odds, and then random ones. It overwrites the odds.
func drawByOdds(odds []float64, count int, rng *rand.Rand) []int {
	drawn := []int{floats.MaxIdx(odds)}
	if count > 1 {
		floats.CumSum(odds, odds)
	}
	for len(drawn) < count {
		i, _ := slices.BinarySearch(odds, (1-rng.Float64())*odds[len(odds)-1])
		drawn = append(drawn, min(i, len(odds)-1))
	}
	return drawn
}

// errorWith returns the sum of the squared errors that a run at one of the pool's points would leave.
func (c *cover) errorWith(row int, weights []float64) (sum float64) {
	point, space := mat.Col(nil, row, c.coordinates), linalg.Borrow[float64](grain)
	defer space.Return()
	for lo := 0; lo < len(weights); lo += grain {
		nearest := space.Data[:min(grain, len(weights)-lo)]
		c.nearestWith(nearest, lo, point)
		simd.Mul(nearest, nearest, nearest)
		sum += simd.Dot(nearest, weights[lo:lo+len(nearest)])
	}
	return sum
}
