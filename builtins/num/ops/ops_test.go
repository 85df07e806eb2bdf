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

func TestSimplifyKeepsTheValuesWithFewerNodes(t *testing.T) {
	x := Input(2)
	same := Concat(x.Columns(0).With(Mul, 1), x.Columns(1).With(Sub, 0)).Combine(Mul, x.Fill(1, 1))
	six := x.Call("part", func(x *Node) *Node { return x.Fill(2, 4).Sum() })
	result := same.Apply(Sqrt).Combine(Add, x.Apply(Sqrt)).Combine(Mul, six)
	before, simple := len(Order(result)), Simplify(result)
	if n := len(Order(simple)); n != 5 || len(Order(result)) != before { // x, its root, the sum, 6 and the product
		t.Errorf("%d nodes", n)
	}
	X := mat.NewDense(1, 2, []float64{4, 9})
	numtest.Close(t, "values", Eval(simple, X).RawRowView(0), []float64{24, 36}, 0)
	numtest.Close(t, "a constant", Eval(Simplify(six), X).RawRowView(0), []float64{6}, 0)
}

func TestFusedOperationsRoundOnce(t *testing.T) {
	const e = 0x1p-30 // (1 + e)(1 - e) rounds to 1
	x := Input(1)
	product := x.TimesFused(mat.NewDense(1, 1, []float64{1 - e}), x.Fill(-1))
	result := Concat(x.MulAdd(Constant(1-e), Constant(-1)), product)
	got := Eval(result, mat.NewDense(1, 1, []float64{1 + e}))
	numtest.Close(t, "values", got.RawRowView(0), []float64{-e * e, -e * e}, 0)
}
