package uq

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/simd"
)

// covariances is the statistic of a reduced model's moments. Beside those of its leading outputs it keeps the means and
// covariances of the latent values, from which those of any output follow.
type covariances struct {
	*moments
	scales scales
	means  *mat.Dense // a row for each replicate
	sums   *mat.Dense // the same, as sums of products
}

func (c *covariances) take(ctx context.Context, r int, Y *mat.Dense, weights []float64) error {
	if err := c.moments.take(ctx, r, Y, weights); err != nil {
		return err
	}
	own, err := centredOn(ctx, Y, weights)
	if err != nil {
		return err
	}
	if r == 0 {
		c.scales = own
		c.means = mat.NewDense(quad.NumReplicates, c.width, nil)
		if c.sums, err = c.newProducts(quad.NumReplicates); err != nil {
			return err
		}
	}
	for i := range own {
		c.scales[i].centre = own[i].centre
		c.means.Set(r, i, own[i].centre)
	}
	roots := rootsOf(weights, Y.RawMatrix().Rows)
	simd.Scale(roots, roots, 1/math.Sqrt(simd.Dot(roots, roots)))
	centred := mat.NewDense(len(roots), c.width, nil)
	c.scales.apply(centred, Y, roots)
	c.addProducts(c.sums.RawRowView(r), centred, centred)
	return nil
}

// momentsOf returns those of all the outputs of a study.
func (c *covariances) momentsOf(ctx context.Context, s *Study) (Estimate, error) {
	spreads := make([]spread, s.outputs())
	err := s.eachOutput(ctx, c.means, func(k int, means []float64) { copy(spreads[k].means[:], means) })
	if err != nil {
		return Estimate{}, err
	}
	e := zeros(s.outputs(), numMoments)
	e.Points = c.estimate.Points
	return e, s.read(ctx, c.sums, c.scales, func(some reading) error {
		for i, own := range some.scales {
			k := some.first + i
			for r := range quad.NumReplicates {
				spreads[k].deviations[r] = own.unit * math.Sqrt(max(0, some.sums.At(r, i)))
			}
			row, errors := e.Values.RawRowView(k), e.Errors.RawRowView(k)
			spreads[k].pool(row, errors)
			if row[Deviation] > 0 {
				c.inherited(s.reduction.basis, k, own.unit).widen(row, errors)
			}
		}
		return nil
	})
}

// inherited returns an output's shortfall: the mean of the leaders', each weighted by the square of what its latent
// value adds to the output.
func (c *covariances) inherited(basis *mat.Dense, k int, unit float64) (f shortfall) {
	whole := 0.0
	for i, leader := range c.shortfalls {
		size := basis.At(i, k) * c.scales[i].unit / unit
		if weight := size * size; weight > 0 {
			f.mean += weight * leader.mean
			f.variance += weight * leader.variance
			f.least += weight * leader.least
			whole += weight
		}
	}
	if whole == 0 {
		return shortfall{}
	}
	return shortfall{f.mean / whole, f.variance / whole, f.least / whole}
}
