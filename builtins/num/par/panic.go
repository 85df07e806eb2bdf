package par

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// A Panic is a runtime error on its way from a worker to the goroutine that waits for it, whose own stack does not
// show where the error arose.
type Panic struct {
	Value runtime.Error
	Stack []byte // the worker's
}

func (p *Panic) Error() string { return fmt.Sprintf("%v\n\nin a worker, %s", p.Value, p.Stack) }

// Unwrap returns the original error.
func (p *Panic) Unwrap() error { return p.Value }

// RuntimeError implements runtime.Error.
func (*Panic) RuntimeError() {}

// WithStack returns a recovered value in the form in which another goroutine should raise it. It must be called from
// the deferred function that recovered. A runtime error becomes a *Panic. Any other value stays as it is, since
// whoever panicked with it on purpose expects it back.
func WithStack(recovered any) any {
	switch value := recovered.(type) {
	case *Panic: // from a nested loop, whose stack is the one that matters
		return value
	case runtime.Error:
		return &Panic{Value: value, Stack: debug.Stack()}
	}
	return recovered
}
