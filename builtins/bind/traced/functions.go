package traced

import (
	"maps"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/formula"
)

type term = *formula.Term

var arithmetic = map[string]func(a, b term) term{
	"+":  func(a, b term) term { return a.Add(b) },
	"-":  func(a, b term) term { return a.Sub(b) },
	"*":  func(a, b term) term { return a.Mul(b) },
	"/":  func(a, b term) term { return a.Div(b) },
	"**": power,
}

var comparisons = map[string]func(a, b term) term{
	"<":  func(a, b term) term { return a.Below(b, 1, 0) },
	">":  func(a, b term) term { return a.Above(b, 1, 0) },
	"<=": func(a, b term) term { return a.Above(b, 0, 1) },
	">=": func(a, b term) term { return a.Below(b, 0, 1) },
	"==": func(a, b term) term { return a.Sub(b).Abs().Above(0, 0, 1) },
	"!=": func(a, b term) term { return a.Sub(b).Abs().Above(0, 1, 0) },
}

var connectives = map[string]func(a, b term) term{
	"&": func(a, b term) term { return a.Mul(b) },
	"|": func(a, b term) term { return a.AtLeast(b) },
}

// ofOne has the builtins of one argument that can be traced.
var ofOne = map[string]func(x term) term{
	"abs": term.Abs, "sqrt": term.Sqrt, "exp": term.Exp, "expm1": term.Expm1, "log": term.Log, "log1p": term.Log1p,
	"sin": term.Sin, "cos": term.Cos, "tanh": term.Tanh,

	"sign":    func(x term) term { return x.Below(0, -1, x.Above(0, 1, 0)) },
	"square":  func(x term) term { return x.Mul(x) },
	"cbrt":    odd(func(x term) term { return x.Pow(1.0 / 3) }),
	"log2":    func(x term) term { return x.Log().Mul(math.Log2E) },
	"log10":   func(x term) term { return x.Log().Mul(math.Log10E) },
	"tan":     func(x term) term { return x.Sin().Div(x.Cos()) },
	"sinh":    func(x term) term { return x.Expm1().Sub(x.Mul(-1).Expm1()).Mul(0.5) },
	"cosh":    func(x term) term { return x.Exp().Add(x.Mul(-1).Exp()).Mul(0.5) },
	"arccosh": func(x term) term { return x.Add(x.Sub(1).Mul(x.Add(1)).Sqrt()).Log() },
	"arctanh": func(x term) term { return x.Log1p().Sub(x.Mul(-1).Log1p()).Mul(0.5) },
	"arcsinh": odd(func(x term) term {
		square := x.Mul(x)
		return x.Add(square.Div(square.Add(1).Sqrt().Add(1))).Log1p()
	}),
}

// ofSeveral has the other builtins that can be traced.
var ofSeveral = map[string]func(t *trace, args []starlark.Value) term{
	"minimum": func(t *trace, args []starlark.Value) term { return t.term(args[0]).AtMost(t.term(args[1])) },
	"maximum": func(t *trace, args []starlark.Value) term { return t.term(args[0]).AtLeast(t.term(args[1])) },
	"pow":     func(t *trace, args []starlark.Value) term { return power(t.term(args[0]), t.term(args[1])) },
	"hypot":   hypot,
	"clip":    clip,
	"where":   where,
}

// odd extends a function from x >= 0 by f(-x) = -f(x).
func odd(f func(x term) term) func(x term) term {
	return func(x term) term {
		sign := x.Below(0, -1, 1)
		return f(x.Mul(sign)).Mul(sign)
	}
}

// maxWholeExponent is the largest that goes by multiplication. Beyond it the general power is as quick.
const maxWholeExponent = 64

func power(base, exponent term) term {
	p := exponent.Number
	switch {
	case exponent.Op != formula.Constant:
		return base.Pow(exponent)
	case p == 0.5:
		return base.Sqrt()
	case p != math.Trunc(p) || math.Abs(p) > maxWholeExponent:
		return base.Pow(exponent)
	case p == 0:
		return base.Below(0, 1, 1) // a step that depends on x, as each of a formula must
	case p < 0:
		return wholePower(base, int(-p)).Reciprocal()
	}
	return wholePower(base, int(p))
}

func wholePower(base term, p int) term {
	if p == 1 {
		return base
	}
	if p%2 == 1 {
		return wholePower(base, p-1).Mul(base)
	}
	root := wholePower(base, p/2)
	return root.Mul(root)
}

func hypot(t *trace, args []starlark.Value) term {
	square := func(v starlark.Value) term {
		x := t.term(v)
		if x.Op == formula.Constant {
			return x.Constant(x.Number * x.Number)
		}
		return x.Mul(x)
	}
	return square(args[0]).Add(square(args[1])).Sqrt()
}

// clip has the slope of its argument at the ends of the range too, like PyTorch's.
func clip(t *trace, args []starlark.Value) term {
	x := t.term(args[0])
	if low := args[1]; low != starlark.None && low != starlark.Float(math.Inf(-1)) {
		x = choose(x, t.term(low), t.term(low), x)
	}
	if high := args[2]; high != starlark.None && high != starlark.Float(math.Inf(1)) {
		x = choose(t.term(high), x, t.term(high), x)
	}
	return x
}

func where(t *trace, args []starlark.Value) term {
	condition, then, otherwise := t.term(args[0]), t.term(args[1]), t.term(args[2])
	if condition.Op == formula.Constant {
		return choose(condition.Constant(0), condition.Constant(math.Abs(condition.Number)), then, otherwise)
	}
	if condition.Op == formula.Select { // a plain comparison makes the choice itself, with no mask
		a, b, below, above := condition.Args[0], condition.Args[1], condition.Args[2], condition.Args[3]
		if below.Op == formula.Constant && above.Op == formula.Constant {
			branches := map[bool]term{true: then, false: otherwise}
			return a.Below(b, branches[below.Number != 0], branches[above.Number != 0])
		}
	}
	return condition.Abs().Above(0, then, otherwise)
}

// choose returns then where a < b, and otherwise elsewhere. Between constants it decides at once.
func choose(a, b, then, otherwise term) term {
	switch {
	case a.Op != formula.Constant || b.Op != formula.Constant:
		return a.Below(b, then, otherwise)
	case a.Number < b.Number:
		return then
	}
	return otherwise
}

// Extend makes an element-wise builtin take traced numbers, or say that it cannot.
func Extend(def *bind.Def) {
	name := def.Name()
	params := strings.Split(strings.TrimSuffix(def.Sig[len(name)+1:], ")"), ", ")
	for i, param := range params {
		params[i], _, _ = strings.Cut(param, "=")
	}
	plain := def.Fn
	def.Fn = func(c *bind.Call) (any, error) {
		for _, param := range params {
			if n, ok := c.Value(param).(number); ok {
				return n.trace.call(c, name, params), nil
			}
		}
		return plain(c)
	}
}

func (t *trace) call(c *bind.Call, name string, params []string) starlark.Value {
	args := make([]starlark.Value, len(params))
	for i, param := range params {
		args[i] = c.Value(param)
	}
	var result term
	switch {
	case ofOne[name] != nil:
		result = ofOne[name](t.term(args[0]))
	case ofSeveral[name] != nil:
		result = ofSeveral[name](t, args)
	default:
		names := slices.AppendSeq(slices.Collect(maps.Keys(ofOne)), maps.Keys(ofSeveral))
		slices.Sort(names)
		bind.Failf("it cannot be traced; these can: %s", strings.Join(names, ", "))
	}
	if result.Op == formula.Constant {
		return starlark.Float(result.Number)
	}
	return t.number(result)
}
