package dnn

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// maxLag bounds the cost of summing the autocorrelations of a chain that does not mix.
const maxLag = 5000

// diagnose returns the largest split R-hat and the least effective sample size (Gelman and others, Bayesian
// Data Analysis, sections 11.4 and 11.5). Each chain has a row of draws for each quantity.
func diagnose(chains []*mat.Dense) (rhat, size float64) {
	quantities, draws := chains[0].Dims()
	n := draws / 2
	rhat = 1
	size = float64(2 * n * len(chains))
	for k := range quantities {
		var halves [][]float64
		var means, variances []float64
		for _, chain := range chains {
			halves = append(halves, chain.RawRowView(k)[:n], chain.RawRowView(k)[n:2*n])
		}
		for _, half := range halves {
			mean, variance := stat.MeanVariance(half, nil)
			means = append(means, mean)
			variances = append(variances, variance)
		}
		within := stat.Mean(variances, nil)
		pooled := within*float64(n-1)/float64(n) + stat.Variance(means, nil)
		if pooled == 0 {
			continue
		}
		correlation := func(lag int) (rho float64) {
			for _, half := range halves {
				rho += 1 - math.Pow(floats.Distance(half[lag:], half[:n-lag], 2), 2)/float64(n-lag)/(2*pooled)
			}
			return rho / float64(len(halves))
		}
		time := -1.0
		for lag := 0; lag+1 < min(n, maxLag); lag += 2 {
			pair := correlation(lag) + correlation(lag+1)
			if pair < 0 {
				break
			}
			time += 2 * pair
		}
		rhat = max(rhat, math.Sqrt(pooled/within))
		size = min(size, float64(n*len(halves))/max(time, 1))
	}
	return rhat, size
}
