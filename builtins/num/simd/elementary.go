package simd

import "math"

// Exp sets dst to exp(x). Throughout this file, dst and x must be different slices.
func Exp[T Float](dst, x []T) { mend(dst, x, fastExp(dst, x), math.Exp) }

// Log sets dst to the natural logarithm of x.
func Log[T Float](dst, x []T) { mend(dst, x, fastLog(dst, x), ScalarLog) }

// Sin sets dst to sin(x).
func Sin[T Float](dst, x []T) { mend(dst, x, fastSin(dst, x), math.Sin) }

// Cos sets dst to cos(x).
func Cos[T Float](dst, x []T) { mend(dst, x, fastCos(dst, x), math.Cos) }

// Tan sets dst to tan(x).
func Tan[T Float](dst, x []T) { mend(dst, x, fastTan(dst, x), math.Tan) }

// Arcsin sets dst to arcsin(x).
func Arcsin[T Float](dst, x []T) { mend(dst, x, fastArcsin(dst, x), math.Asin) }

// Arccos sets dst to arccos(x).
func Arccos[T Float](dst, x []T) { mend(dst, x, fastArccos(dst, x), math.Acos) }

// Arctan sets dst to arctan(x).
func Arctan[T Float](dst, x []T) { mend(dst, x, fastArctan(dst, x), math.Atan) }

// Sinh sets dst to sinh(x).
func Sinh[T Float](dst, x []T) { mend(dst, x, fastSinh(dst, x), math.Sinh) }

// Cosh sets dst to cosh(x).
func Cosh[T Float](dst, x []T) { mend(dst, x, fastCosh(dst, x), math.Cosh) }

// Expm1 sets dst to exp(x) - 1.
func Expm1[T Float](dst, x []T) { mend(dst, x, fastExpm1(dst, x), math.Expm1) }

// Log1p sets dst to log(1 + x).
func Log1p[T Float](dst, x []T) { mend(dst, x, fastLog1p(dst, x), math.Log1p) }

// Pow sets dst to x^y.
func Pow[T Float](dst, x, y []T) {
	mended := !math.IsNaN(float64(fastPow(dst, x, y)))
	for i := 0; !mended && i < len(dst); i++ {
		if math.IsNaN(float64(dst[i])) {
			dst[i] = T(math.Pow(float64(x[i]), float64(y[i])))
		}
	}
}

// ScalarLog is math.Log, mended for denormal numbers, on which that is wrong on amd64.
func ScalarLog(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	return math.Log(x)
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
