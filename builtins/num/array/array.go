// Package array is n-dimensional arrays with numpy's broadcasting and indexing.
package array

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// A DType is an element type. Truth values and whole numbers are stored as float64, and an operation
// that would round the latter gives an InexactError.
type DType int

// The element types, each of which can hold those before it.
const (
	Bool DType = iota
	Int
	Single
	Double
)

func (t DType) String() string { return [...]string{"bool", "int", "single", "double"}[t] }

// MaxAxes is the most axes that an array may have.
const MaxAxes = 32

// An Array is a view of some storage: element (i, j, ...) lies at offset + i strides[0] + j strides[1] + ...
type Array struct {
	DType   DType
	Shape   []int
	strides []int
	offset  int
	*storage
}

type storage struct {
	doubles []float64
	singles []float32
	frozen  bool
}

// ErrReadOnly is the error for changing an array that is frozen.
var ErrReadOnly = errors.New("this array is read-only; change a .copy() of it")

// Freeze makes the array, and all views of its storage, read-only.
func (a *Array) Freeze() *Array {
	a.frozen = true
	return a
}

// CheckShape returns an error if an array of this shape is malformed or does not fit in memory.
func CheckShape(t DType, shape []int) error {
	if len(shape) > MaxAxes {
		return fmt.Errorf("an array has at most %d axes, not %d", MaxAxes, len(shape))
	}
	bytes := 8.0
	if t == Single {
		bytes = 4
	}
	for _, n := range shape {
		if n < 0 {
			return fmt.Errorf("the shape %s has a negative size", ShapeString(shape))
		}
		bytes *= float64(max(n, 1))
	}
	const small = 1 << 20 // always fits, so the limit need not be looked up
	if bytes < small {
		return nil
	}
	return limit.Check(bytes, "an array of shape %s", ShapeString(shape))
}

// New returns an array of zeros.
func New(t DType, shape ...int) (*Array, error) {
	return allocate(t, shape, simd.Make[float32], simd.Make[float64])
}

// Unset is New for a caller that sets every element.
func Unset(t DType, shape ...int) (*Array, error) {
	return allocate(t, shape, simd.Unset[float32], simd.Unset[float64])
}

func allocate(t DType, shape []int, singles func(int) []float32, doubles func(int) []float64) (*Array, error) {
	if err := CheckShape(t, shape); err != nil {
		return nil, err
	}
	if t == Single {
		return OfSingles(singles(product(shape)), shape...), nil
	}
	return Of(t, doubles(product(shape)), shape...), nil
}

// Of returns an array that shares its row-major data. The type must not be Single.
func Of(t DType, data []float64, shape ...int) *Array {
	return &Array{DType: t, Shape: shape, strides: rowMajor(shape), storage: &storage{doubles: data}}
}

// OfSingles is Of in single precision.
func OfSingles(data []float32, shape ...int) *Array {
	return &Array{DType: Single, Shape: shape, strides: rowMajor(shape), storage: &storage{singles: data}}
}

// Vector returns an array with one axis that shares the data.
func Vector(data []float64) *Array { return Of(Double, data, len(data)) }

// Scalar returns an array with no axes. Like a Python number, it takes the precision of what it meets.
func Scalar(t DType, x float64) *Array { return Of(t, []float64{x}) }

// OfView returns an array that shares a matrix's data.
func OfView(v linalg.View[float64]) *Array {
	a := Of(Double, v.Data, v.Rows, v.Cols)
	a.strides = []int{v.RowStride, v.ColStride}
	return a
}

// OfDense returns an array that shares a matrix's data.
func OfDense(m *mat.Dense) *Array { return OfView(linalg.ViewOf(m)) }

