package poly

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// Limits on an adaptive fit. The search sees at most searchRows samples; the coefficients fit all.
const (
	searchRows       = 4000
	mostAdaptedTerms = 1500
)

// Adapt returns the least-squares polynomial on an index set that it grows from the samples. It has the
// families and the domain of b. The outputs each choose terms, and share them all.
func Adapt(ctx context.Context, X, Y *mat.Dense, b Basis) (*Polynomial, error) {
	return adapt(ctx, model.Samples{X: X, Y: Y}, b)
}

// adapt is Adapt for samples that may have derivatives.
func adapt(ctx context.Context, s model.Samples, b Basis) (*Polynomial, error) {
	if err := b.checkSamples(s); err != nil {
		return nil, err
	}
	outputs := s.Y.RawMatrix().Cols
	some := s.Take(sample.Subset(s.Len(), searchRows))
	e := b.boundedDesign(some, searchRows)
	chosen := make([][]Index, outputs)
	err := par.Try(ctx, outputs, func(k int) (err error) {
		y := b.rightSide(e, some, k)
		simd.Scale(y, y, 1/max(linalg.Norm(y), 1e-300))
		chosen[k], err = choose(ctx, b, e, y, max(1, min(e.len()*3/4, mostAdaptedTerms)))
		return err
	})
	if err != nil {
		return nil, err
	}
	b.Terms = slices.Concat(chosen...)
	slices.SortFunc(b.Terms, Index.compare)
	b.Terms = slices.CompactFunc(b.Terms, slices.Equal)
	coefficients := mat.NewDense(b.Len(), outputs, nil)
	for k, terms := range chosen {
		own := b
		own.Terms = terms
		c, err := own.regress(ctx, s, k)
		if err != nil {
			return nil, err
		}
		for t, nu := range terms {
			at, _ := slices.BinarySearchFunc(b.Terms, nu, Index.compare)
			coefficients.Set(at, k, c[t])
		}
	}
	return New(b, coefficients)
}

// regress returns least-squares coefficients for independent terms, in bounded memory: from as many
// samples as fit.
func (b Basis) regress(ctx context.Context, s model.Samples, output int) ([]float64, error) {
	most := max(searchRows, maxPoolElements/b.Len())
	if s.Len() > most {
		s = s.Take(sample.Subset(s.Len(), most))
	}
	e := b.boundedDesign(s, most)
	ridge, err := b.ridge(ctx, e)
	if err != nil {
		return nil, err
	}
	// One step of refinement recovers the digits that the normal equations lose.
	c, step := make([]float64, b.Len()), make([]float64, b.Len())
	r := b.rightSide(e, s, output)
	for range 2 {
		ridge.Solve(step, r)
		simd.Add(c, c, step)
		simd.Scale(step, step, -1)
		ridge.Apply(r, step)
	}
	return c, nil
}

// ridge returns the factorised least-squares problem of the basis for a design.
func (b Basis) ridge(ctx context.Context, e design) (*linalg.Ridge, error) {
	a, err := b.equations(ctx, e, 1)
	if err != nil {
		return nil, err
	}
	ridge := linalg.NewRidge(ctx, a.M, a.N)
	a.View().T().CopyTo(ridge.Columns, 1)
	ridge.Prepare()
	ridge.Factor(0)
	return ridge, ctx.Err()
}
