package fit

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
)

var families = model.Families{poly.Family, kernel.Family, dnn.Family}

func cone(seed uint64, m int) (X, y *mat.Dense) {
	X, y = mat.NewDense(m, 2, numtest.Uniform(numtest.Random(seed), 2*m)), mat.NewDense(m, 1, nil)
	y.Apply(func(i, _ int, _ float64) float64 { return math.Hypot(X.At(i, 0), X.At(i, 1)-0.2) }, y)
	return X, y
}

func TestBitsDoNotDependOnThreads(t *testing.T) {
	X, y := cone(1, 160)
	values := func() []float64 {
		s := numtest.Must(Fit(t.Context(), X, y, Options{Families: families, Effort: 0.01}))(t)
		p := numtest.Must(s.Predict(t.Context(), X, 0.9, true))(t)
		return slices.Concat(p.Mean.RawMatrix().Data, p.High.RawMatrix().Data, []float64{s.Reports[0].ErrorEstimate})
	}
	if !slices.Equal(numtest.WithThreads(1, values), numtest.WithThreads(7, values)) {
		t.Error("1 and 7 threads differ")
	}
}

// checkCone fits networks to many rows of a cone, and checks the estimates of the noise and of the error.
func checkCone(t *testing.T, noise float64) {
	const rows = manyRows + 500
	X, y := cone(1, rows)
	T, truth := cone(2, 20_000)
	floats.AddScaled(y.RawMatrix().Data, noise, numtest.Normal[float64](numtest.Random(3), rows))
	s := numtest.Must(Fit(t.Context(), X, y, Options{Families: families, Only: []string{"dnn"}, Effort: 0.01}))(t)
	numtest.Near(t, "noise", s.Reports[0].Noise, noise, 0.005)
	residuals := numtest.Must(s.Eval(t.Context(), T))(t)
	residuals.Sub(residuals, truth)
	ratio := s.Reports[0].ErrorEstimate * mat.Norm(truth, 2) / mat.Norm(residuals, 2)
	numtest.Near(t, "log of estimate over error", math.Log(ratio), 0, math.Log(3))
}

func TestNoiseIsNoErrorOnManyRows(t *testing.T) { checkCone(t, 0.05) }

func TestAKinkIsNoNoiseOnManyRows(t *testing.T) { checkCone(t, 0) }

func TestTooFewPoints(t *testing.T) {
	X, y := cone(1, 10)
	rows := []int{0, 1, 0, 1, 0, 1}
	_, err := Fit(t.Context(), model.Take(X, rows), model.Take(y, rows), Options{Families: families, Effort: 1})
	numtest.Refused(t, err, "there are 2 different points")
}

// For independent errors of sizes 1 and 2, the best weights are 4/5 and 1/5.
func TestBlendWeights(t *testing.T) {
	rng := numtest.Random(1)
	var standings []*standing
	for _, size := range []float64{1, 2} {
		residuals := numtest.Normal[float64](rng, 4000)
		floats.Scale(size, residuals)
		standings = append(standings, &standing{residuals: residuals, weighted: residuals})
	}
	weights, residuals := blendWeights(standings, tuned, rng)
	numtest.Close(t, "weights and error", append(weights, rms(residuals)), []float64{0.8, 0.2, math.Sqrt(0.8)}, 0.04)
}

// Residuals whose variance grows as exp(2 x) must give intervals that do so too, and that hold their share.
func TestCalibrationFindsVaryingNoise(t *testing.T) {
	const n = 4000
	rng := numtest.Random(1)
	x, residuals := numtest.Uniform(rng, n), numtest.Normal[float64](rng, n)
	for i := range residuals {
		residuals[i] *= 3 * math.Exp(x[i])
	}
	e := &evidence{Values: numtest.Normal[float64](rng, n), Held: model.Column(x), Between: make([]bool, n)}
	e.Nearest = nearestOthers(e.Held)
	flat := func(n int) prediction {
		return prediction{make([]float64, n), make([]float64, n), slices.Repeat([]float64{1}, n)}
	}
	c := &calibration{}
	c.fit(e, flat(n), residuals, tuned)
	p := c.calibrate(flat(2), model.Column([]float64{-0.8, 0.8}))
	for i, at := range []float64{-0.8, 0.8} {
		halfWidth := c.halfWidth(0.95) * math.Sqrt(p.Variance[i]+p.Noise[i])
		numtest.Near(t, "half-width over the true one", halfWidth/(1.96*3*math.Exp(at)), 1, 0.04)
	}
}
