package models

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/array"
)

// GradientsDoc describes the argument "gradients".
const GradientsDoc = `gradients holds the derivatives at the points, shaped like a model's .gradient: (m, d), or
(m, k, d) for k outputs.`

// Gradients returns the argument "gradients" for the samples X and Y, laid out as a model's, or nil if it is None.
func Gradients(c *bind.Call, X, Y *mat.Dense) *mat.Dense {
	if !c.Has("gradients") {
		return nil
	}
	m, d := X.Dims()
	k := Y.RawMatrix().Cols
	given := c.Array("gradients")
	shapes := [][]int{{m, k, d}}
	if k == 1 {
		shapes = [][]int{{m, d}, {m, 1, d}}
	}
	if k*d == 1 {
		shapes = append(shapes, []int{m})
	}
	if !slices.ContainsFunc(shapes, func(shape []int) bool { return slices.Equal(shape, given.Shape) }) {
		bind.Failf("gradients has the shape %s, but %d points of %d inputs and %d outputs need %s",
			array.ShapeString(given.Shape), m, d, k, array.ShapeString(shapes[0]))
	}
	values := given.Floats()
	for at, g := range values {
		if math.IsNaN(g) || math.IsInf(g, 0) {
			bind.Failf("gradients is %v in row %d, for input %d", g, at/(k*d), at%d)
		}
	}
	return mat.NewDense(m, k*d, values)
}
