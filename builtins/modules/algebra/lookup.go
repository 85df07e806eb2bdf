package algebra

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

var lookupDefs = []bind.Def{
	{
		Sig: "interp(x, xp, fp, left=None, right=None)",
		Doc: "The values at x of the straight lines through the points (xp, fp), where xp ascends.\n\n" +
			"Beyond the ends they are left and right, by default the values there.",
		Example: "assert.eq(interp([0.5, 9], [0, 1], [10, 20]), [15, 20])",
		Fn:      interpolate,
	},
	{
		Sig:     `searchsorted(a, v, side="left")`,
		Doc:     `Where each of v would go in the ascending a: before its equals, or with side="right" after them.`,
		Example: "assert.eq(searchsorted([1, 2, 2, 5], [2, 6]), [1, 4])",
		Fn: func(c *bind.Call) (any, error) {
			a, isRight := ascending(c, "a"), c.Choice("side", "left", "right") == "right"
			return mapEach(c, "v", array.Int, func(v float64) float64 {
				return float64(sort.Search(len(a), func(i int) bool {
					return isBefore(v, a[i]) || !isRight && !isBefore(a[i], v)
				}))
			}), nil
		},
	},
	{
		Sig: "corrcoef(x, y=None, rowvar=True)",
		Doc: "The matrix of correlations between the rows of x, and those of y.\n\n" +
			"With rowvar=False it is between the columns, as for points. A constant has NaN.",
		Example: "assert.close(corrcoef([1, 2, 3], [1, 3, 2])[0, 1], 0.5)",
		Fn:      correlations,
	},
}

// isBefore is the order of sort, in which NaN comes last.
func isBefore(a, b float64) bool { return a < b || !math.IsNaN(a) && math.IsNaN(b) }

// ascending returns a vector, which must be sorted.
func ascending(c *bind.Call, name string) []float64 {
	x := c.Vector(name)
	for i := 1; i < len(x); i++ {
		if isBefore(x[i], x[i-1]) {
			bind.Failf("%s must ascend, but %g at position %d follows %g", name, x[i], i, x[i-1])
		}
	}
	return x
}

// mapEach returns a function of each element of an argument.
func mapEach(c *bind.Call, name string, t array.DType, f func(x float64) float64) *array.Array {
	const grain = 1 << 14
	from := c.Array(name)
	x, out := from.Floats(), bind.Must(array.New(t, from.Shape...))
	y, ctx := out.Floats(), c.ReleaseLock()
	bind.Check(par.Try(ctx, par.Count(len(x), grain), func(piece int) error {
		for i := piece * grain; i < min(len(x), (piece+1)*grain); i++ {
			y[i] = f(x[i])
		}
		return nil
	}))
	return out
}

func interpolate(c *bind.Call) (any, error) {
	xp, fp := ascending(c, "xp"), c.Vector("fp")
	last := len(xp) - 1
	if last < 0 || len(xp) != len(fp) || math.IsNaN(xp[last]) {
		bind.Failf("xp and fp must have equally many numbers, and xp no NaN; they have %d and %d", len(xp), len(fp))
	}
	left, right := fp[0], fp[last]
	if c.Has("left") {
		left = c.Float("left")
	}
	if c.Has("right") {
		right = c.Float("right")
	}
	return mapEach(c, "x", array.Double, func(x float64) float64 {
		k := sort.Search(len(xp), func(i int) bool { return xp[i] > x }) - 1
		switch {
		case math.IsNaN(x):
			return x
		case k < 0:
			return left
		case x == xp[k]:
			return fp[k]
		case k == last:
			return right
		}
		return fp[k] + (x-xp[k])/(xp[k+1]-xp[k])*(fp[k+1]-fp[k])
	}), nil
}

// variablesOf returns a copy of an argument, with a row for each variable.
func variablesOf(c *bind.Call, name string) *mat.Dense {
	view := linalg.ViewOf(c.Matrix(name))
	if c.Array(name).Axes() < 2 || !c.Bool("rowvar") {
		view = view.T()
	}
	return linalg.Dense(view)
}

func correlations(c *bind.Call) (any, error) {
	X := variablesOf(c, "x")
	if c.Has("y") {
		Y := variablesOf(c, "y")
		if m, n := X.RawMatrix().Cols, Y.RawMatrix().Cols; m != n {
			bind.Failf("x has %d observations but y has %d", m, n)
		}
		var both mat.Dense
		both.Stack(X, Y)
		X = &both
	}
	count := X.RawMatrix().Rows
	bind.Check(limit.Check(8*float64(count)*float64(count), "the correlations of %d variables", count))
	for i := range count {
		x := X.RawRowView(i)
		isConstant := slices.Min(x) == slices.Max(x)
		floats.AddConst(-simd.Sum(x)/float64(len(x)), x)
		length := linalg.Norm(x)
		if isConstant { // its mean may not be quite its value
			length = math.NaN()
		}
		for k := range x {
			x[k] /= length
		}
	}
	R, ctx := mat.NewDense(count, count, nil), c.ReleaseLock()
	linalg.Gemm(ctx, linalg.Rows(R), 1, linalg.ViewOf(X), linalg.ViewOf(X).T())
	R.Apply(func(_, _ int, r float64) float64 { return max(-1, min(r, 1)) }, R)
	return array.OfDense(R), ctx.Err()
}
