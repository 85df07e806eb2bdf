package region

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/sample"
)

// Unsupported is the ignorance above which the runs do not support a point.
const Unsupported = 1e-3

// UnknownEffects is the size of effects that the runs cannot show, over the spread of those that they do, where the
// ignorance is 1.
const UnknownEffects = 1.5

// Distances are in halves of the runs' range.
const (
	unseenCurvature = 0.1  // the share of an unseen square term, half way between two levels
	strayGrowth     = 0.25 // of the ignorance, with the square of the distance past what the runs support
	farthestStray   = 100  // where it stops growing
	spanRounding    = 1e-9 // the distance that is no more than rounding
)

// Ignorance returns, for each row of X, the variance of effects that no run could have shown, in the square of
// UnknownEffects. It is 0 where the runs support a point. These are guesses of an order of size, as nothing measures
// them.
func (r *Region) Ignorance(ctx context.Context, X *mat.Dense) ([]float64, error) {
	return r.ignorance(ctx, X, func(int) bool { return true })
}

// Allowance returns the error to allow for what the runs cannot tell, over the output's spread, given points of the
// region. Some of any distribution lies beyond its samples, and that counts only where it is much.
func (r *Region) Allowance(ctx context.Context, X *mat.Dense) (float64, error) {
	const loosened = 0.1 // how far off a model is taken to be, once a pattern that all the runs keep is loosened
	ignorance, err := r.ignorance(ctx, X, r.fallsShort)
	if err != nil {
		return 0, err
	}
	allowance := UnknownEffects * math.Sqrt(stat.Mean(ignorance, nil))
	if r.Tied() || r.Apart != nil || slices.ContainsFunc(sample.Subset(len(r.Inputs), len(r.Inputs)), r.hasTwoValues) {
		allowance = max(allowance, loosened)
	}
	return allowance, nil
}

// ignorance counts the straying of input j from the runs' values only if that matters.
func (r *Region) ignorance(ctx context.Context, X *mat.Dense, matters func(j int) bool) ([]float64, error) {
	ignorance := make([]float64, X.RawMatrix().Rows)
	for j, in := range r.Inputs {
		stray, counts := r.strayOf(j), matters(j)
		for i := range ignorance {
			x := X.At(i, j)
			if counts {
				ignorance[i] += stray(x)
			}
			if r.hasTwoValues(j) {
				ignorance[i] += unseenCurvature * math.Pow(r.offset(j, x, in.Least)*r.offset(j, x, in.Greatest), 2)
			}
		}
	}
	for _, pair := range r.Apart {
		a, b := pair[0], pair[1]
		for i := range ignorance {
			interaction := r.offset(a, X.At(i, a), r.Inputs[a].Base) * r.offset(b, X.At(i, b), r.Inputs[b].Base)
			ignorance[i] += interaction * interaction / math.Sqrt(float64(len(r.Apart)))
		}
	}
	for _, relation := range r.Relations {
		residuals, err := relation.residuals(ctx, X)
		if err != nil {
			return nil, err
		}
		allowed := r.allowedResidual(relation)
		for i, residual := range residuals {
			ignorance[i] += beyond(r.offset(relation.Input, math.Abs(residual), allowed))
		}
	}
	return ignorance, nil
}

// offset returns how far one value of input j lies above another, in halves of the runs' range.
func (r *Region) offset(j int, x, from float64) float64 {
	if dist.IsCategory(r.Domain[j]) && x != from {
		return 1
	}
	in := r.Inputs[j]
	if in.Levels == 1 {
		return (x - from) / max(math.Abs(in.Least), 1e-300)
	}
	return 2 * (x - from) / (in.Greatest - in.Least)
}

// beyond returns the ignorance at a distance past what the runs support, which is 0 for a negative one.
func beyond(distance float64) float64 {
	if distance <= 0 {
		return 0
	}
	if !(distance < farthestStray) {
		distance = farthestStray
	}
	return 2*Unsupported + strayGrowth*distance*distance
}

// strayOf returns the ignorance that a value of input j brings by itself.
func (r *Region) strayOf(j int) func(x float64) float64 {
	if r.Inputs[j].Indicator || dist.IsCategory(r.Domain[j]) {
		seen := sample.Levels(mat.Col(nil, j, r.Points))
		return func(x float64) float64 {
			if _, found := slices.BinarySearch(seen, x); found {
				return 0
			}
			return 1
		}
	}
	low, high := r.Span(j)
	return func(x float64) float64 {
		return beyond(max(r.offset(j, x, high), r.offset(j, low, x)) - spanRounding)
	}
}

// Tied reports whether some input is a function of the others in every run.
func (r *Region) Tied() bool { return slices.ContainsFunc(r.Relations, (*Relation).Tied) }

// Warnings says in sentences what the runs cannot tell. name gives that of an input.
func (r *Region) Warnings(name func(j int) string) (warnings []string) {
	for _, relation := range r.Relations {
		input, from := name(relation.Input), list(relation.From, name)
		switch {
		case relation.Tied():
			warnings = append(warnings, fmt.Sprintf("%s is determined by %s in every run, so the runs cannot tell "+
				"their effects apart. Leave it out, or predict only where that holds.", input, from))
		case relation.Scatter < closeScatter && !r.overruled(relation):
			warnings = append(warnings, fmt.Sprintf("%s follows %s closely in the runs, so they cannot tell what "+
				"happens where it does not. The error estimate is for points like the runs.", input, from))
		}
	}
	var apart, twoValued, narrow []int
	for j := range r.Inputs {
		if r.isApart(j) {
			apart = append(apart, j)
		}
		if r.hasTwoValues(j) {
			twoValued = append(twoValued, j)
		}
		if r.fallsShort(j) {
			narrow = append(narrow, j)
		}
	}
	for _, finding := range []struct {
		inputs []int
		format string
	}{
		{apart, "The runs vary %s one at a time, so they cannot tell how these inputs interact."},
		{twoValued, "The runs have only two values of %s, so they cannot tell the curvature between them."},
		{narrow, "The runs cover only a part of the bounds of %s, so they cannot tell what happens in the rest."},
	} {
		if finding.inputs != nil {
			warnings = append(warnings, fmt.Sprintf(finding.format, list(finding.inputs, name)))
		}
	}
	return warnings
}

// fallsShort reports whether the runs leave out much of an input's declared distribution.
func (r *Region) fallsShort(j int) bool {
	const much = 0.15
	m, in := r.Domain[j], r.Inputs[j]
	if dist.IsCategory(m) {
		return in.Levels < dist.Count(m)
	}
	low, high := r.Span(j)
	return in.Declared && m.CDF(math.Nextafter(low, math.Inf(-1)))+1-m.CDF(high) > much
}

func list(inputs []int, name func(j int) string) string {
	const shown = 8
	var names []string
	for _, j := range inputs[:min(len(inputs), shown)] {
		names = append(names, name(j))
	}
	if len(inputs) > shown {
		names = append(names, fmt.Sprint(len(inputs)-shown, " more"))
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}
