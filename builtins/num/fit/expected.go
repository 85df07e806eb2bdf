package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ErrorOver returns each output's expected root mean square error over the rows of X. It comes from the members'
// variances and their spread, as calibrated to the RMSE, and leaves out the allowance for what the runs cannot tell.
func (s *Surrogate) ErrorOver(ctx context.Context, X *mat.Dense) ([]float64, error) {
	if err := s.NeedsRefit(); err != nil {
		return nil, err
	}
	var sizes []float64
	inputs := standardInputs(s.Region, X)
	for _, b := range s.blends() {
		p, err := b.predict(ctx, X, inputs)
		if err != nil {
			return nil, err
		}
		sizes = append(sizes, math.Sqrt(mean(p.Variance))*math.Abs(b.Unit))
	}
	if s.Reduced != nil {
		return s.spreadOut(mat.NewDense(1, len(sizes), sizes), s.Reduced.leftOut).RawRowView(0), nil
	}
	return sizes, nil
}

// Members returns how many models the largest blend has.
func (s *Surrogate) Members() int {
	most := 1
	for _, b := range s.blends() {
		most = max(most, len(b.members))
	}
	return most
}

// Rescale multiplies the error that the surrogate claims for each output, and its intervals, by a factor that further
// runs have measured. The outputs of a reduced one all take the first.
func (s *Surrogate) Rescale(factors []float64) {
	for k, b := range s.blends() {
		factor := factors[0]
		if s.Reduced == nil {
			factor = factors[k]
		}
		r := &s.Reports[k]
		if !r.Learnt && factor < 1 { // its error is the spread itself
			continue
		}
		if spread := b.Spread * b.Unit; spread != 0 {
			r.R2 -= (factor*factor - 1) * (r.RMSE / spread) * (r.RMSE / spread)
		}
		b.Calibration.Stretch *= factor * factor
		r.RMSE *= factor
		r.SupportedRMSE *= factor
		r.ErrorEstimate *= factor
	}
	if s.Reduced != nil {
		floats.Scale(factors[0], s.Reduced.leftOut)
	}
}
