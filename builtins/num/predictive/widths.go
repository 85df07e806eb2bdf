package predictive

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/region"
)

// Widths takes apart the intervals of Predict without noise. Each law is a source, whose size is the root of its shape.
func (d *Distribution) Widths(ctx context.Context, level float64) (*region.Widths, error) {
	s, err := d.state.Get(func() (state, error) { return d.prepare(ctx) })
	if err != nil {
		return nil, err
	}
	w := &region.Widths{Region: s.region, Unknown: make([]float64, len(s.laws))}
	var scales []Scale
	var sources []int // by output
	for source, law := range s.laws {
		adrift := math.Inf(1)
		for _, scale := range law.Outputs {
			adrift = min(adrift, scale.adrift(s.spreads[len(scales)])/math.Sqrt(scale.Gain))
			scales, sources = append(scales, scale), append(sources, source)
		}
		w.Adrift = append(w.Adrift, adrift)
	}
	w.Own = func(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
		sizes := mat.NewDense(X.RawMatrix().Rows, len(s.laws), nil)
		for source, law := range s.laws {
			shape, err := law.Shape(ctx, X)
			if err != nil {
				return nil, err
			}
			for i, variance := range shape {
				sizes.Set(i, source, math.Sqrt(variance))
			}
		}
		return sizes, nil
	}
	w.Mix = func(output int) (factors []float64, floor float64) {
		scale := scales[output]
		unit := scale.Unit * scale.halfWidth(level)
		factors = make([]float64, len(s.laws))
		factors[sources[output]] = unit * math.Sqrt(scale.Gain)
		return factors, unit * math.Sqrt(scale.Misfit)
	}
	return w, nil
}
