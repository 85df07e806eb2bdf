//go:build purego || !(amd64 || arm64)

package simd

import "unsafe"

const flushBits = 0

func vectorLevels() []Level          { return nil }
func callKernel(int, unsafe.Pointer) { panic("simd: this build has no assembly") }
func floatMode() uint32              { return 0 }
func setFloatMode(uint32)            {}
