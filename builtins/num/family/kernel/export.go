package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
)

// A nearly noiseless process has huge coefficients that cancel, so a change in the last bit of each kernel shows from
// about the seventh digit of the value. No other way to compute it, however accurate, then agrees with Eval to ten. So
// the export follows Eval step by step, and for such a machine it also rounds as Eval does, which is slower.

// Export implements model.Model.
func (m *Machine) Export(x *ops.Node) *ops.Node {
	return m.export(x, arithmetic{fused: m.magnifiesRounding()})
}

// magnifiesRounding reports whether plain arithmetic might miss the machine's values by 1e-10 of their size.
func (m *Machine) magnifiesRounding() bool {
	const probes = model.Probes
	n, d := m.Centres.Dims()
	X := mat.NewDense(probes, d, nil)
	for i := range probes {
		between := X.RawRowView(i)
		floats.AddScaled(between, 0.75, m.Centres.RawRowView(i*n/probes))
		floats.AddScaled(between, 0.25, m.Centres.RawRowView((i*n/probes+1+i)%n))
	}
	return model.Strays(m.export(ops.Input(d), arithmetic{}), m, X)
}

func (m *Machine) export(x *ops.Node, a arithmetic) *ops.Node {
	n, d := m.Centres.Dims()
	centres := m.scaled(m.Centres)
	padded, operands := m.operands(centres, n), mat.NewDense(d+2, n, nil)
	for j := range d + 2 {
		operands.SetRow(j, padded.Row(j, n))
	}
	t := x.With(ops.Sub, m.Origin...).With(ops.Div, m.Lengths...).Noted("The point, in units of the kernel's lengths")
	z := a.times(ops.Concat(t, a.squaredNorm(t), x.Fill(1)), operands, nil)
	var values, slopes *ops.Node
	if m.Kind == Polynomial {
		values = z
		if m.Degree == 0 {
			values = z.With(ops.Pow, 0)
		}
		for range m.Degree - 1 {
			values = values.Combine(ops.Mul, z)
		}
	} else {
		values, slopes = a.radial(m.Kind, z.Noted("The squared distance to the centre"))
	}
	y := a.times(values, m.Coefficients, nil).Noted("A sum over %d centres, with the kernel %s", n, m.Kind)
	if m.Derivatives() > 0 {
		var inputs, at []int
		var offsets []float64
		for _, o := range m.derivatives.observed {
			inputs, at = append(inputs, o.input), append(at, o.centre)
			offsets = append(offsets, -centres.Row(o.input, n)[o.centre])
		}
		slope := slopes.Columns(at...)
		covariances := a.mulAdd(t.Columns(inputs...), slope, slope.With(ops.Mul, offsets...))
		coefficients := mat.NewDense(len(at), 1, m.derivatives.coefficients)
		y = a.times(covariances, coefficients, y).Noted("The terms of %d observed derivatives", len(at))
	}
	return y.With(ops.Add, m.Mean...)
}

// An arithmetic is plain, or fused: with the very roundings of package simd.
type arithmetic struct{ fused bool }

func (a arithmetic) mulAdd(x, y, z *ops.Node) *ops.Node {
	if a.fused {
		return x.MulAdd(y, z)
	}
	return x.Combine(ops.Mul, y).Combine(ops.Add, z)
}

// times returns the product of x and a matrix, added to start unless that is nil.
func (a arithmetic) times(x *ops.Node, matrix *mat.Dense, start *ops.Node) *ops.Node {
	switch {
	case a.fused:
		return x.TimesFused(matrix, start)
	case start != nil:
		return start.Combine(ops.Add, x.Times(matrix))
	}
	return x.Times(matrix)
}

func (a arithmetic) squaredNorm(t *ops.Node) *ops.Node {
	if !a.fused {
		return t.Combine(ops.Mul, t).Sum()
	}
	sum := ops.Constant(0)
	for j := range t.Width {
		sum = t.Columns(j).MulAdd(t.Columns(j), sum)
	}
	return sum
}

// radial returns a kernel and -2 times its derivative, given r^2.
func (a arithmetic) radial(k Kind, square *ops.Node) (value, slope *ops.Node) {
	if k == Gaussian {
		value = a.decay(square.With(ops.Mul, 0.5))
		return value, value
	}
	square = square.Apply(ops.Abs).With(ops.Mul, k.Roughness())
	s := square.Apply(ops.Sqrt)
	e := a.decay(s)
	first := a.mulAdd(s, e, e)
	if k == Matern32 {
		return first, e.With(ops.Mul, 3)
	}
	return a.mulAdd(square.With(ops.Mul, 1.0/3), e, first), first.With(ops.Mul, 5.0/3)
}

// decay returns exp(-s).
func (a arithmetic) decay(s *ops.Node) *ops.Node {
	if !a.fused {
		return s.Apply(ops.Neg).Apply(ops.Exp)
	}
	const (
		farthest = 700             // beyond which the result would soon be subnormal
		rounder  = 0x1.8p52 + 1023 // a sum with it has no fraction
		ln2      = 0x1.62e42fefa39efp-1
		ln2Rest  = 0x1.abc9e3b39803fp-56
		degree   = 13
	)
	x := s.With(ops.Min, farthest).Apply(ops.Neg)
	k := x.MulAdd(ops.Constant(math.Log2E), ops.Constant(rounder)).With(ops.Sub, rounder)
	k.Noted("An exponential as 2^k exp(r), spelt out to round as Ersatz does: this model's sum magnifies rounding")
	r := k.MulAdd(ops.Constant(-ln2Rest), k.MulAdd(ops.Constant(-ln2), x))
	series := ops.Constant(1 / math.Gamma(degree+1))
	for power := degree - 1; power >= 2; power-- {
		series = series.MulAdd(r, ops.Constant(1/math.Gamma(float64(power+1))))
	}
	scale := ops.Constant(2).Combine(ops.Pow, k)
	return scale.MulAdd(series.Combine(ops.Mul, r).MulAdd(r, r), scale)
}
