package failure

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A component is a normal distribution of the scores, with its own standard deviations along a few axes.
type component struct {
	share  float64
	frame  *mat.Dense // the mean in its first row, and orthonormal axes in the others
	along  []float64  // the standard deviation along each axis
	across float64    // and in every other direction
}

// A mixture is a distribution from which to draw for importance sampling. Its shares sum to 1.
type mixture []component

// centred returns equal parts about the origin, with the given standard deviations.
func centred(d int, scales ...float64) (m mixture) {
	for _, scale := range scales {
		m = append(m, component{share: 1 / float64(len(scales)), frame: mat.NewDense(1, d, nil), across: scale})
	}
	return m
}

// with returns the mixture in which another has a share. Either may be empty.
func (m mixture) with(other mixture, share float64) mixture {
	if m == nil || other == nil {
		return slices.Concat(m, other)
	}
	joined := slices.Concat(m, other)
	for k := range joined {
		if k < len(m) {
			joined[k].share *= 1 - share
		} else {
			joined[k].share *= share
		}
	}
	return joined
}

// draw returns a scrambled Sobol sample, whose first coordinate picks the component.
func (m mixture) draw(ctx context.Context, rng *rand.Rand, count int) (*mat.Dense, error) {
	const block = 512
	d := m[0].frame.RawMatrix().Cols
	sequence, err := sample.NewSobol(d+1, rng)
	if err != nil {
		return nil, err
	}
	U, Z := mat.NewDense(count, d+1, nil), mat.NewDense(count, d, nil)
	if err := sequence.From(0)(ctx, U); err != nil {
		return nil, err
	}
	par.Ranges(count, block, func(lo, hi int) {
		normal := make([]float64, d)
		for i := lo; i < hi; i++ {
			u := U.RawRowView(i)
			for j := range normal {
				normal[j] = Index(u[j+1])
			}
			m.pick(u[0]).place(Z.RawRowView(i), normal)
		}
	})
	return Z, nil
}

func (m mixture) pick(u float64) *component {
	k := 0
	for ; k < len(m)-1 && u >= m[k].share; k++ {
		u -= m[k].share
	}
	return &m[k]
}

// place sets z to the point of the component that has some standard normal scores.
func (c *component) place(z, normal []float64) {
	for j, mean := range c.frame.RawRowView(0) {
		z[j] = mean + c.across*normal[j]
	}
	for r, std := range c.along {
		axis := c.frame.RawRowView(1 + r)
		simd.Axpy(z, axis, (std-c.across)*simd.Dot(axis, normal))
	}
}

// ratios returns the standard normal density over the mixture's at the rows of Z.
func (m mixture) ratios(Z *mat.Dense) []float64 {
	const greatestExponent = 600 // beyond which the ratio is as good as 0
	count, d := Z.Dims()
	columns := mat.DenseCopyOf(Z.T())
	squares, total, exponents := make([]float64, count), make([]float64, count), make([]float64, count)
	for j := range d {
		simd.MulAdd(squares, columns.RawRowView(j), columns.RawRowView(j))
	}
	terms := make([]float64, count)
	ceiling := slices.Repeat([]float64{greatestExponent}, count)
	floor := slices.Repeat([]float64{-greatestExponent}, count)
	var products mat.Dense
	for k, c := range m {
		if k == 0 || c.frame != m[k-1].frame {
			products.Reset()
			products.Mul(c.frame, columns)
		}
		mean, precision := c.frame.RawRowView(0), 1/(c.across*c.across)
		constant := math.Log(c.share) - float64(d)*math.Log(c.across) - precision*simd.Dot(mean, mean)/2
		for _, std := range c.along {
			constant -= math.Log(std / c.across)
		}
		simd.Fill(exponents, constant)
		simd.Axpy(exponents, squares, (1-precision)/2)
		simd.Axpy(exponents, products.RawRowView(0), precision)
		for r, std := range c.along {
			centre := simd.Dot(mean, c.frame.RawRowView(1+r))
			extra := (1/(std*std) - precision) / 2
			simd.Fill(terms, centre)
			simd.Sub(terms, terms, products.RawRowView(1+r))
			simd.Mul(terms, terms, terms)
			simd.Axpy(exponents, terms, -extra)
		}
		simd.Min(exponents, exponents, ceiling)
		simd.Max(exponents, exponents, floor)
		simd.Exp(terms, exponents)
		simd.Add(total, total, terms)
	}
	for i := range total {
		total[i] = 1 / total[i]
	}
	return total
}

// weighted is points, with the probability that each stands for.
type weighted struct {
	points  [][]float64
	weights []float64
}

func evenly(points [][]float64) weighted {
	return weighted{points, slices.Repeat([]float64{1}, len(points))}
}

func (w weighted) total() float64 { return simd.Sum(w.weights) }

// effective returns the number of points of equal weight that they are worth.
func (w weighted) effective() float64 {
	total, squares := w.total(), 0.0
	if total == 0 {
		return 0
	}
	for _, weight := range w.weights {
		squares += (weight / total) * (weight / total)
	}
	return 1 / squares
}

func (w weighted) join(other weighted) weighted {
	return weighted{append(w.points, other.points...), append(w.weights, other.weights...)}
}

// scaled returns the points with their weights times a factor.
func (w weighted) scaled(factor float64) weighted {
	weights := make([]float64, len(w.weights))
	simd.Scale(weights, w.weights, factor)
	return weighted{w.points, weights}
}

// failures draws so many points, and returns those that fail.
func (m mixture) failures(ctx context.Context, s searcher, count int) (weighted, error) {
	Z, err := m.draw(ctx, s.rng, count)
	if err != nil {
		return weighted{}, err
	}
	margins, err := s.margin(ctx, Z)
	return m.weigh(rowsOf(Z, atMost(margins, belowZero)), count), err
}

// weigh returns some of so many draws with their weights.
func (m mixture) weigh(points [][]float64, draws int) weighted {
	if points == nil {
		return weighted{}
	}
	return weighted{points, m.ratios(costly.Matrix(points))}.scaled(1 / float64(draws))
}
