package dnn

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// Gradient returns the derivatives by the inputs at the rows of X, computed in double precision. Those of
// output i fill columns i d to (i+1) d.
func (n *Network) Gradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	if err := n.checkPoints(X); err != nil {
		return nil, err
	}
	d := n.Inputs()
	G := mat.NewDense(X.RawMatrix().Rows, n.Outputs()*d, nil)
	overPoints(ctx, n.Architecture, n.Params, X, func(p *pass[float64], lo, count int) {
		for output := range n.Outputs() {
			p.selectOutput(output)
			p.backward(n.Params, func(l int, delta simd.Matrix[float64], rows []int32) {
				if l > 0 || len(rows) == 0 {
					return
				}
				for j := range d {
					product := simd.Product[float64]{
						A: n.Params[j:], ColStride: d + 1, B: delta, C: p.nextDelta,
						Rows: simd.All(1), Terms: rows, N: p.n,
					}
					product.Run()
					linalg.RowMajor(p.nextDelta.Data, count, 1, 1).CopyTo(linalg.Rows(G).From(lo, output*d+j), 1)
				}
			})
		}
	})
	return G, ctx.Err()
}
