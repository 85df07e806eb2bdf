package kernel

import (
	"context"
	"fmt"
	"math"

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
	out.Projected = true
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
	shares, err := m.Unexplained(ctx, X)
	if err != nil {
		return nil, err
	}
	V := mat.NewDense(len(shares), len(m.Mean), nil)
	V.Apply(func(i, k int, _ float64) float64 { return m.Variances[k] * shares[i] }, V)
	return V, nil
}

func (m *Machine) keptFactors(ctx context.Context) (*linalg.Cholesky, error) {
	if err := checkSize(m.Centres.RawMatrix().Rows + m.Derivatives()); err != nil {
		return nil, err
	}
	return m.factors.Get(func() (*linalg.Cholesky, error) {
		factors, _ := m.factor(ctx)
		return factors, ctx.Err()
	})
}

// Unexplained returns the posterior variance at the rows of X, of the process whose covariance is the kernel itself.
func (m *Machine) Unexplained(ctx context.Context, X *mat.Dense) ([]float64, error) {
	factors, err := m.keptFactors(ctx)
	if err != nil {
		return nil, err
	}
	variances := make([]float64, X.RawMatrix().Rows)
	return variances, m.overBlocks(ctx, X, false, func(b block) {
		for i, explained := range factors.QuadraticForms(ctx, b.values, b.n) {
			variances[b.first+i] = unexplained(m.diagonal(b.points, i), explained)
		}
	})
}

// diagonal returns the kernel of scaled point i with itself.
func (k Kernel) diagonal(points simd.Matrix[float64], i int) float64 {
	if k.Kind != Polynomial {
		return 1
	}
	return math.Pow(1+points.Row(len(k.Lengths), i+1)[i], float64(k.Degree))
}

// LeaveOneOut returns for each output what that process would make of each centre without it. It returns nil if the
// centres are only some of the samples.
func (m *Machine) LeaveOneOut(ctx context.Context) ([]model.LeftOut, error) {
	if m.Projected {
		return nil, nil
	}
	if err := checkSize(m.Centres.RawMatrix().Rows + m.Derivatives()); err != nil {
		return nil, err
	}
	if m.derivatives != nil {
		return []model.LeftOut{m.leaveCentresOut(ctx)}, ctx.Err()
	}
	factors, _ := m.factor(ctx) // the kept ones may belong to a context that has ended
	precisions := factors.InverseDiagonal()
	left := make([]model.LeftOut, len(m.Mean))
	for k := range left {
		for i, precision := range precisions {
			left[k].Residuals = append(left[k].Residuals, m.Coefficients.At(i, k)/precision)
			left[k].Variances = append(left[k].Variances, 1/precision)
		}
	}
	return left, ctx.Err()
}

// unexplained returns what the samples leave of a prior variance. Rounding hides anything below a few ulps of it.
func unexplained(prior, explained float64) float64 {
	return max(prior-explained, 4*linalg.Epsilon*prior)
}

func checkSize(n int) error {
	return limit.Check(4*8*float64(n)*float64(n), "the kernel matrix of %d samples", n)
}
