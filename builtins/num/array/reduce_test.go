package array_test

import (
	"math"
	"slices"
	"testing"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/numtest"
)

func TestReductionsAlongEachAxis(t *testing.T) {
	a := counting(2, 3, 2)
	got(array.Sum.Apply(a, array.AllAxes)).is(t, "()", 66)
	got(array.Sum.Apply(a, 0)).is(t, "(3, 2)", 6, 8, 10, 12, 14, 16)
	got(array.Product.Apply(a, 1)).is(t, "(2, 2)", 0, 15, 480, 693)
	got(array.Max.Apply(a, -1)).is(t, "(2, 3)", 1, 3, 5, 7, 9, 11)
	got(array.Min.Apply(a.Transpose(), 1)).is(t, "(2, 2)", 0, 6, 1, 7)
	got(array.Mean(a, 1)).is(t, "(2, 2)", 2, 3, 8, 9)
	got(array.Variance(a, 1, 1)).is(t, "(2, 2)", 4, 4, 4, 4)
	got(array.StandardDeviation(a, -3, 0)).is(t, "(3, 2)", 3, 3, 3, 3, 3, 3)
	got(array.CumulativeSum(counting(2, 3), 0)).is(t, "(2, 3)", 0, 1, 2, 3, 5, 7)
	got(array.CumulativeProduct(wholes(2, 3, -4), array.AllAxes)).is(t, "(3,)", 2, 6, -24)
	got(array.Norm(doubles(3, -4), 1, 0)).is(t, "()", 7)
	got(array.Norm(doubles(3, -4), math.Inf(1), 0)).is(t, "()", 4)
	got(array.Sum.Apply(a, 3)).isRefused(t, "no axis 3")
}

func TestReductionsOfNothing(t *testing.T) {
	got(array.Sum.Apply(counting(0, 2), 0)).is(t, "(2,)", 0, 0)
	got(array.Product.Apply(counting(0), 0)).is(t, "()", 1)
	got(array.Min.Apply(counting(0), 0)).isRefused(t, "empty")
	got(array.Mean(counting(0), 0)).isRefused(t, "empty")
	got(array.Variance(wholes(1), 0, 1)).is(t, "()", math.NaN())
}

func TestNaNWinsWhereverItLies(t *testing.T) {
	const n = 1100 // more than a block
	numtest.EachLevel(t, func(t *testing.T) {
		for place := 0; place < n; place += 7 {
			values := counting(n).Floats()
			values[place] = math.NaN()
			a := array.Vector(values)
			for sign, r := range map[float64]array.Reduction{1: array.Min, -1: array.Max} {
				got(r.Apply(a, 0)).is(t, "()", math.NaN())
				got(r.Apply(a.InsertAxis(1), 0)).is(t, "(1,)", math.NaN())
				got(array.Summarise(a, 0, array.Int, array.ArgBest(sign))).is(t, "()", float64(place))
			}
		}
	})
}

func TestStatisticsOfEverySize(t *testing.T) {
	for dtype, exponents := range map[array.DType][]int{
		array.Double: {-1070, -600, 0, 600, 1021},
		array.Single: {-145, -80, 0, 80, 125},
	} {
		for _, exponent := range exponents {
			unit := math.Ldexp(1, exponent)
			a := numtest.Must(doubles(3*unit, 7*unit, 3*unit, 7*unit).As(dtype))(t)
			got(array.Mean(a, 0)).is(t, "()", 5*unit)
			got(array.StandardDeviation(a, 0, 0)).is(t, "()", 2*unit)
			cubes := numtest.Must(doubles(3*unit, 4*unit, -5*unit).As(dtype))(t)
			numtest.Near(t, "the 3-norm", numtest.Must(array.Norm(cubes, 3, 0))(t).Item()/unit, 6, 1e-15)
		}
	}
}

func TestVarianceOfNeighbouringNumbers(t *testing.T) {
	got(array.Variance(array.OfSingles([]float32{1 << 23, 1<<23 + 1}, 2), 0, 0)).is(t, "()", 0.25)
	got(array.Variance(doubles(1<<52, 1<<52+1), 0, 0)).is(t, "()", 0.25)
	got(array.Variance(array.Vector(slices.Repeat([]float64{0.1}, 1001)), 0, 0)).is(t, "()", 0)
}

// tenths returns singles of 0.1 that take no memory.
func tenths(t *testing.T, shape ...int) *array.Array {
	return numtest.Must(array.OfSingles([]float32{0.1}).BroadcastTo(shape))(t)
}

func TestAHundredMillionSingles(t *testing.T) {
	a := tenths(t, 1e8)
	numtest.Near(t, "a @ a", numtest.Must(array.Dot(t.Context(), a, a))(t).Item(), 1e6, 5e-5)
	numtest.Near(t, "the sum", numtest.Must(array.Sum.Apply(a, 0))(t).Item(), 1e7, 1e-7)
}

func TestLongSumsOfSinglesInEveryLayout(t *testing.T) {
	const n = 400_001
	vector, tall, wide := tenths(t, n).Copy(), tenths(t, n, 5).Copy(), tenths(t, 5, n).Copy()
	check := func(t *testing.T, what string, o outcome, want, tolerance float64) {
		values := numtest.Must(o.Array, o.err)(t).Floats()
		numtest.Close(t, what, values, slices.Repeat([]float64{want}, len(values)), tolerance)
	}
	numtest.EachLevel(t, func(t *testing.T) {
		for _, pair := range [][2]*array.Array{
			{vector, vector}, {wide, vector}, {vector, tall}, {tall.Transpose(), vector}, {wide, tall},
		} {
			check(t, "the product", got(array.Dot(t.Context(), pair[0], pair[1])), n/100.0, 5e-5)
		}
	})
	check(t, "the sum", got(array.Sum.Apply(tall, 0)), n/10.0, 1e-7)
	check(t, "the mean", got(array.Mean(tall, 0)), 0.1, 1e-8)
	check(t, "the norm", got(array.Norm(tall, 2, 0)), math.Sqrt(n)/10, 1e-7)
	check(t, "the deviation", got(array.StandardDeviation(tall, 0, 0)), 0, 0)
}

func TestProductsInPartsKeepEachTermInPlace(t *testing.T) {
	const n = 9000
	rng := numtest.Random(1)
	a := array.OfSingles(numtest.Normal[float32](rng, 40*n), 40, n)
	b := array.OfSingles(numtest.Normal[float32](rng, n*30), n, 30)
	x, y := a.Floats(), b.Floats()
	want := make([]float64, 40*30)
	for i := range want {
		for k := range n {
			want[i] += x[i/30*n+k] * y[k*30+i%30]
		}
	}
	product := numtest.Must(array.Dot(t.Context(), a, b))(t)
	numtest.Close(t, "a @ b", product.Floats(), want, 1e-3)
	if product.DType != array.Single || !slices.Equal(product.Shape, []int{40, 30}) {
		t.Errorf("got %v with shape %v", product.DType, product.Shape)
	}
	got(array.Dot(t.Context(), a, a)).isRefused(t, "(40, 9000) and (40, 9000)")
}