func product(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

func rowMajor(shape []int) []int {
	strides := make([]int, len(shape))
	stride := 1
	for i := len(shape) - 1; i >= 0; i-- {
		strides[i] = stride
		stride *= shape[i]
	}
	return strides
}

// ShapeString formats a shape as a tuple.
func ShapeString(shape []int) string {
	text := strings.Trim(strings.ReplaceAll(fmt.Sprint(shape), " ", ", "), "[]")
	if len(shape) == 1 {
		text += ","
	}
	return "(" + text + ")"
}

// Size returns the number of elements.
func (a *Array) Size() int { return product(a.Shape) }

// Axes returns the number of axes.
func (a *Array) Axes() int { return len(a.Shape) }

// Item returns the first element.
func (a *Array) Item() float64 { return a.at(a.offset) }

func (a *Array) at(offset int) float64 {
	if a.DType == Single {
		return float64(a.singles[offset])
	}
	return a.doubles[offset]
}

func (a *Array) put(offset int, x float64) {
	if a.DType == Single {
		a.singles[offset] = float32(x)
	} else {
		a.doubles[offset] = x
	}
}

func (a *Array) view(shape, strides []int, offset int) *Array {
	return &Array{a.DType, shape, strides, offset, a.storage}
}

// merged returns the same elements in the same order, on as few axes as the strides allow and at least one.
func (a *Array) merged() *Array {
	shape, strides := []int{1}, []int{1}
	for i, n := range a.Shape {
		switch last := len(shape) - 1; {
		case n == 1:
		case shape[last] == 1 || strides[last] == n*a.strides[i]:
			shape[last] *= n
			strides[last] = a.strides[i]
		default:
			shape = append(shape, n)
			strides = append(strides, a.strides[i])
		}
	}
	return a.view(shape, strides, a.offset)
}

// dense reports whether the elements of a merged array lie side by side.
func (a *Array) dense() bool { return len(a.Shape) == 1 && a.strides[0] == 1 }

// runs splits n elements of a merged array, from the given one on in row-major order, into runs along the
// last axis. It passes each run's position among the n, its length and its offset in storage.
func (a *Array) runs(first, n int, visit func(position, count, offset int)) {
	var index [MaxAxes]int
	last := len(a.Shape) - 1
	offset := a.offset
	for i := last; i >= 0 && n > 0; i-- {
		index[i], first = first%a.Shape[i], first/a.Shape[i]
		offset += index[i] * a.strides[i]
	}
	for position := 0; position < n; {
		count := min(n-position, a.Shape[last]-index[last])
		visit(position, count, offset)
		position += count
		offset -= index[last] * a.strides[last]
		index[last] = 0
		for i := last - 1; i >= 0; i-- {
			index[i]++
			offset += a.strides[i]
			if index[i] < a.Shape[i] {
				break
			}
			index[i] = 0
			offset -= a.Shape[i] * a.strides[i]
		}
	}
}

// data returns the storage if its elements are of type T.
func data[T simd.Float](a *Array) []T {
	if own, ok := any(&a.singles).(*[]T); ok {
		return *own
	}
	return *any(&a.doubles).(*[]T)
}

// read returns len(buffer) elements of a merged array from the given one on: the storage itself if it
// can, and else a copy in buffer.
func read[T simd.Float](a *Array, first int, buffer []T) []T {
	if own := data[T](a); own != nil && a.dense() {
		return own[a.offset+first:][:len(buffer)]
	}
	if a.DType == Single {
		gather(a, a.singles, first, buffer)
	} else {
		gather(a, a.doubles, first, buffer)
	}
	return buffer
}

func gather[To, From simd.Float](a *Array, src []From, first int, buffer []To) {
	stride := a.strides[len(a.strides)-1]
	a.runs(first, len(buffer), func(position, count, offset int) {
		dst := buffer[position:][:count]
		if stride == 0 && count > shortRun {
			simd.Fill(dst, To(src[offset]))
			return
		}
		for i := range dst {
			dst[i] = To(src[offset])
			offset += stride
		}
	})
}

// Loops over elements work a block at a time, and give a thread a piece.
const (
	blockSize = 1024
	pieceSize = 64 * blockSize
)

// shortRun is about the length below which a plain loop is quicker than the call of a kernel.
const shortRun = 32

// copyTo writes the elements to dst in row-major order.
func copyTo[T simd.Float](dst []T, a *Array) {
	a = a.merged()
	transposed := a.Axes() == 2 && a.strides[0] == 1 && a.strides[1] > 1
	if data[T](a) != nil && transposed && len(dst) > 0 {
		v := sharedView[T](a)
		par.Ranges(v.Rows, max(64, pieceSize/v.Cols), func(lo, hi int) {
			v.Slice(lo, 0, hi-lo, v.Cols).CopyTo(simd.Matrix[T]{Data: dst[lo*v.Cols:], Stride: v.Cols}, 1)
		})
		return
	}
	par.Ranges(len(dst), pieceSize, func(lo, hi int) { copy(dst[lo:hi], read(a, lo, dst[lo:hi])) })
}

// Floats returns the elements in row-major order, which may be the storage itself.
func (a *Array) Floats() []float64 { return elements[float64](a) }

// Singles is Floats in single precision.
func (a *Array) Singles() []float32 { return elements[float32](a) }

func elements[T simd.Float](a *Array) []T {
	if own := data[T](a); own != nil && a.Size() > 0 && a.merged().dense() {
		return own[a.offset:][:a.Size()]
	}
	out := simd.Make[T](a.Size())
	copyTo(out, a)
	return out
}

// Copy returns a row-major copy.
func (a *Array) Copy() *Array {
	if a.DType == Single {
		out := simd.Make[float32](a.Size())
		copyTo(out, a)
		return OfSingles(out, a.Shape...)
	}
	out := simd.Make[float64](a.Size())
	copyTo(out, a)
	return Of(a.DType, out, a.Shape...)
}

// View returns a matrix as a view in double precision, which shares its storage if it can.
func (a *Array) View() linalg.View[float64] { return viewOf[float64](a) }

func viewOf[T simd.Float](a *Array) linalg.View[T] {
	if data[T](a) != nil && a.Size() > 0 && slices.Min(a.strides) > 0 {
		return sharedView[T](a)
	}
	return linalg.RowMajor(elements[T](a), a.Shape[0], a.Shape[1], a.Shape[1])
}

// sharedView returns the view of a matrix whose elements are of type T and whose strides are positive.
func sharedView[T simd.Float](a *Array) linalg.View[T] {
	return linalg.View[T]{
		Data: data[T](a)[a.offset:],
		Rows: a.Shape[0], Cols: a.Shape[1],
		RowStride: a.strides[0], ColStride: a.strides[1],
	}
}

// Dense returns a non-empty vector, as a column, or a matrix. It shares the storage if it can.
func (a *Array) Dense() *mat.Dense { return mat.NewDense(a.Shape[0], a.Size()/a.Shape[0], a.Floats()) }
