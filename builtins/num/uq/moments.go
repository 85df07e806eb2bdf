package uq

import (
	"context"
	"math"
	"slices"

	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/linalg"
)

// The columns of an estimate of moments. The standard deviation is a number even where its square overflows.
const (
	Mean = iota
	Variance
	Deviation
	numMoments
)

// Moments returns each output's mean, variance and standard deviation.
func (s *Study) Moments(ctx context.Context) (e Estimate, err error) {
	if p := s.polynomial(); p != nil {
		e = exactMoments(p)
	} else {
		e, err = s.estimate(ctx, func(p proposal) (Estimate, error) { return s.sampled(ctx, p, s.sampleMoments) })
	}
	if err == nil {
		s.widenMoments(e)
	}
	return e, err
}

func exactMoments(p *poly.Polynomial) Estimate {
	e := zeros(p.Outputs(), numMoments)
	for k := range p.Outputs() {
		row := e.Values.RawRowView(k)
		var varying []float64
		for t, nu := range p.Terms {
			c := p.Coefficients.At(t, k)
			if len(nu) == 0 {
				row[Mean] = c
				continue
			}
			row[Variance] += c * c
			varying = append(varying, c)
		}
		row[Deviation] = linalg.Norm(varying)
	}
	return e
}

// sampleMoments estimates the moments, and reports whether they are accurate enough.
func (s *Study) sampleMoments(d *draws) (e Estimate, settled bool) {
	const meanGoal, varianceGoal = 1e-5, 1e-4 // as shares of the standard deviation, and of the variance
	const tie = 1e-13                         // replicates that agree this closely differ only by rounding
	e = over(len(d.values), d.points, func(r, k int) []float64 {
		mean, deviation := meanAndDeviation(d.values[k][r], d.weights[r])
		return []float64{Mean: mean, Variance: 0, Deviation: deviation}
	})
	settled = true
	for k := range d.values {
		row, errors := e.Values.RawRowView(k), e.Errors.RawRowView(k)
		if row[Deviation] == 0 {
			continue
		}
		// The variance is the mean square of the replicates' deviations, and the variance of their means.
		between := math.Hypot(errors[Deviation], errors[Mean]) * math.Sqrt(float64(len(d.weights)-1))
		deviation := math.Hypot(row[Deviation], between)
		first, second := d.tails(k, row[Mean], deviation)
		share := math.Hypot(2*errors[Deviation]/deviation, second.unseen())
		if errors[Mean] <= tie*deviation { // one more point on the far side of a jump would have broken the tie
			errors[Mean] = deviation * slices.Max(first)
			share = max(share, slices.Max(second))
		}
		row[Deviation] = deviation
		errors[Deviation] = deviation * share / 2
		row[Variance] = deviation * deviation
		errors[Variance] = deviation * share * deviation
		errors[Mean] = math.Hypot(errors[Mean], deviation*first.unseen())
		enough := s.enough(aligned * s.doubt(k).relative())
		settled = settled && errors[Mean] <= max(meanGoal, enough)*deviation && share <= max(varianceGoal, 2*enough)
	}
	return e, settled || s.spent(d.points)
}

// tails returns the largest terms of an output's first and second absolute moments, in standard units.
func (d *draws) tails(output int, mean, deviation float64) (first, second tail) {
	for r, values := range d.values[output] {
		for i, y := range values {
			z := math.Abs(y-mean) / deviation
			term := z / float64(d.points)
			if d.weights[r] != nil {
				term *= d.weights[r][i]
			}
			first.add(term)
			second.add(term * z)
		}
	}
	return first, second
}

// A tail holds the largest terms of a sum, in ascending order.
type tail []float64

// Hill's estimate from n terms is within about 1/sqrt(n) of itself. The few show where a tail levels off.
const manyTerms, fewTerms = 128, 16

func (t *tail) add(term float64) {
	if len(*t) > manyTerms {
		if term <= (*t)[0] {
			return
		}
		*t = slices.Delete(*t, 0, 1)
	}
	at, _ := slices.BinarySearch(*t, term)
	*t = slices.Insert(*t, at, term)
}

// hill returns Hill's estimate, from the n largest terms, of the shape k of a Pareto tail: the share p of all
// terms exceeds a multiple of p^-k.
func (t tail) hill(n int) float64 {
	threshold := t[len(t)-n-1]
	sum := 0.0
	for _, term := range t[len(t)-n:] {
		if term > threshold {
			sum += math.Log(term / threshold)
		}
	}
	return sum / float64(n)
}

// unseen returns how much the sum lacks for want of terms beyond its largest, if its tail goes on as it has.
// The spread of the replicates cannot show that, since they all lack it.
func (t tail) unseen() float64 {
	const divergent = 0.85 // a shape that cannot be told from 1, at which the sum has no limit
	shape := min(t.hill(manyTerms), 2*t.hill(fewTerms))
	if shape >= divergent {
		return math.Inf(1)
	}
	return t[len(t)-1] * shape / (1 - shape)
}
