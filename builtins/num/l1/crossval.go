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
	task := work.Start(ctx, "cross-validating", 1000)
	defer task.End()

	order := rand.New(rand.NewPCG(1, 2)).Perm(s.M) // in case the rows are sorted
	folds, lambda := make([]*activeSet, Folds), 0.0
	for f := range folds {
		rows, own := s.vector(), *s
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
	for floor := 1e-17 * lambda; lambda > floor; lambda *= stride {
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
		penalties, errors = append(penalties, lambda), append(errors, latest)
		task.Reach(folds[0].share(Goal{Form: Lasso}))
		// Once the fit is far closer than the held-out error, further strides only interpolate.
		least, fit := slices.Min(errors), simd.Sum(fitted[:])/(Folds-1)
		if latest < floorError || fit < latest/50 || latest > 1.3*least && fit < least/2 {
			break
		}
	}
	if len(errors) == 0 { // b is orthogonal to every column
		return 0, nil
	}
	// The folds have fewer rows than the final fit, and so want a larger penalty than it does. Hence a
	// near tie goes to the smaller.
	least, chosen := slices.Min(errors), 0
	for i, e := range errors {
		if e <= 1.005*least+floorError {
			chosen = i
		}
	}
	if chosen == len(errors)-1 { // interpolation does no harm, and the final fit can get further with it
		penalties[chosen] *= 1e-3
	}
	return penalties[chosen] * s.scale, nil
}
