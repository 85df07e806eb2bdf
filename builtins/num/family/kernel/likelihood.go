package kernel

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// leastPenalty keeps the kernel matrix positive definite in the face of rounding.
const leastPenalty = 1e-13

// A likelihood is the negative logarithm of the posterior of a process's hyperparameters, per sample, with the
// signal's variance at its best.
type likelihood struct {
	*hyperspace
	ctx   context.Context
	X     *mat.Dense
	y     []float64 // less their mean
	mean  float64
	basis simd.Matrix[float64] // of the additive part

	// The state at the last point.
	process          *Process
	warped           []warped
	U                *mat.Dense // the embedded points
	points, features simd.Matrix[float64]
	values, slopes   simd.Matrix[float64]
	factors          *linalg.Cholesky
	solved           []float64 // K^-1 y; nil if K could not be factorised

	optimum
	best *Process // there
}

func newLikelihood(ctx context.Context, space *hyperspace, X *mat.Dense, y []float64) *likelihood {
	n := len(y)
	l := &likelihood{
		hyperspace: space, ctx: ctx, X: X, y: slices.Clone(y), mean: stat.Mean(y, nil),
		optimum: optimum{least: math.Inf(1)},
		values:  linalg.Padded(n, n), slopes: linalg.Padded(n, n), factors: linalg.NewCholesky(ctx, n),
	}
	for i := range y {
		l.y[i] -= l.mean
	}
	if space.Additive {
		l.basis = space.prior(space.start(1)).additive.basis(X, false)
	}
	return l
}

func (l *likelihood) value(x []float64) float64 {
	n, p := len(l.y), l.prior(x)
	l.process, l.solved = p, nil
	l.warped = p.embedding.warp(l.X)
	l.U = p.embedding.place(l.X, l.warped)
	l.points = p.machine.scaled(l.U)
	p.machine.gram(l.values, l.slopes, l.points, n)
	if p.additive != nil {
		l.features = p.additive.scale(l.basis, n)
		addOuterProducts(l.ctx, l.values, l.features, len(p.additive.Scales), n)
	}
	if !l.factors.Factor(l.values, p.machine.Penalty) {
		return math.Inf(1)
	}
	l.solved = slices.Clone(l.y)
	l.factors.Solve(l.solved)
	mean := l.mean
	if l.Ordinary {
		mean += l.removeLikeliestMean()
	}
	variance := max(simd.Dot(l.y, l.solved)/float64(n), 1e-300)
	p.machine.Mean, p.machine.Variances = []float64{mean}, []float64{variance}

	total := (math.Log(variance) + (l.factors.LogDet()+2*l.penalty(x, nil))/float64(n)) / 2
	if l.offer(x, total) {
		l.best = p
	}
	return total
}

// removeLikeliestMean returns the generalised least-squares mean of y, and makes solved that of y less this mean. Its
// sum is then zero, so y itself need not change.
func (l *likelihood) removeLikeliestMean() float64 {
	ones := slices.Repeat([]float64{1}, len(l.y))
	l.factors.Solve(ones)
	mean := simd.Sum(l.solved) / simd.Sum(ones)
	simd.Axpy(l.solved, ones, -mean)
	return mean
}

// addOuterProducts adds F'F to K, for so many rows of F with n elements.
func addOuterProducts(ctx context.Context, K, F simd.Matrix[float64], rows, n int) {
	view := linalg.ViewOfRows(F, rows, n)
	linalg.Gemm(ctx, K, 1, view.T(), view)
}

// gradient must follow value at the same point. With W = K^-1 - K^-1 y y' K^-1 / variance, each derivative is the sum
// of the elements of W dK / 2n.
func (l *likelihood) gradient(g, x []float64) {
	n := len(l.y)
	clear(g)
	if l.solved == nil {
		return
	}
	W, M, trace := l.values, l.slopes, 0.0
	l.factors.Inverse(W)
	for i := range n {
		row := W.Row(i, n)[i:]
		simd.Axpy(row, l.solved[i:], -l.solved[i]/l.process.machine.Variances[0])
		simd.Mul(M.Row(i, n)[i:], M.Row(i, n)[i:], row)
		M.Row(i, n)[i] = 0
		trace += row[0]
	}
	into, at := l.split(g), l.split(x)
	into.noise[0] = trace * math.Exp(at.noise[0]) / 2
	l.addCoordinateTerms(into, at, l.byCoordinates(mirror(M, n)))
	if l.process.additive != nil {
		l.addAdditiveTerms(into, at, mirror(W, n))
	}
	l.penalty(x, g)
	simd.Scale(g, g, 1/float64(n))
}

