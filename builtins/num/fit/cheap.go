package fit

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/transform"
)

// Cheap runs are fitted first, by a model g. A candidate then fits y - rho g, or the like of their logarithms (Kennedy
// and O'Hagan), and may have g as a further input (Perdikaris and others).

// A guide is the model of the cheap runs, scaled to about 1.
type guide struct {
	model.Model
	rmse      float64
	runs      *mat.Dense // the caller's points, each followed by its value there
	probes    *mat.Dense // and the like of the probes
	gradients *mat.Dense // its own at the caller's points
}

// fitCheap returns the model of the cheap runs, or nil if they show nothing. X holds the caller's points.
func (p *problem) fitCheap(ctx context.Context, X *mat.Dense) (*guide, error) {
	o := Options{Declared: p.Declared, Families: p.Families, Only: p.Only, Effort: p.Effort, Seed: p.Seed}
	o.Copula = p.Copula
	o.Domain = p.cheapDomain(X)
	s, err := Fit(ctx, p.cheap.X, p.cheap.Y, o)
	if err != nil {
		return nil, fmt.Errorf("in the cheap runs: %w", err)
	}
	values := mat.Col(nil, 0, p.cheap.Y)
	if !s.Reports[0].Learnt || slices.Min(values) == slices.Max(values) {
		return nil, nil
	}
	unit := unitOf(values)
	g := &guide{Model: &model.Pipeline{Model: s.Model, Output: timesLink(1 / unit)}}
	g.rmse = s.Reports[0].RMSE / math.Abs(unit)
	if g.runs, err = withValues(ctx, g, X); err != nil {
		return nil, err
	}
	if g.probes, err = withValues(ctx, g, p.probes); err != nil {
		return nil, err
	}
	g.gradients, err = g.Gradient(ctx, X)
	return g, err
}

// cheapDomain returns the domain, with what was only guessed of it guessed again from both kinds of run.
func (p *problem) cheapDomain(X *mat.Dense) dist.Joint {
	known := make(dist.Joint, len(p.Domain))
	for j, m := range p.Domain {
		if p.region.Inputs[j].Declared || dist.IsCategory(m) {
			known[j] = m
		}
	}
	var both mat.Dense
	both.Stack(X, p.cheap.X)
	return dist.GuessRest(&both, known)
}

// checkCheap returns an error if there are cheap runs that cannot be those of one output.
func (p *problem) checkCheap() error {
	if p.cheap == nil {
		return nil
	}
	if d := p.cheap.X.RawMatrix().Cols; d != len(p.Domain) {
		return fmt.Errorf("the cheap runs have %d inputs, but the others have %d", d, len(p.Domain))
	}
	if err := linalg.CheckSamples(p.cheap.X, p.cheap.Y); err != nil {
		return fmt.Errorf("in the cheap runs: %w", err)
	}
	return nil
}

// takeCheap lets the search use the guide, if that helps the quick models.
func (s *search) takeCheap(ctx context.Context) error {
	var inputs, trends []*coordinates
	for _, c := range s.offered {
		if guided := s.withGuide(ctx, c); guided != nil {
			inputs = append(inputs, guided)
			trends = append(trends, guided.withoutGuideInput())
		}
	}
	slices.Reverse(trends) // which puts the plain one last, where a search always looks
	offered := append(inputs, trends...)
	tried, err := s.tryQuick(ctx, offered)
	if err != nil {
		return err
	}
	_, err = s.adopt(ctx, offered, tried, cheapGain)
	return err
}

// withGuide returns coordinates that have the guide as their last input and as a trend, or nil if it cannot be one.
func (p *problem) withGuide(ctx context.Context, c *coordinates) *coordinates {
	d := len(p.Domain)
	values := append(mat.Col(nil, d, p.guide.runs), mat.Col(nil, d, p.guide.probes)...)
	low, high := slices.Min(values), slices.Max(values)
	var span dist.Marginal = dist.Uniform{Low: low, High: high}
	if c.link.Log && low > 0 {
		span = dist.LogUniform{Low: low, High: high}
	}
	if dist.Check(span) != nil {
		return nil
	}
	guided := *c
	guided.scaling = &transform.Scaling{
		Inputs: d + 1, Columns: append(slices.Clone(c.scaling.Columns), transform.ColumnOf(d, span)),
	}
	guided.standard = append(slices.Clone(c.standard), dist.Uniform{Low: -1, High: 1})
	guided.note += cheapInputNote
	guided.trend = &trend{Scale: 1}
	s := guided.samples(p, p.final)
	guided.trend = newTrend(s, likeliestSlope(ctx, s))
	return &guided
}

// withoutGuideInput returns guided coordinates in which the guide is only a trend.
func (c *coordinates) withoutGuideInput() *coordinates {
	difference := *c
	difference.trend = new(*c.trend)
	difference.trend.Hidden = true
	difference.standard = c.standard[:len(c.standard)-1]
	difference.note = strings.TrimSuffix(c.note, cheapInputNote) + ", cheap trend"
	return &difference
}

const cheapInputNote = ", cheap input"

// removeTrend turns the gradient of the linked values at some rows into that of what the trend leaves.
func (c *coordinates) removeTrend(p *problem, rows []int, G *mat.Dense) {
	column := c.scaling.Columns[len(c.scaling.Columns)-1]
	for k, i := range model.Pick(p.rows, rows) {
		slope := c.trend.Slope * column.Slope(p.guide.runs.At(i, column.Input))
		simd.Axpy(G.RawRowView(k), p.guide.gradients.RawRowView(i), -slope)
	}
	G.Scale(1/c.trend.Scale, G)
}

// inheritedError returns the error that a blend has from its guide alone. Held-out rows can take it for noise.
func (p *problem) inheritedError(ctx context.Context, b *blend) (float64, error) {
	g, ok := b.Model.(*guided)
	if !ok {
		return 0, nil
	}
	G, err := g.outer.Gradient(ctx, model.Rows(p.guide.probes, 0, trialProbes))
	if err != nil {
		return 0, err
	}
	return p.guide.rmse * rms(mat.Col(nil, len(p.Domain), G)) / math.Abs(b.Unit), nil
}
