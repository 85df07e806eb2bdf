package builtins

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/dialect"
	"ersatz/builtins/num/array"
)

// A Call gives a builtin its arguments by name. An accessor that meets the wrong kind of value ends the
// builtin with an error that names the parameter, what came and what was wanted.
type Call struct {
	*task
	signature *signature
	receiver  starlark.Value
	values    []starlark.Value // nil where left out
	rest      starlark.Tuple
	others    []starlark.Tuple
}

// Context returns the context of a long computation, and lets other cells of a sweep run until the next
// use of the Call. The computation must not touch Starlark values.
func (c *Call) Context() context.Context {
	c.release()
	return c.ctx
}

// Value returns an argument as it came, or its default.
func (c *Call) Value(name string) starlark.Value {
	c.acquire()
	i := slices.Index(c.signature.names, name)
	if c.values[i] == nil {
		return c.signature.defaults[i]
	}
	return c.values[i]
}

// Has reports whether an argument is other than None.
func (c *Call) Has(name string) bool { return c.Value(name) != starlark.None }

// passed reports whether the caller wrote the argument.
func (c *Call) passed(name string) bool {
	return c.values[slices.Index(c.signature.names, name)] != nil && c.Has(name)
}

// oneOf returns which of the arguments is other than None, or "" if none is. It refuses two.
func (c *Call) oneOf(names ...string) string {
	given := slices.DeleteFunc(names, func(name string) bool { return !c.Has(name) })
	if len(given) > 1 {
		failf("give %s or %s, not both", given[0], given[1])
	}
	return strings.Join(given, "")
}

// describe names a value in an error.
func describe(v starlark.Value) string {
	switch v := v.(type) {
	case arrayValue:
		return "an array of shape " + array.ShapeString(v.Shape)
	case starlark.Int, starlark.Float, starlark.Bool, starlark.NoneType, starlark.String:
		return fmt.Sprintf("%.60s", v.String())
	}
	return "a value of type " + v.Type()
}

func wrongType(name, want string, v starlark.Value) {
	failf("%s must be %s, got %s", name, want, describe(v))
}

func toFloat(name string, v starlark.Value) float64 {
	x, ok := starlark.AsFloat(v)
	if !ok {
		wrongType(name, "a number", v)
	}
	return x
}

func toInt(name string, v starlark.Value) int {
	x, ok := starlark.AsFloat(v)
	if !ok || x != math.Trunc(x) {
		wrongType(name, "a whole number", v)
	}
	if math.Abs(x) > 1<<53 {
		failf("%s is too large: %g", name, x)
	}
	return int(x)
}

func toString(name string, v starlark.Value) string {
	s, ok := v.(starlark.String)
	if !ok {
		wrongType(name, "a string", v)
	}
	return string(s)
}

// maxList is the longest list that a builtin takes or makes. Arrays are for more.
const maxList = dialect.MaxList

func toList(name string, v starlark.Value) []starlark.Value {
	sequence, ok := v.(starlark.Sequence)
	if !ok {
		wrongType(name, "a list", v)
	}
	if sequence.Len() > maxList {
		failf("%s has %d elements, and a list may have at most %d", name, sequence.Len(), maxList)
	}
	return slices.Collect(starlark.Elements(sequence))
}

// listOf converts a list, or a single value as a list of one.
func listOf[T any](name string, v starlark.Value, convert func(name string, v starlark.Value) T) []T {
	if _, ok := v.(starlark.Sequence); !ok {
		return []T{convert(name, v)}
	}
	list := []T{}
	for _, element := range toList(name, v) {
		list = append(list, convert("each of "+name, element))
	}
	return list
}

// Float returns a number.
func (c *Call) Float(name string) float64 { return toFloat(name, c.Value(name)) }

// Int returns a whole number, which may be written as a float such as 1e4.
func (c *Call) Int(name string) int { return toInt(name, c.Value(name)) }

// IntIn returns a whole number from lo to hi.
func (c *Call) IntIn(name string, lo, hi int) int {
	n := c.Int(name)
	if n < lo || n > hi {
		failf("%s must be from %d to %d, got %d", name, lo, hi, n)
	}
	return n
}

