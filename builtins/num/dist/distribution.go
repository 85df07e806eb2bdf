package dist

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/par"
)

// A Distribution is that of inputs which may depend on each other.
type Distribution struct {
	Marginals Joint
	Copula    *Copula // nil for independent inputs
}

// inRows calls visit on each row of X, in parallel blocks.
func inRows(X *mat.Dense, visit func(i int, row []float64)) {
	const blockValues = 1 << 12 // about 100 microseconds of work
	rows, columns := X.Dims()
	par.Ranges(rows, max(1, blockValues/columns), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			visit(i, X.RawRowView(i))
		}
	})
}

// AtScores maps rows of independent standard normal numbers to points of the distribution.
func (d Distribution) AtScores(Z *mat.Dense) *mat.Dense {
	X := mat.DenseCopyOf(Z)
	inRows(X, func(_ int, row []float64) {
		d.Copula.Correlate(row)
		for j, m := range d.Marginals {
			row[j] = AtScore(m, row[j])
		}
	})
	return X
}

// Independent returns the domain whose points Couple takes: standard normal for a coupled input, and its own for any
// other. A design or a rule for that domain thereby becomes one for the distribution.
func (d Distribution) Independent() Joint {
	dom := slices.Clone(d.Marginals)
	for j := range dom {
		if d.Copula.Couples(j) {
			dom[j] = Normal{Std: 1}
		}
	}
	return dom
}

// Couple turns points of the Independent domain into points of the distribution, in place.
func (d Distribution) Couple(X *mat.Dense) {
	if d.Copula == nil {
		return
	}
	inRows(X, func(_ int, row []float64) {
		d.Copula.Correlate(row)
		for j, m := range d.Marginals {
			if d.Copula.Couples(j) {
				row[j] = AtScore(m, row[j])
			}
		}
	})
}

// Pullback turns the gradient G of one output at X = AtScores(Z) into its gradient by Z. A discrete input adds nothing.
func (d Distribution) Pullback(Z, X, G *mat.Dense) *mat.Dense {
	pulled := mat.DenseCopyOf(Z)
	inRows(pulled, func(i int, row []float64) {
		d.Copula.Correlate(row)
		for j, m := range d.Marginals {
			row[j] = G.At(i, j) * slopeAtScore(m, row[j], X.At(i, j))
		}
	})
	if d.Copula == nil {
		return pulled
	}
	var byIndependent mat.Dense
	byIndependent.Mul(pulled, d.Copula.factor.T())
	return &byIndependent
}

// slopeAtScore returns the derivative of x = AtScore(m, z).
func slopeAtScore(m Marginal, z, x float64) float64 {
	density := m.Density(x)
	if Count(m) > 0 || density == 0 {
		return 0
	}
	return Normal{Std: 1}.Density(z) / density
}
