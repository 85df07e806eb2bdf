// Package accurate has the functions of one or two numbers on which package math is far off somewhere: near overflow,
// among subnormal numbers, or near a zero of the function. These are right to a few units in the last place (ulps)
// over the whole range, and give what package math does at zeros, infinities and NaN.
package accurate

import (
	"math"
	"strconv"
)

// Exp returns e^x.
func Exp(x float64) float64 {
	const safe = 709 // on amd64, math.Exp overflows from 709.44 on, where it should from 709.78
	if x > safe {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 {
	const leastNormal = 0x1p-1022 // on amd64, math.Log misreads the exponent of anything less
	if x < leastNormal {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	return math.Log(x)
}

// Log2 returns the logarithm to base 2, exactly at the powers of 2.
func Log2(x float64) float64 {
	if !(x > 0) || math.IsInf(x, 1) {
		return math.Log(x)
	}
	m, k := nearOne(x)
	return math.FMA(math.Log(m), math.Log2E, k)
}

// nearOne returns m from sqrt(1/2) to sqrt(2), and the whole number k, with x = m 2^k.
func nearOne(x float64) (m, k float64) {
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		return 2 * m, float64(exponent - 1)
	}
	return m, float64(exponent)
}

// Log10 returns the logarithm to base 10, exactly at the powers of 10.
func Log10(x float64) float64 {
	const nearlyWhole = 1e-12 // above the rounding error of any logarithm
	y := Log(x) / math.Ln10
	whole := math.Round(y)
	if math.Abs(y-whole) < nearlyWhole && Pow10(int(whole)) == x {
		return whole
	}
	return y
}

// Pow10 returns the number that the literal 1eN stands for.
func Pow10(n int) float64 {
	const mostExact = 22 // 5^22 fits in 53 bits
	switch {
	case n >= 0 && n <= mostExact:
		return math.Pow10(n)
	case n < 0 && n >= -mostExact:
		return 1 / math.Pow10(-n)
	}
	power, _ := strconv.ParseFloat("1e"+strconv.Itoa(n), 64) // the only error is overflow, which gives infinity
	return power
}

// oneSided is the argument past which e^-x is lost beside e^x.
const oneSided = 21

// halfExp returns e^x / 2, which is finite for a little longer than e^x.
func halfExp(x float64) float64 { return Exp(x-1) * (math.E / 2) }

// Sinh returns the hyperbolic sine.
func Sinh(x float64) float64 {
	if math.Abs(x) > oneSided {
		return math.Copysign(halfExp(math.Abs(x)), x)
	}
	e := math.Expm1(math.Abs(x))
	return math.Copysign((e+e/(e+1))/2, x)
}

// Cosh returns the hyperbolic cosine.
func Cosh(x float64) float64 {
	if math.Abs(x) > oneSided {
		return halfExp(math.Abs(x))
	}
	return math.Cosh(x)
}

// cathetus returns sqrt(1 - x^2), without cancellation near 1.
func cathetus(x float64) float64 { return math.Sqrt(math.FMA(-x, x, 1)) }

// Asin returns the inverse sine.
func Asin(x float64) float64 { return math.Atan2(x, cathetus(x)) }

// Acos returns the inverse cosine.
func Acos(x float64) float64 { return math.Atan2(cathetus(x), x) }

// Atan2 returns the angle of the point (x, y). It has the sign of y even where y / x underflows.
func Atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }

// Gamma returns the gamma function.
func Gamma(x float64) float64 {
	const (
		recurrenceEnd = 33  // up to here math.Gamma uses a recurrence, and beyond it math.Pow
		rangeEnd      = 200 // beyond it the result is zero or infinite
	)
	q := math.Abs(x)
	if !(q > recurrenceEnd && q < rangeEnd) || x < 0 && x == math.Trunc(x) {
		return math.Gamma(x)
	}
	// Stirling's series gives Γ(q) as the product of two factors, each far from overflow.
	w := 1 / (q * q)
	series := (1.0/12 - w*(1.0/360-w*(1.0/1260-w*(1.0/1680-w/1188)))) / q
	root := Pow(q, q/2-0.25)
	rest := root * Exp(-q) * Exp(series) * (math.Sqrt2 * math.SqrtPi)
	if x > 0 {
		return root * rest
	}
	// The reflection formula is Γ(x) Γ(-x) = π / (-x sin(πx)).
	whole := math.Round(x)
	sine := Sin(math.Pi * (x - whole))
	if int(whole)%2 != 0 {
		sine = -sine
	}
	return math.Pi / (q * sine * rest) / root
}
