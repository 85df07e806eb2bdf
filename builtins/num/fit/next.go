package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// MaxNext is the most points that Next chooses at once.
const MaxNext = 10_000

// NextOptions say where Next may look.
type NextOptions struct {
	Runs   *mat.Dense   // the points so far
	Domain dist.Joint   // of the new points
	Copula *dist.Copula // likewise; may be nil
	// Own is the model's domain, or nil. A category of Domain may have only some of the names that it has here, and
	// the positions in all points are those here.
	Own    dist.Joint
	Region *region.Region // unless nil, the new points are drawn from it
	Source *rand.Rand

	Viable *costly.Viability // unless nil, the new points keep to where runs succeed
	Before model.Model       // unless nil, a model of fewer of the runs: errors are likely where the two differ
}

// Next returns the points at which new runs should help a model most. A point is repeated only when a domain of
// integers and categories has no other left.
//
// From a large pool of the domain's points it takes, one by one, those that remove most of the squared error that is
// expected at all of them. In the distances by which that is reckoned, inputs count as much as the model is sensitive
// to them.
func Next(ctx context.Context, m model.Model, count int, o NextOptions) (*mat.Dense, error) {
	if count < 1 || count > MaxNext {
		return nil, fmt.Errorf("count must be from 1 to %d, got %d", MaxNext, count)
	}
	if err := o.Domain.CheckPoints(o.Runs); err != nil {
		return nil, err
	}
	if math.IsNaN(0 * mat.Sum(o.Runs)) {
		return nil, errors.New("the points so far must be finite")
	}
	pool, err := o.candidates(ctx, count)
	if err != nil {
		return nil, err
	}
	metric, err := sensitivities(ctx, latentOf(m), pool, o.Domain)
	if err != nil {
		return nil, err
	}
	c := newCover(pool, o.Domain, metric)
	runs := o.Domain.Standardize(o.Runs)
	for i := 0; i < runs.RawMatrix().Rows && ctx.Err() == nil; i++ {
		c.add(runs.RawRowView(i))
	}
	squares, err := o.expectedSquares(ctx, m, pool, c)
	if err != nil {
		return nil, err
	}
	if o.Viable != nil {
		if c.chances, err = o.Viable.At(ctx, pool); err != nil {
			return nil, err
		}
	}
	chosen := c.choose(ctx, squares, count, o.Source)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return model.Take(pool, chosen), nil
}

// latentOf returns the components of a reduced model, which are outputs that stand for the rest, and any other model as
// it is.
func latentOf(m model.Model) model.Model {
	if r, ok := m.(model.Reduced); ok {
		if latent, _, _ := r.Reduction(); latent != nil {
			return latent
		}
	}
	return m
}

// candidates returns the pool from which so many points are chosen.
func (o *NextOptions) candidates(ctx context.Context, count int) (*mat.Dense, error) {
	const fewest, perChoice = 8192, 16 // enough that the last choice is still among many
	const copies = 4
	size := max(fewest, perChoice*count, perChoice*min(o.Runs.RawMatrix().Rows, 4*fewest/perChoice))
	if err := limit.Check(8*copies*float64(size)*float64(len(o.Domain)), "a pool of %d points", size); err != nil {
		return nil, err
	}
	if o.Region != nil {
		return o.drawTied(ctx, size)
	}
	pool, err := o.fill(ctx, size)
	if err != nil {
		return nil, err
	}
	for j, own := range o.Own {
		all, some := own.Spec().Labels, o.Domain[j].Spec().Labels
		if all == nil {
			continue
		}
		positions := make([]float64, len(some))
		for k, name := range some {
			positions[k] = float64(slices.Index(all, name))
		}
		for i := range pool.RawMatrix().Rows {
			pool.Set(i, j, positions[int(pool.At(i, j))])
		}
	}
	return pool, nil
}

// drawTied returns at most so many points of the region. An input that follows others is cut off at its bounds, which
// breaks the tie, so points where one lies on a bound are dropped, unless it is discrete and the tie still holds.
func (o *NextOptions) drawTied(ctx context.Context, size int) (*mat.Dense, error) {
	X, err := o.Region.Draw(ctx, sample.Latin(o.Source), size)
	if err != nil {
		return nil, err
	}
	ignorance, err := o.Region.Ignorance(ctx, X)
	if err != nil {
		return nil, err
	}
	var kept []int
	for i := range size {
		isCut := func(r *region.Relation) bool {
			low, high := o.Domain[r.Input].Support()
			x := X.At(i, r.Input)
			holds := dist.Count(o.Domain[r.Input]) > 0 && ignorance[i] <= region.Unsupported
			return (x == low || x == high) && !holds
		}
		if !slices.ContainsFunc(o.Region.Relations, isCut) {
			kept = append(kept, i)
		}
	}
	if kept == nil {
		return X, nil
	}
	return model.Take(X, kept), nil
}

