package uq

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// Sobol returns for each output the first-order index of every input, then its total index, and under the runs' own
// distribution then its Shapley effect. They are NaN for a constant output.
func (s *Study) Sobol(ctx context.Context) (e Estimate, err error) {
	switch p := s.polynomial(); {
	case p != nil:
		e = exactIndices(p)
	case s.Law != nil:
		e, err = s.shapley(ctx)
	default:
		e, err = s.estimate(ctx, func(p proposal) (Estimate, error) { return s.saltelli(ctx, p) })
	}
	if err == nil {
		s.widenShares(e)
	}
	return e, err
}

// constant reports whether a deviation is no more than the rounding of the values. Shares of it mean nothing.
func constant(mean, deviation float64) bool { return deviation <= 1e-13*math.Abs(mean) }

// unitOf returns a power of two near a size, by which values can be divided without rounding.
func unitOf(size float64) float64 { return math.Ldexp(1, math.Ilogb(size)) }

func exactIndices(p *poly.Polynomial) Estimate {
	d := len(p.Domain)
	moments := exactMoments(p).Values
	e := zeros(p.Outputs(), 2*d)
	for k := range p.Outputs() {
		row := e.Values.RawRowView(k)
		deviation := moments.At(k, Deviation)
		if constant(moments.At(k, Mean), deviation) {
			simd.Fill(row, math.NaN())
			continue
		}
		unit := unitOf(deviation)
		variance := 0.0
		for t, nu := range p.Terms {
			if len(nu) == 0 {
				continue
			}
			c := p.Coefficients.At(t, k) / unit
			variance += c * c
			for _, factor := range nu {
				row[d+int(factor.Input)] += c * c
			}
			if len(nu) == 1 {
				row[nu[0].Input] += c * c
			}
		}
		for j := range row {
			row[j] /= variance
		}
	}
	return e
}

// A scale makes an output's values of order 1, so that their products neither overflow nor cancel.
type scale struct {
	centre float64
	unit   float64 // 0 until a value differs from the centre
}

// apply replaces values by their scaled distances from the centre, times the roots of their weights.
func (s *scale) apply(y, roots []float64) {
	floats.AddConst(-s.centre, y)
	simd.Mul(y, y, roots)
	if s.unit == 0 {
		largest := floats.Norm(y, math.Inf(1))
		if largest == 0 {
			return
		}
		s.unit = unitOf(largest)
	}
	for i := range y {
		y[i] /= s.unit
	}
}

// sums are those of one output over one replicate, with weights. a and b are its scaled values at two
// independent points, and c_j is that at the first with input j from the second.
type sums struct {
	weight, values, squares float64
	indices                 []float64 // of b (c_j - a) for each j, and then of (c_j - a)^2 / 2
}

// pickFreeze holds the sums of every output.
type pickFreeze struct {
	f model.Func
	proposal
	scales []scale
	sums   [quad.NumReplicates][]sums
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
	q.First = 256
	if s.doubts != nil {
		q.First = 32
	}
	task := work.Start(ctx, "Sobol indices", max(mostPoints, q.First*quad.NumReplicates*(d+2)))
	defer task.End()
	totals := &pickFreeze{f: s.f, proposal: p}
	visit := func(r int, U *mat.Dense) error {
		defer task.Add(U.RawMatrix().Rows * (d + 2))
		return totals.add(ctx, r, U)
	}
	for {
		if err := q.Double(ctx, visit); err != nil {
			return Estimate{}, err
		}
		e := over(len(totals.scales), q.Len()*(d+2), totals.indices)
		if s.sharesSettled(e, goal) || 2*e.Points > mostPoints || s.spent(e.Points) {
			return e, nil
		}
	}
}

// pairs returns the two points that each row of U stands for, and the weight of the pair.
func (s *pickFreeze) pairs(U *mat.Dense) (A, B *mat.Dense, weights []float64) {
	m, columns := U.Dims()
	A, weights = s.place(mat.DenseCopyOf(U.Slice(0, m, 0, columns/2)))
	B, others := s.place(mat.DenseCopyOf(U.Slice(0, m, columns/2, columns)))
	if weights == nil {
		return A, B, slices.Repeat([]float64{1}, m)
	}
	simd.Mul(weights, weights, others)
	return A, B, weights
}

// start chooses the centres from the first values.
func (s *pickFreeze) start(values [][]float64, weights []float64) {
	for _, y := range values {
		centre, _ := meanAndDeviation(y, weights)
		s.scales = append(s.scales, scale{centre: centre})
		for r := range s.sums {
			s.sums[r] = append(s.sums[r], sums{indices: make([]float64, 2*len(s.dom))})
		}
	}
}

// add takes in a block of points of one replicate.
func (s *pickFreeze) add(ctx context.Context, r int, U *mat.Dense) error {
	A, B, weights := s.pairs(U)
	roots := make([]float64, len(weights))
	simd.Sqrt(roots, weights)
	scaled := func(X *mat.Dense) ([][]float64, error) {
		values, err := columns(ctx, s.f, X, len(s.scales))
		if s.scales == nil {
			s.start(values, weights)
		}
		for k, y := range values {
			s.scales[k].apply(y, roots)
		}
		return values, err
	}
	a, err := scaled(A)
	if err != nil {
		return err
	}
	b, err := scaled(B)
	if err != nil {
		return err
	}
	for k := range a {
		total := &s.sums[r][k]
		total.weight += simd.Sum(weights)
		total.values += (simd.Dot(roots, a[k]) + simd.Dot(roots, b[k])) / 2
		total.squares += (simd.Dot(a[k], a[k]) + simd.Dot(b[k], b[k])) / 2
	}
	for j := range s.dom {
		own := mat.Col(nil, j, A)
		A.SetCol(j, mat.Col(nil, j, B))
		c, err := scaled(A)
		if err != nil {
			return err
		}
		A.SetCol(j, own)
		for k, change := range c {
			if s.shifts != nil {
				s.sums[r][k].indices[len(s.dom)+j] += lopsidedJansen(a[k], change)
			}
			simd.Sub(change, change, a[k])
			s.sums[r][k].indices[j] += simd.Dot(b[k], change)
			if s.shifts == nil {
				s.sums[r][k].indices[len(s.dom)+j] += simd.Dot(change, change) / 2
			}
		}
	}
	return nil
}

// lopsidedJansen returns the sum of (c - a)^2 a^2 / (a^2 + c^2). By symmetry its mean is that of Jansen's
// (c - a)^2 / 2, but it is large only where a is, which is where a shifted proposal has its points.
func lopsidedJansen(a, c []float64) float64 {
	sum := 0.0
	for i := range a {
		squares := a[i]*a[i] + c[i]*c[i]
		if squares > 0 {
			sum += (c[i] - a[i]) * (c[i] - a[i]) * (a[i] * a[i] / squares)
		}
	}
	return sum
}

// indices returns those of one output by one replicate.
func (s *pickFreeze) indices(r, k int) []float64 {
	total := s.sums[r][k]
	mean := total.values / total.weight
	variance := max(0, total.squares/total.weight-mean*mean)
	if constant(s.scales[k].centre, s.scales[k].unit*math.Sqrt(variance)) {
		variance = math.NaN()
	}
	return floats.ScaleTo(make([]float64, len(total.indices)), 1/total.weight/variance, total.indices)
}
