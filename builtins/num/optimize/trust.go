package optimize

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A trustRegion is the neighbourhood of the best run in which local steps are taken. It widens when they gain, and
// narrows when they do not.
type trustRegion struct {
	radius  float64 // as a share of the box's width
	pending []step  // the last batch
}

const (
	firstRadius  = 0.2
	widestRadius = 0.4
	leastRadius  = 1e-7 // below it, steps would change only the rounding of most functions
)

func (r *trustRegion) exhaust() { r.radius = 0 }

func (r *trustRegion) isExhausted() bool { return r.radius < leastRadius }

// adapt takes in the outcome of the pending steps, which are the trials from the given one on.
func (r *trustRegion) adapt(c *campaign, first int) {
	const afterGain, afterLoss = 2, 4 // the radius, over the length of the last step
	const leastKept = 0.7             // of the radius, after a gain
	before := c.ranking(first)
	if before == nil || r.pending == nil {
		return
	}
	centre, best := c.trials[before[0]].u, c.ranking(len(c.trials))[0]
	longest := 0.0 // of the local steps
	for _, s := range r.pending {
		if s.local {
			longest = max(longest, floats.Distance(s.u, centre, math.Inf(1)))
		}
	}
	moved := floats.Distance(c.trials[best].u, centre, math.Inf(1))
	switch {
	case best >= first && r.pending[best-first].local:
		r.radius = min(max(leastKept*r.radius, afterGain*moved), widestRadius)
	case best >= first:
		r.radius = max(r.radius, min(moved, firstRadius))
	case longest > 0: // with more inputs, one loss says less
		r.radius = min(r.radius, afterLoss*longest) * math.Pow(0.5, 1/math.Sqrt(float64(len(centre))))
	}
}

// window returns the region round a point. It has the point's own choices, and at least the next value of each integer.
func (r *trustRegion) window(b *box, centre []float64) window {
	w := b.whole()
	for k, a := range b.axes {
		reach := r.radius
		if a.span == nil {
			reach = 0
		} else if a.count() > 0 {
			reach = max(reach, 1.4/float64(a.count()))
		}
		w.low[k], w.high[k] = w.clamp(k, centre[k]-reach), w.clamp(k, centre[k]+reach)
	}
	return w
}
