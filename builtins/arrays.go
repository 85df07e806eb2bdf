package builtins

import (
	"fmt"
	"math"

	"go.starlark.net/starlark"

	"ersatz/builtins/dialect"
	"ersatz/builtins/num/accurate"
	"ersatz/builtins/num/array"
)

func init() {
	arrayType = newType("array", `Numbers on any number of axes, with numpy's broadcasting and indexing.

A slice such as X[:, 0] is a view that shares its elements; a mask or a list of positions gives a copy.
A single element, or a reduction of a whole array, is an ordinary number. Unlike in numpy, a += 1 makes a new
array; a[:] += 1 changes the old one. Single precision stays single beside numbers and becomes double beside
a double array. Most functions of an array are also its methods: a.sum(axis=0).`,
		arrayValue.String, []Attr{
			attr("shape", "The size of each axis.", func(a arrayValue) any { return tupleOf(a.Shape) }),
			attr("ndim", "The number of axes.", func(a arrayValue) any { return a.Axes() }),
			attr("size", "The number of elements.", func(a arrayValue) any { return a.Size() }),
			attr("dtype", `"double", "single", "int" or "bool".`, func(a arrayValue) any { return a.DType.String() }),
			attr("T", "The transpose, as a view.", func(a arrayValue) any { return a.Transpose() }),
		},
		Def{Sig: "tolist()", Doc: "The elements as nested lists.", Example: `assert.eq(eye(2).tolist(), [[1, 0], [0, 1]])`,
			Fn: func(c *Call) (any, error) { return nestedList(c.receiver.(arrayValue).Array), nil }},
		Def{Sig: "astype(dtype)", Doc: "A copy with another element type.", Example: `assert.eq(ones(2).astype("single").dtype, "single")`,
			Fn: func(c *Call) (any, error) { return c.receiver.(arrayValue).As(c.dtype(array.Double)) }},
		Def{Sig: "flatten()", Doc: "A copy on one axis.", Example: `assert.eq(eye(2).flatten(), [1, 0, 0, 1])`,
			Fn: func(c *Call) (any, error) { return c.receiver.(arrayValue).Copy().Ravel(), nil }},
		Def{Sig: "item()", Doc: "The only element.", Example: `assert.eq(ones((1, 1)).item(), 1)`,
			Fn: func(c *Call) (any, error) { return c.receiver.(arrayValue).Reshape() }},
	)
	register(Module{Name: "arrays", Global: true, Doc: "Making, shaping and joining arrays.", Types: []*Type{arrayType},
		Defs: append(arrayMakers(), arrayShapers()...)})
}

func arrayMakers() []Def {
	return []Def{
		{Sig: "array(values, dtype=None)", Doc: `A new array from nested lists, a table or another array.

dtype is "double", "single", "int" or "bool". Lists of numbers give "double", even if the numbers are whole.`,
			Example: "A = array([[1, 2], [3, 4]])\nassert.eq(A[:, 0], [1, 3])",
			Fn: func(c *Call) (any, error) {
				a := c.Array("values")
				checkWholes(c.dtype(a.DType), c.Value("values"))
				return a.As(c.dtype(a.DType))
			}},
		{Sig: `zeros(shape, dtype="double")`, Doc: "An array of zeros.", Example: "assert.eq(zeros((2, 3)).shape, (2, 3))",
			Fn: func(c *Call) (any, error) { return array.New(c.dtype(array.Double), c.shape()...) }},
		{Sig: `ones(shape, dtype="double")`, Doc: "An array of ones.", Example: "assert.eq(sum(ones(5)), 5)",
			Fn: func(c *Call) (any, error) { return full(c.dtype(array.Double), c.shape(), array.Scalar(array.Bool, 1)) }},
		{Sig: `full(shape, value, dtype="double")`, Doc: "An array filled with one value.", Example: "assert.eq(full(2, 7), [7, 7])",
			Fn: func(c *Call) (any, error) {
				t, value := c.dtype(array.Double), c.Array("value")
				checkWholes(t, c.Value("value"))
				return full(t, c.shape(), value)
			}},
		{Sig: "zeros_like(a)", Doc: "Zeros with the shape and type of a.", Example: "assert.eq(zeros_like([1, 2]), [0, 0])",
			Fn: func(c *Call) (any, error) {
				a := c.Array("a")
				return array.New(a.DType, a.Shape...)
			}},
		{Sig: "ones_like(a)", Doc: "Ones with the shape and type of a.", Example: "assert.eq(ones_like([5, 2]), [1, 1])",
			Fn: func(c *Call) (any, error) {
				a := c.Array("a")
				return full(a.DType, a.Shape, array.Scalar(array.Bool, 1))
			}},
		{Sig: `eye(n, dtype="double")`, Doc: "The identity matrix.", Example: "assert.eq(eye(2) @ array([3, 4]), [3, 4])",
			Fn: func(c *Call) (any, error) {
				a := must(array.New(c.dtype(array.Double), c.Int("n"), c.Int("n")))
				return a, a.Diagonal().Set(array.Scalar(array.Bool, 1))
			}},
		{Sig: "arange(start, stop=None, step=1)", Doc: "Numbers from start up to but not including stop; with one argument, from 0.\n\nWhole arguments give whole numbers.",
			Example: "assert.eq(arange(1, 7, 2), [1, 3, 5])", Fn: arange},
		{Sig: "linspace(start, stop, num=50, endpoint=True)", Doc: "Evenly spaced numbers.", Example: "assert.eq(linspace(0, 1, 3), [0, 0.5, 1])",
			Fn: func(c *Call) (any, error) { return linspace(c, func(x float64) float64 { return x }) }},
		{Sig: "logspace(start, stop, num=50, endpoint=True)", Doc: "Numbers from 10**start to 10**stop, evenly spaced in their logarithm.",
			Example: "assert.eq(logspace(-2, 0, 3), [0.01, 0.1, 1])",
			Fn: func(c *Call) (any, error) {
				return linspace(c, func(x float64) float64 { return accurate.Pow(10, x) })
			}},
		{Sig: "meshgrid(x, y)", Doc: "Two matrices that hold every pair of coordinates, with x along the rows.",
			Example: "X, Y = meshgrid([1, 2, 3], [4, 5])\nassert.eq(Y[:, 0], [4, 5])",
			Fn: func(c *Call) (any, error) {
				x, y := array.Vector(c.Vector("x")), array.Vector(c.Vector("y"))
				shape := []int{y.Size(), x.Size()}
				return starlark.Tuple{ToValue(must(full(array.Double, shape, x))), ToValue(must(full(array.Double, shape, y.InsertAxis(1))))}, nil
			}},
	}
}

