package array

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/par"
)

// key maps numbers to integers in the same order, with NaN last.
func key(x float64) uint64 {
	if math.IsNaN(x) {
		return math.MaxUint64
	}
	bits := math.Float64bits(x + 0) // -0 sorts as 0
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

type keyed struct {
	key      uint64
	position int
}

// sortKeys sorts stably by spreading the items over buckets by the leading bits in which they differ,
// which is several times quicker than comparing them. scratch is as long as items.
func sortKeys(items, scratch []keyed) {
	n := len(items)
	if n <= 24 {
		for i := 1; i < n; i++ {
			item, j := items[i], i
			for ; j > 0 && items[j-1].key > item.key; j-- {
				items[j] = items[j-1]
			}
			items[j] = item
		}
		return
	}
	lo, hi := items[0].key, items[0].key
	for _, item := range items {
		lo, hi = min(lo, item.key), max(hi, item.key)
	}
	if lo == hi {
		return
	}
	const most = 2048
	shift := 0
	for (hi-lo)>>shift >= uint64(min(most, n/2)) {
		shift++
	}
	ends := make([]int, (hi-lo)>>shift+2)
	for _, item := range items {
		ends[(item.key-lo)>>shift+1]++
	}
	for b := 1; b < len(ends); b++ {
		ends[b] += ends[b-1]
	}
	for _, item := range items {
		b := (item.key - lo) >> shift
		scratch[ends[b]] = item
		ends[b]++
	}
	copy(items, scratch)
	bucket := func(b int) {
		start := 0
		if b > 0 {
			start = ends[b-1]
		}
		sortKeys(items[start:ends[b]], scratch[start:ends[b]])
	}
	if n > pieceSize {
		par.For(len(ends)-1, bucket)
		return
	}
	for b := range len(ends) - 1 {
		bucket(b)
	}
}

func order(x []float64) []keyed {
	items := make([]keyed, 2*len(x))
	for i, value := range x {
		items[i] = keyed{key(value), i}
	}
	sortKeys(items[:len(x)], items[len(x):])
	return items[:len(x)]
}

// Sort sets dst to x in ascending order, with NaN last.
func Sort(dst, x []float64) {
	for i, item := range order(x) {
		dst[i] = math.Float64frombits(item.key ^ (uint64(int64(^item.key)>>63) | 1<<63))
	}
}

// ArgSort sets dst to the positions that sort x. Equal elements keep their order.
func ArgSort(dst, x []float64) {
	for i, item := range order(x) {
		dst[i] = float64(item.position)
	}
}

// Unique returns the different elements in ascending order.
func Unique(a *Array) *Array {
	sorted := make([]float64, a.Size())
	Sort(sorted, a.Floats())
	sorted = slices.CompactFunc(sorted, func(x, y float64) bool { return cmp.Compare(x, y) == 0 })
	return result(a.DType, sorted, len(sorted))
}

// Quantile returns the q quantile of x, interpolating linearly as numpy does. It is NaN if any element is.
func Quantile(x []float64, q float64) float64 {
	if len(x) == 0 || floats.HasNaN(x) {
		return math.NaN()
	}
	sorted := x
	if !slices.IsSorted(x) {
		sorted = make([]float64, len(x))
		Sort(sorted, x)
	}
	whole, fraction := math.Modf(q * float64(len(x)-1))
	low := sorted[int(whole)]
	if fraction == 0 || low == sorted[int(whole)+1] {
		return low
	}
	return low + fraction*(sorted[int(whole)+1]-low)
}
