package array

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/par"
)

// Key maps numbers to integers in the same order, with NaN last.
func Key(x float64) uint64 {
	if math.IsNaN(x) {
		return math.MaxUint64
	}
	b := math.Float64bits(x + 0) // -0 sorts as 0
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// An item is a key, and perhaps the position that it came from.
type item interface{ [1]uint64 | [2]uint64 }

// pollItems is how many items a pass handles between looks at its context: some milliseconds of work.
const pollItems = 1 << 20

// sortKeys sorts stably by spreading the items over buckets by the leading bits in which they differ,
// which is several times quicker than comparing them. scratch is as long as items. It gives up if ctx ends.
func sortKeys[T item](ctx context.Context, items, scratch []T) {
	const few = 24 // items, for which insertion is quicker
	n := len(items)
	if n <= few {
		for i := 1; i < n; i++ {
			item := items[i]
			j := i
			for ; j > 0 && items[j-1][0] > item[0]; j-- {
				items[j] = items[j-1]
			}
			items[j] = item
		}
		return
	}
	lo, hi := items[0][0], items[0][0]
	for from := 0; from < n && ctx.Err() == nil; from += pollItems {
		for _, item := range items[from:min(n, from+pollItems)] {
			lo, hi = min(lo, item[0]), max(hi, item[0])
		}
	}
	if lo == hi || ctx.Err() != nil {
		return
	}
	const mostBuckets = 2048 // whose ends stay in the cache
	shift := 0
	for (hi-lo)>>shift >= uint64(min(mostBuckets, n/2)) {
		shift++
	}
	ends := make([]int, (hi-lo)>>shift+2)
	for _, item := range items {
		ends[(item[0]-lo)>>shift+1]++
	}
	for b := 1; b < len(ends); b++ {
		ends[b] += ends[b-1]
	}
	for from := 0; from < n; from += pollItems {
		if ctx.Err() != nil {
			return
		}
		for _, item := range items[from:min(n, from+pollItems)] {
			b := (item[0] - lo) >> shift
			scratch[ends[b]] = item
			ends[b]++
		}
	}
	copy(items, scratch)
	bucket := func(b int) {
		start := 0
		if b > 0 {
			start = ends[b-1]
		}
		sortKeys(ctx, items[start:ends[b]], scratch[start:ends[b]])
	}
	if n > pieceSize {
		par.For(len(ends)-1, bucket)
		return
	}
	for b := range len(ends) - 1 {
		bucket(b)
	}
}

// A Sorter puts numbers in order. It gives up when its context ends, and its results then mean nothing.
type Sorter struct{ Context context.Context }

// Sort sets dst to x in ascending order, with NaN last.
func (s Sorter) Sort(dst, x []float64) {
	if s.Context.Err() != nil {
		return
	}
	space := linalg.Borrow[float64](len(x))
	defer space.Return()
	keys := func(x []float64) [][1]uint64 {
		return unsafe.Slice((*[1]uint64)(unsafe.Pointer(unsafe.SliceData(x))), len(x))
	}
	items := keys(dst)
	for from := 0; from < len(x) && s.Context.Err() == nil; from += pollItems {
		for i := from; i < min(len(x), from+pollItems); i++ {
			items[i][0] = Key(x[i])
		}
	}
	sortKeys(s.Context, items, keys(space.Data))
	for i, item := range items {
		items[i][0] = item[0] ^ (uint64(int64(^item[0])>>63) | 1<<63)
	}
}

// ArgSort sets dst to the positions that sort x. Equal elements keep their order.
func (s Sorter) ArgSort(dst, x []float64) {
	items := make([][2]uint64, 2*len(x))
	for from := 0; from < len(x) && s.Context.Err() == nil; from += pollItems {
		for i := from; i < min(len(x), from+pollItems); i++ {
			items[i] = [2]uint64{Key(x[i]), uint64(i)}
		}
	}
	sortKeys(s.Context, items[:len(x)], items[len(x):])
	if s.Context.Err() != nil {
		return
	}
	for i, item := range items[:len(x)] {
		dst[i] = float64(item[1])
	}
}

// around returns, in order, some elements of x that include those of a given rank and the next, and how many
// lie below them. A sample says between which values to look.
func (s Sorter) around(x []float64, rank int) (sorted []float64, below int) {
	const samples, margin = 4096, 160 // five standard deviations of a rank in the sample
	if len(x) > 8*samples {
		some := make([]float64, samples+2)
		for i := range some {
			some[i] = x[i*(len(x)/len(some))]
		}
		s.Sort(some, some)
		some[0], some[samples+1] = math.Inf(-1), math.Inf(1)
		at := rank * samples / len(x)
		lo, hi := Key(some[max(0, at-margin)]), Key(some[min(samples+1, at+margin)])
		for _, value := range x {
			offset, borrow := bits.Sub64(Key(value), lo, 0)
			below += int(borrow) // no branch, since half of the values may lie below
			if offset <= hi-lo {
				sorted = append(sorted, value)
			}
		}
	}
	if rank < below || min(rank+1, len(x)-1) >= below+len(sorted) {
		sorted = slices.Clone(x)
		below = 0
	}
	s.Sort(sorted, sorted)
	return sorted, below
}

// Unique returns the different elements in ascending order.
func (s Sorter) Unique(a *Array) *Array {
	sorted := make([]float64, a.Size())
	s.Sort(sorted, a.Floats())
	sorted = slices.CompactFunc(sorted, func(x, y float64) bool { return cmp.Compare(x, y) == 0 })
	return result(a.DType, sorted, len(sorted))
}

// Quantile returns the q quantile of x, interpolating linearly as numpy does. It is NaN if any element is.
func (s Sorter) Quantile(x []float64, q float64) float64 {
	if len(x) == 0 || s.Context.Err() != nil || floats.HasNaN(x) {
		return math.NaN()
	}
	whole, fraction := math.Modf(q * float64(len(x)-1))
	sorted, below := x, 0
	if !slices.IsSorted(x) {
		sorted, below = s.around(x, int(whole))
	}
	sorted = sorted[int(whole)-below:]
	if fraction == 0 || sorted[0] == sorted[1] {
		return sorted[0]
	}
	return sorted[0] + fraction*(sorted[1]-sorted[0])
}

// Quantile is a Sorter's, for work that is too short to interrupt.
func Quantile(x []float64, q float64) float64 { return Sorter{context.Background()}.Quantile(x, q) }
