package ops

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Simplify returns a graph with the same values, and leaves the given one as it is. It folds constants, drops steps
// that do nothing, and computes equal nodes once. It changes no rounding.
//
// The new graph has no OpFill, and a constant may also be an argument of OpConcat, or the start of TimesFused.
func Simplify(result *Node) *Node {
	simple, input := simplify(result)
	if simple.Op == OpConstant { // which has to be given for each point
		return input.Columns(0).With(Mul, 0).Combine(Add, simple)
	}
	return simple
}

// An identity is what makes two nodes equal, once their arguments are unique.
type identity struct {
	text   string
	matrix *mat.Dense
	sparse *Sparse
	body   *Node
}

type simplifier map[identity]*Node

func simplify(result *Node) (simple, input *Node) {
	s, twins := simplifier{}, map[*Node]*Node{}
	for _, n := range Order(result) {
		twin := *n
		twin.Args = make([]*Node, len(n.Args))
		for k, arg := range n.Args {
			twin.Args[k] = twins[arg]
		}
		twins[n] = s.unique(s.reduce(&twin))
		if twins[n].Note == "" && len(twins[n].Args) > 0 {
			twins[n].Note = n.Note
		}
		if n.Op == OpInput {
			input = twins[n]
		}
	}
	return twins[result], input
}

// unique returns the first node that was equal to n.
func (s simplifier) unique(n *Node) *Node {
	text := fmt.Appendf(nil, "%s %t %b %d", n.Op, n.Fused, n.Values, n.Indices)
	for _, arg := range n.Args {
		text = fmt.Appendf(text, " %p", arg)
	}
	id := identity{string(text), n.Matrix, n.Sparse, n.Body}
	if s[id] == nil {
		s[id] = n
	}
	return s[id]
}

// reduce returns a simpler node with the values of n, whose arguments are already simple. It may change n.
func (s simplifier) reduce(n *Node) *Node {
	varies := func(arg *Node) bool { return arg.Op != OpConstant }
	switch {
	case n.Op == OpInput:
		return n
	case n.Op == OpFill:
		return Constant(n.Values...)
	case !slices.ContainsFunc(n.Args, varies):
		args := make([][]float64, len(n.Args))
		for k, arg := range n.Args {
			args[k] = arg.Values
		}
		return Constant(n.eval(nil, args)...)
	case n.OnElements():
		s.narrowConstants(n)
		return withoutNeutral(n)
	case n.Op == OpCall:
		n.Body, _ = simplify(n.Body)
		if n.Body.Op == OpConstant {
			return n.Body
		}
	case n.Op == OpTimesSparse && len(n.Sparse.Weights) == 0:
		return Constant(make([]float64, n.Width)...)
	case n.Op == OpConcat && len(n.Args) == 1, n.Op == OpSum && n.Args[0].Width == 1:
		return n.Args[0]
	case n.Op == OpConcat:
		return s.joinColumns(n)
	case n.Op == OpColumns && n.Width == n.Args[0].Width && n.IsSlice():
		return n.Args[0]
	}
	return n
}

// joinColumns turns columns of one node, set side by side, into one choice of its columns.
func (s simplifier) joinColumns(n *Node) *Node {
	var indices []int
	for _, part := range n.Args {
		if part.Op != OpColumns || part.Args[0] != n.Args[0].Args[0] {
			return n
		}
		indices = append(indices, part.Indices...)
	}
	return s.reduce(n.Args[0].Args[0].Columns(indices...))
}

// narrowConstants replaces each constant that repeats one number by that number, if another argument keeps the width.
func (s simplifier) narrowConstants(n *Node) {
	if !slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.Op != OpConstant && arg.Width == n.Width }) {
		return
	}
	for k, arg := range n.Args {
		if arg.Op == OpConstant && slices.Min(arg.Values) == slices.Max(arg.Values) {
			n.Args[k] = s.unique(Constant(arg.Values[0]))
		}
	}
}

// withoutNeutral drops the addition of 0, and the like.
func withoutNeutral(n *Node) *Node {
	is := func(k int, number float64) bool {
		return n.Args[k].Op == OpConstant && n.Args[k].Width == 1 && n.Args[k].Values[0] == number
	}
	switch {
	case (n.Op == Add || n.Op == Sub) && is(1, 0), (n.Op == Mul || n.Op == Div || n.Op == Pow) && is(1, 1):
		return n.Args[0]
	case n.Op == Add && is(0, 0), n.Op == Mul && is(0, 1):
		return n.Args[1]
	case n.Op == Mul && is(1, -1):
		return n.Args[0].Apply(Neg)
	}
	return n
}

// IsSlice reports whether the node is some columns that follow one another.
func (x *Node) IsSlice() bool {
	for k, index := range x.Indices {
		if index != x.Indices[0]+k {
			return false
		}
	}
	return x.Op == OpColumns
}
