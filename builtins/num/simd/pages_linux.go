package simd

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// wantHugePages asks the kernel to back some memory with huge pages, which are several times quicker to
// fault in and to stream through.
func wantHugePages(start unsafe.Pointer, size int) {
	bytes := unsafe.Slice((*byte)(start), size)
	_ = unix.Madvise(bytes[-uintptr(start)%uintptr(os.Getpagesize()):], unix.MADV_HUGEPAGE) // only a hint
}
