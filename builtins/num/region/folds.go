package region

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/sample"
)

// A Fold is the rows that models are fitted to, and those that judge them, each in random order.
type Fold struct {
	Train, Held []int
	Between     bool // it holds out whole levels or designs
}

// Folds returns about so many ways to hold out rows of X.
//
// A held-out row should be as new to a model as a point of the region will be. So repeats of a point stay together.
// Where inputs were set to levels, or one design was run at many settings, folds hold out whole levels and designs. If
// some combinations of those levels were not run, a model may be asked about them too, and the two kinds take turns.
func (r *Region) Folds(X *mat.Dense, count int, rng *rand.Rand) (folds []Fold) {
	rows, points := X.RawMatrix().Rows, Repeats(X)
	factors, cells := r.factors(X)
	groups, total := interleave(factors, rng)
	between, plain := make([][]bool, count), make([][]bool, count)
	for k := range count {
		between[k], plain[k] = make([]bool, rows), make([]bool, rows)
	}
	dealt := 0
	for _, group := range groups {
		holdOut(between[dealt*count/total], group)
		dealt += len(group)
	}
	between = slices.DeleteFunc(between, func(held []bool) bool { return !slices.Contains(held, true) })
	for p, position := range rng.Perm(len(points)) {
		for _, i := range points[position] {
			plain[p%count][i] = true
		}
	}

	const nearlyAll, fewest = 0.9, 3
	switch complete := float64(len(points)) >= nearlyAll*cells; {
	case len(between) >= fewest && complete:
		plain = nil
	case len(between) > 0:
		between, plain = between[:min(len(between), fewest)], plain[:count-1]
	}
	order := rng.Perm(rows)
	for k := range count {
		if k < len(plain) {
			folds = append(folds, newFold(order, plain[k], false))
		}
		if k < len(between) {
			folds = append(folds, newFold(order, between[k], true))
		}
	}
	return folds
}

func newFold(order []int, held []bool, between bool) Fold {
	f := Fold{Between: between}
	for _, i := range order {
		if held[i] {
			f.Held = append(f.Held, i)
		} else {
			f.Train = append(f.Train, i)
		}
	}
	return f
}

// interleave returns the groups of all factors, in an order in which any stretch has its share of each, and the sum
// of their sizes.
func interleave(factors [][][]int, rng *rand.Rand) (groups [][]int, total int) {
	type placed struct {
		rows     []int
		position float64
	}
	var all []placed
	for _, factor := range factors {
		for k, i := range rng.Perm(len(factor)) {
			all = append(all, placed{factor[i], float64(k) / float64(len(factor))})
			total += len(factor[i])
		}
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Compare(a.position, b.position) })
	for _, group := range all {
		groups = append(groups, group.rows)
	}
	return groups, total
}

// holdOut adds a group of rows to those held, unless too few would be left.
func holdOut(held []bool, group []int) {
	const mostHeld = 0.46
	after := slices.Clone(held)
	for _, i := range group {
		after[i] = true
	}
	total := 0
	for _, is := range after {
		if is {
			total++
		}
	}
	if float64(total) <= mostHeld*float64(len(held)) {
		copy(held, after)
	}
}

// mostLevels is the most values of an input between which the gaps are wide enough to matter.
const mostLevels = 16

// factors returns the ways in which the runs fall into groups that new points will not belong to: by the inner levels
// of one input, or by several inputs that change only together. It also returns the number of combinations of the
// inputs that are free.
func (r *Region) factors(X *mat.Dense) (factors [][][]int, cells float64) {
	rows, d := X.Dims()
	partitions := make([][][]int, d)
	for j := range d {
		if r.continuous(j) && 2*r.Inputs[j].Levels <= rows {
			partitions[j] = sample.Groups(rows, func(a, b int) int { return compareAt(X, a, b, j) })
		}
	}
	counts := make([]float64, d)
	for j, in := range r.Inputs {
		counts[j] = float64(in.Levels)
	}
	for _, relation := range r.Relations {
		if relation.Tied() {
			counts[relation.Input] = 1
		}
	}
	for j, groups := range partitions {
		together := false
		for i := j + 1; i < d && groups != nil; i++ {
			if len(partitions[i]) == len(groups) && constantWithin(X, i, groups) {
				partitions[i], counts[i], together = nil, 1, true
			}
		}
		switch {
		case together && len(groups) > 2:
			factors = append(factors, groups)
		case len(groups) > 2 && len(groups) <= mostLevels:
			factors = append(factors, groups[1:len(groups)-1])
		}
	}
	return factors, floats.Prod(counts)
}

func compareAt(X *mat.Dense, a, b, j int) int {
	return slices.Compare(X.RawRowView(a)[j:j+1], X.RawRowView(b)[j:j+1])
}

func constantWithin(X *mat.Dense, j int, groups [][]int) bool {
	for _, group := range groups {
		if slices.ContainsFunc(group, func(i int) bool { return X.At(i, j) != X.At(group[0], j) }) {
			return false
		}
	}
	return true
}

// Repeats returns the rows of X, grouped by their point.
func Repeats(X *mat.Dense) [][]int {
	return sample.Groups(X.RawMatrix().Rows, func(a, b int) int {
		return slices.Compare(X.RawRowView(a), X.RawRowView(b))
	})
}
