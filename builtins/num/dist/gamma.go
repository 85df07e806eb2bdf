package dist

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mathext"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// gamma is the distribution whose density is in proportion to x^(shape-1) exp(-x/scale).
type gamma struct {
	shape, scale float64
	logarithms   *inverse
}

// The shapes of gamma and beta distributions, within which their incomplete functions are accurate.
const leastShape, greatestShape = 1e-3, 1e5

// underflow is a logarithm below which a number is about to underflow. A small shape has much of its mass there.
const underflow = -600

func init() {
	Register("gamma", Kind{
		Parameters: []string{"shape", "scale"},
		New:        func(p []float64) Marginal { return gamma{p[0], p[1], inverseOf(logGamma{p[0]})} },
	})
}

func (m gamma) Spec() Spec                   { return Spec{Kind: "gamma", Parameters: []float64{m.shape, m.scale}} }
func (m gamma) Support() (low, high float64) { return 0, math.Inf(1) }
func (m gamma) Polynomials() ortho.Family    { return ortho.Laguerre{Shape: m.shape} }
func (m gamma) Quantile(u float64) float64   { return m.atScore(scoreOf(u)) }
func (m gamma) atScore(z float64) float64    { return m.scale * math.Exp(m.logarithms.atScore(z)) }

func (m gamma) Check() error {
	return cmp.Or(checkShape("the shape", m.shape, leastShape), checkPositive("the scale", m.scale))
}

func (m gamma) Coordinate() coord.Map {
	return coord.Map{Centre: m.shape * m.scale, Scale: math.Sqrt(m.shape) * m.scale}
}

func (m gamma) CDF(x float64) float64 {
	below, _ := logGamma{m.shape}.shares(math.Log(max(x, 0) / m.scale))
	return below
}

func (m gamma) Density(x float64) float64 {
	if x < 0 || math.IsInf(x, 1) {
		return 0
	}
	x /= m.scale
	return math.Exp(logPower(x, m.shape-1)-x-logOfGamma(m.shape)) / m.scale
}

// logGamma is the distribution of the logarithm of a gamma variable with scale 1.
type logGamma struct{ shape float64 }

func (d logGamma) shares(y float64) (below, above float64) {
	if y < underflow { // the first term of the series
		logarithm := d.shape*y - logOfGamma(d.shape+1)
		return math.Exp(logarithm), -math.Expm1(logarithm)
	}
	x := math.Exp(y)
	if x < d.shape {
		below = mathext.GammaIncReg(d.shape, x)
		return below, 1 - below
	}
	above = mathext.GammaIncRegComp(d.shape, x)
	return 1 - above, above
}

func logOfGamma(x float64) float64 {
	logarithm, _ := math.Lgamma(x)
	return logarithm
}

// logPower returns the logarithm of x^power, where 0^0 is 1.
func logPower(x, power float64) float64 {
	if power == 0 {
		return 0
	}
	return power * math.Log(x)
}
