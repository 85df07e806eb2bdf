package simd

import "unsafe"

// A Prefetcher lists memory that will be needed soon. The matrix kernels fetch it into the second-level
// cache a little at each turn of their inner loop, which hides the wait behind their arithmetic.
type Prefetcher[T Float] struct {
	queue [3][]T
	next  int
}

// prefetchStep is the bytes fetched per turn, about what one core can draw from memory in that time.
const prefetchStep = 40

// Want replaces the list.
func (p *Prefetcher[T]) Want(first, second, third []T) {
	p.queue, p.next = [3][]T{first, second, third}, 0
}

// take returns where a kernel that will loop so many times should start fetching, and how many bytes to
// move on at each turn. With nothing to fetch, it stays on idle.
func (p *Prefetcher[T]) take(turns int, idle *T) (start *T, step int) {
	for ; p != nil && p.next < len(p.queue); p.next++ {
		if region := p.queue[p.next]; len(region) > 0 {
			p.queue[p.next] = region[min(len(region), turns*prefetchStep/sizeOf[T]()):]
			return unsafe.SliceData(region), prefetchStep
		}
	}
	return idle, 0
}
