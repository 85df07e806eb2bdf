package array_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/numtest"
)

// counting returns numpy's arange(n).reshape(shape).
func counting(shape ...int) *array.Array {
	n := 1
	for _, size := range shape {
		n *= size
	}
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(i)
	}
	return array.Of(array.Int, values, shape...)
}

func wholes(values ...float64) *array.Array  { return array.Of(array.Int, values, len(values)) }
func doubles(values ...float64) *array.Array { return array.Vector(values) }
func mask(values ...float64) *array.Array    { return array.Of(array.Bool, values, len(values)) }

// An outcome is what a function of arrays returned.
type outcome struct {
	*array.Array
	err error
}

func got(a *array.Array, err error) outcome { return outcome{a, err} }

// is fails the test unless the array has this shape, written as a tuple, and exactly these elements.
func (o outcome) is(t *testing.T, shape string, want ...float64) {
	t.Helper()
	if o.err != nil {
		t.Fatal(o.err)
	}
	same := func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) }
	if array.ShapeString(o.Shape) != shape || !slices.EqualFunc(o.Floats(), want, same) {
		t.Errorf("got %v with shape %s, want %.20v with shape %s", o.Array, array.ShapeString(o.Shape), want, shape)
	}
}

func (o outcome) isRefused(t *testing.T, want string) {
	t.Helper()
	numtest.Refused(t, o.err, want)
}

func TestBroadcasting(t *testing.T) {
	a := counting(2, 3)
	got(array.Add.Apply(a, wholes(10, 20, 30))).is(t, "(2, 3)", 10, 21, 32, 13, 24, 35)
	got(array.Multiply.Apply(a, wholes(1, -1).InsertAxis(1))).is(t, "(2, 3)", 0, 1, 2, -3, -4, -5)
	got(array.Subtract.Apply(counting(2, 1, 2), counting(2, 1))).is(t, "(2, 2, 2)", 0, 1, -1, 0, 2, 3, 1, 2)
	got(array.Add.Apply(counting(0, 3), counting(1, 3))).is(t, "(0, 3)")
	got(array.Where(mask(1, 0, 1), a, array.Scalar(array.Int, -1))).is(t, "(2, 3)", 0, -1, 2, 3, -1, 5)
	got(array.Add.Apply(a, wholes(1, 2))).isRefused(t, "(2, 3) and (2,) do not match")
}

func TestBroadcastingAcrossBlocksAndThreads(t *testing.T) {
	const rows, columns = 401, 333
	var want []float64
	for i := range rows {
		for j := range columns {
			want = append(want, float64(j*rows+i-j))
		}
	}
	got(array.Subtract.Apply(counting(columns, rows).Transpose(), counting(columns))).is(t, "(401, 333)", want...)
}

func TestTypesOfResults(t *testing.T) {
	singles := array.OfSingles([]float32{1, 2}, 2)
	half := array.Scalar(array.Double, 0.5)
	for i, c := range []struct {
		outcome
		want array.DType
	}{
		{got(array.Add.Apply(mask(1, 1), mask(1, 0))), array.Int},
		{got(array.Add.Apply(wholes(1, 2), half)), array.Double},
		{got(array.Add.Apply(singles, half)), array.Single},
		{got(array.Add.Apply(singles, doubles(1, 2))), array.Double},
		{got(array.Divide.Apply(wholes(1, 2), wholes(1, 2))), array.Double},
		{got(array.Less.Apply(singles, half)), array.Bool},
		{got(array.Power(wholes(1, 2), wholes(1, 2))), array.Int},
		{got(array.Power(wholes(1, 2), wholes(1, -2))), array.Double},
		{got(array.Mean(singles, 0)), array.Single},
		{got(array.StandardDeviation(wholes(1, 2), 0, 0)), array.Double},
	} {
		if c.err != nil || c.DType != c.want {
			t.Errorf("case %d: got %v, want the type %v", i, c.outcome, c.want)
		}
	}
}

func TestConversion(t *testing.T) {
	got(doubles(-1.7, 1.7, 1e308, 1e308).As(array.Int)).is(t, "(4,)", -1, 1, 1e308, 1e308)
	got(doubles(0, -2, math.NaN()).As(array.Bool)).is(t, "(3,)", 0, 1, 1)
	got(doubles(1, math.Inf(1)).As(array.Int)).isRefused(t, "cannot be whole")
}

