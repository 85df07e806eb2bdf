package dist

import (
	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// Uniform is the uniform distribution on an interval.
type Uniform struct{ Low, High float64 }

func init() {
	Register("uniform", Kind{
		Parameters: []string{"low", "high"},
		New:        func(p []float64) Marginal { return Uniform{p[0], p[1]} },
	})
}

func (m Uniform) Spec() Spec                   { return Spec{Kind: "uniform", Parameters: []float64{m.Low, m.High}} }
func (m Uniform) Check() error                 { return checkInterval(m.Low, m.High) }
func (m Uniform) Support() (low, high float64) { return m.Low, m.High }
func (m Uniform) Coordinate() coord.Map        { return coord.Between(m.Low, m.High) }
func (m Uniform) Polynomials() ortho.Family    { return ortho.Legendre{} }
func (m Uniform) CDF(x float64) float64        { return share((x - m.Low) / (m.High - m.Low)) }
func (m Uniform) Quantile(u float64) float64   { return min(m.Low+(m.High-m.Low)*u, m.High) }

func (m Uniform) Density(x float64) float64 {
	if x < m.Low || x > m.High {
		return 0
	}
	return 1 / (m.High - m.Low)
}
