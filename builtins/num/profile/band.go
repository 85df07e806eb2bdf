package profile

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/region"
)

// How many visits fit the stand-in, widen it, and measure the result. Each set is drawn apart from the others.
const (
	fitted   = 3072
	widening = 512
	measured = 512
)

const (
	// covered is the share of the visits at which each source's stand-in is made to be at least its true size.
	covered = 0.97
	// A size is kept between these multiples of the one at which a point is adrift. No chart shows the difference, and
	// beyond them lie rounding and overflow.
	leastSize, mostSize = 1e-5, 1e5
	// mostValues is how many outputs are among the features.
	mostValues = 6
)

// A Fidelity says how a band compared with the model's own intervals, at visits that it was not made from.
type Fidelity struct {
	Compared  int     // the points at which the widths were compared
	Covered   float64 // the share of its half-widths that were at least the model's own
	Typical   float64 // the median ratio of the two
	Narrowest float64 // and the least
	Missed    int     // points that the model has outside, and the band does not
	Extra     int     // and the reverse
	Floored   bool    // some of the model's own were too thin to see, and count as the least that a band has
}

// A standIn gives the logarithm of each source's own size over its adrift one.
type standIn struct {
	widths   *region.Widths
	features *features
	network  *dnn.Network
	centres  []float64 // which the network's outputs are added to; they include the widening
}

// logSizes returns what a stand-in should give at the rows of X.
func logSizes(ctx context.Context, w *region.Widths, X *mat.Dense) (*mat.Dense, error) {
	sizes, err := w.Own(ctx, X)
	if err != nil {
		return nil, err
	}
	sizes.Apply(func(_, source int, size float64) float64 {
		return math.Log(max(leastSize, min(finiteOr(size/w.Adrift[source], mostSize), mostSize)))
	}, sizes)
	return sizes, nil
}

// train fits the network to the logarithms T at the features F.
func (s *standIn) train(ctx context.Context, F, T *mat.Dense) (err error) {
	const width, epochs, batch, rate, finalRate = 40, 80, 128, 1e-2, 3e-4
	for source := range s.widths.Adrift {
		s.centres = append(s.centres, stat.Mean(mat.Col(nil, source, T), nil))
	}
	var centred mat.Dense
	centred.Apply(func(_, source int, t float64) float64 { return t - s.centres[source] }, T)
	o := dnn.Recipe(1, width, true)
	o.Activation, o.Init, o.Tol = "tanh", "xavier", 0
	o.Epochs, o.Batch, o.Rate, o.FinalRate = epochs, batch, rate, finalRate
	s.network, err = dnn.Train(ctx, dnn.Problem{Data: dnn.Data{X: F, Y: &centred}}, o)
	return err
}

func (s *standIn) eval(ctx context.Context, F *mat.Dense) (*mat.Dense, error) {
	T, err := s.network.Eval(ctx, F)
	if err != nil {
		return nil, err
	}
	for i := range T.RawMatrix().Rows {
		floats.Add(T.RawRowView(i), s.centres)
	}
	return T, nil
}

// judged returns the points at which a stand-in is held to account. Where there is ignorance, that exact part is most
// of the band and would flatter the rest, so these are the others unless they are too few.
func judged(ignorance []float64) []int {
	const fewest = 32
	all := Evenly(len(ignorance), len(ignorance))
	supported := slices.DeleteFunc(slices.Clone(all), func(i int) bool { return !(ignorance[i] <= region.Unsupported) })
	if len(supported) < fewest {
		return all
	}
	return supported
}