// Text returns a string.
func (c *Call) Text(name string) string { return toString(name, c.Value(name)) }

// textOr returns a string, or otherwise for None.
func (c *Call) textOr(name, otherwise string) string {
	if !c.Has(name) {
		return otherwise
	}
	return c.Text(name)
}

// Choice returns a string that is one of the options.
func (c *Call) Choice(name string, options ...string) string {
	return choose(name, c.Text(name), options...)
}

func choose(name, choice string, options ...string) string {
	if !slices.Contains(options, choice) {
		failf(`%s must be one of "%s", got %q%s`, name, strings.Join(options, `", "`), choice, dialect.Suggest(choice, options))
	}
	return choice
}

// Bool returns True or False.
func (c *Call) Bool(name string) bool {
	b, ok := c.Value(name).(starlark.Bool)
	if !ok {
		wrongType(name, "True or False", c.Value(name))
	}
	return bool(b)
}

// Array returns an array, made from a number or nested lists if need be.
func (c *Call) Array(name string) *array.Array { return toArray(name, c.Value(name)) }

// Vector returns the elements of an array with one axis, or with one column. It must not be changed.
func (c *Call) Vector(name string) []float64 { return toVector(name, c.Value(name)) }

func toVector(name string, v starlark.Value) []float64 {
	a := toArray(name, v)
	if a.Axes() != 1 && (a.Axes() != 2 || a.Shape[1] != 1) {
		failf("%s must be a vector, got shape %s", name, array.ShapeString(a.Shape))
	}
	return a.Floats()
}

// vectorOrNil is Vector, with nil for None.
func (c *Call) vectorOrNil(name string) []float64 {
	if !c.Has(name) {
		return nil
	}
	return append([]float64{}, c.Vector(name)...)
}

// Matrix returns a matrix that is not empty, taking a vector as one column. It must not be changed.
func (c *Call) Matrix(name string) *mat.Dense { return toMatrix(name, c.Value(name)) }

func toMatrix(name string, v starlark.Value) *mat.Dense { return toMatrixArray(name, v).Dense() }

func toMatrixArray(name string, v starlark.Value) *array.Array {
	a := toArray(name, v)
	if a.Axes() < 1 || a.Axes() > 2 {
		failf("%s must have one row per point, got shape %s", name, array.ShapeString(a.Shape))
	}
	if a.Size() == 0 {
		failf("%s is empty: its shape is %s", name, array.ShapeString(a.Shape))
	}
	return a
}

// seed returns the argument "seed", or for None the next number of the task's stream.
func (c *Call) seed() uint64 {
	if !c.Has("seed") && c.stream == nil {
		failf("in a sweep with batch=True, give each draw the seed of its trial")
	}
	if !c.Has("seed") {
		return c.stream.Uint64()
	}
	return toSeed("seed", c.Value("seed"))
}

func toSeed(name string, v starlark.Value) uint64 {
	if whole, ok := v.(starlark.Int); ok {
		if seed, ok := whole.Uint64(); ok {
			return seed
		}
	}
	seed := toInt(name, v)
	if seed < 0 {
		failf("%s must not be negative, got %d", name, seed)
	}
	return uint64(seed)
}

// callable returns a function.
func (c *Call) callable(name string) starlark.Callable {
	f, ok := c.Value(name).(starlark.Callable)
	if !ok {
		wrongType(name, "a function", c.Value(name))
	}
	return f
}

// place returns where in a script the builtin was called.
func (c *Call) place() syntax.Position {
	for depth := range c.thread.CallStackDepth() {
		if p := c.thread.CallFrame(depth).Pos; p.Line > 0 {
			return p
		}
	}
	return syntax.Position{}
}

// warn reports something that the user should know of a result, which is still returned.
func (c *Call) warn(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if isBuiltIn(c.thread.CallStack()[0].Pos.Filename()) {
		c.note("warning: %s", c.inTermsOfFlags(message))
		return
	}
	c.note("%s: warning: %s", c.place(), message)
}
