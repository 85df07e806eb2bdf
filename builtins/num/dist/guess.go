package dist

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"
)

// Around returns the smallest box that holds the rows of X. A constant column gets a width of its own size.
func Around(X *mat.Dense) Joint {
	var box Joint
	for _, r := range ranges(X) {
		box = append(box, r)
	}
	return box
}

func ranges(X *mat.Dense) []Uniform {
	m, d := X.Dims()
	box := slices.Repeat([]Uniform{{math.Inf(1), math.Inf(-1)}}, d)
	for i := range m {
		for j, x := range X.RawRowView(i) {
			box[j] = Uniform{min(box[j].Low, x), max(box[j].High, x)}
		}
	}
	for j, r := range box {
		if r.Low == r.High {
			half := max(1, math.Abs(r.Low)) / 2
			box[j] = Uniform{r.Low - half, r.High + half}
		}
	}
	return box
}

// Guess returns the box that the rows of X were most likely drawn from. People choose round bounds, often
// symmetric ones, and often the same for every input. So each end is a number at or just beyond the data
// that best trades roundness against the gap it leaves.
func Guess(X *mat.Dense) Joint {
	const plausible = 10 // the gap that m draws leave is about 1/m of the range, and seldom this many times that
	seen, m := ranges(X), max(10, float64(X.RawMatrix().Rows))
	common := seen[0]
	for _, r := range seen {
		common = Uniform{min(common.Low, r.Low), max(common.High, r.High)}
	}
	common = rounded(common, m*float64(len(seen)))
	leavesGap := func(r Uniform) bool {
		return m*max(r.Low-common.Low, common.High-r.High) > plausible*(r.High-r.Low)
	}
	if !slices.ContainsFunc(seen, leavesGap) {
		return slices.Repeat(Joint{common}, len(seen))
	}
	box := make(Joint, len(seen))
	for j, r := range seen {
		box[j] = rounded(r, m)
	}
	return box
}

// GuessRest completes a domain in which some marginals are nil, by Guess of those columns alone.
func GuessRest(X *mat.Dense, known Joint) Joint {
	var rest []int
	for j, m := range known {
		if m == nil {
			rest = append(rest, j)
		}
	}
	dom := slices.Clone(known)
	if rest == nil {
		return dom
	}
	columns := mat.NewDense(X.RawMatrix().Rows, len(rest), nil)
	for k, j := range rest {
		columns.SetCol(k, mat.Col(nil, j, X))
	}
	for k, m := range Guess(columns) {
		dom[rest[k]] = m
	}
	return dom
}

// rounded returns the likeliest bounds of m uniform draws with the given range.
func rounded(r Uniform, m float64) Uniform {
	width := r.High - r.Low
	if !(width < math.Inf(1)) {
		return r
	}
	low, lowOdds := roundEnd(-r.Low, width, m)
	high, highOdds := roundEnd(r.High, width, m)
	// A symmetric range pays for one round number, and for both gaps.
	both, odds := roundEnd(max(-r.Low, r.High), width, 2*m)
	if odds-m*math.Abs(r.Low+r.High)/width > lowOdds+highOdds {
		low, high = both, both
	}
	return Uniform{0 - low, high + 0} // never -0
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
