package fit

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/simd"
)

// A guided model is outer(x, guide(x)), where both have one output.
type guided struct{ guide, outer model.Model }

// withValues returns the points, each followed by a model's value there.
func withValues(ctx context.Context, m model.Model, X *mat.Dense) (*mat.Dense, error) {
	Y, err := m.Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	var both mat.Dense
	both.Augment(X, Y)
	return &both, nil
}

// Dims implements model.Model.
func (g *guided) Dims() (inputs, outputs int) { return g.guide.Dims() }

// Eval implements model.Model.
func (g *guided) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return model.InBlocks(ctx, g, X, func(X *mat.Dense) (*mat.Dense, error) {
		Z, err := withValues(ctx, g.guide, X)
		if err != nil {
			return nil, err
		}
		return g.outer.Eval(ctx, Z)
	})
}

// Gradient implements model.Model.
func (g *guided) Gradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return model.InBlocks(ctx, g, X, func(X *mat.Dense) (*mat.Dense, error) {
		Z, err := withValues(ctx, g.guide, X)
		if err != nil {
			return nil, err
		}
		partial, err := g.outer.Gradient(ctx, Z)
		if err != nil {
			return nil, err
		}
		G, err := g.guide.Gradient(ctx, X)
		if err != nil {
			return nil, err
		}
		rows, d := X.Dims()
		for i := range rows {
			total := G.RawRowView(i)
			simd.Scale(total, total, partial.At(i, d))
			simd.Add(total, total, partial.RawRowView(i)[:d])
		}
		return G, nil
	})
}

// Export implements model.Model.
func (g *guided) Export(x *ops.Node) *ops.Node {
	guide := x.Call("guide", g.guide.Export).Noted("The model of the cheap runs, whose value is one more input")
	return g.outer.Export(ops.Concat(x, guide))
}

// Save implements model.Model.
func (g *guided) Save(w *model.Writer) {
	w.Describe("guided", nil)
	w.Part(g.guide)
	w.Part(g.outer)
}

func openGuided(r *model.Reader) (model.Part, error) {
	parts, err := model.OpenParts[model.Model](r, 0, 2)
	if err != nil {
		return nil, err
	}
	g := &guided{parts[0], parts[1]}
	return g, g.check()
}

func (g *guided) check() error {
	d, values := g.guide.Dims()
	if inputs, outputs := g.outer.Dims(); inputs != d+1 || values != 1 || outputs != 1 {
		return errors.New("the model of the cheap runs does not suit the others")
	}
	return nil
}
