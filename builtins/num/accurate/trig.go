package accurate

import (
	"math"
	"math/bits"
)

// Sin returns the sine.
func Sin(x float64) float64 {
	quarters, r := reduce(x)
	return shiftedSine(quarters, r)
}

// Cos returns the cosine.
func Cos(x float64) float64 {
	quarters, r := reduce(x)
	return shiftedSine(quarters+1, r)
}

// Tan returns the tangent.
func Tan(x float64) float64 {
	quarters, r := reduce(x)
	return shiftedSine(quarters, r) / shiftedSine(quarters+1, r)
}

// shiftedSine returns sin(r + quarters π/2).
func shiftedSine(quarters int, r float64) float64 {
	switch quarters & 3 {
	case 0:
		return math.Sin(r)
	case 1:
		return math.Cos(r)
	case 2:
		return -math.Sin(r)
	}
	return -math.Cos(r)
}

// π/2 as the sum of three doubles, to 160 bits.
const (
	halfPi       = math.Pi / 2
	halfPiSecond = 6.123233995736766e-17
	halfPiThird  = -1.4973849048591698e-33
)

// reduce returns r = x - quarters π/2, with |r| at most about π/4 and quarters right modulo 4. However small r is,
// its relative error is small too.
func reduce(x float64) (quarters int, r float64) {
	const moderate = 1e9 // up to here, the three parts of π/2 are ample
	switch size := math.Abs(x); {
	case size <= math.Pi/4 || !(size <= math.MaxFloat64):
		return 0, x
	case size < moderate:
		n := math.RoundToEven(x * (2 / math.Pi))
		r = math.FMA(-n, halfPi, x)
		r = math.FMA(-n, halfPiSecond, r)
		return int(n), math.FMA(-n, halfPiThird, r)
	case x < 0:
		quarters, r = reduceLarge(-x)
		return -quarters, -r
	}
	return reduceLarge(x)
}

// twoOverPi has the bits of 2/π, with the binary point after the first word.
var twoOverPi = [...]uint64{
	0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
	0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
	0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
	0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
}

// reduceLarge is reduce for a large positive x, after Payne and Hanek (1983). It multiplies x by only those bits of
// 2/π that give neither whole turns nor less than matters.
func reduceLarge(x float64) (quarters int, r float64) {
	fraction, exponent := math.Frexp(x)
	mantissa := uint64(fraction * 0x1p53)
	// x is mantissa 2^(exponent - 53). The window starts at the bit that is then worth two quarters.
	start := uint(64 + exponent - 53 - 2)
	window := func(i uint) uint64 {
		word, shift := start/64+i, start%64
		return twoOverPi[word]<<shift | twoOverPi[word+1]>>(64-shift)
	}
	// The product, in turns and without its whole part, is the 128 bits of hi and lo.
	hi, lo := bits.Mul64(mantissa, window(1))
	below, _ := bits.Mul64(mantissa, window(2))
	lo, carry := bits.Add64(lo, below, 0)
	hi += mantissa*window(0) + carry

	// What follows the two bits of the quarter, read with a sign, is the distance from the nearest quarter.
	quarters = int((hi + 1<<61) >> 62)
	const low = 1<<32 - 1
	top, rest := hi<<2|lo>>62, lo<<2
	distance := exactSum(float64(int64(top&^low)), float64(top&low)).plus(pair{float64(rest) * 0x1p-64, 0})
	angle := distance.times(pair{halfPi, halfPiSecond})
	return quarters, (angle.hi + angle.lo) * 0x1p-64
}
