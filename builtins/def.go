package builtins

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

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
	// Method also makes a global function a method of arrays, with the array as its first argument.
	Method bool
}

// Name returns the builtin's name within its module.
func (d *Def) Name() string { return d.Sig[:strings.IndexByte(d.Sig, '(')] }

// A Module is a chapter of builtins.
type Module struct {
	Name   string
	Global bool // its builtins are not under its name
	Doc    string
	Defs   []Def
	Types  []*Type // what its builtins return
}

// standard lists the modules of this package, each of which registers itself.
var standard []*Module

func register(m Module) {
	standard = append(standard, &m)
	for _, t := range m.Types {
		typesByGo[t.goType] = t
	}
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
		add(globals, m.Name, &moduleValue{module: m, members: members})
	}
	for i := range m.Defs {
		d := &m.Defs[i]
		add(members, d.Name(), &builtin{def: d, name: m.qualify(d.Name())})
	}
}

type moduleValue struct {
	dialect.Opaque
	module  *Module
	members starlark.StringDict
}

func (m *moduleValue) String() string {
	return fmt.Sprintf("<module %s: see help(%[1]s)>", m.module.Name)
}
func (m *moduleValue) Type() string        { return "module" }
func (m *moduleValue) AttrNames() []string { return slices.Sorted(maps.Keys(m.members)) }

func (m *moduleValue) Attr(name string) (starlark.Value, error) {
	if v := m.members[name]; v != nil {
		return v, nil
	}
	return nil, noAttr(m.module.Name, name, m.AttrNames())
}

func noAttr(owner, name string, known []string) error {
	return noSuchAttr{starlark.NoSuchAttrError(fmt.Sprintf("%s has no .%s%s", owner, name, dialect.Suggest(name, known)))}
}

// noSuchAttr hides its cause's type from Starlark, which would add a second suggestion.
type noSuchAttr struct{ error }

// A builtin is a Def as a value, and with a receiver a method.
type builtin struct {
	dialect.Opaque
	def      *Def
	name     string
	receiver starlark.Value
}

func (b *builtin) Name() string          { return b.name }
func (b *builtin) String() string        { return "<built-in function " + b.name + ">" }
func (b *builtin) Type() string          { return "builtin_function_or_method" }
func (b *builtin) Hash() (uint32, error) { return starlark.String(b.name).Hash() }

// maxNesting is the most builtins that may be running inside each other.
const maxNesting = 50

// CallInternal is the one wrapper round every builtin. It binds the arguments, names the builtin in its
// errors, and lets no panic through.
func (b *builtin) CallInternal(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (result starlark.Value, err error) {
	c := &Call{task: taskOf(thread), signature: b.def.signature(), receiver: b.receiver}
	defer func() {
		c.acquire()
		if r := recover(); r != nil {
			err = recovered(r)
		}
		// An error from the script's own code, which the builtin called, already has its place.
		if inner, ok := errors.AsType[*starlark.EvalError](err); ok {
			err = inner
		} else if _, named := errors.AsType[namedError](err); err != nil && !named {
			err = fmt.Errorf("%s: %w", b.name, err)
		}
	}()
	c.nesting++
	defer func() { c.nesting-- }()
	if c.nesting > maxNesting {
		failf("builtins call functions that call builtins more than %d deep; a function is calling itself without end", maxNesting)
	}
	if c.observe != nil {
		c.observe(b, args, kwargs)
	}
	if b.def.Method && b.receiver != nil {
		args = append(starlark.Tuple{b.receiver}, args...)
	}
	check(c.bind(args, kwargs))
	value, err := b.def.Fn(c)
	if err != nil {
		return nil, err
	}
	c.acquire()
	return ToValue(value), nil
}

// A bailout carries an error from an accessor to the wrapper, which keeps builtins free of plumbing.
type bailout struct{ err error }

// check ends the builtin with the error, if there is one.
func check(err error) {
	if err != nil {
		panic(bailout{err})
	}
}

// must is check for a call with a result.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func failf(format string, args ...any) { check(fmt.Errorf(format, args...)) }

// ErrInternal marks a panic that was recovered: a fault in Ersatz, and not in the script.
var ErrInternal = errors.New("internal error")

func recovered(r any) error {
	if b, ok := r.(bailout); ok {
		return b.err
	}
	return fmt.Errorf("%w: %v", ErrInternal, r)
}

// catch turns a bailout into *err. It is for code that uses check outside any builtin, and must be deferred.
func catch(err *error) {
	if r := recover(); r != nil {
		*err = recovered(r)
	}
}

// A signature is a parsed Def.Sig.
type signature struct {
	names        []string
	defaults     []starlark.Value // nil where the argument is required
	positional   int              // how many names come before *rest
	rest, others bool             // it has *rest, and **others
}

var signatures sync.Map // by Sig; parsing all of them at start-up would be felt

func (d *Def) signature() *signature {
	if s, ok := signatures.Load(d.Sig); ok {
		return s.(*signature)
	}
	options := &syntax.FileOptions{}
	s := &signature{}
	for _, param := range must(options.ParseExpr(d.Name(), "f"+d.Sig[len(d.Name()):], 0)).(*syntax.CallExpr).Args {
		switch param := param.(type) {
		case *syntax.Ident:
			s.names, s.defaults = append(s.names, param.Name), append(s.defaults, nil)
		case *syntax.BinaryExpr:
			value := must(starlark.EvalExprOptions(options, &starlark.Thread{}, param.Y, nil))
			value.Freeze()
			s.names, s.defaults = append(s.names, param.X.(*syntax.Ident).Name), append(s.defaults, value)
		case *syntax.UnaryExpr:
			s.rest, s.others = s.rest || param.Op == syntax.STAR, s.others || param.Op == syntax.STARSTAR
		}
		if !s.rest {
			s.positional = len(s.names)
		}
	}
	signatures.Store(d.Sig, s)
	return s
}

func (c *Call) bind(args starlark.Tuple, kwargs []starlark.Tuple) error {
	s := c.signature
	if len(args) > s.positional && !s.rest {
		return fmt.Errorf("takes at most %d arguments, got %d", s.positional, len(args))
	}
	c.values = make([]starlark.Value, len(s.names))
	c.rest = args[copy(c.values[:s.positional], args):]
	for _, pair := range kwargs {
		name := string(pair[0].(starlark.String))
		switch i := slices.Index(s.names, name); {
		case i < 0 && s.others:
			c.others = append(c.others, pair)
		case i < 0:
			return fmt.Errorf("has no parameter %s%s", name, dialect.Suggest(name, s.names))
		case c.values[i] != nil:
			return fmt.Errorf("got two values for %s", name)
		default:
			c.values[i] = pair[1]
		}
	}
	for i, v := range c.values {
		if v == nil && s.defaults[i] == nil {
			return fmt.Errorf("the argument %s is missing", s.names[i])
		}
	}
	return nil
}
