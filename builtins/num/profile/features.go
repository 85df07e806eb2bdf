package profile

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
)

// features are what the width of an interval mostly depends on: where a point lies, how near the runs are, and the
// model's values there. Each has mean 0 and variance 1 over the visits.
type features struct {
	axes    []Axis
	weights []float64  // of each coordinate in a distance
	runs    *mat.Dense // their weighted coordinates, a row each
	sizes   []float64  // of the values

	centres, spreads []float64
}

const (
	// squarings is the number of measures of nearness. Measure k is the logarithm of the sum over the runs of their
	// squared distances to the power -2^k, so the first sees them all and the last little but the nearest.
	squarings = 3
	// touching is added to a squared distance, so that a point on a run is not infinitely near.
	touching = 1e-5
	// farthestFeature is how many standard deviations from its mean a feature is cut off.
	farthestFeature = 5
)

// newFeatures sets features up for some points, at which values gives a few of the model's outputs.
func newFeatures(ctx context.Context, axes []Axis, values model.Func, runs, X *mat.Dense) (*features, error) {
	const mostNumbers = 1 << 14 // of the runs' coordinates
	effects, sizes, err := effectsOf(ctx, values, X)
	if err != nil {
		return nil, err
	}
	f := &features{axes: axes, sizes: sizes}
	for j, a := range axes {
		f.weights = append(f.weights, slices.Repeat(effects[j:j+1], a.export(ops.Input(1)).Width)...)
	}
	runs = model.Take(runs, sample.Subset(runs.RawMatrix().Rows, max(1, mostNumbers/len(f.weights))))
	f.runs = ops.Eval(f.coordinates(ops.Input(len(axes))).With(ops.Mul, f.weights...), runs)
	return f, nil
}

// effectsOf returns a weight for each input, which is 1 for that which moves the values most, and the values' sizes.
// An input that moves them little has a long length scale, and so little to do with which runs are near.
func effectsOf(ctx context.Context, values model.Func, X *mat.Dense) (effects, sizes []float64, err error) {
	const mostPoints, mostWork, least = 64, 1 << 11, 0.05
	d := X.RawMatrix().Cols
	count := max(4, min(mostPoints, mostWork/d))
	Y, err := values.Eval(ctx, model.Rows(X, 0, count))
	if err != nil {
		return nil, nil, err
	}
	for k := range Y.RawMatrix().Cols {
		sizes = append(sizes, finiteOr(linalg.Norm(mat.Col(nil, k, Y)), 1)/math.Sqrt(float64(count))+1e-300)
	}
	effects = make([]float64, d)
	for j := range d {
		moved := mat.DenseCopyOf(model.Rows(X, 0, count))
		moved.SetCol(j, mat.Col(nil, j, model.Rows(X, count, 2*count)))
		changes, err := values.Eval(ctx, moved)
		if err != nil {
			return nil, nil, err
		}
		changes.Sub(changes, Y)
		for k, size := range sizes {
			column := mat.Col(nil, k, Y)
			floats.Scale(1/size, column)
			effects[j] += finiteOr(linalg.Norm(mat.Col(nil, k, changes))/size/stat.StdDev(column, nil), 0)
		}
	}
	largest := slices.Max(effects) + 1e-300
	for j, effect := range effects {
		effects[j] = max(least, math.Sqrt(effect/largest))
	}
	return effects, sizes, nil
}

func finiteOr(x, otherwise float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return otherwise
	}
	return x
}

func (f *features) coordinates(x *ops.Node) *ops.Node {
	var parts []*ops.Node
	for j, a := range f.axes {
		parts = append(parts, a.export(x.Columns(j)))
	}
	return ops.Concat(parts...)
}

// ofPlace returns the coordinates, and how near each is to an end, where the variance of a polynomial soars.
func ofPlace(z *ops.Node) *ops.Node {
	const small = 1e-3
	return ops.Concat(z, z.Combine(ops.Mul, z).With(ops.Sub, 1).Apply(ops.Abs).With(ops.Add, small).Apply(ops.Log))
}

// ofValues returns the values and their logarithms, since an error may be in proportion to its value.
func (f *features) ofValues(y *ops.Node) *ops.Node {
	const small = 1e-3
	y = y.With(ops.Div, f.sizes...)
	return ops.Concat(y, y.Apply(ops.Abs).With(ops.Add, small).Apply(ops.Log))
}

// eval returns the features at the rows of X, where the values are Y. The first call sets their scales.
func (f *features) eval(X, Y *mat.Dense) *mat.Dense {
	Z := ops.Eval(f.coordinates(ops.Input(len(f.axes))), X)
	var place, F mat.Dense
	place.Augment(ops.Eval(ofPlace(ops.Input(len(f.weights))), Z), f.nearness(Z))
	F.Augment(&place, ops.Eval(f.ofValues(ops.Input(len(f.sizes))), Y))
	F.Apply(func(_, _ int, x float64) float64 { return finiteOr(x, 0) }, &F)
	for j := len(f.centres); j < F.RawMatrix().Cols; j++ {
		centre, spread := stat.MeanStdDev(mat.Col(nil, j, &F), nil)
		const constant = 1e-9 // so that rounding does not become a feature
		f.centres, f.spreads = append(f.centres, centre), append(f.spreads, max(spread, constant))
	}
	return ops.Eval(f.standardize(ops.Input(len(f.centres))), &F)
}

func (f *features) standardize(raw *ops.Node) *ops.Node {
	standard := raw.With(ops.Sub, f.centres...).With(ops.Div, f.spreads...)
	return standard.With(ops.Min, farthestFeature).With(ops.Max, -farthestFeature)
}

// nearness returns its measures at some coordinates. It is far quicker than evaluating exportNearness.
func (f *features) nearness(Z *mat.Dense) *mat.Dense {
	measures := mat.NewDense(Z.RawMatrix().Rows, squarings, nil)
	par.For(Z.RawMatrix().Rows, func(i int) {
		z, sums := slices.Clone(Z.RawRowView(i)), measures.RawRowView(i)
		floats.Mul(z, f.weights)
		for run := range f.runs.RawMatrix().Rows {
			distance := touching // squared
			for j, c := range f.runs.RawRowView(run) {
				distance += square(z[j] - c)
			}
			power := 1 / distance
			for k := range sums {
				sums[k] += power
				power *= power
			}
		}
		for k, sum := range sums {
			sums[k] = math.Log(sum)
		}
	})
	return measures
}

func (f *features) exportNearness(z *ops.Node) *ops.Node {
	z = z.With(ops.Mul, f.weights...)
	lengths := make([]float64, f.runs.RawMatrix().Rows)
	for run := range lengths {
		lengths[run] = touching + floats.Dot(f.runs.RawRowView(run), f.runs.RawRowView(run))
	}
	var products mat.Dense
	products.Scale(-2, f.runs.T())
	squares := z.Times(&products).With(ops.Add, lengths...).Combine(ops.Add, z.Combine(ops.Mul, z).Sum())
	power := z.Fill(1).Combine(ops.Div, squares)
	var measures []*ops.Node
	for range squarings {
		measures = append(measures, power.Sum().Apply(ops.Log))
		power = power.Combine(ops.Mul, power)
	}
	return ops.Concat(measures...)
}

// export returns the features at x, where the values are y.
func (f *features) export(x, y *ops.Node) *ops.Node {
	z := f.coordinates(x)
	return f.standardize(ops.Concat(ofPlace(z), f.exportNearness(z), f.ofValues(y)))
}
