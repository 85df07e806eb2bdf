package simd_test

import (
	"slices"
	"testing"

	"ersatz/builtins/num/formula"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/simd"
)

// compiled returns the generated kernel of an activation. With no formula, nothing else could serve.
func compiled[T simd.Float](name string) func(z, slope []T) {
	return simd.Activator[T](formula.Activation{Name: name})
}

func TestTheEvaluatorAgreesWithTheKernels(t *testing.T) {
	numtest.EachLevel(t, func(t *testing.T) {
		testEvaluator[float32](t, 1e-6)
		testEvaluator[float64](t, 1e-14)
	})
}

func testEvaluator[T simd.Float](t *testing.T, tol float64) {
	const count = 501 // several spans, and a ragged end
	z := numtest.Normal[T](numtest.Random(5), count)
	simd.Scale(z, z, 4)
	z[0] = 0
	run := func(activate func(z, slope []T)) []T {
		values := slices.Clone(z)
		slopes := make([]T, count)
		activate(values, slopes)
		return append(values, slopes...)
	}
	for _, a := range formula.Activations {
		evaluator := simd.Activator[T](formula.Activation{Name: "evaluated", Formula: a.Formula})
		numtest.Close(t, a.Name, run(evaluator), widen(run(compiled[T](a.Name))), tol)
	}
}
