package bind

import (
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/dialect"
	"ersatz/builtins/num/array"
)

// ArrayMethods names, in order, the global functions that are also methods of arrays, with the array as their first
// argument. An array belongs to no session, so it knows only the names.
var ArrayMethods = []string{
	"all", "any", "argmax", "argmin", "argsort", "clip", "copy", "cumprod", "cumsum", "dot", "geomean", "max", "mean",
	"median", "min", "prod", "ravel", "reshape", "round", "std", "sum", "transpose", "var",
}

// ArrayType documents arrays, and holds their attributes and the methods that are not also functions.
var ArrayType = NewType("array", `Numbers on any number of axes, with numpy's broadcasting and indexing.

A slice such as X[:, 0] is a view that shares its elements; a mask or a list of positions gives a copy.
A single element, or a reduction of a whole array, is an ordinary number. Unlike in numpy, a += 1 makes a new
array; a[:] += 1 changes the old one. Single precision stays single beside numbers and becomes double beside
a double array. Most functions of an array are also its methods: a.sum(axis=0).`,
	ArrayValue.String, []Attr{
		NewAttr("shape", "The size of each axis.", func(a ArrayValue) any { return TupleOf(a.Shape) }),
		NewAttr("ndim", "The number of axes.", func(a ArrayValue) any { return a.Axes() }),
		NewAttr("size", "The number of elements.", func(a ArrayValue) any { return a.Size() }),
		NewAttr("dtype", `"double", "single", "int" or "bool".`, func(a ArrayValue) any { return a.DType.String() }),
		NewAttr("T", "The transpose, as a view.", func(a ArrayValue) any { return a.Transpose() }),
	},
	Def{
		Sig:     "tolist()",
		Doc:     "The elements as nested lists.",
		Example: `assert.eq(eye(2).tolist(), [[1, 0], [0, 1]])`,
		Fn:      func(c *Call) (any, error) { return NestedList(c.Receiver.(ArrayValue).Array), nil },
	},
	Def{
		Sig:     "astype(dtype)",
		Doc:     "A copy with another element type.",
		Example: `assert.eq(ones(2).astype("single").dtype, "single")`,
		Fn:      func(c *Call) (any, error) { return c.Receiver.(ArrayValue).As(DTypeArg(c, array.Double)) },
	},
	Def{
		Sig:     "flatten()",
		Doc:     "A copy on one axis.",
		Example: `assert.eq(eye(2).flatten(), [1, 0, 0, 1])`,
		Fn:      func(c *Call) (any, error) { return c.Receiver.(ArrayValue).Copy().Ravel(), nil },
	},
	Def{
		Sig:     "item()",
		Doc:     "The only element.",
		Example: `assert.eq(ones((1, 1)).item(), 1)`,
		Fn:      func(c *Call) (any, error) { return c.Receiver.(ArrayValue).Reshape() },
	},
)

// Attr implements starlark.HasAttrs.
func (a ArrayValue) Attr(name string) (starlark.Value, error) {
	for _, attribute := range ArrayType.Attrs {
		if attribute.Name == name {
			return ToValue(attribute.get(a)), nil
		}
	}
	if slices.Contains(ArrayMethods, name) {
		return &Builtin{name: name, receiver: a}, nil
	}
	for i := range ArrayType.Methods {
		if d := &ArrayType.Methods[i]; d.Name() == name {
			return &Builtin{def: d, name: name, receiver: a}, nil
		}
	}
	return nil, noAttr("an array", name, a.AttrNames())
}

// AttrNames implements starlark.HasAttrs.
func (a ArrayValue) AttrNames() []string {
	names := append((&Object{typ: ArrayType}).AttrNames(), ArrayMethods...)
	slices.Sort(names)
	return names
}

// TupleOf returns whole numbers as a tuple.
func TupleOf(sizes []int) starlark.Tuple {
	tuple := make(starlark.Tuple, len(sizes))
	for i, n := range sizes {
		tuple[i] = starlark.MakeInt(n)
	}
	return tuple
}

// NestedList returns the elements of an array as nested lists.
func NestedList(a *array.Array) starlark.Value {
	if a.Axes() == 0 {
		return ToValue(a)
	}
	if max(a.Size(), a.Shape[0]) > maxList {
		Failf("the array has shape %s, and a list may have at most %d elements", array.ShapeString(a.Shape), maxList)
	}
	list := make([]starlark.Value, a.Shape[0])
	if a.Axes() == 1 {
		for i, x := range a.Floats() {
			list[i] = Scalar(a.DType, x)
		}
		return starlark.NewList(list)
	}
	for i := range list {
		list[i] = NestedList(a.Row(i))
	}
	return starlark.NewList(list)
}

var dtypes = map[string]array.DType{
	"double":  array.Double,
	"float64": array.Double,
	"float":   array.Double,
	"single":  array.Single,
	"float32": array.Single,
	"int":     array.Int,
	"int64":   array.Int,
	"bool":    array.Bool,
}

// DTypeArg returns the argument "dtype", which may also be numpy's name or one of float, int and bool.
func DTypeArg(c *Call, otherwise array.DType) array.DType {
	v := c.Value("dtype")
	if v == starlark.None {
		return otherwise
	}
	name := dialect.Text(v)
	if f, ok := v.(starlark.Callable); ok {
		name = f.Name()
	}
	t, ok := dtypes[name]
	if !ok {
		WrongType("dtype", `"double", "single", "int" or "bool"`, v)
	}
	return t
}
