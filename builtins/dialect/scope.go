// Package dialect runs Starlark with what numerical work needs: x ** 2, A @ x, X[:, 0], element-wise
// comparisons, and widths and precisions in formats. The interpreter is Starlark's own. A lexical pass
// respells the additions as things that parse, and a pass over the tree turns those into calls.
package dialect

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A Scope holds the global variables of a script or of a prompt.
//
// Starlark fixes a function's globals when its file is compiled, so at a prompt it would keep seeing old
// values, and it takes a name that is read above its assignment for the builtin. So globals are compiled
// to reads and writes of one map, and behave as in Python however the code arrives.
type Scope struct {
	Opaque
	Options syntax.FileOptions
	// Lenient puts off the error for an undefined name until it is read, since a later chunk may define it.
	Lenient bool
	// Show, if set, receives the value of each expression statement outside any block.
	Show func(thread *starlark.Thread, v starlark.Value, last bool) error

	values   starlark.StringDict // variables and builtins under variablePrefix, and helpers
	assigned map[string]bool
	files    map[string]*syntax.File
	shadowed starlark.StringDict // builtins whose names the file assigns
}

const (
	// variablePrefix keeps variables apart from the true globals that def and load make.
	variablePrefix = "·"
	// earlyPrefix marks a read above the assignment that shadows a builtin, which gives whichever is there.
	earlyPrefix = "?"
)

// NewScope returns a scope with Starlark's own builtins and the given ones.
func NewScope(builtins starlark.StringDict) *Scope {
	s := &Scope{
		values:   helpers(),
		assigned: map[string]bool{},
		shadowed: starlark.StringDict{},
		files:    map[string]*syntax.File{},
	}
	s.Options = syntax.FileOptions{
		Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true, LoadBindsGlobally: true,
	}
	for _, dict := range []starlark.StringDict{starlark.Universe, builtins} {
		for name, v := range dict {
			s.values[variablePrefix+name] = v
		}
	}
	s.values[helperPrefix+"scope"] = s
	show := func(thread *starlark.Thread, args starlark.Tuple) (starlark.Value, error) {
		return starlark.None, s.Show(thread, args[0], len(args) > 1)
	}
	s.values[helperPrefix+"show"] = newHelper("show", show)
	return s
}

// Get returns a variable or a builtin, or nil.
func (s *Scope) Get(name string) starlark.Value { return s.values[variablePrefix+name] }

// Set assigns a variable.
func (s *Scope) Set(name string, v starlark.Value) {
	s.values[variablePrefix+name], s.assigned[name] = v, true
}

// Variables returns the variables that have been assigned.
func (s *Scope) Variables() starlark.StringDict {
	dict := starlark.StringDict{}
	for name := range s.assigned {
		if v := s.Get(name); v != nil {
			dict[name] = v
		}
	}
	return dict
}

