// Package disttest holds the checks that every marginal must pass.
package disttest

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/ortho"
)

// degrees is how many polynomials are checked.
const degrees = 5

// Run checks that the parts of a marginal describe one distribution, which has the given mean and variance.
func Run(t *testing.T, m dist.Marginal, mean, variance float64) {
	t.Run("spec", func(t *testing.T) { checkSpec(t, m) })
	t.Run("quantile and density", func(t *testing.T) { checkQuantiles(t, m) })
	t.Run("moments", func(t *testing.T) {
		numtest.Near(t, "mean", expect(m, func(x float64) float64 { return x }), mean, 1e-7)
		square := func(x float64) float64 { return (x - mean) * (x - mean) }
		numtest.Near(t, "variance", expect(m, square), variance, 1e-7)
	})
	t.Run("polynomials", func(t *testing.T) { checkPolynomials(t, m) })
	t.Run("Gauss rule", func(t *testing.T) { checkGaussRule(t, m) })
}

func checkSpec(t *testing.T, m dist.Marginal) {
	var read dist.Joint
	if err := json.Unmarshal(numtest.Must(json.Marshal(dist.Joint{m}))(t), &read); err != nil {
		t.Fatal(err)
	}
	if !read.Equal(dist.Joint{m}) {
		t.Errorf("%v was read back as %v", m.Spec(), read[0].Spec())
	}
	for i := range m.Spec().Parameters {
		spoilt := m.Spec()
		spoilt.Parameters[i] = math.NaN()
		_, err := dist.New(spoilt)
		numtest.Refused(t, err, "not finite")
	}
}

func checkQuantiles(t *testing.T, m dist.Marginal) {
	low, high := m.Support()
	if first := m.Quantile(0); !(first >= low) || math.IsInf(first, 0) {
		t.Errorf("a draw of 0 gives %v", first)
	}
	numtest.Close(t, "CDF beyond the support", []float64{m.CDF(low - 1), m.CDF(high + 1)}, []float64{0, 1}, 0)
	if dist.Count(m) > 0 {
		checkSteps(t, m)
		return
	}
	for _, u := range []float64{0.001, 0.2, 0.5, 0.7, 0.999} {
		x := m.Quantile(u)
		numtest.Near(t, fmt.Sprint("CDF of the quantile ", u), m.CDF(x), u, 1e-10)
		const step = 1e-6
		slope := (m.Quantile(u+step) - m.Quantile(u-step)) / (2 * step)
		numtest.Near(t, "density times the quantile's slope", m.Density(x)*slope, 1, 1e-4)
	}
}

// checkSteps checks that the CDF of a discrete marginal rises by each value's probability, where its quantiles are.
func checkSteps(t *testing.T, m dist.Marginal) {
	below := 0.0
	for _, x := range dist.Values(m) {
		mass := m.Density(x)
		numtest.Close(t, fmt.Sprint("CDF round ", x), []float64{m.CDF(x - 0.5), m.CDF(x)},
			[]float64{below, below + mass}, 1e-12)
		quantiles := []float64{m.Quantile(below + 0.01*mass), m.Quantile(below + 0.99*mass)}
		numtest.Close(t, "quantiles within a step", quantiles, []float64{x, x}, 0)
		numtest.Near(t, "probability between values", m.Density(x+0.5), 0, 0)
		below += mass
	}
	numtest.Near(t, "total probability", below, 1, 1e-12)
}

// available returns how many of the first n polynomials exist: a discrete marginal has one for each value.
func available(m dist.Marginal, n int) int {
	if count := dist.Count(m); count > 0 {
		return min(n, count)
	}
	return n
}

// expect sums over the values, or integrates over the quantiles in a variable that stretches both tails.
func expect(m dist.Marginal, f func(x float64) float64) float64 {
	if dist.Count(m) > 0 {
		sum := 0.0
		for _, x := range dist.Values(m) {
			sum += m.Density(x) * f(x)
		}
		return sum
	}
	const reach, points = 8, 4000
	unit := dist.Normal{Std: 1}
	integrand := func(z float64) float64 { return f(m.Quantile(unit.CDF(z))) * unit.Density(z) }
	return quad.Fixed(integrand, -reach, reach, points, nil, 0)
}

func checkPolynomials(t *testing.T, m dist.Marginal) {
	for i := range available(m, degrees) {
		for j := range i + 1 {
			product := func(x float64) float64 {
				standard := []float64{x}
				m.Coordinate().Standardize(standard)
				psi := ortho.Values(m.Polynomials(), i+1, standard[0])
				return psi[i] * psi[j]
			}
			numtest.Near(t, fmt.Sprintf("mean of psi_%d psi_%d", i, j), expect(m, product), delta(i, j), 1e-6)
		}
	}
}

func checkGaussRule(t *testing.T, m dist.Marginal) {
	nodes, weights, err := ortho.Gauss(m.Polynomials(), available(m, degrees))
	if err != nil {
		t.Fatal(err)
	}
	means := make([]float64, available(m, 2*degrees))
	for k, node := range nodes {
		floats.AddScaled(means, weights[k]/floats.Sum(weights), ortho.Values(m.Polynomials(), len(means), node))
	}
	for k, mean := range means {
		numtest.Near(t, fmt.Sprint("the rule's mean of psi_", k), mean, delta(k, 0), 1e-12)
	}
}

func delta(i, j int) float64 {
	if i == j {
		return 1
	}
	return 0
}
