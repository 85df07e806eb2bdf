// Package poly approximates functions by orthonormal polynomials, as in sections 2.3 and 2.4 of Adcock
// and Dexter.
package poly

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"ersatz/builtins/num/dist"
)

// A Factor is a degree above zero in one input.
type Factor struct{ Input, Degree int32 }

// An Index is a multi-index, given by its non-zero degrees in order of input. In many dimensions nearly
// all degrees are zero.
type Index []Factor

// A Set is a list of different multi-indices.
type Set struct {
	Inputs int
	Terms  []Index
}

// Limits on an index set.
const (
	MaxTerms  = 5_000_000
	MaxDegree = 1_000_000
)

// Len returns the number of terms.
func (s Set) Len() int { return len(s.Terms) }

// Key returns a string that identifies the index.
func (nu Index) Key() string {
	key := make([]byte, 0, 6*len(nu))
	for _, f := range nu {
		key = append(key, byte(f.Input>>16), byte(f.Input>>8), byte(f.Input))
		key = append(key, byte(f.Degree>>16), byte(f.Degree>>8), byte(f.Degree))
	}
	return string(key)
}

// compare orders indices lexicographically.
func (nu Index) compare(other Index) int {
	return slices.CompareFunc(nu, other, func(f, g Factor) int {
		return cmp.Or(cmp.Compare(g.Input, f.Input), cmp.Compare(f.Degree, g.Degree))
	})
}

// NewSet returns the set whose n terms have the given degrees.
func NewSet(n, d int, degree func(term, input int) float64) (Set, error) {
	if n < 1 || n > MaxTerms || d < 1 || d > dist.MaxInputs {
		return Set{}, fmt.Errorf("an index set has 1 to %d terms in 1 to %d inputs, not %d in %d",
			MaxTerms, dist.MaxInputs, n, d)
	}
	s := Set{Inputs: d, Terms: make([]Index, n)}
	seen := make(map[string]int, n)
	for t := range n {
		for j := range d {
			k := degree(t, j)
			if k != math.Trunc(k) || k < 0 || k > MaxDegree {
				return Set{}, fmt.Errorf("degrees are whole numbers from 0 to %d, but row %d has %v", MaxDegree, t, k)
			}
			if k > 0 {
				s.Terms[t] = append(s.Terms[t], Factor{int32(j), int32(k)})
			}
		}
		key := s.Terms[t].Key()
		if first, repeated := seen[key]; repeated {
			return Set{}, fmt.Errorf("rows %d and %d are the same index", first, t)
		}
		seen[key] = t
	}
	return s, nil
}

// A ball is the set of indices whose degrees cost no more than a budget in all.
type ball struct {
	costs  []float64 // of each input, per unit of size
	size   func(degree int32) float64
	budget float64
	// largest marks a ball in which it is the costliest input that counts, and not the sum.
	largest bool
}

// walk visits the indices in lexicographic order until visit returns false.
func (b ball) walk(visit func(nu Index) bool) {
	const tolerance = 1e-11 // so that rounding loses no index on the boundary
	cheapest := slices.Min(b.costs) * b.size(1)
	var from func(nu Index, first int, left float64) bool
	from = func(nu Index, first int, left float64) bool {
		if !visit(nu) {
			return false
		}
		for j := len(b.costs) - 1; j >= first && cheapest <= left; j-- {
			for k := int32(1); b.costs[j]*b.size(k) <= left; k++ {
				rest := left
				if !b.largest {
					rest -= b.costs[j] * b.size(k)
				}
				if !from(append(nu, Factor{int32(j), k}), j+1, rest) {
					return false
				}
			}
		}
		return true
	}
	from(make(Index, 0, 64), 0, b.budget*(1+tolerance))
}

// count returns the number of indices, or a number above most.
func (b ball) count(most int) (terms, factors int) {
	b.walk(func(nu Index) bool {
		terms++
		factors += len(nu)
		return terms <= most
	})
	return terms, factors
}

func (b ball) set() (Set, error) {
	n, factors := b.count(MaxTerms)
	if n > MaxTerms {
		return Set{}, fmt.Errorf("the index set is too large: it has more than %d terms", MaxTerms)
	}
	s := Set{Inputs: len(b.costs), Terms: make([]Index, 0, n)}
	store := make(Index, 0, factors)
	b.walk(func(nu Index) bool {
		store = append(store, nu...)
		s.Terms = append(s.Terms, slices.Clip(store[len(store)-len(nu):]))
		return true
	})
	return s, nil
}

// newBall checks the arguments that the three families share.
func newBall(d, degree int, anisotropy []float64, size func(int32) float64) (ball, error) {
	if d < 1 || d > dist.MaxInputs {
		return ball{}, fmt.Errorf("d must be from 1 to %d, got %d", dist.MaxInputs, d)
	}
	if degree < 0 || degree > MaxDegree {
		return ball{}, fmt.Errorf("the degree must be from 0 to %d, got %d", MaxDegree, degree)
	}
	if anisotropy == nil {
		anisotropy = slices.Repeat([]float64{1}, d)
	}
	if len(anisotropy) != d {
		return ball{}, fmt.Errorf("anisotropy has %d values for %d inputs", len(anisotropy), d)
	}
	if !(slices.Min(anisotropy) >= 1) {
		return ball{}, errors.New("each value of anisotropy must be at least 1, with 1 for the most important inputs")
	}
	return ball{costs: anisotropy, size: size, budget: size(int32(degree))}, nil
}

func logarithmic(degree int32) float64 { return math.Log(float64(degree) + 1) }
func linear(degree int32) float64      { return float64(degree) }

// HyperbolicCross returns the indices with prod (nu_j + 1)^a_j <= s + 1, which is equation 4 when the
// anisotropy a is nil.
func HyperbolicCross(d, s int, anisotropy []float64) (Set, error) {
	b, err := newBall(d, s, anisotropy, logarithmic)
	if err != nil {
		return Set{}, err
	}
	return b.set()
}

// HyperbolicCrossOfSize returns the smallest hyperbolic cross with at least n terms.
func HyperbolicCrossOfSize(d, n int, anisotropy []float64) (Set, error) {
	if n < 1 || n > MaxTerms {
		return Set{}, fmt.Errorf("size must be from 1 to %d, got %d", MaxTerms, n)
	}
	b, err := newBall(d, 0, anisotropy, logarithmic)
	if err != nil {
		return Set{}, err
	}
	enough := func(s int) bool {
		b.budget = logarithmic(int32(s))
		terms, _ := b.count(n)
		return terms >= n
	}
	most := 1
	for most <= MaxDegree && !enough(most) {
		most *= 2
	}
	return HyperbolicCross(d, sort.Search(most, enough), anisotropy)
}

// TotalDegree returns the indices with sum a_j nu_j <= degree.
func TotalDegree(d, degree int, anisotropy []float64) (Set, error) {
	b, err := newBall(d, degree, anisotropy, linear)
	if err != nil {
		return Set{}, err
	}
	return b.set()
}

// Tensor returns the indices with every a_j nu_j <= degree.
func Tensor(d, degree int, anisotropy []float64) (Set, error) {
	b, err := newBall(d, degree, anisotropy, linear)
	if err != nil {
		return Set{}, err
	}
	b.largest = true
	return b.set()
}
