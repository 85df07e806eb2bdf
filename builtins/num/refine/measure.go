package refine

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
)

// A test is what new runs have shown of one output of a model, or of all the outputs of a reduced one. Its figures are
// over the error that the model claimed.
type test struct {
	residuals, deviations float64 // the root mean squares at the new runs, of what was found and what was expected
	moved                 float64 // how far the model moved over the whole domain, when it was given them
	rounding              float64 // the residuals that rounding could explain
}

// measure adjusts the corrections to the errors that fits claim, by how the last one did on the runs from the given one
// on. A fit judges itself by runs that it holds out. Those were chosen for being hard to predict, and nothing but new
// runs can show what all of them have missed.
func (c *campaign) measure(ctx context.Context, fitted *fit.Surrogate, first int) error {
	X, err := c.viablePoints(ctx, fitted)
	if err != nil || c.Surrogate == nil {
		c.corrections = slices.Repeat([]float64{1}, len(fitted.Figures()))
		return err
	}
	fresh := slices.DeleteFunc(c.Runs.Good(), func(i int) bool { return i < first })
	c.surprised = len(fresh) == 0 // so nothing is confirmed
	if c.surprised {
		return nil
	}
	tests, err := c.tests(ctx, fitted, fresh, X)
	if err != nil {
		return err
	}
	for k := range c.corrections {
		t := tests[min(k, len(tests)-1)]
		c.corrections[k] *= t.adjustment()
		c.surprised = c.surprised || t.isSurprising()
	}
	return nil
}

// viablePoints returns points of the domain at which runs should succeed, and records their share.
func (c *campaign) viablePoints(ctx context.Context, fitted *fit.Surrogate) (*mat.Dense, error) {
	const most, fewest, mostValues = 4096, 256, 1 << 24
	_, outputs := fitted.Dims()
	count := max(fewest, min(mostValues/outputs, most))
	X, err := sample.DrawLatin(ctx, sample.Source(c.Seed), count, c.distribution())
	if err != nil {
		return nil, err
	}
	rows, err := c.viability.Rows(ctx, X)
	if err != nil {
		return nil, err
	}
	c.Viable = float64(len(rows)) / float64(count)
	return model.Take(X, rows), nil
}

// tests returns those of the last surrogate, given the next one, the new runs, and points of the domain.
func (c *campaign) tests(ctx context.Context, next *fit.Surrogate, fresh []int, X *mat.Dense) ([]test, error) {
	p, err := c.Surrogate.Predict(ctx, costly.Matrix(model.Pick(c.Runs.Points, fresh)), 0.5, true)
	if err != nil {
		return nil, err
	}
	const digitsLost = 1e-11 // by a simulator and a fit together
	Y := costly.Matrix(model.Pick(c.Runs.Values, fresh))
	p.Mean.Sub(p.Mean, Y)
	moves, err := fit.Moves(ctx, c.Surrogate, next, X)
	if err != nil {
		return nil, err
	}
	var tests []test
	for k, r := range c.Surrogate.Figures() {
		unit := max(r.RMSE, math.SmallestNonzeroFloat64)
		tests = append(tests, test{
			residuals: rms(p.Mean, k) / unit, deviations: rms(p.Std, k) / unit,
			moved: rms(moves, k) / unit, rounding: digitsLost * rms(Y, k) / unit,
		})
	}
	if next.Reduced != nil {
		return []test{pooled(tests)}, nil
	}
	return tests, nil
}

func rms(A *mat.Dense, column int) float64 {
	return linalg.Norm(mat.Col(nil, column, A)) / math.Sqrt(float64(A.RawMatrix().Rows))
}

// pooled returns the root mean square of each figure.
func pooled(tests []test) (all test) {
	share := 1 / math.Sqrt(float64(len(tests)))
	for _, t := range tests {
		all.residuals = math.Hypot(all.residuals, share*t.residuals)
		all.deviations = math.Hypot(all.deviations, share*t.deviations)
		all.rounding = math.Hypot(all.rounding, share*t.rounding)
		all.moved = math.Hypot(all.moved, share*t.moved)
	}
	return all
}

// adjustment returns the factor by which the test changes a correction. A batch is small, so it goes only a part of the
// way from the error that was claimed to that which was found.
func (t test) adjustment() float64 {
	const weight, most = 0.4, 30.0
	found := max(t.residuals/t.deviations, t.moved)
	if math.IsNaN(found) { // the model is exact, and knows it
		return 1
	}
	return math.Pow(max(1/most, min(found, most)), weight)
}

// isSurprising reports whether the new runs have met something that the model knew nothing of.
func (t test) isSurprising() bool {
	const tooFar = 4 // standard deviations
	return t.residuals > tooFar*t.deviations && t.residuals > t.rounding
}
