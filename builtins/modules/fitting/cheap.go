package fitting

import (
	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/model"
)

// cheapRuns returns the argument "cheap", which must suit the samples X and Y, or nil if it is None.
func cheapRuns(c *bind.Call, a models.About, X, Y *mat.Dense) *model.Samples {
	if !c.Has("cheap") {
		return nil
	}
	pair := bind.ListOf("cheap", c.Value("cheap"), func(_ string, v starlark.Value) starlark.Value { return v })
	if len(pair) != 2 {
		bind.Failf("cheap must be a pair: the points of the cheap runs, and their values")
	}
	runs := &model.Samples{X: bind.ToMatrix("cheap[0]", a.ByName(pair[0])), Y: bind.ToMatrix("cheap[1]", pair[1])}
	if runs.X.RawMatrix().Cols != X.RawMatrix().Cols || runs.Y.RawMatrix().Cols != Y.RawMatrix().Cols {
		bind.Failf("the cheap runs have %d inputs and %d outputs, but the others have %d and %d",
			runs.X.RawMatrix().Cols, runs.Y.RawMatrix().Cols, X.RawMatrix().Cols, Y.RawMatrix().Cols)
	}
	return runs
}
