package array

import (
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// An Op is a function applied element by element to operands that are broadcast together.
type Op struct {
	// Scalar gives one element. Those with fewer than three operands ignore the rest.
	Scalar func(x, y, z float64) float64
	// Result gives the type of the result from the operands' common type.
	Result func(DType) DType
	// The kernels do a block at once. Without them, the block goes through Scalar in double precision.
	double func(dst []float64, in [3][]float64)
	single func(dst []float32, in [3][]float32)
	// whole is the operation on whole numbers of any size. It is nil if double precision never rounds them.
	whole wholeFunc
}

// Promote returns the type in which arrays meet. A scalar does not make single precision double.
func Promote(arrays ...*Array) DType {
	strong, weak := Bool, Bool
	for _, a := range arrays {
		if a.Axes() > 0 || a.DType == Single {
			strong = max(strong, a.DType)
		} else {
			weak = max(weak, a.DType)
		}
	}
	if strong == Single {
		return Single
	}
	return max(strong, weak)
}

// Apply applies the operation to up to three operands.
func (op *Op) Apply(operands ...*Array) (*Array, error) {
	shape, err := BroadcastShape(operands...)
	if err != nil {
		return nil, err
	}
	common := Promote(operands...)
	out, err := Unset(op.Result(common), shape...)
	if err != nil {
		return nil, err
	}
	in := make([]*Array, len(operands))
	for i, a := range operands {
		if common == Single && a.Axes() == 0 { // so that a == 0.1 means the 0.1 that a can hold
			a = Scalar(Double, float64(float32(a.Item())))
		}
		a, _ = a.BroadcastTo(shape)
		in[i] = a.merged()
	}
	switch {
	case out.DType == Single && op.single != nil:
		run(out, in, op.single)
	case out.DType == Int && op.whole != nil:
		return out, op.runWhole(out, in, op.block)
	default:
		run(out, in, op.block)
	}
	return out, nil
}

// block computes a block in double precision.
func (op *Op) block(dst []float64, in [3][]float64) {
	if op.double != nil {
		op.double(dst, in)
		return
	}
	for i := range dst {
		dst[i] = op.Scalar(in[0][i], in[1][i], in[2][i])
	}
}

// run fills out block by block from merged operands, computing in T's precision.
func run[T simd.Float](out *Array, operands []*Array, kernel func(dst []T, in [3][]T)) {
	par.Ranges(out.Size(), pieceSize, func(lo, hi int) {
		size := min(blockSize, hi-lo)
		space := linalg.Borrow[T](4 * size)
		defer space.Return()
		var in [3][]T
		for first := lo; first < hi; first += size {
			n := min(size, hi-first)
			for i := range in {
				switch {
				case i >= len(operands):
					in[i] = in[0]
				case first > lo && operands[i].Axes() == 1 && operands[i].strides[0] == 0: // a constant is read once
					in[i] = in[i][:n]
				default:
					in[i] = read(operands[i], first, space.Data[i*size:][:n])
				}
			}
			if own := data[T](out); own != nil {
				kernel(own[first:][:n], in)
			} else {
				kernel(space.Data[3*size:][:n], in)
				simd.Convert(out.singles[first:], space.Data[3*size:][:n])
			}
		}
	})
}
