package simd

import (
	"math"

	"ersatz/builtins/num/accurate"
)

// Exp sets dst to exp(x). Throughout this file, dst and x must be different slices.
func Exp[T Float](dst, x []T) { mend(dst, x, fastExp(dst, x), accurate.Exp) }

// Log sets dst to the natural logarithm of x.
func Log[T Float](dst, x []T) { mend(dst, x, fastLog(dst, x), accurate.Log) }

// Sin sets dst to sin(x).
func Sin[T Float](dst, x []T) { mend(dst, x, fastSin(dst, x), accurate.Sin) }

// Cos sets dst to cos(x).
func Cos[T Float](dst, x []T) { mend(dst, x, fastCos(dst, x), accurate.Cos) }

// Tan sets dst to tan(x).
func Tan[T Float](dst, x []T) { mend(dst, x, fastTan(dst, x), accurate.Tan) }

// Arcsin sets dst to arcsin(x).
func Arcsin[T Float](dst, x []T) { mend(dst, x, fastArcsin(dst, x), accurate.Asin) }

// Arccos sets dst to arccos(x).
func Arccos[T Float](dst, x []T) { mend(dst, x, fastArccos(dst, x), accurate.Acos) }

// Arctan sets dst to arctan(x).
func Arctan[T Float](dst, x []T) { mend(dst, x, fastArctan(dst, x), math.Atan) }

// Sinh sets dst to sinh(x).
func Sinh[T Float](dst, x []T) { mend(dst, x, fastSinh(dst, x), accurate.Sinh) }

// Cosh sets dst to cosh(x).
func Cosh[T Float](dst, x []T) { mend(dst, x, fastCosh(dst, x), accurate.Cosh) }

// Expm1 sets dst to exp(x) - 1.
func Expm1[T Float](dst, x []T) { mend(dst, x, fastExpm1(dst, x), math.Expm1) }

// Log1p sets dst to log(1 + x).
func Log1p[T Float](dst, x []T) { mend(dst, x, fastLog1p(dst, x), math.Log1p) }

// Pow sets dst to x^y.
func Pow[T Float](dst, x, y []T) {
	sum := fastPow(dst, x, y)
	if !math.IsNaN(float64(sum)) {
		return
	}
	for i := range dst {
		if math.IsNaN(float64(dst[i])) {
			dst[i] = T(accurate.Pow(float64(x[i]), float64(y[i])))
		}
	}
}

// mend recomputes the elements that a fast kernel left as NaN, if their sum shows that there are any.
func mend[T Float](dst, x []T, sum T, f func(float64) float64) {
	if !math.IsNaN(float64(sum)) {
		return
	}
	for i, y := range dst {
		if math.IsNaN(float64(y)) {
			dst[i] = T(f(float64(x[i])))
		}
	}
}
