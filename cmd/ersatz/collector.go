package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector keeps garbage from doubling a heap of large arrays. Go lets it grow with all that is live, but a
// collection costs only as much as the part with pointers. GOGC, if set, is left to decide.
func paceCollector() {
	const leastRoom, leastPercent, usualPercent = 160 << 20, 25, 100
	if os.Getenv("GOGC") != "" {
		return
	}
	var afterCollection func(struct{})
	afterCollection = func(struct{}) {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
		metrics.Read(heap)
		room := max(leastRoom, 2*heap[1].Value.Uint64())
		percent := usualPercent * room / max(1, heap[0].Value.Uint64())
		debug.SetGCPercent(int(max(leastPercent, min(percent, usualPercent))))
		runtime.AddCleanup(new(*byte), afterCollection, struct{}{})
	}
	afterCollection(struct{}{})
}
