package simd

import "math"

// Exp sets dst to exp(x). Here and in Log, Sin and Cos, dst and x must be different slices.
func Exp[T Float](dst, x []T) { mend(dst, x, fastExp(dst, x), math.Exp) }

// Log sets dst to the natural logarithm of x.
func Log[T Float](dst, x []T) { mend(dst, x, fastLog(dst, x), ScalarLog) }

// Sin sets dst to sin(x).
func Sin[T Float](dst, x []T) { mend(dst, x, fastSin(dst, x), math.Sin) }

// Cos sets dst to cos(x).
func Cos[T Float](dst, x []T) { mend(dst, x, fastCos(dst, x), math.Cos) }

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
