package builtins

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"ersatz/builtins/dialect"
	"ersatz/builtins/num/array"
)

// An arrayValue is an array with at least one axis, as scripts see it.
type arrayValue struct{ *array.Array }

var (
	_ starlark.HasSetKey  = arrayValue{}
	_ starlark.Sliceable  = arrayValue{}
	_ starlark.Sequence   = arrayValue{}
	_ starlark.Container  = arrayValue{}
	_ starlark.HasBinary  = arrayValue{}
	_ starlark.HasUnary   = arrayValue{}
	_ starlark.Comparable = arrayValue{}
	_ dialect.Operand     = arrayValue{}
	_ dialect.Conditional = arrayValue{}
)

func (a arrayValue) Type() string               { return "array" }
func (a arrayValue) Freeze()                    { a.Array.Freeze() }
func (a arrayValue) Hash() (uint32, error)      { return 0, errors.New("unhashable type: array") }
func (a arrayValue) Len() int                   { return a.Shape[0] }
func (a arrayValue) Index(i int) starlark.Value { return ToValue(a.Row(i)) }
func (a arrayValue) Iterate() starlark.Iterator { return &counter{n: a.Len(), item: a.Index} }

// Truth serves where Starlark's own builtins test a value. Conditions in scripts go through Condition.
func (a arrayValue) Truth() starlark.Bool {
	return starlark.Bool(a.Size() > 0 && !slices.Contains(a.Floats(), 0))
}

func (a arrayValue) Condition() (bool, error) {
	if a.Size() != 1 {
		return false, fmt.Errorf("an array of shape %s is neither true nor false: use any(a), all(a) or len(a) > 0, "+
			"combine masks with & | ~, and choose by element with where", array.ShapeString(a.Shape))
	}
	return a.Item() != 0, nil
}

func (a arrayValue) Has(v starlark.Value) (bool, error) {
	_, x, ok := asScalar(v)
	if !ok {
		return false, fmt.Errorf("an array holds numbers, not %s", describe(v))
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
func (a arrayValue) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, errors.New("arrays have no order; maximum and minimum work element by element")
	}
	b := other.(arrayValue)
	return (slices.Equal(a.Shape, b.Shape) && slices.Equal(a.Floats(), b.Floats())) == (op == syntax.EQL), nil
}

func (a arrayValue) Slice(start, end, step int) starlark.Value {
	count := max(0, (end-start+step-step/max(step, -step))/step)
	return arrayValue{a.Take(0, start, count, step)}
}

func toIndices(key starlark.Value) []array.Index {
	keys, several := key.(starlark.Tuple)
	if !several {
		keys = starlark.Tuple{key}
	}
	indices := make([]array.Index, len(keys))
	for i, key := range keys {
		switch key := key.(type) {
		case starlark.Int, starlark.Float:
			indices[i] = toInt("an index", key)
		case starlark.NoneType:
			indices[i] = array.NewAxis{}
		case dialect.Ellipsis:
			indices[i] = array.Ellipsis{}
		case dialect.Slice:
			indices[i] = toSlice(key)
		case starlark.Bool:
			wrongType("an index", "a whole number, a slice or an array", key)
		default:
			indices[i] = toArray("an index", key)
		}
	}
	return indices
}

func toSlice(s dialect.Slice) array.Slice {
	var parts [3]*int
	for i, part := range s.Parts {
		if part != starlark.None {
			parts[i] = new(toInt("a part of a slice", part))
		}
	}
	if parts[2] == nil {
		parts[2] = new(1)
	}
	return array.Slice{Start: parts[0], Stop: parts[1], Step: *parts[2]}
}

func (a arrayValue) Get(key starlark.Value) (v starlark.Value, found bool, err error) {
	defer catch(&err)
	if _, ok := key.(starlark.Int); ok { // by far the commonest in loops
		if i := toInt("an index", key); i >= 0 && i < a.Len() {
			return a.Index(i), true, nil
		}
	}
	return ToValue(must(a.Array.Get(toIndices(key)...))), true, nil
}

