package array

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// AllAxes as an axis means the whole array, in row-major order.
const AllAxes = math.MinInt

var (
	errEmpty    = errors.New("the array is empty")
	errNotWhole = errors.New("NaN and infinity cannot be whole numbers")
)

// A Reduction combines elements by an operation whose order does not matter. It computes in double precision.
type Reduction struct {
	op       *Op
	identity float64
	fold     func(x []float64) float64
	// For those that can round whole numbers: a bound on the partial results, and fold without rounding.
	bound func(a, reduced *Array) float64
	whole func(x []float64) *big.Int
}

// The reductions.
var (
	Sum     = Reduction{op: Add, identity: 0, fold: sum, bound: sumBound, whole: wholeSum}
	Product = Reduction{op: Multiply, identity: 1, fold: floats.Prod, bound: productBound, whole: wholeProduct}
	Min     = extreme(Minimum, simd.Min[float64], slices.Min[[]float64], math.Inf(1))
	Max     = extreme(Maximum, simd.Max[float64], slices.Max[[]float64], math.Inf(-1))
)

func sum(x []float64) float64 {
	if len(x) >= shortRun {
		return simd.Sum(x)
	}
	total := 0.0
	for _, value := range x {
		total += value
	}
	return total
}

func extreme(op *Op, kernel func(dst, x, y []float64), scalar func([]float64) float64, identity float64) Reduction {
	fold := func(x []float64) float64 {
		const width = 64
		switch {
		case len(x) == 0:
			return identity
		case len(x) < 4*width:
			return scalar(x)
		}
		best := slices.Clone(x[:width])
		for part := range slices.Chunk(x, width) {
			kernel(best[:len(part)], best, part)
		}
		return scalar(best)
	}
	return Reduction{op: op, identity: identity, fold: fold}
}

// lastAxis returns the view in which the axis comes last; for AllAxes it is the only one.
func (a *Array) lastAxis(axis int) (*Array, error) {
	if axis == AllAxes {
		return a.Ravel(), nil
	}
	axis, err := Axis(axis, a.Axes())
	if err != nil {
		return nil, err
	}
	return a.MoveAxis(axis, a.Axes()-1), nil
}

// Apply reduces an axis.
func (r Reduction) Apply(a *Array, axis int) (*Array, error) {
	out, err := r.reduce(a, axis, r.op.Result(a.DType))
	if err == nil && a.DType == Int && r.whole != nil {
		err = r.settle(out, a, axis)
	}
	return out, err
}

// CumulativeSum returns the running sum along an axis.
func CumulativeSum(a *Array, axis int) (*Array, error) { return cumulate(a, axis, Add, floats.CumSum) }

// CumulativeProduct returns the running product along an axis.
func CumulativeProduct(a *Array, axis int) (*Array, error) {
	return cumulate(a, axis, Multiply, floats.CumProd)
}

// cumulate runs f, which applies op from left to right, along an axis.
func cumulate(a *Array, axis int, op *Op, f func(dst, x []float64) []float64) (*Array, error) {
	var rounded atomic.Bool
	out, err := Transform(a, axis, numeric(a.DType), func(dst, x []float64) {
		f(dst, x)
		if a.DType == Int && !op.ranExactly(dst, x) {
			rounded.Store(true)
		}
	})
	if rounded.Load() {
		return nil, &InexactError{}
	}
	return out, err
}

// foldAll applies fold to blocks of the elements, and then to its results.
func foldAll(a *Array, fold func(x []float64) float64) float64 {
	flat := a.merged()
	parts := make([]float64, par.Count(a.Size(), blockSize))
	par.Ranges(a.Size(), pieceSize, func(lo, hi int) {
		buffer := make([]float64, min(blockSize, hi-lo))
		for ; lo < hi; lo += blockSize {
			parts[lo/blockSize] = fold(read(flat, lo, buffer[:min(blockSize, hi-lo)]))
		}
	})
	return fold(parts)
}

