// Package version says which build of Ersatz is running, and where.
package version

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"ersatz/builtins/num/simd"
)

// Number is the release.
const Number = "0.1.0"

// String returns the release, with the commit if the build recorded one.
var String = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "vcs.revision" {
				return fmt.Sprintf("%s+%.12s", Number, s.Value)
			}
		}
	}
	return Number
})

// Machine returns the host's name and what decides the last bits of a result there.
var Machine = sync.OnceValue(func() string {
	host, _ := os.Hostname() // a missing name is no reason to lose a result
	return fmt.Sprintf("%s %s/%s %s", host, runtime.GOOS, runtime.GOARCH, simd.Current())
})
