package dist

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mathext"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// truncNormal is the part of a normal distribution between two ends, either of which may be infinite.
type truncNormal struct {
	normal      Normal
	first, last cut
	mass        float64 // of the normal distribution between them
}

// A cut is an end, its score, and the normal distribution's shares on either side and its standard density there.
type cut struct{ x, z, below, above, density float64 }

func init() {
	Register("truncnormal", Kind{
		Parameters: []string{"mean", "std", "low", "high"},
		OpenEnded:  true,
		New:        func(p []float64) Marginal { return newTruncNormal(Normal{p[0], p[1]}, p[2], p[3]) },
	})
}

func newTruncNormal(normal Normal, low, high float64) truncNormal {
	m := truncNormal{normal: normal}
	m.first, m.last = m.cutAt(low), m.cutAt(high)
	m.mass = m.first.massTo(m.last)
	return m
}

func (m truncNormal) cutAt(x float64) cut {
	c := cut{x: x, z: (x - m.normal.Mean) / m.normal.Std}
	c.below, c.above = normalShares(c.z)
	c.density = Normal{Std: 1}.Density(c.z)
	return c
}

// massTo returns the normal distribution's share from one cut up to another.
func (c cut) massTo(other cut) float64 {
	if c.z > 0 {
		return c.above - other.above
	}
	return other.below - c.below
}

func (m truncNormal) Spec() Spec {
	return Spec{Kind: "truncnormal", Parameters: []float64{m.normal.Mean, m.normal.Std, m.first.x, m.last.x}}
}

func (m truncNormal) Support() (low, high float64) { return m.first.x, m.last.x }
func (m truncNormal) Quantile(u float64) float64   { return m.between(inside(u), 1-inside(u)) }
func (m truncNormal) atScore(z float64) float64    { return m.between(normalShares(z)) }

func (m truncNormal) Check() error {
	const farthest = 30    // standard deviations; the tails of what lies beyond would underflow
	const narrowest = 1e-6 // of a standard deviation; its mass is a difference, and would have few digits
	if err := cmp.Or(Check(m.normal), checkInterval(m.first.x, m.last.x)); err != nil {
		return err
	}
	if max(m.first.z, -m.last.z) > farthest {
		return fmt.Errorf("the bounds (%g, %g) lie over %d standard deviations from the mean; "+
			"the order is mean, std, low, high", m.first.x, m.last.x, farthest)
	}
	if m.last.z-m.first.z < narrowest {
		return fmt.Errorf("the bounds (%g, %g) are so close that the distribution is uniform; give only them",
			m.first.x, m.last.x)
	}
	return nil
}

func (m truncNormal) CDF(x float64) float64 { return share(m.first.massTo(m.cutAt(x)) / m.mass) }

func (m truncNormal) Density(x float64) float64 {
	if x < m.first.x || x > m.last.x {
		return 0
	}
	return m.normal.Density(x) / m.mass
}

// between returns the value with the given shares below and above it. The normal distribution's own shares there are
// means of those at the cuts, in which nothing cancels.
func (m truncNormal) between(below, above float64) float64 {
	if step, near := m.first.step(below * m.mass); near {
		return m.first.x + m.normal.Std*step
	}
	if step, near := m.last.step(-above * m.mass); near {
		return m.last.x + m.normal.Std*step
	}
	lower := above*m.first.below + below*m.last.below
	upper := above*m.first.above + below*m.last.above
	z := mathext.NormalQuantile(max(min(lower, upper), math.SmallestNonzeroFloat64))
	if upper < lower {
		z = -z
	}
	return max(m.first.x, min(m.normal.Mean+m.normal.Std*z, m.last.x))
}

// step returns the change in the score that passes over some mass, and whether it is so small that this Taylor series
// has more of its digits than a difference of scores would.
func (c cut) step(mass float64) (step float64, near bool) {
	const small = 1e-5
	linear := mass / c.density
	return linear * (1 + c.z*linear/2), math.Abs(linear)*(1+math.Abs(c.z)) < small
}

// bulk returns the median, and half the distance between the values at the scores -1 and 1.
func (m truncNormal) bulk() coord.Map {
	return coord.Map{Centre: m.atScore(0), Scale: (m.atScore(1) - m.atScore(-1)) / 2}
}

// standard returns the distribution of the scores of the normal distribution.
func (m truncNormal) standard() truncNormal {
	return newTruncNormal(Normal{Std: 1}, m.first.z, m.last.z)
}

func (m truncNormal) Coordinate() coord.Map {
	bulk := m.standard().bulk()
	if fills(bulk, m.first.z, m.last.z) {
		return coord.Between(m.first.x, m.last.x)
	}
	return coord.Map{Centre: m.normal.Coordinate().At(bulk.Centre), Scale: m.normal.Std * bulk.Scale}
}

func (m truncNormal) Polynomials() ortho.Family { return numerical{m.standard()} }

// discretise is for a standard one. It covers the scores at which the density has not underflowed beside its peak.
func (m truncNormal) discretise(fine bool) (t, w []float64) {
	peak := max(m.first.z, min(0, m.last.z))
	reach := math.Hypot(peak, reachOf(fine))
	coordinate := m.Coordinate()
	ends := []float64{max(m.first.z, -reach), min(m.last.z, reach)}
	coordinate.Standardize(ends)
	density := func(t float64) float64 {
		z := coordinate.At(t)
		return math.Exp((peak - z) * (peak + z) / 2)
	}
	return overInterval(density, ends[0], ends[1], fine)
}
