package poly

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/ortho"
	"ersatz/builtins/num/simd"
)

// A Sequence names the polynomials that a basis has in one input.
type Sequence string

// The families.
const (
	Legendre  Sequence = "legendre"
	Chebyshev Sequence = "chebyshev"
	Hermite   Sequence = "hermite"
	// Own is whichever other polynomials are orthonormal for the input's distribution.
	Own Sequence = "own"
)

var classical = map[Sequence]ortho.Family{
	Legendre: ortho.Legendre{}, Chebyshev: ortho.Chebyshev{}, Hermite: ortho.Hermite{},
}

// SequenceOf returns the family that is orthonormal in the input's standard coordinate.
func SequenceOf(in dist.Marginal) Sequence {
	for name, polynomials := range classical {
		if in.Polynomials() == polynomials {
			return name
		}
	}
	return Own
}

// A Basis is a set of products of orthonormal polynomials in the standard coordinates of a domain.
type Basis struct {
	Set
	Domain    dist.Joint
	Sequences []Sequence // by input
}

// NewBasis returns the basis with the given family in every input, or with each input's own if family is
// empty. A nil domain leaves the coordinates as they are.
func NewBasis(set Set, dom dist.Joint, family Sequence) (Basis, error) {
	if family != "" && classical[family] == nil {
		return Basis{}, fmt.Errorf(`basis must be "legendre", "chebyshev" or "hermite", got %q`, family)
	}
	if dom == nil && family == Hermite {
		dom = slices.Repeat(dist.Joint{dist.Normal{Std: 1}}, set.Inputs)
	} else if dom == nil {
		dom = dist.Cube(set.Inputs)
	}
	if len(dom) != set.Inputs {
		return Basis{}, fmt.Errorf("the index set has %d inputs but the domain has %d", set.Inputs, len(dom))
	}
	b := Basis{set, dom, slices.Repeat([]Sequence{family}, set.Inputs)}
	if family == "" {
		for j, in := range dom {
			b.Sequences[j] = SequenceOf(in)
		}
	}
	return b, b.Check()
}

// Check returns an error if the basis is malformed, as one from a file may be.
func (b Basis) Check() error {
	unknown := func(f Sequence) bool { return f != Own && classical[f] == nil }
	if len(b.Sequences) != b.Inputs || len(b.Domain) != b.Inputs || slices.ContainsFunc(b.Sequences, unknown) {
		return errors.New("each input needs a known family of polynomials")
	}
	degrees := make([]int32, b.Inputs)
	for _, nu := range b.Terms {
		previous := int32(-1)
		for _, f := range nu {
			if f.Input <= previous || int(f.Input) >= b.Inputs || f.Degree < 1 || f.Degree > MaxDegree {
				return fmt.Errorf("a term has degree %d in input %d, which is out of range or of order",
					f.Degree, f.Input)
			}
			previous = f.Input
			degrees[f.Input] = max(degrees[f.Input], f.Degree)
		}
	}
	bytes := 0.0
	for j, degree := range degrees {
		if count := dist.Count(b.Domain[j]); b.Sequences[j] == Own && count > 0 && int(degree) >= count {
			return fmt.Errorf("input %d has only %d values, so its degree can be at most %d, but a term has degree %d",
				j, count, count-1, degree)
		}
		if highest := ortho.HighestDegree(b.polynomials(j)); int(degree) > highest {
			return fmt.Errorf("the polynomials of input %d, which is %s, go up to degree %d, but a term has degree %d",
				j, b.Domain[j].Spec(), highest, degree)
		}
		bytes += 8 * maxSpan * float64(degree) // a table has a row for each
	}
	return errors.Join(b.Domain.Check(), limit.Check(bytes, "evaluating these degrees"))
}

// polynomials returns those of input j.
func (b Basis) polynomials(j int) ortho.Family {
	if b.Sequences[j] == Own {
		return b.Domain[j].Polynomials()
	}
	return classical[b.Sequences[j]]
}

// step returns the coefficients of psi_(k+1) = (slope t + shift) psi_k + carry psi_(k-1) in input j.
func (b Basis) step(j, k int) step {
	centre, coupling := b.polynomials(j).Recurrence(k)
	_, next := b.polynomials(j).Recurrence(k + 1)
	return step{slope: 1 / next, shift: -centre / next, carry: -coupling / next}
}

type step struct{ slope, shift, carry float64 }

// Orthonormal reports whether the basis is orthonormal under its domain's distribution.
func (b Basis) Orthonormal() bool {
	isOwn := func(f Sequence, in dist.Marginal) bool { return f == SequenceOf(in) }
	return slices.EqualFunc(b.Sequences, b.Domain, isOwn)
}

// Weights returns each polynomial's largest magnitude, the weights of equation 9. Sequences other than
// Legendre's and Chebyshev's may be unbounded, and get Legendre's.
func (b Basis) Weights() []float64 {
	weights := make([]float64, b.Len())
	for t, nu := range b.Terms {
		square := 1.0
		for _, f := range nu {
			if b.Sequences[f.Input] == Chebyshev {
				square *= 2
			} else {
				square *= float64(2*f.Degree + 1)
			}
		}
		weights[t] = math.Sqrt(square)
	}
	return weights
}

func (b Basis) checkPoints(X *mat.Dense) error {
	if _, d := X.Dims(); d != b.Inputs {
		return fmt.Errorf("the polynomials have %d inputs but the points have %d columns", b.Inputs, d)
	}
	return b.Domain.CheckPoints(X)
}

// Matrix returns the values of the polynomials at the rows of X, times scale, with a column per term.
func (b Basis) Matrix(ctx context.Context, X *mat.Dense, scale float64) (*l1.Matrix, error) {
	return b.tallMatrix(ctx, X, X.RawMatrix().Rows, scale)
}

// tallMatrix is Matrix with zeros below, to make so many rows.
func (b Basis) tallMatrix(ctx context.Context, X *mat.Dense, rows int, scale float64) (*l1.Matrix, error) {
	if err := b.checkPoints(X); err != nil {
		return nil, err
	}
	a, err := l1.NewMatrix(rows, b.Len())
	if err != nil {
		return nil, err
	}
	return a, newPlan(b, simd.All(b.Len())).run(ctx, X, func(t *table, lo int) {
		simd.Fill(t.root(), scale)
		t.groups(func(prefix []float64, members []member) {
			for _, m := range members {
				simd.Mul(a.Columns.From(int(m.term), lo).Data[:t.n], prefix, t.row(m.row))
			}
		})
	})
}
