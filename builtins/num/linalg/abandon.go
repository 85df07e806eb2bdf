package linalg

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"

	"ersatz/builtins/num/par"
)

// gonum's LAPACK routines cannot poll a context, but they call our BLAS all the time. So such a routine runs on a
// goroutine and on memory of its own. When the context ends its caller leaves, and the next BLAS call on that
// memory unwinds it.

var (
	abandoned    sync.Map     // a set of *[][]float64: the memory of each routine that is to be unwound
	numAbandoned atomic.Int32 // spares every BLAS call a look at that set
	errAbandoned = errors.New("the routine was abandoned")
)

// briefElements is the memory below which a routine ends too soon to be worth a goroutine.
const briefElements = 1 << 15

// abandonable runs a routine that cannot poll ctx, and returns early if ctx ends. The routine must touch only the
// given memory, which after an error the caller must leave alone.
func abandonable(ctx context.Context, routine func(), memory ...[]float64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	size := 0
	for _, part := range memory {
		size += len(part)
	}
	if size < briefElements {
		routine()
		return nil
	}
	ended := make(chan any, 1)
	go func() {
		defer func() { ended <- par.WithStack(recover()) }()
		routine()
	}()
	select {
	case failure := <-ended:
		if failure != nil {
			panic(failure)
		}
		return nil
	case <-ctx.Done():
	}
	abandoned.Store(&memory, nil)
	numAbandoned.Add(1)
	go func() {
		<-ended
		numAbandoned.Add(-1)
		abandoned.Delete(&memory)
	}()
	return ctx.Err()
}

// unwindIfAbandoned ends the routine that called the BLAS, if a matrix lies in the memory of an abandoned one.
func unwindIfAbandoned(matrix []float64) {
	if numAbandoned.Load() == 0 {
		return
	}
	address := func(x []float64) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(x))) }
	for memory := range abandoned.Range {
		for _, part := range *memory.(*[][]float64) {
			if address(matrix)-address(part) < 8*uintptr(len(part)) {
				panic(errAbandoned)
			}
		}
	}
}

// runLAPACK runs a routine as abandonable does, after asking it how much workspace it wants.
func runLAPACK(ctx context.Context, routine func(work []float64, size int), memory ...[]float64) error {
	size := []float64{0}
	routine(size, -1)
	work := make([]float64, int(size[0]))
	return abandonable(ctx, func() { routine(work, len(work)) }, append(memory, work)...)
}
