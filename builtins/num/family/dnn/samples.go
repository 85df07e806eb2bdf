package dnn

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/simd"
)

// samples holds data the way that a pass reads it, with a row per coordinate.
type samples[T simd.Float] struct {
	x, y    simd.Matrix[T]
	weights []T // nil for equal ones
	len     int
}

// newSamples copies the rows of d in the given order.
func newSamples[T simd.Float](d Data, order []int32) samples[T] {
	transposed := func(a *mat.Dense) simd.Matrix[T] {
		out := simd.Matrix[T]{Data: make([]T, a.RawMatrix().Cols*len(order)), Stride: len(order)}
		for at, i := range order {
			for j, x := range a.RawRowView(int(i)) {
				out.Data[j*out.Stride+at] = T(x)
			}
		}
		return out
	}
	if len(order) == 0 {
		return samples[T]{}
	}
	return samples[T]{transposed(d.X), transposed(d.Y), relativeWeights[T](d, order), len(order)}
}

// gather sets dst to src[lo:], or to the elements of src that order[lo:] lists if there is an order.
func gather[T simd.Float](dst, src []T, order []int32, lo int) {
	if order == nil {
		copy(dst, src[lo:])
		return
	}
	for i, at := range order[lo:][:len(dst)] {
		dst[i] = src[at]
	}
}

// localOrder orders the rows of X so that each span of them is a cell of a k-d tree. Neighbours switch
// on the same units, so a pass over them can skip more.
func localOrder(X *mat.Dense, span int) []int32 {
	m, d := X.Dims()
	order := slices.Clone(simd.All(m))
	raw := X.RawMatrix()
	var split func(part []int32, axis int)
	split = func(part []int32, axis int) {
		if len(part) <= span {
			return
		}
		column := raw.Data[axis%d:]
		if d > 1 || axis == 0 {
			coordinate := func(i int32) float64 { return column[int(i)*raw.Stride] }
			slices.SortFunc(part, func(a, b int32) int { return cmp.Compare(coordinate(a), coordinate(b)) })
		}
		half := (len(part) + span - 1) / span / 2 * span
		split(part[:half], axis+1)
		split(part[half:], axis+1)
	}
	split(order, 0)
	return order
}
