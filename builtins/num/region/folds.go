package region

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/sample"
)

// A Fold is the rows that models are fitted to, and those that judge them.
type Fold struct{ Train, Held []int }

// Folds returns so many ways to hold out rows of X, each in random order, and whether they hold out whole levels.
//
// A held-out row should be as new to a model as a point of the region will be. So repeats of a point stay together.
// Where inputs were set to levels, or one design was run at many settings, a fold holds out whole levels and designs,
// and then a few other rows.
func (r *Region) Folds(X *mat.Dense, count int, rng *rand.Rand) (folds []Fold, byLevels bool) {
	rows := X.RawMatrix().Rows
	held := make([][]bool, count)
	for k := range held {
		held[k] = make([]bool, rows)
	}
	next := 0
	for _, groups := range r.factors(X) {
		rng.Shuffle(len(groups), func(a, b int) { groups[a], groups[b] = groups[b], groups[a] })
		for _, group := range groups {
			byLevels = holdOut(held[next%count], group) || byLevels
			next++
		}
	}
	points := Repeats(X)
	rng.Shuffle(len(points), func(a, b int) { points[a], points[b] = points[b], points[a] })
	plain := make([]bool, count)
	for k := range plain {
		plain[k] = !slices.Contains(held[k], true)
	}
	for p, repeats := range points {
		if k := p % count; plain[k] || p/count%2 == 0 {
			for _, i := range repeats {
				held[k][i] = true
			}
		}
	}
	folds = make([]Fold, count)
	for _, i := range rng.Perm(rows) {
		for k := range folds {
			if held[k][i] {
				folds[k].Held = append(folds[k].Held, i)
			} else {
				folds[k].Train = append(folds[k].Train, i)
			}
		}
	}
	return folds, byLevels
}

// holdOut adds a group of rows to those held, unless too few would be left, and reports whether it did.
func holdOut(held []bool, group []int) bool {
	const mostHeld = 0.45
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
	if float64(total) > mostHeld*float64(len(held)) {
		return false
	}
	copy(held, after)
	return true
}

// factors returns the ways in which the runs fall into groups that new points will not belong to: by the inner levels
// of one input, or by several inputs that change only together.
func (r *Region) factors(X *mat.Dense) (factors [][][]int) {
	rows, d := X.Dims()
	partitions := make([][][]int, d)
	for j := range d {
		if r.continuous(j) && 2*r.Inputs[j].Levels <= rows {
			partitions[j] = sample.Groups(rows, func(a, b int) int { return compareAt(X, a, b, j) })
		}
	}
	for j, groups := range partitions {
		together := false
		for i := j + 1; i < d && groups != nil; i++ {
			if len(partitions[i]) == len(groups) && constantWithin(X, i, groups) {
				partitions[i], together = nil, true
			}
		}
		switch {
		case together && len(groups) > 2:
			factors = append(factors, groups)
		case len(groups) > 2 && len(groups) <= mostLevels:
			factors = append(factors, groups[1:len(groups)-1])
		}
	}
	return factors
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
