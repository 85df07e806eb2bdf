package builtins

import (
	"reflect"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/dialect"
)

// A Type shows a Go type to scripts.
type Type struct {
	Name, Doc string
	Attrs     []Attr
	Methods   []Def

	goType  reflect.Type
	summary func(data any) string
	// A collection has these. Iterating over it gives each position's item.
	length func(data any) int
	item   func(data any, key starlark.Value) any
}

// An Attr is an attribute of a Type.
type Attr struct {
	Name, Doc string
	get       func(data any) any
}

var typesByGo = map[reflect.Type]*Type{}

func newType[T any](name, doc string, summary func(T) string, attrs []Attr, methods ...Def) *Type {
	return &Type{
		Name: name, Doc: doc, Attrs: attrs, Methods: methods,
		goType: reflect.TypeFor[T](), summary: func(data any) string { return summary(data.(T)) },
	}
}

func attr[T any](name, doc string, get func(T) any) Attr {
	return Attr{name, doc, func(data any) any { return get(data.(T)) }}
}

func collectionOf[T any](t *Type, length func(T) int, item func(T, starlark.Value) any) *Type {
	t.length = func(data any) int { return length(data.(T)) }
	t.item = func(data any, key starlark.Value) any { return item(data.(T), key) }
	return t
}

// wrap makes an object, which can be indexed if the type is a collection and called if the data is a model or a command.
func (t *Type) wrap(data any) starlark.Value {
	o := &object{typ: t, data: data}
	switch data.(type) {
	case modelData, command:
		return function{o}
	}
	if t.length != nil {
		return collection{o}
	}
	return o
}

type object struct {
	dialect.Opaque
	typ  *Type
	data any
}

func (o *object) String() string { return o.typ.summary(o.data) }
func (o *object) Type() string   { return o.typ.Name }
func (o *object) base() *object  { return o }

func (o *object) Attr(name string) (v starlark.Value, err error) {
	defer catch(&err)
	for _, a := range o.typ.Attrs {
		if a.Name == name {
			return ToValue(a.get(o.data)), nil
		}
	}
	for i := range o.typ.Methods {
		if d := &o.typ.Methods[i]; d.Name() == name {
			return &builtin{def: d, name: o.typ.Name + "." + name, receiver: o}, nil
		}
	}
	return nil, noAttr("this "+o.typ.Name, name, o.AttrNames())
}

func (o *object) AttrNames() []string {
	var names []string
	for _, a := range o.typ.Attrs {
		names = append(names, a.Name)
	}
	for i := range o.typ.Methods {
		names = append(names, o.typ.Methods[i].Name())
	}
	slices.Sort(names)
	return names
}

// dataOf returns the Go value behind an object, if it is a T.
func dataOf[T any](v starlark.Value) (data T, ok bool) {
	if o, isObject := v.(interface{ base() *object }); isObject {
		data, ok = o.base().data.(T)
	}
	return data, ok
}

// toData is dataOf for an argument, which want describes.
func toData[T any](name, want string, v starlark.Value) T {
	data, ok := dataOf[T](v)
	if !ok {
		wrongType(name, want, v)
	}
	return data
}

// self returns the Go value whose method was called.
func self[T any](c *Call) T { return toData[T]("the receiver", "an object", c.receiver) }

type collection struct{ *object }

func (c collection) Len() int             { return c.typ.length(c.data) }
func (c collection) Truth() starlark.Bool { return c.Len() > 0 }

func (c collection) Get(key starlark.Value) (v starlark.Value, found bool, err error) {
	defer catch(&err)
	return ToValue(c.typ.item(c.data, key)), true, nil
}

func (c collection) Iterate() starlark.Iterator {
	return &counter{n: c.Len(), item: func(i int) starlark.Value { return ToValue(c.typ.item(c.data, starlark.MakeInt(i))) }}
}

// toPosition returns a position among n, which counts from the end if negative.
func toPosition(v starlark.Value, n int) int {
	i := toInt("the index", v)
	if i < -n || i >= n {
		failf("index %d is out of range: there are %d", i, n)
	}
	return (i + n) % n
}

// A counter iterates over the items at positions 0 to n-1.
type counter struct {
	i, n int
	item func(i int) starlark.Value
}

func (c *counter) Done() {}

func (c *counter) Next(v *starlark.Value) bool {
	if c.i == c.n {
		return false
	}
	*v = c.item(c.i)
	c.i++
	return true
}