// widen raises each source until it is no less than the logarithms T at nearly all rows of X, whose features are F.
func (s *standIn) widen(ctx context.Context, X, F, T *mat.Dense) error {
	const margin = 0.005 // keeps a size that is fitted exactly from falling short by rounding
	ignorance, err := s.widths.Region.Ignorance(ctx, X)
	if err != nil {
		return err
	}
	shortfalls, err := s.eval(ctx, F)
	if err != nil {
		return err
	}
	shortfalls.Sub(T, shortfalls)
	shortfalls = model.Take(shortfalls, judged(ignorance))
	for source := range s.centres {
		sorted := slices.Sorted(slices.Values(mat.Col(nil, source, shortfalls)))
		s.centres[source] += stat.Quantile(covered, stat.Empirical, sorted, nil) + margin
	}
	return nil
}

// exportBand returns the half-widths of some outputs, and then a number that is positive where the point is outside.
// It takes the ignorance and the logarithms of the sources' own sizes.
func exportBand(w *region.Widths, outputs []int, ignorance, logs *ops.Node) *ops.Node {
	sources := len(w.Adrift)
	unknown := make([]float64, sources)
	for source, adrift := range w.Adrift {
		unknown[source] = square(w.Unknown[source] / adrift)
	}
	squares := logs.With(ops.Mul, 2).Apply(ops.Exp).Combine(ops.Add, ignorance.With(ops.Mul, unknown...))

	// Each output is summed in a unit of its own, since squares of very large or small numbers leave the doubles.
	weights := mat.NewDense(sources, len(outputs), nil)
	var units, floors []float64
	for k, output := range outputs {
		factors, floor := w.Mix(output)
		floats.Mul(factors, w.Adrift)
		unit := math.Hypot(linalg.Norm(factors), floor) + 1e-300
		for source, factor := range factors {
			weights.Set(source, k, square(factor/unit))
		}
		units, floors = append(units, unit), append(floors, square(floor/unit))
	}
	halfWidths := squares.Times(weights).With(ops.Add, floors...).Apply(ops.Sqrt).With(ops.Mul, units...)
	excesses := ops.Concat(ignorance.With(ops.Sub, region.Unsupported), squares.With(ops.Sub, 1))
	return ops.Concat(halfWidths, excesses.Apply(ops.Relu).Sum())
}

// measure compares the band of some outputs with the model's own at the rows of X, whose features are F and whose true
// logarithms are T.
func (s *standIn) measure(ctx context.Context, outputs []int, X, F, T *mat.Dense) (Fidelity, error) {
	const mostOutputs = 32
	outputs = model.Pick(outputs, Evenly(len(outputs), mostOutputs))
	ignorance, err := s.widths.Region.Ignorance(ctx, X)
	if err != nil {
		return Fidelity{}, err
	}
	approximate, err := s.eval(ctx, F)
	if err != nil {
		return Fidelity{}, err
	}
	sources := len(s.centres)
	both := ops.Input(sources + 1)
	band := exportBand(s.widths, outputs, both.Columns(sources), both.Columns(Evenly(sources, sources)...))
	bandAt := func(logs *mat.Dense) *mat.Dense {
		var arguments mat.Dense
		arguments.Augment(logs, model.Column(ignorance))
		return ops.Eval(band, &arguments)
	}
	drawn, own := bandAt(approximate), bandAt(T)

	f := Fidelity{Floored: mat.Min(T) == math.Log(leastSize)}
	var ratios []float64
	for _, i := range judged(ignorance) {
		f.Compared++
		for k := range outputs {
			ratios = append(ratios, finiteOr(drawn.At(i, k)/own.At(i, k), 1))
		}
	}
	for i := range ignorance {
		marked, outside := drawn.At(i, len(outputs)) > 0, own.At(i, len(outputs)) > 0
		if outside && !marked {
			f.Missed++
		}
		if marked && !outside {
			f.Extra++
		}
	}
	slices.Sort(ratios)
	narrower, _ := slices.BinarySearch(ratios, 1)
	f.Covered = 1 - float64(narrower)/float64(len(ratios))
	f.Typical, f.Narrowest = ratios[len(ratios)/2], ratios[0]
	return f, nil
}

func square(x float64) float64 { return x * x }
