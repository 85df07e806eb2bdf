package bind

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"ersatz/builtins/dialect"
	"ersatz/builtins/num/array"
)

// An ArrayValue is an array with at least one axis, as scripts see it.
type ArrayValue struct{ *array.Array }

var (
	_ starlark.HasSetKey  = ArrayValue{}
	_ starlark.Sliceable  = ArrayValue{}
	_ starlark.Sequence   = ArrayValue{}
	_ starlark.Container  = ArrayValue{}
	_ starlark.HasBinary  = ArrayValue{}
	_ starlark.HasUnary   = ArrayValue{}
	_ starlark.Comparable = ArrayValue{}
	_ dialect.Operand     = ArrayValue{}
	_ dialect.Conditional = ArrayValue{}
)

func (a ArrayValue) Type() string { return "array" }

func (a ArrayValue) Freeze() { a.Array.Freeze() }

func (a ArrayValue) Hash() (uint32, error) { return 0, errors.New("unhashable type: array") }

func (a ArrayValue) Len() int { return a.Shape[0] }

func (a ArrayValue) Index(i int) starlark.Value { return ToValue(a.Row(i)) }

func (a ArrayValue) Iterate() starlark.Iterator { return &counter{n: a.Len(), item: a.Index} }

// Truth serves where Starlark's own builtins test a value. Conditions in scripts go through Condition.
func (a ArrayValue) Truth() starlark.Bool {
	return starlark.Bool(a.Size() > 0 && !slices.Contains(a.Floats(), 0))
}

func (a ArrayValue) Condition() (bool, error) {
	if a.Size() != 1 {
		return false, fmt.Errorf("an array of shape %s is neither true nor false: use any(a), all(a) or len(a) > 0, "+
			"combine masks with & | ~, and choose by element with where", array.ShapeString(a.Shape))
	}
	return a.Item() != 0, nil
}

func (a ArrayValue) Has(v starlark.Value) (bool, error) {
	_, x, ok := AsScalar(v)
	if !ok {
		return false, fmt.Errorf("an array holds numbers, not %s", Describe(v))
	}
	if a.DType == array.Int && roundsInArray(v) {
		return false, nil
	}
	if a.DType == array.Single {
		x = float64(float32(x))
	}
	return slices.Contains(a.Floats(), x), nil
}

// CompareSameType serves arrays inside lists and dicts. Operators on arrays go through Operate.
func (a ArrayValue) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, errors.New("arrays have no order; maximum and minimum work element by element")
	}
	b := other.(ArrayValue)
	return (slices.Equal(a.Shape, b.Shape) && slices.Equal(a.Floats(), b.Floats())) == (op == syntax.EQL), nil
}

func (a ArrayValue) Slice(start, end, step int) starlark.Value {
	count := max(0, (end-start+step-step/max(step, -step))/step)
	return ArrayValue{a.Take(0, start, count, step)}
}

// ToIndices converts what stands between the brackets after an array.
func ToIndices(key starlark.Value) []array.Index {
	keys, several := key.(starlark.Tuple)
	if !several {
		keys = starlark.Tuple{key}
	}
	indices := make([]array.Index, len(keys))
	for i, key := range keys {
		switch key := key.(type) {
		case starlark.Int, starlark.Float:
			indices[i] = ToInt("an index", key)
		case starlark.NoneType:
			indices[i] = array.NewAxis{}
		case dialect.Ellipsis:
			indices[i] = array.Ellipsis{}
		case dialect.Slice:
			indices[i] = toSlice(key)
		case starlark.Bool:
			WrongType("an index", "a whole number, a slice or an array", key)
		default:
			indices[i] = ToArray("an index", key)
		}
	}
	return indices
}

func toSlice(s dialect.Slice) array.Slice {
	var parts [3]*int
	for i, part := range s.Parts {
		if part != starlark.None {
			parts[i] = new(ToInt("a part of a slice", part))
		}
	}
	if parts[2] == nil {
		parts[2] = new(1)
	}
	return array.Slice{Start: parts[0], Stop: parts[1], Step: *parts[2]}
}

func (a ArrayValue) Get(key starlark.Value) (v starlark.Value, found bool, err error) {
	defer Catch(&err)
	if _, ok := key.(starlark.Int); ok { // by far the commonest in loops
		if i := ToInt("an index", key); i >= 0 && i < a.Len() {
			return a.Index(i), true, nil
		}
	}
	return ToValue(Must(a.Array.Get(ToIndices(key)...))), true, nil
}

func (a ArrayValue) SetKey(key, value starlark.Value) (err error) {
	defer Catch(&err)
	values := ToArray("the value", value)
	CheckWholes(a.DType, value)
	return a.Set(values, ToIndices(key)...)
}

// ArrayOperators are the operators that work element by element.
var ArrayOperators = map[string]*array.Op{
	"+":  array.Add,
	"-":  array.Subtract,
	"*":  array.Multiply,
	"/":  array.Divide,
	"//": array.FloorDivide,
	"%":  array.Modulo,
	"==": array.Equal,
	"!=": array.NotEqual,
	"<":  array.Less,
	"<=": array.LessEqual,
	">":  array.Greater,
	">=": array.GreaterEqual,
	"&":  array.And,
	"|":  array.Or,
	"^":  array.Xor,
}

func (a ArrayValue) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	return a.Operate(nil, op.String(), other, side)
}

// Operate needs its thread only for @.
func (a ArrayValue) Operate(
	thread *starlark.Thread, operator string, other starlark.Value, side starlark.Side,
) (v starlark.Value, err error) {
	defer Catch(&err)
	op := ArrayOperators[operator]
	if !ArrayLike(other) || op == nil && operator != "**" && operator != "@" {
		return nil, nil
	}
	x := a.Array
	y := ToArray("the operand", other)
	if side == starlark.Right {
		x, y = y, x
	}
	var out *array.Array
	switch masks := x.DType == array.Bool && y.DType == array.Bool; {
	case operator == "**":
		out = Must(array.Power(x, y))
	case operator == "@":
		return WholeOr(array.Dot(taskOf(thread).ctx, x, y))
	case operator == "^" && !masks:
		return nil, dialect.ErrCaret
	case (operator == "&" || operator == "|") && !masks:
		return nil, fmt.Errorf("%s combines masks; put each comparison in parentheses: (a > 0) %[1]s (a < 1)", operator)
	default:
		out = Must(op.Apply(x, y))
	}
	CheckWholes(out.DType, other)
	if out.DType == array.Bool {
		CheckNotAmong(a.Array, other)
	}
	return ToValue(out), nil
}

func (a ArrayValue) Unary(op syntax.Token) (v starlark.Value, err error) {
	defer Catch(&err)
	switch {
	case op == syntax.MINUS:
		return ToValue(Must(array.Negate.Apply(a.Array))), nil
	case op == syntax.PLUS:
		return ArrayValue{a.Copy()}, nil
	case a.DType != array.Bool:
		return nil, errors.New("~ negates a mask; put the comparison in parentheses: ~(a > 0)")
	}
	return ToValue(Must(array.Not.Apply(a.Array))), nil
}
