package array

import (
	"context"
	"slices"
	"testing"

	"ersatz/builtins/num/numtest"
)

func TestSortingGivesUpWithItsContext(t *testing.T) {
	x := numtest.Normal[float64](numtest.Random(1), pollItems+1000)
	ctx, cancel := context.WithCancel(t.Context())
	s := Sorter{ctx}
	got := make([]float64, len(x))
	s.Sort(got, x)
	if !slices.Equal(got, slices.Sorted(slices.Values(x))) {
		t.Error("the values are not sorted")
	}
	cancel()
	clear(got)
	s.Sort(got, x)
	s.ArgSort(got, x)
	if slices.Max(got) != 0 {
		t.Error("it sorted after its context had ended")
	}
}
