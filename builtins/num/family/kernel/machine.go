// Package kernel has the linear estimators: kernel ridge regression and Gaussian processes.
package kernel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// A Kind is a family of kernels.
type Kind string

// The kinds, in terms of the distance r between two scaled points x and c.
const (
	Gaussian   Kind = "gaussian"   // exp(-r^2 / 2)
	Matern52   Kind = "matern52"   // (1 + s + s^2 / 3) exp(-s), with s = sqrt(5) r
	Matern32   Kind = "matern32"   // (1 + s) exp(-s), with s = sqrt(3) r
	Polynomial Kind = "polynomial" // (1 + x.c)^degree
)

// MaxDegree is the highest degree of a polynomial kernel.
const MaxDegree = 100

// A Kernel is a kind, on points whose inputs are scaled as (x - Origin) / Lengths.
type Kernel struct {
	Kind            Kind
	Degree          int
	Origin, Lengths []float64
}

// A Machine is Mean plus a combination of kernels, one at each centre.
type Machine struct {
	Kernel
	Centres      *mat.Dense
	Coefficients *mat.Dense // a row per centre and a column per output
	Mean         []float64
	// Penalty was added to the diagonal of the kernel matrix. In a Gaussian process, the signal of each
	// output has the variance in Variances, and its noise Penalty times that.
	Penalty   float64
	Variances []float64
	Projected bool // the centres are only some of the samples that it was fitted to

	derivatives *derivatives // nil unless it is gradient-enhanced
	factors     model.Lazy[*linalg.Cholesky]
}

// Check returns an error if the machine's parts do not belong together.
func (m *Machine) Check() error {
	n, d := m.Centres.Dims()
	rows, k := m.Coefficients.Dims()
	known := m.Kind == Polynomial || slices.Contains(ProcessKinds, m.Kind)
	if !known || m.Degree < 0 || m.Degree > MaxDegree {
		return fmt.Errorf("there is no kernel %q of degree %d", m.Kind, m.Degree)
	}
	if rows != n || len(m.Origin) != d || len(m.Lengths) != d || len(m.Mean) != k ||
		m.Variances != nil && len(m.Variances) != k {
		return errors.New("the parts of the kernel model differ in size")
	}
	return nil
}

// Dims implements model.Model.
func (m *Machine) Dims() (inputs, outputs int) { return len(m.Lengths), len(m.Mean) }

// scaled returns the scaled points with a row per input, and then a row of squared norms and one of ones.
func (k Kernel) scaled(X *mat.Dense) simd.Matrix[float64] {
	n, d := X.Dims()
	t := linalg.Padded(d+2, n)
	linalg.ViewOf(X).T().CopyTo(t, 1)
	for j := range d {
		row := t.Row(j, n)
		for i, x := range row {
			row[i] = (x - k.Origin[j]) / k.Lengths[j]
		}
		simd.MulAdd(t.Row(d, n), row, row)
	}
	simd.Fill(t.Row(d+1, n), 1)
	return t
}

// operands returns, for n scaled centres, the matrix whose product with scaled points gives r^2 or 1 + x.c.
func (k Kernel) operands(centres simd.Matrix[float64], n int) simd.Matrix[float64] {
	d := len(k.Lengths)
	f := linalg.Padded(d+2, n)
	if k.Kind == Polynomial {
		copy(f.Data, centres.Data)
		clear(f.Row(d, n))
		return f
	}
	simd.Scale(f.Data, centres.Data, -2)
	copy(f.Row(d, n), centres.Row(d+1, n))
	copy(f.Row(d+1, n), centres.Row(d, n))
	return f
}

// fill sets the given rows of values to the kernel of each centre at n scaled points. If slopes has room,
// it gets -2 times the derivative by r^2, or for a polynomial the derivative by x.c.
func (k Kernel) fill(values, slopes, factors, points simd.Matrix[float64], rows []int32, n int) {
	p := simd.Product[float64]{
		A: factors.Data, RowStride: 1, ColStride: factors.Stride, B: points, C: values,
		Terms: simd.All(len(k.Lengths) + 2), N: simd.Pad[float64](n),
	}
	space := linalg.Borrow[float64](n)
	defer space.Return()
	apply := k.function()
	for p.Rows = range slices.Chunk(rows, 6) {
		p.Run()
		for _, i := range p.Rows {
			slope := space.Data[:n]
			if slopes.Data != nil {
				slope = slopes.Row(int(i), n)
			}
			apply(values.Row(int(i), n), slope)
		}
	}
}

// function returns that which replaces z, which is r^2 or 1 + x.c, by the kernel, and sets its slope.
func (k Kernel) function() func(z, slope []float64) {
	switch k.Kind {
	case Gaussian:
		return simd.Gaussian[float64]
	case Matern32:
		return simd.Matern32[float64]
	case Matern52:
		return simd.Matern52[float64]
	}
	var base []float64
	return func(z, slope []float64) {
		base = append(base[:0], z...)
		simd.Fill(z, 1)
		clear(slope)
		for power := range k.Degree {
			simd.Scale(slope, z, float64(power+1))
			simd.Mul(z, z, base)
		}
	}
}

// Roughness returns s^2 / r^2 of a Matérn kernel.
func (k Kind) Roughness() float64 {
	switch k {
	case Matern52:
		return 5
	case Matern32:
		return 3
	}
	return 0
}

// gram sets the upper triangle of values to the kernel matrix of n scaled points, and slopes as fill does.
func (k Kernel) gram(values, slopes, points simd.Matrix[float64], n int) {
	const height = 48
	factors := k.operands(points, n)
	par.For(par.Count(n, height), func(block int) {
		lo, part := block*height, slopes
		if slopes.Data != nil {
			part = slopes.From(0, lo)
		}
		k.fill(values.From(0, lo), part, factors, points.From(0, lo), simd.All(min(n, lo+height))[lo:], n-lo)
	})
	for i := 0; i < n && k.Kind != Polynomial; i++ {
		values.Data[i*(values.Stride+1)] = 1 // exactly
	}
}

