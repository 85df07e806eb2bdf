package dist

import (
	"fmt"
	"math"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// triangular is the distribution whose density rises in a line from low to its mode, and falls in one to high.
type triangular struct{ low, mode, high float64 }

func init() {
	Register("triangular", Kind{
		Parameters: []string{"low", "mode", "high"},
		New:        func(p []float64) Marginal { return triangular{p[0], p[1], p[2]} },
	})
}

func (m triangular) Spec() Spec {
	return Spec{Kind: "triangular", Parameters: []float64{m.low, m.mode, m.high}}
}

func (m triangular) Support() (low, high float64) { return m.low, m.high }
func (m triangular) Coordinate() coord.Map        { return coord.Between(m.low, m.high) }
func (m triangular) Polynomials() ortho.Family    { return numerical{triangular{-1, 2*m.rising() - 1, 1}} }
func (m triangular) Quantile(u float64) float64   { return m.between(u, 1-u) }
func (m triangular) atScore(z float64) float64    { return m.between(normalShares(z)) }

// rising and falling return the shares below and above the mode.
func (m triangular) rising() float64  { return (m.mode - m.low) / (m.high - m.low) }
func (m triangular) falling() float64 { return (m.high - m.mode) / (m.high - m.low) }

func (m triangular) Check() error {
	if m.low < m.high && (m.mode < m.low || m.mode > m.high) {
		return fmt.Errorf("the mode %g must lie from %g to %g; the order is low, mode, high", m.mode, m.low, m.high)
	}
	return checkInterval(m.low, m.high)
}

// between returns the value with the given shares below and above it. It measures from the nearer end.
func (m triangular) between(below, above float64) float64 {
	if below > above {
		return 0 - triangular{-m.high, -m.mode, -m.low}.between(above, below) // never -0
	}
	width := m.high - m.low
	if below <= m.rising() {
		return m.low + width*math.Sqrt(below*m.rising())
	}
	// This is 1 - sqrt(above falling), without the cancellation.
	return m.low + width*(below+above*m.rising())/(1+math.Sqrt(above*m.falling()))
}

func (m triangular) CDF(x float64) float64 {
	switch {
	case x <= m.low:
		return 0
	case x >= m.high:
		return 1
	case x <= m.mode:
		return m.Density(x) * (x - m.low) / 2
	}
	return m.rising() + (m.Density(m.mode)+m.Density(x))*(x-m.mode)/2
}

func (m triangular) Density(x float64) float64 {
	peak := 2 / (m.high - m.low)
	switch {
	case x < m.low || x > m.high:
		return 0
	case x < m.mode:
		return peak * (x - m.low) / (m.mode - m.low)
	case x > m.mode:
		return peak * (m.high - x) / (m.high - m.mode)
	}
	return peak
}

func (m triangular) discretise(fine bool) (t, w []float64) {
	for _, side := range [][2]float64{{m.low, m.mode}, {m.mode, m.high}} {
		if side[0] < side[1] {
			nodes, weights := overInterval(m.Density, side[0], side[1], fine)
			t, w = append(t, nodes...), append(w, weights...)
		}
	}
	return t, w
}
