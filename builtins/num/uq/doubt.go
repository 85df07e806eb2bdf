package uq

import (
	"math"
)

// A doubt is how far a model of one output may be from the function, over the inputs' distribution.
//
// An error of root mean square e moves the mean, the standard deviation and the root of any part of the variance by at
// most e, and by that much only if it all lies along one effect. The part that lies along none adds to the variance.
type doubt struct {
	rmse      float64
	deviation float64 // a rough one of the model's values
}

// aligned is the part of an error that is taken to lie along any one effect, so that two standard errors are the bound.
const aligned = 0.5

// relative returns the error over the standard deviation of the function itself.
func (d doubt) relative() float64 {
	if d.rmse == 0 {
		return 0
	}
	return 1 / math.Hypot(d.deviation/d.rmse, 1)
}

// ofShare returns the standard error of a share of the variance.
func (d doubt) ofShare(share float64) float64 {
	const unknown = 0.5 // the largest standard deviation of a number from 0 to 1
	r := d.relative()
	return min(2*aligned*r*math.Sqrt(max(0, share*(1-share)))+r*r, unknown)
}

// widenMoments adds the model's error to those of its moments.
func (s *Study) widenMoments(e Estimate) {
	for k, d := range s.doubts {
		if d.rmse == 0 {
			continue
		}
		deviation, errors := e.Values.At(k, Deviation), e.Errors.RawRowView(k)
		ofDeviation := d.rmse * (aligned + d.relative()/2)
		errors[Mean] = math.Hypot(errors[Mean], aligned*d.rmse)
		errors[Deviation] = math.Hypot(errors[Deviation], ofDeviation)
		errors[Variance] = math.Hypot(errors[Variance], ofDeviation*(2*deviation+ofDeviation))
	}
}

// widenShares adds the model's error to those of its indices. The outputs that are not constant count as one vector in
// their aggregate.
func (s *Study) widenShares(e Estimate) {
	var all doubt
	for k, d := range s.doubts {
		if math.IsNaN(e.Values.At(k, 0)) {
			continue
		}
		d.widenShares(e.Values.RawRowView(k), e.Errors.RawRowView(k))
		all = doubt{math.Hypot(all.rmse, d.rmse), math.Hypot(all.deviation, d.deviation)}
	}
	if all.rmse > 0 {
		all.widenShares(e.Aggregate.Values.RawRowView(0), e.Aggregate.Errors.RawRowView(0))
	}
}

func (d doubt) widenShares(shares, errors []float64) {
	for j, share := range shares {
		errors[j] = math.Hypot(errors[j], d.ofShare(share))
	}
}

// sharesSettled reports whether the sampling errors of some indices are below a goal, or well below the model's.
func (s *Study) sharesSettled(e Estimate, deviations []float64, goal float64) bool {
	const small = 0.01 // an index below this need not be sampled more closely than one of this size
	matters := s.matter(deviations)
	for k := range deviations {
		if !matters(k) {
			continue
		}
		for j, share := range e.Values.RawRowView(k) {
			if e.Errors.At(k, j) > max(goal, s.enough(s.doubt(k).ofShare(max(small, min(share, 1-small))))) {
				return false
			}
		}
	}
	return true
}
