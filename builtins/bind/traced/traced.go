// Package traced turns an element-wise function of a script into a formula. It calls the function once, with a value
// that records what is done to it.
package traced

import (
	"errors"
	"fmt"
	"math"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"ersatz/builtins/bind"
	"ersatz/builtins/dialect"
	"ersatz/builtins/num/formula"
)

// maxTerms bounds a trace. It leaves room for constants, and for terms that turn out unused or repeated.
const maxTerms = 20 * formula.MaxSteps

var errCondition = errors.New("a traced number is neither true nor false: choose with where(condition, a, b), " +
	"and combine comparisons with & | ~")

// A trace is one call of a function.
type trace struct {
	input  *formula.Term
	tested bool // a builtin such as bool asked for a number's truth, which has no way to fail
}

// Function traces the function that is the named argument, and returns its result.
func Function(c *bind.Call, name string) *formula.Term {
	t := newTrace()
	return t.run(c, name, t.number(t.input))
}

// FunctionOfTwo is Function with a second parameter, which is the formula's Given.
func FunctionOfTwo(c *bind.Call, name string) *formula.Term {
	t := newTrace()
	return t.run(c, name, t.number(t.input), t.number(t.input.Given()))
}

func newTrace() *trace {
	return &trace{input: formula.Trace(func(z *formula.Term) (_, _ *formula.Term) { return z, nil }).Value}
}

func (t *trace) run(c *bind.Call, name string, args ...starlark.Value) *formula.Term {
	result, err := starlark.Call(c.Thread(), c.Callable(name), args, nil)
	if inner, ok := errors.AsType[*starlark.EvalError](err); ok {
		inner.Msg += fmt.Sprintf(" (%s is traced: it is called once, with a stand-in for any one number, "+
			"and must work element by element)", name)
	}
	bind.Check(err)
	if t.tested {
		bind.Failf("%s: %w", name, errCondition)
	}
	n, ok := result.(number)
	if !ok {
		bind.Failf("%s must return a number that depends on its argument, got %s", name, bind.Describe(result))
	}
	return t.term(n)
}

// term returns a traced or a plain number as a term.
func (t *trace) term(v starlark.Value) *formula.Term {
	if n, ok := v.(number); ok {
		if n.trace != t {
			bind.Failf("a traced number was kept from an earlier call")
		}
		return n.term
	}
	_, x, ok := bind.AsScalar(v)
	if !ok || math.IsNaN(x) || math.IsInf(x, 0) {
		bind.Failf("a traced number combines only with single finite numbers, not %s", bind.Describe(v))
	}
	return t.input.Constant(x)
}

func (t *trace) number(term *formula.Term) number {
	if term.Index > maxTerms {
		bind.Failf("the function is too long to trace: a formula may have at most %d steps", formula.MaxSteps)
	}
	return number{trace: t, term: term}
}

func (t *trace) mask(term *formula.Term) number {
	n := t.number(term)
	n.isMask = true
	return n
}

// A number is what a traced function computes with.
type number struct {
	dialect.Opaque
	trace  *trace
	term   *formula.Term
	isMask bool // it is 1 where a comparison holds, and 0 elsewhere
}

var (
	_ starlark.HasBinary  = number{}
	_ starlark.HasUnary   = number{}
	_ dialect.Operand     = number{}
	_ dialect.Conditional = number{}
)

func (number) String() string { return "<traced number>" }

func (number) Type() string { return "traced number" }

func (number) Condition() (bool, error) { return false, errCondition }

func (n number) Truth() starlark.Bool {
	n.trace.tested = true
	return true
}

func (n number) Unary(op syntax.Token) (v starlark.Value, err error) {
	defer bind.Catch(&err)
	switch {
	case op == syntax.MINUS:
		return n.trace.number(n.term.Mul(-1)), nil
	case op == syntax.PLUS:
		return n, nil
	case !n.isMask:
		return nil, errors.New("~ negates a mask; put the comparison in parentheses: ~(x > 0)")
	}
	return n.trace.mask(n.term.SubFrom(1)), nil
}

func (n number) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	return n.Operate(nil, op.String(), other, side)
}

func (n number) Operate(
	_ *starlark.Thread, operator string, other starlark.Value, side starlark.Side,
) (v starlark.Value, err error) {
	defer bind.Catch(&err)
	if other.Type() == "operand" { // the dialect's wrapper, as in x **= 2, which applies the operator itself
		return nil, nil
	}
	a, b := n.term, n.trace.term(other)
	if side == starlark.Right {
		a, b = b, a
	}
	if f := arithmetic[operator]; f != nil {
		return n.trace.number(f(a, b)), nil
	}
	if f := comparisons[operator]; f != nil {
		return n.trace.mask(f(a, b)), nil
	}
	if f := connectives[operator]; f != nil {
		if m, ok := other.(number); ok && m.isMask && n.isMask {
			return n.trace.mask(f(a, b)), nil
		}
		return nil, fmt.Errorf("%s combines masks; put each comparison in parentheses: (x > 0) %[1]s (x < 1)", operator)
	}
	if operator == "^" {
		return nil, dialect.ErrCaret
	}
	return nil, fmt.Errorf("the operator %s cannot be traced", operator)
}
