package par

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
)

func TestNestedLoopsVisitEachIndexOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	var visits [20][30]atomic.Int32
	For(20, func(i int) {
		var team Team
		team.Start(3, func() func() { return func() {} })
		defer team.Stop()
		team.For(30, func(_, j int) { visits[i][j].Add(1) })
	})
	for i := range visits {
		for j := range visits[i] {
			if n := visits[i][j].Load(); n != 1 {
				t.Fatalf("(%d, %d) was visited %d times", i, j, n)
			}
		}
	}
	if n := busy.Load(); n != 0 {
		t.Errorf("%d cores were not given back", n)
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if r := recover(); r != "boom" {
			t.Errorf("recovered %v", r)
		}
	}()
	For(10, func(int) { panic("boom") })
}

func TestTryStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var calls atomic.Int32
	err := Try(ctx, 1000, func(int) error {
		calls.Add(1)
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || int(calls.Load()) > Threads() {
		t.Errorf("got %v after %d calls", err, calls.Load())
	}
}
