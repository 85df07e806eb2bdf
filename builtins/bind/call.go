package bind

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/array"
)

// A Call gives a builtin its arguments by name. An accessor that meets the wrong kind of value ends the
// builtin with an error that names the parameter, what came and what was wanted.
type Call struct {
	Receiver starlark.Value   // of a method
	Rest     starlark.Tuple   // the arguments that *rest takes
	Others   []starlark.Tuple // the keywords and values that **others takes

	task      *task
	signature *signature
	values    []starlark.Value // nil where left out
}

// Session returns what the builtins of this interpreter share.
func (c *Call) Session() *Session { return c.task.Session }

// Thread returns the thread on which to call the script's functions.
func (c *Call) Thread() *starlark.Thread { return c.task.thread }

// Context returns a context that ends when the script is interrupted.
func (c *Call) Context() context.Context { return c.task.ctx }

// ReleaseLock lets other cells of a sweep run, and returns the context for a long computation, which must not touch
// Starlark values. The lock is taken again by AcquireLock, by reading an argument, and when the builtin returns.
func (c *Call) ReleaseLock() context.Context {
	c.task.release()
	return c.task.ctx
}

// AcquireLock ends what ReleaseLock began. It does nothing if the call holds the lock.
func (c *Call) AcquireLock() { c.task.acquire() }

// Spawn runs f on a thread of its own, once that has the lock. Draws without a seed come from stream, and are
// refused if it is nil. Any goroutine may call it, after ReleaseLock.
func (c *Call) Spawn(ctx context.Context, stream *rand.Rand, f func(thread *starlark.Thread) error) error {
	return c.task.spawn(ctx, stream, func(t *task) error {
		t.nesting = c.task.nesting
		return f(t.thread)
	})
}

// Script returns the name of the outermost script that is running on this thread.
func (c *Call) Script() string { return c.task.thread.CallStack()[0].Pos.Filename() }

// Takes reports whether the builtin has a parameter.
func (c *Call) Takes(name string) bool { return slices.Contains(c.signature.names, name) }

// Value returns an argument as it came, or its default.
func (c *Call) Value(name string) starlark.Value {
	c.task.acquire()
	i := slices.Index(c.signature.names, name)
	if c.values[i] == nil {
		return c.signature.defaults[i]
	}
	return c.values[i]
}

// Has reports whether an argument is other than None.
func (c *Call) Has(name string) bool { return c.Value(name) != starlark.None }

// Passed reports whether the caller wrote the argument.
func (c *Call) Passed(name string) bool {
	return c.values[slices.Index(c.signature.names, name)] != nil && c.Has(name)
}

// OneOf returns which of the arguments is other than None, or "" if none is. It refuses two.
func (c *Call) OneOf(names ...string) string {
	given := slices.DeleteFunc(names, func(name string) bool { return !c.Has(name) })
	if len(given) > 1 {
		Failf("give %s or %s, not both", given[0], given[1])
	}
	return strings.Join(given, "")
}

// Float returns a number.
func (c *Call) Float(name string) float64 { return ToFloat(name, c.Value(name)) }

// Int returns a whole number, which may be written as a float such as 1e4.
func (c *Call) Int(name string) int { return ToInt(name, c.Value(name)) }

// IntIn returns a whole number from lo to hi.
func (c *Call) IntIn(name string, lo, hi int) int {
	n := c.Int(name)
	if n < lo || n > hi {
		Failf("%s must be from %d to %d, got %d", name, lo, hi, n)
	}
	return n
}

// Text returns a string.
func (c *Call) Text(name string) string { return ToString(name, c.Value(name)) }

// TextOr returns a string, or otherwise for None.
func (c *Call) TextOr(name, otherwise string) string {
	if !c.Has(name) {
		return otherwise
	}
	return c.Text(name)
}

// Choice returns a string that is one of the options.
func (c *Call) Choice(name string, options ...string) string {
	return Choose(name, c.Text(name), options...)
}

// Bool returns True or False.
func (c *Call) Bool(name string) bool {
	b, ok := c.Value(name).(starlark.Bool)
	if !ok {
		WrongType(name, "True or False", c.Value(name))
	}
	return bool(b)
}

// Array returns an array, made from a number or nested lists if need be.
func (c *Call) Array(name string) *array.Array { return ToArray(name, c.Value(name)) }

// Vector returns the elements of an array with one axis, or with one column. It must not be changed.
func (c *Call) Vector(name string) []float64 { return ToVector(name, c.Value(name)) }

// VectorOrNil is Vector, with nil for None.
func (c *Call) VectorOrNil(name string) []float64 {
	if !c.Has(name) {
		return nil
	}
	return append([]float64{}, c.Vector(name)...)
}

// Matrix returns a matrix that is not empty, taking a vector as one column. It must not be changed.
func (c *Call) Matrix(name string) *mat.Dense { return ToMatrix(name, c.Value(name)) }

// Seed returns the argument "seed", or for None the next number of the task's stream.
func (c *Call) Seed() uint64 {
	if !c.Has("seed") && c.task.stream == nil {
		Failf("in a sweep with batch=True, give each draw the seed of its trial")
	}
	if !c.Has("seed") {
		return c.task.stream.Uint64()
	}
	return ToSeed("seed", c.Value("seed"))
}

// Entries returns the keys and values of a dict, or none for None.
func (c *Call) Entries(name string) []starlark.Tuple {
	if !c.Has(name) {
		return nil
	}
	dict, isDict := c.Value(name).(*starlark.Dict)
	if !isDict {
		WrongType(name, "a dict", c.Value(name))
	}
	return dict.Items()
}

// Callable returns a function.
func (c *Call) Callable(name string) starlark.Callable {
	f, ok := c.Value(name).(starlark.Callable)
	if !ok {
		WrongType(name, "a function", c.Value(name))
	}
	return f
}

// Warn reports something that the user should know of a result, which is still returned.
func (c *Call) Warn(format string, args ...any) {
	in := c.Session()
	message := fmt.Sprintf(format, args...)
	if isBuiltIn(c.Script()) {
		in.Note("warning: %s", in.inTermsOfFlags(message))
		return
	}
	in.Note("%s: warning: %s", place(c.Thread()), message)
}

// place returns where in a script the running builtin was called.
func place(thread *starlark.Thread) syntax.Position {
	for depth := range thread.CallStackDepth() {
		if p := thread.CallFrame(depth).Pos; p.Line > 0 {
			return p
		}
	}
	return syntax.Position{}
}
