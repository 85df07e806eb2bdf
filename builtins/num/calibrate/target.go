package calibrate

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
)

// A study is a Problem, prepared for sampling. Its coordinates are independent and standard normal under the prior:
// the scores of the parameters, and then that of each inferred level of noise.
type study struct {
	*Problem
	blocks              []block
	settings            *mat.Dense  // a row of inputs for each experiment
	judged              []int       // the experiments in which a surrogate's gain is judged
	model               model.Model // F, if it is one
	parameters, outputs int
	dim                 int
}

// A point is a place in those coordinates, and its log-likelihoods. It never changes.
type point struct {
	z, x     []float64 // x is the parameters
	from, to float64
	steady   float64 // to, with its gains held at 1
}

// A target is the prior times from^(1 - beta) times to^beta. A nil from is flat.
type target struct {
	*study
	from, to *likelihood
	beta     float64
}

func (t *target) logDensity(p *point) float64 { return t.tempered(p, p.to) }

// steadyDensity is the approximation of logDensity that has a gradient.
func (t *target) steadyDensity(p *point) float64 { return t.tempered(p, p.steady) }

func (t *target) tempered(p *point, to float64) float64 {
	sum := (1-t.beta)*p.from + t.beta*to - floats.Dot(p.z, p.z)/2
	if math.IsNaN(sum) {
		return math.Inf(-1)
	}
	return sum
}

// noise returns the squared level of a block at some coordinates.
func (s *study) noise(z []float64, b int) float64 {
	if s.Noise != nil {
		return 1
	}
	return math.Exp(2 * dist.AtScore(logLevel, z[s.parameters+b]))
}

// scores returns the parameters' part of some coordinates.
func (s *study) scores(Z *mat.Dense) *mat.Dense {
	return Z.Slice(0, Z.RawMatrix().Rows, 0, s.parameters).(*mat.Dense)
}

// parametersAt returns the parameters at some coordinates. Far out, a positive one is kept from rounding to 0.
func (s *study) parametersAt(Z *mat.Dense) *mat.Dense {
	X := s.Prior.AtScores(s.scores(Z))
	for j, m := range s.Prior.Marginals {
		if !m.Coordinate().Log {
			continue
		}
		for i := range X.RawMatrix().Rows {
			X.Set(i, j, max(X.At(i, j), math.SmallestNonzeroFloat64))
		}
	}
	return X
}

// inputs returns the function's inputs for each row of parameters in turn, in each of the settings.
func (s *study) inputs(X, settings *mat.Dense) *mat.Dense {
	if s.Conditions == nil {
		return X
	}
	experiments, d := settings.Dims()
	inputs := mat.NewDense(X.RawMatrix().Rows*experiments, d, nil)
	for i := range X.RawMatrix().Rows {
		for e := range experiments {
			row := inputs.RawRowView(i*experiments + e)
			copy(row, settings.RawRowView(e))
			for j, x := range X.RawRowView(i) {
				row[s.Free[j]] = x
			}
		}
	}
	return inputs
}

// values returns a row for each row of parameters, with the function's outputs in each experiment in turn.
func (s *study) values(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	Y, err := s.F.Eval(ctx, s.inputs(X, s.settings))
	if err != nil {
		return nil, err
	}
	if columns := Y.RawMatrix().Cols; columns != s.outputs {
		return nil, fmt.Errorf("f has %d outputs at some points and %d at others", s.outputs, columns)
	}
	return mat.NewDense(X.RawMatrix().Rows, s.settings.RawMatrix().Rows*s.outputs, Y.RawMatrix().Data), nil
}

// inPieces calls f on ranges of so few items, each of some points, that their derivatives take little memory.
func (s *study) inPieces(items, points int, f func(lo, hi int) error) error {
	const mostNumbers = 1 << 20
	experiments, d := s.settings.Dims()
	size := max(1, mostNumbers/(points*experiments*s.outputs*(d+1)))
	for lo := 0; lo < items; lo += size {
		if err := f(lo, min(items, lo+size)); err != nil {
			return err
		}
	}
	return nil
}

