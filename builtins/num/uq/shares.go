package uq

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/simd"
)

// parts holds each replicate's sums of products, for some parts of the variance and then for the whole.
type parts struct {
	count   int
	sums    *mat.Dense // count + 1 rows for each replicate
	weights replicated // by which the sums are divided to give variances
	scales  scales
	// pooled says that one replicate has too few points for an unbiased ratio, which is then linearised about that of
	// all of them.
	pooled bool
}

func (s *Study) newParts(count int, pooled bool) (*parts, error) {
	if err := s.checkIndices(count); err != nil {
		return nil, err
	}
	sums, err := s.newProducts(quad.NumReplicates * (count + 1))
	return &parts{count: count, sums: sums, pooled: pooled}, err
}

// checkIndices returns an error unless so many indices of each output fit in memory, with their errors.
func (s *Study) checkIndices(count int) error {
	return limit.Check(16*float64(count)*float64(s.outputs()), "finding %d indices of %d outputs", count, s.outputs())
}

// part returns the sums of replicate r for a part, and whole those for the variance.
func (p *parts) part(r, j int) []float64 { return p.sums.RawRowView(r*(p.count+1) + j) }

func (p *parts) whole(r int) []float64 { return p.part(r, p.count) }

// ratios sets the shares of one output and their errors from its column of sums, and returns its standard deviation.
// For a constant that is 0, and they are NaN.
func (p *parts) ratios(shares, errors, sums []float64, of scale) float64 {
	gather := func(j int) (x replicated) {
		for r := range x {
			x[r] = sums[r*(p.count+1)+j]
		}
		return x
	}
	wholes := gather(p.count)
	whole := wholes.sum()
	deviation := of.unit * math.Sqrt(max(0, whole)/p.weights.sum())
	undefined := constant(of.centre, deviation)
	if !p.pooled {
		for r, own := range wholes {
			undefined = undefined || constant(of.centre, of.unit*math.Sqrt(max(0, own)/p.weights[r]))
		}
	}
	if undefined {
		simd.Fill(shares, math.NaN())
		simd.Fill(errors, math.NaN())
		return 0
	}
	for j := range shares {
		x := gather(j)
		ratio := x.sum() / whole
		for r := range x {
			if p.pooled {
				x[r] = ratio + (x[r]-ratio*wholes[r])*quad.NumReplicates/whole
			} else {
				x[r] /= wholes[r]
			}
		}
		shares[j], errors[j] = x.meanAndError()
	}
	return deviation
}

// A total adds up columns of sums in different units. The parts of the total variance over the whole are the aggregate
// indices of Lamboni, Monod and Makowski, and of Gamboa, Janon, Klein and Lagnoux.
type total struct {
	sums []float64
	unit float64 // the largest so far
}

func (t *total) add(sums []float64, unit float64) {
	if unit > t.unit {
		simd.Scale(t.sums, t.sums, (t.unit/unit)*(t.unit/unit))
		t.unit = unit
	}
	simd.Axpy(t.sums, sums, (unit/t.unit)*(unit/t.unit))
}

// shares returns those of each output with their aggregate, and the outputs' standard deviations.
func (s *Study) shares(ctx context.Context, p *parts) (e Estimate, deviations []float64, err error) {
	const size = 64 // outputs whose sums are gathered at a time
	e, deviations = zeros(s.outputs(), p.count), make([]float64, s.outputs())
	rows := p.sums.RawMatrix().Rows
	all := total{sums: make([]float64, rows)}
	columns := mat.NewDense(size, rows, nil)
	err = s.read(ctx, p.sums, p.scales, func(some reading) error {
		for i, own := range some.scales {
			if i%size == 0 {
				if err := ctx.Err(); err != nil {
					return err
				}
				columns.Copy(some.sums.Slice(0, rows, i, min(i+size, len(some.scales))).T())
			}
			k, sums := some.first+i, columns.RawRowView(i%size)
			deviations[k] = p.ratios(e.Values.RawRowView(k), e.Errors.RawRowView(k), sums, own)
			if deviations[k] > 0 {
				all.add(sums, own.unit)
			}
		}
		return nil
	})
	aggregate := zeros(1, p.count)
	p.ratios(aggregate.Values.RawRowView(0), aggregate.Errors.RawRowView(0), all.sums, scale{unit: all.unit})
	e.Aggregate = &aggregate
	return e, deviations, err
}

// sampleShares calls double, which doubles the points behind the parts and returns their number, until the errors of
// the shares are below a goal or the points would exceed most.
func (s *Study) sampleShares(
	ctx context.Context, p *parts, goal float64, most int, double func() (points int, err error),
) (Estimate, error) {
	leaders := s.leaders()
	for {
		points, err := double()
		if err != nil {
			return Estimate{}, err
		}
		e, deviations, err := leaders.shares(ctx, p)
		if err != nil {
			return Estimate{}, err
		}
		if 2*points <= most && !leaders.sharesSettled(e, deviations, goal) {
			continue
		}
		if leaders != s {
			e, _, err = s.shares(ctx, p)
		}
		e.Points, e.Aggregate.Points = points, points
		return e, err
	}
}
