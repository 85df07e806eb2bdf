package optimize

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/model"
)

// A precision says how far a descent goes.
type precision struct {
	gain       float64 // it ends at steps that gain less than this share of what all before them did
	steps      int     // or after so many, in one round
	rounds     int     // of the multipliers
	neighbours int     // how many discrete neighbours get a descent of their own
	agreement  float64 // the relative spread of values at which a population has converged
}

var (
	quickly = precision{gain: 1e-5, steps: 40, rounds: 6, neighbours: 2}
	roughly = precision{gain: 1e-6, steps: 60, rounds: 7, neighbours: 8, agreement: 1e-3}
	exactly = precision{gain: 0, steps: 5000, rounds: 25, neighbours: 24, agreement: 1e-6}
)

// A descent moves the continuous axes of a trial to a local minimum, by the augmented Lagrangian method: it minimises
//
//	f + penalty/2 sum max(0, g + multiplier/penalty)^2
//
// within the window, and then corrects the multipliers (Nocedal and Wright, chapter 17).
type descent struct {
	axes        []int
	ask         func(*request) bool
	units       []float64 // of the criteria, in which the constraints are about distances
	multipliers []float64 // by criterion
	penalty     float64

	at, reached trial // the last point, and the best
}

// margin is by how much a descent aims inside the constraints, since it approaches them from outside.
const margin = 1e-10

// errStopped ends a descent whose requests are no longer served.
var errStopped = errors.New("the search has stopped")

// descendFrom returns the best trial that a descent from a start meets. It has each request served by ask.
func descendFrom(s *search, start trial, p precision, ask func(*request) bool) (trial, error) {
	const firstPenalty, growth, mostPenalty = 100, 10, 1e10
	d := &descent{axes: s.box.continuous, ask: ask, penalty: firstPenalty, at: start, reached: start}
	if d.axes == nil || start.failed() {
		return start, nil
	}
	if err := d.chooseUnits(s.scales); err != nil {
		return start, err
	}
	within := window{model.Pick(s.window.low, d.axes), model.Pick(s.window.high, d.axes)}
	for round, before := 0, math.Inf(1); round < p.rounds && d.penalty <= mostPenalty; round++ {
		if err := quasiNewton(d, model.Pick(d.at.u, d.axes), within, p); err != nil {
			return start, err
		}
		miss := d.correctMultipliers()
		if miss <= margin {
			break
		}
		if miss > before/4 {
			d.penalty *= growth
		}
		before = miss
	}
	return d.reached, nil
}

// chooseUnits takes the length of each criterion's gradient, unless that is far below its scale.
func (d *descent) chooseUnits(scales []float64) error {
	const least = 1e-3
	slopes, err := d.slopes()
	for i, scale := range scales {
		d.units = append(d.units, least*scale)
		if i < len(slopes) {
			d.units[i] = max(d.units[i], floats.Norm(slopes[i], 2))
		}
	}
	d.multipliers = make([]float64, len(scales))
	return err
}

// slopes returns those of all criteria at the last point.
func (d *descent) slopes() ([][]float64, error) {
	r := &request{u: d.at.u, wantsSlopes: true}
	if !d.ask(r) {
		return nil, errStopped
	}
	return r.slopes[:min(len(r.slopes), len(d.at.values))], nil
}

// pull returns the multiplier that constraint i calls for at a trial.
func (d *descent) pull(t trial, i int) float64 {
	return max(0, d.multipliers[i]+d.penalty*(t.values[i]/d.units[i]+margin))
}

// correctMultipliers returns how far the constraints are from being met, where they bind.
func (d *descent) correctMultipliers() (miss float64) {
	for i := 1; i < len(d.units); i++ {
		pull := d.pull(d.at, i)
		miss = max(miss, math.Abs(pull-d.multipliers[i])/d.penalty)
		d.multipliers[i] = pull
	}
	return miss
}

// value implements landscape.
func (d *descent) value(x []float64) (value float64, accept func(), err error) {
	u := slices.Clone(d.at.u)
	for n, k := range d.axes {
		u[k] = x[n]
	}
	r := &request{u: u}
	if !d.ask(r) {
		return 0, nil, errStopped
	}
	t := r.trial
	if t.failed() {
		return math.Inf(1), nil, nil
	}
	if compareTrials(t, d.reached) < 0 {
		d.reached = t
	}
	value = t.values[0] / d.units[0]
	for i := 1; i < len(d.units); i++ {
		value += d.pull(t, i) * d.pull(t, i) / (2 * d.penalty)
	}
	return value, func() { d.at = t }, nil
}

// gradient implements landscape.
func (d *descent) gradient() ([]float64, error) {
	slopes, err := d.slopes()
	g := make([]float64, len(d.axes))
	for i, slope := range slopes {
		weight := 1.0
		if i > 0 {
			weight = d.pull(d.at, i)
		}
		floats.AddScaled(g, weight/d.units[i], slope)
	}
	return g, err
}
