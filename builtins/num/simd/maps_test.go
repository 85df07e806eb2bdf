package simd_test

import (
	"math"
	"slices"
	"testing"

	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/simd"
)

func TestArithmeticAtEveryLength(t *testing.T) {
	numtest.EachLevel(t, func(t *testing.T) {
		testArithmetic[float32](t, 1e-5)
		testArithmetic[float64](t, 1e-14)
	})
}

func testArithmetic[T simd.Float](t *testing.T, tol float64) {
	rng := numtest.Random(3)
	for n := range 120 {
		x, y := numtest.Normal[T](rng, n+1), numtest.Normal[T](rng, n+1)
		axpy, quotient := widen(y), widen(y)
		dot := 0.0
		for i := range n {
			axpy[i] += 3 * float64(x[i])
			quotient[i] = float64(x[i]) / float64(y[i])
			dot += float64(x[i]) * float64(y[i])
		}
		numtest.Near(t, "dot", float64(simd.Dot(x[:n], y)), dot, tol)
		got := slices.Clone(y) // its last element must survive
		simd.Axpy(got[:n], x, 3)
		numtest.Close(t, "axpy", got, axpy, tol)
		simd.Div(got[:n], x, y)
		numtest.Close(t, "quotient", got, quotient, tol)
	}
}

func TestFunctionsAreAccurateToAFewUlps(t *testing.T) {
	numtest.EachLevel(t, func(t *testing.T) {
		testFunctions[float32](t, 0x1p-23, 80)
		testFunctions[float64](t, 0x1p-52, 700)
	})
}

func testFunctions[T simd.Float](t *testing.T, ulp, widest float64) {
	value := func(activate func(z, slope []T)) func(dst, x []T) {
		return func(dst, x []T) {
			copy(dst, x)
			activate(dst, make([]T, len(x)))
		}
	}
	slope := func(activate func(z, slope []T)) func(dst, x []T) {
		return func(dst, x []T) { activate(slices.Clone(x), dst) }
	}
	unit := func(x float64) float64 { return math.Mod(x, 1) }
	cathetus := func(x float64) float64 { return math.Sqrt((1 - unit(x)) * (1 + unit(x))) }
	on := func(prepare func(float64) float64, f func(dst, x []T)) func(dst, x []T) {
		return func(dst, x []T) {
			prepared := make([]T, len(x))
			for i := range x {
				prepared[i] = T(prepare(float64(x[i])))
			}
			f(dst, prepared)
		}
	}
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	elu := func(scale, alpha float64) func(x float64) float64 {
		return func(x float64) float64 { return scale * (max(x, 0) + alpha*math.Expm1(min(x, 0))) }
	}
	cases := []struct {
		name string
		got  func(dst, x []T)
		want func(x float64) float64
	}{
		{"exp", simd.Exp[T], math.Exp},
		{"log", on(math.Abs, simd.Log[T]), func(x float64) float64 { return math.Log(math.Abs(x)) }},
		{"expm1", simd.Expm1[T], math.Expm1},
		{"log1p", on(math.Abs, simd.Log1p[T]), func(x float64) float64 { return math.Log1p(math.Abs(x)) }},
		{"sinh", simd.Sinh[T], math.Sinh},
		{"cosh", simd.Cosh[T], math.Cosh},
		{"tan", simd.Tan[T], func(x float64) float64 { return math.Sin(x) / math.Cos(x) }},
		{"arctan", simd.Arctan[T], math.Atan},
		{"arcsin", on(unit, simd.Arcsin[T]), func(x float64) float64 { return math.Atan2(unit(x), cathetus(x)) }},
		{"arccos", on(unit, simd.Arccos[T]), func(x float64) float64 { return math.Atan2(cathetus(x), unit(x)) }},
		{"pow", on(math.Abs, func(dst, x []T) { simd.Pow(dst, x, slices.Repeat([]T{1.5}, len(x))) }),
			func(x float64) float64 { return math.Abs(x) * math.Sqrt(math.Abs(x)) }},
		{"sin", simd.Sin[T], math.Sin},
		{"cos", simd.Cos[T], math.Cos},
		{"tanh", value(compiled[T]("tanh")), math.Tanh},
		{"relu6", value(compiled[T]("relu6")), func(x float64) float64 { return min(max(x, 0), 6) }},
		{"elu", value(compiled[T]("elu")), elu(1, 1)},
		{"elu'", slope(compiled[T]("elu")), func(x float64) float64 { return math.Exp(min(x, 0)) }},
		{"selu", value(compiled[T]("selu")), elu(1.0507009873554805, 1.6732632423543772)},
		{"softplus", value(compiled[T]("softplus")), func(x float64) float64 { return math.Log1p(math.Exp(x)) }},
		{"softplus'", slope(compiled[T]("softplus")), sigmoid},
		{"softsign", value(compiled[T]("softsign")), func(x float64) float64 { return x / (1 + math.Abs(x)) }},
		{"sigmoid", value(compiled[T]("sigmoid")), sigmoid},
		{"sigmoid'", slope(compiled[T]("sigmoid")), func(x float64) float64 { return sigmoid(x) * sigmoid(-x) }},
		{"sin'", slope(compiled[T]("sin")), math.Cos},
	}
	rng := numtest.Random(4)
	var x []T
	for _, scale := range []float64{1e-12, 1e-3, 1, 10, widest} {
		for _, u := range numtest.Uniform(rng, 2001) {
			x = append(x, T(scale*u))
		}
	}
	for _, c := range cases {
		got := make([]T, len(x))
		c.got(got, x)
		for i := range x {
			if want := c.want(float64(x[i])); !(math.Abs(float64(got[i])-want) <= 4*ulp*math.Abs(want)) {
				t.Fatalf("%s(%v) = %v, want %v", c.name, x[i], got[i], want)
			}
		}
	}
}

