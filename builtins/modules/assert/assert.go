// Package assert is the module that scripts know as "assert".
package assert

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/closeness"
	"ersatz/builtins/dialect"
	"ersatz/builtins/num/array"
)

// Module returns the module.
func Module() bind.Module {
	ordering := func(name, operator, words, example string) bind.Def {
		return bind.Def{
			Sig:     name + "(a, b, msg=None)",
			Doc:     "a is " + words + " b, in every element.",
			Example: "assert." + name + example,
			Fn:      func(c *bind.Call) (any, error) { return nil, checkComparison(c, "a", operator, "b", words) },
		}
	}
	return bind.Module{
		Name: "assert",
		Doc: `Checks, for scripts and for ersatz test.

A check that fails stops the script, or the test, and shows both values. NaN never passes.`,
		Defs: []bind.Def{
			{
				Sig:     "true(condition, msg=None)",
				Doc:     "The condition holds; for a mask, in every element.",
				Example: "assert.true(1 < 2)",
				Fn:      func(c *bind.Call) (any, error) { return nil, truth(c, true) },
			},
			{
				Sig:     "false(condition, msg=None)",
				Doc:     "The condition does not hold; for a mask, in any element.",
				Example: "assert.false(1 > 2)",
				Fn:      func(c *bind.Call) (any, error) { return nil, truth(c, false) },
			},
			{
				Sig:     "eq(got, want, msg=None)",
				Doc:     "The values are equal. Arrays must have one shape, and may be compared with lists.",
				Example: "assert.eq(arange(3), [0, 1, 2])",
				Fn: func(c *bind.Call) (any, error) {
					return nil, failure(c, differ(c.Value("got"), c.Value("want")))
				},
			},
			{
				Sig:     "ne(a, b, msg=None)",
				Doc:     "The values differ.",
				Example: "assert.ne(1, 2)",
				Fn: func(c *bind.Call) (any, error) {
					if a := c.Value("a"); differ(a, c.Value("b")) == "" || hasNaN(a) || hasNaN(c.Value("b")) {
						return nil, failure(c,
							fmt.Sprintf("want different values, got %s and %s", brief(a), brief(c.Value("b"))))
					}
					return nil, nil
				},
			},
			{
				Sig: "close(got, want, rtol=1e-9, atol=None, msg=None)",
				Doc: `Every |got - want| is at most atol + rtol |want|. A failure shows the worst element.

want may be one number for all. atol is by default 0 for a number, and for an array rtol times its largest
magnitude over 1000, so that zeros among other values need not be exact.`,
				Example: "assert.close(sin(pi * array([0.5, 1])), [1, 0])",
				Fn: func(c *bind.Call) (any, error) {
					return nil, failure(c, notClose(c, c.Array("got"), c.Array("want")))
				},
			},
			ordering("lt", "<", "less than", "(1, 2)"), ordering("le", "<=", "at most", "([1, 2], 2)"),
			ordering("gt", ">", "greater than", "(2, 1)"), ordering("ge", ">=", "at least", "(2, 2)"),
			{
				Sig:     "between(x, low, high, msg=None)",
				Doc:     "low <= x <= high, in every element.",
				Example: "assert.between(sample.uniform(10, 2), -1, 1)",
				Fn: func(c *bind.Call) (any, error) {
					bind.Check(checkComparison(c, "x", ">=", "low", "at least"))
					return nil, checkComparison(c, "x", "<=", "high", "at most")
				},
			},
			{
				Sig:     "contains(container, item, msg=None)",
				Doc:     "item is in container.",
				Example: `assert.contains("ersatz", "sat")`,
				Fn: func(c *bind.Call) (any, error) {
					if !bind.Must(starlark.Binary(syntax.IN, c.Value("item"), c.Value("container"))).Truth() {
						return nil, failure(c,
							fmt.Sprintf("%s does not contain %s", brief(c.Value("container")), brief(c.Value("item"))))
					}
					return nil, nil
				},
			},
			{
				Sig:     `fails(f, pattern="", msg=None)`,
				Doc:     "Calling f gives an error that matches a regular expression. Returns the message.",
				Example: `assert.fails(lambda: ones(2) + ones(3), "do not match")`,
				Fn:      assertFails,
			},
			baselineDef,
		},
	}
}

// failure returns the error for a problem, with the caller's message; or nil if the problem is empty.
func failure(c *bind.Call, problem string) error {
	switch {
	case problem == "":
		return nil
	case c.Has("msg"):
		return fmt.Errorf("%s: %s", dialect.Text(c.Value("msg")), problem)
	}
	return errors.New(problem)
}

func brief(v starlark.Value) string {
	text := []rune(dialect.Repr(v))
	if len(text) > 400 {
		return string(text[:400]) + "..."
	}
	return string(text)
}

