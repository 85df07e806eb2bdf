package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/sample"
)

// drawProbes returns the points at which candidates are compared.
func (o *Options) drawProbes(ctx context.Context, r *region.Region) (*mat.Dense, error) {
	const spare = 8
	if o.Viable == nil {
		return r.Draw(ctx, probeDesign(o.Seed), probeCount)
	}
	X, err := r.Draw(ctx, probeDesign(o.Seed), spare*probeCount)
	if err != nil {
		return nil, err
	}
	rows, err := o.Viable.Rows(ctx, X)
	if err != nil {
		return nil, err
	}
	for i := 0; len(rows) < probeCount; i++ {
		rows = append(rows, rows[i])
	}
	return model.Take(X, rows[:probeCount]), nil
}

// probeDesign is a Latin hypercube with every fourth point moved towards the faces. Errors gather there, in places too
// small for a few even points to find.
func probeDesign(seed uint64) sample.Design {
	return func(ctx context.Context, U *mat.Dense) error {
		err := sample.Latin(sample.Source(seed))(ctx, U)
		for i := 3; i < U.RawMatrix().Rows; i += 4 {
			for j, u := range U.RawRowView(i) {
				U.Set(i, j, (1-math.Cos(math.Pi*u))/2)
			}
		}
		return err
	}
}
