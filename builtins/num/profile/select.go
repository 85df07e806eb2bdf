package profile

import (
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
)

// only returns some elements of a result, ascending, without the numbers that only the others need.
func only(result *ops.Node, kept []int) *ops.Node {
	if len(kept) == result.Width {
		return result
	}
	done := map[*ops.Node]*ops.Node{}
	var narrow func(n *ops.Node) *ops.Node
	narrow = func(n *ops.Node) *ops.Node {
		if n.Width == 1 {
			return n
		}
		if done[n] != nil {
			return done[n]
		}
		out := &ops.Node{Op: n.Op, Args: n.Args, Width: len(kept)}
		switch {
		case n.Op == ops.OpConstant || n.Op == ops.OpFill:
			out.Values = model.Pick(n.Values, kept)
		case n.Op == ops.OpTimes:
			out.Matrix, out.Fused, out.Args = columns(n.Matrix, kept), n.Fused, n.Args[:1:1]
			for _, start := range n.Args[1:] {
				out.Args = append(out.Args, narrow(start))
			}
		case n.Op == ops.OpCall:
			out.Body, out.Role = only(n.Body, kept), n.Role
		case n.Op == ops.OpConcat && len(n.Args) == n.Width:
			out.Args = model.Pick(n.Args, kept)
		case n.OnElements():
			out.Args = nil
			for _, arg := range n.Args {
				out.Args = append(out.Args, narrow(arg))
			}
		default:
			out = n.Columns(kept...)
		}
		done[n] = out
		return out
	}
	return narrow(result)
}

func columns(A *mat.Dense, kept []int) *mat.Dense {
	some := mat.NewDense(A.RawMatrix().Rows, len(kept), nil)
	for i := range A.RawMatrix().Rows {
		some.SetRow(i, model.Pick(A.RawRowView(i), kept))
	}
	return some
}

// Evenly returns up to most positions out of count, evenly spaced from the first to the last.
func Evenly(count, most int) []int {
	positions := make([]int, min(count, most))
	for k := range positions {
		positions[k] = k * (count - 1) / max(1, len(positions)-1)
	}
	return positions
}

// Size returns how many numbers a result holds.
func Size(result *ops.Node) (size int) {
	for _, n := range ops.Order(result) {
		size += 1 + len(n.Values) + len(n.Indices)
		if n.Matrix != nil {
			size += n.Matrix.RawMatrix().Rows * n.Width
		}
		if n.Body != nil {
			size += Size(n.Body)
		}
		if n.Sparse != nil {
			size += 2 * len(n.Sparse.Weights)
		}
	}
	return size
}
