package model

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/ops"
)

// A Stack is models of the same inputs, with their outputs side by side.
type Stack []Model

// Dims implements Model.
func (s Stack) Dims() (inputs, outputs int) {
	for _, m := range s {
		d, k := m.Dims()
		inputs, outputs = d, outputs+k
	}
	return inputs, outputs
}

// join sets a quantity of the members side by side. It has so many columns for each output.
func (s Stack) join(ctx context.Context, X *mat.Dense, of quantity, columns int) (*mat.Dense, error) {
	if len(s) == 1 {
		return of(s[0], ctx, X)
	}
	_, outputs := s.Dims()
	return InBlocks(ctx, s, X, func(X *mat.Dense) (*mat.Dense, error) {
		rows := X.RawMatrix().Rows
		joined, at := mat.NewDense(rows, outputs*columns, nil), 0
		for _, m := range s {
			Y, err := of(m, ctx, X)
			if err != nil {
				return nil, err
			}
			width := Y.RawMatrix().Cols
			joined.Slice(0, rows, at, at+width).(*mat.Dense).Copy(Y)
			at += width
		}
		return joined, nil
	})
}

// Eval implements Model.
func (s Stack) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return s.join(ctx, X, Model.Eval, 1)
}

// Gradient implements Model.
func (s Stack) Gradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return s.join(ctx, X, Model.Gradient, X.RawMatrix().Cols)
}

// Variance implements Uncertain.
func (s Stack) Variance(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return s.join(ctx, X, varianceOf, 1)
}

// Export implements Model.
func (s Stack) Export(x *ops.Node) *ops.Node {
	if len(s) == 1 {
		return s[0].Export(x)
	}
	parts := make([]*ops.Node, len(s))
	for k, m := range s {
		parts[k] = x.Call("component", m.Export).Noted("Model %d of %d, whose values stand side by side", k+1, len(s))
	}
	return ops.Concat(parts...)
}

// Save implements Model.
func (s Stack) Save(w *Writer) {
	w.Describe("stack", nil)
	for _, m := range s {
		w.Part(m)
	}
}

func openStack(r *Reader) (Part, error) {
	members, err := OpenParts[Model](r, 0, max(1, r.Parts()))
	if err != nil {
		return nil, err
	}
	inputs, _ := members[0].Dims()
	for _, m := range members {
		if d, _ := m.Dims(); d != inputs {
			return nil, errSizes
		}
	}
	return Stack(members), nil
}
