// Package arrays is the module that scripts know as "arrays".
package arrays

import (
	"fmt"
	"math"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/accurate"
	"ersatz/builtins/num/array"
)

// Module returns the module.
func Module() bind.Module {
	return bind.Module{
		Name:   "arrays",
		Global: true,
		Doc:    "Making, shaping and joining arrays.",
		Types:  []*bind.Type{bind.ArrayType},
		Defs:   append(arrayMakers(), arrayShapers()...),
	}
}

func arrayMakers() []bind.Def {
	return []bind.Def{
		{
			Sig: "array(values, dtype=None)",
			Doc: `A new array from nested lists, a table or another array.

dtype is "double", "single", "int" or "bool". Lists of numbers give "double", even if the numbers are whole.`,
			Example: "A = array([[1, 2], [3, 4]])\nassert.eq(A[:, 0], [1, 3])",
			Fn: func(c *bind.Call) (any, error) {
				a := c.Array("values")
				bind.CheckWholes(bind.DTypeArg(c, a.DType), c.Value("values"))
				return a.As(bind.DTypeArg(c, a.DType))
			},
		},
		{
			Sig:     `zeros(shape, dtype="double")`,
			Doc:     "An array of zeros.",
			Example: "assert.eq(zeros((2, 3)).shape, (2, 3))",
			Fn: func(c *bind.Call) (any, error) {
				return array.New(bind.DTypeArg(c, array.Double), shapeArg(c)...)
			},
		},
		{
			Sig:     `ones(shape, dtype="double")`,
			Doc:     "An array of ones.",
			Example: "assert.eq(sum(ones(5)), 5)",
			Fn: func(c *bind.Call) (any, error) {
				return full(bind.DTypeArg(c, array.Double), shapeArg(c), array.Scalar(array.Bool, 1))
			},
		},
		{
			Sig:     `full(shape, value, dtype="double")`,
			Doc:     "An array filled with one value.",
			Example: "assert.eq(full(2, 7), [7, 7])",
			Fn: func(c *bind.Call) (any, error) {
				t := bind.DTypeArg(c, array.Double)
				value := c.Array("value")
				bind.CheckWholes(t, c.Value("value"))
				return full(t, shapeArg(c), value)
			},
		},
		{
			Sig:     "zeros_like(a)",
			Doc:     "Zeros with the shape and type of a.",
			Example: "assert.eq(zeros_like([1, 2]), [0, 0])",
			Fn: func(c *bind.Call) (any, error) {
				a := c.Array("a")
				return array.New(a.DType, a.Shape...)
			},
		},
		{
			Sig:     "ones_like(a)",
			Doc:     "Ones with the shape and type of a.",
			Example: "assert.eq(ones_like([5, 2]), [1, 1])",
			Fn: func(c *bind.Call) (any, error) {
				a := c.Array("a")
				return full(a.DType, a.Shape, array.Scalar(array.Bool, 1))
			},
		},
		{
			Sig:     `eye(n, dtype="double")`,
			Doc:     "The identity matrix.",
			Example: "assert.eq(eye(2) @ array([3, 4]), [3, 4])",
			Fn: func(c *bind.Call) (any, error) {
				a := bind.Must(array.New(bind.DTypeArg(c, array.Double), c.Int("n"), c.Int("n")))
				return a, a.Diagonal().Set(array.Scalar(array.Bool, 1))
			},
		},
		{
			Sig: "arange(start, stop=None, step=1)",
			Doc: "Numbers from start up to but not including stop; with one argument, from 0.\n\n" +
				"Whole arguments give whole numbers.",
			Example: "assert.eq(arange(1, 7, 2), [1, 3, 5])",
			Fn:      arange,
		},
		{
			Sig:     "linspace(start, stop, num=50, endpoint=True)",
			Doc:     "Evenly spaced numbers.",
			Example: "assert.eq(linspace(0, 1, 3), [0, 0.5, 1])",
			Fn:      func(c *bind.Call) (any, error) { return linspace(c, func(x float64) float64 { return x }) },
		},
		{
			Sig:     "logspace(start, stop, num=50, endpoint=True)",
			Doc:     "Numbers from 10**start to 10**stop, evenly spaced in their logarithm.",
			Example: "assert.eq(logspace(-2, 0, 3), [0.01, 0.1, 1])",
			Fn: func(c *bind.Call) (any, error) {
				return linspace(c, func(x float64) float64 { return accurate.Pow(10, x) })
			},
		},
		{
			Sig:     "meshgrid(x, y)",
			Doc:     "Two matrices that hold every pair of coordinates, with x along the rows.",
			Example: "X, Y = meshgrid([1, 2, 3], [4, 5])\nassert.eq(Y[:, 0], [4, 5])",
			Fn: func(c *bind.Call) (any, error) {
				x := array.Vector(c.Vector("x"))
				y := array.Vector(c.Vector("y"))
				shape := []int{y.Size(), x.Size()}
				return starlark.Tuple{
					bind.ToValue(bind.Must(full(array.Double, shape, x))),
					bind.ToValue(bind.Must(full(array.Double, shape, y.InsertAxis(1)))),
				}, nil
			},
		},
	}
}

