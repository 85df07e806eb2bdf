package calibrate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
)

// patterns are shapes that a surrogate's error may take over the outputs and the experiments. A model gives only the
// size of its error, so these come from the jackknife of a stand-in: a kernel interpolant of the model at its own runs.
// Leaving out run i changes the stand-in by that run's residual times its cardinal function.
type patterns struct {
	residuals *mat.Dense // a row for each run and a column for each output
	cardinals *mat.Dense // a row for each run and a column for each experiment
}

// at returns a row for each pattern and a column for each cell.
func (p *patterns) at(cells []cell) *mat.Dense {
	E := mat.NewDense(p.residuals.RawMatrix().Rows, len(cells), nil)
	E.Apply(func(i, c int, _ float64) float64 {
		return p.residuals.At(i, cells[c].output) * p.cardinals.At(i, cells[c].experiment)
	}, E)
	return E
}

// correlation returns that of the errors of two outputs.
func (p *patterns) correlation(k, l int) float64 {
	a, b := mat.Col(nil, k, p.residuals), mat.Col(nil, l, p.residuals)
	normalise(a)
	normalise(b)
	return floats.Dot(a, b)
}

// normalise gives a vector the length 1, unless it is 0.
func normalise(v []float64) {
	if norm := linalg.Norm(v); norm > 0 {
		floats.Scale(1/norm, v)
	}
}

// guessPatterns returns the patterns near some points.
func (s *study) guessPatterns(ctx context.Context, near []point) (*patterns, error) {
	const mostRuns, places = 96, 4
	runs := s.Surrogate.Runs
	X := model.Take(runs, sample.Subset(runs.RawMatrix().Rows, mostRuns))
	Y, err := s.model.Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	n, experiments := X.RawMatrix().Rows, s.settings.RawMatrix().Rows
	standIn, err := s.cardinalFunctions(ctx, X, Y)
	if err != nil {
		return nil, err
	}
	p := &patterns{residuals: &mat.Dense{}, cardinals: mat.NewDense(n, experiments, nil)}
	for k := range s.outputs {
		y := mat.Col(nil, k, Y)
		floats.AddConst(-stat.Mean(y, nil), y)
		normalise(y)
		Y.SetCol(k, y)
	}
	p.residuals.Mul(standIn.Coefficients, Y) // but for a factor in each row
	W, err := standIn.Eval(ctx, s.inputs(parametersOf(near[:places]), s.settings))
	if err != nil {
		return nil, err
	}
	// Every run that has some influence counts about alike, or a few would decide. Each is taken where it has most.
	const someInfluence = 0.01
	for i := range n {
		row := p.cardinals.RawRowView(i)
		for cardinal := range slices.Chunk(mat.Col(nil, i, W), experiments) {
			if linalg.Norm(cardinal) > linalg.Norm(row) {
				copy(row, cardinal)
			}
		}
		floats.Scale(1/(linalg.Norm(row)+someInfluence*math.Sqrt(float64(experiments))), row)
		normalise(p.residuals.RawRowView(i))
	}
	return p, nil
}

// cardinalFunctions returns the interpolant whose output i is 1 at run i and 0 at the others. Its length scales follow
// the model's slopes, so that an idle input does not count as distance.
func (s *study) cardinalFunctions(ctx context.Context, X, Y *mat.Dense) (*kernel.Machine, error) {
	const (
		reach   = 3    // a length scale, in distances over which the outputs change by their standard deviation
		longest = 1e6  // in the input's own standard deviations
		penalty = 1e-8 // for runs that are repeated
	)
	G, err := s.model.Gradient(ctx, X)
	if err != nil {
		return nil, err
	}
	n, d := X.Dims()
	squares := make([]float64, d) // of the slopes, each over its output's standard deviation
	for k := range s.outputs {
		spread := stat.PopStdDev(mat.Col(nil, k, Y), nil)
		for j := 0; j < d && spread > 0; j++ {
			slope := linalg.Norm(mat.Col(nil, k*d+j, G)) / spread
			squares[j] += slope * slope / float64(n*s.outputs)
		}
	}
	prior := &kernel.Machine{Mean: make([]float64, n), Penalty: penalty}
	prior.Kind = kernel.Matern52
	for j, square := range squares {
		mean, spread := stat.PopMeanStdDev(mat.Col(nil, j, X), nil)
		length := min(reach/math.Sqrt(square), longest*spread)
		if !s.Surrogate.Ordered[j] || !(length > 0) {
			length = 1
		}
		prior.Origin, prior.Lengths = append(prior.Origin, mean), append(prior.Lengths, length)
	}
	identity := mat.NewDense(n, n, nil)
	for i := range n {
		identity.Set(i, i, 1)
	}
	return prior.Condition(ctx, X, identity)
}
