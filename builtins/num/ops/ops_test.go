package ops

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/numtest"
)

func TestEval(t *testing.T) {
	x := Input(2)
	sparse := Sparse{Starts: []int32{0, 1, 1}, Columns: []int32{1}, Weights: []float64{10}}
	result := Concat(
		x.Combine(Mul, x).Sum().Apply(Sqrt),
		x.With(Sub, 3.5).Apply(Relu),
		x.Columns(1, 1, 0).With(Pow, 1, 2, 3),
		x.Times(mat.NewDense(2, 1, []float64{1, -1})).Apply(Exp),
		x.TimesSparse(sparse),
		x.Fill(7),
	)
	got := Eval(result, mat.NewDense(1, 2, []float64{3, 4}))
	numtest.Close(t, "values", got.RawRowView(0), []float64{5, 0, 0.5, 4, 16, 27, 1 / math.E, 40, 0, 7}, 1e-15)
}

func TestOrderVisitsASharedNodeOnce(t *testing.T) {
	const doublings = 200
	x := Input(1)
	for range doublings {
		x = x.Combine(Add, x)
	}
	if n := len(Order(x)); n != doublings+1 {
		t.Errorf("%d nodes", n)
	}
}
