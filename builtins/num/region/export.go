package region

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/sample"
)

// Widths takes a model's intervals for the function itself apart, so that they can be rebuilt elsewhere.
//
// The model has a few sources of doubt. Source s has the size sqrt(Own[s]^2 + ignorance Unknown[s]^2) at a point. The
// point is outside if its ignorance is above Unsupported, or the size of any source is above Adrift[s].
type Widths struct {
	Region *Region
	// Own returns a row for each point and a column for each source.
	Own             func(ctx context.Context, X *mat.Dense) (*mat.Dense, error)
	Unknown, Adrift []float64
	// Mix returns how an output's half-width follows: it is the norm of the floor and of each size times its factor.
	Mix func(output int) (factors []float64, floor float64)
}

// ExportIgnorance returns Ignorance at x as operations.
func (r *Region) ExportIgnorance(x *ops.Node) *ops.Node {
	var terms []*ops.Node
	for j, in := range r.Inputs {
		value := x.Columns(j)
		terms = append(terms, r.exportStray(j, value))
		if r.hasTwoValues(j) {
			between := r.exportOffset(j, value, in.Least).Combine(ops.Mul, r.exportOffset(j, value, in.Greatest))
			terms = append(terms, between.Combine(ops.Mul, between).With(ops.Mul, unseenCurvature))
		}
	}
	if len(r.Apart) > 0 {
		terms = append(terms, r.exportInteractions(x))
	}
	for _, relation := range r.Relations {
		residual := x.Columns(relation.Input).Combine(ops.Sub, relation.model.Export(x)).Apply(ops.Abs)
		terms = append(terms, exportBeyond(r.exportOffset(relation.Input, residual, r.allowedResidual(relation))))
	}
	return ops.Concat(terms...).Sum()
}

func (r *Region) exportInteractions(x *ops.Node) *ops.Node {
	var offsets []*ops.Node
	for j, in := range r.Inputs {
		offsets = append(offsets, r.exportOffset(j, x.Columns(j), in.Base))
	}
	var first, second []int
	for _, pair := range r.Apart {
		first, second = append(first, pair[0]), append(second, pair[1])
	}
	all := ops.Concat(offsets...)
	interactions := all.Columns(first...).Combine(ops.Mul, all.Columns(second...))
	return interactions.Combine(ops.Mul, interactions).Sum().With(ops.Div, math.Sqrt(float64(len(r.Apart))))
}

func (r *Region) exportOffset(j int, x *ops.Node, from float64) *ops.Node {
	difference := x.With(ops.Sub, from)
	if dist.IsCategory(r.Domain[j]) {
		return exportPositive(difference.Apply(ops.Abs))
	}
	return difference.With(ops.Mul, r.offset(j, 1, 0))
}

func (r *Region) exportStray(j int, x *ops.Node) *ops.Node {
	if r.Inputs[j].Indicator || dist.IsCategory(r.Domain[j]) {
		seen := sample.Levels(mat.Col(nil, j, r.Points))
		differences := exportPositive(x.With(ops.Sub, seen...).Apply(ops.Abs)).Sum()
		return differences.With(ops.Sub, float64(len(seen)-1))
	}
	low, high := r.Span(j)
	distance := r.exportOffset(j, x, high).Combine(ops.Max, r.exportOffset(j, x, low).Apply(ops.Neg))
	return exportBeyond(distance.With(ops.Sub, spanRounding))
}

func exportBeyond(distance *ops.Node) *ops.Node {
	past := distance.Apply(ops.Relu).With(ops.Min, farthestStray)
	growth := past.Combine(ops.Mul, past).With(ops.Mul, strayGrowth)
	return exportPositive(past).With(ops.Mul, 2*Unsupported).Combine(ops.Add, growth)
}

// exportPositive returns 1 for a positive number and 0 for zero.
func exportPositive(x *ops.Node) *ops.Node {
	const least = 0x1p-500 // far below any distance that rounding leaves
	return x.With(ops.Min, least).With(ops.Div, least)
}
