package fit

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// Many outputs are fitted through a few of them, of which the others are nearly combinations. Unlike principal
// components, these keep what makes an output easy: its sign, its logarithm, the inputs that it ignores.

// Sizes of such a fit.
const (
	mostSeparate     = 8   // outputs that each get a search of their own
	mostUnrelated    = 16  // and so do these many, if half of them do not explain the rest
	mostQuantities   = 40  // outputs that are taken to be different quantities, and not points of a curve
	fewestComponents = 8   // more than a basis needs average out their errors
	mostComponents   = 64  // of a basis
	mostUnreduced    = 256 // outputs that are all fitted if no basis suits them
	mostSearches     = 7   // the later components try only what won these
	budget           = 28  // of such components, for which there is time
	perSearch        = 3   // that a search costs
	mostFailures     = 3   // in a row, of components of which nothing is learnt
	mostShortlist    = 4
	manyComponents   = 16 // beyond which it is one shorter
	shortlistWork    = 4  // the most that an iterative candidate on it gets
	wellBelow        = 5  // what a basis leaves out is this many times smaller than the error of its components
)

// A component is a combination of the outputs, and its model.
type component struct {
	output int       // the one that it stands for
	values []float64 // at all the caller's rows
	*result
}

// A reducer fits many outputs.
type reducer struct {
	*job
	*field
	spectrum   *spectrum
	components []component
	searches   int // how many of them get a search of their own
	shortlist  []*candidate
	listed     []string // their names
}

// fitReduced fits many outputs through a basis, and reports whether one suits them. Bad rows are set aside for all.
func (j *job) fitReduced(ctx context.Context, s *Surrogate) (suits bool, err error) {
	const explained = 0.01 // a share of the variance that is left
	task := work.Start(ctx, fmt.Sprintf("fitting %d outputs", j.Y.RawMatrix().Cols), 1000)
	defer task.End()
	var r *reducer
	outliers := failedRuns(j.Y)
	for round := range 2 {
		r = &reducer{job: j, field: newField(j.Y, allBut(j.Y.RawMatrix().Rows, outliers)), searches: mostSearches}
		pivots, left, err := r.choosePivots(j.quiet)
		if err != nil {
			return false, err
		}
		if len(r.centre) <= mostUnrelated && left[min(len(left)-1, len(r.centre)/2)] > explained {
			return false, nil
		}
		found, err := r.fitComponents(j.quiet, task, pivots, left, round == 0)
		if err != nil {
			return false, err
		}
		if found == nil {
			break
		}
		outliers = append(outliers, found...)
		slices.Sort(outliers)
	}
	reduced := *s
	if err := r.conclude(j.quiet, &reduced, outliers); err != nil {
		return false, err
	}
	if len(r.centre) <= mostUnreduced && r.leavesTooMuch(&reduced) {
		return false, nil
	}
	*s = reduced
	return true, nil
}

// leavesTooMuch reports whether most of a surrogate's error is what its basis leaves out.
func (r *reducer) leavesTooMuch(s *Surrogate) bool {
	const most, negligible = 0.9, 1e-5
	leftOut, errors := slices.Clone(s.Reduced.leftOut), make([]float64, len(r.unit))
	for k, figures := range s.Figures() {
		errors[k] = figures.SupportedRMSE / r.unit[k]
	}
	simd.Div(leftOut, leftOut, r.unit)
	return rms(leftOut) > max(most*rms(errors), negligible)
}

// choosePivots returns the outputs that may stand for the others, and the share of the variance that each leaves.
func (r *reducer) choosePivots(ctx context.Context) (pivots []int, left []float64, err error) {
	r.spectrum, err = r.field.spectrum(ctx)
	if r.spectrum == nil || err != nil {
		return []int{0}, []float64{0}, err
	}
	pivots, left = r.spectrum.pivots(ctx)
	return pivots, left, ctx.Err()
}

// fitComponents adds components until the rest of the outputs' variance is lost in their errors. If it is wary, it
// stops at the first search that finds bad rows, and returns those.
func (r *reducer) fitComponents(
	ctx context.Context, task *work.Task, pivots []int, left []float64, isWary bool,
) (outliers []int, err error) {
	most := min(len(pivots), max(2, 2*len(r.rows)/3))
	failures := 0
	squares := 0.0 // of the components' errors, over their spreads
	for count, k := range pivots[:most] {
		c, err := r.fitComponent(ctx, k)
		if err != nil {
			return nil, err
		}
		if isWary && c.report.Outliers != nil {
			return c.report.Outliers, nil
		}
		if !c.report.Learnt && count > 0 { // the others would only be fitted to its chance
			failures++
			if failures == mostFailures {
				break
			}
			continue
		}
		r.components, failures = append(r.components, c), 0
		relative := c.relativeError()
		squares += (relative*relative - squares) / float64(len(r.components))
		enough := squares / (wellBelow * wellBelow)
		needed := slices.IndexFunc(left, func(share float64) bool { return share <= enough })
		if needed < 0 {
			needed = most
		}
		needed = max(needed, fewestComponents-1)
		task.Reach(float64(count+1) / float64(needed+2))
		r.searches = max(2, min(mostSearches, (budget-needed)/perSearch))
		if needed > manyComponents {
			r.shortlist = r.shortlist[:min(len(r.shortlist), mostShortlist-1)]
		}
		if count >= needed {
			break
		}
	}
	return nil, ctx.Err()
}

