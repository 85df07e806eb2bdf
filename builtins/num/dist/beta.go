package dist

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mathext"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// beta is the distribution whose density is in proportion to (x-low)^(a-1) (high-x)^(b-1).
type beta struct {
	a, b, low, high float64
	logits          *inverse
}

func init() {
	Register("beta", Kind{
		Parameters: []string{"a", "b", "low", "high"},
		New: func(p []float64) Marginal {
			return beta{p[0], p[1], p[2], p[3], inverseOf(logitBeta{p[0], p[1]})}
		},
	})
}

func (m beta) Spec() Spec { return Spec{Kind: "beta", Parameters: []float64{m.a, m.b, m.low, m.high}} }

func (m beta) Support() (low, high float64) { return m.low, m.high }
func (m beta) Quantile(u float64) float64   { return m.atScore(scoreOf(u)) }

func (m beta) Check() error {
	return cmp.Or(checkShape("a", m.a, leastShape), checkShape("b", m.b, leastShape), checkInterval(m.low, m.high))
}

// bulk returns the mean and the standard deviation on [-1, 1].
func (m beta) bulk() coord.Map {
	jacobi := ortho.Jacobi{A: m.a, B: m.b}
	mean, _ := jacobi.Recurrence(0)
	_, deviation := jacobi.Recurrence(1)
	return coord.Map{Centre: mean, Scale: deviation}
}

func (m beta) Coordinate() coord.Map {
	box, bulk := coord.Between(m.low, m.high), m.bulk()
	if fills(bulk, -1, 1) {
		return box
	}
	return coord.Map{Centre: box.At(bulk.Centre), Scale: box.Scale * bulk.Scale}
}

func (m beta) Polynomials() ortho.Family {
	jacobi, bulk := ortho.Jacobi{A: m.a, B: m.b}, m.bulk()
	if fills(bulk, -1, 1) {
		return jacobi
	}
	return ortho.Rescaled{Family: jacobi, Centre: bulk.Centre, Scale: bulk.Scale}
}

func (m beta) atScore(z float64) float64 {
	y := m.logits.atScore(z)
	fromEnd := (m.high - m.low) / (1 + math.Exp(math.Abs(y)))
	if y < 0 {
		return m.low + fromEnd
	}
	return m.high - fromEnd
}

func (m beta) CDF(x float64) float64 {
	below, _ := logitBeta{m.a, m.b}.shares(math.Log(max(x-m.low, 0) / max(m.high-x, 0)))
	return below
}

func (m beta) Density(x float64) float64 {
	if x < m.low || x > m.high {
		return 0
	}
	width := m.high - m.low
	logarithm := logPower((x-m.low)/width, m.a-1) + logPower((m.high-x)/width, m.b-1)
	return math.Exp(logarithm-mathext.Lbeta(m.a, m.b)) / width
}

// logitBeta is the distribution of log(x / (1-x)) for a beta variable on [0, 1].
type logitBeta struct{ a, b float64 }

func (d logitBeta) shares(y float64) (below, above float64) {
	if y > 0 {
		above, below = logitBeta{d.b, d.a}.shares(-y)
		return below, above
	}
	if y < underflow { // the first term of the series
		logarithm := d.a*y - math.Log(d.a) - mathext.Lbeta(d.a, d.b)
		return math.Exp(logarithm), -math.Expm1(logarithm)
	}
	x := 1 / (1 + math.Exp(-y))
	below = mathext.RegIncBeta(d.a, d.b, x)
	if 1-below >= x { // of the two subtractions from 1, this loses fewer digits
		return below, 1 - below
	}
	return below, mathext.RegIncBeta(d.b, d.a, 1-x)
}
