package calibrate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// A Diagnosis says how well chains have mixed in one quantity, as in Vehtari, Gelman, Simpson, Carpenter and Bürkner,
// "Rank-normalization, folding, and localization: an improved R-hat" (2021).
type Diagnosis struct {
	RHat       float64 // the greater of the split R-hats of the ranks and of the folded ranks
	Bulk, Tail float64 // effective sizes: of the ranks, and the lesser of those of the 5% and 95% quantiles
}

// Diagnose returns the diagnosis of each column of some draws, which lie chain after chain. A constant is perfect.
func Diagnose(draws *mat.Dense, chains int) []Diagnosis {
	const tail = 0.05
	rows, columns := draws.Dims()
	length := rows / chains
	half := length / 2
	n := 2 * chains * half
	scores := make([]float64, n)
	for rank := range scores {
		scores[rank] = rankScore(float64(rank), n)
	}
	diagnoses := make([]Diagnosis, columns)
	par.For(columns, func(j int) {
		sorted := make([]entry, 0, n)
		for i := range rows {
			if k := i % length; k < half || k >= length-half { // an odd chain loses its middle
				sorted = append(sorted, entry{draws.At(i, j), len(sorted)})
			}
		}
		slices.SortFunc(sorted, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
		bulk, folded := newHalves(normalised(sorted, scores), half), newHalves(normalised(fold(sorted), scores), half)
		low, high := newHalves(atOrBelow(sorted, tail), half), newHalves(atOrBelow(sorted, 1-tail), half)
		diagnoses[j] = Diagnosis{max(bulk.rHat(), folded.rHat()), bulk.size(), min(low.size(), high.size())}
	})
	return diagnoses
}

// An entry is a draw and its place among the others.
type entry struct {
	value float64
	place int
}

// rankScore returns Blom's normal score of a rank, from 0, among n.
func rankScore(rank float64, n int) float64 {
	return standard.Quantile((rank + 5.0/8) / (float64(n) + 1.0/4))
}

// normalised returns the score of each draw's rank, in its place. Ties get their mean rank.
func normalised(sorted []entry, scores []float64) []float64 {
	values := make([]float64, len(sorted))
	for lo, hi := 0, 1; lo < len(sorted); lo, hi = hi, hi+1 {
		for hi < len(sorted) && sorted[hi].value == sorted[lo].value {
			hi++
		}
		score := scores[(lo+hi-1)/2]
		if (hi-lo)%2 == 0 {
			score = rankScore(float64(lo+hi-1)/2, len(sorted))
		}
		for _, e := range sorted[lo:hi] {
			values[e.place] = score
		}
	}
	return values
}

// fold returns the distances of an even number of sorted draws from their median, sorted.
func fold(sorted []entry) []entry {
	folded := make([]entry, 0, len(sorted))
	below, above := len(sorted)/2-1, len(sorted)/2
	median := (sorted[below].value + sorted[above].value) / 2
	for len(folded) < len(sorted) {
		if above == len(sorted) || below >= 0 && median-sorted[below].value < sorted[above].value-median {
			folded = append(folded, entry{median - sorted[below].value, sorted[below].place})
			below--
		} else {
			folded = append(folded, entry{sorted[above].value - median, sorted[above].place})
			above++
		}
	}
	return folded
}

// atOrBelow returns 1 in the place of each draw up to a quantile, and otherwise 0.
func atOrBelow(sorted []entry, share float64) []float64 {
	values, quantile := make([]float64, len(sorted)), sorted[int(share*float64(len(sorted)-1))].value
	for _, e := range sorted {
		if e.value <= quantile {
			values[e.place] = 1
		}
	}
	return values
}

// halves are the split chains of one quantity, each less its mean.
type halves struct {
	chains         [][]float64
	within, pooled float64 // W and var+ of the paper
	constant       bool
}

func newHalves(values []float64, length int) halves {
	h := halves{constant: floats.Min(values) == floats.Max(values)}
	var means []float64
	for chain := range slices.Chunk(values, length) {
		mean := stat.Mean(chain, nil)
		floats.AddConst(-mean, chain)
		h.chains, means = append(h.chains, chain), append(means, mean)
	}
	biased := h.autocovariance(0)
	h.within, h.pooled = biased*float64(length)/float64(length-1), biased+stat.Variance(means, nil)
	return h
}

func (h halves) count() float64 { return float64(len(h.chains) * len(h.chains[0])) }

func (h halves) autocovariance(lag int) float64 {
	sum := 0.0
	for _, chain := range h.chains {
		sum += simd.Dot(chain[lag:], chain[:len(chain)-lag])
	}
	return sum / h.count()
}

func (h halves) rHat() float64 {
	if h.constant {
		return 1
	}
	return math.Sqrt(h.pooled / h.within)
}

// size returns the effective size, by Geyer's initial monotone sequence.
func (h halves) size() float64 {
	if h.constant {
		return h.count()
	}
	correlation := func(lag int) float64 { return 1 - (h.within-h.autocovariance(lag))/h.pooled }
	pair := 1 + correlation(1)
	time := 2*pair - 1
	for lag := 2; lag+1 < len(h.chains[0]); lag += 2 {
		even := correlation(lag)
		pair = min(pair, even+correlation(lag+1))
		if pair <= 0 {
			time += max(even, 0)
			break
		}
		time += 2 * pair
	}
	return h.count() / max(time, 1/math.Log10(h.count()))
}
