package kernel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// The grids of Imaizumi and Fukumizu, section 5.2.
var (
	Bandwidths = append([]float64{0.01}, floats.Span(make([]float64, 20), 0.1, 2)...)
	Degrees    = []float64{1, 2, 3, 4, 5}
	Penalties  = []float64{0.01, 0.4, 0.8, 1.2, 1.6, 2}
)

// Ridge returns the kernel ridge regression with the least leave-one-out error, and that mean squared
// error, which is NaN if there is no choice. Its coefficients solve (K + penalty I) c = y. settings are bandwidths,
// or for a polynomial degrees.
func Ridge(ctx context.Context, X, Y *mat.Dense, kind Kind, settings, penalties []float64) (*Machine, float64, error) {
	err := errors.Join(linalg.CheckSamples(X, Y), checkSize(2*X.RawMatrix().Rows), checkGrid(kind, settings, penalties))
	if err != nil {
		return nil, 0, err
	}
	d := X.RawMatrix().Cols
	kernels, scores := make([]Kernel, len(settings)), make([]float64, len(settings)*len(penalties))
	task := work.Start(ctx, "kernel ridge", len(settings))
	defer task.End()
	err = par.Try(ctx, len(settings), func(i int) error {
		kernels[i] = Kernel{
			Kind: kind, Degree: int(settings[i]), Origin: make([]float64, d), Lengths: slices.Repeat([]float64{1}, d),
		}
		if kind != Polynomial {
			kernels[i].Degree, kernels[i].Origin = 0, mat.Row(nil, 0, X)
			simd.Fill(kernels[i].Lengths, settings[i])
		}
		if len(scores) == 1 {
			scores[0] = math.NaN()
		} else {
			kernels[i].crossValidate(ctx, X, Y, penalties, scores[i*len(penalties):])
		}
		task.Add(1)
		return ctx.Err()
	})
	if err != nil {
		return nil, 0, err
	}
	best := floats.MinIdx(scores)
	m := &Machine{
		Kernel:  kernels[best/len(penalties)],
		Centres: mat.DenseCopyOf(X),
		Mean:    make([]float64, Y.RawMatrix().Cols),
		Penalty: penalties[best%len(penalties)],
	}
	return m, scores[best], m.solve(ctx, Y)
}

func checkGrid(kind Kind, settings, penalties []float64) error {
	positive := func(list []float64) bool {
		return len(list) > 0 && slices.Min(list) > 0 && slices.Max(list) < math.Inf(1)
	}
	notADegree := func(p float64) bool { return p != math.Trunc(p) || p > MaxDegree }
	switch {
	case kind != Polynomial && !slices.Contains(ProcessKinds, kind):
		return fmt.Errorf("the kernel must be %q or one of %q, got %q", Polynomial, ProcessKinds, kind)
	case !positive(settings) || !positive(penalties):
		return errors.New("each bandwidth, degree and penalty must be positive")
	case len(settings)*len(penalties) > 100_000:
		return errors.New("the grid of settings may have at most 100000 points")
	case kind == Polynomial && slices.ContainsFunc(settings, notADegree):
		return fmt.Errorf("degrees are whole numbers up to %d", MaxDegree)
	}
	return nil
}

// crossValidate sets the score of each penalty. All share one factorisation K = L L', whose rank is
// small for a wide kernel; one too narrow for that is factorised for each.
func (k Kernel) crossValidate(ctx context.Context, X, Y *mat.Dense, penalties, scores []float64) {
	m, outputs := Y.Dims()
	points := k.scaled(X)
	var misses func(penalty float64) func(y []float64)
	if ridge := k.lowRank(ctx, points, m, 1e-11*slices.Min(penalties)); ridge != nil {
		ridge.Prepare()
		misses = func(penalty float64) func([]float64) {
			ridge.Factor(penalty)
			leverages, x := ridge.Leverages(), make([]float64, ridge.N)
			return func(y []float64) {
				ridge.Solve(x, y)
				simd.Scale(y, y, -1)
				ridge.Apply(y, x)
				for i, leverage := range leverages {
					y[i] /= 1 - leverage
				}
			}
		}
	} else {
		K, factors := linalg.Padded(m, m), linalg.NewCholesky(ctx, m)
		k.gram(K, simd.Matrix[float64]{}, points, m)
		misses = func(penalty float64) func([]float64) {
			factors.FactorAtLeast(K, penalty)
			precisions := factors.InverseDiagonal()
			return func(y []float64) {
				factors.Solve(y)
				simd.Div(y, y, precisions)
			}
		}
	}
	defer simd.FlushDenormals()()
	for p := 0; p < len(penalties) && ctx.Err() == nil; p++ {
		replace := misses(penalties[p])
		for output := range outputs {
			y := mat.Col(nil, output, Y)
			replace(y)
			scores[p] += simd.Dot(y, y) / float64(m*outputs)
		}
	}
}

// lowRank returns L by Cholesky's method with pivoting, to a tolerance on the diagonal of K - L L', or nil
// if that takes more columns than would pay.
func (k Kernel) lowRank(ctx context.Context, points simd.Matrix[float64], m int, tolerance float64) *linalg.Ridge {
	most, factors, left := m/2, k.operands(points, m), slices.Repeat([]float64{1}, m)
	for i := 0; i < m && k.Kind == Polynomial; i++ {
		left[i] = math.Pow(1+points.Row(len(k.Lengths), m)[i], float64(k.Degree))
	}
	tolerance = max(tolerance, 64*linalg.Epsilon*slices.Max(left))
	L, weights := linalg.Padded(most+1, m), make([]float64, most+1)
	for rank := 0; rank <= most && ctx.Err() == nil; rank++ {
		pivot := floats.MaxIdx(left)
		if rank > 0 && left[pivot] <= tolerance {
			ridge := linalg.NewRidge(ctx, m, rank)
			copy(ridge.Columns.Data, L.Data)
			return ridge
		}
		if rank >= most/4 && left[pivot] > 0.5 && k.Kind != Polynomial {
			break // it has not begun to fall
		}
		column := L.Row(rank, L.Stride)
		k.fill(L.From(rank, 0), simd.Matrix[float64]{}, factors.From(0, pivot), points, simd.All(1), m)
		clear(column[m:])
		for r := range rank {
			weights[r] = -L.Row(r, m)[pivot]
		}
		linalg.Combine(column, weights, L, simd.All(rank))
		simd.Scale(column, column, 1/math.Sqrt(left[pivot]))
		simd.Recur(left, column, column, left, -1, 1)
		left[pivot] = 0
	}
	return nil
}
