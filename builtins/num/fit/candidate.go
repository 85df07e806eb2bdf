package fit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
)

// A candidate is a way to fit the samples: an estimator in some coordinates, and perhaps a correction that is fitted
// to what it leaves.
type candidate struct {
	family      string
	coordinates *coordinates
	estimators  []model.Estimator
	work        float64  // that the first has had, if it is iterative
	trials      []*trial // on each fold so far
	score       float64  // in the race

	// relative returns its first estimator for other coordinates. It is nil if that suits only as many as these.
	relative func(to *coordinates) model.Estimator

	// Of a finalist: its fits to all the rows, and the evidence on it.
	copies []*trial
	record record
}

func newCandidate(family string, c *coordinates, estimator model.Estimator) *candidate {
	return &candidate{family: family, coordinates: c, estimators: []model.Estimator{estimator}}
}

// A trial is one fit of a candidate.
type trial struct {
	coordinates *coordinates
	stages      []model.Fitted
	residuals   []float64 // how far the held-out rows lie above it
	untested    float64   // how much more variance it has over the region than at those rows, if that has been asked
}

func (t *trial) error() float64 { return math.Sqrt(meanSquare(t.residuals) + t.untested) }

// error returns that on the first fold, which all candidates have met.
func (c *candidate) error() float64 { return c.trials[0].error() }

func byError(a, b *candidate) int { return cmp.Compare(a.error(), b.error()) }

func (t *trial) name() string {
	var names []string
	for _, stage := range t.stages {
		names = append(names, stage.Name)
	}
	return strings.Join(names, " + ") + t.coordinates.note
}

func (t *trial) conclusive() bool { return t.stages[0].Conclusive }

// sum returns that of the trial's stages.
func (t *trial) sum() model.Model {
	var parts []model.Model
	for _, stage := range t.stages {
		parts = append(parts, stage.Model)
	}
	return model.Sum(parts...)
}

// member returns the trial's model, and the variance of the noise in its coordinates.
func (t *trial) member() member {
	c := t.coordinates
	m := member{&model.Pipeline{Input: c.scaling, Model: t.sum(), Output: c.link}, t.stages[len(t.stages)-1].Noise}
	if c.trend != nil {
		m.Model = &trended{*c.trend, m.Model}
		m.noise *= c.trend.Scale * c.trend.Scale
	}
	return m
}

// A member is a fitted candidate.
type member struct {
	*model.Pipeline
	noise float64
}

// A prediction is a distribution at each of some points.
type prediction struct {
	Mean, Variance, Noise []float64
}

// predict returns the member's distribution at the rows of X. A model with no variance of its own has the same one
// everywhere.
func (m member) predict(ctx context.Context, X *mat.Dense) (prediction, error) {
	Z := m.Input.Apply(X)
	T, err := m.Model.Eval(ctx, Z)
	if err != nil {
		return prediction{}, err
	}
	uniform := func(x float64) *mat.Dense { return model.Column(slices.Repeat([]float64{x}, X.RawMatrix().Rows)) }
	V, err := model.Variance(ctx, m.Model, Z)
	if errors.Is(err, model.ErrNoVariance) {
		V, err = uniform(max(m.noise, leastVariance)), nil
	}
	if err != nil {
		return prediction{}, err
	}
	return prediction{
		Mean:     m.Output.Apply(T).RawMatrix().Data,
		Variance: m.Output.PushVariance(T, V).RawMatrix().Data,
		Noise:    m.Output.PushVariance(T, uniform(m.noise)).RawMatrix().Data,
	}, nil
}

// extend returns a trial with further stages, each fitted to what those before it leave of a fold's training rows.
// The first stage, if it is new and iterative, gets so much work.
func (p *problem) extend(
	ctx context.Context, base *trial, fold region.Fold, work float64, estimators ...model.Estimator,
) (*trial, error) {
	t := &trial{coordinates: base.coordinates, stages: slices.Clone(base.stages)}
	for _, estimator := range estimators {
		s, size, err := t.remainder(ctx, t.coordinates.samples(p, fold.Train))
		if err != nil {
			return nil, err
		}
		fitted, err := fitKnown(ctx, estimator, s)
		if err == nil && fitted.Improve != nil && len(t.stages) == 0 && work > 1 {
			fitted, err = fitted.Improve(ctx, work)
		}
		if err != nil {
			return nil, err
		}
		if len(t.stages) > 0 {
			fitted.Model = &model.Pipeline{Model: fitted.Model, Output: timesLink(size)}
			fitted.Noise *= size * size
		}
		t.stages = append(t.stages, fitted)
	}
	return t, p.judge(ctx, t, fold.Held)
}

// remainder returns what a trial's stages leave of some samples, over its root mean square.
func (t *trial) remainder(ctx context.Context, s model.Samples) (left model.Samples, size float64, err error) {
	if len(t.stages) == 0 {
		return s, 1, nil
	}
	Y, err := t.sum().Eval(ctx, s.X)
	if err != nil {
		return s, 0, err
	}
	Y.Sub(s.Y, Y)
	size = math.Max(rms(Y.RawMatrix().Data), 1e-150)
	Y.Scale(1/size, Y)
	left = model.Samples{X: s.X, Y: Y}
	if s.G == nil {
		return left, size, nil
	}
	left.G, err = t.sum().Gradient(ctx, s.X)
	if err != nil {
		return s, 0, err
	}
	left.G.Sub(s.G, left.G)
	left.G.Scale(1/size, left.G)
	return left, size, nil
}

// judge sets a trial's residuals at some rows, if there are any.
func (p *problem) judge(ctx context.Context, t *trial, rows []int) error {
	if len(rows) == 0 {
		return nil
	}
	Y, err := t.member().Eval(ctx, t.coordinates.pointsAt(p, rows))
	if err == nil {
		t.residuals = difference(model.Pick(p.y, rows), Y.RawMatrix().Data)
	}
	return err
}

// resume returns a candidate's trial fitted to other rows, from a warm start if it has one.
func (p *problem) resume(
	ctx context.Context, c *candidate, from *trial, fold region.Fold, work float64,
) (*trial, error) {
	estimators := slices.Clone(c.estimators)
	if warm := from.stages[0].WarmStart; warm != nil {
		estimators[0] = warm
	}
	return p.extend(ctx, &trial{coordinates: c.coordinates}, fold, work, estimators...)
}
