package domain

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"
)

// Guess returns the box that the rows of X were most likely drawn from. People choose round bounds, often
// symmetric ones, and often the same for every input. So each end is a number at or just beyond the data
// that best trades roundness against the gap it leaves.
func Guess(X *mat.Dense) Domain {
	const plausible = 10 // the gap that m draws leave is about 1/m of the range, and seldom this many times that
	box, m := Around(X), max(10, float64(X.RawMatrix().Rows))
	all := box[0]
	for _, in := range box {
		all.A, all.B = min(all.A, in.A), max(all.B, in.B)
	}
	all = rounded(all, m*float64(len(box)))
	shared := !slices.ContainsFunc(box, func(in Input) bool { return m*max(in.A-all.A, all.B-in.B) > plausible*(in.B-in.A) })
	for j, in := range box {
		if box[j] = all; !shared {
			box[j] = rounded(in, m)
		}
	}
	return box
}

// rounded returns the likeliest bounds of m uniform draws with the given range.
func rounded(in Input, m float64) Input {
	width := in.B - in.A
	if !(width < math.Inf(1)) {
		return in
	}
	low, lowOdds := roundEnd(-in.A, width, m)
	high, highOdds := roundEnd(in.B, width, m)
	// A symmetric range pays for one round number, and for both gaps.
	if both, odds := roundEnd(max(-in.A, in.B), width, 2*m); odds-m*math.Abs(in.A+in.B)/width > lowOdds+highOdds {
		low, high = both, both
	}
	return Input{Uniform, 0 - low, high + 0} // never -0
}

// roundEnd returns the likeliest upper bound, and the logarithm of its odds.
func roundEnd(largest, width, m float64) (end, best float64) {
	end, best = largest, -40
	consider := func(x, step float64) {
		if odds := 1.6*math.Log(min(step/width, 1)) - m*(x-largest)/width; x >= largest && odds > best {
			end, best = x, odds
		}
	}
	consider(0, width)
	consider(math.Ceil(largest/(math.Pi/2))*(math.Pi/2), min(width, 1)/2)
	for e, top := 0, int(math.Ceil(math.Log10(width))); e < 12; e++ {
		for _, digit := range []float64{1, 5} {
			step := digit * math.Pow10(top-e)
			x, _ := strconv.ParseFloat(strconv.FormatFloat(math.Ceil(largest/step-1e-9)*step, 'g', 15, 64), 64)
			consider(x, step)
		}
	}
	return end, best
}
