package kernel

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// ExactRows is the most samples that all become centres. Beyond it, sparseCentres of them do, and are fitted to all.
const (
	ExactRows     = 5000
	sparseCentres = 2000
)

// prior returns the machine without its samples.
func (m *Machine) prior() *Machine {
	return &Machine{Kernel: m.Kernel, Mean: m.Mean, Penalty: m.Penalty, Variances: m.Variances}
}

// Condition returns the process with the same kernel and noise, given other samples.
func (m *Machine) Condition(ctx context.Context, X, Y *mat.Dense) (*Machine, error) {
	out, rows := m.prior(), X.RawMatrix().Rows
	if rows <= ExactRows {
		out.Centres = mat.DenseCopyOf(X)
		return out, out.solve(ctx, Y)
	}
	out.Centres = model.Take(X, sample.Subset(rows, sparseCentres))
	return out, out.project(ctx, X, Y)
}

// project fits the centres' coefficients to all samples (the subset of regressors). It works in the features
// U'^-1 k(x), where U'U is the centres' kernel matrix, since their normal equations are well scaled.
func (m *Machine) project(ctx context.Context, X, Y *mat.Dense) error {
	const chunk = 1536
	n, rows, outputs := m.Centres.RawMatrix().Rows, X.RawMatrix().Rows, len(m.Mean)
	noiseless := m.prior()
	noiseless.Centres, noiseless.Penalty = m.Centres, leastPenalty
	basis, _ := noiseless.factor(ctx)
	factors := m.operands(m.scaled(m.Centres), n)
	features, gram := linalg.Padded(n+outputs, chunk), linalg.Padded(n+outputs, n+outputs)
	task := work.Start(ctx, "Gaussian process", rows)
	defer task.End()
	for lo := 0; lo < rows && ctx.Err() == nil; lo += chunk {
		count := min(chunk, rows-lo)
		m.fill(features, simd.Matrix[float64]{}, factors, m.scaled(model.Rows(X, lo, lo+count)), simd.All(n), count)
		basis.Whiten(features, count)
		for k, mean := range m.Mean {
			copy(features.Row(n+k, count), centred(model.Rows(Y, lo, lo+count), k, mean))
		}
		linalg.AddGram(ctx, gram, features, n+outputs, count)
		task.Add(count)
	}
	normal := linalg.NewCholesky(ctx, n)
	normal.FactorAtLeast(gram, m.Penalty)
	m.Coefficients = linalg.Dense(linalg.ViewOfRows(gram.From(0, n), n, outputs))
	for k := range outputs {
		c := mat.Col(nil, k, m.Coefficients)
		normal.Solve(c)
		basis.Back(c)
		m.Coefficients.SetCol(k, c)
	}
	return ctx.Err()
}

// Variance returns the posterior variance of the function, without the noise, given the centres.
func (m *Machine) Variance(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	if m.Variances == nil {
		return nil, fmt.Errorf("%w: only a Gaussian process has one", model.ErrNoVariance)
	}
	if err := checkSize(m.Centres.RawMatrix().Rows); err != nil {
		return nil, err
	}
	factors, err := m.factors.Get(func() (*linalg.Cholesky, error) {
		factors, _ := m.factor(ctx)
		return factors, ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	V := mat.NewDense(X.RawMatrix().Rows, len(m.Mean), nil)
	return V, m.overBlocks(ctx, X, false, func(b block) {
		for i, explained := range factors.QuadraticForms(ctx, b.values, b.n) {
			for k, variance := range m.Variances {
				V.Set(b.first+i, k, variance*unexplained(1, explained))
			}
		}
	})
}

// unexplained returns what the samples leave of a prior variance. Rounding hides anything below a few ulps of it.
func unexplained(prior, explained float64) float64 {
	return max(prior-explained, 4*linalg.Epsilon*prior)
}

func checkSize(n int) error {
	return limit.Check(4*8*float64(n)*float64(n), "the kernel matrix of %d samples", n)
}
