package dist

import (
	"math"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// Arcsine is the distribution of Chebyshev points on an interval, which crowds the ends.
type Arcsine struct{ Low, High float64 }

func init() {
	Register("chebyshev", Kind{
		Parameters: []string{"low", "high"},
		New:        func(p []float64) Marginal { return Arcsine{p[0], p[1]} },
	})
}

func (m Arcsine) Spec() Spec                   { return Spec{Kind: "chebyshev", Parameters: []float64{m.Low, m.High}} }
func (m Arcsine) Check() error                 { return checkInterval(m.Low, m.High) }
func (m Arcsine) Support() (low, high float64) { return m.Low, m.High }
func (m Arcsine) Coordinate() coord.Map        { return coord.Between(m.Low, m.High) }
func (m Arcsine) Polynomials() ortho.Family    { return ortho.Chebyshev{} }
func (m Arcsine) Quantile(u float64) float64   { return At(m, -math.Cos(math.Pi*u)) }

func (m Arcsine) CDF(x float64) float64 {
	return 2 / math.Pi * math.Asin(math.Sqrt(Uniform(m).CDF(x)))
}

func (m Arcsine) Density(x float64) float64 {
	if x < m.Low || x > m.High {
		return 0
	}
	return 1 / (math.Pi * math.Sqrt((x-m.Low)*(m.High-x)))
}
