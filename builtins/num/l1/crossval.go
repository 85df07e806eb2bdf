package l1

import (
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
	if s.M < Folds {
		return 0, fmt.Errorf("cross-validation needs at least %d samples, got %d; give eta", Folds, s.M)
	}
	if err := checkActiveSet(p.A, Folds); err != nil {
		return 0, err
	}
	task := work.Start(ctx, "cross-validating", progressUnits)
	defer task.End()

	order := rand.New(rand.NewPCG(1, 2)).Perm(s.M) // in case the rows are sorted
	folds := make([]*activeSet, Folds)
	lambda := 0.0
	for f := range folds {
		own := *s // each fold counts its own products
		rows := s.vector()
		for i, place := range order {
			if place%Folds != f {
				rows[i] = 1
			}
		}
		folds[f] = newActiveSet(&own, rows)
		lambda = max(lambda, folds[f].lambda)
	}

	var penalties, errors []float64
	floorError := noise * math.Sqrt(float64(s.M))
	floor := leastPenalty * lambda
	for ; lambda > floor; lambda *= stride {
		var held, fitted [Folds]float64
		err := par.Try(ctx, Folds, func(f int) error {
			a := folds[f]
			a.improve(ctx, lambda)
			r := a.residual(a.point(a.x))
			simd.Abs(r, r)
			fitted[f] = simd.Dot(r, a.rows)
			held[f] = max(0, simd.Sum(r)-fitted[f])
			return ctx.Err()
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
