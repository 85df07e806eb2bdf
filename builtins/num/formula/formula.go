// Package formula describes a function of one number, and its slope, as a list of plain operations. Kernels are
// generated from such a list, or it is evaluated as it stands, or it is exported.
package formula

import (
	"fmt"
	"slices"
)

// An Op is what a term does.
type Op int

// The operations. Each but the first two has a method that says what it means.
const (
	Input Op = iota
	Constant
	Add
	Sub
	Mul
	Div
	Min
	Max
	Select // of a, b, c and d: c where a < b, and d elsewhere
	Abs
	Sqrt
	Exp
	Expm1
	Log
	Log1pUnit
	Tanh
	Sin
	Cos
	Log1p // this and Pow are evaluated and exported, but no kernel is generated from them
	Pow
	Given // only evaluated
)

// A Formula is a function and its derivative, which may share terms.
type Formula struct {
	Terms        []*Term // each after its arguments; the first is the input
	Value, Slope *Term
}

// A Term is one step of a formula.
type Term struct {
	Op     Op
	Args   []*Term
	Number float64 // of a Constant
	Index  int     // in the formula's Terms

	formula *Formula
}

// An Operand is a *Term of the same formula, a float64 or an int.
type Operand any

// Trace calls f once, and returns the formula of what it does to z.
func Trace(f func(z *Term) (value, slope *Term)) *Formula {
	traced := &Formula{}
	traced.Value, traced.Slope = f(traced.add(&Term{Op: Input}))
	return traced
}

// Needed returns, in order, the value, the slope and the terms that they depend on.
func (f *Formula) Needed() []*Term {
	needed := map[*Term]bool{f.Value: true}
	needed[f.Slope] = true
	for _, t := range slices.Backward(f.Terms) {
		for _, arg := range t.Args {
			needed[arg] = needed[arg] || needed[t]
		}
	}
	return slices.DeleteFunc(slices.Clone(f.Terms), func(t *Term) bool { return !needed[t] })
}

func (f *Formula) add(t *Term) *Term {
	t.Index = len(f.Terms)
	t.formula = f
	f.Terms = append(f.Terms, t)
	return t
}

func (f *Formula) term(x Operand) *Term {
	switch x := x.(type) {
	case int:
		return f.term(float64(x))
	case float64:
		return f.add(&Term{Op: Constant, Number: x})
	case *Term:
		if x.formula == f {
			return x
		}
	}
	panic(fmt.Sprintf("formula: an operand of type %T is neither a number nor a term of this formula", x))
}

func (t *Term) apply(op Op, operands ...Operand) *Term {
	result := &Term{Op: op}
	for _, x := range operands {
		result.Args = append(result.Args, t.formula.term(x))
	}
	return t.formula.add(result)
}

// Add returns t + x.
func (t *Term) Add(x Operand) *Term { return t.apply(Add, t, x) }

// Sub returns t - x.
func (t *Term) Sub(x Operand) *Term { return t.apply(Sub, t, x) }

// SubFrom returns x - t.
func (t *Term) SubFrom(x Operand) *Term { return t.apply(Sub, x, t) }

// Mul returns t x.
func (t *Term) Mul(x Operand) *Term { return t.apply(Mul, t, x) }

// Div returns t / x.
func (t *Term) Div(x Operand) *Term { return t.apply(Div, t, x) }

// Reciprocal returns 1 / t.
func (t *Term) Reciprocal() *Term { return t.apply(Div, 1, t) }

// AtMost returns the lesser of t and x, and keeps a NaN of t.
func (t *Term) AtMost(x Operand) *Term { return t.apply(Min, x, t) }

// AtLeast returns the greater of t and x, and keeps a NaN of t.
func (t *Term) AtLeast(x Operand) *Term { return t.apply(Max, x, t) }

// Below returns then where t < x, and otherwise elsewhere. An export weighs the two branches by 0 and 1, so both
// must be finite everywhere: clamp their arguments with AtMost or AtLeast, or export the formula Guarded.
func (t *Term) Below(x, then, otherwise Operand) *Term { return t.apply(Select, t, x, then, otherwise) }

// Above is Below for t > x.
func (t *Term) Above(x, then, otherwise Operand) *Term { return t.apply(Select, x, t, then, otherwise) }

// Abs returns |t|.
func (t *Term) Abs() *Term { return t.apply(Abs, t) }

// Sqrt returns the square root of t.
func (t *Term) Sqrt() *Term { return t.apply(Sqrt, t) }

// Exp returns exp(t).
func (t *Term) Exp() *Term { return t.apply(Exp, t) }

// Expm1 returns exp(t) - 1.
func (t *Term) Expm1() *Term { return t.apply(Expm1, t) }

// Log returns the natural logarithm of a positive t.
func (t *Term) Log() *Term { return t.apply(Log, t) }

// Log1pUnit returns log(1 + t) for t in [0, 1], where one short series is enough.
func (t *Term) Log1pUnit() *Term { return t.apply(Log1pUnit, t) }

// Tanh returns tanh(t).
func (t *Term) Tanh() *Term { return t.apply(Tanh, t) }

// Sin returns sin(t).
func (t *Term) Sin() *Term { return t.apply(Sin, t) }

// Cos returns cos(t).
func (t *Term) Cos() *Term { return t.apply(Cos, t) }

// Log1p returns log(1 + t).
func (t *Term) Log1p() *Term { return t.apply(Log1p, t) }

// Pow returns t to the power x.
func (t *Term) Pow(x Operand) *Term { return t.apply(Pow, t, x) }

// Constant returns a number as a term of the same formula as t.
func (t *Term) Constant(x float64) *Term { return t.formula.term(x) }

// Given returns the second input of t's formula, such as the target of a loss. The slope holds it fixed.
func (t *Term) Given() *Term { return t.apply(Given) }
