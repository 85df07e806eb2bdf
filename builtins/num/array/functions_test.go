package array_test

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ersatz/builtins/num/accurate"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/numtest"
)

// bound returns a function's greatest error in ulps, as docs/from-numpy.md states it.
func bound(name string) float64 {
	switch name {
	case "sqrt", "square", "floor", "ceil", "sign", "isnan", "isinf", "isfinite":
		return 0
	case "gamma", "pow":
		return 16
	}
	return 4
}

// ulps returns how many steps of the given precision lie between got and want, once that is rounded. A wrong sign,
// even of zero, is infinitely far off, and so is a wrong NaN or infinity.
func ulps(t array.DType, got, want float64) float64 {
	a, b := math.Float64bits(got), math.Float64bits(want)
	if t == array.Single {
		want = float64(float32(want))
		a, b = uint64(math.Float32bits(float32(got))), uint64(math.Float32bits(float32(want)))
	}
	switch {
	case math.IsNaN(got) && math.IsNaN(want):
		return 0
	case math.IsNaN(got) || math.IsNaN(want) || math.Signbit(got) != math.Signbit(want):
		return math.Inf(1)
	case math.IsInf(got, 0) != math.IsInf(want, 0):
		return math.Inf(1)
	}
	return float64(max(a, b) - min(a, b))
}

// A worst keeps the greatest error of a function, and where it was.
type worst struct {
	ulps, got, want float64
	at              []float64
}

func (w *worst) add(t array.DType, got, want float64, at ...float64) {
	distance := ulps(t, got, want)
	if distance > w.ulps {
		*w = worst{distance, got, want, slices.Clone(at)}
	}
}

func (w *worst) check(t *testing.T, what string, most float64) {
	t.Helper()
	t.Logf("%s: %v ulps", what, w.ulps)
	if w.ulps > most {
		t.Errorf("%s at %v is %v, want %v: %v ulps off", what, w.at, w.got, w.want, w.ulps)
	}
}

// A function is one that scripts can call, on numbers and on arrays.
type function struct {
	scalar func(x, y, z float64) float64
	apply  func(operands ...*array.Array) (*array.Array, error)
}

func functionNamed(name string) function {
	op := array.Functions[name]
	switch name {
	case "pow":
		power := func(operands ...*array.Array) (*array.Array, error) { return array.Power(operands[0], operands[1]) }
		return function{func(x, y, _ float64) float64 { return accurate.Pow(x, y) }, power}
	case "arctan2":
		op = array.Arctan2
	case "hypot":
		op = array.Hypot
	}
	return function{op.Scalar, op.Apply}
}

// trueValues returns, for each function, rows of its arguments and then its value by mpmath.
func trueValues(t *testing.T) map[string][][]float64 {
	rows := map[string][][]float64{}
	for line := range strings.Lines(string(numtest.Must(os.ReadFile("testdata/functions.txt"))(t))) {
		fields := strings.Fields(line)
		var row []float64
		for _, field := range fields[1:] {
			row = append(row, numtest.Must(strconv.ParseFloat(field, 64))(t))
		}
		rows[fields[0]] = append(rows[fields[0]], row)
	}
	return rows
}

func TestFunctionsOfNumbersMatchTrueValues(t *testing.T) {
	for name, rows := range trueValues(t) {
		f := functionNamed(name)
		most := bound(name)
		if name == "pow" {
			most = 1
		}
		var w worst
		for _, row := range rows {
			last := len(row) - 1
			w.add(array.Double, f.scalar(row[0], row[1], 0), row[last], row[:last]...)
		}
		w.check(t, name, most)
	}
}

func TestFunctionsOfArraysMatchTrueValues(t *testing.T) {
	all := trueValues(t)
	numtest.EachLevel(t, func(t *testing.T) {
		for name, rows := range all {
			last := len(rows[0]) - 1
			columns := array.Of(array.Double, slices.Concat(rows...), len(rows), last+1).Transpose()
			var operands []*array.Array
			for j := range last {
				operands = append(operands, columns.Row(j))
			}
			var w worst
			for i, got := range numtest.Must(functionNamed(name).apply(operands...))(t).Floats() {
				w.add(array.Double, got, rows[i][last], rows[i][:last]...)
			}
			w.check(t, name, bound(name))
		}
	})
}

// edges are the arguments at which functions have special cases, in one precision or the other.
var edges = []float64{
	0, math.Inf(1), math.NaN(), math.SmallestNonzeroFloat64, 0x1p-1022, math.MaxFloat64,
	math.SmallestNonzeroFloat32, 0x1p-126, math.MaxFloat32, 0.5, 1, 2, 3, 10, 80, 87, 88, 708, 709, 1e4, 1e9, 1e30,
}

// bothSigns returns an array of the values and their negatives.
func bothSigns(t *testing.T, dtype array.DType, values []float64) *array.Array {
	all := slices.Clone(values)
	for _, x := range values {
		all = append(all, -x)
	}
	return numtest.Must(array.Vector(all).As(dtype))(t)
}

