package predictive

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
)

// Kernels is the method of kernel machines. A Gaussian process has its posterior, which is widened if the leave-one-out
// residuals contradict it. A ridge regression is the mean of a process too, whose size those residuals give.
func Kernels(machines []*kernel.Machine) Method {
	return func(ctx context.Context, _ *region.Region) (laws []Law, err error) {
		pairs := neighbours(machines[0].Centres)
		for _, m := range machines {
			left, err := m.LeaveOneOut(ctx)
			if err != nil {
				return nil, err
			}
			values, err := m.Eval(ctx, m.Centres)
			if err != nil {
				return nil, err
			}
			law := Law{Shape: m.Unexplained}
			for k := range m.Mean {
				scale := Scale{Unit: unitOf(mat.Col(nil, k, values)), Freedom: float64(m.Centres.RawMatrix().Rows)}
				if m.Variances != nil {
					scale.Gain = max(m.Variances[k]/scale.Unit/scale.Unit, rounding)
					scale.Noise = scale.Gain * m.Penalty
					scale.Typical = math.Sqrt(scale.Noise)
				}
				if left != nil {
					scale.checkKernel(m, left[k], pairs)
				}
				law.Outputs = append(law.Outputs, scale)
			}
			laws = append(laws, law)
		}
		return laws, nil
	}
}

// checkKernel holds the scale of a machine's output against its leave-one-out residuals.
func (s *Scale) checkKernel(m *kernel.Machine, left model.LeftOut, pairs [][2]int) {
	left.Residuals = inUnits(left.Residuals, s.Unit)
	s.Typical = math.Sqrt(meanSquare(left.Residuals))
	z := scores(left)
	if m.Variances == nil {
		s.Gain = max(excess(z), rounding)
		s.Noise = s.Gain * m.Penalty
		s.doubtNoise(z, pairs)
		return
	}
	floats.Scale(1/math.Sqrt(s.Gain), z)
	s.widen(z)
}

// Draws is the method of the mean of draws from a posterior, whose noise has the given standard deviation.
func Draws(draws *model.Ensemble, noise float64) Method {
	return func(context.Context, *region.Region) (laws []Law, err error) {
		_, outputs := draws.Dims()
		scale := Scale{Unit: 1, Gain: 1, Noise: noise * noise, Freedom: float64(len(draws.Members) - 1), Typical: noise}
		if scale.Freedom < 1 {
			return nil, errOneDraw
		}
		for k := range outputs {
			shape := func(ctx context.Context, X *mat.Dense) ([]float64, error) {
				V, err := draws.Variance(ctx, X)
				if err != nil {
					return nil, err
				}
				return mat.Col(nil, k, V), nil
			}
			laws = append(laws, Law{shape, []Scale{scale}})
		}
		return laws, nil
	}
}
