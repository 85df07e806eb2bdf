package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// unresolved returns the error that is likely in spots too small for any sample to have fallen there, such as the tip
// of a cone. Among many samples of a few inputs, these can hold more of it than all the rest. No variance shows them,
// but the model itself does: it bends there within one spacing of the samples, far more than at any held-out row.
func (s *search) unresolved(ctx context.Context, m model.Model) (float64, error) {
	const mostInputs, points, spare, clearly = 3, 1 << 14, 3, 3
	if len(s.y) < mostSearchRows || len(s.Domain) > mostInputs {
		return 0, nil
	}
	dense, err := s.region.Draw(ctx, sample.Latin(sample.Source(s.Seed)), points)
	if err != nil {
		return 0, err
	}
	everywhere, err := s.bends(ctx, m, dense)
	if err != nil {
		return 0, err
	}
	tested, err := s.bends(ctx, m, model.Take(s.X, s.folds[0].Held))
	if err != nil {
		return 0, err
	}
	slices.Sort(tested)
	limit := clearly * tested[max(0, len(tested)-spare)]
	for i, bend := range everywhere {
		everywhere[i] = max(0, bend-limit)
	}
	return unresolvedShare * rms(everywhere), nil
}

// bends returns how far a model lies from the cubic through its values one and two spacings to either side of each
// point, along a random diagonal.
func (s *search) bends(ctx context.Context, m model.Model, X *mat.Dense) ([]float64, error) {
	rows, d := X.Dims()
	spacing, rng := math.Pow(float64(len(s.y)), -1/float64(d))/2, sample.Source(s.Seed)
	step := mat.NewDense(rows, d, nil)
	step.Apply(func(_, j int, _ float64) float64 {
		in := s.region.Inputs[j]
		if in.Levels < len(s.y)/10 { // there is nothing fine to find between levels
			return 0
		}
		return math.Copysign(spacing*(in.Greatest-in.Least), rng.NormFloat64())
	}, step)
	bends := make([]float64, rows)
	for k, weight := range []float64{1.0 / 6, -4.0 / 6, 1, -4.0 / 6, 1.0 / 6} {
		var moved mat.Dense
		moved.Apply(func(i, j int, x float64) float64 { return x + float64(k-2)*step.At(i, j) }, X)
		Y, err := m.Eval(ctx, &moved)
		if err != nil {
			return nil, err
		}
		simd.Axpy(bends, Y.RawMatrix().Data, weight)
	}
	simd.Abs(bends, bends)
	for i := range bends { // a stencil that leaves the runs' range shows only how the model extrapolates
		for j, x := range X.RawRowView(i) {
			in, reach := s.region.Inputs[j], 2*math.Abs(step.At(i, j))
			if x-reach < in.Least || x+reach > in.Greatest {
				bends[i] = 0
			}
		}
	}
	return bends, nil
}
