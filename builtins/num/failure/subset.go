package failure

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
)

// A searcher looks for the failures of a limit state.
type searcher struct {
	margin    limitState
	d         int
	particles int // at each level of a subset simulation
	rng       *rand.Rand
}

// chainLength is the number of states of each chain at a level, and so the factor by which the levels grow rarer.
const chainLength = 10

// deepest is the most levels under the inputs' own distribution, which reach 1e-16.
const deepest = 16

// A descent is the end of a subset simulation.
type descent struct {
	failures [][]float64 // of the last level, which follow the distribution given failure
	weight   float64     // the probability that each stands for
	levels   int
}

func (d descent) probability() float64 { return d.weight * float64(len(d.failures)) }

// draw returns normal scores with a standard deviation.
func (s searcher) draw(count int, scale float64) *mat.Dense {
	scores := make([]float64, count*s.d)
	for i := range scores {
		scores[i] = scale * s.rng.NormFloat64()
	}
	return mat.NewDense(count, s.d, scores)
}

// descend is subset simulation (Au and Beck, 2001), for scores with the given standard deviation.
func (s searcher) descend(ctx context.Context, scale float64, levels int) (descent, error) {
	Z := s.draw(s.particles, scale)
	margins, err := s.margin(ctx, Z)
	if err != nil {
		return descent{}, err
	}
	count, weight, step := s.particles/chainLength, 1/float64(s.particles), firstStep
	for level := 1; ; level++ {
		failures := atMost(margins, belowZero)
		if len(failures) >= count || level == levels {
			return descent{rowsOf(Z, failures), weight, level}, nil
		}
		threshold := nextThreshold(margins, count)
		survivors := atMost(margins, threshold)
		weight *= float64(len(survivors)) / float64(s.particles)
		starts := model.Pick(survivors, resample(s.rng, slices.Repeat([]float64{1}, len(survivors)), count))
		c := s.chainsFrom(model.Take(Z, starts), scale, threshold)
		c.margins = model.Pick(margins, starts)
		for k := range chainLength {
			moved, err := c.move(ctx, slices.Repeat([]float64{step}, count))
			if err != nil {
				return descent{}, err
			}
			step = adapt(step, float64(len(moved))/float64(count))
			model.Rows(Z, k*count, (k+1)*count).Copy(c.states)
			copy(margins[k*count:], c.margins)
		}
	}
}

// belowZero is the greatest margin that is a failure.
const belowZero = -math.SmallestNonzeroFloat64

// nextThreshold returns the margin that so many do not exceed. If that is a plateau at the top, it is the next below.
func nextThreshold(margins []float64, count int) float64 {
	sorted := slices.Clone(margins)
	slices.Sort(sorted)
	plateau, _ := slices.BinarySearch(sorted, sorted[len(sorted)-1])
	return sorted[max(0, min(count, plateau)-1)]
}

func atMost(values []float64, threshold float64) (positions []int) {
	for i, value := range values {
		if value <= threshold {
			positions = append(positions, i)
		}
	}
	return positions
}

func rowsOf(Z *mat.Dense, positions []int) (rows [][]float64) {
	for _, i := range positions {
		rows = append(rows, Z.RawRowView(i))
	}
	return rows
}

// chains are Markov chains on normal scores with a standard deviation, given that the margin is at most a threshold.
type chains struct {
	searcher
	scale, threshold float64
	states           *mat.Dense
	margins          []float64
	spreads          []float64 // the unit of a step in each score, so that a confined one does not hold the others
}

func (s searcher) chainsFrom(states *mat.Dense, scale, threshold float64) chains {
	c := chains{s, scale, threshold, states, make([]float64, states.RawMatrix().Rows), make([]float64, s.d)}
	for j := range c.spreads {
		column := mat.Col(nil, j, states)
		c.spreads[j] = 1
		if slices.Min(column) < slices.Max(column) {
			c.spreads[j] = min(stat.StdDev(column, nil)/scale, 1)
		}
	}
	return c
}

const firstStep = 0.6

// adapt returns the next step, given the share of moves that were accepted.
func adapt(step, accepted float64) float64 {
	const best, longest = 0.4, 2
	return min(longest, step*math.Exp(accepted-best))
}

// move tries a preconditioned Crank-Nicolson step in each chain, and returns those that moved.
func (c chains) move(ctx context.Context, steps []float64) ([]int, error) {
	proposals := c.draw(len(steps), c.scale)
	for i, step := range steps {
		z := proposals.RawRowView(i)
		for j, state := range c.states.RawRowView(i) {
			fresh := min(step*c.spreads[j], 1)
			z[j] = math.Sqrt(1-fresh*fresh)*state + fresh*z[j]
		}
	}
	margins, err := c.margin(ctx, proposals)
	moved := atMost(margins, c.threshold)
	for _, i := range moved {
		c.states.SetRow(i, proposals.RawRowView(i))
		c.margins[i] = margins[i]
	}
	return moved, err
}

// explore returns failures that were found with stretched scores. Those reach a region whether or not the margin
// slopes toward it.
func (s searcher) explore(ctx context.Context) ([][]float64, error) {
	const levels = 3
	var found [][]float64
	for _, scale := range []float64{2, 4} {
		d, err := s.descend(ctx, scale, levels)
		if err != nil {
			return nil, err
		}
		found = append(found, s.some(d.failures)...)
	}
	return s.settle(ctx, found)
}

// some returns a few of the points: those nearest the origin, and as many others.
func (s searcher) some(points [][]float64) [][]float64 {
	half := s.particles / 32
	if len(points) <= 2*half {
		return points
	}
	slices.SortStableFunc(points, byLength)
	rest := points[half:]
	s.rng.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return points[:2*half]
}

func byLength(a, b []float64) int { return cmp.Compare(simd.Dot(a, a), simd.Dot(b, b)) }

// settle lets each failure sink to the likely part of its own region, and returns the last states on the way.
func (s searcher) settle(ctx context.Context, failures [][]float64) ([][]float64, error) {
	const moves, kept = 40, 4
	if failures == nil {
		return nil, nil
	}
	c := s.chainsFrom(costly.Matrix(failures), 1, belowZero)
	steps := slices.Repeat([]float64{firstStep}, len(failures))
	var settled [][]float64
	for k := range moves {
		moved, err := c.move(ctx, steps)
		if err != nil {
			return nil, err
		}
		accepted := make([]float64, len(steps))
		for _, i := range moved {
			accepted[i] = 1
		}
		for i := range steps {
			steps[i] = adapt(steps[i], accepted[i])
			if k >= moves-kept {
				settled = append(settled, slices.Clone(c.states.RawRowView(i)))
			}
		}
	}
	return settled, nil
}

// search returns a subset simulation, and failures in all the regions that it or an exploration has found.
func (s searcher) search(ctx context.Context) (descent, [][]float64, error) {
	first, err := s.descend(ctx, 1, deepest)
	if err != nil {
		return first, nil, err
	}
	found, err := s.explore(ctx)
	return first, append(found, first.failures...), err
}

// resample returns so many positions, each about as often as its share of the weights (systematic resampling).
func resample(rng *rand.Rand, weights []float64, count int) []int {
	spacing := simd.Sum(weights) / float64(count)
	positions, next, reached := make([]int, 0, count), rng.Float64()*spacing, 0.0
	for i, weight := range weights {
		reached += weight
		for ; next < reached && len(positions) < count; next += spacing {
			positions = append(positions, i)
		}
	}
	return positions
}
