package series_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/series"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/sample"
)

var box = dist.Joint{dist.Uniform{Low: 1, High: 4}, dist.Uniform{Low: -2, High: 0}}

// samples returns points of the box, and there two trigonometric polynomials whose highest frequency is 2.
func samples(t *testing.T, m int, seed uint64) (X, Y *mat.Dense) {
	X = numtest.Must(sample.Draw(t.Context(), sample.Random(sample.Source(seed)), m, box))(t)
	Y = mat.NewDense(m, 2, nil)
	for i := range m {
		u := 2 * math.Pi * X.At(i, 0) / 3
		v := 2 * math.Pi * X.At(i, 1) / 2
		Y.Set(i, 0, 0.5+math.Sin(u)-2*math.Cos(2*u-v))
		Y.Set(i, 1, math.Cos(u)*math.Sin(2*v))
	}
	return X, Y
}

func TestATrigonometricPolynomialIsRecovered(t *testing.T) {
	X, Y := samples(t, 200, 1)
	test, want := samples(t, 100, 2)
	for _, frequency := range []int{-1, 2, 3} {
		s := numtest.Must(series.Fit(t.Context(), X, Y, box, frequency))(t)
		got := numtest.Must(s.Eval(t.Context(), test))(t)
		numtest.Close(t, "values", got.RawMatrix().Data, want.RawMatrix().Data, 1e-11)
	}
}

func TestCrossValidationFindsTheFrequencyUnderNoise(t *testing.T) {
	const deviation = 0.1
	X, Y := samples(t, 600, 1)
	rng := numtest.Random(1)
	Y.Apply(func(_, _ int, y float64) float64 { return y + deviation*rng.NormFloat64() }, Y)
	s := numtest.Must(series.Fit(t.Context(), X, Y, box, -1))(t)
	if s.Frequency != 2 {
		t.Errorf("chose the frequency %d, want 2", s.Frequency)
	}
	numtest.Near(t, "score over the noise's variance", s.Score/(deviation*deviation), 1, 0.1)
}

// Without each of 1, 2 and 6, the mean of the others is off by 3, 1.5 and 4.5.
func TestTheScoreIsTheLeaveOneOutError(t *testing.T) {
	X, _ := samples(t, 3, 1)
	s := numtest.Must(series.Fit(t.Context(), X, mat.NewDense(3, 1, []float64{1, 2, 6}), box, 0))(t)
	numtest.Near(t, "score", s.Score, (3*3+1.5*1.5+4.5*4.5)/3, 1e-11)
}

func TestBadInputIsRefused(t *testing.T) {
	X, Y := samples(t, 20, 1)
	_, err := series.Fit(t.Context(), X, Y, box, 2)
	numtest.Refused(t, err, "25 terms")
	_, err = series.Fit(t.Context(), X, Y, dist.Joint{box[0], dist.Normal{Std: 1}}, 1)
	numtest.Refused(t, err, "(low, high)")
}