// reduce reduces an axis, to an array of type t.
func (r Reduction) reduce(a *Array, axis int, t DType) (*Array, error) {
	if a.Size() == 0 && math.IsInf(r.identity, 0) {
		return nil, errEmpty
	}
	if axis == AllAxes || a.Axes() == 1 && (axis == 0 || axis == -1) {
		return result(t, []float64{foldAll(a, r.fold)}), nil
	}
	lanes, err := a.lastAxis(axis)
	if err != nil {
		return nil, err
	}
	shape, n := lanes.Shape[:a.Axes()-1], lanes.Shape[a.Axes()-1]
	width := product(shape)
	if lanes.strides[a.Axes()-1] == 1 || width == 0 || n == 0 {
		return mapLanes(lanes, t, 0, func(dst, x []float64) { dst[0] = r.fold(x) })
	}
	// The axis is not the contiguous one, so whole rows are combined, several at a time if they are short.
	const groupElements = 256 // enough to hide the cost of a call
	rows := lanes.MoveAxis(a.Axes()-1, 0).merged()
	group := max(1, min(n, groupElements/width))
	totals, buffer := make([]float64, group*width), make([]float64, group*width)
	simd.Fill(totals, r.identity)
	for i := 0; i < n; i += group {
		size := min(group, n-i) * width
		r.op.double(totals[:size], [3][]float64{totals, read(rows, i*width, buffer[:size])})
	}
	for i := 1; i < group; i++ {
		r.op.double(totals[:width], [3][]float64{totals, totals[i*width:]})
	}
	return result(t, totals[:width], shape...), nil
}

// result returns values that were computed in double precision as an array of the given type.
func result(t DType, values []float64, shape ...int) *Array {
	if t != Single {
		return Of(t, values, shape...)
	}
	singles := make([]float32, len(values))
	simd.Convert(singles, values)
	return OfSingles(singles, shape...)
}

// mapLanes calls f on each lane along the last axis, which it must not change, to fill that many values of
// the result; with 0 it fills one, and the axis goes.
func mapLanes(a *Array, t DType, values int, f func(dst, x []float64)) (*Array, error) {
	shape, n := slices.Clone(a.Shape[:a.Axes()-1]), a.Shape[a.Axes()-1]
	lanes := product(shape)
	flat := a.merged()
	each := max(values, 1)
	if values > 0 {
		shape = append(shape, values)
	}
	if err := CheckShape(Double, shape); err != nil {
		return nil, err
	}
	out := simd.Make[float64](lanes * each)
	group := max(1, blockSize/max(n, 1))
	par.Ranges(lanes, 64*group/(1+n/blockSize)+1, func(lo, hi int) {
		buffer := make([]float64, min(group, hi-lo)*n)
		for ; lo < hi; lo += group {
			count := min(group, hi-lo)
			block := read(flat, lo*n, buffer[:count*n])
			for i := range count {
				f(out[(lo+i)*each:][:each], block[i*n:][:n])
			}
		}
	})
	return result(t, out, shape...), nil
}

// Summarise replaces each lane along an axis, which must not be empty, by one number.
func Summarise(a *Array, axis int, t DType, f func(x []float64) float64) (*Array, error) {
	lanes, err := a.lastAxis(axis)
	if err != nil {
		return nil, err
	}
	if a.Size() == 0 {
		return nil, errEmpty
	}
	return mapLanes(lanes, t, 0, func(dst, x []float64) { dst[0] = f(x) })
}

// Transform replaces each lane along an axis by one of the same length.
func Transform(a *Array, axis int, t DType, f func(dst, x []float64)) (*Array, error) {
	lanes, err := a.lastAxis(axis)
	if err != nil {
		return nil, err
	}
	if a.Size() == 0 {
		return New(t, a.Shape...)
	}
	out, err := mapLanes(lanes, t, lanes.Shape[lanes.Axes()-1], f)
	if err != nil || axis == AllAxes {
		return out, err
	}
	return out.MoveAxis(a.Axes()-1, (axis+a.Axes())%a.Axes()), nil
}

// ArgBest returns a function that finds the first least element, or the first greatest if sign is -1, or
// else the first NaN.
func ArgBest(sign float64) func(x []float64) float64 {
	return func(x []float64) float64 {
		best := Min.fold
		if sign < 0 {
			best = Max.fold
		}
		value := best(x)
		return float64(slices.IndexFunc(x, func(y float64) bool { return cmp.Compare(y, value) == 0 }))
	}
}