func arrayShapers() []Def {
	return []Def{
		{Sig: "copy(a)", Method: true, Doc: "A copy that shares nothing.", Example: "a = ones(2)\nb = a.copy()\nb[0] = 5\nassert.eq(a[0], 1)",
			Fn: func(c *Call) (any, error) { return c.Array("a").Copy(), nil }},
		{Sig: "reshape(a, shape, *more)", Method: true, Doc: "The same elements in another shape, of which one size may be -1.",
			Example: "assert.eq(arange(6).reshape(-1, 2).shape, (3, 2))",
			Fn: func(c *Call) (any, error) {
				return c.Array("a").Reshape(append(c.shape(), listOf("shape", c.rest, toInt)...)...)
			}},
		{Sig: "ravel(a)", Method: true, Doc: "The elements on one axis, row by row. It is a view if they lie side by side.",
			Example: "assert.eq(ravel([[1, 2], [3, 4]]), [1, 2, 3, 4])",
			Fn:      func(c *Call) (any, error) { return c.Array("a").Contiguous().Ravel(), nil }},
		{Sig: "transpose(a)", Method: true, Doc: "The view with the axes reversed.", Example: "assert.eq(transpose(ones((2, 3))).shape, (3, 2))",
			Fn: func(c *Call) (any, error) { return c.Array("a").Transpose(), nil }},
		{Sig: "concatenate(arrays, axis=0)", Doc: "Joins arrays along an axis that they have.", Example: "assert.eq(concatenate([[1], [2, 3]]), [1, 2, 3])",
			Fn: func(c *Call) (any, error) { return array.Concatenate(c.arrays(nil), c.Int("axis")) }},
		{Sig: "stack(arrays, axis=0)", Doc: "Joins arrays of one shape along a new axis.", Example: "assert.eq(stack([[1, 2], [3, 4]], axis=1), [[1, 3], [2, 4]])",
			Fn: func(c *Call) (any, error) { return array.Stack(c.arrays(nil), c.Int("axis")) }},
		{Sig: "vstack(arrays)", Doc: "Joins vectors and matrices as rows.", Example: "assert.eq(vstack([eye(2), [5, 6]]).shape, (3, 2))",
			Fn: func(c *Call) (any, error) { return array.Concatenate(c.arrays([]int{1, -1}), 0) }},
		{Sig: "column_stack(arrays)", Doc: "Joins vectors and matrices as columns.", Example: "assert.eq(column_stack([eye(2), [5, 6]]).shape, (2, 3))",
			Fn: func(c *Call) (any, error) { return array.Concatenate(c.arrays([]int{-1, 1}), 1) }},
		{Sig: "hstack(arrays)", Doc: "Joins vectors end to end, or matrices side by side.", Example: "assert.eq(hstack([1, [2, 3]]), [1, 2, 3])",
			Fn: func(c *Call) (any, error) {
				arrays := c.arrays([]int{-1})
				if len(arrays) > 0 && arrays[0].Axes() > 1 {
					return array.Concatenate(arrays, 1)
				}
				return array.Concatenate(arrays, 0)
			}},
		{Sig: "diag(a)", Doc: "The diagonal of a matrix, or the matrix with a vector on its diagonal.", Example: "assert.eq(diag(diag([1, 2])), [1, 2])",
			Fn: func(c *Call) (any, error) {
				a := c.Array("a")
				if a.Axes() == 2 {
					return a.Diagonal().Copy(), nil
				}
				n := len(c.Vector("a"))
				out := must(array.New(a.DType, n, n))
				return out, out.Diagonal().Set(a)
			}},
	}
}

