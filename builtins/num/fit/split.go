package fit

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A split is the rows that models are fitted to, and those that judge them.
type split struct{ train, held []int }

const (
	folds = 5
	// MinRows is the fewest different points from which a model can be chosen and judged.
	MinRows = folds
	// The contest sees at most raceRows samples. From manyRows on, the held-out ones can be spared for good.
	raceRows = 2000
	mostHeld = 2000
	manyRows = 4000
)

// newSplits deals the rows into folds, and returns a split for each. Repeats of a point stay together,
// since one would give the other away.
func newSplits(X *mat.Dense, rng *rand.Rand) ([]split, error) {
	m, _ := X.Dims()
	order := rng.Perm(m)
	sorted, foldOf := slices.Clone(order), make([]int, m)
	slices.SortStableFunc(sorted, func(a, b int) int { return slices.Compare(X.RawRowView(a), X.RawRowView(b)) })
	leader := make([]int, m)
	for k, i := range sorted {
		if leader[i] = i; k > 0 && slices.Equal(X.RawRowView(i), X.RawRowView(sorted[k-1])) {
			leader[i] = leader[sorted[k-1]]
		}
	}
	points, splits := 0, make([]split, folds)
	for _, i := range order {
		if leader[i] == i {
			foldOf[i], points = points%max(folds, m/mostHeld), points+1
		}
		for k := range splits {
			if s := &splits[k]; foldOf[leader[i]] == k {
				s.held = append(s.held, i)
			} else if len(s.train) < raceRows {
				s.train = append(s.train, i)
			}
		}
	}
	if points < MinRows {
		return nil, fmt.Errorf("there are %d different points, and choosing a model takes at least %d", points, MinRows)
	}
	return splits, nil
}

// everything returns the split on which the chosen models are fitted for good.
func (c *contest) everything() (s split) {
	spared := make([]bool, len(c.y))
	if len(c.y) >= manyRows {
		s.held = c.splits[0].held
	}
	for _, i := range s.held {
		spared[i] = true
	}
	for i, held := range spared {
		if !held {
			s.train = append(s.train, i)
		}
	}
	return s
}
