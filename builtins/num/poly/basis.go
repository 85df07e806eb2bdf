package poly

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/domain"
	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/simd"
)

// A Family is a sequence of polynomials that are orthonormal under some distribution.
type Family string

// The families, for the uniform, the arcsine and the standard normal distribution.
const (
	Legendre  Family = "legendre"
	Chebyshev Family = "chebyshev"
	Hermite   Family = "hermite"
)

// Families lists the families.
var Families = []Family{Legendre, Chebyshev, Hermite}

// FamilyOf returns the family that is orthonormal in the input's standard coordinate.
func FamilyOf(in domain.Input) Family {
	switch {
	case in.Kind == domain.Chebyshev:
		return Chebyshev
	case in.Bounded():
		return Legendre
	}
	return Hermite
}

// Coupling returns b_k of the recurrence t psi_k = b_(k+1) psi_(k+1) + b_k psi_(k-1).
func (f Family) Coupling(k int) float64 {
	n := float64(k)
	switch {
	case k == 0:
		return 0
	case f == Legendre:
		return n / math.Sqrt(4*n*n-1)
	case f == Hermite:
		return math.Sqrt(n)
	case k == 1:
		return math.Sqrt(0.5)
	}
	return 0.5
}

// A Basis is a set of products of orthonormal polynomials in the standard coordinates of a domain.
type Basis struct {
	Set
	Domain   domain.Domain
	Families []Family // by input
}

// NewBasis returns the basis with the given family in every input, or with each input's own if family is
// empty. A nil domain leaves the coordinates as they are.
func NewBasis(set Set, dom domain.Domain, family Family) (Basis, error) {
	if family != "" && !slices.Contains(Families, family) {
		return Basis{}, fmt.Errorf(`basis must be "legendre", "chebyshev" or "hermite", got %q`, family)
	}
	if dom == nil && family == Hermite {
		dom = slices.Repeat(domain.Domain{{Kind: domain.Normal, B: 1}}, set.Inputs)
	} else if dom == nil {
		dom = domain.Cube(set.Inputs)
	}
	if len(dom) != set.Inputs {
		return Basis{}, fmt.Errorf("the index set has %d inputs but the domain has %d", set.Inputs, len(dom))
	}
	b := Basis{set, dom, slices.Repeat([]Family{family}, set.Inputs)}
	for j := 0; family == "" && j < len(dom); j++ {
		b.Families[j] = FamilyOf(dom[j])
	}
	return b, b.Check()
}

// Check returns an error if the basis is malformed, as one from a file may be.
func (b Basis) Check() error {
	unknown := func(f Family) bool { return !slices.Contains(Families, f) }
	if len(b.Families) != b.Inputs || len(b.Domain) != b.Inputs || slices.ContainsFunc(b.Families, unknown) {
		return errors.New("each input needs a known family of polynomials")
	}
	degrees, rows := make([]int32, b.Inputs), 0.0
	for _, nu := range b.Terms {
		for i, f := range nu {
			if f.Input < 0 || int(f.Input) >= b.Inputs || f.Degree < 1 || f.Degree > MaxDegree || i > 0 && f.Input <= nu[i-1].Input {
				return fmt.Errorf("a term has degree %d in input %d, which is out of range or of order", f.Degree, f.Input)
			}
			rows, degrees[f.Input] = rows+float64(max(0, f.Degree-degrees[f.Input])), max(degrees[f.Input], f.Degree)
		}
	}
	return errors.Join(b.Domain.Check(), limit.Check(4096*rows, "evaluating these degrees"))
}

// Orthonormal reports whether the basis is orthonormal under its domain's distribution.
func (b Basis) Orthonormal() bool {
	return slices.EqualFunc(b.Families, b.Domain, func(f Family, in domain.Input) bool { return f == FamilyOf(in) })
}

// Weights returns each polynomial's largest magnitude, the weights of equation 9. Hermite polynomials
// are unbounded, and get Legendre's.
func (b Basis) Weights() []float64 {
	weights := make([]float64, b.Len())
	for t, nu := range b.Terms {
		square := 1.0
		for _, f := range nu {
			if b.Families[f.Input] == Chebyshev {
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
	if err := b.checkPoints(X); err != nil {
		return nil, err
	}
	a, err := l1.NewMatrix(X.RawMatrix().Rows, b.Len())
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