func tupleOf(sizes []int) starlark.Tuple {
	tuple := make(starlark.Tuple, len(sizes))
	for i, n := range sizes {
		tuple[i] = starlark.MakeInt(n)
	}
	return tuple
}

func nestedList(a *array.Array) starlark.Value {
	if a.Axes() == 0 {
		return ToValue(a)
	}
	if max(a.Size(), a.Shape[0]) > maxList {
		failf("the array has shape %s, and a list may have at most %d elements", array.ShapeString(a.Shape), maxList)
	}
	list := make([]starlark.Value, a.Shape[0])
	if a.Axes() == 1 {
		for i, x := range a.Floats() {
			list[i] = scalar(a.DType, x)
		}
		return starlark.NewList(list)
	}
	for i := range list {
		list[i] = nestedList(a.Row(i))
	}
	return starlark.NewList(list)
}

func (c *Call) shape() []int { return listOf("shape", c.Value("shape"), toInt) }

var dtypes = map[string]array.DType{
	"double": array.Double, "float64": array.Double, "float": array.Double, "single": array.Single, "float32": array.Single,
	"int": array.Int, "int64": array.Int, "bool": array.Bool,
}

// dtype returns the argument "dtype", which may also be numpy's name or one of float, int and bool.
func (c *Call) dtype(otherwise array.DType) array.DType {
	v := c.Value("dtype")
	if v == starlark.None {
		return otherwise
	}
	name := dialect.Text(v)
	if f, ok := v.(starlark.Callable); ok {
		name = f.Name()
	}
	t, ok := dtypes[name]
	if !ok {
		wrongType("dtype", `"double", "single", "int" or "bool"`, v)
	}
	return t
}

// arrays returns the argument "arrays". Those with fewer axes than the given shape are reshaped to it.
func (c *Call) arrays(atLeast []int) []*array.Array {
	arrays := listOf("arrays", starlark.Tuple(toList("arrays", c.Value("arrays"))), toArray)
	for i, a := range arrays {
		if a.Axes() < len(atLeast) {
			arrays[i] = must(a.Reshape(atLeast...))
		}
	}
	checkWholes(array.Promote(arrays...), c.Value("arrays"))
	return arrays
}

func full(t array.DType, shape []int, value *array.Array) (*array.Array, error) {
	a := must(array.New(t, shape...))
	return a, a.Set(value)
}

func arange(c *Call) (any, error) {
	start, stop, step, t := 0.0, c.Float("start"), c.Float("step"), array.Int
	if c.Has("stop") {
		start, stop = stop, c.Float("stop")
	}
	for _, name := range []string{"start", "stop", "step"} {
		if _, ok := c.Value(name).(starlark.Float); ok {
			t = array.Double
		}
	}
	count := math.Ceil((stop - start) / step)
	if !(math.Abs(count) < 1<<53) {
		return nil, fmt.Errorf("cannot count from %g to %g in steps of %g", start, stop, step)
	}
	if t == array.Int && max(math.Abs(start), math.Abs(stop), math.Abs(stop-start)) >= array.ExactLimit {
		return largeRange(c)
	}
	a := must(array.New(t, max(0, int(count))))
	values := a.Floats()
	for i := range values {
		values[i] = start + float64(i)*step
	}
	return a, nil
}

// largeRange is arange for whole numbers that double precision might round.
func largeRange(c *Call) (any, error) {
	start, stop, step := starlark.MakeInt(0), c.Value("start").(starlark.Int), c.Value("step").(starlark.Int)
	if c.Has("stop") {
		start, stop = stop, c.Value("stop").(starlark.Int)
	}
	count := -float64(start.Sub(stop).Div(step).Float())
	a := must(array.New(array.Int, int(min(max(0, count), array.ExactLimit))))
	values, next := a.Floats(), start
	for i := range values {
		checkWholes(array.Int, next)
		check(c.ctx.Err())
		values[i] = float64(next.Float())
		next = next.Add(step)
	}
	return a, nil
}

func linspace(c *Call, f func(float64) float64) (any, error) {
	start, stop, a := c.Float("start"), c.Float("stop"), must(array.New(array.Double, c.Int("num")))
	values, intervals := a.Floats(), a.Size()
	if c.Bool("endpoint") {
		intervals = max(1, intervals-1)
	}
	for i := range values {
		if values[i] = f(start + float64(i)*((stop-start)/float64(intervals))); i == intervals {
			values[i] = f(stop)
		}
	}
	return a, nil
}