// A block is the kernels at some points, with a row per centre. The values have a further one for each derivative.
type block struct {
	values, slopes, points simd.Matrix[float64]
	first, n               int
}

// overBlocks gives use each block of the rows of X, in parallel.
func (m *Machine) overBlocks(ctx context.Context, X *mat.Dense, withSlopes bool, use func(b block)) error {
	rows, d := X.Dims()
	if d != len(m.Lengths) {
		return fmt.Errorf("the model takes %d inputs but the points have %d columns", len(m.Lengths), d)
	}
	width := max(1, min(64, rows))
	centres := m.Centres.RawMatrix().Rows
	factors, task := m.operands(m.scaled(m.Centres), centres), work.Start(ctx, "kernels", rows)
	defer task.End()
	complete := func(*block) {}
	if m.derivatives != nil {
		complete, withSlopes = m.withDerivatives(), true
	}
	par.Workers(par.Count(rows, width), func() func(int) {
		b := block{values: linalg.Padded(centres+m.Derivatives(), width)}
		if withSlopes {
			b.slopes = linalg.Padded(centres, width)
		}
		return func(i int) {
			b.first, b.n = i*width, min(width, rows-i*width)
			if ctx.Err() == nil {
				b.points = m.scaled(model.Rows(X, b.first, b.first+b.n))
				m.fill(b.values, b.slopes, factors, b.points, simd.All(centres), b.n)
				complete(&b)
				use(b)
				task.Add(b.n)
			}
		}
	})
	return ctx.Err()
}

// combine returns, for each column of weights, its combination of the rows of a.
func combine(weights *mat.Dense, a simd.Matrix[float64], n int) simd.Matrix[float64] {
	w := weights.RawMatrix()
	p := simd.Product[float64]{
		A: w.Data, RowStride: 1, ColStride: w.Stride, B: a, C: linalg.Padded(w.Cols, n),
		Rows: simd.All(w.Cols), Terms: simd.All(w.Rows), N: simd.Pad[float64](n),
	}
	p.Run()
	return p.C
}

// Eval implements model.Model.
func (m *Machine) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	Y := mat.NewDense(X.RawMatrix().Rows, len(m.Mean), nil)
	coefficients := m.Coefficients
	if m.derivatives != nil {
		coefficients = model.Column(m.allCoefficients())
	}
	return Y, m.overBlocks(ctx, X, false, func(b block) {
		sums := combine(coefficients, b.values, b.n)
		for k, mean := range m.Mean {
			for i, sum := range sums.Row(k, b.n) {
				Y.Set(b.first+i, k, mean+sum)
			}
		}
	})
}

// Gradient implements model.Model.
func (m *Machine) Gradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	if m.derivatives != nil {
		return m.jointGradient(ctx, X)
	}
	n, d := m.Centres.Dims()
	centres, moments := m.scaled(m.Centres), mat.NewDense(n, len(m.Mean)*d, nil)
	moments.Apply(func(i, j int, _ float64) float64 {
		return m.Coefficients.At(i, j/d) * centres.Row(j%d, n)[i]
	}, moments)
	G := mat.NewDense(X.RawMatrix().Rows, len(m.Mean)*d, nil)
	return G, m.overBlocks(ctx, X, true, func(b block) {
		first, zeroth := combine(moments, b.slopes, b.n), combine(m.Coefficients, b.slopes, b.n)
		for j := range len(m.Mean) * d {
			for i, sum := range first.Row(j, b.n) {
				if m.Kind != Polynomial {
					sum -= zeroth.Row(j/d, b.n)[i] * b.points.Row(j%d, b.n)[i]
				}
				G.Set(b.first+i, j, sum/m.Lengths[j%d])
			}
		}
	})
}

// matrix returns the centres' kernel matrix, of which the upper triangle is set.
func (m *Machine) matrix() simd.Matrix[float64] {
	n := m.Centres.RawMatrix().Rows
	K := linalg.Padded(n, n)
	m.gram(K, simd.Matrix[float64]{}, m.scaled(m.Centres), n)
	return K
}

// factor returns the factors of that matrix with the penalty, which it raises if it must.
func (m *Machine) factor(ctx context.Context) (*linalg.Cholesky, float64) {
	if m.derivatives != nil {
		return m.factorJoint(ctx)
	}
	factors := linalg.NewCholesky(ctx, m.Centres.RawMatrix().Rows)
	return factors, factors.FactorAtLeast(m.matrix(), m.Penalty)
}

// solve sets the coefficients for values at the centres.
func (m *Machine) solve(ctx context.Context, Y *mat.Dense) error {
	factors, penalty := m.factor(ctx)
	return m.solveWith(ctx, factors, penalty, Y)
}

func (m *Machine) solveWith(ctx context.Context, factors *linalg.Cholesky, penalty float64, Y *mat.Dense) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.Penalty = penalty
	if math.IsInf(penalty, 0) {
		return errors.New("the kernel overflows at these points; scale them to about 1")
	}
	m.Coefficients = mat.NewDense(factors.N, len(m.Mean), nil)
	for k, mean := range m.Mean {
		y := centred(Y, k, mean)
		factors.Solve(y)
		m.Coefficients.SetCol(k, y)
	}
	return nil
}

func centred(Y *mat.Dense, k int, mean float64) []float64 {
	y := mat.Col(nil, k, Y)
	for i := range y {
		y[i] -= mean
	}
	return y
}
