package builtins

import (
	"errors"
	"math"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"ersatz/builtins/num/array"
)

func init() {
	register(Module{Name: "reductions", Global: true, Doc: "Sums, statistics and sorting, over a whole array or along an axis.",
		Defs: slices.Concat(reductions(), statistics(), orderings())})
}

// reducer declares a function that removes an axis. more lists its parameters after a and axis.
func reducer(name, more, doc, example string, f func(c *Call, a *array.Array, axis int) (*array.Array, error)) Def {
	return Def{Sig: name + "(a, axis=None" + more + ", keepdims=False)", Method: true, Doc: doc, Example: example,
		Fn: func(c *Call) (any, error) {
			a := c.Array("a")
			reduced, err := f(c, a, c.axis())
			if c.Bool("keepdims") {
				return c.keepAxis(a, must(reduced, err)), nil
			}
			return wholeOr(reduced, err)
		}}
}

func (c *Call) axis() int {
	if !c.Has("axis") {
		return array.AllAxes
	}
	return c.Int("axis")
}

// keepAxis gives a reduction of a its axis back, with size 1, if keepdims asks for that.
func (c *Call) keepAxis(a, reduced *array.Array) *array.Array {
	for c.Bool("keepdims") && reduced.Axes() < a.Axes() {
		axis := 0
		if c.Has("axis") {
			axis = must(array.Axis(c.axis(), a.Axes()))
		}
		reduced = reduced.InsertAxis(axis)
	}
	return reduced
}

func by(r array.Reduction) func(*Call, *array.Array, int) (*array.Array, error) {
	return func(_ *Call, a *array.Array, axis int) (*array.Array, error) { return r.Apply(a, axis) }
}

// overList makes a reducer treat a plain list without an axis as f does, if f has an answer.
func overList(d Def, f func(c *Call, list starlark.Value) (any, error)) Def {
	reduce := d.Fn
	d.Fn = func(c *Call) (any, error) {
		if _, isArray := c.Value("a").(arrayValue); !isArray && !c.Has("axis") {
			if v, err := f(c, c.Value("a")); v != nil || err != nil {
				return v, err
			}
		}
		return reduce(c)
	}
	return d
}

// folding combines the elements of a flat list with Starlark's own operator, which keeps whole numbers exact.
func folding(op syntax.Token, identity int) func(*Call, starlark.Value) (any, error) {
	return func(c *Call, list starlark.Value) (any, error) {
		if _, ok := list.(starlark.Sequence); !ok {
			return nil, nil
		}
		var total starlark.Value = starlark.MakeInt(identity)
		for element := range starlark.Elements(list.(starlark.Iterable)) {
			switch v := element.(type) {
			case starlark.Bool:
				element = starlark.MakeInt(map[starlark.Bool]int{true: 1}[v])
			case starlark.Int, starlark.Float, arrayValue:
			default:
				return nil, nil
			}
			total = must(starlark.Binary(op, total, element))
			check(c.ctx.Err())
		}
		return total, nil
	}
}

// truthTest declares any or all, which leave lists to Starlark.
func truthTest(name, doc, example string, r array.Reduction) Def {
	return overList(reducer(name, "", doc, example, func(_ *Call, a *array.Array, axis int) (*array.Array, error) {
		return must(r.Apply(must(a.As(array.Bool)), axis)).As(array.Bool)
	}), func(c *Call, list starlark.Value) (any, error) { return c.universal(name, list) })
}

// extreme declares min or max, which leave all but one array, and NaN, to Starlark.
func extreme(name, doc, example string, r array.Reduction) Def {
	return Def{Sig: name + "(*values, axis=None, keepdims=False, **key)", Method: true, Doc: doc, Example: example,
		Fn: func(c *Call) (any, error) {
			isArray := func(v starlark.Value) bool { return v.Type() == "array" }
			switch {
			case len(c.others) > 0 || !c.Has("axis") && !slices.ContainsFunc(c.rest, isArray):
				return c.extremeOfValues(name)
			case len(c.rest) != 1:
				return nil, errors.New("takes one array: write axis= for an axis, and " + name + "imum(a, b) to compare element by element")
			}
			a := toArray("the argument", c.rest[0])
			return c.keepAxis(a, must(r.Apply(a, c.axis()))), nil
		}}
}

