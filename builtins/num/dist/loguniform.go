package dist

import (
	"fmt"
	"math"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// LogUniform is the distribution on an interval whose logarithm is uniform.
type LogUniform struct{ Low, High float64 }

func init() {
	Register("loguniform", Kind{
		Parameters: []string{"low", "high"},
		New:        func(p []float64) Marginal { return LogUniform{p[0], p[1]} },
	})
}

func (m LogUniform) Spec() Spec {
	return Spec{Kind: "loguniform", Parameters: []float64{m.Low, m.High}}
}

func (m LogUniform) Support() (low, high float64) { return m.Low, m.High }
func (m LogUniform) Coordinate() coord.Map        { return coord.LogBetween(m.Low, m.High) }
func (m LogUniform) Polynomials() ortho.Family    { return ortho.Legendre{} }
func (m LogUniform) Quantile(u float64) float64   { return At(m, 2*u-1) }
func (m LogUniform) logWidth() float64            { return math.Log(m.High) - math.Log(m.Low) }

func (m LogUniform) Check() error {
	if m.Low <= 0 && m.Low < m.High {
		return fmt.Errorf("log-uniform bounds must be positive, got %g", m.Low)
	}
	return checkInterval(m.Low, m.High)
}

func (m LogUniform) CDF(x float64) float64 {
	return share((math.Log(max(x, m.Low)) - math.Log(m.Low)) / m.logWidth())
}

func (m LogUniform) Density(x float64) float64 {
	if x < m.Low || x > m.High {
		return 0
	}
	return 1 / (x * m.logWidth())
}
