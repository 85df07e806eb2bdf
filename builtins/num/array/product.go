package array

import (
	"context"
	"math/big"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// singleTerms is the most terms that are added in single precision. A longer sum would stop growing once its terms
// fell below its last place; shorter ones would slow the product of matrices.
const singleTerms = 4096

// Dot returns a @ b. It is MatMul, except that whole numbers are exact or an error, and that the error of single
// precision does not grow with the length of the sums.
func Dot(ctx context.Context, a, b *Array) (*Array, error) {
	t := Promote(a, b)
	if t == Single && conformable(a, b) && b.Shape[0] > singleTerms {
		if a.Axes() == 1 && b.Axes() == 1 {
			return dotOfVectors(a, b), nil
		}
		return dotInParts(ctx, a, b)
	}
	out, err := MatMul(ctx, a, b)
	if err == nil && t == Int && !(a.magnitude()*b.magnitude() < ExactLimit) {
		err = settleDot(ctx, out, a, b)
	}
	return out, err
}

// dotInParts multiplies in single precision, and adds the parts of each sum in double.
func dotInParts(ctx context.Context, a, b *Array) (*Array, error) {
	var totals *Array
	buffer := make([]float64, blockSize)
	for first := 0; first < b.Shape[0]; first += singleTerms {
		count := min(singleTerms, b.Shape[0]-first)
		part, err := MatMul(ctx, a.Take(a.Axes()-1, first, count, 1), b.Take(0, first, count, 1))
		if err == nil && totals == nil {
			totals, err = New(Double, part.Shape...)
		}
		if err != nil {
			return nil, err
		}
		for lo := 0; lo < len(part.singles); lo += blockSize {
			block := totals.doubles[lo:min(lo+blockSize, len(part.singles))]
			simd.Convert(buffer, part.singles[lo:][:len(block)])
			simd.Add(block, block, buffer)
		}
	}
	return result(Single, totals.doubles, totals.Shape...), nil
}

// dotOfVectors is dotInParts for two vectors, whose parts can go to different threads.
func dotOfVectors(a, b *Array) *Array {
	a, b = a.merged(), b.merged()
	parts := make([]float64, par.Count(a.Size(), singleTerms))
	par.Ranges(a.Size(), pieceSize, func(lo, hi int) {
		space := linalg.Borrow[float32](2 * singleTerms)
		defer space.Return()
		for ; lo < hi; lo += singleTerms {
			n := min(singleTerms, hi-lo)
			x, y := read(a, lo, space.Data[:n]), read(b, lo, space.Data[n:][:n])
			parts[lo/singleTerms] = float64(simd.Dot(x, y))
		}
	})
	return result(Single, []float64{sum(parts)})
}

// settleDot makes out, the product of whole numbers in double precision, exact.
func settleDot(ctx context.Context, out, a, b *Array) error {
	left, err := Abs.Apply(a)
	if err != nil {
		return err
	}
	right, err := Abs.Apply(b)
	if err != nil {
		return err
	}
	bounds, err := MatMul(ctx, left, right) // of the partial sums
	if err != nil || a.Size() == 0 || b.Size() == 0 {
		return err
	}
	rows, columns := a.Floats(), b.Transpose().Floats()
	n, width := b.Shape[0], b.Size()/b.Shape[0]
	factors := func(i int) (row, column []float64) { return rows[i/width*n:][:n], columns[i%width*n:][:n] }
	mayBeRounded := func(i int) bool {
		row, column := factors(i)
		return bounds.doubles[i] >= ExactLimit && ctx.Err() == nil && allFinite(row) && allFinite(column)
	}
	err = settleAll(out, mayBeRounded, func(i int) *big.Int {
		row, column := factors(i)
		return wholeDot(ctx, row, column)
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// wholeDot returns the sum of x y, or nil if ctx ends.
func wholeDot(ctx context.Context, x, y []float64) *big.Int {
	var total, term, left, right big.Int
	for k := range x {
		if k%pieceSize == 0 && ctx.Err() != nil {
			return nil
		}
		total.Add(&total, term.Mul(setWhole(&left, x[k]), setWhole(&right, y[k])))
	}
	return &total
}
