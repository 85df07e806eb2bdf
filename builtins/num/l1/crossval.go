package l1

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// Folds is the number of parts in a cross-validation.
const Folds = 5

// Where a cross-validation stops, and what it then chooses.
const (
	leastPenalty  = 1e-17 // as a share of the first; below rounding
	interpolating = 50    // the held-out error over the fitted one, beyond which strides change nothing
	clearRise     = 1.3   // the held-out error over its least, beyond which it will not come back
	nearTie       = 1.005 // the same ratio, within which the folds cannot tell penalties apart
	overshoot     = 1e-3  // multiplies the last penalty, if that was still the best
)

// CrossValidate returns the Lasso penalty with the least error on held-out rows. The folds walk down their
// paths together, sharing the matrix, until that error has clearly risen or has stopped changing.
//
// The error is the mean absolute one. Squares would let a few held-out points at the edge of the domain,
// where a fold extrapolates, decide alone.
func CrossValidate(ctx context.Context, p Problem) (float64, error) {
	s, err := newSystem(p)
	if err != nil {
		return 0, err
	}
	parts, err := s.partition(p.Samples)
	if err != nil {
		return 0, err
	}
	if err := checkActiveSet(p.A, Folds); err != nil {
		return 0, err
	}
	var folds [Folds]fold
	for f := range folds {
		own := *s // each fold counts its own products
		rows := s.vector()
		for i, part := range parts {
			if part != f {
				rows[i] = 1
			}
		}
		folds[f] = newActiveSet(&own, rows)
	}
	return s.choosePenalty(ctx, folds)
}

// partition returns the fold that holds out each row.
func (s *system) partition(samples int) ([]int, error) {
	samples = cmp.Or(samples, s.M)
	if samples < Folds {
		return nil, fmt.Errorf("cross-validation needs at least %d samples, got %d; give eta", Folds, samples)
	}
	order := rand.New(rand.NewPCG(1, 2)).Perm(samples) // in case the rows are sorted
	parts := make([]int, s.M)
	for i := range parts {
		parts[i] = order[i%samples] % Folds
	}
	return parts, nil
}

// A fold follows the Lasso path of some of the rows.
type fold interface {
	penalty() float64
	// descend goes on to a penalty, and returns the sums of the absolute errors on the other rows and on its own.
	descend(ctx context.Context, lambda float64) (held, fitted float64, err error)
	// share guesses how much of the work is done.
	share(g Goal) float64
}

func (a *activeSet) penalty() float64 { return a.lambda }

func (a *activeSet) descend(ctx context.Context, lambda float64) (held, fitted float64, err error) {
	a.improve(ctx, lambda)
	r := a.residual(a.point(a.x))
	simd.Abs(r, r)
	fitted = simd.Dot(r, a.rows)
	return max(0, simd.Sum(r)-fitted), fitted, ctx.Err()
}

// choosePenalty walks the folds down their paths, and returns the best penalty in the units of the problem.
func (s *system) choosePenalty(ctx context.Context, folds [Folds]fold) (float64, error) {
	task := work.Start(ctx, "cross-validating", progressUnits)
	defer task.End()
	lambda := 0.0
	for _, f := range folds {
		lambda = max(lambda, f.penalty())
	}

	var penalties, errors []float64
	floorError := noise * math.Sqrt(float64(s.M))
	floor := leastPenalty * lambda
	for ; lambda > floor; lambda *= stride {
		var held, fitted [Folds]float64
		err := par.Try(ctx, Folds, func(f int) (err error) {
			held[f], fitted[f], err = folds[f].descend(ctx, lambda)
			return err
		})
		if err != nil {
			return 0, err
		}
		latest := simd.Sum(held[:])
		penalties = append(penalties, lambda)
		errors = append(errors, latest)
		task.Reach(folds[0].share(Goal{Form: Lasso}))
		// Once the fit is far closer than the held-out error, further strides only interpolate.
		least := slices.Min(errors)
		fit := simd.Sum(fitted[:]) / (Folds - 1)
		risen := latest > clearRise*least && fit < least/2
		if latest < floorError || fit < latest/interpolating || risen {
			break
		}
	}
	if len(errors) == 0 { // b is orthogonal to every column
		return 0, nil
	}
	// The folds have fewer rows than the final fit, and so want a larger penalty than it does. Hence a
	// near tie goes to the smaller.
	least := slices.Min(errors)
	chosen := 0
	for i, e := range errors {
		if e <= nearTie*least+floorError {
			chosen = i
		}
	}
	if chosen == len(errors)-1 { // interpolation does no harm, and the final fit can get further with it
		penalties[chosen] *= overshoot
	}
	return penalties[chosen] * s.scale, nil
}
