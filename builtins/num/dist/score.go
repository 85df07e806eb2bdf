package dist

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"ersatz/builtins/num/ortho"
)

// farthestScore is about where the tail of the standard normal underflows.
const farthestScore = 37

// A scored marginal finds its values from normal scores. A quantile cannot reach far into the upper tail, since a share
// near 1 has too few digits.
type scored interface {
	atScore(z float64) float64
}

// AtScore returns the value below which as much of a marginal lies as of the standard normal below z.
func AtScore(m Marginal, z float64) float64 {
	if s, ok := m.(scored); ok {
		return s.atScore(max(-farthestScore, min(z, farthestScore)))
	}
	if m.Polynomials() == (ortho.Hermite{}) { // the score is its coordinate, which is exact far into the tails
		return At(m, z)
	}
	return m.Quantile(min(normalBelow(z), math.Nextafter(1, 0)))
}

// scoreOf returns the normal score of a share. It is finite even for 0 and 1.
func scoreOf(u float64) float64 { return mathext.NormalQuantile(inside(u)) }

// inside moves a share of 0 or 1, whose quantile may be infinite, by half the spacing of random draws.
func inside(u float64) float64 {
	if u <= 0 {
		return 0x1p-54
	}
	return min(u, math.Nextafter(1, 0))
}

// normalBelow returns the share of the standard normal below z.
func normalBelow(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }

// normalShares returns the shares below and above z, each to full precision.
func normalShares(z float64) (below, above float64) {
	tail := normalBelow(-math.Abs(z))
	if z < 0 {
		return tail, 1 - tail
	}
	return 1 - tail, tail
}

// exponentialAtScore is AtScore for the standard exponential distribution.
func exponentialAtScore(z float64) float64 {
	below, above := normalShares(z)
	if z < 0 {
		return -math.Log1p(-below)
	}
	return -math.Log(above)
}
