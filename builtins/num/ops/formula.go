package ops

import (
	"fmt"
	"math"

	"ersatz/builtins/num/formula"
)

// formulaOps are the operations of a formula that have a twin here.
var formulaOps = map[formula.Op]Op{
	formula.Add: Add, formula.Sub: Sub, formula.Mul: Mul, formula.Div: Div, formula.Min: Min, formula.Max: Max,
	formula.Abs: Abs, formula.Sqrt: Sqrt, formula.Exp: Exp, formula.Log: Log, formula.Tanh: Tanh, formula.Sin: Sin,
	formula.Pow: Pow,
}

// Formula returns the value of a formula at each element.
func (x *Node) Formula(f *formula.Formula) *Node {
	nodes := make([]*Node, len(f.Terms))
	for i, t := range f.Terms {
		var args []*Node
		for _, arg := range t.Args {
			args = append(args, nodes[arg.Index])
		}
		nodes[i] = x.term(t, args)
	}
	return nodes[f.Value.Index]
}

// term returns a term of a formula whose input is x.
func (x *Node) term(t *formula.Term, args []*Node) *Node {
	switch t.Op {
	case formula.Input:
		return x
	case formula.Constant:
		return x.Fill(t.Number)
	case formula.Select:
		chosen := combine(Sub, args[1], args[0]).step()
		other := chosen.Apply(Neg).With(Add, 1)
		return combine(Mul, chosen, args[2]).Combine(Add, combine(Mul, other, args[3]))
	case formula.Expm1:
		return args[0].Apply(Exp).With(Sub, 1)
	case formula.Log1p, formula.Log1pUnit:
		return args[0].With(Add, 1).Apply(Log)
	case formula.Cos:
		return args[0].With(Add, math.Pi/2).Apply(Sin)
	}
	op, ok := formulaOps[t.Op]
	if !ok {
		panic(fmt.Sprint("ops: no export of the operation ", t.Op))
	}
	if len(args) == 1 {
		return args[0].Apply(op)
	}
	return combine(op, args[0], args[1])
}

// combine is Combine, but turns a number that has been filled in into a constant, which is cheaper.
func combine(op Op, x, y *Node) *Node {
	if x.isNumber() && !y.isNumber() {
		switch op {
		case Sub:
			return y.Apply(Neg).With(Add, x.Values...)
		case Add, Mul, Min, Max:
			return combine(op, y, x)
		}
	}
	switch {
	case !y.isNumber():
		return x.Combine(op, y)
	case op == Max && y.Values[0] == 0:
		return x.Apply(Relu)
	}
	return x.With(op, y.Values...)
}

func (x *Node) isNumber() bool { return x.Op == OpFill && x.Width == 1 }

// step is 0 up to zero, and exactly 1 from the least normal number of single precision on.
func (x *Node) step() *Node {
	const least = 0x1p-126
	return x.Apply(Relu).With(Min, least).With(Mul, 1/least)
}
