package builtins

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"ersatz/builtins/dialect"
	"ersatz/builtins/num/array"
)

func init() {
	ordering := func(name, operator, words, example string) Def {
		return Def{Sig: name + "(a, b, msg=None)", Doc: "a is " + words + " b, in every element.", Example: "assert." + name + example,
			Fn: func(c *Call) (any, error) { return nil, c.holds("a", operator, "b", words) }}
	}
	register(Module{Name: "assert", Doc: `Checks, for scripts and for ersatz test.

A check that fails stops the script, or the test, and shows both values. NaN never passes.`, Defs: []Def{
		{Sig: "true(condition, msg=None)", Doc: "The condition holds; for a mask, in every element.", Example: "assert.true(1 < 2)",
			Fn: func(c *Call) (any, error) { return nil, c.truth(true) }},
		{Sig: "false(condition, msg=None)", Doc: "The condition does not hold; for a mask, in any element.", Example: "assert.false(1 > 2)",
			Fn: func(c *Call) (any, error) { return nil, c.truth(false) }},
		{Sig: "eq(got, want, msg=None)", Doc: "The values are equal. Arrays must have one shape, and may be compared with lists.",
			Example: "assert.eq(arange(3), [0, 1, 2])", Fn: func(c *Call) (any, error) { return nil, c.failure(differ(c.Value("got"), c.Value("want"))) }},
		{Sig: "ne(a, b, msg=None)", Doc: "The values differ.", Example: "assert.ne(1, 2)",
			Fn: func(c *Call) (any, error) {
				if a := c.Value("a"); differ(a, c.Value("b")) == "" || hasNaN(a) || hasNaN(c.Value("b")) {
					return nil, c.failure(fmt.Sprintf("want different values, got %s and %s", brief(a), brief(c.Value("b"))))
				}
				return nil, nil
			}},
		{Sig: "close(got, want, rtol=1e-9, atol=None, msg=None)", Doc: `Every |got - want| is at most atol + rtol |want|. A failure shows the worst element.

want may be one number for all. atol is by default 0 for a number, and for an array rtol times its largest
magnitude over 1000, so that zeros among other values need not be exact.`,
			Example: "assert.close(sin(pi * array([0.5, 1])), [1, 0])",
			Fn:      func(c *Call) (any, error) { return nil, c.failure(c.notClose(c.Array("got"), c.Array("want"))) }},
		ordering("lt", "<", "less than", "(1, 2)"), ordering("le", "<=", "at most", "([1, 2], 2)"),
		ordering("gt", ">", "greater than", "(2, 1)"), ordering("ge", ">=", "at least", "(2, 2)"),
		{Sig: "between(x, low, high, msg=None)", Doc: "low <= x <= high, in every element.", Example: "assert.between(sample.uniform(10, 2), -1, 1)",
			Fn: func(c *Call) (any, error) {
				check(c.holds("x", ">=", "low", "at least"))
				return nil, c.holds("x", "<=", "high", "at most")
			}},
		{Sig: "contains(container, item, msg=None)", Doc: "item is in container.", Example: `assert.contains("ersatz", "sat")`,
			Fn: func(c *Call) (any, error) {
				if !must(starlark.Binary(syntax.IN, c.Value("item"), c.Value("container"))).Truth() {
					return nil, c.failure(fmt.Sprintf("%s does not contain %s", brief(c.Value("container")), brief(c.Value("item"))))
				}
				return nil, nil
			}},
		{Sig: `fails(f, pattern="", msg=None)`, Doc: "Calling f gives an error that matches a regular expression. Returns the message.",
			Example: `assert.fails(lambda: ones(2) + ones(3), "do not match")`, Fn: assertFails},
		baselineDef,
	}})
}

// failure returns the error for a problem, with the caller's message; or nil if the problem is empty.
func (c *Call) failure(problem string) error {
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
		case arrayValue:
			return slices.ContainsFunc(v.Floats(), math.IsNaN)
		case *starlark.List, starlark.Tuple:
			parts = toList("", v)
		case *starlark.Dict:
			for _, value := range v.Entries() {
				parts = append(parts, value)
			}
		}
		return depth < starlark.CompareLimit && slices.ContainsFunc(parts, func(part starlark.Value) bool { return within(part, depth+1) })
	}
	return within(v, 0)
}

// differ says how two values differ, or returns "".
func differ(got, want starlark.Value) string {
	if (got.Type() == "array" || want.Type() == "array") && arrayLike(got) && arrayLike(want) {
		a, b := toArray("got", got), toArray("want", want)
		if !slices.Equal(a.Shape, b.Shape) {
			return fmt.Sprintf("got shape %s, want shape %s", array.ShapeString(a.Shape), array.ShapeString(b.Shape))
		}
		return compareArrays(a, b, 0, 0).String()
	}
	if must(starlark.Equal(got, want)) && !hasNaN(got) {
		return ""
	}
	return fmt.Sprintf("got %s, want %s", brief(got), brief(want))
}

