package dist

import (
	"math"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// LogNormal is the distribution whose logarithm is normal, with this mean and standard deviation.
type LogNormal struct{ Mean, Std float64 }

func init() {
	Register("lognormal", Kind{
		Parameters: []string{"mean", "std"},
		New:        func(p []float64) Marginal { return LogNormal{p[0], p[1]} },
	})
}

func (m LogNormal) Spec() Spec { return Spec{Kind: "lognormal", Parameters: []float64{m.Mean, m.Std}} }

func (m LogNormal) Check() error                 { return Normal(m).Check() }
func (m LogNormal) Support() (low, high float64) { return 0, math.Inf(1) }
func (m LogNormal) Coordinate() coord.Map        { return coord.Map{Log: true, Centre: m.Mean, Scale: m.Std} }
func (m LogNormal) Polynomials() ortho.Family    { return ortho.Hermite{} }
func (m LogNormal) CDF(x float64) float64        { return Normal(m).CDF(math.Log(max(x, 0))) }
func (m LogNormal) Quantile(u float64) float64   { return math.Exp(Normal(m).Quantile(u)) }

func (m LogNormal) Density(x float64) float64 {
	if x <= 0 {
		return 0
	}
	return Normal(m).Density(math.Log(x)) / x
}
