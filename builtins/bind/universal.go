package bind

import (
	"context"
	"slices"

	"go.starlark.net/starlark"
)

// longSequence is a length from which going through a sequence takes long enough to be felt.
const longSequence = 100_000

// CallInterruptibly calls one of Starlark's builtins that goes through its arguments.
func CallInterruptibly(
	thread *starlark.Thread, f starlark.Callable, args starlark.Tuple, kwargs []starlark.Tuple,
) (starlark.Value, error) {
	isLong := func(v starlark.Value) bool {
		sequence, ok := v.(starlark.Sequence)
		return ok && sequence.Len() >= longSequence
	}
	if !slices.ContainsFunc(args, isLong) {
		return f.CallInternal(thread, args, kwargs)
	}
	ctx := taskOf(thread).ctx
	args = slices.Clone(args)
	for i, v := range args {
		if isLong(v) {
			args[i] = interruptible{v.(starlark.Sequence), ctx}
		}
	}
	result, err := f.CallInternal(thread, args, kwargs)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return result, err
}

// An interruptible is a sequence that ends early when a context does.
type interruptible struct {
	starlark.Sequence
	ctx context.Context
}

func (s interruptible) Iterate() starlark.Iterator {
	return interruptibleIterator{s.Sequence.Iterate(), s.ctx}
}

type interruptibleIterator struct {
	starlark.Iterator
	ctx context.Context
}

func (it interruptibleIterator) Next(v *starlark.Value) bool {
	return it.ctx.Err() == nil && it.Iterator.Next(v)
}

// Universal calls one of Starlark's own builtins, which one of ours extends.
func Universal(c *Call, name string, args ...starlark.Value) (starlark.Value, error) {
	v, err := CallInterruptibly(c.Thread(), starlark.Universe[name].(starlark.Callable), args, c.Others)
	if err != nil {
		return nil, namedError{err}
	}
	return v, nil
}

// A namedError already says which builtin it comes from.
type namedError struct{ error }

func (e namedError) Unwrap() error { return e.error }