// A mismatch is the worst of the elements in which two arrays are not close.
type mismatch struct {
	shape            []int
	failures, worst  int
	got, want, limit float64
}

func compareArrays(a, b *array.Array, rtol, atol float64) mismatch {
	m := mismatch{shape: must(array.BroadcastShape(a, b))}
	check(array.CheckShape(array.Double, m.shape))
	wants, excess := must(b.BroadcastTo(m.shape)).Floats(), -1.0
	for i, got := range must(a.BroadcastTo(m.shape)).Floats() {
		want := wants[i]
		limit, miss := atol+rtol*math.Abs(want), math.Abs(got-want)
		if got == want || miss <= limit && !math.IsInf(want, 0) {
			continue
		}
		over := miss - limit
		if m.failures++; math.IsNaN(over) {
			over = math.Inf(1)
		}
		if over > excess {
			excess, m.worst, m.got, m.want, m.limit = over, i, got, want, limit
		}
	}
	return m
}

// element names a position in row-major order, or returns "" for a number.
func element(shape []int, i int) string {
	index := make([]int, len(shape))
	for axis := len(shape) - 1; axis >= 0; axis-- {
		index[axis], i = i%shape[axis], i/shape[axis]
	}
	if len(shape) == 0 {
		return ""
	}
	return fmt.Sprintf(" at %s", ToValue(index))
}

func (m mismatch) String() string {
	if m.failures == 0 {
		return ""
	}
	text := fmt.Sprintf("got %v, want %v%s", starlark.Float(m.got), starlark.Float(m.want), element(m.shape, m.worst))
	if miss := math.Abs(m.got - m.want); m.limit > 0 && !math.IsNaN(miss) {
		text += fmt.Sprintf(": off by %.3g, where %.3g is allowed", miss, m.limit)
	}
	if m.failures > 1 {
		text += fmt.Sprintf(" (the worst of %d)", m.failures)
	}
	return text
}

// notClose says how two arrays differ by more than the arguments "rtol" and "atol" allow, or returns "".
func (c *Call) notClose(got, want *array.Array) string {
	if want.Axes() > 0 && !slices.Equal(got.Shape, want.Shape) || got.Size() == 0 && want.Size() > 0 {
		return fmt.Sprintf("got shape %s, want shape %s", array.ShapeString(got.Shape), array.ShapeString(want.Shape))
	}
	rtol, atol := c.Float("rtol"), 0.0
	if c.Has("atol") {
		atol = c.Float("atol")
	}
	for _, x := range want.Floats() {
		if !c.Has("atol") && math.Abs(x) < math.Inf(1) && want.Size() > 1 {
			atol = max(atol, rtol*math.Abs(x)/1000)
		}
	}
	if !(rtol >= 0 && atol >= 0) {
		failf("rtol and atol must not be negative, got %g and %g", rtol, atol)
	}
	return compareArrays(got, want, rtol, atol).String()
}

func (c *Call) truth(want bool) error {
	v := c.Value("condition")
	ok := bool(v.Truth()) == want
	if a, isArray := v.(arrayValue); isArray && !want {
		ok = !slices.ContainsFunc(a.Floats(), func(x float64) bool { return x != 0 })
	}
	if ok && !hasNaN(v) {
		return nil
	}
	return c.failure("got " + brief(v))
}

// holds checks a comparison between two arguments.
func (c *Call) holds(left, operator, right, words string) error {
	a, b := c.Value(left), c.Value(right)
	if !arrayLike(a) || !arrayLike(b) {
		if must(dialect.Operate(c.thread, operator, a, b)).Truth() {
			return nil
		}
		return c.failure(fmt.Sprintf("got %s, want %s %s", brief(a), words, brief(b)))
	}
	x, y := c.Array(left), c.Array(right)
	holds := must(arrayOperators[operator].Apply(x, y))
	if holds.Size() == 0 {
		return c.failure("the array is empty")
	}
	i := slices.Index(holds.Floats(), 0)
	if i < 0 {
		return nil
	}
	at := func(a *array.Array) starlark.Value {
		return scalar(a.DType, must(a.BroadcastTo(holds.Shape)).Floats()[i])
	}
	return c.failure(fmt.Sprintf("got %v, want %s %v%s", at(x), words, at(y), element(holds.Shape, i)))
}

func assertFails(c *Call) (any, error) {
	pattern := must(regexp.Compile(c.Text("pattern")))
	v, err := starlark.Call(c.thread, c.callable("f"), nil, nil)
	if err == nil {
		return nil, c.failure("want an error, got " + brief(v))
	}
	message, _ := dialect.Locate(err)
	if c.ctx.Err() != nil || errors.Is(err, ErrInternal) {
		return nil, err
	}
	if !pattern.MatchString(message) {
		return nil, c.failure(fmt.Sprintf("got the error %q, want one that matches %q", message, pattern))
	}
	return message, nil
}
