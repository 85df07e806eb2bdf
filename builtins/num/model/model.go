// Package model holds the contracts of functions, models, transforms, estimators and families, and the models that
// are made of others.
package model

import (
	"context"
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/par"
)

// A Func maps points, one per row, to values, one row per point. It does not change or keep X, and the
// values are a new matrix without gaps between its rows.
type Func interface {
	Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error)
}

// Of makes a Func of a Go function.
type Of func(ctx context.Context, X *mat.Dense) (*mat.Dense, error)

// Eval implements Func.
func (f Of) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) { return f(ctx, X) }

// BlockRows returns how many points of dimension d to evaluate at once: enough to hide the cost of a call,
// and few enough that a script's temporary arrays stay small.
func BlockRows(d int) int { return max(64, min(1<<15, 1<<18/d)) }

// Finite evaluates f and returns an error, which calls it name, unless every value is finite.
func Finite(ctx context.Context, name string, f Func, X *mat.Dense) (*mat.Dense, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	Y, err := f.Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	raw := Y.RawMatrix()
	if m := X.RawMatrix().Rows; raw.Rows != m {
		return nil, fmt.Errorf("%s returned %d values for %d points", name, raw.Rows, m)
	}
	for i := range raw.Rows {
		for _, y := range raw.Data[i*raw.Stride:][:raw.Cols] {
			if !(math.Abs(y) <= math.MaxFloat64) {
				point := X.RawRowView(i)
				return nil, fmt.Errorf("%s is %v at the point %.6g", name, y, point[:min(len(point), 12)])
			}
		}
	}
	return Y, nil
}

// Rows returns the view of rows lo to hi of X.
func Rows(X *mat.Dense, lo, hi int) *mat.Dense {
	return X.Slice(lo, hi, 0, X.RawMatrix().Cols).(*mat.Dense)
}

// Take returns a copy of the given rows of X.
func Take(X *mat.Dense, rows []int) *mat.Dense {
	out := mat.NewDense(len(rows), X.RawMatrix().Cols, nil)
	for k, i := range rows {
		out.SetRow(k, X.RawRowView(i))
	}
	return out
}

// Column returns values as a matrix of one column, which shares them.
func Column(values []float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

// CheckPoints returns an error unless X has a column for each of a model's inputs.
func CheckPoints(m Part, X *mat.Dense) error {
	inputs, _ := m.Dims()
	if columns := X.RawMatrix().Cols; columns != inputs {
		return fmt.Errorf("the model takes %d inputs but the points have %d columns", inputs, columns)
	}
	return nil
}

// InBlocks checks the points of a model, and computes a row for each, in parallel on blocks that stay in cache.
func InBlocks(ctx context.Context, m Part, X *mat.Dense, f func(X *mat.Dense) (*mat.Dense, error)) (*mat.Dense, error) {
	const size = 4096
	if err := CheckPoints(m, X); err != nil {
		return nil, err
	}
	rows := X.RawMatrix().Rows
	if rows <= size {
		return f(X)
	}
	var out *mat.Dense
	var allocate sync.Once
	err := par.Try(ctx, par.Count(rows, size), func(b int) error {
		lo, hi := b*size, min(rows, (b+1)*size)
		block, err := f(Rows(X, lo, hi))
		if err != nil {
			return err
		}
		allocate.Do(func() { out = mat.NewDense(rows, block.RawMatrix().Cols, nil) })
		Rows(out, lo, hi).Copy(block)
		return nil
	})
	return out, err
}

// Pick returns the values at the given positions.
func Pick[T any](values []T, positions []int) []T {
	picked := make([]T, len(positions))
	for k, i := range positions {
		picked[k] = values[i]
	}
	return picked
}
