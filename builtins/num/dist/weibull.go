package dist

import (
	"cmp"
	"math"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// weibull is the distribution that exceeds x with the probability exp(-(x/scale)^shape).
type weibull struct{ shape, scale float64 }

func init() {
	Register("weibull", Kind{
		Parameters: []string{"shape", "scale"},
		New:        func(p []float64) Marginal { return weibull{p[0], p[1]} },
	})
}

func (m weibull) Spec() Spec                   { return Spec{Kind: "weibull", Parameters: []float64{m.shape, m.scale}} }
func (m weibull) Support() (low, high float64) { return 0, math.Inf(1) }
func (m weibull) Polynomials() ortho.Family    { return numerical{weibull{m.shape, 1}} }
func (m weibull) CDF(x float64) float64        { return -math.Expm1(-math.Pow(max(x, 0)/m.scale, m.shape)) }
func (m weibull) Quantile(u float64) float64   { return m.ofExponential(-math.Log1p(-inside(u))) }
func (m weibull) atScore(z float64) float64    { return m.ofExponential(exponentialAtScore(z)) }

func (m weibull) ofExponential(e float64) float64 { return m.scale * math.Exp(math.Log(e)/m.shape) }

func (m weibull) discretise(fine bool) (t, w []float64) { return overScores(m, fine) }

func (m weibull) Check() error {
	const least = 0.05 // at which the standard deviation is 1e23 times the scale
	return cmp.Or(checkShape("the shape", m.shape, least), checkPositive("the scale", m.scale))
}

// Coordinate implements Marginal, by the mean and the standard deviation.
func (m weibull) Coordinate() coord.Map {
	first, second := logOfGamma(1+1/m.shape), logOfGamma(1+2/m.shape)
	mean := m.scale * math.Exp(first)
	return coord.Map{Centre: mean, Scale: mean * math.Sqrt(math.Expm1(second-2*first))}
}

func (m weibull) Density(x float64) float64 {
	if x < 0 || math.IsInf(x, 1) {
		return 0
	}
	x /= m.scale
	return m.shape / m.scale * math.Exp(logPower(x, m.shape-1)-math.Pow(x, m.shape))
}
