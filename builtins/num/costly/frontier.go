package costly

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/transform"
)

// A Frontier divides a domain by whether the nearest run is a good or a failed one.
type Frontier struct {
	coordinates  *transform.Scaling
	good, failed *mat.Dense // in those
}

// NewFrontier returns that of the points of good runs and of failed ones.
func NewFrontier(dom dist.Joint, good, failed *mat.Dense) *Frontier {
	c := Coordinates(dom)
	return &Frontier{c, c.Apply(good), c.Apply(failed)}
}

// Eval implements model.Func. It is the distance to the nearest good run less that to the nearest failed one, over
// their sum: -1 at a good run, 1 at a failed one, and 0 on the frontier.
func (f *Frontier) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	T, sides := f.coordinates.Apply(X), make([]float64, X.RawMatrix().Rows)
	return model.Column(sides), par.Try(ctx, par.Count(len(sides), block), func(k int) error {
		for i := k * block; i < min(len(sides), (k+1)*block); i++ {
			toGood, toFailed := nearest(T.RawRowView(i), f.good), nearest(T.RawRowView(i), f.failed)
			sides[i] = (toGood - toFailed) / max(toGood+toFailed, math.SmallestNonzeroFloat64)
		}
		return nil
	})
}

func nearest(point []float64, others *mat.Dense) float64 {
	least := math.Inf(1)
	for i := range others.RawMatrix().Rows {
		least = min(least, floats.Distance(point, others.RawRowView(i), 1))
	}
	return least
}
