package region

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/simd"
)

var unitNormal = dist.Normal{Std: 1}

// A coupling is some inputs that depend on each other through a Gaussian copula.
type coupling struct {
	copula      *dist.Copula
	correlation *mat.Dense
	atScore     []func(z float64) float64 // of each input
}

// newCoupling returns that of some inputs of a distribution. own returns the quantile function that takes
// the place of an input's marginal, or nil if none does.
func newCoupling(d dist.Distribution, inputs []int, own func(j int) func(u float64) float64) *coupling {
	c := &coupling{copula: d.Copula.Among(inputs)}
	c.correlation = c.copula.Matrix()
	for _, j := range inputs {
		atScore := func(z float64) float64 { return dist.AtScore(d.Marginals[j], z) }
		if quantile := own(j); quantile != nil {
			atScore = func(z float64) float64 { return quantile(unitNormal.CDF(z)) }
		}
		c.atScore = append(c.atScore, atScore)
	}
	return c
}

// scores returns those of the inputs, given a uniform number for each.
func (c *coupling) scores(u []float64) []float64 {
	z := make([]float64, len(u))
	for at := range z {
		z[at] = unitNormal.Quantile(u[at])
	}
	c.copula.Correlate(z)
	return z
}

func (c *coupling) values(scores []float64) []float64 {
	x := make([]float64, len(scores))
	for at, z := range scores {
		x[at] = c.atScore[at](z)
	}
	return x
}

// path is Group.Path. Its fresh draws are exact: normal scores, moved along their regression on the shared ones.
func (c *coupling) path(u, v []float64, order []int) [][]float64 {
	target, z := c.scores(u), c.scores(v)
	left := mat.DenseCopyOf(c.correlation) // the covariance, given the shared inputs
	path := [][]float64{c.values(z)}
	for k, at := range order {
		gap, variance := target[at]-z[at], left.At(at, at)
		for _, other := range order[k+1:] {
			slope := left.At(other, at) / variance
			z[other] += slope * gap
			simd.Axpy(left.RawRowView(other), left.RawRowView(at), -slope)
		}
		z[at] = target[at]
		path = append(path, c.values(z))
	}
	return path
}

// coupled returns points of the unit cube whose coordinates have the region's copula, given independent ones.
func (r *Region) coupled(U *mat.Dense) *mat.Dense {
	if r.Copula == nil {
		return U
	}
	V, d := mat.DenseCopyOf(U), len(r.Inputs)
	inputs := V.Slice(0, V.RawMatrix().Rows, 0, d).(*mat.Dense)
	for j := range d {
		for i := 0; r.Copula.Couples(j) && i < V.RawMatrix().Rows; i++ {
			inputs.Set(i, j, unitNormal.Quantile(U.At(i, j)))
		}
	}
	dist.Distribution{Marginals: slices.Repeat(dist.Joint{dist.Uniform{High: 1}}, d), Copula: r.Copula}.Couple(inputs)
	return V
}

// followed returns the relations that the region's points keep to. A correlation that was given overrules one.
func (r *Region) followed() []*Relation {
	return slices.DeleteFunc(slices.Clone(r.Relations), r.overruled)
}

func (r *Region) overruled(relation *Relation) bool { return r.Copula.Couples(relation.Input) }
