package kernel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// ProcessKinds lists the kernels that a Gaussian process can have.
var ProcessKinds = []Kind{Gaussian, Matern52, Matern32}

// Sizes at which a Gaussian process stops being exact.
const (
	// TuningRows is the most samples whose likelihood is maximised.
	TuningRows = 1000
	// ExactRows is the most samples that all become centres. Beyond it, sparseCentres of them do, and are
	// fitted to all.
	ExactRows     = 5000
	sparseCentres = 2000
)

// Process returns the Gaussian process with the greatest marginal likelihood among the given kinds. Its
// outputs share a length scale for each input, and the ratio of noise to signal.
func Process(ctx context.Context, X, Y *mat.Dense, kinds []Kind) (*Machine, error) {
	if err := linalg.CheckSamples(X, Y); err != nil {
		return nil, err
	}
	rows := sample.Subset(X.RawMatrix().Rows, TuningRows)
	tuned := make([]*likelihood, len(kinds))
	task := work.Start(ctx, "Gaussian process", len(kinds)*mostEvaluations)
	defer task.End()
	err := par.Try(ctx, len(kinds), func(i int) error {
		if !slices.Contains(ProcessKinds, kinds[i]) {
			return fmt.Errorf("the kernel must be one of %q, got %q", ProcessKinds, kinds[i])
		}
		tuned[i] = newLikelihood(ctx, kinds[i], model.Take(X, rows), model.Take(Y, rows))
		return tuned[i].maximise(ctx, task)
	})
	if err != nil {
		return nil, err
	}
	best := tuned[0]
	for _, l := range tuned {
		if l.least < best.least {
			best = l
		}
	}
	if math.IsInf(best.least, 0) {
		return nil, errors.New("the likelihood overflows; scale y to about 1")
	}
	return best.best.Condition(ctx, X, Y)
}

// Condition returns the process with the same kernel and noise, given other samples.
func (m *Machine) Condition(ctx context.Context, X, Y *mat.Dense) (*Machine, error) {
	out, rows := *m, X.RawMatrix().Rows
	if rows <= ExactRows {
		out.Centres = mat.DenseCopyOf(X)
		return &out, out.solve(ctx, Y)
	}
	out.Centres = model.Take(X, sample.Subset(rows, sparseCentres))
	return &out, out.project(ctx, X, Y)
}

// project fits the centres' coefficients to all samples (the subset of regressors). It works in the features
// U'^-1 k(x), where U'U is the centres' kernel matrix, since their normal equations are well scaled.
func (m *Machine) project(ctx context.Context, X, Y *mat.Dense) error {
	const chunk = 1536
	n, rows, outputs := m.Centres.RawMatrix().Rows, X.RawMatrix().Rows, len(m.Mean)
	noiseless := *m
	noiseless.Penalty = leastPenalty
	basis, _ := noiseless.factor(ctx)
	factors := m.factors(m.scaled(m.Centres), n)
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
	factors, _ := m.factor(ctx)
	V := mat.NewDense(X.RawMatrix().Rows, len(m.Mean), nil)
	return V, m.overBlocks(ctx, X, false, func(b block) {
		factors.Whiten(b.values, b.n)
		for i, known := range linalg.ColumnSquares(b.values, factors.N, b.n) {
			for k, variance := range m.Variances {
				V.Set(b.first+i, k, variance*max(0, 1-known))
			}
		}
	})
}

func checkSize(n int) error {
	return limit.Check(4*8*float64(n)*float64(n), "the kernel matrix of %d samples", n)
}

const (
	// leastPenalty keeps the kernel matrix positive definite in the face of rounding.
	leastPenalty    = 1e-13
	mostEvaluations = 80
	// unvarying stretches the length scale of an input that is constant in the samples, until the process does not
	// depend on it. Any shorter scale would invent an effect, as the process fell back to its mean.
	unvarying = 1e20
)

// A likelihood is the negative logarithm of the marginal likelihood, per sample, with the signal's variance
// at its best. Its variables are the logarithms of each length scale over its input's half-width, and of
// the penalty.
type likelihood struct {
	Machine
	Y              *mat.Dense
	widths         []float64
	values, slopes simd.Matrix[float64]
	factors        *linalg.Cholesky
	points         simd.Matrix[float64]
	solved         [][]float64 // K^-1 y, for each output
	best           Machine
	at             []float64 // its variables
	least          float64
}

