package array_test

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/numtest"
)

// randomWhole returns a whole number of up to 53 bits, sometimes followed by zeros, as a double and exactly.
func randomWhole(rng *rand.Rand) (float64, *big.Int) {
	length := min(53, 1+rng.IntN(70))
	z := big.NewInt(1 + rng.Int64N(1<<length-1))
	z.Lsh(z, uint(max(0, rng.IntN(60)-35)))
	if rng.IntN(2) == 0 {
		z.Neg(z)
	}
	x, _ := z.Float64()
	return x, z
}

// isExactly fails the test unless the first element is want or, where no double equals that, there is an error.
func (o outcome) isExactly(t *testing.T, what string, want *big.Int) {
	t.Helper()
	nearest, accuracy := want.Float64()
	inexact, refused := errors.AsType[*array.InexactError](o.err)
	switch {
	case accuracy == big.Exact && (o.err != nil || o.Item() != nearest):
		t.Fatalf("%s: got %v and the error %v, want %v", what, o.Array, o.err, want)
	case accuracy != big.Exact && !refused:
		t.Fatalf("%s: got %v and the error %v, though no double equals %v", what, o.Array, o.err, want)
	case refused && inexact.Value != nil && inexact.Value.Cmp(want) != 0:
		t.Fatalf("%s: the error has %v, want %v", what, inexact.Value, want)
	}
}

func TestArithmeticOfWholeNumbersIsExactOrRefused(t *testing.T) {
	rng := numtest.Random(1)
	for range 20000 {
		x, i := randomWhole(rng)
		y, j := randomWhole(rng)
		a, b := wholes(x), wholes(y)
		got(array.Add.Apply(a, b)).isExactly(t, "+", new(big.Int).Add(i, j))
		got(array.Subtract.Apply(a, b)).isExactly(t, "-", new(big.Int).Sub(i, j))
		got(array.Multiply.Apply(a, b)).isExactly(t, "*", new(big.Int).Mul(i, j))
		got(array.Functions["square"].Apply(a)).isExactly(t, "square", new(big.Int).Mul(i, i))

		ratio := new(big.Rat).SetFrac(i, j)
		floor := new(big.Int).Div(ratio.Num(), ratio.Denom())
		got(array.FloorDivide.Apply(a, b)).isExactly(t, "//", floor)
		got(array.Modulo.Apply(a, b)).isExactly(t, "%", new(big.Int).Sub(i, new(big.Int).Mul(floor, j)))

		n := rng.Int64N(20)
		power := new(big.Int).Exp(i, big.NewInt(n), nil)
		got(array.Power(a, wholes(float64(n)))).isExactly(t, "**", power)
		got(array.Power(a, array.Scalar(array.Int, float64(n)))).isExactly(t, "** a number", power)
	}
}

func TestReductionsOfWholeNumbersAreExactOrRefused(t *testing.T) {
	rng := numtest.Random(2)
	for range 5000 {
		x, i := randomWhole(rng)
		y, j := randomWhole(rng)
		z, k := randomWhole(rng)
		a := wholes(x, y, z, -x) // the partial sums may be far larger than the whole
		sum := new(big.Int).Add(j, k)
		got(array.Sum.Apply(a, array.AllAxes)).isExactly(t, "the sum", sum)
		got(array.Sum.Apply(a.InsertAxis(1), 0)).isExactly(t, "the sum of a column", sum)
		product := new(big.Int).Mul(i, j)
		got(array.Product.Apply(wholes(x, -1, y), 0)).isExactly(t, "the product", product.Neg(product))
		got(array.Dot(t.Context(), a, wholes(y, z, 0, y))).isExactly(t, "@", new(big.Int).Mul(j, k))
	}
}

func TestWholeNumbersAtTheLimit(t *testing.T) {
	const limit = array.ExactLimit
	got(array.CumulativeSum(wholes(limit-1, 1, 2), 0)).is(t, "(3,)", limit-1, limit, limit+2)
	got(array.CumulativeSum(wholes(limit, 1, -limit), 0)).isRefused(t, "past 2**53")
	got(array.CumulativeProduct(wholes(0x1p1000, 0x1p100), 0)).isRefused(t, "past 2**53")
	got(array.Product.Apply(wholes(0x1p1000, 0x1p100, 0), 0)).is(t, "()", 0)
	got(array.Product.Apply(counting(100000).Take(0, 1, 99999, 1), 0)).isRefused(t, "past 2**53")
	matrix := array.Of(array.Int, []float64{limit, 1, -limit, 1, 2, 3}, 2, 3)
	got(array.Sum.Apply(matrix, 1)).is(t, "(2,)", 1, 6)
	got(array.Dot(t.Context(), matrix, array.Of(array.Int, []float64{1, 0, 1, 0, 1, 2}, 3, 2))).
		is(t, "(2, 2)", 1, -2*limit, 6, 6)
	got(array.FloorDivide.Apply(wholes(1, 0), wholes(0))).is(t, "(2,)", math.Inf(1), math.NaN())
}
