package uq

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// eachExpansion calls visit, in parallel, with each output's mean and its coefficients, that of the constant term
// being set to 0.
func (s *Study) eachExpansion(
	ctx context.Context, p *poly.Polynomial, visit func(k int, mean float64, c []float64),
) error {
	first := slices.IndexFunc(p.Terms, func(nu poly.Index) bool { return len(nu) == 0 })
	return eachColumn(ctx, p.Coefficients, s.reduction.basisOrNil(), func(k int, c []float64) {
		mean := s.reduction.centreOf(k)
		if first >= 0 {
			mean += c[first]
			c[first] = 0
		}
		visit(k, mean, c)
	})
}

func (s *Study) exactMoments(ctx context.Context, p *poly.Polynomial) (Estimate, error) {
	e := zeros(s.outputs(), numMoments)
	return e, s.eachExpansion(ctx, p, func(k int, mean float64, coefficients []float64) {
		row := e.Values.RawRowView(k)
		row[Mean] = mean
		row[Deviation] = linalg.Norm(coefficients)
		for _, c := range coefficients {
			row[Variance] += c * c
		}
	})
}

func (s *Study) exactIndices(ctx context.Context, p *poly.Polynomial) (Estimate, error) {
	d := len(p.Domain)
	if err := s.checkIndices(2 * d); err != nil {
		return Estimate{}, err
	}
	e := zeros(s.outputs(), 2*d)
	deviations := make([]float64, s.outputs()) // 0 for a constant
	err := s.eachExpansion(ctx, p, func(k int, mean float64, coefficients []float64) {
		row := e.Values.RawRowView(k)
		deviation := linalg.Norm(coefficients)
		if constant(mean, deviation) {
			simd.Fill(row, math.NaN())
			return
		}
		deviations[k] = deviation
		unit := unitOf(deviation)
		variance := 0.0
		for t, nu := range p.Terms {
			c := coefficients[t] / unit
			variance += c * c
			for _, factor := range nu {
				row[d+int(factor.Input)] += c * c
			}
			if len(nu) == 1 {
				row[nu[0].Input] += c * c
			}
		}
		for j := range row {
			row[j] /= variance
		}
	})
	e.Aggregate = exactAggregate(e.Values, deviations)
	return e, err
}

// exactAggregate returns the mean of the outputs' indices, weighted by their variances.
func exactAggregate(indices *mat.Dense, deviations []float64) *Estimate {
	e := zeros(1, indices.RawMatrix().Cols)
	row := e.Values.RawRowView(0)
	largest := slices.Max(deviations)
	whole := 0.0
	for k, deviation := range deviations {
		if deviation > 0 {
			weight := (deviation / largest) * (deviation / largest)
			simd.Axpy(row, indices.RawRowView(k), weight)
			whole += weight
		}
	}
	for j := range row {
		row[j] /= whole
	}
	return &e
}