// wholeRange returns arguments of every size, with more of them where functions vanish, overflow or change method.
func wholeRange(t *testing.T, dtype array.DType) *array.Array {
	rng := numtest.Random(1)
	values := slices.Clone(edges)
	for exponent := -1074; exponent < 1024; exponent++ {
		values = append(values, math.Ldexp(1, exponent), math.Ldexp(1+rng.Float64(), exponent))
	}
	for _, span := range [][2]float64{{0, 1}, {0, 4}, {0, 40}, {79, 105}, {700, 746}, {0, 2e4}} {
		for range 1000 {
			values = append(values, span[0]+rng.Float64()*(span[1]-span[0]))
		}
	}
	for k := 1; k < 54; k++ {
		values = append(values, 1+math.Ldexp(1, -k), 1-math.Ldexp(1, -k))
	}
	for n := 1.0; n*math.Pi/2 < 1e4; n++ { // every zero and pole that the single-precision kernels take
		values = append(values, n*math.Pi/2, n*n*n*math.Pi/2)
	}
	return bothSigns(t, dtype, values)
}

// The functions of numbers are package math's, or package accurate's where that is off.
func TestFunctionsOfArraysAgreeWithThoseOfNumbersEverywhere(t *testing.T) {
	for _, dtype := range []array.DType{array.Single, array.Double} {
		arguments := wholeRange(t, dtype)
		x := arguments.Floats()
		numtest.EachLevel(t, func(t *testing.T) {
			for name, op := range array.Functions {
				var w worst
				for i, got := range numtest.Must(op.Apply(arguments))(t).Floats() {
					w.add(dtype, got, op.Scalar(x[i], 0, 0), x[i])
				}
				w.check(t, dtype.String()+" "+name, bound(name))
			}
		})
	}
}

func TestPowersOfArraysAgreeWithThoseOfNumbersEverywhere(t *testing.T) {
	exponents := []float64{0, 1, 2, 3, -1, -2, 15, 16, -16, 17, 0.25, -0.5, 1.5, 7.875, -7.875, 100.5, math.Inf(1)}
	for _, dtype := range []array.DType{array.Single, array.Double} {
		bases := wholeRange(t, dtype)
		x := bases.Floats()
		for _, y := range exponents {
			want := make([]float64, len(x))
			for i := range x {
				want[i] = accurate.Pow(x[i], y)
			}
			numtest.EachLevel(t, func(t *testing.T) {
				var w worst
				for i, got := range numtest.Must(array.Power(bases, array.Scalar(array.Double, y)))(t).Floats() {
					w.add(dtype, got, want[i], x[i], y)
				}
				w.check(t, dtype.String()+" pow", min(max(4, 2*math.Abs(y)), 32))
			})
		}
	}
}

func TestOperatorsAgreeWithGoAtEveryPairOfEdges(t *testing.T) {
	operators := map[string]*array.Op{
		"+": array.Add, "-": array.Subtract, "*": array.Multiply, "/": array.Divide, "<": array.Less,
		"<=": array.LessEqual, ">": array.Greater, ">=": array.GreaterEqual, "==": array.Equal, "!=": array.NotEqual,
		"minimum": array.Minimum, "maximum": array.Maximum,
	}
	numtest.EachLevel(t, func(t *testing.T) {
		for _, dtype := range []array.DType{array.Single, array.Double} {
			a := bothSigns(t, dtype, edges)
			values := a.Floats()
			for name, op := range operators {
				var w worst
				for i, got := range numtest.Must(op.Apply(a.InsertAxis(1), a))(t).Floats() {
					x, y := values[i/len(values)], values[i%len(values)]
					want := op.Scalar(x, y, 0)
					if x == y && (op == array.Minimum || op == array.Maximum) { // either zero will do
						got, want = math.Abs(got), math.Abs(want)
					}
					w.add(dtype, got, want, x, y)
				}
				w.check(t, dtype.String()+" "+name, 0)
			}
		}
	})
}

func TestQuotientsAndRemaindersAreNumpys(t *testing.T) {
	inf, nan, minusZero := math.Inf(1), math.NaN(), math.Copysign(0, -1)
	for _, c := range []struct{ x, y, quotient, remainder float64 }{
		{7, 2, 3, 1}, {-7, 2, -4, 1}, {7, -2, -4, -1}, {-6, 3, -2, 0}, {6, -3, -2, minusZero},
		{1, 0.1, 9, 0.09999999999999995}, {1, inf, 0, 1}, {-1, inf, -1, inf}, {1, 0, inf, nan}, {inf, 2, nan, nan},
		{-0x1.8p1023, 0x1p1023, -2, 0x1p1022}, {1 - 0x1p53, 3, -3002399751580331, 2}, {0, -1, minusZero, minusZero},
	} {
		quotient, remainder := array.FloorDivide.Scalar(c.x, c.y, 0), array.Modulo.Scalar(c.x, c.y, 0)
		if ulps(array.Double, quotient, c.quotient)+ulps(array.Double, remainder, c.remainder) > 0 {
			t.Errorf("%v: got the quotient %v and the remainder %v", c, quotient, remainder)
		}
	}
}
