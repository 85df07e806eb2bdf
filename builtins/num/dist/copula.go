package dist

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// A Copula makes inputs depend on each other: their normal scores are jointly normal, with a given correlation.
type Copula struct {
	matrix *mat.SymDense
	factor *mat.TriDense // upper triangular, and matrix = factor' factor
}

// NewCopula returns the Gaussian copula of a correlation matrix, or nil if that is the identity.
func NewCopula(R *mat.Dense) (*Copula, error) {
	const slack = 1e-9 // for a matrix that was computed, and has rounding errors
	d, columns := R.Dims()
	if d != columns {
		return nil, fmt.Errorf("a correlation matrix is square, but this is %d x %d", d, columns)
	}
	c := &Copula{matrix: mat.NewSymDense(d, nil), factor: &mat.TriDense{}}
	independent := true
	for i := range d {
		if !(math.Abs(R.At(i, i)-1) <= slack) {
			return nil, fmt.Errorf("a correlation matrix has 1 on its diagonal, but [%d, %d] is %g", i, i, R.At(i, i))
		}
		c.matrix.SetSym(i, i, 1)
		for j := range i {
			r := R.At(i, j)
			if !(math.Abs(r) < 1) {
				return nil, fmt.Errorf("a correlation is above -1 and below 1, but [%d, %d] is %g", i, j, r)
			}
			if !(math.Abs(r-R.At(j, i)) <= slack) {
				return nil, fmt.Errorf("a correlation matrix is symmetric, but [%d, %d] is %g and [%d, %d] is %g",
					i, j, r, j, i, R.At(j, i))
			}
			c.matrix.SetSym(i, j, r)
			independent = independent && r == 0
		}
	}
	if independent {
		return nil, nil
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(c.matrix) {
		return nil, errors.New("these correlations contradict each other: the matrix is not positive definite")
	}
	cholesky.UTo(c.factor)
	return c, nil
}

// A Distribution is that of inputs which may depend on each other.
type Distribution struct {
	Marginals Joint
	Copula    *Copula // nil for independent inputs
}

// correlate returns the inputs' own normal scores, given independent ones.
func (d Distribution) correlate(Z *mat.Dense) *mat.Dense {
	if d.Copula == nil {
		return mat.DenseCopyOf(Z)
	}
	var scores mat.Dense
	scores.Mul(Z, d.Copula.factor)
	return &scores
}

// AtScores maps rows of independent standard normal numbers to points of the distribution.
func (d Distribution) AtScores(Z *mat.Dense) *mat.Dense {
	X := d.correlate(Z)
	for i := range X.RawMatrix().Rows {
		row := X.RawRowView(i)
		for j, m := range d.Marginals {
			row[j] = AtScore(m, row[j])
		}
	}
	return X
}

// Pullback turns the gradient G of one output at X = AtScores(Z) into its gradient by Z. A discrete input adds nothing.
func (d Distribution) Pullback(Z, X, G *mat.Dense) *mat.Dense {
	pulled := d.correlate(Z)
	for i := range pulled.RawMatrix().Rows {
		row := pulled.RawRowView(i)
		for j, m := range d.Marginals {
			row[j] = G.At(i, j) * slopeAtScore(m, row[j], X.At(i, j))
		}
	}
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