// mirror copies the upper triangle of a matrix to its lower one.
func mirror(a simd.Matrix[float64], n int) simd.Matrix[float64] {
	const tile = 16 // rows whose cache lines stay in place while their columns are read
	for first := 0; first < n; first += tile {
		for j := first + 1; j < n; j++ {
			row := a.Row(j, n)
			for i := first; i < min(first+tile, j); i++ {
				row[i] = a.Data[i*a.Stride+j]
			}
		}
	}
	return a
}

// times returns the product of some rows of n elements and a square matrix.
func (l *likelihood) times(a simd.Matrix[float64], rows int, square simd.Matrix[float64]) simd.Matrix[float64] {
	n := len(l.y)
	product := linalg.Padded(rows, n)
	linalg.Gemm(l.ctx, product, 1, linalg.ViewOfRows(a, rows, n), linalg.ViewOfRows(square, n, n))
	return product
}

// byCoordinates returns n times the derivative by each embedded coordinate of each point, given the product M of W
// and the kernel's slopes.
func (l *likelihood) byCoordinates(M simd.Matrix[float64]) *mat.Dense {
	n, p := l.U.Dims()
	product := l.times(l.points, p+2, M)
	sums := product.Row(p+1, n) // the last row of the points is all ones
	G := mat.NewDense(n, p, nil)
	for j, length := range l.process.machine.Lengths {
		for i, t := range l.points.Row(j, n) {
			G.Set(i, j, (product.Row(j, n)[i]-t*sums[i])/length)
		}
	}
	return G
}

func (l *likelihood) addCoordinateTerms(into, at hyperparameters, G *mat.Dense) {
	n, d := l.X.Dims()
	m, e := l.process.machine, l.process.embedding
	for i := range n {
		u, g := l.U.RawRowView(i), G.RawRowView(i)
		for j := range d {
			into.lengths[j] -= g[j] * (u[j] - m.Origin[j])
			for r := range e.rank() {
				into.directions[j*e.rank()+r] += g[d+r] * u[j]
			}
		}
	}
	for j := range d {
		into.lengths[j] *= 1 - l.shortest[j]/m.Lengths[j]
	}
	if !l.Warped {
		return
	}
	byInputs := e.byWarpedInputs(G)
	for j, w := range l.warped {
		column := mat.Col(nil, j, byInputs)
		into.warps[2*j] = simd.Dot(column, w.byA) * warpSlope(at.warps[2*j])
		into.warps[2*j+1] = simd.Dot(column, w.byB) * warpSlope(at.warps[2*j+1])
	}
}

func (l *likelihood) addAdditiveTerms(into, at hyperparameters, W simd.Matrix[float64]) {
	n, a := len(l.y), l.process.additive
	product := l.times(l.features, len(a.Scales), W)
	for f := range a.Scales {
		byLogScale := simd.Dot(product.Row(f, n), l.features.Row(f, n))
		into.amplitudes[f/a.Terms] += byLogScale
		into.additive[0] += byLogScale
		into.additive[1] -= byLogScale * float64(f%a.Terms) * math.Exp(at.additive[1])
	}
}

// startLengths are the length scales from which a search may start, in units of the box's diagonal.
var startLengths = []float64{0.02, 0.1, 0.4, 1.5, 4}

// isotropicStart returns the best of a few starts with one length scale. They all have noise: the search can take
// that away, but from none it has no gradient by which to find it.
func (l *likelihood) isotropicStart() []float64 {
	for _, length := range startLengths {
		if l.ctx.Err() == nil {
			l.value(l.start(length))
		}
	}
	return l.at
}

// maximise searches from a start, with at most so many evaluations, and leaves the best point in l.
func (l *likelihood) maximise(start []float64, evaluations int) error {
	return l.descend(l.ctx, l.value, l.gradient, start, len(l.y), evaluations)
}
