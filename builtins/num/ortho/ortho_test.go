package ortho_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/ortho"
)

// laguerre is orthonormal for the exponential distribution.
type laguerre struct{}

func (laguerre) Recurrence(k int) (a, b float64) { return float64(2*k + 1), float64(k) }

// general hides a family's own rule, so that the rule comes from its recurrence.
type general struct{ ortho.Family }

// rule returns a Gauss rule whose weights sum to 1.
func rule(t *testing.T, f ortho.Family, n int) (nodes, weights []float64) {
	nodes, weights, err := ortho.Gauss(f, n)
	if err != nil || !slices.IsSorted(nodes) {
		t.Fatalf("got the nodes %v and the error %v", nodes, err)
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return nodes, weights
}

// Each distribution has its mean of |t|^k. The odd moments of a symmetric one vanish.
var distributions = []struct {
	family    ortho.Family
	symmetric bool
	moment    func(k float64) float64
}{
	{ortho.Legendre{}, true, func(k float64) float64 { return 1 / (k + 1) }},
	{ortho.Chebyshev{}, true, func(k float64) float64 { return math.Gamma((k+1)/2) / math.Gamma(k/2+1) / math.SqrtPi }},
	{ortho.Hermite{}, true, func(k float64) float64 { return math.Exp2(k/2) * math.Gamma((k+1)/2) / math.SqrtPi }},
	{laguerre{}, false, func(k float64) float64 { return math.Gamma(k + 1) }},
}

func TestGaussRulesIntegrateKnownMoments(t *testing.T) {
	for _, c := range distributions {
		for _, family := range []ortho.Family{c.family, general{c.family}} {
			for _, n := range []int{1, 2, 5, 20} {
				nodes, weights := rule(t, family, n)
				for k := range 2 * n {
					sum := 0.0
					for i, node := range nodes {
						sum += weights[i] * math.Pow(node, float64(k))
					}
					want := 1.0
					if c.symmetric && k%2 == 1 {
						want = 0
					}
					what := fmt.Sprintf("%#v, %d points, moment %d", family, n, k)
					numtest.Near(t, what, sum/c.moment(float64(k)), want, 1e-12)
				}
			}
		}
	}
}

func TestValuesMatchClosedForms(t *testing.T) {
	const x = 0.3
	for family, want := range map[ortho.Family][]float64{
		ortho.Legendre{}:  {1, math.Sqrt(3) * x, math.Sqrt(5) * (3*x*x - 1) / 2},
		ortho.Chebyshev{}: {1, math.Sqrt2 * x, math.Sqrt2 * (2*x*x - 1)},
		ortho.Hermite{}:   {1, x, (x*x - 1) / math.Sqrt2},
		laguerre{}:        {1, x - 1, (x*x - 4*x + 2) / 2},
	} {
		numtest.Close(t, fmt.Sprintf("%T", family), ortho.Values(family, 3, x), want, 1e-15)
	}
}

func TestTheLargestGeneralRule(t *testing.T) {
	const n = ortho.MaxGeneralPoints
	nodes, weights := rule(t, general{ortho.Chebyshev{}}, n)
	for i := range n {
		numtest.Near(t, "node", nodes[i], -math.Cos(math.Pi*(float64(i)+0.5)/n), 1e-14)
		numtest.Near(t, "weight", n*weights[i], 1, 1e-10)
	}
	_, _, err := ortho.Gauss(laguerre{}, n+1)
	numtest.Refused(t, err, "at most 200")
}
