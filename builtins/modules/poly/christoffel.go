package poly

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/family/poly"
)

// weightedPoints are points with the weights of their squared residuals.
type weightedPoints struct {
	points  *mat.Dense
	weights []float64
}

// Christoffel returns the points that the arguments "m", "I" and "bounds" ask for.
func Christoffel(c *bind.Call, rng *rand.Rand) (any, error) {
	const most = 1 << 40 // the memory limit comes first
	m, set := c.IntIn("m", 1, most), indexSetArg(c)
	b := bind.Must(poly.NewBasis(set, bounds.Domain(c, set.Inputs), ""))
	if b.Domain.HasCategory() {
		bind.Failf("a category's names have no order, and so no polynomials")
	}
	X, weights, err := b.Christoffel(c.ReleaseLock(), m, rng)
	return weightedPoints{X, weights}, err
}

// WeightedPointsType returns the type of what Christoffel returns.
func WeightedPointsType() *bind.Type {
	summary := func(w weightedPoints) string {
		return fmt.Sprintf("weighted_points(%d points, d=%d)", len(w.weights), w.points.RawMatrix().Cols)
	}
	return bind.NewType("weighted_points", "Points for weighted least squares.", summary, []bind.Attr{
		bind.NewAttr("points", "A row for each.",
			func(w weightedPoints) any { return array.OfDense(w.points).Freeze() }),
		bind.NewAttr("weights", "Those of the squared residuals, with a mean of about 1.",
			func(w weightedPoints) any { return array.Vector(w.weights).Freeze() }),
	})
}
