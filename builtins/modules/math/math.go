// Package math is the module that scripts know as "math".
package math

import (
	"maps"
	"math"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/closeness"
	"ersatz/builtins/bind/traced"
	"ersatz/builtins/dialect"
	"ersatz/builtins/num/array"
)

var constants = starlark.StringDict{
	"pi":      starlark.Float(math.Pi),
	"inf":     starlark.Float(math.Inf(1)),
	"nan":     starlark.Float(math.NaN()),
	"newaxis": starlark.None,
}

// functionDocs has, for each of array.Functions, what it is and a fact about it.
var functionDocs = map[string][2]string{
	"sqrt":     {"The square root.", "sqrt(9), 3"},
	"cbrt":     {"The cube root.", "cbrt(-8), -2"},
	"square":   {"The square.", "square(3), 9"},
	"exp":      {"The exponential.", "exp(1), 2.718281828459045"},
	"expm1":    {"exp(x) - 1, accurately near 0.", "expm1(1e-20), 1e-20"},
	"log":      {"The natural logarithm.", "log(exp(2)), 2"},
	"log1p":    {"log(1 + x), accurately near 0.", "log1p(1e-20), 1e-20"},
	"log2":     {"The logarithm to base 2.", "log2(8), 3"},
	"log10":    {"The logarithm to base 10.", "log10(1000), 3"},
	"sin":      {"The sine.", "sin(pi / 6), 0.5"},
	"cos":      {"The cosine.", "cos(pi / 3), 0.5"},
	"tan":      {"The tangent.", "tan(pi / 4), 1"},
	"arcsin":   {"The inverse sine.", "arcsin(1), pi / 2"},
	"arccos":   {"The inverse cosine.", "arccos(-1), pi"},
	"arctan":   {"The inverse tangent.", "arctan(1), pi / 4"},
	"sinh":     {"The hyperbolic sine.", "sinh(log(2)), 0.75"},
	"cosh":     {"The hyperbolic cosine.", "cosh(log(2)), 1.25"},
	"tanh":     {"The hyperbolic tangent.", "tanh(log(2)), 0.6"},
	"arcsinh":  {"The inverse hyperbolic sine.", "arcsinh(0.75), log(2)"},
	"arccosh":  {"The inverse hyperbolic cosine.", "arccosh(1.25), log(2)"},
	"arctanh":  {"The inverse hyperbolic tangent.", "arctanh(0.6), log(2)"},
	"erf":      {"The error function.", "erf(inf), 1"},
	"gamma":    {"The gamma function.", "gamma(5), 24"},
	"sign":     {"-1, 0 or 1.", "sign(-3), -1"},
	"floor":    {"The whole number at or below x.", "floor(-1.5), -2"},
	"ceil":     {"The whole number at or above x.", "ceil(1.5), 2"},
	"isnan":    {"Whether x is NaN.", "isnan([nan, 1]), [True, False]"},
	"isinf":    {"Whether x is infinite.", "isinf([inf, 1]), [True, False]"},
	"isfinite": {"Whether x is neither NaN nor infinite.", "isfinite([inf, 1]), [False, True]"},
}

// Module returns the module.
func Module() bind.Module {
	m := bind.Module{
		Name:   "math",
		Global: true,
		Values: constants,
		Doc: "Functions of numbers, and of arrays element by element.\n\nThe constants are pi, inf and nan. " +
			"Outside its domain a function gives nan or inf, as in numpy.",
	}
	for _, name := range slices.Sorted(maps.Keys(array.Functions)) {
		m.Defs = append(m.Defs, bind.Def{
			Sig:     name + "(x)",
			Doc:     functionDocs[name][0],
			Example: "assert.close(" + functionDocs[name][1] + ")",
			Fn:      func(c *bind.Call) (any, error) { return applyFunction(c, name) },
		})
	}
	pair := func(name, doc, fact string, op *array.Op) bind.Def {
		return bind.Def{
			Sig:     name + "(x, y)",
			Doc:     doc,
			Example: "assert.close(" + fact + ")",
			Fn:      func(c *bind.Call) (any, error) { return apply(c, op, "x", "y") },
		}
	}
	m.Defs = append(m.Defs,
		pair("minimum", "The lesser of each pair.", "minimum([1, 5], 3), [1, 3]", array.Minimum),
		pair("maximum", "The greater of each pair.", "maximum([1, 5], 3), [3, 5]", array.Maximum),
		pair("arctan2", "The angle whose sine and cosine are in the ratio x to y.", "arctan2(1, -1), 3 * pi / 4",
			array.Arctan2),
		pair("hypot", "sqrt(x**2 + y**2), without overflow.", "hypot(3, 4), 5", array.Hypot),
		bind.Def{
			Sig:     "abs(x)",
			Doc:     "The absolute value.",
			Example: "assert.eq(abs(array([-1, 2])), [1, 2])",
			Fn: func(c *bind.Call) (any, error) {
				if _, whole := c.Value("x").(starlark.Int); whole {
					return bind.Universal(c, "abs", c.Value("x"))
				}
				return apply(c, array.Abs, "x")
			},
		},
		bind.Def{
			Sig:     "pow(x, y)",
			Doc:     "x ** y.",
			Example: "assert.eq(pow(2, 10), 1024)",
			Fn: func(c *bind.Call) (any, error) {
				return dialect.Operate(c.Thread(), "**", c.Value("x"), c.Value("y"))
			},
		},
		bind.Def{
			Sig: "xor(x, y)",
			Doc: "The exclusive or of the bits of two whole numbers.\n\n" +
				"Between numbers ^ is an error, because it is so often meant as a power.",
			Example: "assert.eq(xor(10, 3), 9)",
			Fn: func(c *bind.Call) (any, error) {
				return starlark.Binary(syntax.CIRCUMFLEX, c.Value("x"), c.Value("y"))
			},
		},
		bind.Def{
			Sig:     "round(x, decimals=None)",
			Doc:     "Rounds to some decimals, or to a whole number. Halves go to the even neighbour.",
			Example: "assert.eq(round(pi, 2), 3.14)",
			Fn:      round,
		},
		bind.Def{
			Sig:     "clip(x, low, high)",
			Doc:     "Limits values to a range. Either end may be None.",
			Example: "assert.eq(clip([-2, 0.5, 2], 0, 1), [0, 0.5, 1])",
			Fn:      clip,
		},
		bind.Def{
			Sig: "where(condition, x=None, y=None)",
			Doc: "x where the condition holds and y elsewhere.\n\n" +
				"With the condition alone, a tuple of the positions where it holds, with an array for each axis.",
			Example: "a = array([-1, 2])\nassert.eq(where(a > 0, a, 0), [0, 2])",
			Fn: func(c *bind.Call) (any, error) {
				if !c.Has("x") && !c.Has("y") {
					return nonzero(c.Array("condition")), nil
				}
				chosen := bind.Must(array.Where(c.Array("condition"), c.Array("x"), c.Array("y")))
				bind.CheckNotAmong(chosen, c.Value("x"), c.Value("y"))
				return chosen, nil
			},
		},
		bind.Def{
			Sig:     "allclose(a, b, rtol=1e-5, atol=1e-8)",
			Doc:     "Whether every |a - b| is at most atol + rtol |b|.",
			Example: "assert.true(allclose([1, 2], [1, 2 + 1e-9]))",
			Fn: func(c *bind.Call) (any, error) {
				worst := closeness.Compare(c.Array("a"), c.Array("b"), c.Float("rtol"), c.Float("atol"))
				return worst.Failures == 0, nil
			},
		},
	)
	for i := range m.Defs {
		traced.Extend(&m.Defs[i])
	}
	return m
}

