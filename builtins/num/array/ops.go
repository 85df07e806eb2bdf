package array

import (
	"math"
	"math/big"

	"ersatz/builtins/num/accurate"
	"ersatz/builtins/num/simd"
)

// The ways that a result's type follows from its operands'.
func same(t DType) DType    { return t }
func numeric(t DType) DType { return max(t, Int) }
func logical(DType) DType   { return Bool }

func floating(t DType) DType {
	if t == Single {
		return Single
	}
	return Double
}

func unary(result func(DType) DType, f func(x float64) float64) *Op {
	return &Op{Result: result, Scalar: func(x, _, _ float64) float64 { return f(x) }}
}

func binary(result func(DType) DType, f func(x, y float64) float64) *Op {
	return &Op{Result: result, Scalar: func(x, y, _ float64) float64 { return f(x, y) }}
}

func (op *Op) with1(double func(dst, x []float64), single func(dst, x []float32)) *Op {
	op.double = func(dst []float64, in [3][]float64) { double(dst, in[0]) }
	if single != nil {
		op.single = func(dst []float32, in [3][]float32) { single(dst, in[0]) }
	}
	return op
}

func (op *Op) with2(double func(dst, x, y []float64), single func(dst, x, y []float32)) *Op {
	op.double = func(dst []float64, in [3][]float64) { double(dst, in[0], in[1]) }
	op.single = func(dst []float32, in [3][]float32) { single(dst, in[0], in[1]) }
	return op
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// flipped swaps a kernel's operands.
func flipped[T simd.Float](f func(dst, x, y []T)) func(dst, x, y []T) {
	return func(dst, x, y []T) { f(dst, y, x) }
}

func plus(x, y float64) float64  { return x + y }
func minus(x, y float64) float64 { return x - y }
func times(x, y float64) float64 { return x * y }

func less(x, y float64) float64         { return truth(x < y) }
func greater(x, y float64) float64      { return truth(x > y) }
func lessEqual(x, y float64) float64    { return truth(x <= y) }
func greaterEqual(x, y float64) float64 { return truth(x >= y) }
func equal(x, y float64) float64        { return truth(x == y) }
func notEqual(x, y float64) float64     { return truth(x != y) }

func negate[T simd.Float](dst, x []T) { simd.Scale(dst, x, -1) }

// Arithmetic, comparisons and logic.
var (
	Add      = binary(numeric, plus).with2(simd.Add, simd.Add).exactly((*big.Int).Add)
	Subtract = binary(numeric, minus).with2(simd.Sub, simd.Sub).exactly((*big.Int).Sub)
	Multiply = binary(numeric, times).with2(simd.Mul, simd.Mul).exactly((*big.Int).Mul)
	Divide   = binary(floating, func(x, y float64) float64 { return x / y }).with2(simd.Div, simd.Div)
	Negate   = unary(numeric, func(x float64) float64 { return -x }).with1(negate, negate)
	Abs      = unary(numeric, math.Abs).with1(simd.Abs, simd.Abs)
	Minimum  = binary(same, func(x, y float64) float64 { return min(x, y) }).with2(simd.Min, simd.Min)
	Maximum  = binary(same, func(x, y float64) float64 { return max(x, y) }).with2(simd.Max, simd.Max)
	Round    = unary(numeric, math.RoundToEven)

	FloorDivide = binary(numeric, floorDivide).exactly(wholeQuotient)
	Modulo      = binary(numeric, modulo).exactly(wholeModulo)

	Less         = binary(logical, less).with2(simd.Less, nil)
	Greater      = binary(logical, greater).with2(flipped(simd.Less[float64]), nil)
	LessEqual    = binary(logical, lessEqual).with2(simd.LessEqual, nil)
	GreaterEqual = binary(logical, greaterEqual).with2(flipped(simd.LessEqual[float64]), nil)
	Equal        = binary(logical, equal).with2(simd.Equal, nil)
	NotEqual     = binary(logical, notEqual)

	// And, Or, Xor and Not are for masks.
	And = binary(logical, func(x, y float64) float64 { return x * y }).with2(simd.Mul, nil)
	Or  = binary(logical, func(x, y float64) float64 { return max(x, y) }).with2(simd.Max, nil)
	Xor = NotEqual
	Not = unary(logical, func(x float64) float64 { return 1 - x })
)

// modulo has the sign of y, as in Python.
func modulo(x, y float64) float64 {
	r := math.Mod(x, y)
	if r != 0 && (r < 0) != (y < 0) {
		r += y
	}
	return math.Copysign(r, y)
}

// floorDivide returns the whole number q with x = q y + modulo(x, y).
func floorDivide(x, y float64) float64 {
	if y == 0 {
		return x / y
	}
	r := math.Mod(x, y)
	q := math.Round((x - r) / y)
	if r != 0 && (r < 0) != (y < 0) {
		q--
	}
	const reliableLimit = 1 << 50 // from here on, two roundings can miss a whole number
	if math.Abs(q) > reliableLimit && math.Abs(q) <= ExactLimit {
		q += math.Round((math.FMA(-q, y, x) - modulo(x, y)) / y)
	}
	return math.Copysign(q, x/y)
}

// Functions are the functions of one number, by their numpy names.
var Functions = map[string]*Op{
	"sqrt": unary(floating, math.Sqrt).with1(simd.Sqrt, simd.Sqrt),
	"exp":  unary(floating, accurate.Exp).with1(simd.Exp, simd.Exp),
	"log":  unary(floating, accurate.Log).with1(simd.Log, simd.Log),
	"sin":  unary(floating, accurate.Sin).with1(simd.Sin, simd.Sin),
	"cos":  unary(floating, accurate.Cos).with1(simd.Cos, simd.Cos),
	"tanh": unary(floating, math.Tanh).with1(simd.Tanh, simd.Tanh),

	"tan":    unary(floating, accurate.Tan).with1(simd.Tan, simd.Tan),
	"arcsin": unary(floating, accurate.Asin).with1(simd.Arcsin, simd.Arcsin),
	"arccos": unary(floating, accurate.Acos).with1(simd.Arccos, simd.Arccos),

	"arctan": unary(floating, math.Atan).with1(simd.Arctan, simd.Arctan),
	"sinh":   unary(floating, accurate.Sinh).with1(simd.Sinh, simd.Sinh),
	"cosh":   unary(floating, accurate.Cosh).with1(simd.Cosh, simd.Cosh),

	"arcsinh": unary(floating, math.Asinh),
	"arccosh": unary(floating, math.Acosh),
	"arctanh": unary(floating, math.Atanh),

	"expm1": unary(floating, math.Expm1).with1(simd.Expm1, simd.Expm1),
	"log1p": unary(floating, math.Log1p).with1(simd.Log1p, simd.Log1p),
	"log2":  unary(floating, accurate.Log2).with1(logarithms(math.Log2E, accurate.Log2), nil),
	"log10": unary(floating, accurate.Log10).with1(logarithms(math.Log10E, accurate.Log10), nil),
	"cbrt":  unary(floating, math.Cbrt),
	"erf":   unary(floating, math.Erf),
	"gamma": unary(floating, accurate.Gamma),
	"floor": unary(numeric, math.Floor),
	"ceil":  unary(numeric, math.Ceil),

	"square":   unary(numeric, func(x float64) float64 { return x * x }).with1(square, square).exactly(wholeSquare),
	"sign":     unary(numeric, sign),
	"isnan":    unary(logical, func(x float64) float64 { return truth(math.IsNaN(x)) }),
	"isinf":    unary(logical, func(x float64) float64 { return truth(math.IsInf(x, 0)) }),
	"isfinite": unary(logical, func(x float64) float64 { return truth(math.Abs(x) <= math.MaxFloat64) }),
}

// Functions of two numbers.
var (
	Arctan2 = binary(floating, accurate.Atan2)
	Hypot   = binary(floating, math.Hypot)
)

func square[T simd.Float](dst, x []T) { simd.Mul(dst, x, x) }

func sign(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

// logarithms returns the kernel for another base. It leaves the values that are nearly whole to exact.
func logarithms(logOfE float64, exact func(float64) float64) func(dst, x []float64) {
	const nearlyWhole = 1e-12 // above the rounding error of any logarithm
	return func(dst, x []float64) {
		simd.Log(dst, x)
		for i, y := range dst {
			dst[i] = y * logOfE
			if math.Abs(dst[i]-math.RoundToEven(dst[i])) < nearlyWhole {
				dst[i] = exact(x[i])
			}
		}
	}
}

// maxSmallExponent is the largest that goes by multiplication, whose error grows with it. It is a power of 2.
const maxSmallExponent = 16

// Power returns x to the y. Small whole exponents go by multiplication.
func Power(x, y *Array) (*Array, error) {
	op := binary(floating, accurate.Pow).with2(simd.Pow, simd.Pow).exactly(wholeRaised)
	if y.Axes() == 0 {
		switch p := y.Item(); {
		case p == 0.5:
			return Functions["sqrt"].Apply(x)
		case p == math.Trunc(p) && math.Abs(p) <= maxSmallExponent:
			op.with2(wholePower, wholePower)
		}
	}
	if y.DType <= Int && Min.fold(y.Floats()) >= 0 {
		op.Result = numeric
	}
	return op.Apply(x, y)
}

func wholePower[T simd.Float](dst, x, exponent []T) {
	p := int(exponent[0])
	if p == 2 {
		square(dst, x)
		return
	}
	simd.Fill(dst, 1)
	for bit := maxSmallExponent; bit > 0; bit /= 2 {
		if 2*bit <= max(p, -p) {
			square(dst, dst)
		}
		if p > 0 && p&bit != 0 {
			simd.Mul(dst, dst, x)
		} else if p < 0 && -p&bit != 0 {
			simd.Div(dst, dst, x)
		}
	}
}

// RoundTo rounds to some decimals. Halves go to the even neighbour.
func RoundTo(a *Array, decimals int) (*Array, error) {
	scale := accurate.Pow10(max(decimals, -decimals))
	return unary(floating, func(x float64) float64 {
		scaled := x * scale
		if decimals < 0 {
			scaled = x / scale
		}
		switch {
		case math.Abs(scaled) >= ExactLimit: // x has no digits beyond those
			return x
		case decimals < 0:
			return math.RoundToEven(scaled) * scale
		}
		return math.RoundToEven(scaled) / scale
	}).Apply(a)
}

// Where returns x where the condition is not zero, and y elsewhere.
func Where(condition, x, y *Array) (*Array, error) {
	op := Op{Result: func(DType) DType { return Promote(x, y) }}
	op.double = func(dst []float64, in [3][]float64) { simd.Select(dst, in[0], in[1], in[2]) }
	if condition.DType == Bool {
		return op.Apply(condition, x, y)
	}
	mask, err := condition.As(Bool)
	if err != nil {
		return nil, err
	}
	return op.Apply(mask, x, y)
}

// As returns a copy with another element type. Whole numbers are rounded towards zero.
func (a *Array) As(t DType) (*Array, error) {
	op := unary(func(DType) DType { return t }, math.Trunc)
	switch t {
	case Bool:
		op.Scalar = func(x, _, _ float64) float64 { return truth(x != 0) }
	case Int:
		if !allFinite(a.Floats()) {
			return nil, errNotWhole
		}
	default:
		op.with1(func(dst, x []float64) { copy(dst, x) }, func(dst, x []float32) { copy(dst, x) })
	}
	return op.Apply(a)
}
