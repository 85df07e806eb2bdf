package uq

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/work"
)

// mostDraws is the most points at which moments and quantiles are sampled.
const mostDraws = 1 << 20

// A statistic is estimated from the values of whole replicates, in rounds of more and more points.
type statistic interface {
	// take takes in all the values of replicate r, and their weights, which are nil if equal. It changes and keeps
	// neither. A round starts with replicate 0, and owes nothing to those before it.
	take(ctx context.Context, r int, Y *mat.Dense, weights []float64) error
	// settle makes the estimate from a round of so many points, and reports whether it is accurate enough.
	settle(points int) bool
}

// firstDraws returns how many points each replicate starts with.
func (s *Study) firstDraws() int {
	if s.doubts != nil || s.many() { // few points may be enough, or all that can be afforded
		return 256
	}
	return 4096
}

// sample gives a statistic rounds of points, from so many in each replicate, until it is settled or they would exceed
// most. The values of a few outputs are kept for the next round. Of more, only one replicate's are held at a time, so a
// round starts afresh, and is four times the last to waste less.
func (s *Study) sample(ctx context.Context, p proposal, each, most int, stat statistic) error {
	task := work.Start(ctx, "sampling", max(most, each*quad.NumReplicates))
	defer task.End()
	keep := s.width <= few
	held := 1
	if keep {
		held = quad.NumReplicates
	}
	values, weights := make([][]float64, held), make([][]float64, held)
	visit := func(r int, U *mat.Dense) (err error) {
		at := r % held
		X, fresh := p.place(U)
		weights[at] = append(weights[at], fresh...)
		values[at] = slices.Grow(values[at], each*s.width-len(values[at]))
		values[at], err = s.appendValues(ctx, values[at], X)
		task.Add(X.RawMatrix().Rows)
		if err != nil || len(values[at]) < each*s.width {
			return err
		}
		err = stat.take(ctx, r, mat.NewDense(each, s.width, values[at]), weights[at])
		if !keep {
			values[at], weights[at] = values[at][:0], nil
		}
		return err
	}
	var q *quad.Replicates
	for {
		if err := s.checkValues(held * each); err != nil {
			return err
		}
		if q == nil || !keep {
			var err error
			if q, err = quad.NewReplicates(p.source(), 1); err != nil {
				return err
			}
			q.First = each
		}
		if err := q.Double(ctx, visit); err != nil {
			return err
		}
		if stat.settle(q.Len()) || 2*q.Len() > most {
			return nil
		}
		each *= 2
		if !keep && 4*q.Len() <= most {
			each *= 2
		}
	}
}