// applyFunction applies one of array.Functions to the argument "x".
func applyFunction(c *bind.Call, name string) (any, error) {
	v := c.Value("x")
	op := array.Functions[name]
	t, x, isNumber := bind.AsScalar(v)
	rounds := name == "floor" || name == "ceil"
	switch {
	case t == array.Int && rounds:
		return v, nil
	case t == array.Int && name == "square":
		return starlark.Binary(syntax.STAR, v, v)
	case isNumber && rounds:
		return bind.Scalar(array.Int, op.Scalar(x, 0, 0)), nil
	}
	return apply(c, op, "x")
}

// apply applies an operation to the named arguments, without making arrays of small plain numbers.
func apply(c *bind.Call, op *array.Op, names ...string) (any, error) {
	var x [3]float64
	common := array.Bool
	for i, name := range names {
		t, value, ok := bind.AsScalar(c.Value(name))
		if !ok || t == array.Int && math.Abs(value) >= array.ExactLimit && op.Result(t) == array.Int {
			return applyToArrays(c, op, names), nil
		}
		common = max(common, t)
		x[i] = value
	}
	return bind.Scalar(op.Result(common), op.Scalar(x[0], x[1], x[2])), nil
}

func applyToArrays(c *bind.Call, op *array.Op, names []string) *array.Array {
	var operands []*array.Array
	for _, name := range names {
		operands = append(operands, c.Array(name))
	}
	out := bind.Must(op.Apply(operands...))
	for _, name := range names {
		bind.CheckNotAmong(out, c.Value(name))
	}
	return out
}

func clip(c *bind.Call) (any, error) {
	x := c.Array("x")
	if !c.Has("low") && !c.Has("high") {
		x = x.Copy()
	}
	if c.Has("low") {
		x = bind.Must(array.Maximum.Apply(x, c.Array("low")))
	}
	if c.Has("high") {
		x = bind.Must(array.Minimum.Apply(x, c.Array("high")))
	}
	bind.CheckNotAmong(x, c.Value("x"), c.Value("low"), c.Value("high"))
	return x, nil
}

func round(c *bind.Call) (any, error) {
	x := c.Array("x")
	switch {
	case c.Has("decimals"):
		return array.RoundTo(x, c.IntIn("decimals", -300, 300))
	case x.Axes() > 0:
		return array.Round.Apply(x)
	case x.DType == array.Int:
		return c.Value("x"), nil
	}
	return bind.Scalar(array.Int, math.RoundToEven(x.Item())), nil
}

func nonzero(a *array.Array) starlark.Tuple {
	if a.Axes() == 0 {
		bind.Failf("the condition must be an array, got %v", a)
	}
	positions := make([][]float64, a.Axes())
	for i, x := range a.Floats() {
		for axis := a.Axes() - 1; axis >= 0 && x != 0; axis-- {
			positions[axis] = append(positions[axis], float64(i%a.Shape[axis]))
			i /= a.Shape[axis]
		}
	}
	var tuple starlark.Tuple
	for _, list := range positions {
		tuple = append(tuple, bind.ToValue(array.Of(array.Int, list, len(list))))
	}
	return tuple
}