// extremeOfValues is Starlark's min or max, which takes NaN for the greatest of numbers, except that the first value
// that is NaN, or whose key is, wins.
func (c *Call) extremeOfValues(name string) (starlark.Value, error) {
	if len(c.others) == 1 {
		key, ok := c.others[0][1].(starlark.Callable)
		if ok {
			return c.extremeByKey(name, &watchedKey{Callable: key})
		}
	}
	best, err := c.universal(name, c.rest...)
	switch {
	case err != nil:
		return nil, err
	case len(c.rest) == 1:
		return nanOr(best, c.rest[0].(starlark.Iterable)), nil
	case slices.ContainsFunc(c.rest, isNaN):
		return starlark.Float(math.NaN()), nil
	}
	return best, nil
}

// nanOr returns NaN if that is among the values, and otherwise best.
func nanOr(best starlark.Value, values starlark.Iterable) starlark.Value {
	for value := range starlark.Elements(values) {
		if isNaN(value) {
			return value
		}
	}
	return best
}

func (c *Call) extremeByKey(name string, key *watchedKey) (starlark.Value, error) {
	c.others = []starlark.Tuple{{c.others[0][0], key}}
	best, err := c.universal(name, c.rest...)
	if err == nil && key.unordered != nil {
		return key.unordered, nil
	}
	return best, err
}

func isNaN(v starlark.Value) bool {
	x, _ := v.(starlark.Float)
	return math.IsNaN(float64(x))
}

// A watchedKey is a key function that remembers the first value for which it gave NaN.
type watchedKey struct {
	starlark.Callable
	unordered starlark.Value
}

func (k *watchedKey) CallInternal(t *starlark.Thread, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	rank, err := starlark.Call(t, k.Callable, args, nil)
	if k.unordered == nil && isNaN(rank) {
		k.unordered = args[0]
	}
	return rank, err
}

func reductions() []Def {
	position := func(sign float64) func(*Call, *array.Array, int) (*array.Array, error) {
		return func(_ *Call, a *array.Array, axis int) (*array.Array, error) {
			return array.Summarise(a, axis, array.Int, array.ArgBest(sign))
		}
	}
	return []Def{
		overList(reducer("sum", "", "The sum.\n\nAs in Python, a list of arrays adds up to an array.",
			"assert.eq(sum([[1, 2], [3, 4]], axis=1), [3, 7])", by(array.Sum)), folding(syntax.PLUS, 0)),
		overList(reducer("prod", "", "The product.", "assert.eq(prod([2, 3, 4]), 24)", by(array.Product)), folding(syntax.STAR, 1)),
		extreme("min", "The least element of an array or a list, or the least of several values.\n\nNaN wins.",
			"assert.eq(min(eye(2), axis=0), [0, 0])", array.Min),
		extreme("max", "The greatest element of an array or a list, or the greatest of several values.\n\nNaN wins.",
			`assert.eq(max("a", "bb", key=len), "bb")`, array.Max),
		reducer("argmin", "", "The position of the least element.", "assert.eq(argmin([3, 1, 2]), 1)", position(1)),
		reducer("argmax", "", "The position of the greatest element.", "assert.eq(argmax([3, 1, 2]), 0)", position(-1)),
		truthTest("any", "Whether some element is true.", "assert.true(any(arange(3) > 1))", array.Sum),
		truthTest("all", "Whether every element is true.", "assert.true(all(arange(3) >= 0))", array.Product),
		{Sig: "cumsum(a, axis=None)", Method: true, Doc: "The running sum.", Example: "assert.eq(cumsum([1, 2, 3]), [1, 3, 6])",
			Fn: func(c *Call) (any, error) { return array.CumulativeSum(c.Array("a"), c.axis()) }},
		{Sig: "cumprod(a, axis=None)", Method: true, Doc: "The running product.", Example: "assert.eq(cumprod([1, 2, 3]), [1, 2, 6])",
			Fn: func(c *Call) (any, error) { return array.CumulativeProduct(c.Array("a"), c.axis()) }},
		{Sig: "diff(a, axis=-1)", Doc: "The differences between neighbours.", Example: "assert.eq(diff([1, 4, 9]), [3, 5])",
			Fn: func(c *Call) (any, error) {
				a := c.Array("a")
				axis := must(array.Axis(c.Int("axis"), a.Axes()))
				n := max(0, a.Shape[axis]-1)
				return array.Subtract.Apply(a.Take(axis, 1, n, 1), a.Take(axis, 0, n, 1))
			}},
	}
}

