// Package quad has quadrature rules, and measures the distance between two functions with them.
package quad

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/domain"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A Rule approximates the mean of a function over a domain. Its weights sum to 1.
type Rule struct {
	Name    string
	Domain  domain.Domain
	Points  *mat.Dense
	Weights []float64
}

// newRule allocates a rule of n points, if there is room.
func newRule(name string, dom domain.Domain, n float64) (*Rule, error) {
	if err := limit.Check(8*n*float64(len(dom)+1), "a %s of %.3g points in %d dimensions", name, n, len(dom)); err != nil {
		return nil, err
	}
	points := mat.NewDense(int(n), len(dom), simd.Make[float64](int(n)*len(dom)))
	return &Rule{name, dom, points, simd.Make[float64](int(n))}, nil
}

// Sobol returns the rule of n scrambled Sobol points with equal weights.
func Sobol(ctx context.Context, dom domain.Domain, n int) (*Rule, error) {
	sequence, err := sample.NewSobol(len(dom), sample.Source(math.MaxUint64-1))
	if err != nil {
		return nil, err
	}
	points, err := sample.Draw(ctx, sequence.From(0), n, dom)
	if err != nil {
		return nil, err
	}
	return &Rule{"Sobol rule", dom, points, slices.Repeat([]float64{1 / float64(n)}, n)}, nil
}

// The most points per input of a Gauss rule.
const (
	MaxGaussPoints   = 1 << 22
	MaxHermitePoints = 200 // for a normal input; the outermost weight is then 1e-163
)

// Gauss returns the tensor product of n-point Gauss rules, which is exact to degree 2n-1 in each
// standard coordinate.
func Gauss(dom domain.Domain, n int) (*Rule, error) {
	if err := dom.Check(); err != nil {
		return nil, err
	}
	if n < 1 || n > MaxGaussPoints {
		return nil, fmt.Errorf("n must be from 1 to %d, got %d", MaxGaussPoints, n)
	}
	if n > MaxHermitePoints && slices.ContainsFunc(dom, func(in domain.Input) bool { return !in.Bounded() }) {
		return nil, fmt.Errorf("n must be at most %d with a normal input, got %d", MaxHermitePoints, n)
	}
	rule, err := newRule("Gauss rule", dom, math.Pow(float64(n), float64(len(dom))))
	if err != nil {
		return nil, err
	}
	simd.Fill(rule.Weights, 1)
	raw, repeats := rule.Points.RawMatrix(), len(rule.Weights)
	for j, in := range dom {
		x, w := gauss1D(in, n)
		repeats /= n
		for i := range rule.Weights {
			k := i / repeats % n
			raw.Data[i*raw.Stride+j] = x[k]
			rule.Weights[i] *= w[k]
		}
	}
	return rule, nil
}

func gauss1D(in domain.Input, n int) (x, w []float64) {
	x, w = make([]float64, n), make([]float64, n)
	switch {
	case in.Kind == domain.Chebyshev:
		for k := range x {
			x[k], w[k] = math.Sin(math.Pi*float64(2*k+1-n)/float64(2*n)), 1
		}
	case in.Bounded():
		quad.Legendre{}.FixedLocations(x, w, -1, 1)
	default:
		quad.Hermite{}.FixedLocations(x, w, math.Inf(-1), math.Inf(1))
		for k := range x {
			x[k], w[k] = polishHermite(math.Sqrt2*x[k], n)
		}
	}
	if x[0] > x[n-1] {
		slices.Reverse(x) // the weights are symmetric
	}
	floats.Scale(1/floats.SumCompensated(w), w)
	for k, t := range x {
		x[k] = in.At(t)
	}
	return x, w
}

// polishHermite takes a root of the nth Hermite polynomial from the twelve digits that gonum gives to
// full precision, by Newton's method, and returns it with its weight.
func polishHermite(x float64, n int) (root, weight float64) {
	for range 2 {
		old, value := 0.0, 1.0
		for k := range n {
			old, value = value, (x*value-math.Sqrt(float64(k))*old)/math.Sqrt(float64(k+1))
		}
		x, weight = x-value/(math.Sqrt(float64(n))*old), 1/(float64(n)*old*old)
	}
	return x, weight
}
