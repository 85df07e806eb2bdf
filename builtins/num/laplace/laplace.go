// Package laplace gives a variance to a model that is linear in its parameters, or nearly so close to their best values
// (Laplace's approximation).
package laplace

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
)

// Features are a model's derivatives by its parameters, scaled so that these have one prior variance.
type Features interface {
	model.Part
	// FeatureCount returns the number of parameters.
	FeatureCount() int
	// FillFeatures sets a row of dst for each parameter, with an element for each row of X.
	FillFeatures(ctx context.Context, dst simd.Matrix[float64], X *mat.Dense) error
}

// A Posterior is what samples at Points leave unknown of the parameters. It does not depend on the values there.
type Posterior struct {
	Points *mat.Dense
	Prior  float64 // the variance of a parameter
	Noise  float64 // and that of a sample
	// Derivatives, unless nil, were observed too.
	Derivatives *Derivatives

	ridge model.Lazy[*linalg.Ridge]
}

// Variance returns that of a model of one output, at the rows of X.
func (p *Posterior) Variance(ctx context.Context, f Features, X *mat.Dense) (*mat.Dense, error) {
	ridge, err := p.ridge.Get(func() (*linalg.Ridge, error) { return p.factor(ctx, f) })
	if err != nil {
		return nil, err
	}
	V, err := Undetermined(ctx, ridge, f, X)
	if err != nil {
		return nil, err
	}
	V.Scale(p.Prior, V)
	return V, nil
}

func (p *Posterior) factor(ctx context.Context, f Features) (*linalg.Ridge, error) {
	ridge, err := newRidge(ctx, f, p.Points, p.Derivatives)
	if err != nil {
		return nil, err
	}
	ridge.Prepare()
	ridge.Factor(p.Noise / p.Prior)
	return ridge, ctx.Err()
}

// NewRidge returns the regression on the features at the rows of X, ready for Prepare.
func NewRidge(ctx context.Context, f Features, X *mat.Dense) (*linalg.Ridge, error) {
	return newRidge(ctx, f, X, nil)
}

func newRidge(ctx context.Context, f Features, X *mat.Dense, d *Derivatives) (*linalg.Ridge, error) {
	m, n := X.RawMatrix().Rows, f.FeatureCount()
	if d != nil {
		m += len(d.Positions)
	}
	if err := limit.Check(linalg.RidgeBytes(float64(m), float64(n)), "the variance of %d parameters", n); err != nil {
		return nil, err
	}
	ridge := linalg.NewRidge(ctx, m, n)
	err := f.FillFeatures(ctx, ridge.Columns, X)
	if err == nil && d != nil {
		err = d.fillFeatures(ctx, ridge.Columns.From(0, X.RawMatrix().Rows), f, X)
	}
	return ridge, err
}

// Undetermined returns the variance that a factorised regression leaves at the rows of X, if that of a parameter was 1.
func Undetermined(ctx context.Context, ridge *linalg.Ridge, f Features, X *mat.Dense) (*mat.Dense, error) {
	return overBlocks(ctx, f, X, func(features simd.Matrix[float64], count int) []float64 {
		return ridge.Undetermined(ctx, features, count)
	})
}

// Combine returns the sum of the features at the rows of X, each times its parameter.
func Combine(ctx context.Context, f Features, parameters []float64, X *mat.Dense) (*mat.Dense, error) {
	return overBlocks(ctx, f, X, func(features simd.Matrix[float64], count int) []float64 {
		sums := make([]float64, count)
		linalg.Combine(sums, parameters, features, simd.All(len(parameters)))
		return sums
	})
}

// overBlocks returns the column of values that reduce makes of the features, a few points at a time.
func overBlocks(
	ctx context.Context, f Features, X *mat.Dense, reduce func(features simd.Matrix[float64], count int) []float64,
) (*mat.Dense, error) {
	const block = 256
	return model.InBlocks(ctx, f, X, func(X *mat.Dense) (*mat.Dense, error) {
		var values []float64
		for lo, rows := 0, X.RawMatrix().Rows; lo < rows; lo += block {
			count := min(block, rows-lo)
			features := linalg.Padded(f.FeatureCount(), count)
			if err := f.FillFeatures(ctx, features, model.Rows(X, lo, lo+count)); err != nil {
				return nil, err
			}
			values = append(values, reduce(features, count)...)
		}
		return model.Column(values), ctx.Err()
	})
}

// Save adds the posterior to a model's arrays.
func (p *Posterior) Save(w *model.Writer) {
	w.Matrix("points", p.Points)
	w.Vector("variances", []float64{p.Prior, p.Noise})
	if p.Derivatives != nil {
		p.Derivatives.save(w)
	}
}

// Open returns the posterior that a model of so many inputs saved.
func Open(r *model.Reader, inputs int) (*Posterior, error) {
	points, variances := r.Matrix("points"), r.Vector("variances")
	if points.RawMatrix().Cols != inputs || len(variances) != 2 || !(variances[0] > 0 && variances[1] >= 0) {
		return nil, errors.New("the model's variance does not suit it")
	}
	p := &Posterior{Points: points, Prior: variances[0], Noise: variances[1]}
	var err error
	if r.Has("derivatives") {
		p.Derivatives, err = openDerivatives(r, points)
	}
	return p, err
}
