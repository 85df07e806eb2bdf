package dialect

import (
	"errors"
	"fmt"
	"math"
	"math/big"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"ersatz/builtins/num/accurate"
)

// An Operand is a value with its own **, @ and element-wise comparisons. It returns nil to decline.
type Operand interface {
	Operate(thread *starlark.Thread, operator string, other starlark.Value, side starlark.Side) (starlark.Value, error)
}

// A Conditional is a value that may refuse to be used as a condition.
type Conditional interface {
	Condition() (bool, error)
}

// An Opaque gives a value the methods that every Starlark value needs, but for String and Type.
type Opaque struct{}

// Freeze implements starlark.Value.
func (Opaque) Freeze() {}

// Truth implements starlark.Value.
func (Opaque) Truth() starlark.Bool { return true }

// Hash implements starlark.Value.
func (Opaque) Hash() (uint32, error) {
	return 0, errors.New("unhashable: only numbers, strings and tuples of them can be keys")
}

// A Slice is the index start:stop:step, with None for each part that is left out.
type Slice struct {
	Opaque
	Parts [3]starlark.Value
}

func (s Slice) String() string { return fmt.Sprintf("%v:%v:%v", s.Parts[0], s.Parts[1], s.Parts[2]) }

// Type implements starlark.Value.
func (Slice) Type() string { return "slice" }

// Ellipsis is the index "...".
type Ellipsis struct{ Opaque }

func (Ellipsis) String() string { return "..." }

// Type implements starlark.Value.
func (Ellipsis) Type() string { return "ellipsis" }

type operator func(x, y starlark.Value) (starlark.Value, error)

// operators are those that become calls, with what they do where neither side is an Operand.
var operators = map[string]operator{
	"**": Power, "%": percent, "^": caret,
	"@": func(x, y starlark.Value) (starlark.Value, error) {
		return nil, fmt.Errorf("@ multiplies arrays, not %s and %s", x.Type(), y.Type())
	},
	"==": comparison(syntax.EQL), "!=": comparison(syntax.NEQ), "<": comparison(syntax.LT),
	"<=": comparison(syntax.LE), ">": comparison(syntax.GT), ">=": comparison(syntax.GE),
}

// Operate applies one of the operators that the dialect adds or changes.
func Operate(thread *starlark.Thread, name string, x, y starlark.Value) (starlark.Value, error) {
	return operators[name].apply(thread, name, x, y)
}

func (plain operator) apply(thread *starlark.Thread, name string, x, y starlark.Value) (starlark.Value, error) {
	if operand, ok := x.(Operand); ok {
		if z, err := operand.Operate(thread, name, y, starlark.Left); z != nil || err != nil {
			return z, err
		}
	}
	if operand, ok := y.(Operand); ok {
		if z, err := operand.Operate(thread, name, x, starlark.Right); z != nil || err != nil {
			return z, err
		}
	}
	return plain(x, y)
}

func isNumber(x starlark.Value) bool {
	switch x.(type) {
	case starlark.Int, starlark.Float:
		return true
	}
	return false
}

func isNaN(x starlark.Value) bool {
	f, ok := x.(starlark.Float)
	return ok && math.IsNaN(float64(f))
}

// comparison is Starlark's, except that NaN is unordered and equals nothing.
func comparison(op syntax.Token) operator {
	return func(x, y starlark.Value) (starlark.Value, error) {
		if isNaN(x) && isNumber(y) || isNaN(y) && isNumber(x) {
			return starlark.Bool(op == syntax.NEQ), nil
		}
		result, err := starlark.Compare(op, x, y)
		return starlark.Bool(result), err
	}
}

// ErrCaret is the error for ^ between numbers.
var ErrCaret = errors.New("^ is not a power: write x ** y (or xor(x, y) for bits)")

