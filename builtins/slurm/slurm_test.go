package slurm

import "testing"

func TestTasksBecomeRanges(t *testing.T) {
	var all, odd []int
	for i := range 1200 {
		all = append(all, i)
		odd = append(odd, 2*i+1)
	}
	for want, tasks := range map[string][]int{"4": {4}, "0-2,5,7-8": {0, 1, 2, 5, 7, 8}, "0-1199": all, "1-2399": odd} {
		if got := arrayOf(tasks); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
