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

func cone(seed uint64, m int) (X, y *mat.Dense) {
	X, y = mat.NewDense(m, 2, numtest.Uniform(numtest.Random(seed), 2*m)), mat.NewDense(m, 1, nil)
	y.Apply(func(i, _ int, _ float64) float64 { return math.Hypot(X.At(i, 0), X.At(i, 1)-0.2) }, y)
	return X, y
}

func TestBitsDoNotDependOnThreads(t *testing.T) {
	X, y := cone(1, 160)
	values := func() []float64 {
		s := numtest.Must(Fit(t.Context(), X, y, Options{Families: model.Families{poly.Family, kernel.Family, dnn.Family}, Effort: 0.01}))(t)
		return append(numtest.Must(s.Eval(t.Context(), X))(t).RawMatrix().Data, s.Reports[0].ErrorEstimate)
	}
	if !slices.Equal(numtest.WithThreads(1, values), numtest.WithThreads(7, values)) {
		t.Error("1 and 7 threads differ")
	}
}

func TestNoiseIsNoErrorOnManyRows(t *testing.T) {
	X, y := cone(1, manyRows+500)
	T, truth := cone(2, 20_000)
	y.Add(y, model.Column(floats.ScaleTo(make([]float64, manyRows+500), 0.05, numtest.Normal[float64](numtest.Random(3), manyRows+500))))
	s := numtest.Must(Fit(t.Context(), X, y, Options{Families: model.Families{dnn.Family}, Effort: 0.01}))(t)
	numtest.Near(t, "noise", s.Reports[0].Noise, 0.05, 0.005)
	misses := numtest.Must(s.Eval(t.Context(), T))(t)
	misses.Sub(misses, truth)
	numtest.Near(t, "log of estimate over error", math.Log(s.Reports[0].ErrorEstimate*mat.Norm(truth, 2)/mat.Norm(misses, 2)), 0, math.Log(3))
}

func TestRepeatsStayInOneFold(t *testing.T) {
	X, _ := cone(1, 10)
	X = model.Take(X, slices.Repeat([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, 3))
	for _, s := range numtest.Must(newSplits(X, numtest.Random(1)))(t) {
		if len(s.held) != 6 || slices.ContainsFunc(s.train, func(i int) bool { return slices.Contains(s.held, i%10) }) {
			t.Errorf("trained on %v and held %v", s.train, s.held)
		}
	}
	_, err := newSplits(model.Take(X, []int{0, 1, 10, 11, 20, 21}), numtest.Random(1))
	numtest.Refused(t, err, "there are 2 different points")
}

// For independent errors of sizes 1 and 2, the best weights are 4/5 and 1/5.
func TestBlend(t *testing.T) {
	rng := numtest.Random(1)
	misses := [][]float64{numtest.Normal[float64](rng, 4000), numtest.Normal[float64](rng, 4000)}
	for i := range misses[1] {
		misses[1][i] *= 2
	}
	weights, held := blend(misses, []float64{0, 0}, rng)
	numtest.Close(t, "weights and error", append(weights, held), []float64{0.8, 0.2, math.Sqrt(0.8)}, 0.04)
}
