// Package reductions is the module that scripts know as "reductions".
package reductions

import (
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/array"
)

// Module returns the module.
func Module() bind.Module {
	return bind.Module{
		Name:   "reductions",
		Global: true,
		Doc:    "Sums, statistics and sorting, over a whole array or along an axis.",
		Defs:   slices.Concat(reductions(), statistics(), orderings()),
	}
}

// reducer declares a function that removes an axis. more lists its parameters after a and axis.
func reducer(
	name, more, doc, example string, f func(c *bind.Call, a *array.Array, axis int) (*array.Array, error),
) bind.Def {
	return bind.Def{
		Sig:     name + "(a, axis=None" + more + ", keepdims=False)",
		Doc:     doc,
		Example: example,
		Fn: func(c *bind.Call) (any, error) {
			a := c.Array("a")
			reduced, err := f(c, a, AxisArg(c))
			if c.Bool("keepdims") {
				return KeepAxis(c, a, bind.Must(reduced, err)), nil
			}
			return bind.WholeOr(reduced, err)
		},
	}
}

// AxisArg returns the argument "axis", which is all axes for None.
func AxisArg(c *bind.Call) int {
	if !c.Has("axis") {
		return array.AllAxes
	}
	return c.Int("axis")
}

// KeepAxis gives a reduction of a its axis back, with size 1, if keepdims asks for that.
func KeepAxis(c *bind.Call, a, reduced *array.Array) *array.Array {
	for c.Bool("keepdims") && reduced.Axes() < a.Axes() {
		axis := 0
		if c.Has("axis") {
			axis = bind.Must(array.Axis(AxisArg(c), a.Axes()))
		}
		reduced = reduced.InsertAxis(axis)
	}
	return reduced
}

func by(r array.Reduction) func(*bind.Call, *array.Array, int) (*array.Array, error) {
	return func(_ *bind.Call, a *array.Array, axis int) (*array.Array, error) { return r.Apply(a, axis) }
}

// overList makes a reducer treat a plain list without an axis as f does, if f has an answer.
func overList(d bind.Def, f func(c *bind.Call, list starlark.Value) (any, error)) bind.Def {
	reduce := d.Fn
	d.Fn = func(c *bind.Call) (any, error) {
		if _, isArray := c.Value("a").(bind.ArrayValue); !isArray && !c.Has("axis") {
			if v, err := f(c, c.Value("a")); v != nil || err != nil {
				return v, err
			}
		}
		return reduce(c)
	}
	return d
}

// folding combines the elements of a flat list with Starlark's own operator, which keeps whole numbers exact.
func folding(op syntax.Token, identity int) func(*bind.Call, starlark.Value) (any, error) {
	return func(c *bind.Call, list starlark.Value) (any, error) {
		if _, ok := list.(starlark.Sequence); !ok {
			return nil, nil
		}
		var total starlark.Value = starlark.MakeInt(identity)
		for element := range starlark.Elements(list.(starlark.Iterable)) {
			switch v := element.(type) {
			case starlark.Bool:
				element = starlark.MakeInt(0)
				if v {
					element = starlark.MakeInt(1)
				}
			case starlark.Int, starlark.Float, bind.ArrayValue:
			default:
				return nil, nil
			}
			total = bind.Must(starlark.Binary(op, total, element))
			bind.Check(c.Context().Err())
		}
		return total, nil
	}
}

// truthTest declares any or all, which leave lists to Starlark.
func truthTest(name, doc, example string, r array.Reduction) bind.Def {
	return overList(reducer(name, "", doc, example, func(_ *bind.Call, a *array.Array, axis int) (*array.Array, error) {
		return bind.Must(r.Apply(bind.Must(a.As(array.Bool)), axis)).As(array.Bool)
	}), func(c *bind.Call, list starlark.Value) (any, error) { return bind.Universal(c, name, list) })
}

func reductions() []bind.Def {
	position := func(sign float64) func(*bind.Call, *array.Array, int) (*array.Array, error) {
		return func(_ *bind.Call, a *array.Array, axis int) (*array.Array, error) {
			return array.Summarise(a, axis, array.Int, array.ArgBest(sign))
		}
	}
	return []bind.Def{
		overList(reducer("sum", "", "The sum.\n\nAs in Python, a list of arrays adds up to an array.",
			"assert.eq(sum([[1, 2], [3, 4]], axis=1), [3, 7])", by(array.Sum)), folding(syntax.PLUS, 0)),
		overList(reducer("prod", "", "The product.", "assert.eq(prod([2, 3, 4]), 24)", by(array.Product)),
			folding(syntax.STAR, 1)),
		extreme("min", "The least element of an array or a list, or the least of several values.\n\nNaN wins.",
			"assert.eq(min(eye(2), axis=0), [0, 0])", array.Min),
		extreme("max", "The greatest element of an array or a list, or the greatest of several values.\n\nNaN wins.",
			`assert.eq(max("a", "bb", key=len), "bb")`, array.Max),
		reducer("argmin", "", "The position of the least element.", "assert.eq(argmin([3, 1, 2]), 1)", position(1)),
		reducer("argmax", "", "The position of the greatest element.", "assert.eq(argmax([3, 1, 2]), 0)", position(-1)),
		truthTest("any", "Whether some element is true.", "assert.true(any(arange(3) > 1))", array.Sum),
		truthTest("all", "Whether every element is true.", "assert.true(all(arange(3) >= 0))", array.Product),
		{
			Sig:     "cumsum(a, axis=None)",
			Doc:     "The running sum.",
			Example: "assert.eq(cumsum([1, 2, 3]), [1, 3, 6])",
			Fn:      func(c *bind.Call) (any, error) { return array.CumulativeSum(c.Array("a"), AxisArg(c)) },
		},
		{
			Sig:     "cumprod(a, axis=None)",
			Doc:     "The running product.",
			Example: "assert.eq(cumprod([1, 2, 3]), [1, 2, 6])",
			Fn:      func(c *bind.Call) (any, error) { return array.CumulativeProduct(c.Array("a"), AxisArg(c)) },
		},
		{
			Sig:     "diff(a, axis=-1)",
			Doc:     "The differences between neighbours.",
			Example: "assert.eq(diff([1, 4, 9]), [3, 5])",
			Fn: func(c *bind.Call) (any, error) {
				a := c.Array("a")
				axis := bind.Must(array.Axis(c.Int("axis"), a.Axes()))
				n := max(0, a.Shape[axis]-1)
				return array.Subtract.Apply(a.Take(axis, 1, n, 1), a.Take(axis, 0, n, 1))
			},
		},
	}
}

