// Package simd holds the vector kernels that networks, solvers and arrays share. Each has generated
// assembly for AVX-512, AVX2 and NEON, chosen at start-up, and a portable twin in Go.
//
// An element-wise kernel runs over the length of its first slice; the others must be as long. Its
// slices may be the same slice, but must not otherwise overlap.
package simd

//go:generate go run ./gen

import (
	"math"
	"os"
	"runtime"
	"slices"
	"unsafe"
)

// Float is an element type.
type Float interface{ float32 | float64 }

// A Level is an instruction set.
type Level int

// The instruction sets.
const (
	Portable Level = iota
	NEON
	AVX2
	AVX512
)

func (l Level) String() string { return [...]string{"portable", "neon", "avx2", "avx512"}[l] }

// level is the instruction set in use: the one that ERSATZ_SIMD names if this machine has it, and
// otherwise the best.
var level = func() Level {
	levels := Levels()
	named := slices.IndexFunc(levels, func(l Level) bool { return l.String() == os.Getenv("ERSATZ_SIMD") })
	return levels[max(named, 0)]
}()

// Levels returns the instruction sets of this machine, best first.
func Levels() []Level { return append(vectorLevels(), Portable) }

// Current returns the instruction set in use.
func Current() Level { return level }

// Use switches to one of Levels and returns the previous one. No kernel may be running.
func Use(l Level) Level {
	old := level
	level = l
	return old
}

// align is the widest vector, and a cache line, in bytes.
const align = 64

// Pad rounds n up to a whole number of vectors on any machine. Kernels are fastest on such lengths.
func Pad[T Float](n int) int {
	lanes := align / sizeOf[T]()
	return (n + lanes - 1) / lanes * lanes
}

// Convert copies src to dst, changing the precision.
func Convert[To, From Float](dst []To, src []From) {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = To(x)
	}
}

// Fill sets every element of dst to x.
func Fill[T Float](dst []T, x T) {
	if len(dst) > 0 {
		dst[0] = x
	}
	for n := 1; n < len(dst); n *= 2 {
		copy(dst[n:], dst[:n])
	}
}

// FlushDenormals makes the calling goroutine treat denormal numbers as zero until it calls restore.
// Arithmetic on them is a hundred times slower, and the moments of dead units decay into them.
func FlushDenormals() (restore func()) {
	runtime.LockOSThread()
	mode := floatMode()
	setFloatMode(mode | flushBits)
	return func() {
		setFloatMode(mode)
		runtime.UnlockOSThread()
	}
}

// The kernel table, as the generator lays it out.
const (
	maxRows      = 6
	firstProduct = 0
	firstDots    = maxRows
	firstMap     = 2 * maxRows
)

// call runs a kernel of the table in T's precision.
func call[T Float](kernel int, args unsafe.Pointer) { callKernel(2*kernel+sizeOf[T]()/8, args) }

// mapArgs are the arguments of an element-wise kernel.
type mapArgs[T Float] struct {
	len     int // in bytes
	slices  [5]*T
	scalars [3]T
	sum     T
}

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

func toBits[T Float](x T) uint64 {
	if sizeOf[T]() == 4 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(float64(x))
}

func fromBits[T Float](bits uint64) T {
	if sizeOf[T]() == 4 {
		return T(math.Float32frombits(uint32(bits)))
	}
	return T(math.Float64frombits(bits))
}

func fma[T Float](a, b, c T) T { return T(math.FMA(float64(a), float64(b), float64(c))) }

func selectLess[T Float](a, b, then, otherwise T) T {
	if a < b {
		return then
	}
	return otherwise
}
