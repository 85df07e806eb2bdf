package simd

import (
	"runtime"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"
)

const (
	leastUnset     = 1 << 12  // elements; fewer are cleared in no time
	hugePage       = 2 << 20  // bytes
	leastReclaimed = 16 << 20 // bytes; a smaller allocation is never worth a collection
)

// Make returns n zeros that start on a cache line.
func Make[T Float](n int) []T {
	reclaim(n * sizeOf[T]())
	return aligned(make([]T, n+align/sizeOf[T]()), n)
}

// Unset is Make for a caller that sets every element, and so saves a pass over the memory. A
// strings.Builder is the one way that Go offers to get memory without clearing it.
func Unset[T Float](n int) []T {
	if n < leastUnset {
		return Make[T](n)
	}
	reclaim(n * sizeOf[T]())
	var b strings.Builder
	b.Grow(n*sizeOf[T]() + align)
	b.WriteByte(0)
	return aligned(unsafe.Slice((*T)(unsafe.Pointer(unsafe.StringData(b.String()))), n+align/sizeOf[T]()), n)
}

func aligned[T Float](s []T, n int) []T {
	skip := int(-uintptr(unsafe.Pointer(&s[0]))%align) / sizeOf[T]()
	if size := n * sizeOf[T](); size >= hugePage {
		wantHugePages(unsafe.Pointer(&s[0]), size)
	}
	return s[skip : skip+n : skip+n]
}

// collection is how many nanoseconds the last call of the collector took.
var collection atomic.Int64

// reclaim runs the collector before a large allocation, if that is quicker than faulting in new memory at
// about a nanosecond a byte. The temporaries of an expression then reuse each other's pages.
func reclaim(bytes int) {
	if bytes < leastReclaimed {
		return
	}
	if int64(bytes) > 8*collection.Load() {
		began := time.Now()
		runtime.GC()
		collection.Store(int64(time.Since(began)))
	} else {
		collection.Store(collection.Load() / 8 * 7) // so that one slow collection is not the last
	}
}
