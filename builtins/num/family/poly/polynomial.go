package poly

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// A Polynomial is a combination of a basis's terms.
type Polynomial struct {
	Basis
	Coefficients *mat.Dense // a row per term and a column per output; not to be changed
	plan         *plan      // over the terms that are not zero
}

// New returns the polynomial with the given coefficients, which it keeps.
func New(b Basis, coefficients *mat.Dense) (*Polynomial, error) {
	if n, _ := coefficients.Dims(); n != b.Len() {
		return nil, fmt.Errorf("the index set has %d terms but there are %d coefficients", b.Len(), n)
	}
	if err := linalg.CheckFinite("the vector of coefficients", coefficients); err != nil {
		return nil, err
	}
	p := &Polynomial{Basis: b, Coefficients: coefficients}
	p.plan = newPlan(b, p.Support())
	return p, nil
}

// Outputs returns the number of values at a point.
func (p *Polynomial) Outputs() int { return p.Coefficients.RawMatrix().Cols }

// Dims implements model.Model.
func (p *Polynomial) Dims() (inputs, outputs int) { return p.Inputs, p.Outputs() }

// Support returns the terms that are not zero.
func (p *Polynomial) Support() []int32 {
	var terms []int32
	for t := range p.Terms {
		if slices.ContainsFunc(p.Coefficients.RawRowView(t), func(c float64) bool { return c != 0 }) {
			terms = append(terms, int32(t))
		}
	}
	return terms
}

// Eval returns the values at the rows of X. Time grows with the terms that are not zero, and memory
// with neither them nor the points.
func (p *Polynomial) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	if err := p.checkPoints(X); err != nil {
		return nil, err
	}
	k := p.Outputs()
	c := linalg.Rows(p.Coefficients)
	y := make([]float64, X.RawMatrix().Rows*k)
	err := p.plan.run(ctx, X, func(t *table, lo int) {
		simd.Fill(t.root(), 1)
		total, sum := t.spare(0), t.spare(1)
		for output := range k {
			clear(total)
			t.groups(func(prefix []float64, members []member) {
				simd.Scale(sum, t.row(members[0].row), c.Data[int(members[0].term)*c.Stride+output])
				for _, m := range members[1:] {
					simd.Axpy(sum, t.row(m.row), c.Data[int(m.term)*c.Stride+output])
				}
				simd.MulAdd(total, prefix, sum)
			})
			for i, value := range total {
				y[(lo+i)*k+output] = value
			}
		}
	})
	return mat.NewDense(len(y)/k, k, y), err
}

// Gradient returns the derivatives at the rows of X. Those of output i fill columns i d to (i+1) d.
func (p *Polynomial) Gradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	if err := p.checkPoints(X); err != nil {
		return nil, err
	}
	d := p.Inputs
	terms := p.Support()
	G := mat.NewDense(X.RawMatrix().Rows, p.Outputs()*d, nil)
	return G, p.plan.run(ctx, X, func(t *table, lo int) {
		slopes := t.slopes()
		product := t.spare(0)
		sums := simd.Matrix[float64]{Data: make([]float64, p.Outputs()*d*t.n), Stride: t.n}
		for _, term := range terms {
			for _, f := range p.Terms[term] {
				t.partial(product, slopes, p.Terms[term], f)
				for output, c := range p.Coefficients.RawRowView(int(term)) {
					simd.Axpy(sums.Row(output*d+int(f.Input), t.n), product, c)
				}
			}
		}
		for j := range p.Outputs() * d {
			coordinate := p.Domain[j%d].Coordinate()
			for i := range t.n {
				G.Set(lo+i, j, sums.Data[j*t.n+i]*coordinate.Slope(X.At(lo+i, j%d)))
			}
		}
	})
}

// partial sets dst to the derivative of a term by the standard coordinate of one of its factors.
func (t *table) partial(dst []float64, slopes simd.Matrix[float64], nu Index, f Factor) {
	copy(dst, slopes.Row(int(t.rowOf(f)), t.n))
	for _, other := range nu {
		if other != f {
			simd.Mul(dst, dst, t.row(t.rowOf(other)))
		}
	}
}

// slopes returns the derivatives of the table's rows, by differentiating their recurrence.
func (t *table) slopes() simd.Matrix[float64] {
	slopes := simd.Matrix[float64]{Data: make([]float64, len(t.steps)*t.n), Stride: t.n}
	for j := range t.Inputs {
		older, old := int32(0), int32(0)
		first := t.first[j]
		for r := first; r < t.first[j+1]; r++ {
			// The row of degree 1 is affine in the coordinate, and stands in for it.
			s, linear := t.steps[r], t.steps[first]
			row := slopes.Row(int(r), t.n)
			ratio := s.slope / linear.slope
			inLinear := step{slope: ratio, shift: s.shift - ratio*linear.shift, carry: s.carry}
			inLinear.apply(row, t.row(first), slopes.Row(int(old), t.n), slopes.Row(int(older), t.n))
			simd.Axpy(row, t.row(old), s.slope)
			older, old = old, r
		}
	}
	return slopes
}

// Project returns the polynomial whose coefficients are the rule's integrals of f times each term of the
// set, in the basis that is orthonormal on the rule's domain.
func Project(ctx context.Context, f model.Func, set Set, rule *quad.Rule) (*Polynomial, error) {
	if set.Inputs != len(rule.Domain) {
		return nil, fmt.Errorf("the index set has %d inputs but the rule has %d", set.Inputs, len(rule.Domain))
	}
	if rule.Copula != nil {
		return nil, errors.New("the polynomials are orthonormal only for independent inputs, " +
			"so the rule must have no correlation")
	}
	b, err := NewBasis(set, rule.Domain, "")
	if err != nil {
		return nil, err
	}
	n := b.Len()
	p := newPlan(b, simd.All(n))
	task := work.Start(ctx, "projecting", len(rule.Weights))
	defer task.End()
	const mostSums = 1 << 22 // of one output, that a block's tables hold together
	size := p.span() * max(2, min(model.BlockRows(b.Inputs)/p.span(), mostSums/n))
	var total, parts []float64 // each table has sums of its own, so that their order is fixed
	for first := 0; first < len(rule.Weights); first += size {
		X := model.Rows(rule.Points, first, min(first+size, len(rule.Weights)))
		Y, err := model.Finite(ctx, "f", f, X)
		if err != nil {
			return nil, err
		}
		y := Y.RawMatrix()
		if total == nil {
			total = make([]float64, n*y.Cols)
			parts = make([]float64, size/p.span()*n*y.Cols)
		} else if len(total) != n*y.Cols {
			return nil, fmt.Errorf("f has %d outputs at some points and %d at others", len(total)/n, y.Cols)
		}
		err = p.run(ctx, X, func(t *table, lo int) {
			sums := parts[lo/p.span()*len(total):]
			root := t.root()
			for output := range y.Cols {
				for i := range root {
					root[i] = rule.Weights[first+lo+i] * y.Data[(lo+i)*y.Stride+output]
				}
				t.groups(func(prefix []float64, members []member) {
					for _, m := range members {
						sums[int(m.term)*y.Cols+output] = simd.Dot(prefix, t.row(m.row))
					}
				})
			}
		})
		if err != nil {
			return nil, err
		}
		for lo := 0; lo < y.Rows; lo += p.span() {
			simd.Add(total, total, parts[lo/p.span()*len(total):])
		}
		task.Add(y.Rows)
	}
	return New(b, mat.NewDense(n, len(total)/n, total))
}