func TestIndexing(t *testing.T) {
	a := counting(2, 3, 4)
	all := array.Slice{Step: 1}
	got(a.Get(1, -1, 3)).is(t, "()", 23)
	got(a.Get(all, 1, array.Slice{Step: -2})).is(t, "(2, 2)", 7, 5, 19, 17)
	got(a.Get(0, 0, array.Slice{Start: new(-3), Stop: new(99), Step: 2})).is(t, "(2,)", 1, 3)
	got(a.Get(0, 0, array.Slice{Start: new(3), Stop: new(1), Step: 1})).is(t, "(0,)")
	got(a.Get(array.Ellipsis{}, 0)).is(t, "(2, 3)", 0, 4, 8, 12, 16, 20)
	got(a.Get(0, all, array.NewAxis{}, 0)).is(t, "(3, 1)", 0, 4, 8)
	got(a.Get(all, wholes(2, 0), wholes(1, -1))).is(t, "(2, 2)", 9, 3, 21, 15)
	got(a.Get(wholes(0, 1), all, wholes(1, 3))).is(t, "(2, 3)", 1, 5, 9, 15, 19, 23)
	got(a.Get(1, all, wholes(0, 1))).is(t, "(2, 3)", 12, 16, 20, 13, 17, 21)
	got(a.Get(1, mask(1, 0, 1), 0)).is(t, "(2,)", 12, 20)
	got(a.Get(2)).isRefused(t, "index 2 is out of range for axis 0")
	got(a.Get(0, 0, 0, 0)).isRefused(t, "too many indices")
	got(a.Get(mask(1, 0, 1))).isRefused(t, "does not fit")
	got(a.Get(doubles(0.5))).isRefused(t, "whole number")
	got(a.Get(array.Slice{})).isRefused(t, "cannot be zero")
}

func TestAssignment(t *testing.T) {
	a := counting(2, 3)
	column := numtest.Must(a.Get(array.Ellipsis{}, 1))(t)
	got(a, column.Set(wholes(7, 8))).is(t, "(2, 3)", 0, 7, 2, 3, 8, 5)
	got(a, a.Set(array.Scalar(array.Int, -1), 0, mask(1, 0, 1))).is(t, "(2, 3)", -1, 7, -1, 3, 8, 5)
	got(a, a.Set(a.Take(0, 1, 2, -1))).is(t, "(2, 3)", 3, 8, 5, -1, 7, -1)
	got(a, a.Set(doubles(0.5))).isRefused(t, "cannot hold 0.5")
	got(a, a.Set(doubles(math.Inf(1)))).isRefused(t, "cannot hold")
	got(a, a.Set(wholes(1, 2))).isRefused(t, "does not fit")
	a.Freeze()
	got(a, column.Set(wholes(0))).isRefused(t, "read-only")
}

func TestShapes(t *testing.T) {
	a := counting(2, 3)
	got(a.Reshape(-1, 2)).is(t, "(3, 2)", 0, 1, 2, 3, 4, 5)
	got(a.Transpose().Reshape(6)).is(t, "(6,)", 0, 3, 1, 4, 2, 5)
	got(a.Diagonal(), nil).is(t, "(2,)", 0, 4)
	got(counting(2, 2, 2).MoveAxis(0, 2), nil).is(t, "(2, 2, 2)", 0, 4, 1, 5, 2, 6, 3, 7)
	got(array.Concatenate([]*array.Array{a, counting(2, 1)}, -1)).is(t, "(2, 4)", 0, 1, 2, 0, 3, 4, 5, 1)
	got(array.Stack([]*array.Array{wholes(1, 2), wholes(3, 4)}, 1)).is(t, "(2, 2)", 1, 3, 2, 4)
	got(a.Reshape(4, -1)).isRefused(t, "cannot reshape (2, 3)")
	got(array.Concatenate([]*array.Array{a, counting(2, 1)}, 0)).isRefused(t, "differ off axis 0")
	got(array.Stack([]*array.Array{a, a}, 3)).isRefused(t, "no axis 3")
	got(array.New(array.Double, 2, -1)).isRefused(t, "negative size")
	got(array.New(array.Double, 1<<30, 1<<30)).isRefused(t, "an array of shape")
}

func TestPrinting(t *testing.T) {
	for want, a := range map[string]*array.Array{
		"[1.0, 0.33333333, nan, -inf, 1e-20]": doubles(1, 1.0/3, math.NaN(), math.Inf(-1), 1e-20),
		"[0.333333] in single precision":      array.OfSingles([]float32{1.0 / 3}, 1),
		"[True, False]":                       mask(1, 0),
		"[0, 1152921504606846976]":            wholes(math.Copysign(0, -1), 1<<60),
		"[[  1, -20],\n [300,   4]]":          array.Of(array.Int, []float64{1, -20, 300, 4}, 2, 2),
		"[[[0]],\n\n [[1]]]":                  counting(2, 1, 1),
		"[] with shape (0, 3)":                counting(0, 3),

		"[0, 1, 2, ..., 1997, 1998, 1999] with shape (2000,)": counting(2000),
	} {
		if a.String() != want {
			t.Errorf("got\n%v\nwant\n%s", a, want)
		}
	}
	for line := range strings.Lines(counting(900).String()) {
		if len(line) > 101 {
			t.Errorf("a line is too long: %s", line)
		}
	}
}
