package transform

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/simd"
)

// A Basis turns a few values t into the many outputs Centre + t Vectors.
type Basis struct {
	Vectors *mat.Dense // a row for each value
	Centre  []float64
}

// Dims implements model.OutputTransform.
func (b *Basis) Dims() (inputs, outputs int) { return b.Vectors.Dims() }

// Apply implements model.OutputTransform.
func (b *Basis) Apply(T *mat.Dense) *mat.Dense {
	Y := mat.NewDense(T.RawMatrix().Rows, len(b.Centre), nil)
	linalg.Gemm(context.Background(), linalg.Rows(Y), 1, linalg.ViewOf(T), linalg.ViewOf(b.Vectors))
	for i := range Y.RawMatrix().Rows {
		simd.Add(Y.RawRowView(i), Y.RawRowView(i), b.Centre)
	}
	return Y
}

// Pushforward implements model.OutputTransform.
func (b *Basis) Pushforward(_, G *mat.Dense) *mat.Dense {
	rank, outputs := b.Dims()
	rows, d := G.RawMatrix().Rows, G.RawMatrix().Cols/rank
	pushed := mat.NewDense(rows, outputs*d, nil)
	for i := range rows {
		into := simd.Matrix[float64]{Data: pushed.RawRowView(i), Stride: d}
		slopes := linalg.RowMajor(G.RawRowView(i), rank, d, d)
		linalg.Gemm(context.Background(), into, 1, linalg.ViewOf(b.Vectors).T(), slopes)
	}
	return pushed
}

// PushVariance implements model.OutputTransform, for values whose errors are independent.
func (b *Basis) PushVariance(_, V *mat.Dense) *mat.Dense {
	const width = 4096
	rank, outputs := b.Dims()
	pushed := mat.NewDense(V.RawMatrix().Rows, outputs, nil)
	for first := 0; first < outputs; first += width {
		var squares mat.Dense
		part := b.Vectors.Slice(0, rank, first, min(outputs, first+width))
		squares.MulElem(part, part)
		into := linalg.Rows(pushed).From(0, first)
		linalg.Gemm(context.Background(), into, 1, linalg.ViewOf(V), linalg.ViewOf(&squares))
	}
	return pushed
}

// Export implements model.OutputTransform.
func (b *Basis) Export(t *ops.Node) *ops.Node {
	return t.Times(b.Vectors).With(ops.Add, b.Centre...).Noted("Each output, as a combination of the components")
}

// Save implements model.OutputTransform.
func (b *Basis) Save(w *model.Writer) {
	w.Describe("basis", nil)
	w.Matrix("vectors", b.Vectors)
	w.Vector("centre", b.Centre)
}

func openBasis(r *model.Reader) (model.Part, error) {
	b := &Basis{Vectors: r.Matrix("vectors"), Centre: r.Vector("centre")}
	if b.Vectors.RawMatrix().Cols != len(b.Centre) {
		return nil, errors.New("the vectors of the basis differ in size from its centre")
	}
	return b, nil
}