func caret(x, y starlark.Value) (starlark.Value, error) {
	if isNumber(x) && isNumber(y) {
		return nil, ErrCaret
	}
	return starlark.Binary(syntax.CIRCUMFLEX, x, y)
}

// maxPowerBits is the size of the largest whole power.
const maxPowerBits = 1 << 20

// Power returns x ** y for numbers. As in Python, it is exact for whole numbers unless y is negative.
func Power(x, y starlark.Value) (starlark.Value, error) {
	if !isNumber(x) || !isNumber(y) {
		return nil, fmt.Errorf("unknown binary op: %s ** %s", x.Type(), y.Type())
	}
	base, _ := starlark.AsFloat(x)
	exponent, _ := starlark.AsFloat(y)
	i, wholeBase := x.(starlark.Int)
	j, wholeExponent := y.(starlark.Int)
	switch {
	case base == 0 && exponent < 0:
		return nil, errors.New("zero cannot be raised to a negative power")
	case !wholeBase || !wholeExponent || exponent < 0:
		return starlark.Float(accurate.Pow(base, exponent)), nil
	case float64(i.BigInt().BitLen()-1)*exponent > maxPowerBits:
		return nil, fmt.Errorf("the power has more than %d bits; use a float", maxPowerBits)
	}
	return starlark.MakeBigInt(new(big.Int).Exp(i.BigInt(), j.BigInt(), nil)), nil
}

// A deferred is the right side of an augmented assignment, which applies its operator when multiplied.
type deferred struct {
	Opaque
	apply func(x starlark.Value) (starlark.Value, error)
}

func (deferred) String() string { return "operand" }
func (deferred) Type() string   { return "operand" }

func (d deferred) Binary(_ syntax.Token, x starlark.Value, _ starlark.Side) (starlark.Value, error) {
	return d.apply(x)
}

// checkCondition lets a value through unless it refuses to be a condition.
func checkCondition(v starlark.Value) (starlark.Value, error) {
	if c, ok := v.(Conditional); ok {
		_, err := c.Condition()
		return v, err
	}
	return v, nil
}

const helperPrefix = "$"

// helpers returns what rewritten code calls.
func helpers() starlark.StringDict {
	dict := starlark.StringDict{helperPrefix + "ellipsis": Ellipsis{}}
	add := func(name string, f helperFunc) {
		dict[helperPrefix+name] = newHelper(name, f)
	}
	for name, plain := range operators {
		add(name, func(thread *starlark.Thread, args starlark.Tuple) (starlark.Value, error) {
			return plain.apply(thread, name, args[0], args[1])
		})
	}
	for _, name := range []string{"**", "@", "%"} {
		add(name+"=", func(thread *starlark.Thread, args starlark.Tuple) (starlark.Value, error) {
			y := args[0]
			apply := func(x starlark.Value) (starlark.Value, error) { return Operate(thread, name, x, y) }
			return deferred{apply: apply}, nil
		})
	}
	for name, apply := range filters() {
		dict[helperPrefix+name] = &filter{apply: apply}
	}
	dict[helperPrefix+"condition"] = &filter{apply: checkCondition}
	add("slice", func(_ *starlark.Thread, args starlark.Tuple) (starlark.Value, error) {
		if len(args) > 3 {
			return nil, errors.New("a slice has at most three parts, start:stop:step")
		}
		s := Slice{Parts: [3]starlark.Value{starlark.None, starlark.None, starlark.None}}
		copy(s.Parts[:], args)
		return s, nil
	})
	add("format", func(_ *starlark.Thread, args starlark.Tuple) (starlark.Value, error) {
		return formatMethod(args[0]), nil
	})
	return dict
}

// A helperFunc is called by rewritten code, which passes no keyword arguments.
type helperFunc func(thread *starlark.Thread, args starlark.Tuple) (starlark.Value, error)

func newHelper(name string, f helperFunc) *starlark.Builtin {
	return starlark.NewBuiltin(name,
		func(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
			return f(t, args)
		})
}
