// Package model says what functions and fitted models have in common.
package model

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// A Func maps points, one per row, to values, one row per point. It does not change or keep X.
type Func interface {
	Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error)
}

// A Model is a Func with exact derivatives. For d inputs, those of output i fill columns i d to (i+1) d.
type Model interface {
	Func
	Dims() (inputs, outputs int)
	Gradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error)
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
