package uq

import (
	"math"
	"slices"
)

// A tail holds the largest terms of a sum, in ascending order.
type tail []float64

// Hill's estimate from n terms is within about 1/sqrt(n) of itself. The few show where a tail levels off.
const manyTerms, fewTerms = 128, 16

// addAll takes in more than manyTerms terms.
func (t *tail) addAll(terms []float64) {
	if len(*t) == 0 {
		*t = append(*t, terms[:manyTerms+1]...)
		slices.Sort(*t)
		terms = terms[manyTerms+1:]
	}
	largest := *t
	for _, term := range terms {
		if term > largest[0] {
			at, _ := slices.BinarySearch(largest, term)
			copy(largest, largest[1:at])
			largest[at-1] = term
		}
	}
}

// hill returns Hill's estimate, from the n largest terms, of the shape k of a Pareto tail: the share p of all
// terms exceeds a multiple of p^-k.
func (t tail) hill(n int) float64 {
	threshold := t[len(t)-n-1]
	sum := 0.0
	for _, term := range t[len(t)-n:] {
		if term > threshold {
			sum += math.Log(term / threshold)
		}
	}
	return sum / float64(n)
}

// unseen returns how much the sum lacks for want of terms beyond its largest, if its tail goes on as it has.
// The spread of the replicates cannot show that, since they all lack it.
func (t tail) unseen() float64 {
	const divergent = 0.85 // a shape that cannot be told from 1, at which the sum has no limit
	shape := min(t.hill(manyTerms), 2*t.hill(fewTerms))
	if shape >= divergent {
		return math.Inf(1)
	}
	return t[len(t)-1] * shape / (1 - shape)
}
