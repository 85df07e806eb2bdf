package bind

import (
	"context"
	"reflect"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/dialect"
)

// A Type shows a Go type to scripts. NewType makes one, and a Module lists it.
type Type struct {
	Name, Doc string
	Attrs     []Attr
	Methods   []Def

	// The rest may be nil.

	// Call makes its objects callable.
	Call *Def
	// Show shows an object that is the value of a statement, in place of its echo.
	Show func(ctx context.Context, in *Session, data any) error
	// Outline describes an object in one short line, if its summary does not.
	Outline func(data any) string
	// Content returns what tells an object from others of its type, so that a sweep knows whether its stored
	// results still hold. By default that is its attributes.
	Content func(data any, q Inquiry) starlark.Value
	// Adopt returns the Go value of this type that shows a more general one better, or nil.
	Adopt func(general any) any

	goType  reflect.Type
	summary func(data any) string
	// A collection has these. Iterating over it gives each position's item.
	length func(data any) int
	item   func(data any, key starlark.Value) any
}

// An Inquiry is a sweep's question about the content of an object.
type Inquiry struct {
	Context context.Context
	// Format1 asks for the content as sweep results of format 1 have it. A type of a later age can ignore it.
	Format1 bool
	// Attributes returns the default content.
	Attributes func() starlark.Tuple
	// Name records a value apart from the content, so that a change to it is reported by name.
	Name func(name string, v starlark.Value)
	// Simulator says that the object runs the simulator with this key.
	Simulator func(key string)
}

// An Attr is an attribute of a Type.
type Attr struct {
	Name, Doc string
	// Volatile keeps it out of the object's content, because it differs from run to run.
	Volatile bool
	get      func(data any) any
}

// NewAttr declares an attribute of a Type whose Go values are Ts.
func NewAttr[T any](name, doc string, get func(T) any) Attr {
	return Attr{Name: name, Doc: doc, get: func(data any) any { return get(data.(T)) }}
}

// NewType declares how scripts see a T. summary is what they print.
func NewType[T any](name, doc string, summary func(T) string, attrs []Attr, methods ...Def) *Type {
	return &Type{
		Name: name, Doc: doc, Attrs: attrs, Methods: methods,
		goType: reflect.TypeFor[T](), summary: func(data any) string { return summary(data.(T)) },
	}
}

// CollectionOf gives a type a length and items.
func CollectionOf[T any](t *Type, length func(T) int, item func(T, starlark.Value) any) *Type {
	t.length = func(data any) int { return length(data.(T)) }
	t.item = func(data any, key starlark.Value) any { return item(data.(T), key) }
	return t
}

// wrap makes an object, which can be called or indexed if its type says so.
func (in *Session) wrap(t *Type, data any) starlark.Value {
	o := &Object{session: in, typ: t, data: data}
	switch {
	case t.Call != nil:
		return function{o}
	case t.length != nil:
		return collection{o}
	}
	return o
}

// Specialise returns what the first Type that adopts a Go value makes of it, or else the value itself.
func (in *Session) Specialise(general any) any {
	for _, m := range in.modules {
		for _, t := range m.Types {
			if t.Adopt == nil {
				continue
			}
			if special := t.Adopt(general); special != nil {
				return special
			}
		}
	}
	return general
}

// An Object is a Go value of a Type, as scripts see it.
type Object struct {
	dialect.Opaque
	session *Session
	typ     *Type
	data    any
}

func (o *Object) String() string { return o.typ.summary(o.data) }

func (o *Object) Type() string { return o.typ.Name }

func (o *Object) base() *Object { return o }

// Declaration returns the object's Type.
func (o *Object) Declaration() *Type { return o.typ }

// Data returns the Go value.
func (o *Object) Data() any { return o.data }

// ObjectOf returns the object that a value is, if it is one.
func ObjectOf(v starlark.Value) (*Object, bool) {
	o, ok := v.(interface{ base() *Object })
	if !ok {
		return nil, false
	}
	return o.base(), true
}

func (o *Object) Attr(name string) (v starlark.Value, err error) {
	defer Catch(&err)
	for _, a := range o.typ.Attrs {
		if a.Name == name {
			return o.session.ToValue(a.get(o.data)), nil
		}
	}
	for i := range o.typ.Methods {
		if d := &o.typ.Methods[i]; d.Name() == name {
			return &Builtin{def: d, name: o.typ.Name + "." + name, receiver: o}, nil
		}
	}
	return nil, noAttr("this "+o.typ.Name, name, o.AttrNames())
}

func (o *Object) AttrNames() []string {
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

// DataOf returns the Go value behind an object, if it is a T.
func DataOf[T any](v starlark.Value) (data T, ok bool) {
	if o, isObject := ObjectOf(v); isObject {
		data, ok = o.data.(T)
	}
	return data, ok
}

// ToData is DataOf for an argument, which want describes.
func ToData[T any](name, want string, v starlark.Value) T {
	data, ok := DataOf[T](v)
	if !ok {
		WrongType(name, want, v)
	}
	return data
}

// Self returns the Go value whose method was called.
func Self[T any](c *Call) T { return ToData[T]("the receiver", "an object", c.Receiver) }

// A function is an object that can be called.
type function struct{ *Object }

func (f function) Name() string { return f.typ.Name }

func (f function) CallInternal(
	thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple,
) (starlark.Value, error) {
	b := &Builtin{def: f.typ.Call, name: f.typ.Name, receiver: f}
	return b.CallInternal(thread, args, kwargs)
}

type collection struct{ *Object }

func (c collection) Len() int { return c.typ.length(c.data) }

func (c collection) Truth() starlark.Bool { return c.Len() > 0 }

func (c collection) Get(key starlark.Value) (v starlark.Value, found bool, err error) {
	defer Catch(&err)
	return c.session.ToValue(c.typ.item(c.data, key)), true, nil
}

func (c collection) Iterate() starlark.Iterator {
	return &counter{n: c.Len(), item: func(i int) starlark.Value {
		return c.session.ToValue(c.typ.item(c.data, starlark.MakeInt(i)))
	}}
}

// ToPosition returns a position among n, which counts from the end if negative.
func ToPosition(v starlark.Value, n int) int {
	i := ToInt("the index", v)
	if i < -n || i >= n {
		Failf("index %d is out of range: there are %d", i, n)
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
