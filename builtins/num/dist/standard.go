package dist

import (
	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// fills reports whether a bulk, with its centre and its spread, takes up enough of an interval for the coordinate to
// span that. Otherwise models would see all the points in a speck of [-1, 1].
func fills(bulk coord.Map, low, high float64) bool {
	const widest = 10 // spreads
	return high-low <= widest*bulk.Scale
}

// Boxed reports whether a marginal's standard coordinate spans [-1, 1]. Any other has a spread of about 1.
func Boxed(m Marginal) bool {
	low, high := m.Support()
	coordinate := m.Coordinate()
	return Bounded(m) && (Count(m) > 0 || coordinate.Log || coordinate == coord.Between(low, high))
}

// Standardized returns the distribution of a marginal's standard coordinate. A discrete or a Chebyshev one, which says
// where runs are made in a box, gives the uniform distribution.
func Standardized(m Marginal) Marginal {
	switch m.Polynomials().(type) {
	case ortho.Legendre, ortho.Chebyshev, ortho.Gram:
		return Uniform{-1, 1}
	case ortho.Hermite:
		return Normal{Std: 1}
	}
	return standardized{m, m.Coordinate()}
}

type standardized struct {
	of         Marginal
	coordinate coord.Map
}

func (m standardized) Spec() Spec {
	spec := m.of.Spec()
	spec.Standard = true
	return spec
}

func (m standardized) Check() error               { return m.of.Check() }
func (m standardized) Coordinate() coord.Map      { return coord.Identity }
func (m standardized) Polynomials() ortho.Family  { return m.of.Polynomials() }
func (m standardized) CDF(t float64) float64      { return m.of.CDF(m.coordinate.At(t)) }
func (m standardized) Quantile(u float64) float64 { return m.standardize(m.of.Quantile(u)) }

func (m standardized) Support() (low, high float64) {
	low, high = m.of.Support()
	return m.standardize(low), m.standardize(high)
}

func (m standardized) Density(t float64) float64 {
	x := m.coordinate.At(t)
	return m.of.Density(x) / m.coordinate.Slope(x)
}

func (m standardized) standardize(x float64) float64 {
	t := []float64{x}
	m.coordinate.Standardize(t)
	return t[0]
}
