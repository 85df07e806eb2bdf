package failure

import (
	"math"

	"ersatz/builtins/num/linalg"
)

// chance returns a guess of how likely a run is to give a value, from those nearby.
func (l *learner) chance(z []float64) float64 {
	if len(l.good) == len(l.tried) {
		return 1
	}
	good, all := 0.0, 0.0
	for i, other := range l.tried {
		squared := squaredDistance(z, other) + linalg.Epsilon
		nearness := 1 / (squared * squared)
		all += nearness
		if !l.runs.Failed(i) {
			good += nearness
		}
	}
	return good / all
}

// A gap is the points of a survey that are taken to be safe, but at which a run may give no value.
type gap struct {
	likely   float64  // the probability of those whose nearest run gave none
	possible weighted // the others
}

func (g gap) total() float64 { return g.likely + g.possible.total() }

func (l *learner) gapOf(s survey) (g gap) {
	const muchNearer = 4 // in squared distance, to a run with a value than to any without
	if len(l.good) == len(l.tried) {
		return g
	}
	for i, z := range s.points {
		toGood, toFailed := math.Inf(1), math.Inf(1)
		for run, other := range l.tried {
			if l.runs.Failed(run) {
				toFailed = min(toFailed, squaredDistance(z, other))
			} else {
				toGood = min(toGood, squaredDistance(z, other))
			}
		}
		switch {
		case s.safety[i] <= band:
		case toFailed < toGood:
			g.likely += s.weights[i]
		case toFailed < muchNearer*toGood:
			g.possible = g.possible.join(weighted{s.points[i : i+1], s.weights[i : i+1]})
		}
	}
	return g
}

// isCharted reports whether more runs could do little to lower what the gap adds to the upper limit. If the tolerance
// is out of reach anyway, they would have to halve that limit.
func (l *learner) isCharted(s survey) bool {
	const little = 0.25 // of the tolerance
	g, p := l.gapOf(s), s.interval().Probability
	if l.least >= 0 || g.likely > l.Tolerance*p {
		return g.possible.total() <= g.likely+p
	}
	return g.possible.total() <= little*l.Tolerance*p
}

// chart adds up to so many likely points of the gap at which a run may yet give a value.
func (l *learner) chart(s survey, chosen [][]float64, count int) [][]float64 {
	possible := l.gapOf(s).possible
	for _, i := range resample(l.rng, possible.weights, count) {
		if l.isNew(possible.points[i], chosen) {
			chosen = append(chosen, possible.points[i])
		}
	}
	return chosen
}
