//go:build !linux

package simd

import "unsafe"

func wantHugePages(unsafe.Pointer, int) {}
