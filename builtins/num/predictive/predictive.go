// Package predictive gives intervals to a model of one family. Nothing is worked out until a prediction is asked for.
//
// The family gives the shape of the variance over the domain, and residuals at left-out samples check its size.
package predictive

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
)

var (
	errOnePoint = fmt.Errorf("%w: it was fitted at one point; fit it to more", model.ErrNoVariance)
	errOneDraw  = fmt.Errorf("%w: it has one draw; keep more", model.ErrNoVariance)
)

// A Distribution is that of the values of a model that was fitted at Points.
type Distribution struct {
	Model    model.Model
	Points   *mat.Dense
	Domain   dist.Joint // nil guesses it
	Declared []bool
	Copula   *dist.Copula // may be nil
	Method   Method

	state model.Lazy[state]
}

// A Method works out the laws of a model's outputs, in order.
type Method func(ctx context.Context, r *region.Region) ([]Law, error)

// A Law describes some outputs whose variances have one shape.
type Law struct {
	Shape   func(ctx context.Context, X *mat.Dense) ([]float64, error)
	Outputs []Scale
}

// A Scale makes a shape into Student's t for one output. The function's variance is Gain times the shape plus Misfit,
// and a new run adds Noise. All are in squares of Unit, so that they do not overflow.
type Scale struct {
	Unit, Gain, Misfit, Noise float64
	Freedom                   float64
	Typical                   float64 // the root mean square of the left-out residuals, in Units
}

type state struct {
	region  *region.Region
	laws    []Law
	spreads []float64 // of each output's values at the points
}

func (d *Distribution) prepare(ctx context.Context) (s state, err error) {
	if len(region.Repeats(d.Points)) < 2 {
		return s, errOnePoint
	}
	domain := d.Domain
	if domain == nil {
		domain = dist.Guess(d.Points)
	}
	s.region, err = region.Survey(ctx, d.Points, domain, d.Declared)
	if err != nil {
		return s, err
	}
	s.region.Copula = d.Copula
	Y, err := d.Model.Eval(ctx, s.region.Points)
	if err != nil {
		return s, err
	}
	for k := range Y.RawMatrix().Cols {
		s.spreads = append(s.spreads, spread(mat.Col(nil, k, Y)))
	}
	s.laws, err = d.Method(ctx, s.region)
	if err != nil {
		return s, err
	}
	return s, ctx.Err()
}

// Predict returns the distribution of a new run at each row of X, or without noise that of the function itself, and
// the interval that holds the given share of it.
func (d *Distribution) Predict(
	ctx context.Context, X *mat.Dense, level float64, noise bool,
) (*model.Prediction, error) {
	if !(level > 0 && level < 1) {
		return nil, fmt.Errorf("level must be above 0 and below 1, got %g", level)
	}
	mean, err := d.Model.Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	s, err := d.state.Get(func() (state, error) { return d.prepare(ctx) })
	if err != nil {
		return nil, err
	}
	ignorance, err := s.region.Ignorance(ctx, X)
	if err != nil {
		return nil, err
	}
	p := &model.Prediction{
		Mean: mean, Std: mat.DenseCopyOf(mean), Low: mat.DenseCopyOf(mean), High: mat.DenseCopyOf(mean),
	}
	for _, share := range ignorance {
		p.Outside = append(p.Outside, share > region.Unsupported)
	}
	k := 0
	for _, law := range s.laws {
		shape, err := law.Shape(ctx, X)
		if err != nil {
			return nil, err
		}
		for _, scale := range law.Outputs {
			scale.markHoles(p.Outside, shape, s.spreads[k])
			scale.fill(p, k, shape, level, noise)
			k++
		}
	}
	return p, nil
}

// fill sets the standard deviations and the intervals of output k.
func (s Scale) fill(p *model.Prediction, k int, shape []float64, level float64, noise bool) {
	halfWidth := s.halfWidth(level)
	floor := s.Misfit
	if noise {
		floor += s.Noise
	}
	for i, x := range shape {
		std := s.Unit * math.Sqrt(s.Gain*x+floor)
		p.Std.Set(i, k, std)
		p.Low.Set(i, k, p.Mean.At(i, k)-halfWidth*std)
		p.High.Set(i, k, p.Mean.At(i, k)+halfWidth*std)
	}
}

// halfWidth returns that of the interval at a level, in standard deviations.
func (s Scale) halfWidth(level float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: s.Freedom}.Quantile((1 + level) / 2)
}

// adrift returns the doubt, in Units, above which a point is in a hole among the runs: far above the usual, and a good
// part of the output's spread.
func (s Scale) adrift(spread float64) float64 {
	const farAbove, goodPart, exact = 8, 0.1, 1e-9
	return max(farAbove*s.Typical, goodPart*spread/s.Unit, exact)
}

// markHoles marks the points in holes among the runs.
func (s Scale) markHoles(outside []bool, shape []float64, spread float64) {
	most := s.adrift(spread)
	for i, x := range shape {
		outside[i] = outside[i] || !(s.Gain*x <= most*most)
	}
}
