package builtins

import (
	"fmt"
	"reflect"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/dialect"
	"ersatz/builtins/num/array"
	"ersatz/builtins/table"
)

// ToValue converts what a builtin returns. A []float64 becomes an array, another slice a list, and a value
// of a declared Type an object. It panics on anything else.
func ToValue(x any) starlark.Value {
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
		return arrayValue{array.Vector(x)}
	case *array.Array:
		if x.Axes() == 0 {
			return scalar(x.DType, x.Item())
		}
		return arrayValue{x}
	case []table.Field:
		dict := starlark.NewDict(len(x))
		for _, f := range x {
			check(dict.SetKey(starlark.String(f.Name), ToValue(f.Cell)))
		}
		return dict
	}
	v := reflect.ValueOf(x)
	if t := typesByGo[v.Type()]; t != nil {
		return t.wrap(x)
	}
	switch v.Kind() {
	case reflect.String:
		return starlark.String(v.String())
	case reflect.Slice:
		list := make([]starlark.Value, v.Len())
		for i := range list {
			list[i] = ToValue(v.Index(i).Interface())
		}
		return starlark.NewList(list)
	}
	panic(fmt.Sprintf("no Starlark value for %T", x))
}

// scalar returns an element as an ordinary Starlark value.
func scalar(t array.DType, x float64) starlark.Value {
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

// asScalar returns a number or a truth value as an element.
func asScalar(v starlark.Value) (t array.DType, x float64, ok bool) {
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

// arrayLike reports whether a value is of a kind that toArray takes.
func arrayLike(v starlark.Value) bool {
	switch v.(type) {
	case arrayValue, starlark.Float, starlark.Int, starlark.Bool, *starlark.List, starlark.Tuple:
		return true
	}
	return v.Type() == "range"
}

// toArray converts a number, nested lists or a table. Lists of whole numbers give double precision, so
// that storing a fraction in them later loses nothing.
func toArray(name string, v starlark.Value) *array.Array {
	if a, ok := v.(arrayValue); ok {
		return a.Array
	}
	if t, x, ok := asScalar(v); ok {
		return array.Scalar(t, x)
	}
	if t, ok := dataOf[*table.Table](v); ok {
		return must(t.Array())
	}
	if set, ok := dataOf[indexSet](v); ok {
		return set.array()
	}
	if !arrayLike(v) {
		wrongType(name, "an array, a list or a number", v)
	}
	var shape []int
	for first := v; len(shape) <= array.MaxAxes; {
		if a, ok := first.(arrayValue); ok {
			shape = append(shape, a.Shape...)
			break
		}
		list, ok := first.(starlark.Indexable)
		if !ok || !arrayLike(first) {
			break
		}
		if shape = append(shape, list.Len()); list.Len() == 0 {
			break
		}
		first = list.Index(0)
	}
	f := flattener{name: name, data: must(array.New(array.Double, shape...)).Floats()[:0]}
	f.add(v, shape)
	switch {
	case f.seen == 1<<array.Bool:
		return array.Of(array.Bool, f.data, shape...)
	case f.seen&(1<<array.Double) == 0 && f.seen&(1<<array.Single) != 0:
		return must(array.Of(array.Double, f.data, shape...).As(array.Single))
	}
	return array.Of(array.Double, f.data, shape...)
}

type flattener struct {
	name string
	data []float64
	seen uint // a bit for each element type
}

func (f *flattener) add(v starlark.Value, shape []int) {
	t, x, isScalar := asScalar(v)
	a, isArray := v.(arrayValue)
	list, _ := v.(starlark.Indexable)
	switch {
	case !arrayLike(v):
		failf("%s must hold only numbers, but has %s", f.name, describe(v))
	case isScalar && len(shape) == 0:
		f.data, f.seen = append(f.data, x), f.seen|1<<t
	case isArray && slices.Equal(a.Shape, shape):
		f.data, f.seen = append(f.data, a.Floats()...), f.seen|1<<a.DType
	case isScalar || isArray || len(shape) == 0 || list.Len() != shape[0]:
		failf("the rows of %s differ in length", f.name)
	default:
		for i := range list.Len() {
			f.add(list.Index(i), shape[1:])
		}
	}
}

// toCell converts a value for a table. What is not a number or a string becomes its text.
func toCell(v starlark.Value) any {
	switch v := v.(type) {
	case starlark.NoneType:
		return nil
	case starlark.Bool:
		return bool(v)
	case starlark.Float:
		return float64(v)
	case starlark.String:
		return string(v)
	case starlark.Int:
		if n, ok := v.Int64(); ok && max(n, -n) <= 1<<53 {
			return int(n)
		}
	case *builtin, *starlark.Function:
		return v.(starlark.Callable).Name()
	}
	return dialect.Repr(v)
}

// toItems returns the entries of a dict whose keys are strings.
func toItems(name string, v starlark.Value) (keys []string, values []starlark.Value) {
	dict, ok := v.(*starlark.Dict)
	if !ok {
		wrongType(name, "a dict", v)
	}
	for key, value := range dict.Entries() {
		keys, values = append(keys, toString("each key of "+name, key)), append(values, value)
	}
	return keys, values
}

// toRow converts a dict to a row of a table.
func toRow(name string, v starlark.Value) []table.Field {
	keys, values := toItems(name, v)
	row := make([]table.Field, len(keys))
	for i, key := range keys {
		row[i] = table.Field{Name: key, Cell: toCell(values[i])}
	}
	return row
}
