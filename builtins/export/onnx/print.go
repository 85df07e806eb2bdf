package onnx

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/ops"
)

// print adds the operations that give a result from the named input, and returns its name.
func (g *graph) print(result *ops.Node, input string) string {
	names := map[*ops.Node]string{}
	for _, n := range ops.Order(result) {
		if n.Op == ops.OpInput {
			names[n] = input
			continue
		}
		args := make([]string, len(n.Args))
		for k, arg := range n.Args {
			args[k] = names[arg]
		}
		names[n] = g.operation(n, args)
	}
	return names[result]
}

func (g *graph) operation(n *ops.Node, args []string) string {
	switch n.Op {
	case ops.OpCall:
		return g.print(n.Body, args[0])
	case ops.OpMulAdd: // which ONNX cannot round once
		return g.op("Add", g.op("Mul", args[0], args[1]), args[2])
	case ops.OpConstant:
		return g.constant(n.Values)
	case ops.OpFill:
		zeros := g.op("Mul", g.across("Gather", args[0], g.indices([]int{0})), g.constant([]float64{0}))
		return g.op("Add", zeros, g.constant(n.Values))
	case ops.OpColumns:
		return g.across("Gather", args[0], g.indices(n.Indices))
	case ops.OpConcat:
		return g.across("Concat", args...)
	case ops.OpSum:
		return g.op("ReduceSum", args[0], g.indices([]int{1}))
	case ops.OpTimes:
		rows, columns := n.Matrix.Dims()
		product := g.op("MatMul", args[0], g.constant(mat.DenseCopyOf(n.Matrix).RawMatrix().Data, rows, columns))
		if len(args) > 1 {
			return g.op("Add", product, args[1])
		}
		return product
	case ops.OpTimesSparse:
		return g.sparse(n.Sparse, args[0])
	}
	return g.op(string(n.Op), args...) // the operations on elements have ONNX's names
}

// sparse pads the rows of a sparse map to one length, and gathers the inputs of each.
func (g *graph) sparse(a *ops.Sparse, x string) string {
	const bytesPerEntry = 16 // a weight and an index
	rows := len(a.Starts) - 1
	longest := 1
	for i := range rows {
		longest = max(longest, int(a.Starts[i+1]-a.Starts[i]))
	}
	if bytesPerEntry*rows*longest+len(g.message) > math.MaxInt32 {
		g.err = errTooLarge
		return x
	}
	at := make([]int, rows*longest)
	weights := make([]float64, rows*longest)
	for i := range rows {
		for k, column := range a.Columns[a.Starts[i]:a.Starts[i+1]] {
			at[i*longest+k] = int(column)
			weights[i*longest+k] = a.Weights[int(a.Starts[i])+k]
		}
	}
	gathered := g.across("Gather", x, g.indices(at, rows, longest))
	terms := g.op("Mul", gathered, g.constant(weights, rows, longest))
	return g.node("ReduceSum", g.name(), map[string]int{"keepdims": 0}, terms, g.indices([]int{2}))
}
