package uq

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/sample"
)

// overRuns returns the study of f over 2000 runs, each of which shape makes from standard normal numbers.
func overRuns(t *testing.T, d int, shape func(x []float64), f func(x []float64) float64) (*Study, *mat.Dense) {
	t.Helper()
	const runs = 2000
	X := numtest.Must(sample.Draw(t.Context(), sample.Latin(sample.Source(1)), runs, inputs(d, dist.Normal{Std: 1})))(t)
	for i := range runs {
		shape(X.RawRowView(i))
	}
	dom := dist.Guess(X)
	r := numtest.Must(region.Survey(t.Context(), X, dom, nil))(t)
	law := r.Law(dist.Distribution{Marginals: dom}, nil)
	return &Study{f: pointwise(f), dom: dom, Law: law, budget: 1 << 18}, X
}

// linearEffects returns the Shapley effects of a linear function of normal inputs. Those in a set S explain the
// variance c' inv(C) c, where C is their covariance and c that with the function.
func linearEffects(slopes []float64, covariance *mat.SymDense) []float64 {
	d := len(slopes)
	var c mat.VecDense
	c.MulVec(covariance, mat.NewVecDense(d, slopes))
	explained := make([]float64, 1<<d)
	for set := 1; set < 1<<d; set++ {
		var members []int
		var part []float64
		for j := range d {
			if set>>j&1 == 1 {
				members, part = append(members, j), append(part, c.AtVec(j))
			}
		}
		var C mat.SymDense
		var solution mat.VecDense
		C.SubsetSym(covariance, members)
		_ = solution.SolveVec(&C, mat.NewVecDense(len(part), part))
		explained[set] = floats.Dot(part, solution.RawVector().Data)
	}
	effects := make([]float64, d)
	for j := range d {
		for set := range 1 << d {
			if set>>j&1 == 0 {
				orders := d * combin.Binomial(d-1, bits.OnesCount(uint(set)))
				effects[j] += (explained[set|1<<j] - explained[set]) / float64(orders) / explained[1<<d-1]
			}
		}
	}
	return effects
}

func near(t *testing.T, got, want []float64, tolerance float64) {
	t.Helper()
	t.Logf("got %.3f, want %.3f", got, want)
	if !(floats.Distance(got, want, math.Inf(1)) <= tolerance) {
		t.Errorf("they differ by more than %g", tolerance)
	}
}

func TestEffectsOfLinearFunctionsOfCorrelatedNormals(t *testing.T) {
	for _, c := range []struct {
		correlation float64 // of each input with the one before
		slopes      []float64
	}{
		{0.9, []float64{1, 0}}, {-0.6, []float64{1, 2, 1}}, {0.3, []float64{3, 1, -1}},
		{0.8, []float64{2, 0, 0, 1, -3, 1}},
	} {
		d := len(c.slopes)
		chain := func(x []float64) {
			for j := 1; j < d; j++ {
				x[j] = c.correlation*x[j-1] + math.Sqrt(1-c.correlation*c.correlation)*x[j]
			}
		}
		s, X := overRuns(t, d, chain, func(x []float64) float64 { return floats.Dot(x, c.slopes) })
		var covariance mat.SymDense
		stat.CovarianceMatrix(&covariance, X, nil)
		e := numtest.Must(s.Sobol(t.Context()))(t)
		for j, want := range slices.Repeat(linearEffects(c.slopes, &covariance), 3) {
			within(t, e, j, want, 0.015)
		}
		slopes := mat.NewVecDense(d, c.slopes)
		variance := numtest.Must(s.Moments(t.Context()))(t).Values.At(0, Variance)
		near(t, []float64{variance / mat.Inner(slopes, &covariance, slopes)}, []float64{1}, 0.01)
	}
}

// In (1 + a) b, with c correlated with b by r, the product's half of the variance is shared: c takes r^2/6 of it, and a
// takes 1/2 + r^2/6, since a is worth r^2 after c alone. Of b's own half, c takes r^2/2.
func TestEffectsWithAnInteraction(t *testing.T) {
	const r = 0.8
	s, _ := overRuns(t, 3, func(x []float64) { x[2] = r*x[1] + math.Sqrt(1-r*r)*x[2] },
		func(x []float64) float64 { return (1 + x[0]) * x[1] })
	a, c := (0.5+r*r/6)/2, (r*r/6+r*r/2)/2
	want := []float64{0, (1 - r*r/2) / 2, r * r / 4, 0.5, 1 - r*r/2, r * r / 2, a, 1 - a - c, c}
	near(t, numtest.Must(s.Sobol(t.Context()))(t).Values.RawRowView(0), want, 0.03)
}

// With b = a^2, a tells all of a + b, and b only its own 2/3 of the variance.
func TestEffectsOfACurvedTie(t *testing.T) {
	s, _ := overRuns(t, 2, func(x []float64) { x[1] = x[0] * x[0] }, floats.Sum)
	near(t, numtest.Must(s.Sobol(t.Context()))(t).Values.RawRowView(0)[4:], []float64{2.0 / 3, 1.0 / 3}, 0.03)
}
