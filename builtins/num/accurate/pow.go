package accurate

import "math"

// Pow returns x^y to within one ulp, and exactly if that is a double. Whole powers of 10 equal their literals.
//
// It computes exp(y log x) in pairs of doubles, since the product multiplies the error of the logarithm by up to 745.
func Pow(x, y float64) float64 {
	const beyondRange = 800 // exp gives zero or infinity well before this
	whole := y == math.Trunc(y)
	switch {
	case y == 2:
		return x * x
	case x == 0 || math.IsInf(x, 0) || math.IsNaN(x) || math.IsInf(y, 0) || math.IsNaN(y):
		return math.Pow(x, y)
	case x < 0 && !whole:
		return math.NaN()
	case x < 0 && math.Trunc(y/2) != y/2:
		return -Pow(-x, y)
	case y == 0.5:
		return math.Sqrt(x)
	case x == 10 && whole && math.Abs(y) < beyondRange:
		return Pow10(int(y))
	}
	logarithm := logPair(math.Abs(x))
	rough := y * logarithm.hi
	if math.Abs(rough) > beyondRange {
		return math.Exp(rough)
	}
	return expPair(logarithm.times(pair{y, 0}))
}

// A pair is the unevaluated sum of a double and a much smaller one (Dekker, 1971).
type pair struct{ hi, lo float64 }

// Constants as pairs. Each lo is what rounding took from hi.
var (
	ln2       = pair{math.Ln2, 2.3190468138462996e-17}
	twoThirds = pair{2.0 / 3, 3.700743415417188e-17}
)

// exactSum returns a + b.
func exactSum(a, b float64) pair {
	sum := a + b
	share := sum - a
	return pair{sum, (a - (sum - share)) + (b - share)}
}

func (a pair) plus(b pair) pair {
	sum := exactSum(a.hi, b.hi)
	rest := sum.lo + (a.lo + b.lo)
	hi := sum.hi + rest
	return pair{hi, rest - (hi - sum.hi)}
}

func (a pair) times(b pair) pair {
	product := float64(a.hi * b.hi) // the conversion keeps the compiler from fusing it with a later sum
	return pair{product, math.FMA(a.hi, b.hi, -product) + (a.hi*b.lo + a.lo*b.hi)}
}

// horner returns the polynomial with an even number of coefficients, the highest first. It sums the odd and the even
// powers side by side, which halves the wait.
func horner(x float64, coefficients []float64) float64 {
	square := x * x
	odd, even := coefficients[0], coefficients[1]
	for i := 3; i < len(coefficients); i += 2 {
		odd = odd*square + coefficients[i-1]
		even = even*square + coefficients[i]
	}
	return odd*x + even
}

// The Taylor series of 2 atanh(s) from s^5 on, in s^2, and of exp(r) from r^3 on. Each ends where its terms fall
// below 1e-20 on the reduced range.
var (
	atanhTail = []float64{
		2.0 / 27, 2.0 / 25, 2.0 / 23, 2.0 / 21, 2.0 / 19, 2.0 / 17,
		2.0 / 15, 2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5,
	}
	expTail = []float64{
		1.0 / 20922789888000, 1.0 / 1307674368000, 1.0 / 87178291200, 1.0 / 6227020800, 1.0 / 479001600,
		1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720,
		1.0 / 120, 1.0 / 24, 1.0 / 6,
	}
)

// logPair returns log x = k log 2 + 2 atanh(s), where x = m 2^k is positive and s = (m - 1) / (m + 1).
func logPair(x float64) pair {
	m, k := nearOne(x)
	denominator := exactSum(m, 1)
	s := pair{hi: (m - 1) / denominator.hi}
	s.lo = (math.FMA(-s.hi, denominator.hi, m-1) - s.hi*denominator.lo) / denominator.hi
	square := s.times(s)
	factor := twoThirds.plus(pair{square.hi * horner(square.hi, atanhTail), 0})
	series := square.times(s).times(factor).plus(pair{2 * s.hi, 2 * s.lo})
	return ln2.times(pair{k, 0}).plus(series)
}

// expPair returns exp(x) = 2^k exp(r), where r = x - k log 2.
func expPair(x pair) float64 {
	k := math.RoundToEven(x.hi * math.Log2E)
	r := x.plus(ln2.times(pair{-k, 0}))
	square := r.times(r)
	tail := square.hi * r.hi * horner(r.hi, expTail)
	sum := r.plus(pair{1, 0}).plus(pair{square.hi / 2, square.lo/2 + tail})
	return math.Ldexp(sum.hi, int(k))
}