func arrayShapers() []bind.Def {
	return []bind.Def{
		{
			Sig:     "copy(a)",
			Doc:     "A copy that shares nothing.",
			Example: "a = ones(2)\nb = a.copy()\nb[0] = 5\nassert.eq(a[0], 1)",
			Fn:      func(c *bind.Call) (any, error) { return c.Array("a").Copy(), nil },
		},
		{
			Sig:     "reshape(a, shape, *more)",
			Doc:     "The same elements in another shape, of which one size may be -1.",
			Example: "assert.eq(arange(6).reshape(-1, 2).shape, (3, 2))",
			Fn: func(c *bind.Call) (any, error) {
				return c.Array("a").Reshape(append(shapeArg(c), bind.ListOf("shape", c.Rest, bind.ToInt)...)...)
			},
		},
		{
			Sig:     "ravel(a)",
			Doc:     "The elements on one axis, row by row. It is a view if they lie side by side.",
			Example: "assert.eq(ravel([[1, 2], [3, 4]]), [1, 2, 3, 4])",
			Fn:      func(c *bind.Call) (any, error) { return c.Array("a").Contiguous().Ravel(), nil },
		},
		{
			Sig:     "transpose(a)",
			Doc:     "The view with the axes reversed.",
			Example: "assert.eq(transpose(ones((2, 3))).shape, (3, 2))",
			Fn:      func(c *bind.Call) (any, error) { return c.Array("a").Transpose(), nil },
		},
		{
			Sig:     "concatenate(arrays, axis=0)",
			Doc:     "Joins arrays along an axis that they have.",
			Example: "assert.eq(concatenate([[1], [2, 3]]), [1, 2, 3])",
			Fn:      func(c *bind.Call) (any, error) { return array.Concatenate(arraysArg(c, nil), c.Int("axis")) },
		},
		{
			Sig:     "stack(arrays, axis=0)",
			Doc:     "Joins arrays of one shape along a new axis.",
			Example: "assert.eq(stack([[1, 2], [3, 4]], axis=1), [[1, 3], [2, 4]])",
			Fn:      func(c *bind.Call) (any, error) { return array.Stack(arraysArg(c, nil), c.Int("axis")) },
		},
		{
			Sig:     "vstack(arrays)",
			Doc:     "Joins vectors and matrices as rows.",
			Example: "assert.eq(vstack([eye(2), [5, 6]]).shape, (3, 2))",
			Fn:      func(c *bind.Call) (any, error) { return array.Concatenate(arraysArg(c, []int{1, -1}), 0) },
		},
		{
			Sig:     "column_stack(arrays)",
			Doc:     "Joins vectors and matrices as columns.",
			Example: "assert.eq(column_stack([eye(2), [5, 6]]).shape, (2, 3))",
			Fn:      func(c *bind.Call) (any, error) { return array.Concatenate(arraysArg(c, []int{-1, 1}), 1) },
		},
		{
			Sig:     "hstack(arrays)",
			Doc:     "Joins vectors end to end, or matrices side by side.",
			Example: "assert.eq(hstack([1, [2, 3]]), [1, 2, 3])",
			Fn: func(c *bind.Call) (any, error) {
				arrays := arraysArg(c, []int{-1})
				if len(arrays) > 0 && arrays[0].Axes() > 1 {
					return array.Concatenate(arrays, 1)
				}
				return array.Concatenate(arrays, 0)
			},
		},
		{
			Sig:     "diag(a)",
			Doc:     "The diagonal of a matrix, or the matrix with a vector on its diagonal.",
			Example: "assert.eq(diag(diag([1, 2])), [1, 2])",
			Fn: func(c *bind.Call) (any, error) {
				a := c.Array("a")
				if a.Axes() == 2 {
					return a.Diagonal().Copy(), nil
				}
				n := len(c.Vector("a"))
				out := bind.Must(array.New(a.DType, n, n))
				return out, out.Diagonal().Set(a)
			},
		},
	}
}

