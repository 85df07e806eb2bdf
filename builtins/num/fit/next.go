package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// MaxNext is the most points that Next chooses at once.
const MaxNext = 10_000

// Next returns the points of a domain at which new samples should help a model most, given those that it has.
//
// From a large random pool it takes, one by one, the point with the greatest product of two things: its
// distance from all samples and earlier choices, in which inputs count as they matter to the model, and a
// root of the model's doubt there.
func Next(ctx context.Context, m model.Model, samples *mat.Dense, dom dist.Joint, count int, rng *rand.Rand) (*mat.Dense, error) {
	if count < 1 || count > MaxNext {
		return nil, fmt.Errorf("count must be from 1 to %d, got %d", MaxNext, count)
	}
	n := max(8192, 16*count)
	if err := limit.Check(32*float64(n)*float64(len(dom)), "a pool of %d points", n); err != nil {
		return nil, err
	}
	pool, err := sample.Draw(ctx, sample.Latin(rng), n, dom)
	if err == nil {
		err = dom.CheckPoints(samples)
	}
	if err != nil {
		return nil, err
	}
	weights, err := doubts(ctx, m, pool)
	if err != nil {
		return nil, err
	}
	metric, err := importances(ctx, m, model.Rows(pool, 0, 512), dom)
	if err != nil {
		return nil, err
	}
	T, known, nearest := mat.DenseCopyOf(dom.Standardize(pool).T()), dom.Standardize(samples), slices.Repeat([]float64{math.Inf(1)}, n)
	for j, in := range dom { // the far tails are far from every sample, and matter little
		for i := 0; !dist.Bounded(in) && i < n; i++ {
			weights[i] *= math.Exp(-T.At(j, i) * T.At(j, i) / 8)
		}
	}
	visit := func(point []float64) {
		par.Ranges(n, 1<<14, func(lo, hi int) {
			squares, step := make([]float64, hi-lo), make([]float64, hi-lo)
			for j, x := range point {
				simd.Fill(step, x)
				simd.Sub(step, step, T.RawRowView(j)[lo:])
				simd.Recur(squares, step, step, squares, metric[j], 1)
			}
			simd.Min(nearest[lo:hi], nearest[lo:], squares)
		})
	}
	for i := 0; i < known.RawMatrix().Rows && ctx.Err() == nil; i++ {
		visit(known.RawRowView(i))
	}
	chosen, scores := make([]int, count), make([]float64, n)
	for k := 0; k < count && ctx.Err() == nil; k++ {
		simd.Mul(scores, nearest, weights)
		chosen[k] = floats.MaxIdx(scores)
		visit(mat.Col(nil, chosen[k], T))
	}
	return model.Take(pool, chosen), ctx.Err()
}

// doubts returns a weight for squared distances at each point. It grows with the model's uncertainty, but
// has a floor, since the model may be wrong where it is sure.
func doubts(ctx context.Context, m model.Model, X *mat.Dense) ([]float64, error) {
	var variances [][]float64
	V, err := model.Variance(ctx, m, X)
	if err != nil && !errors.Is(err, model.ErrNoVariance) {
		return nil, err
	}
	for k := 0; err == nil && k < V.RawMatrix().Cols; k++ {
		variances = append(variances, mat.Col(nil, k, V))
	}
	weights := slices.Repeat([]float64{0.01}, X.RawMatrix().Rows)
	for _, v := range variances {
		if mean := stat.Mean(v, nil); mean > 0 && mean < math.Inf(1) {
			simd.Axpy(weights, v, 1/mean/float64(len(variances)))
		}
	}
	simd.Sqrt(weights, weights)
	return weights, nil
}

// importances returns a weight for each standard coordinate: the root mean square of the model's slope in it.
func importances(ctx context.Context, m model.Model, X *mat.Dense, dom dist.Joint) ([]float64, error) {
	G, err := m.Gradient(ctx, X)
	if err != nil {
		return nil, err
	}
	d := len(dom)
	G.Apply(func(i, j int, g float64) float64 { return g / dom[j%d].Coordinate().Slope(X.At(i, j%d)) }, G)
	weights := slices.Repeat([]float64{0.02}, d)
	for first := 0; first < G.RawMatrix().Cols; first += d {
		slopes := make([]float64, d)
		for j := range slopes {
			slopes[j] = rms(mat.Col(nil, first+j, G))
		}
		if steepest := slices.Max(slopes); steepest > 0 && steepest < math.Inf(1) {
			simd.Axpy(weights, slopes, 1/steepest)
		}
	}
	return weights, nil
}