// Names returns the names of the variables and builtins, sorted.
func (s *Scope) Names() []string {
	var names []string
	for key := range s.values {
		if name, ok := strings.CutPrefix(key, variablePrefix); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (*Scope) String() string { return "scope" }

// Type implements starlark.Value.
func (*Scope) Type() string { return "scope" }

// AttrNames implements starlark.HasAttrs.
func (*Scope) AttrNames() []string { return nil }

// Attr is how compiled code reads a variable that might not be set.
func (s *Scope) Attr(key string) (starlark.Value, error) {
	if v := s.values[key]; v != nil {
		return v, nil
	}
	if early, ok := strings.CutPrefix(key, earlyPrefix); ok {
		if v := s.values[early]; v != nil {
			return v, nil
		}
		return s.shadowed[early], nil
	}
	return nil, errors.New(s.undefined(strings.TrimPrefix(key, variablePrefix), nil))
}

// SetField is how compiled code assigns a variable.
func (s *Scope) SetField(key string, v starlark.Value) error {
	s.values[key] = v
	return nil
}

// Normalize returns source text without a byte-order mark and with plain line ends.
func Normalize(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
}

// Parse returns the tree of normalised source text, in which the additions have become calls.
func (s *Scope) Parse(name, text string) (*syntax.File, error) { return parse(name, text, &s.Options) }

// Exec runs normalised source text. Explain makes a message of its errors.
func (s *Scope) Exec(thread *starlark.Thread, name, text string) error {
	file, err := s.Parse(name, text)
	if err != nil {
		return err
	}
	// A first resolution finds which names are global, and reports Starlark's static errors.
	constant := func(name string) bool { return name == "None" || name == "True" || name == "False" }
	variable := func(name string) bool { return !constant(name) }
	if err := resolve.File(file, variable, constant); err != nil {
		return err
	}
	if err := s.checkNames(file); err != nil {
		return err
	}
	watchGrowth(file)
	s.lower(file)
	declareFilters(file)
	s.files[name] = file
	program, err := starlark.FileProgram(file, variable)
	if err != nil {
		return err
	}
	_, err = program.Init(thread, s.values)
	return err
}

func scopeOf(e syntax.Node) (*syntax.Ident, resolve.Scope) {
	if id, ok := e.(*syntax.Ident); ok && id.Binding != nil && !strings.HasPrefix(id.Name, helperPrefix) {
		return id, id.Binding.(*resolve.Binding).Scope
	}
	return nil, resolve.Undefined
}

// checkNames records the file's globals, and returns an error for the first name that nothing defines.
func (s *Scope) checkNames(file *syntax.File) error {
	globals := map[string]bool{}
	for _, binding := range file.Module.(*resolve.Module).Globals {
		globals[binding.First.Name] = true
	}
	var unknown *syntax.Ident
	known := maps.Clone(globals)
	transform(file, func(e syntax.Expr) syntax.Expr {
		if id, scope := scopeOf(e); scope == resolve.Local {
			known[id.Name] = true
		} else if scope == resolve.Predeclared && unknown == nil && !s.Lenient {
			if !globals[id.Name] && s.Get(id.Name) == nil {
				unknown = id
			}
		}
		return e
	}, nil)
	if unknown != nil {
		return syntax.Error{Pos: unknown.NamePos, Msg: s.undefined(unknown.Name, slices.Sorted(maps.Keys(known)))}
	}
	for name := range globals {
		// As Starlark requires, a file's functions never see a builtin that the file shadows.
		if key := variablePrefix + name; !s.Lenient && !s.assigned[name] && s.values[key] != nil {
			s.shadowed[key] = s.values[key]
			delete(s.values, key)
		}
		s.assigned[name] = true
	}
	return nil
}

// lower turns the file's globals into entries of the scope.
func (s *Scope) lower(file *syntax.File) {
	transform(file, func(e syntax.Expr) syntax.Expr {
		id, scope := scopeOf(e)
		if scope != resolve.Global && scope != resolve.Predeclared {
			return e
		}
		id = &syntax.Ident{NamePos: id.NamePos, Name: variablePrefix + id.Name}
		if scope == resolve.Predeclared && s.shadowed[id.Name] != nil {
			id.Name = earlyPrefix + id.Name
		}
		if s.values[id.Name] == nil {
			return entry(id)
		}
		return id
	}, nil)
	for i, statement := range file.Stmts {
		if e, ok := statement.(*syntax.ExprStmt); ok && s.Show != nil {
			show := call("show", syntax.Start(e.X), e.X)
			e.X = show
			if i == len(file.Stmts)-1 {
				show.Args = append(show.Args, &syntax.Ident{NamePos: show.Lparen, Name: "True"})
			}
		}
	}
	file.Stmts = lowerStatements(file.Stmts)
}

// entry turns a variable into a field of the scope, and leaves other expressions alone.
func entry(e syntax.Expr) syntax.Expr {
	if id, ok := e.(*syntax.Ident); ok {
		scope := &syntax.Ident{NamePos: id.NamePos, Name: helperPrefix + "scope"}
		return &syntax.DotExpr{X: scope, Dot: id.NamePos, NamePos: id.NamePos, Name: id}
	}
	return e
}

func lowerStatements(statements []syntax.Stmt) []syntax.Stmt {
	var out []syntax.Stmt
	for _, statement := range statements {
		var defined []*syntax.Ident
		switch statement := statement.(type) {
		case *syntax.AssignStmt:
			statement.LHS = targets(statement.LHS, entry)
		case *syntax.ForStmt:
			statement.Vars = targets(statement.Vars, entry)
		case *syntax.DefStmt:
			defined = []*syntax.Ident{statement.Name}
		case *syntax.LoadStmt:
			defined = statement.To
		}
		for _, block := range blocks(statement) {
			*block = lowerStatements(*block)
		}
		out = append(out, statement)
		for _, id := range defined {
			out = append(out, &syntax.AssignStmt{
				OpPos: id.NamePos,
				Op:    syntax.EQ,
				LHS:   entry(&syntax.Ident{NamePos: id.NamePos, Name: variablePrefix + id.Name}),
				RHS:   &syntax.Ident{NamePos: id.NamePos, Name: id.Name},
			})
		}
	}
	return out
}
