package bind

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/num/array"
	"ersatz/builtins/table"
)

// ToValue converts plain Go values: a []float64 becomes an array, and another slice a list. It panics on anything
// else, such as a value of a Type, which only a Session knows.
func ToValue(x any) starlark.Value { return convert(x, nil) }

// ToValue converts what a builtin returns: a plain value, or one of a Type that some module declares.
func (in *Session) ToValue(x any) starlark.Value { return convert(x, in) }

func convert(x any, in *Session) starlark.Value {
	switch x := x.(type) {
	case nil:
		return starlark.None
	case starlark.Value:
		return x
	case int:
		return starlark.MakeInt(x)
	case float64:
		return starlark.Float(x)
	case bool:
		return starlark.Bool(x)
	case []float64:
		return ArrayValue{array.Vector(x)}
	case *array.Array:
		if x.Axes() == 0 {
			return Scalar(x.DType, x.Item())
		}
		return ArrayValue{x}
	case []table.Field:
		dict := starlark.NewDict(len(x))
		for _, f := range x {
			Check(dict.SetKey(starlark.String(f.Name), ToValue(f.Cell)))
		}
		return dict
	}
	v := reflect.ValueOf(x)
	if in != nil && in.types[v.Type()] != nil {
		return in.wrap(in.types[v.Type()], x)
	}
	switch v.Kind() {
	case reflect.String:
		return starlark.String(v.String())
	case reflect.Slice:
		list := make([]starlark.Value, v.Len())
		for i := range list {
			list[i] = convert(v.Index(i).Interface(), in)
		}
		return starlark.NewList(list)
	}
	panic(fmt.Sprintf("no Starlark value for %T", x))
}

// Scalar returns an element as an ordinary Starlark value.
func Scalar(t array.DType, x float64) starlark.Value {
	if t == array.Bool {
		return starlark.Bool(x != 0)
	}
	if t == array.Int {
		if whole, err := starlark.NumberToInt(starlark.Float(x)); err == nil {
			return whole
		}
	}
	return starlark.Float(x)
}

// AsScalar returns a number or a truth value as an element.
func AsScalar(v starlark.Value) (t array.DType, x float64, ok bool) {
	switch v := v.(type) {
	case starlark.Float:
		return array.Double, float64(v), true
	case starlark.Int:
		return array.Int, float64(v.Float()), true
	case starlark.Bool:
		if v {
			x = 1
		}
		return array.Bool, x, true
	}
	return 0, 0, false
}

// ArrayLike reports whether a value is of a kind that ToArray takes.
func ArrayLike(v starlark.Value) bool {
	switch v.(type) {
	case ArrayValue, starlark.Float, starlark.Int, starlark.Bool, *starlark.List, starlark.Tuple:
		return true
	}
	return v.Type() == "range"
}

// ToArray converts a number, nested lists, or an object whose Go value has an Array method, such as a table.
// Lists of whole numbers give double precision, so that storing a fraction in them later loses nothing.
func ToArray(name string, v starlark.Value) *array.Array {
	if a, ok := v.(ArrayValue); ok {
		return a.Array
	}
	if t, x, ok := AsScalar(v); ok {
		return array.Scalar(t, x)
	}
	if data, ok := DataOf[interface{ Array() (*array.Array, error) }](v); ok {
		return Must(data.Array())
	}
	if !ArrayLike(v) {
		WrongType(name, "an array, a list or a number", v)
	}
	var shape []int
	for first := v; len(shape) <= array.MaxAxes; {
		if a, ok := first.(ArrayValue); ok {
			shape = append(shape, a.Shape...)
			break
		}
		list, ok := first.(starlark.Indexable)
		if !ok || !ArrayLike(first) {
			break
		}
		shape = append(shape, list.Len())
		if list.Len() == 0 {
			break
		}
		first = list.Index(0)
	}
	f := flattener{name: name, data: Must(array.New(array.Double, shape...)).Floats()[:0]}
	f.add(v, shape)
	switch {
	case f.seen == 1<<array.Bool:
		return array.Of(array.Bool, f.data, shape...)
	case f.seen&(1<<array.Double) == 0 && f.seen&(1<<array.Single) != 0:
		return Must(array.Of(array.Double, f.data, shape...).As(array.Single))
	}
	return array.Of(array.Double, f.data, shape...)
}

type flattener struct {
	name string
	data []float64
	seen uint // a bit for each element type
}

func (f *flattener) add(v starlark.Value, shape []int) {
	t, x, isScalar := AsScalar(v)
	a, isArray := v.(ArrayValue)
	list, _ := v.(starlark.Indexable)
	switch {
	case !ArrayLike(v):
		Failf("%s must hold only numbers, but has %s", f.name, Describe(v))
	case isScalar && len(shape) == 0:
		f.data = append(f.data, x)
		f.seen = f.seen | 1<<t
	case isArray && slices.Equal(a.Shape, shape):
		f.data = append(f.data, a.Floats()...)
		f.seen = f.seen | 1<<a.DType
	case isScalar || isArray || len(shape) == 0 || list.Len() != shape[0]:
		Failf("the rows of %s differ in length", f.name)
	default:
		for i := range list.Len() {
			f.add(list.Index(i), shape[1:])
		}
	}
}

// ToItems returns the entries of a dict whose keys are strings.
func ToItems(name string, v starlark.Value) (keys []string, values []starlark.Value) {
	dict, ok := v.(*starlark.Dict)
	if !ok {
		WrongType(name, "a dict", v)
	}
	for key, value := range dict.Entries() {
		keys = append(keys, ToString("each key of "+name, key))
		values = append(values, value)
	}
	return keys, values
}

// OrNone returns a number, or nil for NaN.
func OrNone(x float64) any {
	if math.IsNaN(x) {
		return nil
	}
	return x
}