func TestSpecialValues(t *testing.T) {
	numtest.EachLevel(t, func(t *testing.T) {
		inf, nan := math.Inf(1), math.NaN()
		for _, c := range []struct {
			f       func(dst, x []float64)
			x, want float64
		}{
			{simd.Exp[float64], 1000, inf}, {simd.Exp[float64], -inf, 0}, {simd.Exp[float64], nan, nan},
			{simd.Log[float64], 0, -inf}, {simd.Log[float64], -1, nan}, {simd.Log[float64], inf, inf},
			{simd.Log[float64], 0x1p-1074, -1074 * math.Ln2}, {simd.Sin[float64], inf, nan},
			{simd.Sin[float64], 1e22, -0.8522008497671888},
			{simd.Tanh[float64], -inf, -1}, {simd.Tanh[float64], nan, nan},
		} {
			got := []float64{0}
			c.f(got, []float64{c.x})
			near := got[0] == c.want || math.Abs(got[0]/c.want-1) < 1e-15
			bothNaN := math.IsNaN(got[0]) && math.IsNaN(c.want)
			if !near && !bothNaN {
				t.Errorf("at %v got %v, want %v", c.x, got[0], c.want)
			}
		}
	})
}

func TestFlushDenormalsIsUndone(t *testing.T) {
	tiny := func() float32 {
		x := []float32{1e-30}
		simd.Scale(x, x, 1e-10)
		return x[0]
	}
	restore := simd.FlushDenormals()
	flushed := tiny()
	restore()
	if len(simd.Levels()) > 1 && flushed != 0 || tiny() == 0 {
		t.Errorf("1e-40 is %v while flushing and %v after", flushed, tiny())
	}
}

func TestRadialKernels(t *testing.T) {
	numtest.EachLevel(t, func(t *testing.T) {
		for r := 0.0; r < 500; r = 1.3*r + 0.01 {
			s3, s5 := math.Sqrt(3)*r, math.Sqrt(5)*r
			e5 := math.Exp(-s5)
			for _, c := range []struct {
				kernel func(z, slope []float64)
				want   []float64
			}{
				{simd.Gaussian[float64], []float64{math.Exp(-r * r / 2), math.Exp(-r * r / 2)}},
				{simd.Matern32[float64], []float64{(1 + s3) * math.Exp(-s3), 3 * math.Exp(-s3)}},
				{simd.Matern52[float64], []float64{(1 + s5 + s5*s5/3) * e5, (1 + s5) * e5 * 5 / 3}},
			} {
				got := []float64{r * r, 0}
				c.kernel(got[:1], got[1:])
				numtest.Close(t, "the value and the slope", got, c.want, 1e-15)
			}
		}
	})
}
