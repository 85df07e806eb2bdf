package kernel

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
)

// A Belief is the joint normal distribution that a process gives to the function's values at some points.
type Belief struct {
	Mean, Variance []float64

	process  *Process
	points   simd.Matrix[float64] // scaled
	features simd.Matrix[float64] // of the additive part
	whitened simd.Matrix[float64] // U'^-1 k(x) in each column, where U'U is the samples' kernel matrix
}

// At returns the belief at the rows of X. It holds a number for each pair of a sample and a point.
func (p *Process) At(ctx context.Context, X *mat.Dense) (*Belief, error) {
	if err := model.CheckPoints(p, X); err != nil {
		return nil, err
	}
	m := p.machine
	n, count := m.Centres.RawMatrix().Rows, X.RawMatrix().Rows
	if err := limit.Check(8*float64(n)*float64(count), "a process of %d samples at %d points", n, count); err != nil {
		return nil, err
	}
	factors, err := p.factors.Get(func() (*linalg.Cholesky, error) {
		factors, _ := p.factor(ctx)
		return factors, ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	b := &Belief{process: p, points: m.scaled(p.embedding.Apply(X))}
	centres := &Belief{process: p, points: m.scaled(m.Centres)}
	prior := make([]float64, count)
	if p.additive != nil {
		b.features, centres.features = p.additive.features(X), p.additive.features(p.points)
		prior = linalg.ColumnSquares(b.features, len(p.additive.Scales), count)
	}
	b.whitened = centres.priorCovariance(ctx, n, b, count)
	b.Mean = slices.Clone(combine(m.Coefficients, b.whitened, count).Row(0, count))
	b.Variance = factors.QuadraticForms(ctx, b.whitened, count)
	for i, explained := range b.Variance {
		b.Mean[i] += m.Mean[0]
		b.Variance[i] = m.Variances[0] * unexplained(1+prior[i], explained)
	}
	return b, ctx.Err()
}

// priorCovariance returns the kernel between b's points, of which there are so many rows, and the other's.
func (b *Belief) priorCovariance(ctx context.Context, rows int, other *Belief, columns int) simd.Matrix[float64] {
	m, K := b.process.machine, linalg.Padded(rows, columns)
	m.fill(K, simd.Matrix[float64]{}, m.operands(b.points, rows), other.points, simd.All(rows), columns)
	if a := b.process.additive; a != nil {
		terms := len(a.Scales)
		own, others := linalg.ViewOfRows(b.features, terms, rows), linalg.ViewOfRows(other.features, terms, columns)
		linalg.Gemm(ctx, K, 1, own.T(), others)
	}
	return K
}

// Covariance returns that between the values at b's points, by row, and those of another belief of the same process.
// It is unfinished if ctx has ended.
func (b *Belief) Covariance(ctx context.Context, other *Belief) *mat.Dense {
	m := b.process.machine
	n, rows, columns := m.Centres.RawMatrix().Rows, len(b.Mean), len(other.Mean)
	K := b.priorCovariance(ctx, rows, other, columns)
	own, others := linalg.ViewOfRows(b.whitened, n, rows), linalg.ViewOfRows(other.whitened, n, columns)
	linalg.Gemm(ctx, K, -1, own.T(), others)
	C := mat.NewDense(rows, columns, nil)
	linalg.ViewOfRows(K, rows, columns).CopyTo(linalg.Rows(C), m.Variances[0])
	return C
}
