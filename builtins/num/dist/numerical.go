package dist

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"ersatz/builtins/num/ortho"
)

// A measure is the distribution of a standard coordinate whose polynomials have no closed form. It must be comparable.
type measure interface {
	// discretise returns nodes and weights that stand for it. A fine set has more nodes, and reaches further out.
	discretise(fine bool) (t, w []float64)
}

// numerical is the family of a measure, by the discretised Stieltjes procedure (Gautschi). It ends at the degree up to
// which a rough and a fine discretisation agree.
type numerical struct{ measure measure }

type recurrence struct{ a, b []float64 }

var recurrences memo[measure, recurrence]

func recurrenceOf(m measure) recurrence {
	const agreement = 1e-10 // the fine one is then far closer
	const terms = ortho.MaxGeneralPoints + 1
	t, w := m.discretise(false)
	roughA, roughB := ortho.Stieltjes(t, w, terms)
	t, w = m.discretise(true)
	a, b := ortho.Stieltjes(t, w, terms)
	agree := func(k int) bool {
		return math.Abs(a[k]-roughA[k]) < agreement*(math.Abs(a[k])+b[k]) && math.Abs(b[k]-roughB[k]) < agreement*b[k]
	}
	known := 1
	for known < terms && agree(known) {
		known++
	}
	return recurrence{a[:known], b[:known]}
}

// HighestDegree is that of the last polynomial that is known.
func (n numerical) HighestDegree() int { return len(recurrences.get(n.measure, recurrenceOf).a) - 1 }

// Recurrence implements ortho.Family. Beyond the highest degree it repeats itself.
func (n numerical) Recurrence(k int) (a, b float64) {
	r := recurrences.get(n.measure, recurrenceOf)
	k = min(k, len(r.a)-1)
	return r.a[k], r.b[k]
}

// reachOf returns how many standard deviations of a normal score a discretisation covers.
func reachOf(fine bool) float64 {
	if fine {
		return farthestScore
	}
	return farthestScore - 1
}

// overScores discretises a smooth marginal by the trapezoidal rule in its normal score.
func overScores(m Marginal, fine bool) (t, w []float64) {
	step := 1.0 / 64 // resolves the square of a polynomial of degree 200
	if fine {
		step = 1.0 / 96
	}
	last := int(reachOf(fine) / step)
	for i := -last; i <= last; i++ {
		z := float64(i) * step
		t = append(t, AtScore(m, z))
		w = append(w, math.Exp(-z*z/2))
	}
	m.Coordinate().Standardize(t)
	return t, w
}

// overInterval discretises a smooth density between two ends by a Gauss-Legendre rule.
func overInterval(density func(t float64) float64, low, high float64, fine bool) (t, w []float64) {
	nodes := 5 * ortho.MaxGeneralPoints // the polynomials take a fifth, and a steep density the rest
	if fine {
		nodes += nodes / 2
	}
	t, w = make([]float64, nodes), make([]float64, nodes)
	quad.Legendre{}.FixedLocations(t, w, low, high)
	for i := range t {
		w[i] *= density(t[i])
	}
	return t, w
}
