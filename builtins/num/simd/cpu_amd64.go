//go:build !purego

package simd

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// flushBits are MXCSR's flush-to-zero and denormals-are-zero flags.
const flushBits = 1<<15 | 1<<6

func vectorLevels() []Level {
	var levels []Level
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		levels = append(levels, AVX512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		levels = append(levels, AVX2)
	}
	return levels
}

func callKernel(kernel int, args unsafe.Pointer) {
	if level == AVX512 {
		callAVX512(kernel, args)
	} else {
		callAVX2(kernel, args)
	}
}

//go:noescape
func callAVX512(kernel int, args unsafe.Pointer)

//go:noescape
func callAVX2(kernel int, args unsafe.Pointer)

func floatMode() uint32
func setFloatMode(mode uint32)
