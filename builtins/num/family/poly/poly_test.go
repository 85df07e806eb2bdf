package poly

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/funcs"
	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/sample"
)

func draw(t testing.TB, m int, dom dist.Joint, seed uint64) *mat.Dense {
	return numtest.Must(sample.Draw(t.Context(), sample.Random(sample.Source(seed)), m, dom))(t)
}

func TestIndexSetSizes(t *testing.T) {
	for _, c := range []struct{ d, s, n int }{{1, 2999, 3000}, {2, 474, 3001}, {4, 90, 3079}, {8, 26, 3023}} {
		if n := numtest.Must(HyperbolicCross(c.d, c.s, nil))(t).Len(); n != c.n {
			t.Errorf("d=%d, s=%d: %d terms, want %d", c.d, c.s, n, c.n)
		}
		if n := numtest.Must(HyperbolicCrossOfSize(c.d, c.n, nil))(t).Len(); n != c.n {
			t.Errorf("d=%d, by size: %d terms, want %d", c.d, n, c.n)
		}
	}
	if n := numtest.Must(TotalDegree(10, 4, nil))(t).Len(); n != 1001 { // 14 choose 4
		t.Errorf("total degree: %d terms", n)
	}
	got := numtest.Must(Tensor(2, 2, []float64{1, 2}))(t).Terms
	want := []Index{{}, {{1, 1}}, {{0, 1}}, {{0, 1}, {1, 1}}, {{0, 2}}, {{0, 2}, {1, 1}}}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("anisotropic tensor: %v", got)
	}
	_, err := Tensor(100, 5, nil)
	numtest.Refused(t, err, "too large")
}

func TestClosedForms(t *testing.T) {
	set := numtest.Must(Tensor(1, 3, nil))(t)
	x := 0.3
	for family, want := range map[Sequence][]float64{
		Legendre:  {1, math.Sqrt(3) * x, math.Sqrt(5) * (3*x*x - 1) / 2, math.Sqrt(7) * (5*x*x*x - 3*x) / 2},
		Chebyshev: {1, math.Sqrt2 * x, math.Sqrt2 * math.Cos(2*math.Acos(x)), math.Sqrt2 * math.Cos(3*math.Acos(x))},
		Hermite:   {1, x, (x*x - 1) / math.Sqrt2, (x*x*x - 3*x) / math.Sqrt(6)},
	} {
		b := numtest.Must(NewBasis(set, nil, family))(t)
		a := linalg.Dense(numtest.Must(b.Matrix(t.Context(), mat.NewDense(2, 1, []float64{x, 1}), 1))(t).View())
		numtest.Close(t, string(family), a.RawRowView(0), want, 1e-15)
		if family != Hermite { // the largest value is at the end
			numtest.Close(t, "weights", b.Weights(), a.RawRowView(1), 1e-15)
		}
	}
}

var mixed = dist.Joint{
	dist.Uniform{Low: 2, High: 5}, dist.Normal{Mean: 1, Std: 3},
	dist.Arcsine{Low: -1, High: 0}, dist.LogUniform{Low: 1, High: 9},
}

func randomPolynomial(t *testing.T) *Polynomial {
	b := numtest.Must(NewBasis(numtest.Must(TotalDegree(4, 5, nil))(t), mixed, ""))(t)
	c := mat.NewDense(b.Len(), 2, numtest.Normal[float64](numtest.Random(1), 2*b.Len()))
	for term := 0; term < b.Len(); term += 3 {
		c.SetRow(term, []float64{0, 0})
	}
	return numtest.Must(New(b, c))(t)
}

// Projection returns a polynomial's own coefficients only if the basis is orthonormal.
func TestProjectionAndLeastSquaresReturnTheCoefficients(t *testing.T) {
	p := randomPolynomial(t)
	projected := numtest.Must(Project(t.Context(), p, p.Set, numtest.Must(quad.Gauss(mixed, 7))(t)))(t)
	numtest.Close(t, "projection", projected.Coefficients.RawMatrix().Data, p.Coefficients.RawMatrix().Data, 1e-12)

	X := draw(t, 1500, mixed, 1)
	Y := numtest.Must(p.Eval(t.Context(), X))(t)
	fitted := numtest.Must(LeastSquares(t.Context(), X, Y, p.Basis))(t)
	numtest.Close(t, "least squares", fitted.Coefficients.RawMatrix().Data, p.Coefficients.RawMatrix().Data, 1e-11)
}

