//go:build !purego

package simd

import "unsafe"

// flushBits is FPCR's flush-to-zero flag.
const flushBits = 1 << 24

func vectorLevels() []Level { return []Level{NEON} }

func callKernel(kernel int, args unsafe.Pointer) { callNEON(kernel, args) }

//go:noescape
func callNEON(kernel int, args unsafe.Pointer)

func floatMode() uint32
func setFloatMode(mode uint32)