// hasNaN reports whether a NaN lies anywhere in a value. Starlark would take two inside lists as equal.
func hasNaN(v starlark.Value) bool {
	var within func(v starlark.Value, depth int) bool
	within = func(v starlark.Value, depth int) bool {
		var parts []starlark.Value
		switch v := v.(type) {
		case starlark.Float:
			return math.IsNaN(float64(v))
		case bind.ArrayValue:
			return slices.ContainsFunc(v.Floats(), math.IsNaN)
		case *starlark.List, starlark.Tuple:
			parts = bind.ToList("", v)
		case *starlark.Dict:
			for _, value := range v.Entries() {
				parts = append(parts, value)
			}
		}
		return depth < starlark.CompareLimit && slices.ContainsFunc(parts, func(part starlark.Value) bool {
			return within(part, depth+1)
		})
	}
	return within(v, 0)
}

// differ says how two values differ, or returns "".
func differ(got, want starlark.Value) string {
	if (got.Type() == "array" || want.Type() == "array") && bind.ArrayLike(got) && bind.ArrayLike(want) {
		a := bind.ToArray("got", got)
		b := bind.ToArray("want", want)
		if !slices.Equal(a.Shape, b.Shape) {
			return fmt.Sprintf("got shape %s, want shape %s", array.ShapeString(a.Shape), array.ShapeString(b.Shape))
		}
		return closeness.Compare(a, b, 0, 0).String()
	}
	if bind.Must(starlark.Equal(got, want)) && !hasNaN(got) {
		return ""
	}
	return fmt.Sprintf("got %s, want %s", brief(got), brief(want))
}

// notClose says how two arrays differ by more than the arguments "rtol" and "atol" allow, or returns "".
func notClose(c *bind.Call, got, want *array.Array) string {
	if want.Axes() > 0 && !slices.Equal(got.Shape, want.Shape) || got.Size() == 0 && want.Size() > 0 {
		return fmt.Sprintf("got shape %s, want shape %s", array.ShapeString(got.Shape), array.ShapeString(want.Shape))
	}
	rtol := c.Float("rtol")
	atol := 0.0
	if c.Has("atol") {
		atol = c.Float("atol")
	}
	for _, x := range want.Floats() {
		if !c.Has("atol") && math.Abs(x) < math.Inf(1) && want.Size() > 1 {
			atol = max(atol, rtol*math.Abs(x)/1000)
		}
	}
	if !(rtol >= 0 && atol >= 0) {
		bind.Failf("rtol and atol must not be negative, got %g and %g", rtol, atol)
	}
	return closeness.Compare(got, want, rtol, atol).String()
}

func truth(c *bind.Call, want bool) error {
	v := c.Value("condition")
	ok := bool(v.Truth()) == want
	if a, isArray := v.(bind.ArrayValue); isArray && !want {
		ok = !slices.ContainsFunc(a.Floats(), func(x float64) bool { return x != 0 })
	}
	if ok && !hasNaN(v) {
		return nil
	}
	return failure(c, "got "+brief(v))
}

// checkComparison checks a comparison between two arguments.
func checkComparison(c *bind.Call, left, operator, right, words string) error {
	a := c.Value(left)
	b := c.Value(right)
	if !bind.ArrayLike(a) || !bind.ArrayLike(b) {
		if bind.Must(dialect.Operate(c.Thread(), operator, a, b)).Truth() {
			return nil
		}
		return failure(c, fmt.Sprintf("got %s, want %s %s", brief(a), words, brief(b)))
	}
	x := c.Array(left)
	y := c.Array(right)
	holds := bind.Must(bind.ArrayOperators[operator].Apply(x, y))
	if holds.Size() == 0 {
		return failure(c, "the array is empty")
	}
	i := slices.Index(holds.Floats(), 0)
	if i < 0 {
		return nil
	}
	at := func(a *array.Array) starlark.Value {
		return bind.Scalar(a.DType, bind.Must(a.BroadcastTo(holds.Shape)).Floats()[i])
	}
	return failure(c, fmt.Sprintf("got %v, want %s %v%s", at(x), words, at(y), closeness.Element(holds.Shape, i)))
}

func assertFails(c *bind.Call) (any, error) {
	pattern := bind.Must(regexp.Compile(c.Text("pattern")))
	v, err := starlark.Call(c.Thread(), c.Callable("f"), nil, nil)
	if err == nil {
		return nil, failure(c, "want an error, got "+brief(v))
	}
	message, _ := dialect.Locate(err)
	if c.Context().Err() != nil || errors.Is(err, bind.ErrInternal) {
		return nil, err
	}
	if !pattern.MatchString(message) {
		return nil, failure(c, fmt.Sprintf("got the error %q, want one that matches %q", message, pattern))
	}
	return message, nil
}
