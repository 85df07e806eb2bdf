package dist

import (
	"math"
	"sync/atomic"
)

// A tailed distribution has the whole line as its support, and no quantiles in closed form. It must be comparable.
type tailed interface {
	// shares returns those below and above y, each to full precision.
	shares(y float64) (below, above float64)
}

// Panels of scores cover all but 1e-32 of a distribution.
const (
	panelWidth    = 0.5
	panelsPerSide = 24
	panelTerms    = 12
)

// An inverse finds the values of a distribution from normal scores. Solving for one takes many microseconds, so it
// interpolates them by a Chebyshev series on each panel, which it works out when it first needs it.
type inverse struct {
	of     tailed
	panels [2 * panelsPerSide]atomic.Pointer[panel]
}

type panel struct {
	coefficients [panelTerms]float64
	converged    bool
	halves       *[2]*panel // take its place where a small shape gives the values a sharp bend
}

var inverses memo[tailed, *inverse]

func inverseOf(d tailed) *inverse {
	return inverses.get(d, func(d tailed) *inverse { return &inverse{of: d} })
}

func (v *inverse) atScore(z float64) float64 {
	place := z / panelWidth
	if !(math.Abs(place) < panelsPerSide) {
		return v.solve(z)
	}
	start := math.Floor(place)
	slot := &v.panels[int(start)+panelsPerSide]
	p := slot.Load()
	if p == nil {
		p = v.interpolate(start*panelWidth, panelWidth)
		slot.Store(p)
	}
	t := 2*(place-start) - 1
	for p.halves != nil {
		if t < 0 {
			p, t = p.halves[0], 2*t+1
		} else {
			p, t = p.halves[1], 2*t-1
		}
	}
	if !p.converged {
		return v.solve(z)
	}
	var next, afterNext float64 // of Clenshaw's recurrence
	for k := panelTerms - 1; k > 0; k-- {
		next, afterNext = 2*t*next+(p.coefficients[k]-afterNext), next
	}
	return t*next - afterNext + p.coefficients[0]/2
}

// interpolate returns the panel that starts at a score.
func (v *inverse) interpolate(start, width float64) *panel {
	const tolerance = 1e-11           // just above the noise of the incomplete gamma and beta functions at large shapes
	const narrowest = panelWidth / 64 // bounds the work, should noise never let a series converge
	p := &panel{}
	c := &p.coefficients
	for i := range panelTerms {
		angle := math.Pi * (float64(i) + 0.5) / panelTerms
		y := v.solve(start + width*(1+math.Cos(angle))/2)
		for k := range c {
			c[k] += 2 * y * math.Cos(float64(k)*angle) / panelTerms
		}
	}
	p.converged = math.Abs(c[panelTerms-2])+math.Abs(c[panelTerms-1]) <= tolerance*max(1, math.Abs(c[0]))
	if half := width / 2; !p.converged && half >= narrowest {
		p.halves = &[2]*panel{v.interpolate(start, half), v.interpolate(start+half, half)}
	}
	return p
}

// solve finds the value at a score by bisection, on the share of the nearer tail.
func (v *inverse) solve(z float64) float64 {
	const precision = 0x1p-52
	if math.IsNaN(z) {
		return z
	}
	wantBelow, wantAbove := normalShares(z)
	tooLow := func(y float64) bool {
		below, above := v.of.shares(y)
		if z < 0 {
			return below < wantBelow
		}
		return above > wantAbove
	}
	low, high := -1.0, 1.0
	for !tooLow(low) && low > -math.MaxFloat32 {
		low, high = 2*low, low
	}
	for tooLow(high) && high < math.MaxFloat32 {
		low, high = high, 2*high
	}
	for high-low > precision*max(1, -low, high) {
		if middle := (low + high) / 2; tooLow(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return (low + high) / 2
}
