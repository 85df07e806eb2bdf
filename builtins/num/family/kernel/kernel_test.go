package kernel

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/series"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
)

func TestAgainstScikitLearn(t *testing.T) {
	var want map[string][]float64
	if err := json.Unmarshal(numtest.Must(os.ReadFile("testdata/sklearn.json"))(t), &want); err != nil {
		t.Fatal(err)
	}
	X, T, y := mat.NewDense(60, 2, want["X"]), mat.NewDense(5, 2, want["T"]), model.Column(want["y"])
	agree := func(name string, f model.Func, more ...float64) {
		t.Helper()
		values := numtest.Must(f.Eval(t.Context(), T))(t).RawMatrix().Data
		numtest.Close(t, name, append(values, more...), want[name], 1e-8)
	}
	for kind, settings := range map[Kind][]float64{Gaussian: Bandwidths, Polynomial: Degrees} {
		m, score, err := Ridge(t.Context(), X, y, kind, settings, Penalties)
		agree(string(kind), numtest.Must(m, err)(t), score)
	}
	s := numtest.Must(series.Fit(t.Context(), X, y, dist.Joint{dist.Uniform{High: 1}, dist.Uniform{High: 1}}, -1))(t)
	agree("series", s, s.Score)
	for _, kind := range ProcessKinds {
		prior := &Machine{
			Kernel: Kernel{Kind: kind, Origin: []float64{0, 0}, Lengths: []float64{0.3, 0.9}},
			Mean:   []float64{0}, Penalty: 0.01, Variances: []float64{1},
		}
		m := numtest.Must(prior.Condition(t.Context(), X, y))(t)
		agree("process "+string(kind), m, numtest.Must(m.Variance(t.Context(), T))(t).RawMatrix().Data...)
	}
}

// noisyWave returns samples of sin(3 x1), with two unused inputs and noise of 0.1.
func noisyWave(m int) (X, y *mat.Dense) {
	rng := numtest.Random(1)
	X, y = mat.NewDense(m, 3, numtest.Uniform(rng, 3*m)), model.Column(numtest.Normal[float64](rng, m))
	y.Apply(func(i, _ int, z float64) float64 { return math.Sin(3*X.At(i, 0)) + 0.1*z }, y)
	return X, y
}

func TestLikelihoodGradient(t *testing.T) {
	X, y := noisyWave(37)
	for _, recipe := range []Recipe{
		{Kind: Gaussian}, {Kind: Matern52}, {Kind: Matern32},
		{Kind: Matern52, Directions: 2, Reach: 1, Warped: true, Additive: true},
		{Kind: Gaussian, Directions: 1, Reach: 1},
		{Kind: Matern52, Directions: 1, Reach: 0.3, Additive: true, Linear: true, Cautious: true},
	} {
		l := newLikelihood(t.Context(), newHyperspace(recipe, X, nil), X, y.RawMatrix().Data)
		x := l.start(0.5)
		floats.AddScaled(x, 0.3, numtest.Normal[float64](numtest.Random(2), len(x)))
		got, want := make([]float64, len(x)), fd.Gradient(nil, l.value, x, &fd.Settings{Formula: fd.Central})
		l.value(x)
		l.gradient(got, x)
		numtest.Close(t, recipe.String(), got, want, 1e-7)
	}
}

func TestProcessFindsNoiseAndUnusedInputs(t *testing.T) {
	for _, m := range []int{300, ExactRows + 1} {
		X, y := noisyWave(m)
		p := numtest.Must(FitProcess(t.Context(), X, y, []Kind{Gaussian}))(t)
		numtest.Near(t, "noise", math.Sqrt(p.Penalty*p.Variances[0]), 0.1, 0.015)
		value := numtest.Must(p.Eval(t.Context(), mat.NewDense(1, 3, []float64{0.3, 0, 0})))(t).At(0, 0)
		numtest.Near(t, "value", value, math.Sin(0.9), 0.5/math.Sqrt(float64(m)))
		if min(p.Lengths[1], p.Lengths[2]) < 10*p.Lengths[0] {
			t.Errorf("the length scales are %v", p.Lengths)
		}
	}
}

// On a grid the likelihood is flat where a length scale is far below the spacing, and a search could stay there.
func TestProcessOnAGrid(t *testing.T) {
	f := func(x []float64) float64 { return (3+x[0])*(3+x[0])*(3+x[0])/((4+x[1])*(5+x[2])) + x[1] }
	X, y := mat.NewDense(216, 3, nil), make([]float64, 216)
	for i := range y {
		X.SetRow(i, []float64{float64(i/36)*0.4 - 1, float64(i/6%6)*0.4 - 1, float64(i%6)*0.4 - 1})
		y[i] = f(X.RawRowView(i))
	}
	p := numtest.Must(FitProcess(t.Context(), X, model.Column(y), ProcessKinds))(t)
	T := mat.NewDense(1000, 3, numtest.Uniform(numtest.Random(1), 3000))
	R := numtest.Must(p.Eval(t.Context(), T))(t)
	size := mat.Norm(R, 2)
	R.Apply(func(i, _ int, value float64) float64 { return value - f(T.RawRowView(i)) }, R)
	numtest.Near(t, "relative error", mat.Norm(R, 2)/size, 0, 3e-5)
}