// fill returns so many random points of the domain. If it has so few that they might miss those that were not run, it
// returns them all, shuffled.
func (o *NextOptions) fill(ctx context.Context, size int) (*mat.Dense, error) {
	if o.Domain.Size() > float64(size+2*o.Runs.RawMatrix().Rows) {
		return sample.DrawLatin(ctx, o.Source, size, dist.Distribution{Marginals: o.Domain, Copula: o.Copula})
	}
	grid, err := quad.Gauss(o.Domain, 1) // which has every value of a discrete input
	if err != nil {
		return nil, err
	}
	return model.Take(grid.Points, o.Source.Perm(len(grid.Weights))), nil
}

// categoryGap is the distance between any two names: that between the ends of a bounded standard coordinate.
const categoryGap = 2

// sensitivities returns a weight for each input: the root mean square of the model's slope in its standard coordinate,
// relative to the steepest and summed over the outputs.
func sensitivities(ctx context.Context, m model.Model, pool *mat.Dense, dom dist.Joint) ([]float64, error) {
	const fewestPoints, mostPoints, mostSlopes = 8, 512, 1 << 24
	const floor = 0.02 // an input that seems idle may only not have shown its effect
	_, outputs := m.Dims()
	points := max(fewestPoints, min(mostSlopes/(outputs*len(dom)), mostPoints))
	X := model.Rows(pool, 0, min(points, pool.RawMatrix().Rows))
	G, err := m.Gradient(ctx, X)
	if err != nil {
		return nil, err
	}
	d := len(dom)
	slopes := mat.NewDense(G.RawMatrix().Cols/d, d, nil) // by output and input
	for j, in := range dom {
		if dist.IsCategory(in) {
			steps, err := categorySlopes(ctx, m, X, j)
			if err != nil {
				return nil, err
			}
			slopes.SetCol(j, steps)
			continue
		}
		for k := range slopes.RawMatrix().Rows {
			column := mat.Col(nil, k*d+j, G)
			for i := range column {
				column[i] /= in.Coordinate().Slope(X.At(i, j))
			}
			slopes.Set(k, j, rms(column))
		}
	}
	weights := slices.Repeat([]float64{floor}, d)
	for k := range slopes.RawMatrix().Rows {
		factor := 1 / slices.Max(slopes.RawRowView(k))
		if factor > 0 && factor < math.Inf(1) {
			simd.Axpy(weights, slopes.RawRowView(k), factor)
		}
	}
	return weights, nil
}

// categorySlopes returns what stands for each output's slope in category j: the root mean square of its change per
// categoryGap, when each point takes the name of the next.
func categorySlopes(ctx context.Context, m model.Model, X *mat.Dense, j int) ([]float64, error) {
	rows := X.RawMatrix().Rows
	renamed, changed := mat.DenseCopyOf(X), 0
	for i := range rows {
		renamed.Set(i, j, X.At((i+1)%rows, j))
		if renamed.At(i, j) != X.At(i, j) {
			changed++
		}
	}
	before, err := m.Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	after, err := m.Eval(ctx, renamed)
	if err != nil {
		return nil, err
	}
	slopes := make([]float64, before.RawMatrix().Cols)
	for k := range slopes {
		change := floats.Distance(mat.Col(nil, k, before), mat.Col(nil, k, after), 2)
		slopes[k] = change / math.Sqrt(float64(max(changed, 1))) / categoryGap
	}
	return slopes, nil
}

// Avoid adds runs that have failed to the others, and keeps the new points away from where that happens.
func (o *NextOptions) Avoid(ctx context.Context, failed *mat.Dense) error {
	dom := o.Own
	if dom == nil {
		dom = o.Domain
	}
	err := cmp.Or(dom.CheckPoints(o.Runs), dom.CheckPoints(failed), linalg.CheckFinite("failed", failed))
	if err != nil {
		return err
	}
	var all mat.Dense
	all.Stack(o.Runs, failed)
	viability := costly.NewViability(dom)
	good := allBut(o.Runs.RawMatrix().Rows, nil)
	o.Runs, o.Viable = &all, viability
	return viability.Learn(ctx, &all, good)
}
