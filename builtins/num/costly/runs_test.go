package costly

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
)

func TestRunsKeepToTheBudgetAndRepeatNothing(t *testing.T) {
	var called []float64
	root := model.Of(func(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
		called = append(called, X.RawMatrix().Data...)
		var Y mat.Dense
		Y.Apply(func(_, _ int, x float64) float64 { return math.Sqrt(x) }, X)
		return &Y, nil
	})
	runs := Runs{F: root, Budget: 4}
	numtest.Must(runs.Make(t.Context(), model.Column([]float64{4, -1, 4})))(t)
	numtest.Must(runs.Make(t.Context(), model.Column([]float64{-1, 9, 16, 25})))(t)
	if !slices.Equal(called, []float64{4, -1, 9, 16}) || runs.Left() != 0 {
		t.Errorf("called at %v, with %d left", called, runs.Left())
	}
	numtest.Close(t, "the values of the good runs", runs.Samples().Y.RawMatrix().Data, []float64{2, 3, 4}, 0)
}
