package uq

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/simd"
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
	if err := s.measure(ctx); err != nil {
		return Estimate{}, err
	}
	if p := s.polynomial(); p != nil {
		e, err = s.exactMoments(ctx, p)
	} else {
		e, err = s.estimate(ctx, func(p proposal) (Estimate, error) { return s.sampleMoments(ctx, p) })
	}
	if err == nil {
		s.widenMoments(e)
	}
	return e, err
}

func (s *Study) sampleMoments(ctx context.Context, p proposal) (Estimate, error) {
	m, err := newMoments(s.leaders())
	if err != nil {
		return Estimate{}, err
	}
	most := s.affordable(mostDraws, s.width)
	if s.reduction == nil {
		err := s.sample(ctx, p, s.firstDraws(), most, m)
		return m.estimate, err
	}
	c := &covariances{moments: m}
	if err := s.sample(ctx, p, s.firstDraws(), most, c); err != nil {
		return Estimate{}, err
	}
	return c.momentsOf(ctx, s)
}

// A spread is an output's mean and standard deviation in each replicate.
type spread struct{ means, deviations replicated }

// A shortfall is the error that the replicates' spread cannot show. That of the mean is a share of the standard
// deviation, and that of the variance a share of itself, as is the least error that the variance can have.
type shortfall struct{ mean, variance, least float64 }

// pool sets an output's moments, and their errors as far as the spread shows them.
func (x *spread) pool(row, errors []float64) {
	row[Mean], errors[Mean] = x.means.meanAndError()
	row[Deviation], errors[Deviation] = x.deviations.meanAndError()
	// The variance is the mean square of the replicates' deviations, and the variance of their means.
	between := math.Hypot(errors[Deviation], errors[Mean]) * math.Sqrt(quad.NumReplicates-1)
	row[Deviation] = math.Hypot(row[Deviation], between)
	row[Variance] = row[Deviation] * row[Deviation]
	errors[Variance] = 0
}

// widen adds the shortfall to the errors of an output that is not constant.
func (f shortfall) widen(row, errors []float64) {
	deviation := row[Deviation]
	share := max(math.Hypot(2*errors[Deviation]/deviation, f.variance), f.least)
	errors[Mean] = math.Hypot(errors[Mean], deviation*f.mean)
	errors[Deviation] = deviation * share / 2
	errors[Variance] = deviation * share * deviation
}

// moments is the statistic of each output's moments.
type moments struct {
	*Study
	spreads []spread
	// The largest terms w |y - mean| of each output's first absolute moment, and the roots of those of its second,
	// which without weights are the same and are not kept.
	first, second []tail
	shortfalls    []shortfall
	estimate      Estimate
}

func newMoments(s *Study) (*moments, error) {
	const bytesEach = 8 * 2 * (manyTerms + quad.NumReplicates)
	n := s.outputs()
	if err := limit.Check(bytesEach*float64(n), "finding the moments of %d outputs", n); err != nil {
		return nil, err
	}
	return &moments{
		Study:      s,
		spreads:    make([]spread, n),
		first:      make([]tail, n),
		second:     make([]tail, n),
		shortfalls: make([]shortfall, n),
		estimate:   zeros(n, numMoments),
	}, nil
}

func (m *moments) take(ctx context.Context, r int, Y *mat.Dense, weights []float64) error {
	roots := rootsOf(weights, Y.RawMatrix().Rows)
	return m.eachOutput(ctx, Y, func(k int, y []float64) {
		if r == 0 {
			m.first[k], m.second[k] = m.first[k][:0], m.second[k][:0]
		}
		mean, deviation := meanAndDeviation(y, weights)
		m.spreads[k].means[r] = mean
		m.spreads[k].deviations[r] = deviation
		for i := range y {
			y[i] = math.Abs(y[i]-mean) * roots[i]
		}
		if weights != nil {
			m.second[k].addAll(y)
			simd.Mul(y, y, roots)
		}
		m.first[k].addAll(y)
	})
}

func (m *moments) settle(points int) bool {
	const meanGoal, varianceGoal = 1e-5, 1e-4 // as shares of the standard deviation, and of the variance
	e := &m.estimate
	e.Points = points
	for k := range m.spreads {
		m.spreads[k].pool(e.Values.RawRowView(k), e.Errors.RawRowView(k))
	}
	deviations := mat.Col(nil, Deviation, e.Values)
	matters := m.matter(deviations)
	settled := true
	for k, deviation := range deviations {
		m.shortfalls[k] = shortfall{}
		if deviation == 0 {
			continue
		}
		errors := e.Errors.RawRowView(k)
		m.shortfalls[k] = m.shortfallOf(k, deviation, errors[Mean])
		m.shortfalls[k].widen(e.Values.RawRowView(k), errors)
		enough := m.enough(aligned * m.doubt(k).relative())
		meanSettled := errors[Mean] <= max(meanGoal, enough)*deviation
		varianceSettled := 2*errors[Deviation] <= max(varianceGoal, 2*enough)*deviation
		if matters(k) && (!meanSettled || !varianceSettled) {
			settled = false
		}
	}
	return settled
}

// shortfallOf returns that of an output, from its tails.
func (m *moments) shortfallOf(k int, deviation, meanError float64) shortfall {
	const tie = 1e-13 // replicates that agree this closely differ only by rounding
	points := float64(m.estimate.Points)
	roots := m.second[k]
	if len(roots) == 0 {
		roots = m.first[k]
	}
	var first, second [manyTerms + 1]float64 // in standard units
	for i, root := range roots {
		first[i] = m.first[k][i] / deviation / points
		second[i] = (root / deviation) * (root / deviation) / points
	}
	f := shortfall{mean: tail(first[:]).unseen(), variance: tail(second[:]).unseen()}
	if meanError <= tie*deviation { // one more point on the far side of a jump would have broken the tie
		f.mean = math.Hypot(f.mean, slices.Max(first[:]))
		f.least = slices.Max(second[:])
	}
	return f
}
