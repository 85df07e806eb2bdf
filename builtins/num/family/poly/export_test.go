package poly

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/simd"
)

func TestTheFusedExportHasTheBitsOfEval(t *testing.T) {
	if simd.Current() == simd.Portable {
		t.Skip("its products are not fused")
	}
	gamma := numtest.Must(dist.New(dist.Spec{Kind: "gamma", Parameters: []float64{2, 1}}))(t) // whose steps have shifts
	domain := dist.Joint{dist.Uniform{Low: -2, High: 1}, gamma, dist.Uniform{Low: -1, High: 1}}
	terms := []Index{{}, {{0, 3}}, {{1, 4}}, {{0, 1}, {1, 2}}, {{0, 1}, {2, 1}}, {{0, 2}, {1, 1}, {2, 5}}}
	basis := Basis{Set: Set{Inputs: 3, Terms: terms}, Domain: domain}
	for _, in := range domain {
		basis.Sequences = append(basis.Sequences, SequenceOf(in))
	}
	rng := numtest.Random(1)
	p := numtest.Must(New(basis, mat.NewDense(len(terms), 2, numtest.Uniform(rng, 2*len(terms)))))(t)
	X := mat.NewDense(50, 3, numtest.Uniform(rng, 150))
	got := ops.Eval(ops.Simplify(p.ExportFused(ops.Input(3))), X).RawMatrix().Data
	if want := numtest.Must(p.Eval(t.Context(), X))(t).RawMatrix().Data; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
