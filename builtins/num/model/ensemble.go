package model

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/simd"
)

// An Ensemble is a weighted sum of models of one shape.
type Ensemble struct {
	Members []Model
	Weights []float64
}

// Sum returns the sum of some models.
func Sum(members ...Model) Model {
	if len(members) == 1 {
		return members[0]
	}
	return &Ensemble{members, slices.Repeat([]float64{1}, len(members))}
}

// Mean returns the average of some models.
func Mean[M Model](members []M) *Ensemble {
	e := &Ensemble{Weights: slices.Repeat([]float64{1 / float64(len(members))}, len(members))}
	for _, m := range members {
		e.Members = append(e.Members, m)
	}
	return e
}

// Dims implements Model.
func (e *Ensemble) Dims() (inputs, outputs int) { return e.Members[0].Dims() }

// A quantity is a method of a model that gives a row for each point.
type quantity func(m Model, ctx context.Context, X *mat.Dense) (*mat.Dense, error)

func varianceOf(m Model, ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return Variance(ctx, m, X)
}

func (e *Ensemble) sum(ctx context.Context, X *mat.Dense, of quantity) (*mat.Dense, error) {
	return InBlocks(ctx, e, X, func(X *mat.Dense) (*mat.Dense, error) {
		var total *mat.Dense
		for k, m := range e.Members {
			Y, err := of(m, ctx, X)
			if err != nil {
				return nil, err
			}
			y := Y.RawMatrix().Data
			simd.Scale(y, y, e.Weights[k])
			if total == nil {
				total = Y
			} else {
				simd.Add(total.RawMatrix().Data, total.RawMatrix().Data, y)
			}
		}
		return total, nil
	})
}

// Eval implements Model.
func (e *Ensemble) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return e.sum(ctx, X, Model.Eval)
}

// Gradient implements Model.
func (e *Ensemble) Gradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return e.sum(ctx, X, Model.Gradient)
}

// Variance implements Uncertain. With weights that sum to 1 it is that of a mixture: the members' own variances, where
// they have any, and their spread. Otherwise the members are parts of a whole, whose errors are independent.
func (e *Ensemble) Variance(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	if total := floats.Sum(e.Weights); math.Abs(total-1) > 1e-9 || slices.Min(e.Weights) < 0 {
		squared := &Ensemble{e.Members, slices.Clone(e.Weights)}
		floats.Mul(squared.Weights, e.Weights)
		return squared.sum(ctx, X, varianceOf)
	}
	return InBlocks(ctx, e, X, func(X *mat.Dense) (*mat.Dense, error) {
		mean, err := e.Eval(ctx, X)
		if err != nil {
			return nil, err
		}
		return e.sum(ctx, X, func(m Model, ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
			Y, err := m.Eval(ctx, X)
			if err != nil {
				return nil, err
			}
			Y.Sub(Y, mean)
			Y.MulElem(Y, Y)
			V, err := Variance(ctx, m, X)
			if errors.Is(err, ErrNoVariance) && len(e.Members) > 1 {
				return Y, nil
			}
			if err == nil {
				Y.Add(Y, V)
			}
			return Y, err
		})
	})
}

// Export implements Model.
func (e *Ensemble) Export(x *ops.Node) *ops.Node {
	if len(e.Members) == 1 {
		return e.Members[0].Export(x).With(ops.Mul, e.Weights[0])
	}
	term := func(k int) *ops.Node {
		member := x.Call("member", e.Members[k].Export).Noted("Member %d of %d in a weighted sum", k+1, len(e.Members))
		return member.With(ops.Mul, e.Weights[k])
	}
	total := term(0)
	for k := 1; k < len(e.Members); k++ {
		total = total.Combine(ops.Add, term(k))
	}
	return total
}

// Save implements Model.
func (e *Ensemble) Save(w *Writer) {
	w.Describe("ensemble", nil)
	w.Vector("weights", e.Weights)
	for _, m := range e.Members {
		w.Part(m)
	}
}

func openEnsemble(r *Reader) (Part, error) {
	members, err := OpenParts[Model](r, 0, r.Parts())
	if err != nil {
		return nil, err
	}
	e := &Ensemble{members, r.Vector("weights")}
	return e, e.Check()
}

// Check returns an error unless there are members, all of one shape, and a weight for each.
func (e *Ensemble) Check() error {
	if len(e.Members) == 0 || len(e.Weights) != len(e.Members) {
		return errSizes
	}
	inputs, outputs := e.Dims()
	for _, m := range e.Members {
		if d, k := m.Dims(); d != inputs || k != outputs {
			return errSizes
		}
	}
	return nil
}
