package dist

import (
	"math"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// gumbel is the distribution of maxima, which lie below x with the probability exp(-exp(-(x-location)/scale)).
type gumbel struct{ location, scale float64 }

func init() {
	Register("gumbel", Kind{
		Parameters: []string{"location", "scale"},
		New:        func(p []float64) Marginal { return gumbel{p[0], p[1]} },
	})
}

func (m gumbel) Spec() Spec { return Spec{Kind: "gumbel", Parameters: []float64{m.location, m.scale}} }

func (m gumbel) Check() error                 { return checkPositive("the scale", m.scale) }
func (m gumbel) Support() (low, high float64) { return math.Inf(-1), math.Inf(1) }
func (m gumbel) Polynomials() ortho.Family    { return numerical{gumbel{0, 1}} }
func (m gumbel) CDF(x float64) float64        { return math.Exp(-math.Exp((m.location - x) / m.scale)) }
func (m gumbel) Quantile(u float64) float64   { return m.ofExponential(-math.Log(inside(u))) }
func (m gumbel) atScore(z float64) float64    { return m.ofExponential(exponentialAtScore(-z)) }

func (m gumbel) ofExponential(e float64) float64 { return m.location - m.scale*math.Log(e) }

func (m gumbel) discretise(fine bool) (t, w []float64) { return overScores(m, fine) }

// Coordinate implements Marginal, by the mean and the standard deviation.
func (m gumbel) Coordinate() coord.Map {
	const euler = 0.57721566490153286
	return coord.Map{Centre: m.location + euler*m.scale, Scale: m.scale * math.Pi / math.Sqrt(6)}
}

func (m gumbel) Density(x float64) float64 {
	if math.IsInf(x, 0) {
		return 0
	}
	y := (m.location - x) / m.scale
	return math.Exp(y-math.Exp(y)) / m.scale
}