func (a arrayValue) SetKey(key, value starlark.Value) (err error) {
	defer catch(&err)
	values := toArray("the value", value)
	checkWholes(a.DType, value)
	return a.Set(values, toIndices(key)...)
}

var arrayOperators = map[string]*array.Op{
	"+": array.Add, "-": array.Subtract, "*": array.Multiply, "/": array.Divide, "//": array.FloorDivide, "%": array.Modulo,
	"==": array.Equal, "!=": array.NotEqual, "<": array.Less, "<=": array.LessEqual, ">": array.Greater, ">=": array.GreaterEqual,
	"&": array.And, "|": array.Or, "^": array.Xor,
}

func (a arrayValue) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	return a.Operate(nil, op.String(), other, side)
}

// Operate needs its thread only for @.
func (a arrayValue) Operate(thread *starlark.Thread, operator string, other starlark.Value, side starlark.Side) (v starlark.Value, err error) {
	defer catch(&err)
	op := arrayOperators[operator]
	if !arrayLike(other) || op == nil && operator != "**" && operator != "@" {
		return nil, nil
	}
	x, y := a.Array, toArray("the operand", other)
	if side == starlark.Right {
		x, y = y, x
	}
	var out *array.Array
	switch masks := x.DType == array.Bool && y.DType == array.Bool; {
	case operator == "**":
		out = must(array.Power(x, y))
	case operator == "@":
		return wholeOr(array.Dot(taskOf(thread).ctx, x, y))
	case operator == "^" && !masks:
		return nil, dialect.ErrCaret
	case (operator == "&" || operator == "|") && !masks:
		return nil, fmt.Errorf("%s combines masks; put each comparison in parentheses: (a > 0) %[1]s (a < 1)", operator)
	default:
		out = must(op.Apply(x, y))
	}
	checkWholes(out.DType, other)
	if out.DType == array.Bool {
		checkNotAmong(a.Array, other)
	}
	return ToValue(out), nil
}

func (a arrayValue) Unary(op syntax.Token) (v starlark.Value, err error) {
	defer catch(&err)
	switch {
	case op == syntax.MINUS:
		return ToValue(must(array.Negate.Apply(a.Array))), nil
	case op == syntax.PLUS:
		return arrayValue{a.Copy()}, nil
	case a.DType != array.Bool:
		return nil, errors.New("~ negates a mask; put the comparison in parentheses: ~(a > 0)")
	}
	return ToValue(must(array.Not.Apply(a.Array))), nil
}

// arrayType documents arrays, and holds their attributes and the methods that are not also functions.
var arrayType *Type

// arrayMethods finds every method of arrays by name.
var arrayMethods = sync.OnceValue(func() map[string]*Def {
	methods := map[string]*Def{}
	for _, m := range standard {
		for i := range m.Defs {
			if m.Defs[i].Method {
				methods[m.Defs[i].Name()] = &m.Defs[i]
			}
		}
	}
	for i := range arrayType.Methods {
		methods[arrayType.Methods[i].Name()] = &arrayType.Methods[i]
	}
	return methods
})

func (a arrayValue) Attr(name string) (starlark.Value, error) {
	for _, attribute := range arrayType.Attrs {
		if attribute.Name == name {
			return ToValue(attribute.get(a)), nil
		}
	}
	if d := arrayMethods()[name]; d != nil {
		return &builtin{def: d, name: name, receiver: a}, nil
	}
	return nil, noAttr("an array", name, a.AttrNames())
}

func (a arrayValue) AttrNames() []string {
	names := slices.Collect(maps.Keys(arrayMethods()))
	for _, attribute := range arrayType.Attrs {
		names = append(names, attribute.Name)
	}
	slices.Sort(names)
	return names
}
