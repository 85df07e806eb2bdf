package dist

import (
	"fmt"
	"math"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// Integer is the uniform distribution on the whole numbers from Low to High.
type Integer struct{ Low, High float64 }

func init() {
	Register("integer", Kind{
		Parameters: []string{"low", "high"},
		New:        func(p []float64) Marginal { return Integer{p[0], p[1]} },
	})
}

func (m Integer) Spec() Spec                   { return Spec{Kind: "integer", Parameters: []float64{m.Low, m.High}} }
func (m Integer) Support() (low, high float64) { return m.Low, m.High }
func (m Integer) Coordinate() coord.Map        { return coord.Between(m.Low, m.High) }
func (m Integer) Polynomials() ortho.Family    { return ortho.Gram{Points: m.Count()} }
func (m Integer) Count() int                   { return int(m.High-m.Low) + 1 }

func (m Integer) Check() error {
	if m.Low != math.Trunc(m.Low) || m.High != math.Trunc(m.High) || max(-m.Low, m.High) > 1<<52 {
		return fmt.Errorf("the bounds of an integer must be whole numbers, got (%g, %g)", m.Low, m.High)
	}
	return checkInterval(m.Low, m.High)
}

func (m Integer) CDF(x float64) float64 {
	return share((math.Floor(x) - m.Low + 1) / float64(m.Count()))
}

func (m Integer) Quantile(u float64) float64 {
	return min(m.Low+math.Floor(u*float64(m.Count())), m.High)
}

// Density returns the probability of x.
func (m Integer) Density(x float64) float64 {
	if x < m.Low || x > m.High || x != math.Trunc(x) {
		return 0
	}
	return 1 / float64(m.Count())
}

// Count returns the number of values of a marginal on whole numbers, and 0 for a continuous one.
func Count(m Marginal) int {
	if discrete, ok := m.(interface{ Count() int }); ok {
		return discrete.Count()
	}
	return 0
}

// Values returns those of a marginal on whole numbers, ascending.
func Values(m Marginal) []float64 {
	low, _ := m.Support()
	values := make([]float64, Count(m))
	for k := range values {
		values[k] = low + float64(k)
	}
	return values
}

// CheckValue returns an error if a marginal is on whole numbers and x is not one of them. Its text follows the
// input's name.
func CheckValue(m Marginal, x float64) error {
	if Count(m) == 0 || m.Density(x) > 0 {
		return nil
	}
	low, high := m.Support()
	if category, is := m.(Category); is {
		return fmt.Errorf("is %g, which is not the position, from 0 to %.0f, of one of the names %s; "+
			"arrays hold positions, and tables hold names", x, high, category.Listing())
	}
	return fmt.Errorf("is %v, which is not a whole number from %.0f to %.0f", x, low, high)
}
