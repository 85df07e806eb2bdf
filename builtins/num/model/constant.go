package model

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/ops"
)

// A Constant has the same values everywhere.
type Constant struct {
	Inputs int       `json:"inputs"`
	Values []float64 `json:"values"`
}

// Dims implements Model.
func (c *Constant) Dims() (inputs, outputs int) { return c.Inputs, len(c.Values) }

// Eval implements Model.
func (c *Constant) Eval(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
	rows := X.RawMatrix().Rows
	return mat.NewDense(rows, len(c.Values), slices.Repeat(c.Values, rows)), CheckPoints(c, X)
}

// Gradient implements Model.
func (c *Constant) Gradient(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
	return mat.NewDense(X.RawMatrix().Rows, len(c.Values)*c.Inputs, nil), CheckPoints(c, X)
}

// Export implements Model.
func (c *Constant) Export(x *ops.Node) *ops.Node { return x.Fill(c.Values...) }

// Save implements Model.
func (c *Constant) Save(w *Writer) { w.Describe("constant", c) }

func openConstant(r *Reader) (Part, error) {
	c := &Constant{}
	r.Fields(c)
	if c.Inputs < 1 || c.Inputs > dist.MaxInputs || len(c.Values) == 0 {
		return nil, errSizes
	}
	return c, nil
}

// Composites is the family of this package's models.
var Composites = Family{Name: "composite", Open: map[string]Opener{
	"pipeline": openPipeline, "ensemble": openEnsemble, "stack": openStack, "constant": openConstant,
}}
