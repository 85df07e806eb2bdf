package region

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/sample"
)

// lawOf returns the law of some runs by the tests alone, without the search for relations.
func lawOf(X *mat.Dense, domain dist.Joint) *Law {
	r := &Region{Domain: domain, Points: X}
	for j := range domain {
		r.Inputs = append(r.Inputs, describe(mat.Col(nil, j, X), false))
	}
	return r.Law(dist.Distribution{Marginals: domain}, nil)
}

func TestEvenDesignsFillTheirBox(t *testing.T) {
	const seeds, allowed = 40, 4 // of 600 designs; three tests with their false alarms would reject under 2
	rejected := 0
	for seed := range uint64(seeds) {
		for _, size := range [][2]int{{12, 2}, {50, 5}, {64, 20}, {400, 3}, {256, 12}} {
			rng := sample.Source(seed)
			sobol := numtest.Must(sample.NewSobol(size[1], rng))(t)
			for k, design := range []sample.Design{sample.Random(rng), sample.Latin(rng), sobol.From(0)} {
				X := numtest.Must(sample.Draw(t.Context(), design, size[0], dist.Cube(size[1])))(t)
				if !lawOf(X, dist.Guess(X)).Filled {
					t.Logf("design %d of size %v is rejected with seed %d", k, size, seed)
					rejected++
				}
			}
		}
	}
	if rejected > allowed {
		t.Errorf("%d designs were rejected", rejected)
	}
}

func TestOtherShapesDoNot(t *testing.T) {
	var rng *rand.Rand
	for name, c := range map[string]struct {
		runs, groups int
		draw         func() (a, b float64)
	}{
		"a bell": {80, 2, func() (a, b float64) { return rng.NormFloat64(), rng.Float64() }},
		"a skew": {60, 2, func() (a, b float64) { return math.Pow(100, rng.Float64()), rng.Float64() }},
		"a flag": {40, 2, func() (a, b float64) { return float64(rng.IntN(2)), rng.Float64() }},
		"a ring": {80, 1, func() (a, b float64) { return math.Sincos(2 * math.Pi * rng.Float64()) }},
		"a weak correlation": {500, 1, func() (a, b float64) {
			a = rng.NormFloat64()
			return a, 0.3*a + rng.NormFloat64()
		}},
	} {
		rng = sample.Source(1)
		X := mat.NewDense(c.runs, 2, nil)
		for i := range c.runs {
			a, b := c.draw()
			X.SetRow(i, []float64{a, b})
		}
		l := lawOf(X, dist.Guess(X))
		if l.Filled || len(l.Groups) != c.groups {
			t.Errorf("%s: filled is %v, with %d groups", name, l.Filled, len(l.Groups))
		}
	}
}

func TestCategoriesAndIntegersKeepTheirCounts(t *testing.T) {
	domain := dist.Joint{dist.NewCategory([]string{"a", "b", "c"}), dist.Integer{Low: 1, High: 40}}
	X := numtest.Must(sample.Draw(t.Context(), sample.Random(sample.Source(1)), 120, domain))(t)
	if !lawOf(X, domain).Filled {
		t.Error("even counts do not fill the domain")
	}
	X.SetCol(0, slices.Repeat([]float64{0, 0, 0, 0, 1, 2}, 20))
	l := lawOf(X, domain)
	U := numtest.Must(sample.Draw(t.Context(), sample.Latin(sample.Source(1)), 600, dist.Joint{
		dist.Uniform{High: 1}, dist.Uniform{High: 1},
	}))(t)
	points := l.Place(U)
	fractional := slices.ContainsFunc(points.RawMatrix().Data, func(x float64) bool { return x != math.Round(x) })
	if l.Filled || fractional || mat.Sum(points.ColView(0)) != 300 {
		t.Errorf("filled: %v, fractions: %v, sum: %g", l.Filled, fractional, mat.Sum(points.ColView(0)))
	}
}
