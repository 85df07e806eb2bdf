// Package dist says how a function's inputs are distributed. Each kind of marginal is one file, which registers it.
package dist

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/ortho"
)

// A Marginal is the distribution of one input.
type Marginal interface {
	// Spec returns the name and the parameters from which New makes it.
	Spec() Spec
	// Check returns an error if the parameters give no distribution.
	Check() error
	// Support returns the least and the greatest value, which may be infinite.
	Support() (low, high float64)
	Density(x float64) float64
	// CDF returns the share of the distribution that lies at or below x, and Quantile is its inverse.
	CDF(x float64) float64
	Quantile(u float64) float64
	// Coordinate returns the map to the variable of its polynomials, which spans [-1, 1] or has a spread of about 1.
	Coordinate() coord.Map
	// Polynomials are orthonormal under the distribution of that variable. They also give its Gauss rule.
	Polynomials() ortho.Family
}

// A Spec is a marginal as scripts and files spell it.
type Spec struct {
	Kind       string
	Parameters []float64
	Labels     []string // in their place, for a kind whose values are names
	Standard   bool     // it stands for the distribution of that marginal's standard coordinate
}

// A Kind is a family of marginals.
type Kind struct {
	Parameters []string // their names
	OpenEnded  bool     // some of them are ends, which may be infinite
	New        func(parameters []float64) Marginal
	Labelled   func(names []string) Marginal // in place of both, for a kind whose values are names
}

var kinds = map[string]Kind{}

// Register makes a kind known to scripts and files. Call it from an init function.
func Register(name string, kind Kind) {
	if _, taken := kinds[name]; taken {
		panic("dist: " + name + " is registered twice")
	}
	kinds[name] = kind
}

// Kinds returns the names of the registered kinds.
func Kinds() []string { return slices.Sorted(maps.Keys(kinds)) }

// New returns the marginal that a spec describes.
func New(s Spec) (Marginal, error) {
	kind, known := kinds[s.Kind]
	if !known {
		return nil, fmt.Errorf("the distribution must be one of %v, got %.40q", Kinds(), s.Kind)
	}
	if kind.Labelled != nil {
		if s.Labels == nil || s.Parameters != nil {
			return nil, fmt.Errorf("the distribution is written (%q, [names])", s.Kind)
		}
		m := kind.Labelled(s.Labels)
		return m, Check(m)
	}
	if len(s.Parameters) != len(kind.Parameters) || s.Labels != nil {
		return nil, fmt.Errorf("the distribution is written (%q, %s)", s.Kind, strings.Join(kind.Parameters, ", "))
	}
	m := kind.New(s.Parameters)
	if err := Check(m); err != nil || !s.Standard {
		return m, err
	}
	return Standardized(m), nil
}

// Check returns an error if a marginal is malformed.
func Check(m Marginal) error {
	spec, size := m.Spec(), 0.0
	for _, p := range spec.Parameters {
		if !math.IsInf(p, 0) || !kinds[spec.Kind].OpenEnded {
			size += math.Abs(p)
		}
	}
	if !(size < math.Inf(1)) {
		return fmt.Errorf("%s is not finite", spec.arguments())
	}
	return m.Check()
}

func (s Spec) String() string { return s.Kind + s.arguments() }

func (s Spec) arguments() string {
	texts := make([]string, len(s.Parameters))
	for i, p := range s.Parameters {
		texts[i] = fmt.Sprintf("%g", p)
	}
	return "(" + strings.Join(append(texts, s.Labels...), ", ") + ")"
}

// IsLabelled reports whether the values of a kind are names.
func IsLabelled(kind string) bool { return kinds[kind].Labelled != nil }

// Equal reports whether two marginals are the same.
func Equal(a, b Marginal) bool {
	s, t := a.Spec(), b.Spec()
	return s.Kind == t.Kind && s.Standard == t.Standard &&
		slices.Equal(s.Parameters, t.Parameters) && slices.Equal(s.Labels, t.Labels)
}

// Bounded reports whether a marginal lies in a finite interval.
func Bounded(m Marginal) bool {
	low, high := m.Support()
	return !math.IsInf(low, 0) && !math.IsInf(high, 0)
}

// At returns a marginal's value at a standard coordinate. Rounding never takes it outside the support.
func At(m Marginal, t float64) float64 {
	low, high := m.Support()
	switch {
	case t == -1 && Boxed(m):
		return low
	case t == 1 && Boxed(m):
		return high
	}
	return max(low, min(m.Coordinate().At(t), high))
}

// checkInterval is Check for the ends of a bounded marginal.
func checkInterval(low, high float64) error {
	if low >= high {
		return fmt.Errorf("the lower bound %g must be below the upper bound %g", low, high)
	}
	return nil
}

func checkPositive(name string, x float64) error {
	if x <= 0 {
		return fmt.Errorf("%s must be positive, got %g", name, x)
	}
	return nil
}

func checkShape(name string, x, least float64) error {
	if x < least || x > greatestShape {
		return fmt.Errorf("%s must be from %g to %g, got %g", name, least, greatestShape, x)
	}
	return nil
}

// share limits a value to the range of a CDF.
func share(u float64) float64 { return max(0, min(u, 1)) }
