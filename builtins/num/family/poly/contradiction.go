package poly

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
)

// A Contradiction is a column of derivatives that the values rule out.
type Contradiction struct {
	Output, Input int
	Share         float64 // their difference from those that the values imply, over the larger of the two
}

// Contradiction returns one between the samples' values and their derivatives, or nil. It fits the values alone, and so
// finds none where they are too few to predict each other.
func (b Basis) Contradiction(ctx context.Context, s model.Samples) (*Contradiction, error) {
	const mostRows, mostOutputs = 300, 8 // a wrong sign, unit or order is seldom in one output only
	if s.Len() < 2*l1.Folds {
		return nil, nil
	}
	if b.checkInside(s.X) != nil { // which least squares allows
		b.Domain = dist.Around(s.X)
		b.Sequences = slices.Repeat([]Sequence{Legendre}, b.Inputs)
	}
	rows := sample.Subset(s.Len(), mostRows)
	for _, k := range sample.Subset(s.Y.RawMatrix().Cols, mostOutputs) {
		given := s.Output(k).Take(rows)
		implied, err := b.impliedByValues(ctx, given)
		if err != nil {
			return nil, err
		}
		if found := b.compare(given, implied); found != nil {
			found.Output = k
			return found, nil
		}
	}
	return nil, ctx.Err()
}

// impliedByValues returns the value and the gradient at each point, of a fit to the values of the other folds.
func (b Basis) impliedByValues(ctx context.Context, s model.Samples) (model.Samples, error) {
	implied := model.Samples{X: s.X, Y: mat.DenseCopyOf(s.Y), G: mat.DenseCopyOf(s.G)}
	for fold := range l1.Folds {
		var train []int
		for i := range s.Len() {
			if i%l1.Folds != fold {
				train = append(train, i)
			}
		}
		p, err := Adapt(ctx, model.Take(s.X, train), model.Take(s.Y, train), b)
		if err != nil {
			return implied, err
		}
		Y, valueErr := p.Eval(ctx, s.X)
		G, slopeErr := p.Gradient(ctx, s.X)
		if err := cmp.Or(valueErr, slopeErr); err != nil {
			return implied, err
		}
		for i := fold; i < s.Len(); i += l1.Folds {
			implied.Y.SetRow(i, Y.RawRowView(i))
			implied.G.SetRow(i, G.RawRowView(i))
		}
	}
	return implied, nil
}

// compare returns the input whose derivatives differ most, among those where the error in the values is no excuse.
func (b Basis) compare(given, implied model.Samples) (worst *Contradiction) {
	const (
		// The error in the values, over their spread, below which they tell the size of the slopes, and their sign.
		learnt, glimpsed = 0.25, 0.75

		steepest = 4    // a fit's error in the derivatives' equations, over that in the values', is seldom more
		material = 0.33 // the least share that is a mistake; a kink gives 0.2, and a factor of two 0.5
		opposed  = -0.5 // the cosine between the two sets of derivatives, which a poor fit only takes towards 0
		rounding = 1e-9 // of the values
	)
	m := given.Len()
	e := b.design(given, m)
	have, want := b.rightSide(e, given, 0), b.rightSide(e, implied, 0)
	missed := floats.Distance(have[:m], want[:m], 1)
	mean := stat.Mean(have[:m], nil)
	spread := 0.0
	for _, y := range have[:m] {
		spread += math.Abs(y - mean)
	}
	cosine := floats.Dot(have[m:], want[m:]) / linalg.Norm(have[m:]) / linalg.Norm(want[m:])
	var largest float64 // the difference to exceed
	switch {
	case missed < glimpsed*spread && cosine < opposed:
	case missed < learnt*spread:
		largest = steepest*missed + rounding*floats.Norm(have[:m], 1)
	default:
		return nil
	}
	for j := range b.Inputs {
		x, y := have[(j+1)*m:][:m], want[(j+1)*m:][:m]
		difference := floats.Distance(x, y, 1)
		share := difference / max(floats.Norm(x, 1), floats.Norm(y, 1))
		if difference > largest && share > material {
			largest = difference
			worst = &Contradiction{Input: j, Share: share}
		}
	}
	return worst
}
