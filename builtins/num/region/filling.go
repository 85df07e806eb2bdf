package region

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/sample"
)

// The tests of whether some runs fill a box.

// falseAlarms is the chance that one kind of test, over all the inputs, rejects independent draws from the box.
const falseAlarms = 1e-3

// A tally is the values of one input in the runs.
type tally struct {
	values []float64 // by run
	levels [][]int   // the runs that have each value, in ascending order of the values
}

func tallyOf(x []float64) tally {
	return tally{x, sample.Groups(len(x), func(a, b int) int { return slices.Compare(x[a:a+1], x[b:b+1]) })}
}

// draws returns how many independent draws the values count for. Repeats of every point add none.
func (t tally) draws() float64 {
	if len(t.levels) <= mostLevels {
		return float64(len(t.values))
	}
	repeats := len(t.values)
	for _, runs := range t.levels {
		repeats = min(repeats, len(runs))
	}
	return float64(len(t.values) / repeats)
}

// kuiper returns Kuiper's distance from a marginal. A level of a continuous input stands for the values around it,
// so that an even grid is at distance 0.
func (t tally) kuiper(m dist.Marginal) float64 {
	var above, below, before float64
	for _, runs := range t.levels {
		x, after := t.values[runs[0]], before+float64(len(runs))/float64(len(t.values))
		if dist.Count(m) > 0 {
			above, below = max(above, after-m.CDF(x)), max(below, m.CDF(x-1)-before)
		} else {
			above, below = max(above, before-m.CDF(x)), max(below, m.CDF(x)-after)
		}
		before = after
	}
	return above + below
}

// follows reports whether the values could be draws from a marginal, by tests with the given chance of a false alarm.
func (t tally) follows(m dist.Marginal, chance float64) bool {
	n := t.draws()
	v := t.kuiper(m) * math.Sqrt(n)
	if v > 1 && 2*(4*v*v-1)*math.Exp(-2*v*v) < chance { // the tail of Kuiper's distribution
		return false
	}
	if len(t.levels) <= mostLevels || dist.Count(m) > 0 {
		return true
	}
	// A bell is the commonest departure, and its thin ends show it in fewer runs. By Fisher's method, minus the
	// logarithm of the share that lies further out than a draw is exponential, and so their sum follows a gamma law.
	sum := 0.0
	for _, x := range t.values {
		further := 2 * min(m.CDF(x), 1-m.CDF(x))
		sum -= math.Log(max(further, 0.5/n))
	}
	return distuv.Gamma{Alpha: n, Beta: 1}.CDF(sum*n/float64(len(t.values))) > chance
}

// stratified reports whether the values are all different, and spread far more evenly than chance would have them.
func (t tally) stratified(m dist.Marginal) bool {
	const mostGaps = 6 // a Latin hypercube is within 2 gaps of its marginal, and a Sobol sequence within a few
	n := float64(len(t.values))
	return len(t.levels) == len(t.values) && t.kuiper(m) < min(mostGaps/n, 1/math.Sqrt(n))
}

// scores returns the centred ranks of the values, and their squares, each with mean 0 and norm 1 unless it is constant.
func (t tally) scores() (ranks, squares []float64) {
	const rounding = 1e-9
	ranks, squares = make([]float64, len(t.values)), make([]float64, len(t.values))
	before := 0
	for _, runs := range t.levels {
		rank := float64(2*before+len(runs))/float64(len(ranks)) - 1
		for _, i := range runs {
			ranks[i], squares[i] = rank, rank*rank
		}
		before += len(runs)
	}
	for _, x := range [][]float64{ranks, squares} {
		floats.AddConst(-stat.Mean(x, nil), x)
		floats.Scale(1/max(floats.Norm(x, 2), rounding), x)
	}
	return ranks, squares
}

// dependentPairs returns the pairs of tallies whose ranks are clearly correlated. With curved, so may their squares be,
// as they are in a disc or a wedge.
func dependentPairs(tallies []tally, curved bool) (pairs [][2]int) {
	d := len(tallies)
	if d < 2 {
		return nil
	}
	scores, draws := mat.NewDense(2*d, len(tallies[0].values), nil), make([]float64, d)
	for j, t := range tallies {
		ranks, squares := t.scores()
		scores.SetRow(j, ranks)
		if curved {
			scores.SetRow(d+j, squares)
		}
		draws[j] = t.draws()
	}
	var correlations mat.SymDense
	correlations.SymOuterK(1, scores)
	tails := float64(4 * d * (d - 1)) // two for each of a pair's four correlations
	least := -distuv.UnitNormal.Quantile(falseAlarms / tails)
	for j := range d {
		for i := range j {
			largest := 0.0
			for _, at := range [][2]int{{i, j}, {d + i, j}, {i, d + j}, {d + i, d + j}} {
				largest = max(largest, math.Abs(correlations.At(at[0], at[1])))
			}
			if largest*math.Sqrt(min(draws[i], draws[j])-1) > least {
				pairs = append(pairs, [2]int{i, j})
			}
		}
	}
	return pairs
}
