package ops

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var unary = map[Op]func(x float64) float64{
	Abs: math.Abs, Exp: math.Exp, Log: math.Log, Sin: math.Sin, Sqrt: math.Sqrt, Tanh: math.Tanh,
	Neg:  func(x float64) float64 { return -x },
	Relu: func(x float64) float64 { return max(x, 0) },
}

var binary = map[Op]func(x, y float64) float64{
	Min: math.Min, Max: math.Max, Pow: math.Pow,
	Add: func(x, y float64) float64 { return x + y },
	Sub: func(x, y float64) float64 { return x - y },
	Mul: func(x, y float64) float64 { return x * y },
	Div: func(x, y float64) float64 { return x / y },
}

// Eval returns a result at the rows of X. It is slow, and says what each operation means: a printer must agree with it.
func Eval(result *Node, X *mat.Dense) *mat.Dense {
	order := Order(result)
	Y := mat.NewDense(X.RawMatrix().Rows, result.Width, nil)
	values := make(map[*Node][]float64, len(order))
	for i := range X.RawMatrix().Rows {
		for _, n := range order {
			args := make([][]float64, len(n.Args))
			for k, arg := range n.Args {
				args[k] = values[arg]
			}
			values[n] = n.eval(X.RawRowView(i), args)
		}
		Y.SetRow(i, values[result])
	}
	return Y
}

func (n *Node) eval(point []float64, args [][]float64) []float64 {
	switch n.Op {
	case OpInput:
		return point
	case OpConstant, OpFill:
		return n.Values
	case OpCall:
		return Eval(n.Body, mat.NewDense(1, len(args[0]), args[0])).RawRowView(0)
	case OpTimes:
		return n.times(args)
	case OpConcat:
		var joined []float64
		for _, arg := range args {
			joined = append(joined, arg...)
		}
		return joined
	}
	y := make([]float64, n.Width)
	for i := range y {
		y[i] = n.element(i, args)
	}
	return y
}

func (n *Node) times(args [][]float64) []float64 {
	sums := make([]float64, n.Width)
	if len(args) > 1 {
		copy(sums, args[1])
	}
	for i, x := range args[0] {
		for k, weight := range n.Matrix.RawRowView(i) {
			if n.Fused {
				sums[k] = math.FMA(x, weight, sums[k])
			} else {
				sums[k] += float64(x * weight)
			}
		}
	}
	return sums
}

func (n *Node) element(i int, args [][]float64) float64 {
	x := args[0]
	switch n.Op {
	case OpColumns:
		return x[n.Indices[i]]
	case OpSum:
		return floats.Sum(x)
	case OpMulAdd:
		y, z := args[1], args[2]
		return math.FMA(x[i%len(x)], y[i%len(y)], z[i%len(z)])
	case OpTimesSparse:
		sum := 0.0
		for k := n.Sparse.Starts[i]; k < n.Sparse.Starts[i+1]; k++ {
			sum += n.Sparse.Weights[k] * x[n.Sparse.Columns[k]]
		}
		return sum
	}
	if len(args) == 1 {
		return unary[n.Op](x[i])
	}
	y := args[1]
	return binary[n.Op](x[i%len(x)], y[i%len(y)])
}