// evaluate returns the points at the rows of Z, which they keep. Unless it is to be exact, every gain is 1.
func (t *target) evaluate(ctx context.Context, Z *mat.Dense, exact bool) ([]point, error) {
	points := make([]point, Z.RawMatrix().Rows)
	return points, t.inPieces(len(points), 1, func(lo, hi int) error {
		X := t.parametersAt(model.Rows(Z, lo, hi))
		Y, err := t.values(ctx, X)
		if err != nil {
			return err
		}
		var gains *mat.Dense
		if exact && t.to.usual != nil {
			gains, err = t.gains(ctx, X, t.to.usual)
			if err != nil {
				return err
			}
		}
		var m misfit
		for i := range hi - lo {
			p := &points[lo+i]
			p.z, p.x = Z.RawRowView(lo+i), X.RawRowView(i)
			for b := range t.blocks {
				noise := t.noise(p.z, b)
				if t.from != nil {
					m.set(&t.blocks[b], t.from.errors[b], Y.RawRowView(i), t.outputs)
					p.from += m.logDensity(noise, 1)
				}
				m.set(&t.blocks[b], t.to.errors[b], Y.RawRowView(i), t.outputs)
				density := m.logDensity(noise, 1)
				p.steady += density
				if gains != nil {
					density = m.logDensity(noise, gains.At(i, b))
				}
				p.to += density
			}
		}
		return nil
	})
}

// gradient returns that of steadyDensity at the rows of Z, for a model.
func (t *target) gradient(ctx context.Context, Z *mat.Dense) (*mat.Dense, error) {
	var G mat.Dense
	G.Scale(-1, Z)
	return &G, t.inPieces(Z.RawMatrix().Rows, 1, func(lo, hi int) error {
		return t.addGradient(ctx, model.Rows(&G, lo, hi), model.Rows(Z, lo, hi))
	})
}

// addGradient adds the likelihoods' part.
func (t *target) addGradient(ctx context.Context, G, Z *mat.Dense) error {
	X := t.parametersAt(Z)
	Y, err := t.values(ctx, X)
	if err != nil {
		return err
	}
	J, err := t.model.Gradient(ctx, t.inputs(X, t.settings))
	if err != nil {
		return err
	}
	experiments, d := t.settings.Dims()
	byX := mat.NewDense(Z.RawMatrix().Rows, t.parameters, nil)
	var m misfit
	add := func(l *likelihood, share float64, i, b int) {
		z, sum := Z.RawRowView(i), byX.RawRowView(i)
		noise := t.noise(z, b)
		m.set(&t.blocks[b], l.errors[b], Y.RawRowView(i), t.outputs)
		if t.Noise == nil {
			slope := (logLevel.High - logLevel.Low) * standard.Density(z[t.parameters+b])
			G.RawRowView(i)[t.parameters+b] += share * slope * m.byLogLevel(noise)
		}
		for c, pull := range m.pull(noise) {
			cell := &m.cells[c]
			slopes, factor := J.RawRowView(i*experiments + cell.experiment)[cell.output*d:], share*pull*cell.weight
			for j, input := range t.Free {
				sum[j] += factor * slopes[input]
			}
		}
	}
	for i := range Z.RawMatrix().Rows {
		for b := range t.blocks {
			add(t.to, t.beta, i, b)
			if t.from != nil {
				add(t.from, 1-t.beta, i, b)
			}
		}
	}
	byScores := t.scores(G)
	byScores.Add(byScores, t.Prior.Pullback(t.scores(Z), X, byX))
	return nil
}

var standard = dist.Normal{Std: 1}

// matrixOf returns a row for each point.
func matrixOf(points []point, row func(p *point) []float64) *mat.Dense {
	M := mat.NewDense(len(points), len(row(&points[0])), nil)
	for i := range points {
		M.SetRow(i, row(&points[i]))
	}
	return M
}

func coordinatesOf(points []point) *mat.Dense {
	return matrixOf(points, func(p *point) []float64 { return p.z })
}

func parametersOf(points []point) *mat.Dense {
	return matrixOf(points, func(p *point) []float64 { return p.x })
}
