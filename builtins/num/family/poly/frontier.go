package poly

import (
	"container/heap"
	"math"
	"slices"
)

const (
	// batchDivisor makes a batch at most a tenth of the points so far, so that little is chosen on old knowledge.
	batchDivisor = 10
	// batchSpread is the least priority in a batch, as a share of its highest. It lets a few inputs that need high
	// degrees get them without the others growing by a tenth at each.
	batchSpread = 0.02
	// explorePeriod gives one point in so many to the index that has waited longest, whatever its priority. Every
	// index is thus reached in the end, even behind surpluses of zero.
	explorePeriod = 10
)

// A frontier holds the indices that may join a hierarchy: those whose parents are all in it.
type frontier struct {
	grid     *hierarchy
	sizes    []float64  // of each point's surplus
	offers   []offer    // in order of arrival
	oldest   int        // all offers before it are taken
	explored int        // how many were taken for their age
	queue    offerQueue // may still hold offers that were taken for their age
}

type offer struct {
	successor
	taken bool
}

type rankedOffer struct {
	priority float64
	position int
}

// An offerQueue is a heap with the highest priority first, and the oldest among equals.
type offerQueue []rankedOffer

func (q offerQueue) Len() int      { return len(q) }
func (q offerQueue) Swap(a, b int) { q[a], q[b] = q[b], q[a] }
func (q *offerQueue) Push(o any)   { *q = append(*q, o.(rankedOffer)) }

func (q offerQueue) Less(a, b int) bool {
	if q[a].priority != q[b].priority {
		return q[a].priority > q[b].priority
	}
	return q[a].position < q[b].position
}

func (q *offerQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// admit records the size of the newest point's surplus, and offers the successors whose last parent it is.
func (f *frontier) admit(point int32, size float64) {
	f.sizes = append(f.sizes, size)
	if point == 0 {
		for j := range int32(len(f.grid.domain)) {
			f.offer(successor{point, j}, math.Inf(1))
		}
		return
	}
	// A successor in some input needs each of this point's parents to have one there too.
	narrowest := slices.MinFunc(f.grid.points[point].parents, func(a, b int32) int {
		return len(f.grid.points[a].raised) - len(f.grid.points[b].raised)
	})
	var parents []int32
	for _, j := range f.grid.points[narrowest].raised {
		s := successor{point, j}
		var admissible bool
		if parents, admissible = f.grid.parentsOf(parents[:0], s); admissible {
			f.offer(s, f.expectedSize(parents))
		}
	}
}

func (f *frontier) offer(s successor, priority float64) {
	if f.grid.canRaise(s) {
		heap.Push(&f.queue, rankedOffer{priority, len(f.offers)})
		f.offers = append(f.offers, offer{successor: s})
	}
}

// expectedSize guesses the size of a surplus as the least of its parents', which is the order of Gerstner and Griebel.
func (f *frontier) expectedSize(parents []int32) float64 {
	least := math.Inf(1)
	for _, parent := range parents {
		least = min(least, f.sizes[parent])
	}
	return least
}

// empty reports whether the grid has every point that it can have.
func (f *frontier) empty() bool {
	for f.oldest < len(f.offers) && f.offers[f.oldest].taken {
		f.oldest++
	}
	return f.oldest == len(f.offers)
}

// nextBatch takes from 1 to most indices off a frontier that is not empty.
func (f *frontier) nextBatch(most int) []successor {
	n := len(f.grid.points)
	most = min(most, max(len(f.grid.domain), n/batchDivisor))
	var batch []successor
	take := func(position int) {
		f.offers[position].taken = true
		batch = append(batch, f.offers[position].successor)
	}
	least := 0.0
	for len(batch) < most && !f.empty() {
		if (f.explored+1)*explorePeriod <= n+len(batch) && len(batch) > 0 {
			f.explored++
			take(f.oldest)
			continue
		}
		if f.queue[0].priority < least {
			break
		}
		if best := heap.Pop(&f.queue).(rankedOffer); !f.offers[best.position].taken {
			least = max(least, batchSpread*best.priority)
			take(best.position)
		}
	}
	return batch
}
