package uq

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// Sobol returns for each output the first-order index of every input, then its total index, and if it is
// Dependent then its Shapley effect. They are NaN for a constant output, which is left out of their aggregate.
func (s *Study) Sobol(ctx context.Context) (e Estimate, err error) {
	if err := s.measure(ctx); err != nil {
		return Estimate{}, err
	}
	switch p := s.polynomial(); {
	case p != nil:
		e, err = s.exactIndices(ctx, p)
	case s.Law != nil:
		e, err = s.shapley(ctx, s.Law)
	case s.given.Copula != nil:
		e, err = s.reachingTails(ctx, func(p proposal) (Estimate, error) {
			if p.shifts != nil {
				return Estimate{}, errUnweighted
			}
			return s.shapley(ctx, region.LawOf(s.given))
		})
	default:
		e, err = s.estimate(ctx, func(p proposal) (Estimate, error) { return s.saltelli(ctx, p) })
	}
	if err == nil {
		s.widenShares(e)
	}
	return e, err
}

// errUnweighted declines a shifted proposal. Peaks that plain samples cannot reach then make the errors infinite.
var errUnweighted = errors.New("walks cannot be weighted")

// constant reports whether a deviation is no more than the rounding of the values. Shares of it mean nothing.
func constant(mean, deviation float64) bool { return deviation <= 1e-13*math.Abs(mean) }

// pickFreeze holds sums with weights. a and b are the scaled values at two independent points, and c_j is that at the
// first with input j from the second. The parts are the sums of b (c_j - a) for each j, and then of (c_j - a)^2 / 2.
type pickFreeze struct {
	*Study
	*parts
	from            proposal
	values, squares *mat.Dense // of a and b together, a row for each replicate
	space           []float64
}

// saltelli estimates Sobol indices by the formulas of Saltelli and of Jansen.
func (s *Study) saltelli(ctx context.Context, p proposal) (Estimate, error) {
	const (
		mostPoints = 1 << 22
		goal       = 1e-4 // the standard error to reach
	)
	d := len(p.dom)
	q, err := quad.NewReplicates(slices.Concat(p.source(), p.source()), 1)
	if err != nil {
		return Estimate{}, err
	}
	switch {
	case s.doubts != nil:
		q.First = 32
	case s.many():
		q.First = 64
	default:
		q.First = 256
	}
	f := &pickFreeze{Study: s, from: p}
	if f.parts, err = s.newParts(2*d, s.many()); err != nil {
		return Estimate{}, err
	}
	if f.squares, err = s.newProducts(quad.NumReplicates); err != nil {
		return Estimate{}, err
	}
	f.values = mat.NewDense(quad.NumReplicates, s.width, nil)
	most := s.affordable(mostPoints, s.width)
	task := work.Start(ctx, "Sobol indices", max(most, q.First*quad.NumReplicates*(d+2)))
	defer task.End()
	visit := func(r int, U *mat.Dense) error {
		return inBlocks(U, blockRows(s.width), func(block *mat.Dense) error {
			defer task.Add(block.RawMatrix().Rows * (d + 2))
			return f.add(ctx, r, block)
		})
	}
	return s.sampleShares(ctx, f.parts, goal, most, func() (int, error) {
		if err := q.Double(ctx, visit); err != nil {
			return 0, err
		}
		f.setWholes()
		return q.Len() * (d + 2), nil
	})
}

// pairs returns the two points that each row of U stands for, and the weight of the pair.
func (f *pickFreeze) pairs(U *mat.Dense) (A, B *mat.Dense, weights []float64) {
	m, columns := U.Dims()
	A, weights = f.from.place(mat.DenseCopyOf(U.Slice(0, m, 0, columns/2)))
	B, others := f.from.place(mat.DenseCopyOf(U.Slice(0, m, columns/2, columns)))
	if weights == nil {
		return A, B, slices.Repeat([]float64{1}, m)
	}
	simd.Mul(weights, weights, others)
	return A, B, weights
}

