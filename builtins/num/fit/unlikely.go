package fit

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
)

// discountUnlikely lowers the weights of candidates in the tails of the distribution, which are far from every run and
// matter little. The factor is the fourth root of the density, where that is below the one at the median.
func (o *NextOptions) discountUnlikely(weights []float64, pool *mat.Dense) {
	discount := func(i int, ratio float64) {
		if ratio < 1 {
			weights[i] *= math.Sqrt(math.Sqrt(ratio))
		}
	}
	for j, in := range o.Domain {
		standard := dist.Standardized(in)
		if _, even := standard.(dist.Uniform); even {
			continue
		}
		usual, t := standard.Density(standard.Quantile(0.5)), mat.Col(nil, j, pool)
		in.Coordinate().Standardize(t)
		for i := range t {
			discount(i, standard.Density(t[i])/usual)
		}
	}
	if o.Copula != nil {
		for i, ratio := range (dist.Distribution{Marginals: o.Domain, Copula: o.Copula}).Concordance(pool) {
			discount(i, ratio)
		}
	}
}
