package par

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A Team runs parallel loops that last microseconds, too short to wake a sleeping thread for.
// Its helpers spin between loops, so keep one only while there is work for it.
type Team struct {
	helpers int
	fn      func(worker, i int)
	// tickets holds the number of indices in its upper half and the next unclaimed one in its lower.
	tickets atomic.Uint64
	_       [56]byte // keeps the two counters on separate cache lines
	pending atomic.Int64
	closed  atomic.Bool
	failure atomic.Pointer[any]
	wg      sync.WaitGroup
}

// Start recruits idle cores until the team has at most size workers, the caller included, and
// returns its size. Each helper calls enter first, and the function it returns last.
func (t *Team) Start(size int, enter func() (leave func())) int {
	t.helpers = borrow(size - 1)
	t.closed.Store(false)
	for i := range t.helpers {
		t.wg.Go(func() {
			defer enter()()
			for idle := 0; !t.closed.Load(); idle++ {
				if t.claim(i + 1) {
					idle = 0
				}
				relax(idle)
			}
		})
	}
	return t.helpers + 1
}

// Stop releases the helpers. The team may be started again.
func (t *Team) Stop() {
	t.closed.Store(true)
	t.wg.Wait()
	busy.Add(int32(-t.helpers))
	t.helpers = 0
}

// For calls fn for every i in [0, n) with the number of the worker that runs it. It allocates nothing.
func (t *Team) For(n int, fn func(worker, i int)) {
	if t.helpers == 0 || n == 1 {
		for i := range n {
			fn(0, i)
		}
		return
	}
	t.fn = fn
	t.pending.Store(int64(n))
	t.tickets.Store(uint64(n) << 32)
	for idle := 0; t.pending.Load() > 0; idle++ {
		if t.claim(0) {
			idle = 0
		}
		relax(idle)
	}
	if r := t.failure.Swap(nil); r != nil {
		panic(*r)
	}
}

// claim runs one unclaimed index, if there is one.
func (t *Team) claim(worker int) (found bool) {
	ticket := t.tickets.Load()
	if uint32(ticket) >= uint32(ticket>>32) {
		return false
	}
	if t.tickets.CompareAndSwap(ticket, ticket+1) {
		defer t.finish()
		t.fn(worker, int(uint32(ticket)))
	}
	return true
}

func (t *Team) finish() {
	if r := recover(); r != nil {
		failure := WithStack(r) // declared here, so that only a failure allocates
		t.failure.Store(&failure)
	}
	t.pending.Add(-1)
}

// relax lets other threads run once a wait has grown long, as it does on an oversubscribed machine.
func relax(idle int) {
	const patience = 1 << 16
	if idle%patience == patience-1 {
		runtime.Gosched()
	}
}
