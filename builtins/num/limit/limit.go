// Package limit refuses work that cannot fit in memory, before any of it is allocated.
package limit

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"github.com/pbnjay/memory"
)

// Bytes returns the most memory that one object may take: half of the least of the machine's
// memory, the limits of the control groups that the process is in, a Slurm job's, and GOMEMLIMIT.
var Bytes = sync.OnceValue(func() float64 {
	total := float64(debug.SetMemoryLimit(-1))
	if physical := memory.TotalMemory(); physical > 0 {
		total = min(total, float64(physical))
	}
	total = min(total, cgroupBytes(os.DirFS("/")), slurmBytes(os.Getenv))
	return total / 2
})

// Check returns an error if the object that format describes needs more than Bytes. The size is a
// float64 so that products of absurd dimensions cannot overflow.
func Check(bytes float64, format string, args ...any) error {
	if bytes <= Bytes() {
		return nil
	}
	return fmt.Errorf("%s needs %s of memory; the limit is %s (half of this machine's, or of this job's share)",
		fmt.Sprintf(format, args...), Size(bytes), Size(Bytes()))
}

// Size formats a number of bytes.
func Size(bytes float64) string {
	for _, unit := range []string{"bytes", "KiB", "MiB", "GiB", "TiB"} {
		if bytes < 1000 {
			return fmt.Sprintf("%.3g %s", bytes, unit)
		}
		bytes /= 1024
	}
	return "over 1000 TiB"
}
