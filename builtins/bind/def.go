package bind

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"ersatz/builtins/dialect"
)

// A Def declares a builtin. Its argument checks, help, completion, reference entry and example test all
// come from here.
type Def struct {
	// Sig is the signature as a script would write it, without the module: "uniform(m, d=1, *more)".
	// Defaults are literals.
	Sig string
	// Doc starts with a one-line summary.
	Doc     string
	Example string
	// Fn returns a Starlark value, or a Go value that ToValue converts.
	Fn func(c *Call) (any, error)
}

// Name returns the builtin's name within its module.
func (d *Def) Name() string { return d.Sig[:strings.IndexByte(d.Sig, '(')] }

// A Module is a chapter of builtins.
type Module struct {
	Name   string
	Global bool // its builtins are not under its name
	Doc    string
	Defs   []Def
	Types  []*Type             // what its builtins return
	Values starlark.StringDict // members that no Def declares, such as constants
}

// qualify returns the name by which scripts call one of the module's builtins.
func (m *Module) qualify(name string) string {
	if m.Global {
		return name
	}
	return m.Name + "." + name
}

func (m *Module) install(globals starlark.StringDict) {
	add := func(dict starlark.StringDict, name string, v starlark.Value) {
		if dict.Has(name) {
			panic("builtins: " + name + " is declared twice")
		}
		dict[name] = v
	}
	members := globals
	if !m.Global {
		members = starlark.StringDict{}
		add(globals, m.Name, &ModuleValue{module: m, members: members})
	}
	for name, v := range m.Values {
		add(members, name, v)
	}
	for i := range m.Defs {
		d := &m.Defs[i]
		add(members, d.Name(), &Builtin{def: d, name: m.qualify(d.Name())})
	}
}

// ModuleValue is a Module as scripts see it.
type ModuleValue struct {
	dialect.Opaque
	module  *Module
	members starlark.StringDict
}

func (m *ModuleValue) String() string {
	return fmt.Sprintf("<module %s: see help(%[1]s)>", m.module.Name)
}

func (m *ModuleValue) Type() string { return "module" }

func (m *ModuleValue) AttrNames() []string { return slices.Sorted(maps.Keys(m.members)) }

func (m *ModuleValue) Attr(name string) (starlark.Value, error) {
	if v := m.members[name]; v != nil {
		return v, nil
	}
	return nil, noAttr(m.module.Name, name, m.AttrNames())
}

func noAttr(owner, name string, known []string) error {
	return noSuchAttr{starlark.NoSuchAttrError(fmt.Sprintf("%s has no .%s%s", owner, name,
		dialect.Suggest(name, known)))}
}

// noSuchAttr hides its cause's type from Starlark, which would add a second suggestion.
type noSuchAttr struct{ error }

// A Builtin is a Def as a value, and with a receiver a method.
type Builtin struct {
	dialect.Opaque
	def      *Def // nil for one of ArrayMethods, which the session finds by name
	name     string
	receiver starlark.Value
}

// Def returns the declaration of a builtin that Session.Observe was told of.
func (b *Builtin) Def() *Def { return b.def }

// Receiver returns the value whose method it is, or nil.
func (b *Builtin) Receiver() starlark.Value { return b.receiver }

func (b *Builtin) Name() string { return b.name }

func (b *Builtin) String() string { return "<built-in function " + b.name + ">" }

func (b *Builtin) Type() string { return "builtin_function_or_method" }

func (b *Builtin) Hash() (uint32, error) { return starlark.String(b.name).Hash() }

// maxNesting is the most builtins that may be running inside each other.
const maxNesting = 50

// declared returns the builtin that does the work of b: for one of ArrayMethods, the global function.
func (in *Session) declared(b *Builtin) *Builtin {
	if b.def != nil {
		return b
	}
	return in.builtins[b.name].(*Builtin)
}

// CallInternal is the one wrapper round every builtin. It binds the arguments, names the builtin in its
// errors, and lets no panic through.
func (b *Builtin) CallInternal(
	thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple,
) (result starlark.Value, err error) {
	t := taskOf(thread)
	t.nesting++
	defer func() {
		t.acquire()
		t.nesting--
		if r := recover(); r != nil {
			err = recovered(r)
		}
		if err != nil {
			err = b.nameError(err)
		}
	}()
	if t.nesting > maxNesting {
		Failf("builtins call functions that call builtins more than %d deep; a function is calling itself without end",
			maxNesting)
	}
	target := t.declared(b)
	if target != b {
		args = append(starlark.Tuple{b.receiver}, args...)
	}
	if t.Observe != nil {
		t.Observe(target, args, kwargs)
	}
	c := &Call{task: t, signature: target.def.signature(), Receiver: b.receiver}
	Check(c.bind(args, kwargs))
	value, err := target.def.Fn(c)
	if err != nil {
		return nil, err
	}
	t.acquire()
	return t.ToValue(value), nil
}

func (b *Builtin) nameError(err error) error {
	// An error from the script's own code, which the builtin called, already has its place.
	if inner, ok := errors.AsType[*starlark.EvalError](err); ok {
		return inner
	}
	if _, named := errors.AsType[namedError](err); named {
		return err
	}
	return fmt.Errorf("%s: %w", b.name, err)
}
