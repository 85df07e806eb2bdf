// Package emulate builds ReLU networks that follow polynomials to a given accuracy, as in Proposition C.9
// and Theorem 5.5 of Adcock and Dexter.
package emulate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// A Layer is a sparse affine map. Unit i has the weights and columns from Starts[i] to Starts[i+1].
type Layer struct {
	Starts, Columns []int32
	Weights, Biases []float64
}

// A Network applies a ReLU after every layer but the last.
type Network struct {
	Inputs int
	Layers []Layer
}

// Dims implements model.Model.
func (n *Network) Dims() (inputs, outputs int) {
	return n.Inputs, len(n.Layers[len(n.Layers)-1].Biases)
}

// Size returns the number of weights and biases that are not zero, and the width of the widest layer.
func (n *Network) Size() (size, width int) {
	for _, l := range n.Layers {
		size += len(l.Weights)
		width = max(width, len(l.Biases))
		for _, bias := range l.Biases {
			if bias != 0 {
				size++
			}
		}
	}
	return size, width
}

// wellFormed reports whether the layer has units, and each of them has weights on the given inputs alone.
func (l Layer) wellFormed(inputs int) bool {
	units := len(l.Biases)
	if units == 0 || len(l.Starts) != units+1 || len(l.Columns) != len(l.Weights) {
		return false
	}
	if l.Starts[0] != 0 || !slices.IsSorted(l.Starts) || int(l.Starts[units]) != len(l.Columns) {
		return false
	}
	outside := func(column int32) bool { return column < 0 || int(column) >= inputs }
	return !slices.ContainsFunc(l.Columns, outside)
}

// Check returns an error if the layers do not fit together.
func (n *Network) Check() error {
	below := n.Inputs
	for _, l := range n.Layers {
		if !l.wellFormed(below) {
			return errors.New("the layers of the sparse network do not fit together")
		}
		below = len(l.Biases)
	}
	if len(n.Layers) == 0 || n.Inputs < 1 {
		return errors.New("the sparse network is empty")
	}
	return nil
}

// block is the number of points that go through a network together.
const block = 128

// noInput asks run for the values themselves.
const noInput = -1

// run writes the outputs into the given columns of out, or with an input, their derivatives by it. Those
// travel beside the values, in the second half of each row.
func (n *Network) run(ctx context.Context, X, out *mat.Dense, input int, column func(output int) int) error {
	m, d := X.Dims()
	if d != n.Inputs {
		return fmt.Errorf("the network takes %d inputs but the points have %d columns", n.Inputs, d)
	}
	_, width := n.Size()
	length := block
	if input != noInput {
		length = 2 * block
	}
	task := work.Start(ctx, "evaluating", m)
	defer task.End()
	par.Workers(par.Count(m, block), func() func(int) {
		rows := max(width, d) + 1 // the last holds ones, which the biases multiply
		from, to := linalg.Padded(rows, length), linalg.Padded(rows, length)
		zeros := make([]float64, length)
		var terms []int32
		weights := make([]float64, rows)
		return func(b int) {
			count := min(block, m-b*block)
			clear(from.Data[:d*from.Stride])
			linalg.ViewOf(X).Slice(b*block, 0, count, d).T().CopyTo(from, 1)
			if input != noInput {
				simd.Fill(from.Row(input, length)[block:], 1)
			}
			for l := 0; l < len(n.Layers) && ctx.Err() == nil; l++ {
				layer := &n.Layers[l]
				hidden := l < len(n.Layers)-1
				simd.Fill(from.Row(rows-1, block), 1)
				p := simd.Product[float64]{A: weights, ColStride: 1, B: from, Rows: simd.All(1), N: length}
				for i, bias := range layer.Biases {
					lo, hi := layer.Starts[i], layer.Starts[i+1]
					terms = append(terms[:0], layer.Columns[lo:hi]...)
					terms = append(terms, int32(rows-1))
					weights[rows-1] = bias
					for k, w := range layer.Weights[lo:hi] {
						weights[terms[k]] = w
					}
					p.Terms = terms
					p.C = to.From(i, 0)
					p.Run()
					if hidden {
						row := to.Row(i, length)
						simd.Select(row[block:], row, row[block:], zeros)
						simd.Max(row[:block], row, zeros)
					}
				}
				from, to = to, from
			}
			for k := range n.Layers[len(n.Layers)-1].Biases {
				for i, y := range from.Row(k, length)[length-block:][:count] {
					out.Set(b*block+i, column(k), y)
				}
			}
			task.Add(count)
		}
	})
	return ctx.Err()
}

// Eval implements model.Model.
func (n *Network) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	_, outputs := n.Dims()
	Y := mat.NewDense(X.RawMatrix().Rows, outputs, nil)
	return Y, n.run(ctx, X, Y, noInput, func(k int) int { return k })
}

// Gradient implements model.Model.
func (n *Network) Gradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	d, outputs := n.Dims()
	G := mat.NewDense(X.RawMatrix().Rows, outputs*d, nil)
	for j := range d {
		if err := n.run(ctx, X, G, j, func(k int) int { return k*d + j }); err != nil {
			return nil, err
		}
	}
	return G, nil
}