// relativeError returns the component's error over its spread.
func (c component) relativeError() float64 {
	return min(1, c.report.SupportedRMSE/math.Abs(c.blend.Unit)/(c.blend.Spread+1e-300))
}

// fitComponent fits the combination that stands for output k.
func (r *reducer) fitComponent(ctx context.Context, k int) (c component, err error) {
	weights := make([]float64, len(r.centre))
	if r.spectrum != nil {
		weights = r.spectrum.weights(r.field, k)
	}
	offset := r.centre[k] - simd.Dot(weights, r.centre)
	combine := func(Y *mat.Dense) []float64 {
		values := make([]float64, Y.RawMatrix().Rows)
		for i := range values {
			values[i] = simd.Dot(weights, Y.RawRowView(i)) + offset
		}
		return values
	}
	c = component{output: k, values: combine(r.Y)}
	p := r.newProblem(work.Start(ctx, "", 1000))
	defer p.task.End()
	if r.Gradients != nil {
		p.gradients = model.Take(combineGradients(r.Gradients, weights), r.rows)
	}
	if r.Cheap != nil {
		p.cheap = &model.Samples{X: r.Cheap.X, Y: model.Column(combine(r.Cheap.Y))}
	}
	X, y := model.Take(r.X, r.rows), model.Pick(c.values, r.rows)
	if len(r.components) >= r.searches && len(r.shortlist) > 0 && r.Gradients == nil && r.Cheap == nil {
		c.result, err = p.fitLike(ctx, X, y, r.shortlist)
	} else if c.result, err = p.fitOutput(ctx, X, y); err == nil {
		r.extendShortlist(c.chosen)
	}
	if err != nil {
		return c, err
	}
	c.chosen = nil // their trials are large
	c.report.Rows = model.Pick(r.rows, c.report.Rows)
	if c.report.Outliers != nil {
		c.report.Outliers = model.Pick(r.rows, c.report.Outliers)
	}
	return c, nil
}

// combineGradients returns the gradients of a combination of the outputs.
func combineGradients(G *mat.Dense, weights []float64) *mat.Dense {
	rows, d := G.RawMatrix().Rows, G.RawMatrix().Cols/len(weights)
	combined := mat.NewDense(rows, d, nil)
	for k, weight := range weights {
		for i := 0; i < rows && weight != 0; i++ {
			floats.AddScaled(combined.RawRowView(i), weight, G.RawRowView(i)[k*d:][:d])
		}
	}
	return combined
}

// extendShortlist adds the heaviest candidates of a search that are not on it yet.
func (r *reducer) extendShortlist(chosen []*candidate) {
	room := min(mostShortlist, len(r.shortlist)+mostShortlist/2)
	for _, c := range chosen {
		name := c.trials[0].stages[0].Name
		if len(r.shortlist) < room && !slices.Contains(r.listed, name) {
			c.trials, c.copies, c.record = nil, nil, record{}
			r.shortlist, r.listed = append(r.shortlist, c), append(r.listed, name)
		}
	}
}

// fitLike fits an output with the candidates that won on related ones.
func (p *problem) fitLike(ctx context.Context, X *mat.Dense, y []float64, shortlist []*candidate) (*result, error) {
	p.setRows(X, y, distinctRuns(X, y))
	s := &search{problem: p}
	all := p.allCoordinates(p.final)
	if len(all) == 0 {
		return s.constant(), nil
	}
	var proposed []*candidate
	for _, like := range shortlist {
		// The same coordinates, as far as this output has a logarithm. Inputs that were idle may not be so here.
		suits := func(c *coordinates) bool { return strings.HasPrefix(like.coordinates.note, c.note) }
		best := all[0]
		for _, c := range all {
			if suits(c) && len(c.note) > len(best.note) {
				best = c
			}
		}
		c := newCandidate(like.family, best, like.estimators[0])
		if len(best.standard) != len(like.coordinates.standard) {
			if like.relative == nil {
				continue
			}
			c.estimators[0] = like.relative(best)
		}
		c.work = min(like.work, shortlistWork)
		proposed = append(proposed, c)
	}
	tried, err := s.try(ctx, proposed)
	if err != nil {
		return nil, err
	}
	s.enter(tried...)
	if len(tried) == 0 {
		return s.constant(), nil
	}
	return s.conclude(ctx)
}
