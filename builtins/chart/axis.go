package chart

import (
	"fmt"
	"math"
)

// An Axis says how one coordinate is shown.
type Axis struct {
	Label      string
	Log        bool
	Reversed   bool
	Limits     []float64 // none, or the two ends
	Categories []string  // names for the positions 0, 1, ...
	Ticks      []Tick    // nil lets the axis choose
}

// shows reports whether the axis has a place for a value.
func (a Axis) shows(x float64) bool { return math.Abs(x) <= 1e300 && (!a.Log || x >= 1e-300) }

// span returns the ends of the axis that shows the given values, with a margin.
func (a Axis) span(values ...[]float64) (lo, hi float64) {
	if a.Limits != nil {
		return a.Limits[0], a.Limits[1]
	}
	if a.Categories != nil {
		return -0.6, float64(len(a.Categories)) - 0.4
	}
	lo, hi = math.Inf(1), math.Inf(-1)
	for _, list := range values {
		for _, x := range list {
			if a.shows(x) {
				lo, hi = min(lo, x), max(hi, x)
			}
		}
	}
	if lo > hi { // nothing but a reference line along this axis
		lo, hi = 1, 1
	}
	if a.Log {
		lo, hi = math.Log(lo), math.Log(hi)
	}
	margin := 0.04 * (hi - lo)
	switch size := max(-lo, hi); {
	case a.Log && hi-lo < 1e-9:
		margin = math.Ln10
	case size < 1e-290:
		margin = 1
	case hi-lo < 1e-11*size:
		margin = size / 10
	}
	if a.Log {
		return math.Exp(lo - min(margin, 10)), math.Exp(hi + min(margin, 10))
	}
	return lo - margin, hi + margin
}

func (a Axis) check(name string) error {
	if a.Limits != nil && (len(a.Limits) != 2 || !a.shows(a.Limits[0]) || !a.shows(a.Limits[1]) ||
		!(a.Limits[1]-a.Limits[0] > 1e-12*math.Abs(a.Limits[0])+1e-300)) {
		return fmt.Errorf("the limits of %s must be two rising numbers, positive on a log axis, got %v", name, a.Limits)
	}
	return nil
}

// straight returns the coordinate in which the axis is evenly divided.
func (a Axis) straight(x float64) float64 {
	if a.Log {
		return math.Log(x)
	}
	return x
}

// A ruler is an axis whose ends are known.
type ruler struct {
	Axis
	lo, hi        float64
	start, length float64 // in the straight coordinate
}

func newRuler(a Axis, lo, hi float64) ruler {
	r := ruler{Axis: a, lo: lo, hi: hi, start: a.straight(lo), length: a.straight(hi) - a.straight(lo)}
	if a.Reversed {
		r.start += r.length
		r.length = -r.length
	}
	return r
}

// share returns how far along the axis a value is, from 0 to 1. What a log axis cannot show is far below it.
func (r *ruler) share(x float64) float64 {
	if r.Log {
		x = math.Log(max(x, math.SmallestNonzeroFloat64))
	}
	return (x - r.start) / r.length
}

// value is the inverse of share.
func (r *ruler) value(share float64) float64 {
	if r.Log {
		return math.Exp(r.start + share*r.length)
	}
	return r.start + share*r.length
}