func TestGradientAgreesWithFiniteDifferences(t *testing.T) {
	p := randomPolynomial(t)
	X := draw(t, 5, mixed, 2)
	G := numtest.Must(p.Gradient(t.Context(), X))(t)
	for i := range 5 {
		want := mat.NewDense(2, 4, nil)
		fd.Jacobian(want, func(y, x []float64) {
			copy(y, numtest.Must(p.Eval(t.Context(), mat.NewDense(1, 4, x)))(t).RawRowView(0))
		}, X.RawRowView(i), &fd.JacobianSettings{Formula: fd.Central})
		numtest.Close(t, "gradient", G.RawRowView(i), want.RawMatrix().Data, 1e-6)
	}
}

func TestEveryDrawRecoversALine(t *testing.T) {
	b := numtest.Must(NewBasis(numtest.Must(HyperbolicCross(2, 30, nil))(t), nil, ""))(t)
	line := model.Of(func(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
		var y mat.Dense
		y.Mul(X, mat.NewDense(2, 1, []float64{1, 2}))
		return &y, nil
	})
	test := draw(t, 50, b.Domain, 999)
	want := numtest.Must(line(t.Context(), test))(t).RawMatrix().Data
	ways := []Sensing{{}, {SPGL1: true}, {Goal: &l1.Goal{}}, {Goal: &l1.Goal{Form: l1.SqrtLasso, Value: 0.05}}}
	for seed := range 100 {
		X := draw(t, 50+seed%13, b.Domain, uint64(seed))
		for _, o := range ways {
			o.Weighted = true
			p, solved, err := Sense(t.Context(), model.Samples{X: X, Y: numtest.Must(line(t.Context(), X))(t)}, b, o)
			if err != nil || !solved[0].Converged() {
				t.Fatalf("seed %d, %+v: %v, %+v", seed, o, err, solved[0].Result)
			}
			got := numtest.Must(p.Eval(t.Context(), test))(t).RawMatrix().Data
			numtest.Close(t, fmt.Sprint("seed ", seed), got, want, 1e-12)
		}
	}
}

// etaRatios returns the error with a cross-validated eta over that with equation 11's, for some draws.
func etaRatios(t *testing.T, f model.Func, d, n, level, m, trials int, noise float64) []float64 {
	b := numtest.Must(NewBasis(numtest.Must(HyperbolicCrossOfSize(d, n, nil))(t), nil, ""))(t)
	rule := numtest.Must(quad.SparseGrid(t.Context(), b.Domain, level))(t)
	truth := numtest.Must(Project(t.Context(), f, b.Set, rule))(t)
	var ratios []float64
	for trial := range uint64(trials) {
		X := draw(t, m, b.Domain, trial)
		Y := numtest.Must(f.Eval(t.Context(), X))(t)
		rng := numtest.Random(trial)
		Y.Apply(func(_, _ int, y float64) float64 { return y + noise*rng.NormFloat64() }, Y)
		errorOf := func(o Sensing) float64 {
			p, solved, err := Sense(t.Context(), model.Samples{X: X, Y: Y}, b, o)
			if err != nil || !solved[0].Converged() {
				t.Fatalf("trial %d: %v, %s with gap %g", trial, err, solved[0].Status, solved[0].Gap)
			}
			return numtest.Must(quad.Error(t.Context(), f, p, dist.Distribution{Marginals: b.Domain}, nil))(t).RelL2
		}
		ratios = append(ratios, errorOf(Sensing{Weighted: true})/errorOf(Sensing{Weighted: true, Truth: truth}))
	}
	slices.Sort(ratios)
	return ratios
}

func TestCrossValidationMatchesTheOracle(t *testing.T) {
	for _, noise := range []float64{0, 1e-3} {
		for name, ratios := range map[string][]float64{
			"log_sin":  etaRatios(t, funcs.LogSin(1), 1, 500, 12, 200, 5, noise),
			"exp_cos":  etaRatios(t, funcs.ExpCos, 4, 600, 9, 200, 5, noise),
			"rational": etaRatios(t, funcs.Rational, 4, 600, 9, 200, 5, noise),
		} {
			if ratios[2] > 2 {
				t.Errorf("%s with noise %g: error ratios %.2f", name, noise, ratios)
			}
		}
	}
}

func TestSamplesOutsideTheBoxAreRefused(t *testing.T) {
	b := numtest.Must(NewBasis(numtest.Must(Tensor(1, 3, nil))(t), nil, ""))(t)
	X := draw(t, 10, dist.Joint{dist.Uniform{Low: 0, High: 100}}, 1)
	_, _, err := Sense(t.Context(), model.Samples{X: X, Y: X}, b, Sensing{})
	numtest.Refused(t, err, "outside its bounds")
}
