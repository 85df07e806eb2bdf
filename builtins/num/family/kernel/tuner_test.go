package kernel

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
)

func waveSamples(n int) model.Samples {
	X := mat.NewDense(n, 2, numtest.Uniform(numtest.Random(1), 2*n))
	y := make([]float64, n)
	for i := range y {
		y[i] = math.Sin(3*X.At(i, 0)) + X.At(i, 0)*X.At(i, 1)
	}
	return model.Samples{X: X, Y: model.Column(y)}
}

// Seeing the value at one point moves the mean at another by their covariance over its variance, times the surprise.
func TestBeliefsFollowTheRulesOfConditioning(t *testing.T) {
	for _, recipe := range []Recipe{
		{Kind: Matern52, Ordinary: true},
		{Kind: Matern32, Warped: true, Additive: true, Directions: 1, Reach: 1},
	} {
		tuner := Tuner{Recipe: recipe}
		p := numtest.Must(tuner.Fit(t.Context(), waveSamples(12)))(t)
		X := mat.NewDense(2, 2, []float64{0.9, -0.8, 0.7, -0.9})
		before := numtest.Must(p.At(t.Context(), X))(t)
		values := numtest.Must(p.Eval(t.Context(), X))(t)
		numtest.Close(t, "the mean", before.Mean, values.RawMatrix().Data, 1e-10)

		C := before.Covariance(t.Context(), before)
		given := numtest.Must(p.Given(t.Context(), model.Rows(X, 0, 1), []float64{before.Mean[0] + 1}))(t)
		after := numtest.Must(given.At(t.Context(), X))(t)
		gain := C.At(0, 1) / (before.Variance[0] + p.Noise())
		numtest.Near(t, "the new mean", after.Mean[1], before.Mean[1]+gain, 1e-7)
		numtest.Near(t, "the new variance", after.Variance[1], C.At(1, 1)-gain*C.At(0, 1), 1e-9)
	}
}

func TestATunerFollowsGrowingSamples(t *testing.T) {
	tuner := Tuner{Recipe: Recipe{Kind: Gaussian, Ordinary: true}}
	var p *Posterior
	for n := 6; n <= 60; n += 3 {
		p = numtest.Must(tuner.Fit(t.Context(), waveSamples(n)))(t)
	}
	b := numtest.Must(p.At(t.Context(), mat.NewDense(1, 2, []float64{0.3, 0.5})))(t)
	numtest.Near(t, "the function", b.Mean[0], math.Sin(0.9)+0.15, 1e-5)
}