func newLikelihood(ctx context.Context, kind Kind, X, Y *mat.Dense) *likelihood {
	n := X.RawMatrix().Rows
	l := &likelihood{Y: Y, values: linalg.Padded(n, n), slopes: linalg.Padded(n, n), least: math.Inf(1)}
	l.Kind, l.Centres, l.factors = kind, X, linalg.NewCholesky(ctx, n)
	for j, in := range dist.Around(X) {
		centre, width := in.Coordinate().Centre, in.Coordinate().Scale
		if mat.Min(X.ColView(j)) == mat.Max(X.ColView(j)) {
			width *= unvarying
		}
		l.Origin, l.widths = append(l.Origin, centre), append(l.widths, width)
	}
	for k := range Y.RawMatrix().Cols {
		l.Mean = append(l.Mean, stat.Mean(mat.Col(nil, k, Y), nil))
	}
	return l
}

// prior is the precision of a normal prior on each variable. It is weak, and only keeps them finite.
const prior = 0.02

func (l *likelihood) value(x []float64) float64 {
	n, d := l.Centres.Dims()
	l.Lengths, l.Variances, l.solved = make([]float64, d), nil, nil
	for j, width := range l.widths {
		l.Lengths[j] = width * math.Exp(x[j])
	}
	l.points, l.Penalty = l.scaled(l.Centres), leastPenalty+math.Exp(x[d])
	l.gram(l.values, l.slopes, l.points, n)
	if !l.factors.Factor(l.values, l.Penalty) {
		return math.Inf(1)
	}
	total := prior * simd.Dot(x[:d], x[:d])
	for k, mean := range l.Mean {
		y := centred(l.Y, k, mean)
		solved := slices.Clone(y)
		l.factors.Solve(solved)
		l.Variances = append(l.Variances, max(simd.Dot(y, solved)/float64(n), 1e-300))
		l.solved = append(l.solved, solved)
		total += float64(n)*math.Log(l.Variances[k]) + l.factors.LogDet()
	}
	total /= float64(2 * n)
	if total < l.least {
		l.best, l.at, l.least = l.Machine, slices.Clone(x), total
	}
	return total
}

// gradient must follow value at the same point. With W = K^-1 - K^-1 y y' K^-1 / variance, summed over the
// outputs, each derivative is the sum of the elements of W dK / 2n.
func (l *likelihood) gradient(g, x []float64) {
	n, d := l.Centres.Dims()
	clear(g)
	if l.solved == nil {
		return
	}
	W, sums := l.values, make([]float64, n)
	l.factors.Inverse(W)
	for i := range n {
		row := W.Row(i, n)[i:]
		simd.Scale(row, row, float64(len(l.solved)))
		for k, solved := range l.solved {
			simd.Axpy(row, solved[i:], -solved[i]/l.Variances[k])
		}
		g[d] += row[0] * math.Exp(x[d])
		row = row[1:]
		simd.Mul(row, row, l.slopes.Row(i, n)[i+1:])
		simd.Add(sums[i+1:], sums[i+1:], row)
		sums[i] += simd.Sum(row)
		for j := range d {
			t := l.points.Row(j, n)
			g[j] -= 4 * t[i] * simd.Dot(row, t[i+1:])
		}
	}
	for j := range d {
		for i, t := range l.points.Row(j, n) {
			g[j] += 2 * sums[i] * t * t
		}
		g[j] += 2 * prior * x[j]
	}
	simd.Scale(g, g, 1/float64(2*n))
}

// maximise searches from the best of a few isotropic starts. They all have noise: the search can take that
// away, but from none it has no gradient by which to find it.
func (l *likelihood) maximise(ctx context.Context, task *work.Task) error {
	d := len(l.widths)
	var start []float64
	for _, length := range []float64{0.02, 0.1, 0.4, 1.5, 4} {
		x := append(slices.Repeat([]float64{math.Log(length * math.Sqrt(float64(d)))}, d), math.Log(1e-2))
		if before := l.least; ctx.Err() == nil && l.value(x) < before {
			start = x
		}
	}
	if start == nil {
		return ctx.Err()
	}
	problem := optimize.Problem{Func: l.value, Grad: l.gradient, Status: func() (optimize.Status, error) {
		task.Add(1)
		return optimize.NotTerminated, ctx.Err()
	}}
	settings := &optimize.Settings{
		FuncEvaluations: mostEvaluations,
		Converger:       &optimize.FunctionConverge{Absolute: 0.2 / float64(l.factors.N), Iterations: 4},
	}
	// A search that stops early has still left its best point in l, and one that starts afresh from there may go on.
	before := math.Inf(1)
	for round := 0; round < 4 && before-l.least > 1/float64(l.factors.N) && ctx.Err() == nil; round++ {
		before = l.least
		_, _ = optimize.Minimize(problem, start, settings, &optimize.LBFGS{})
		start, settings.FuncEvaluations = l.at, mostEvaluations/2
	}
	return ctx.Err()
}
