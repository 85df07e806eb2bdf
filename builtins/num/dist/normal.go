package dist

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// Normal is the normal distribution.
type Normal struct{ Mean, Std float64 }

func init() {
	Register("normal", Kind{
		Parameters: []string{"mean", "std"},
		New:        func(p []float64) Marginal { return Normal{p[0], p[1]} },
	})
}

func (m Normal) Spec() Spec                   { return Spec{Kind: "normal", Parameters: []float64{m.Mean, m.Std}} }
func (m Normal) Support() (low, high float64) { return math.Inf(-1), math.Inf(1) }
func (m Normal) Coordinate() coord.Map        { return coord.Map{Centre: m.Mean, Scale: m.Std} }
func (m Normal) Polynomials() ortho.Family    { return ortho.Hermite{} }
func (m Normal) CDF(x float64) float64        { return distuv.Normal{Mu: m.Mean, Sigma: m.Std}.CDF(x) }
func (m Normal) Density(x float64) float64    { return distuv.Normal{Mu: m.Mean, Sigma: m.Std}.Prob(x) }

func (m Normal) Check() error { return checkPositive("the standard deviation", m.Std) }

func (m Normal) Quantile(u float64) float64 { return m.Coordinate().At(scoreOf(u)) }