// blocks returns room for the values at so many points, which the next call takes back.
func (f *pickFreeze) blocks(points int) (a, b, c, change *mat.Dense) {
	size := points * f.width
	f.space = slices.Grow(f.space, 4*size)
	block := func(i int) *mat.Dense { return mat.NewDense(points, f.width, f.space[i*size:(i+1)*size]) }
	return block(0), block(1), block(2), block(3)
}

// add takes in a block of points of one replicate.
func (f *pickFreeze) add(ctx context.Context, r int, U *mat.Dense) error {
	A, B, weights := f.pairs(U)
	roots := rootsOf(weights, len(weights))
	scaled := func(Z, X *mat.Dense) error {
		Y, err := f.evaluate(ctx, X)
		if err == nil && f.scales == nil {
			f.scales, err = centredOn(ctx, Y, weights)
		}
		if err == nil {
			f.scales.apply(Z, Y, roots)
		}
		return err
	}
	a, b, c, change := f.blocks(len(roots))
	if err := scaled(a, A); err != nil {
		return err
	}
	if err := scaled(b, B); err != nil {
		return err
	}
	f.weights[r] += simd.Sum(weights)
	for _, Y := range []*mat.Dense{a, b} {
		f.addProducts(f.squares.RawRowView(r), Y, Y)
		for i, root := range roots {
			simd.Axpy(f.values.RawRowView(r), Y.RawRowView(i), root)
		}
	}
	changes := change.RawMatrix().Data
	for j := range f.dom {
		own := mat.Col(nil, j, A)
		A.SetCol(j, mat.Col(nil, j, B))
		if err := scaled(c, A); err != nil {
			return err
		}
		A.SetCol(j, own)
		simd.Sub(changes, c.RawMatrix().Data, a.RawMatrix().Data)
		f.addProducts(f.part(r, j), b, change)
		f.jansen(a.RawMatrix().Data, c.RawMatrix().Data, changes)
		f.addProducts(f.part(r, len(f.dom)+j), c, change)
	}
	return nil
}

// jansen replaces c by what multiplies the change c - a in a total index, which is half of that change.
//
// Under a shifted proposal it is (c - a) a^2 / (a^2 + c^2). By symmetry that gives the same mean, but it is large only
// where a is, which is where the proposal has its points. Latent values must share one factor, made of their norms.
func (f *pickFreeze) jansen(a, c, change []float64) {
	if f.from.shifts == nil {
		simd.Scale(c, change, 0.5)
		return
	}
	together := 1
	if f.reduction != nil {
		together = f.width
	}
	for lo := 0; lo < len(c); lo += together {
		var own, both float64
		for i := lo; i < lo+together; i++ {
			own += a[i] * a[i]
			both += a[i]*a[i] + c[i]*c[i]
		}
		if both == 0 {
			continue
		}
		for i := lo; i < lo+together; i++ {
			c[i] = change[i] * (own / both)
		}
	}
}

// setWholes sets the sums for the variance. About a mean m, that of (y - m)^2 is that of y^2 + m (m - 2 y).
func (f *pickFreeze) setWholes() {
	mean, rest := mat.NewDense(1, f.width, nil), mat.NewDense(1, f.width, nil)
	m := mean.RawRowView(0)
	if f.pooled {
		for r := range f.weights {
			simd.Axpy(m, f.values.RawRowView(r), 0.5/f.weights.sum())
		}
	}
	for r, weight := range f.weights {
		if !f.pooled {
			simd.Scale(m, f.values.RawRowView(r), 0.5/weight)
		}
		simd.Scale(rest.RawRowView(0), m, weight)
		simd.Axpy(rest.RawRowView(0), f.values.RawRowView(r), -1)
		simd.Scale(f.whole(r), f.squares.RawRowView(r), 0.5)
		f.addProducts(f.whole(r), mean, rest)
	}
}
