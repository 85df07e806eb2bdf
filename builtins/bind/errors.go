package bind

import (
	"errors"
	"fmt"
	"runtime/debug"

	"go.starlark.net/starlark"

	"ersatz/builtins/num/array"
)

// Describe names a value in an error.
func Describe(v starlark.Value) string {
	switch v := v.(type) {
	case ArrayValue:
		return "an array of shape " + array.ShapeString(v.Shape)
	case starlark.Int, starlark.Float, starlark.Bool, starlark.NoneType, starlark.String:
		return fmt.Sprintf("%.60s", v.String())
	}
	return "a value of type " + v.Type()
}

// WrongType ends the builtin with an error that says what was wanted, and what came.
func WrongType(name, want string, v starlark.Value) {
	Failf("%s must be %s, got %s", name, want, Describe(v))
}

// A bailout carries an error from an accessor to the wrapper, which keeps builtins free of plumbing.
type bailout struct{ err error }

// Check ends the builtin with the error, if there is one.
func Check(err error) {
	if err != nil {
		panic(bailout{err})
	}
}

// Must is Check for a call with a result.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Failf ends the builtin with an error.
func Failf(format string, args ...any) { Check(fmt.Errorf(format, args...)) }

// ErrInternal marks a panic that was recovered: a fault in Ersatz, and not in the script.
var ErrInternal = errors.New("internal error")

// Catch turns a bailout into *err. It is for code that uses Check outside any builtin, and must be deferred.
func Catch(err *error) {
	if r := recover(); r != nil {
		*err = recovered(r)
	}
}

// A panicError is an ErrInternal with the stack of the panic.
type panicError struct {
	value any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprintf("%v: %v", ErrInternal, e.value) }
func (e *panicError) Unwrap() error { return ErrInternal }

// recovered returns the error for what recover gave. It must run in the deferred function, where the stack is
// still that of the panic.
func recovered(r any) error {
	if b, ok := r.(bailout); ok {
		return b.err
	}
	return &panicError{r, debug.Stack()}
}
