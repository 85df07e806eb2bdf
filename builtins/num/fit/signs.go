package fit

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
)

// expectedSquares returns the squared error to expect of a model at each point of a pool, on no particular scale. It
// adds two signs of error, each relative to its own mean. One is the model's variance. As that mostly follows the gaps
// between runs, the other follows the function: how far the last runs moved the model, or else how fine its detail is.
func (o *NextOptions) expectedSquares(
	ctx context.Context, m model.Model, pool *mat.Dense, c *cover,
) ([]float64, error) {
	const floor = 0.01        // since a model may be wrong where it is sure
	const mostCompared = 1000 // outputs, for the memory that they take
	squares := slices.Repeat([]float64{floor}, pool.RawMatrix().Rows)
	V, err := model.Variance(ctx, latentOf(m), pool)
	if err == nil {
		addRelative(squares, V)
	} else if !errors.Is(err, model.ErrNoVariance) {
		return nil, err
	}
	var signs *mat.Dense
	if _, outputs := m.Dims(); o.Before != nil && outputs <= mostCompared {
		signs, err = Moves(ctx, o.Before, m, pool)
	} else {
		signs, err = detail(ctx, latentOf(m), pool, c)
	}
	if err != nil {
		return nil, err
	}
	signs.MulElem(signs, signs)
	addRelative(squares, signs)
	return squares, nil
}

// Moves returns the values of one model less those of an earlier one.
func Moves(ctx context.Context, before, after model.Func, X *mat.Dense) (*mat.Dense, error) {
	from, err := before.Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	to, err := after.Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	to.Sub(to, from)
	return to, nil
}

// detail returns a model's third difference at each point of a pool, over the distance to the nearest run. It is taken
// towards the pool's next point, which keeps it in the domain.
func detail(ctx context.Context, m model.Model, pool *mat.Dense, c *cover) (*mat.Dense, error) {
	rows, d := pool.Dims()
	steps := mat.NewDense(rows, d, nil)
	for i := range rows {
		next := (i + 1) % rows
		share := math.Sqrt(min(1, c.nearest[i]/max(c.between(i, next), math.SmallestNonzeroFloat64)))
		for j, in := range c.domain {
			if dist.Count(in) == 0 {
				steps.Set(i, j, share*(pool.At(next, j)-pool.At(i, j))/3)
			}
		}
	}
	_, outputs := m.Dims()
	X, difference := mat.DenseCopyOf(pool), mat.NewDense(rows, outputs, nil)
	for _, coefficient := range []float64{-1, 3, -3, 1} {
		Y, err := m.Eval(ctx, X)
		if err != nil {
			return nil, err
		}
		simd.Axpy(difference.RawMatrix().Data, Y.RawMatrix().Data, coefficient)
		X.Add(X, steps)
	}
	return difference, nil
}

// addRelative adds the mean of V's columns to sums, each relative to its own mean.
func addRelative(sums []float64, V *mat.Dense) {
	outputs := V.RawMatrix().Cols
	for k := range outputs {
		column := mat.Col(nil, k, V)
		if factor := 1 / stat.Mean(column, nil); factor > 0 && factor < math.Inf(1) {
			simd.Axpy(sums, column, factor/float64(outputs))
		}
	}
}