// A sorter gives up when the script is interrupted. Pass its results through unlessStopped.
type sorter struct{ array.Sorter }

func newSorter(c *bind.Call) sorter { return sorter{array.Sorter{Context: c.Context()}} }

func (s sorter) unlessStopped(a *array.Array, err error) (*array.Array, error) {
	if s.Context.Err() != nil {
		return nil, s.Context.Err()
	}
	return a, err
}

func sortedCopy(c *bind.Call, a *array.Array) (*array.Array, error) {
	return newSorter(c).unlessStopped(array.Transform(a, AxisArg(c), a.DType, newSorter(c).Sort))
}

func quantile(c *bind.Call, a *array.Array, axis int, q float64) (*array.Array, error) {
	if !(q >= 0 && q <= 1) {
		bind.Failf("q must be from 0 to 1, got %g", q)
	}
	ofLane := func(x []float64) float64 { return newSorter(c).Quantile(x, q) }
	return newSorter(c).unlessStopped(array.Summarise(a, axis, a.Floating(), ofLane))
}

func statistics() []bind.Def {
	return []bind.Def{
		reducer("mean", "", "The mean.", "assert.eq(mean([[1, 2], [3, 4]], axis=0), [2, 3])",
			func(_ *bind.Call, a *array.Array, axis int) (*array.Array, error) { return array.Mean(a, axis) }),
		reducer("var", ", ddof=0", "The variance, dividing by the count less ddof.", "assert.eq(var([1, 3]), 1)",
			func(c *bind.Call, a *array.Array, axis int) (*array.Array, error) {
				return array.Variance(a, axis, c.Float("ddof"))
			}),
		reducer("std", ", ddof=0", "The standard deviation, dividing by the count less ddof.",
			"assert.eq(std([1, 2, 3], ddof=1), 1)",
			func(c *bind.Call, a *array.Array, axis int) (*array.Array, error) {
				return array.StandardDeviation(a, axis, c.Float("ddof"))
			}),
		reducer("geomean", "", "The geometric mean.", "assert.close(geomean([1e-2, 1e-4]), 1e-3)",
			func(_ *bind.Call, a *array.Array, axis int) (*array.Array, error) {
				return array.Functions["exp"].Apply(bind.Must(array.Mean(bind.Must(array.Functions["log"].Apply(a)),
					axis)))
			}),
		reducer("median", "", "The median.", "assert.eq(median([1, 2, 3, 10]), 2.5)",
			func(c *bind.Call, a *array.Array, axis int) (*array.Array, error) { return quantile(c, a, axis, 0.5) }),
		{
			Sig:     "quantile(a, q, axis=None)",
			Doc:     "The quantile q, from 0 to 1, or one for each of a list, interpolating linearly.",
			Example: "assert.eq(quantile([0, 10], [0.1, 0.5]), [1, 5])",
			Fn: func(c *bind.Call) (any, error) {
				a := c.Array("a")
				q := c.Array("q")
				if q.Axes() == 0 {
					return quantile(c, a, AxisArg(c), q.Item())
				}
				sorted := bind.Must(sortedCopy(c, a))
				var all []*array.Array
				for _, q := range c.Vector("q") {
					all = append(all, bind.Must(quantile(c, sorted, AxisArg(c), q)))
				}
				return array.Stack(all, 0)
			},
		},
	}
}

func orderings() []bind.Def {
	return []bind.Def{
		{
			Sig:     "sort(a, axis=-1)",
			Doc:     "A sorted copy, with NaN last.",
			Example: "assert.eq(sort([3, 1, 2]), [1, 2, 3])",
			Fn:      func(c *bind.Call) (any, error) { return sortedCopy(c, c.Array("a")) },
		},
		{
			Sig:     "argsort(a, axis=-1)",
			Doc:     "The positions that sort an array. Equal elements keep their order.",
			Example: "assert.eq(argsort([3, 1, 2]), [1, 2, 0])",
			Fn: func(c *bind.Call) (any, error) {
				return newSorter(c).unlessStopped(array.Transform(c.Array("a"), AxisArg(c), array.Int,
					newSorter(c).ArgSort))
			},
		},
		{
			Sig:     "unique(a)",
			Doc:     "The different elements, sorted.",
			Example: "assert.eq(unique([2, 1, 2]), [1, 2])",
			Fn: func(c *bind.Call) (any, error) {
				return newSorter(c).unlessStopped(newSorter(c).Unique(c.Array("a")), nil)
			},
		},
	}
}
