package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/simd"
)

// blendWeights returns weights that sum to 1, and the blend's residuals.
//
// The weights are the mean over resamples of the rows of a greedy choice with replacement, which is far steadier than
// least squares. The rows that a resample leaves out show how much the choice flatters the residuals, which are
// enlarged to match.
func blendWeights(standings []*standing, t tuning, rng *rand.Rand) (weights, residuals []float64) {
	const resamples, leastWeight, mostOptimism = 64, 0.03, 1.25
	n := len(standings[0].residuals)
	weights, residuals = make([]float64, len(standings)), make([]float64, n)
	times := slices.Repeat([]float64{1e-9}, n)
	for range resamples {
		counts := make([]float64, n)
		for range n {
			counts[rng.IntN(n)]++
		}
		shares := greedyShares(standings, counts, t)
		floats.AddScaled(weights, 1.0/resamples, shares)
		for i, count := range counts {
			if count > 0 {
				continue
			}
			times[i]++
			for k, s := range standings {
				residuals[i] += shares[k] * s.residuals[i]
			}
		}
	}
	simd.Div(residuals, residuals, times)
	unseen := rms(residuals)
	ranked := slices.Sorted(slices.Values(weights))
	least := min(slices.Max(weights), max(leastWeight, ranked[max(0, len(ranked)-mostMembers)]))
	for k, w := range weights {
		if w < least {
			weights[k] = 0
		}
	}
	floats.Scale(1/floats.Sum(weights), weights)
	clear(residuals)
	for k, s := range standings {
		simd.Axpy(residuals, s.residuals, weights[k])
	}
	floats.Scale(max(1, min(unseen/(rms(residuals)+1e-300), mostOptimism)), residuals)
	return weights, residuals
}

// greedyShares adds one by one the model that most lowers the error of the mean, at rows that count so many times.
func greedyShares(standings []*standing, counts []float64, t tuning) []float64 {
	const picks = 12
	n := len(counts)
	shares, sum, squares := make([]float64, len(standings)), make([]float64, n), make([]float64, n)
	for pick := range picks {
		best, least := 0, math.Inf(1)
		for k, s := range standings {
			simd.Add(squares, sum, s.weighted)
			simd.Mul(squares, squares, squares)
			cost := simd.Dot(squares, counts)/float64(n) + t.ClaimWeight*float64(pick+1)*s.claim
			if cost < least {
				best, least = k, cost
			}
		}
		simd.Add(sum, sum, standings[best].weighted)
		shares[best]++
	}
	floats.Scale(1.0/picks, shares)
	return shares
}