// sorter returns a sorter that gives up when the script is interrupted. Pass its results through unlessStopped.
func (c *Call) sorter() array.Sorter { return array.Sorter{Context: c.ctx} }

func (c *Call) unlessStopped(a *array.Array, err error) (*array.Array, error) {
	if c.ctx.Err() != nil {
		return nil, c.ctx.Err()
	}
	return a, err
}

func (c *Call) sorted(a *array.Array) (*array.Array, error) {
	return c.unlessStopped(array.Transform(a, c.axis(), a.DType, c.sorter().Sort))
}

func (c *Call) quantile(a *array.Array, axis int, q float64) (*array.Array, error) {
	if !(q >= 0 && q <= 1) {
		failf("q must be from 0 to 1, got %g", q)
	}
	ofLane := func(x []float64) float64 { return c.sorter().Quantile(x, q) }
	return c.unlessStopped(array.Summarise(a, axis, a.Floating(), ofLane))
}

func statistics() []Def {
	return []Def{
		reducer("mean", "", "The mean.", "assert.eq(mean([[1, 2], [3, 4]], axis=0), [2, 3])",
			func(_ *Call, a *array.Array, axis int) (*array.Array, error) { return array.Mean(a, axis) }),
		reducer("var", ", ddof=0", "The variance, dividing by the count less ddof.", "assert.eq(var([1, 3]), 1)",
			func(c *Call, a *array.Array, axis int) (*array.Array, error) {
				return array.Variance(a, axis, c.Float("ddof"))
			}),
		reducer("std", ", ddof=0", "The standard deviation, dividing by the count less ddof.", "assert.eq(std([1, 2, 3], ddof=1), 1)",
			func(c *Call, a *array.Array, axis int) (*array.Array, error) {
				return array.StandardDeviation(a, axis, c.Float("ddof"))
			}),
		reducer("geomean", "", "The geometric mean.", "assert.close(geomean([1e-2, 1e-4]), 1e-3)",
			func(_ *Call, a *array.Array, axis int) (*array.Array, error) {
				return array.Functions["exp"].Apply(must(array.Mean(must(array.Functions["log"].Apply(a)), axis)))
			}),
		reducer("median", "", "The median.", "assert.eq(median([1, 2, 3, 10]), 2.5)",
			func(c *Call, a *array.Array, axis int) (*array.Array, error) { return c.quantile(a, axis, 0.5) }),
		{Sig: "quantile(a, q, axis=None)", Doc: "The quantile q, from 0 to 1, or one for each of a list, interpolating linearly.",
			Example: "assert.eq(quantile([0, 10], [0.1, 0.5]), [1, 5])",
			Fn: func(c *Call) (any, error) {
				a, q := c.Array("a"), c.Array("q")
				if q.Axes() == 0 {
					return c.quantile(a, c.axis(), q.Item())
				}
				sorted := must(c.sorted(a))
				var all []*array.Array
				for _, q := range c.Vector("q") {
					all = append(all, must(c.quantile(sorted, c.axis(), q)))
				}
				return array.Stack(all, 0)
			}},
	}
}

func orderings() []Def {
	return []Def{
		{Sig: "sort(a, axis=-1)", Doc: "A sorted copy, with NaN last.", Example: "assert.eq(sort([3, 1, 2]), [1, 2, 3])",
			Fn: func(c *Call) (any, error) { return c.sorted(c.Array("a")) }},
		{Sig: "argsort(a, axis=-1)", Method: true, Doc: "The positions that sort an array. Equal elements keep their order.",
			Example: "assert.eq(argsort([3, 1, 2]), [1, 2, 0])",
			Fn: func(c *Call) (any, error) {
				return c.unlessStopped(array.Transform(c.Array("a"), c.axis(), array.Int, c.sorter().ArgSort))
			}},
		{Sig: "unique(a)", Doc: "The different elements, sorted.", Example: "assert.eq(unique([2, 1, 2]), [1, 2])",
			Fn: func(c *Call) (any, error) { return c.unlessStopped(c.sorter().Unique(c.Array("a")), nil) }},
	}
}
