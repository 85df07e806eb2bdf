package uq

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/quad"
)

// Quantiles returns the values below which the given shares of each output lie.
func (s *Study) Quantiles(ctx context.Context, shares []float64) (Estimate, error) {
	const (
		leastBeyond = 5 // points of each replicate beyond every quantile
		mostShares  = 100_000
	)
	if len(shares) == 0 || len(shares) > mostShares || !(slices.Min(shares) > 0 && slices.Max(shares) < 1) {
		first := shares[:min(len(shares), 5)]
		return Estimate{}, fmt.Errorf("q must be 1 to %d shares, each above 0 and below 1, got %.4g", mostShares, first)
	}
	tail := min(slices.Min(shares), 1-slices.Max(shares))
	if tail*mostDraws < leastBeyond*quad.NumReplicates {
		return Estimate{}, fmt.Errorf("a tail of %.1g is too thin to sample; the least is 1e-4", tail)
	}
	if err := s.measure(ctx); err != nil {
		return Estimate{}, err
	}
	bytes := 8 * (quad.NumReplicates + 2) * float64(s.outputs()) * float64(len(shares))
	if err := limit.Check(bytes, "finding %d quantiles of %d outputs", len(shares), s.outputs()); err != nil {
		return Estimate{}, err
	}
	each := s.firstDraws()
	for tail*float64(each) < leastBeyond {
		each *= 2
	}
	q := &quantiles{
		Study:      s,
		shares:     shares,
		found:      make([]replicated, s.outputs()*len(shares)),
		deviations: make([]float64, s.outputs()),
		estimate:   zeros(s.outputs(), len(shares)),
	}
	if err := s.sample(ctx, s.proposal(), each, s.affordable(mostDraws, s.outputs()), q); err != nil {
		return Estimate{}, err
	}
	e := q.estimate
	e.Errors.Apply(func(k, _ int, x float64) float64 { return math.Hypot(x, s.doubt(k).rmse) }, e.Errors)
	return e, nil
}

// quantiles is the statistic that averages those of the replicates.
type quantiles struct {
	*Study
	shares     []float64
	found      []replicated // by output, and then by share
	deviations []float64    // rough ones
	estimate   Estimate
}

func (q *quantiles) take(ctx context.Context, r int, Y *mat.Dense, _ []float64) error {
	n := Y.RawMatrix().Rows
	var ranks []int
	for _, share := range q.shares {
		below, above, _ := position(share, n)
		ranks = append(ranks, below, above)
	}
	slices.Sort(ranks)
	return q.eachOutput(ctx, Y, func(k int, y []float64) {
		if r == 0 {
			_, q.deviations[k] = meanAndDeviation(y, nil)
		}
		selectRanks(y, 0, ranks, 2*bits.Len(uint(n)))
		for j, share := range q.shares {
			below, above, part := position(share, n)
			q.found[k*len(q.shares)+j][r] = y[below] + part*(y[above]-y[below])
		}
	})
}

func (q *quantiles) settle(points int) bool {
	const goal = 1e-3 // the error to reach, in standard deviations
	q.estimate.Points = points
	matters := q.matter(q.deviations)
	settled := true
	for k, deviation := range q.deviations {
		values, errors := q.estimate.Values.RawRowView(k), q.estimate.Errors.RawRowView(k)
		for j := range q.shares {
			values[j], errors[j] = q.found[k*len(q.shares)+j].meanAndError()
		}
		allowed := max(goal, q.enough(q.doubt(k).relative())) * deviation
		if matters(k) && slices.Max(errors) > allowed {
			settled = false
		}
	}
	return settled
}

// position returns the ranks between which a quantile of n values lies, and how far it is on the way.
func position(share float64, n int) (below, above int, part float64) {
	at := max(0, share*float64(n)-0.5)
	return int(at), min(int(at)+1, n-1), at - math.Floor(at)
}

// selectRanks puts the values of some ascending ranks where sorting would, by Hoare's selection. y starts at the rank
// first. After so many levels of partitions it sorts, which bounds the cost of bad pivots.
func selectRanks(y []float64, first int, ranks []int, levels int) {
	const short = 6
	if len(ranks) == 0 {
		return
	}
	if len(y) <= short || levels == 0 {
		slices.Sort(y)
		return
	}
	a, b, c := y[0], y[len(y)/2], y[len(y)-1]
	pivot := max(min(a, b), min(max(a, b), c))
	split := partition(y, pivot)
	tied := split == 0
	if tied { // the pivot is the least value, and all its copies are put in place
		split = partition(y, math.Nextafter(pivot, math.Inf(1)))
	}
	lower, _ := slices.BinarySearch(ranks, first+split)
	if !tied {
		selectRanks(y[:split], first, ranks[:lower], levels-1)
	}
	selectRanks(y[split:], first+split, ranks[lower:], levels-1)
}

// partition moves the values below a pivot to the front, and returns their number. Its loop compiles without a branch.
func partition(y []float64, pivot float64) (below int) {
	for i, value := range y {
		y[i] = y[below]
		y[below] = value
		step := 0
		if value < pivot {
			step = 1
		}
		below += step
	}
	return below
}
