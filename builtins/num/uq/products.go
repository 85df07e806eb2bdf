package uq

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/simd"
)

// A variance, and every part of one, is estimated by a sum over points of u v, where u and v are linear in an output's
// values. If the output is z b for latent values z, that sum is the quadratic form b' (U' V) b. So it is enough to keep
// a sum for each pair of latent values, however many outputs there are.

// A scale makes an output's values of order 1, so that their products neither overflow nor cancel.
type scale struct {
	centre float64
	unit   float64 // 0 until a value differs from the centre
}

// unitOf returns a power of two near a size, by which values can be divided without rounding. That of 0 is 0.
func unitOf(size float64) float64 {
	if size == 0 {
		return 0
	}
	return math.Ldexp(1, math.Ilogb(size))
}

// scales has one for each value of a function.
type scales []scale

// centredOn returns scales about the means of the columns of Y.
func centredOn(ctx context.Context, Y *mat.Dense, weights []float64) (scales, error) {
	s := make(scales, Y.RawMatrix().Cols)
	return s, eachColumn(ctx, Y, nil, func(k int, y []float64) { s[k].centre, _ = meanAndDeviation(y, weights) })
}

// apply sets Z to the scaled distances of the values Y from the centres, times a factor for each row.
func (s scales) apply(Z, Y *mat.Dense, factors []float64) {
	for k := range s {
		if s[k].unit != 0 {
			continue
		}
		largest := 0.0
		for i, factor := range factors {
			largest = max(largest, math.Abs(Y.At(i, k)-s[k].centre)*factor)
		}
		s[k].unit = unitOf(largest)
	}
	for i, factor := range factors {
		z, y := Z.RawRowView(i), Y.RawRowView(i)
		for k, to := range s {
			z[k] = (y[k] - to.centre) * factor
			if to.unit != 0 {
				z[k] /= to.unit
			}
		}
	}
}

// newProducts returns rows of sums of products: one for each output, or for each pair of latent values.
func (s *Study) newProducts(rows int) (*mat.Dense, error) {
	columns := s.width
	if s.reduction != nil {
		columns = s.width * (s.width + 1) / 2
	}
	if err := limit.Check(8*float64(rows)*float64(columns), "summing over %d outputs", s.outputs()); err != nil {
		return nil, err
	}
	return mat.NewDense(rows, columns, nil), nil
}

// addProducts adds those of U and V, which have a row for each point, to a row of sums.
func (s *Study) addProducts(sums []float64, U, V *mat.Dense) {
	switch {
	case s.width == 1:
		sums[0] += simd.Dot(U.RawMatrix().Data, V.RawMatrix().Data)
	case s.reduction == nil:
		for i := range U.RawMatrix().Rows {
			simd.MulAdd(sums, U.RawRowView(i), V.RawRowView(i))
		}
	default:
		var P mat.Dense
		P.Mul(U.T(), V)
		pair := 0
		for i := range s.width {
			for j := range i {
				sums[pair+j] += P.At(i, j) + P.At(j, i)
			}
			sums[pair+i] += P.At(i, i)
			pair += i + 1
		}
	}
}

// A reading holds the sums of some consecutive outputs, a column for each, in the units of their scales.
type reading struct {
	first  int
	scales scales
	sums   *mat.Dense
}

// read turns sums of products of values with the given scales into those of the outputs. It passes them to visit in
// order, a few at a time.
func (s *Study) read(ctx context.Context, sums *mat.Dense, of scales, visit func(reading) error) error {
	const size = 256 // outputs at a time
	if s.reduction == nil {
		return visit(reading{0, of, sums})
	}
	rows, pairs := sums.Dims()
	var b, products, out mat.Dense
	for first := 0; first < s.outputs(); first += size {
		if err := ctx.Err(); err != nil {
			return err
		}
		count := min(size, s.outputs()-first)
		if b.RawMatrix().Cols != count {
			b = *mat.NewDense(s.width, count, nil)
			products = *mat.NewDense(pairs, count, nil)
			out = *mat.NewDense(rows, count, nil)
		}
		own := s.reduction.rescale(&b, first, of)
		pair := 0
		for i := range s.width {
			for j := range i + 1 {
				simd.Mul(products.RawRowView(pair), b.RawRowView(i), b.RawRowView(j))
				pair++
			}
		}
		out.Mul(sums, &products)
		if err := visit(reading{first, own, &out}); err != nil {
			return err
		}
	}
	return nil
}

// rescale returns scales for the outputs from first on, and fills b with the basis that leads from the latent scales
// to those.
func (r *reduction) rescale(b *mat.Dense, first int, latent scales) scales {
	own := make(scales, b.RawMatrix().Cols)
	for i, from := range latent {
		for k, weight := range r.basis.RawRowView(i)[first:][:len(own)] {
			own[k].centre += weight * from.centre
			own[k].unit = max(own[k].unit, math.Abs(weight*from.unit))
		}
	}
	for k := range own {
		own[k].centre += r.centre[first+k]
	}
	b.Zero()
	for i, from := range latent {
		for k, weight := range r.basis.RawRowView(i)[first:][:len(own)] {
			if own[k].unit != 0 {
				b.Set(i, k, weight*from.unit/own[k].unit)
			}
		}
	}
	return own
}

// rootsOf returns the square roots of the weights of so many points, which are all 1 if nil.
func rootsOf(weights []float64, points int) []float64 {
	roots := make([]float64, points)
	if weights == nil {
		simd.Fill(roots, 1)
	} else {
		simd.Sqrt(roots, weights)
	}
	return roots
}
