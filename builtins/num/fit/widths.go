package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
)

// Widths takes apart the intervals of Predict without noise. Each blend is a source, whose size is its half-width.
func (s *Surrogate) Widths(_ context.Context, level float64) (*region.Widths, error) {
	if err := s.NeedsRefit(); err != nil {
		return nil, err
	}
	blends := s.blends()
	w := &region.Widths{Region: s.Region}
	var factors []float64 // from a standard deviation in the blend's unit to a half-width
	for k, b := range blends {
		factor := b.Calibration.halfWidth(level) * math.Abs(b.Unit)
		factors = append(factors, factor)
		w.Unknown = append(w.Unknown, factor*region.UnknownEffects*b.Spread)
		w.Adrift = append(w.Adrift, factor*s.adrift(k, b))
	}
	w.Own = func(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
		return model.InBlocks(ctx, s, X, func(X *mat.Dense) (*mat.Dense, error) {
			inputs, sizes := standardInputs(s.Region, X), mat.NewDense(X.RawMatrix().Rows, len(blends), nil)
			for k, b := range blends {
				p, err := b.predict(ctx, X, inputs)
				if err != nil {
					return nil, err
				}
				for i, variance := range p.Variance {
					sizes.Set(i, k, factors[k]*math.Sqrt(variance))
				}
			}
			return sizes, nil
		})
	}
	w.Mix = func(output int) (weights []float64, floor float64) {
		weights = make([]float64, len(blends))
		if s.Reduced == nil {
			weights[output] = 1
			return weights, 0
		}
		for k := range weights {
			weights[k] = math.Abs(s.basis().Vectors.At(k, output)) * math.Sqrt(s.Reduced.coupling[output])
		}
		return weights, distuv.UnitNormal.Quantile((1+level)/2) * s.Reduced.leftOut[output]
	}
	return w, nil
}

// Spreads returns the standard deviation of each output over the runs, or nil for a surrogate of model format 1.
func (s *Surrogate) Spreads() (spreads []float64) {
	if s.Reduced != nil {
		return s.Reduced.spread
	}
	for _, b := range s.blends() {
		spreads = append(spreads, b.Spread*math.Abs(b.Unit))
	}
	return spreads
}
