// Package par spreads work over the cores. Callers cut their work into pieces whose bounds do not
// depend on the thread count, which keeps results bit-identical however many threads run them.
package par

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// busy counts the helper goroutines at work, so that nested loops share the cores.
var busy atomic.Int32

// Threads returns how many goroutines may compute at once. runtime.GOMAXPROCS sets it.
func Threads() int { return runtime.GOMAXPROCS(0) }

// borrow reserves up to want idle cores and returns how many it got.
func borrow(want int) int {
	for want > 0 {
		used := busy.Load()
		got := min(want, Threads()-1-int(used))
		if got <= 0 {
			break
		}
		if busy.CompareAndSwap(used, used+int32(got)) {
			return got
		}
	}
	return 0
}

// For calls fn(i) for every i in [0, n) on the idle cores. A panic in fn resurfaces in the caller; see WithStack.
func For(n int, fn func(i int)) {
	Workers(n, func() func(int) { return fn })
}

// Workers is For with scratch space: each goroutine calls start once and runs its share of the
// indices through the function that start returns.
func Workers(n int, start func() func(i int)) {
	if n <= 0 {
		return
	}
	helpers := borrow(n - 1)
	if helpers == 0 {
		fn := start()
		for i := range n {
			fn(i)
		}
		return
	}
	var (
		next, running atomic.Int64
		failure       atomic.Pointer[any]
		wg            sync.WaitGroup
	)
	running.Store(int64(helpers) + 1)
	loop := func() {
		defer func() {
			if r := recover(); r != nil {
				value := WithStack(r)
				failure.CompareAndSwap(nil, &value)
				next.Store(int64(n))
			}
			// Whoever finishes early, the caller included, frees a core for those still working.
			if running.Add(-1) > 0 {
				busy.Add(-1)
			}
		}()
		fn := start()
		for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
			fn(int(i))
		}
	}
	for range helpers {
		wg.Go(loop)
	}
	loop()
	wg.Wait()
	if r := failure.Load(); r != nil {
		panic(*r)
	}
}

// Ranges calls fn on consecutive ranges [lo, hi) of at most size indices that cover [0, n).
func Ranges(n, size int, fn func(lo, hi int)) {
	if n <= size {
		fn(0, n)
		return
	}
	For(Count(n, size), func(i int) { fn(i*size, min(n, (i+1)*size)) })
}

// Try is For over work that can fail. It starts nothing more once a call has failed or ctx has
// ended, and returns the error of the lowest index.
func Try(ctx context.Context, n int, fn func(i int) error) error {
	errs := make([]error, n)
	var failed atomic.Bool
	For(n, func(i int) {
		if failed.Load() {
			return
		}
		errs[i] = ctx.Err()
		if errs[i] == nil {
			errs[i] = fn(i)
		}
		if errs[i] != nil {
			failed.Store(true)
		}
	})
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// Count returns how many pieces of the given size cover n items.
func Count(n, size int) int { return (n + size - 1) / size }
