// Package quad has quadrature rules, and measures the distance between two functions with them.
package quad

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/ortho"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A Rule approximates the mean of a function over a domain. Its weights sum to 1.
type Rule struct {
	Name    string
	Domain  dist.Joint
	Copula  *dist.Copula // nil for independent inputs
	Points  *mat.Dense
	Weights []float64
}

// newRule allocates a rule of n points, if there is room.
func newRule(name string, dom dist.Joint, n float64) (*Rule, error) {
	bytes := 8 * n * float64(len(dom)+1)
	if err := limit.Check(bytes, "a %s of %.3g points in %d dimensions", name, n, len(dom)); err != nil {
		return nil, err
	}
	points := mat.NewDense(int(n), len(dom), simd.Make[float64](int(n)*len(dom)))
	return &Rule{Name: name, Domain: dom, Points: points, Weights: simd.Make[float64](int(n))}, nil
}

// Sobol returns the rule of n scrambled Sobol points with equal weights.
func Sobol(ctx context.Context, dom dist.Joint, n int) (*Rule, error) {
	sequence, err := sample.NewSobol(len(dom), sample.Source(math.MaxUint64-1))
	if err != nil {
		return nil, err
	}
	points, err := sample.Draw(ctx, sequence.From(0), n, dom)
	if err != nil {
		return nil, err
	}
	weights := slices.Repeat([]float64{1 / float64(n)}, n)
	return &Rule{Name: "Sobol rule", Domain: dom, Points: points, Weights: weights}, nil
}

// Through returns a rule for inputs that may depend on each other, from one for their Independent domain.
func Through(d dist.Distribution, build func(dom dist.Joint) (*Rule, error)) (*Rule, error) {
	rule, err := build(d.Independent())
	if err != nil {
		return nil, err
	}
	d.Couple(rule.Points)
	rule.Domain, rule.Copula = d.Marginals, d.Copula
	return rule, nil
}

// MaxGaussPoints is the most points per input of a Gauss rule.
const MaxGaussPoints = 1 << 22

// Gauss returns the tensor product of n-point Gauss rules, which is exact to degree 2n-1 in each
// standard coordinate. An integer or a category has all its values instead, as a function may have none between them.
func Gauss(dom dist.Joint, n int) (*Rule, error) {
	if err := dom.Check(); err != nil {
		return nil, err
	}
	if n < 1 || n > MaxGaussPoints {
		return nil, fmt.Errorf("n must be from 1 to %d, got %d", MaxGaussPoints, n)
	}
	rule, err := newRule("Gauss rule", dom, gaussSize(dom, n))
	if err != nil {
		return nil, err
	}
	simd.Fill(rule.Weights, 1)
	raw := rule.Points.RawMatrix()
	repeats := len(rule.Weights)
	for j, in := range dom {
		x, w, err := gauss1D(in, n)
		if err != nil {
			return nil, err
		}
		repeats /= len(x)
		for i := range rule.Weights {
			k := i / repeats % len(x)
			raw.Data[i*raw.Stride+j] = x[k]
			rule.Weights[i] *= w[k]
		}
	}
	return rule, nil
}

// gaussSize returns how many points Gauss gives.
func gaussSize(dom dist.Joint, n int) float64 {
	size := 1.0
	for _, in := range dom {
		size *= float64(cmp.Or(dist.Count(in), n))
	}
	return size
}

func gauss1D(in dist.Marginal, n int) (x, w []float64, err error) {
	if dist.Count(in) > 0 {
		x = dist.Values(in)
		for _, value := range x {
			w = append(w, in.Density(value))
		}
		return x, w, nil
	}
	x, w, err = ortho.Gauss(in.Polynomials(), n)
	if err != nil {
		return nil, nil, err
	}
	floats.Scale(1/floats.SumCompensated(w), w)
	for k, t := range x {
		x[k] = dist.At(in, t)
	}
	return x, w, nil
}

// Given returns the rule of some points and weights, which it scales to sum to 1.
func Given(points *mat.Dense, weights []float64, d dist.Distribution) (*Rule, error) {
	if rows := points.RawMatrix().Rows; rows != len(weights) {
		return nil, fmt.Errorf("there are %d weights for %d points", len(weights), rows)
	}
	if err := cmp.Or(linalg.CheckFinite("points", points), d.Marginals.CheckInside(points)); err != nil {
		return nil, err
	}
	total := floats.SumCompensated(weights)
	if !(total > 0 && total < math.Inf(1)) {
		return nil, fmt.Errorf("the weights must have a positive and finite sum, got %g", total)
	}
	r := &Rule{Name: "given rule", Domain: d.Marginals, Copula: d.Copula, Points: mat.DenseCopyOf(points)}
	r.Weights = floats.ScaleTo(make([]float64, len(weights)), 1/total, weights)
	return r, nil
}
