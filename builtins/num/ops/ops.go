// Package ops spells a model out as a graph of a few plain operations. A model is walked into them once, and each
// exported format needs only a printer.
package ops

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// An Op is what a node does.
type Op string

// Operations on each element of one argument.
const (
	Abs  Op = "Abs"
	Exp  Op = "Exp"
	Log  Op = "Log"
	Neg  Op = "Neg"
	Relu Op = "Relu"
	Sin  Op = "Sin"
	Sqrt Op = "Sqrt"
	Tanh Op = "Tanh"
)

// Operations on the elements of two arguments, of which one of width 1 stands for all.
const (
	Add Op = "Add"
	Sub Op = "Sub"
	Mul Op = "Mul"
	Div Op = "Div"
	Min Op = "Min"
	Max Op = "Max"
	Pow Op = "Pow"
)

// The other operations. Each has a constructor of its name.
const (
	OpCall        Op = "Call"
	OpMulAdd      Op = "MulAdd"
	OpInput       Op = "Input"
	OpConstant    Op = "Constant"
	OpFill        Op = "Fill"
	OpColumns     Op = "Columns"
	OpConcat      Op = "Concat"
	OpSum         Op = "Sum"
	OpTimes       Op = "Times"
	OpTimesSparse Op = "TimesSparse"
)

// A Node is a vector of Width numbers at each point.
type Node struct {
	Op    Op
	Args  []*Node
	Width int

	Values  []float64  // of OpConstant and OpFill
	Indices []int      // of OpColumns
	Matrix  *mat.Dense // of OpTimes, with a row for each element of the argument
	Fused   bool       // of OpTimes: see TimesFused
	Sparse  *Sparse    // of OpTimesSparse
	Body    *Node      // of OpCall: the result of a graph of its own, whose input is the argument
	Role    string     // of OpCall: a word in lower case, after which source code names the function

	Note string // what it is, for a reader of source code. It holds none of the user's text.
}

// A Sparse is a linear map in compressed rows: result i has the weights and columns from Starts[i] to Starts[i+1].
type Sparse struct {
	Starts, Columns []int32
	Weights         []float64
}

// Input returns the points themselves.
func Input(width int) *Node { return &Node{Op: OpInput, Width: width} }

// Apply returns a function of each element.
func (x *Node) Apply(op Op) *Node { return &Node{Op: op, Args: []*Node{x}, Width: x.Width} }

// Combine returns an operation on the elements of x and y.
func (x *Node) Combine(op Op, y *Node) *Node {
	if x.Width != y.Width && min(x.Width, y.Width) != 1 {
		panic(fmt.Sprintf("ops: %s of widths %d and %d", op, x.Width, y.Width))
	}
	return &Node{Op: op, Args: []*Node{x, y}, Width: max(x.Width, y.Width)}
}

// Constant returns a number, or a number for each element. It may only be an argument of an operation on elements,
// beside one that is no constant.
func Constant(values ...float64) *Node {
	return &Node{Op: OpConstant, Width: len(values), Values: values}
}

// With is Combine with a constant.
func (x *Node) With(op Op, values ...float64) *Node { return x.Combine(op, Constant(values...)) }

// MulAdd returns x y + z, rounded once.
func (x *Node) MulAdd(y, z *Node) *Node {
	return &Node{Op: OpMulAdd, Args: []*Node{x, y, z}, Width: x.Combine(Mul, y).Combine(Add, z).Width}
}

// Call returns f(x), as a part that source code shows in a function of its own. f may use no other node than x.
func (x *Node) Call(role string, f func(x *Node) *Node) *Node {
	body := f(Input(x.Width))
	return &Node{Op: OpCall, Args: []*Node{x}, Width: body.Width, Body: body, Role: role}
}

// Noted sets the note of a new node, and returns that.
func (x *Node) Noted(format string, args ...any) *Node {
	x.Note = fmt.Sprintf(format, args...)
	return x
}

// OnElements reports whether each element of the node needs only those of its arguments at the same position.
func (x *Node) OnElements() bool {
	return unary[x.Op] != nil || binary[x.Op] != nil || x.Op == OpMulAdd
}

// Fill returns the same values at each of the points of x.
func (x *Node) Fill(values ...float64) *Node {
	return &Node{Op: OpFill, Args: []*Node{x}, Width: len(values), Values: values}
}

// Columns returns the elements at the given positions.
func (x *Node) Columns(indices ...int) *Node {
	return &Node{Op: OpColumns, Args: []*Node{x}, Width: len(indices), Indices: indices}
}

// Concat joins vectors end to end.
func Concat(parts ...*Node) *Node {
	joined := &Node{Op: OpConcat, Args: parts}
	for _, part := range parts {
		joined.Width += part.Width
	}
	return joined
}

// Sum returns the sum of the elements.
func (x *Node) Sum() *Node { return &Node{Op: OpSum, Args: []*Node{x}, Width: 1} }

// Times returns the product of the row x and a matrix.
func (x *Node) Times(a *mat.Dense) *Node {
	return &Node{Op: OpTimes, Args: []*Node{x}, Width: a.RawMatrix().Cols, Matrix: a}
}

// TimesFused is Times with the rounding of simd.Product: it adds the terms in order, each by MulAdd. Unless start is
// nil, the sums begin there.
func (x *Node) TimesFused(a *mat.Dense, start *Node) *Node {
	product := x.Times(a)
	product.Fused = true
	if start != nil {
		product.Args = append(product.Args, start)
	}
	return product
}

// TimesSparse returns a sparse map of x.
func (x *Node) TimesSparse(a Sparse) *Node {
	return &Node{Op: OpTimesSparse, Args: []*Node{x}, Width: len(a.Starts) - 1, Sparse: &a}
}

// Order returns the nodes that a result needs, each once and after its arguments. The result is the last.
func Order(result *Node) []*Node {
	var order []*Node
	done := map[*Node]bool{}
	pending := func(n *Node) bool { return !done[n] }
	for stack := []*Node{result}; len(stack) > 0; {
		top := stack[len(stack)-1]
		if slices.ContainsFunc(top.Args, pending) {
			for _, arg := range slices.Backward(top.Args) {
				stack = append(stack, arg)
			}
			continue
		}
		stack = stack[:len(stack)-1]
		if pending(top) {
			done[top] = true
			order = append(order, top)
		}
	}
	return order
}
