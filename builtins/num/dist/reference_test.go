package dist_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/ortho"
)

// A reference is what testdata/reference.py found of a marginal with extreme parameters.
type reference struct {
	Spec       dist.Spec
	Values     [][2]float64       // a score, and the value there
	Recurrence map[int][2]float64 // a_k - a_0 and b_k, in the input's own units
}

func eachReference(t *testing.T, check func(t *testing.T, m dist.Marginal, r reference)) {
	var references []reference
	numtest.ReadJSON(t, "testdata/reference.json", &references)
	for _, r := range references {
		t.Run(r.Spec.String(), func(t *testing.T) { check(t, numtest.Must(dist.New(r.Spec))(t), r) })
	}
}

func TestValuesFarIntoBothTails(t *testing.T) {
	eachReference(t, func(t *testing.T, m dist.Marginal, r reference) {
		for _, pair := range r.Values {
			z, want := pair[0], pair[1]
			if got := dist.AtScore(m, z); !(math.Abs(got-want) <= 1e-10*math.Abs(want)) {
				t.Errorf("at the score %g the value is %v, want %v", z, got, want)
			}
			if math.Abs(z) < 1 {
				below := dist.Normal{Std: 1}.CDF(z)
				numtest.Near(t, "CDF", m.CDF(want), below, 1e-10)
				numtest.Near(t, "quantile", m.Quantile(below)/want, 1, 1e-10)
			}
		}
	})
}

func TestRecurrencesToHighDegree(t *testing.T) {
	eachReference(t, func(t *testing.T, m dist.Marginal, r reference) {
		scale := m.Coordinate().Scale
		first, _ := m.Polynomials().Recurrence(0)
		t.Log("the highest degree is", ortho.HighestDegree(m.Polynomials()))
		for k, want := range r.Recurrence {
			a, b := m.Polynomials().Recurrence(k)
			numtest.Near(t, fmt.Sprint("a_", k), ((a-first)*scale-want[0])/want[1], 0, 1e-11)
			numtest.Near(t, fmt.Sprint("b_", k), b*scale/want[1], 1, 1e-11)
		}
	})
}

func TestLargestGaussRulesHaveTheMeanAndTheVariance(t *testing.T) {
	eachReference(t, func(t *testing.T, m dist.Marginal, r reference) {
		most := min(ortho.MaxGeneralPoints, ortho.HighestDegree(m.Polynomials()))
		nodes, weights, err := ortho.Gauss(m.Polynomials(), most)
		if err != nil {
			t.Fatal(err)
		}
		var sums [3]float64
		for i, node := range nodes {
			for k, psi := range ortho.Values(m.Polynomials(), len(sums), node) {
				sums[k] += weights[i] * psi
			}
		}
		numtest.Close(t, "the means of the first polynomials", sums[:], []float64{1, 0, 0}, 1e-9)
		_, _, err = ortho.Gauss(m.Polynomials(), most+1)
		numtest.Refused(t, err, "at most")
	})
}

func BenchmarkAtScores(b *testing.B) {
	const points = 1 << 16
	Z := mat.NewDense(points, 1, numtest.Normal[float64](numtest.Random(1), points))
	for _, kind := range dist.Kinds() {
		d := dist.Distribution{Marginals: dist.Joint{specimens[kind].Marginal}}
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				d.AtScores(Z)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*points), "ns/value")
		})
	}
}