func shapeArg(c *bind.Call) []int { return bind.ListOf("shape", c.Value("shape"), bind.ToInt) }

// arraysArg returns the argument "arrays". Those with fewer axes than the given shape are reshaped to it.
func arraysArg(c *bind.Call, atLeast []int) []*array.Array {
	arrays := bind.ListOf("arrays", starlark.Tuple(bind.ToList("arrays", c.Value("arrays"))), bind.ToArray)
	for i, a := range arrays {
		if a.Axes() < len(atLeast) {
			arrays[i] = bind.Must(a.Reshape(atLeast...))
		}
	}
	bind.CheckWholes(array.Promote(arrays...), c.Value("arrays"))
	return arrays
}

func full(t array.DType, shape []int, value *array.Array) (*array.Array, error) {
	a := bind.Must(array.New(t, shape...))
	return a, a.Set(value)
}

func arange(c *bind.Call) (any, error) {
	start := 0.0
	stop := c.Float("start")
	step := c.Float("step")
	t := array.Int
	if c.Has("stop") {
		start = stop
		stop = c.Float("stop")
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
	a := bind.Must(array.New(t, max(0, int(count))))
	values := a.Floats()
	for i := range values {
		values[i] = start + float64(i)*step
	}
	return a, nil
}

// largeRange is arange for whole numbers that double precision might round.
func largeRange(c *bind.Call) (any, error) {
	start := starlark.MakeInt(0)
	stop := c.Value("start").(starlark.Int)
	step := c.Value("step").(starlark.Int)
	if c.Has("stop") {
		start = stop
		stop = c.Value("stop").(starlark.Int)
	}
	count := -float64(start.Sub(stop).Div(step).Float())
	a := bind.Must(array.New(array.Int, int(min(max(0, count), array.ExactLimit))))
	values := a.Floats()
	next := start
	for i := range values {
		bind.CheckWholes(array.Int, next)
		bind.Check(c.Context().Err())
		values[i] = float64(next.Float())
		next = next.Add(step)
	}
	return a, nil
}

func linspace(c *bind.Call, f func(float64) float64) (any, error) {
	start := c.Float("start")
	stop := c.Float("stop")
	a := bind.Must(array.New(array.Double, c.Int("num")))
	values := a.Floats()
	intervals := a.Size()
	if c.Bool("endpoint") {
		intervals = max(1, intervals-1)
	}
	for i := range values {
		values[i] = f(start + float64(i)*((stop-start)/float64(intervals)))
		if i == intervals {
			values[i] = f(stop)
		}
	}
	return a, nil
}
