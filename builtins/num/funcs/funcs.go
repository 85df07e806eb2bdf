// Package funcs has the test functions of the two papers.
package funcs

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

const (
	blockValues = 2048 // stay in the first-level cache
	pieceBlocks = 16   // pay for another thread
)

// blockwise makes a Func of a function that sets y from the rows of x, which it may overwrite, and has
// spare space of the same size. If inputs is not 0, the points must have that many columns.
func blockwise(inputs int, f func(y, x, spare []float64, d int)) model.Of {
	return func(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
		m, d := X.Dims()
		if inputs != 0 && d != inputs {
			return nil, fmt.Errorf("the points must have shape (m, %d), got (%d, %d)", inputs, m, d)
		}
		y := make([]float64, m)
		size := min(m, max(1, blockValues/d))
		par.Ranges(m, pieceBlocks*size, func(lo, hi int) {
			x, spare := make([]float64, size*d), make([]float64, size*d)
			for ; lo < hi; lo += size {
				n := min(size, hi-lo)
				mat.NewDense(n, d, x[:n*d]).Copy(model.Rows(X, lo, lo+n))
				f(y[lo:lo+n], x[:n*d], spare[:n*d], d)
			}
		})
		return mat.NewDense(m, 1, y), ctx.Err()
	}
}

// sumRows sets y to the sums of the rows of x, divided by divisor.
func sumRows(y, x []float64, d int, divisor float64) {
	for i := range y {
		y[i] = floats.Sum(x[i*d:][:d]) / divisor
	}
}

// LogSin is log(sin(10 k x) + 2) + sin(k x), equation 12 of Adcock and Dexter.
func LogSin(k float64) model.Func {
	return blockwise(1, func(y, x, spare []float64, _ int) {
		simd.Scale(y, x, 10*k)
		simd.Sin(spare, y)
		floats.AddConst(2, spare)
		simd.Log(y, spare)
		simd.Scale(x, x, k)
		simd.Sin(spare, x)
		simd.Add(y, y, spare)
	})
}

// ExpCos is exp(-(cos x_1 + ... + cos x_d) / 8d), equation 13.
var ExpCos = blockwise(0, func(y, x, spare []float64, d int) {
	simd.Cos(spare, x)
	sumRows(x[:len(y)], spare, d, -8*float64(d))
	simd.Exp(y, x)
})

// Rational is equation 14: with h = ceil(d/2), the dth root of the product of 1 + 4^k x_k^2 over k <= h,
// divided by that of 100 + 5 x_k over k > h.
var Rational = blockwise(0, func(y, x, spare []float64, d int) {
	for i := range y {
		row := x[i*d:][:d]
		power := 1.0
		for k, t := range row {
			power *= 4
			if k < (d+1)/2 {
				row[k] = 1 + power*t*t
			} else {
				row[k] = 1 / (100 + 5*t)
			}
		}
	}
	simd.Log(spare, x)
	sumRows(x[:len(y)], spare, d, float64(d))
	simd.Exp(y, x)
})

// Halfspace is 1 where x_1 + ... + x_d >= 0 and 0 elsewhere, equation 15.
var Halfspace = blockwise(0, func(y, x, _ []float64, d int) {
	for i := range y {
		sum := 0.0
		for _, t := range x[i*d:][:d] {
			sum += t
		}
		switch {
		case sum >= 0:
			y[i] = 1
		case sum < 0:
			y[i] = 0
		default:
			y[i] = sum // NaN
		}
	}
})

// Piecewise is a reconstruction of equation 6 of Imaizumi and Fukumizu, on [0, 1]^2.
var Piecewise = blockwise(2, func(y, x, _ []float64, _ int) {
	for i := range y {
		x1, x2 := x[2*i], x[2*i+1]
		if x2 >= -0.6*x1+0.75 {
			y[i] = 0.2 + x1*x1 + 0.1*x2
		} else {
			t := math.Abs(4*x1 + 10*x2 - 9)
			y[i] = 0.7 + 0.01*t*math.Sqrt(t)
		}
	}
})
