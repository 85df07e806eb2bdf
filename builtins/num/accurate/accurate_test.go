package accurate_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"ersatz/builtins/num/accurate"
)

// Package array's tests hold these functions to mpmath's values over the whole range.

var functions = map[string]struct{ ours, standard func(float64) float64 }{
	"exp": {accurate.Exp, math.Exp}, "log": {accurate.Log, math.Log}, "log2": {accurate.Log2, math.Log2},
	"log10": {accurate.Log10, math.Log10}, "sin": {accurate.Sin, math.Sin}, "cos": {accurate.Cos, math.Cos},
	"tan": {accurate.Tan, math.Tan}, "asin": {accurate.Asin, math.Asin}, "acos": {accurate.Acos, math.Acos},
	"sinh": {accurate.Sinh, math.Sinh}, "cosh": {accurate.Cosh, math.Cosh}, "gamma": {accurate.Gamma, math.Gamma},
}

// agree reports whether two values are both NaN, or have one sign and nearly one size.
func agree(got, want float64) bool {
	if math.IsNaN(got) || math.IsNaN(want) {
		return math.IsNaN(got) && math.IsNaN(want)
	}
	return math.Signbit(got) == math.Signbit(want) && (got == want || math.Abs(got/want-1) < 1e-13)
}

func TestSpecialAndOrdinaryValuesAreThoseOfPackageMath(t *testing.T) {
	var values []float64
	for _, x := range []float64{0, 0.3, 0.5, 1, 2, 3, 10, 40, 40.5, 1000, 1e300, math.Inf(1), math.NaN()} {
		values = append(values, x, -x)
	}
	for _, x := range values {
		for name, f := range functions {
			if !agree(f.ours(x), f.standard(x)) {
				t.Errorf("%s(%v) = %v, want %v", name, x, f.ours(x), f.standard(x))
			}
		}
		for _, y := range values {
			if !agree(accurate.Pow(x, y), math.Pow(x, y)) {
				t.Errorf("%v ** %v = %v, want %v", x, y, accurate.Pow(x, y), math.Pow(x, y))
			}
		}
	}
}

func TestPowersThatAreDoublesAreExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		base := 2 + rng.Int64N(1<<rng.IntN(18))
		for n := int64(1); ; n++ {
			power := new(big.Int).Exp(big.NewInt(base), big.NewInt(n), nil)
			want, accuracy := power.Float64()
			if accuracy != big.Exact {
				break
			}
			whole, half := accurate.Pow(float64(base), float64(n)), accurate.Pow(float64(base*base), float64(n)/2)
			if whole != want || half != want {
				t.Fatalf("%d ** %d = %v, and %v from its square; want %v", base, n, whole, half, want)
			}
		}
	}
}

func TestPowersOfTheBaseHaveWholeLogarithms(t *testing.T) {
	for n := -1074; n < 1024; n++ {
		x := math.Ldexp(1, n)
		if accurate.Pow(2, float64(n)) != x || accurate.Log2(x) != float64(n) {
			t.Errorf("2 ** %d = %v, and the logarithm of %v is %v", n, accurate.Pow(2, float64(n)), x, accurate.Log2(x))
		}
	}
	for n := -307; n <= 308; n++ {
		x, _ := strconv.ParseFloat("1e"+strconv.Itoa(n), 64)
		if accurate.Pow(10, float64(n)) != x || accurate.Log10(x) != float64(n) {
			t.Errorf("10 ** %d = %v, with the logarithm %v", n, accurate.Pow(10, float64(n)), accurate.Log10(x))
		}
	}
}

func BenchmarkPow(b *testing.B) {
	for name, pow := range map[string]func(x, y float64) float64{"accurate": accurate.Pow, "math": math.Pow} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				pow(1.7, 9.3)
			}
		})
	}
}
