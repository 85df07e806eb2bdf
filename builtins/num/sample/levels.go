package sample

import "slices"

// Levels returns the different values among x, ascending. It reorders x.
func Levels(x []float64) []float64 {
	slices.Sort(x)
	return slices.Compact(x)
}

// Groups returns the numbers below n in groups that compare as equal, in the order of the comparison.
func Groups(n int, compare func(a, b int) int) (groups [][]int) {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, compare)
	first := 0
	for i := 1; i <= n; i++ {
		if i == n || compare(order[first], order[i]) != 0 {
			groups = append(groups, order[first:i:i])
			first = i
		}
	}
	return groups
}
