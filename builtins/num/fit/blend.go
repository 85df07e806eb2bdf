package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
)

// blend returns weights, which sum to 1, for models with the given misses at the held-out rows. It also
// returns the blend's root mean square error, from rows that did not choose the weights.
//
// excess is the mean square of any further error of each model, which is taken to be its own.
//
// The weights are the mean over resamples of the rows of a greedy choice with replacement, which is far
// steadier than least squares. The rows that a resample leaves out measure it.
func blend(misses [][]float64, excess []float64, rng *rand.Rand) (weights []float64, heldOut float64) {
	const resamples, picks, leastWeight, mostMembers = 64, 12, 0.03, 6
	n := len(misses[0])
	weights = make([]float64, len(misses))
	unseen, times := make([]float64, n), make([]float64, n)
	for range resamples {
		counts, sum, trial := make([]float64, n), make([]float64, n), make([]float64, n)
		for range n {
			counts[rng.IntN(n)]++
		}
		picked := make([]float64, len(misses))
		for range picks {
			best, least := 0, math.Inf(1)
			for k, miss := range misses {
				simd.Add(trial, sum, miss)
				simd.Mul(trial, trial, trial)
				if cost := simd.Dot(trial, counts)/float64(n) + (2*picked[k]+1)*excess[k]; cost < least {
					best, least = k, cost
				}
			}
			simd.Add(sum, sum, misses[best])
			picked[best]++
			weights[best] += 1.0 / (picks * resamples)
		}
		for i, count := range counts {
			if count == 0 {
				unseen[i], times[i] = unseen[i]+sum[i]/picks, times[i]+1
			}
		}
	}
	ranked := slices.Sorted(slices.Values(weights))
	least := min(slices.Max(weights), max(leastWeight, ranked[max(0, len(ranked)-mostMembers)]))
	for k, w := range weights {
		if w < least {
			weights[k] = 0
		}
	}
	floats.Scale(1/floats.Sum(weights), weights)
	for i := range unseen {
		unseen[i] /= max(times[i], 1)
	}
	return weights, rms(unseen)
}

// blend weighs some entrants. A model may be wild where no held-out row lies, and it then strays further
// from the others over the domain than at those rows. That excess counts against it.
func (c *contest) blend(ctx context.Context, entrants []*entrant, probes *mat.Dense) (weights []float64, heldOut float64, err error) {
	wide, err := strays(ctx, entrants, probes)
	if err != nil {
		return nil, 0, err
	}
	held, err := strays(ctx, entrants, model.Take(c.X, c.splits[0].held))
	if err != nil {
		return nil, 0, err
	}
	misses, excess := make([][]float64, len(entrants)), make([]float64, len(entrants))
	for k, e := range entrants {
		if misses[k] = e.misses; len(entrants) >= 3 && len(c.splits) == 1 {
			excess[k] = max(0, wide[k]*wide[k]-2*held[k]*held[k])
		} else if len(entrants) >= 3 { // the other splits have seen more of the domain
			excess[k] = max(0, wide[k]*wide[k]-e.error()*e.error())
		}
		excess[k] = max(excess[k], e.doubt*e.doubt)
	}
	weights, heldOut = blend(misses, excess, c.rng)
	return weights, heldOut, nil
}

// strays returns each entrant's root mean square distance from the pointwise median of all.
func strays(ctx context.Context, entrants []*entrant, X *mat.Dense) ([]float64, error) {
	values, distances := mat.NewDense(len(entrants), X.RawMatrix().Rows, nil), make([]float64, len(entrants))
	for k, e := range entrants {
		y, err := new(e.member(1)).values(ctx, X)
		if err != nil {
			return nil, err
		}
		values.SetRow(k, y)
	}
	median, column := make([]float64, X.RawMatrix().Rows), make([]float64, len(entrants))
	for i := range median {
		slices.Sort(mat.Col(column, i, values))
		median[i] = (column[(len(column)-1)/2] + column[len(column)/2]) / 2
	}
	for k := range entrants {
		simd.Sub(values.RawRowView(k), values.RawRowView(k), median)
		distances[k] = min(rms(values.RawRowView(k)), 1e100)
	}
	return distances, nil
}
