package bind

import (
	"fmt"
	"slices"
	"sync"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"ersatz/builtins/dialect"
)

// A signature is a parsed Def.Sig.
type signature struct {
	names        []string
	defaults     []starlark.Value // nil where the argument is required
	positional   int              // how many names come before *rest
	rest, others bool             // it has *rest, and **others
}

var signatures sync.Map

func (d *Def) signature() *signature {
	if s, ok := signatures.Load(d.Sig); ok {
		return s.(*signature)
	}
	options := &syntax.FileOptions{}
	s := &signature{}
	for _, param := range Must(options.ParseExpr(d.Name(), "f"+d.Sig[len(d.Name()):], 0)).(*syntax.CallExpr).Args {
		switch param := param.(type) {
		case *syntax.Ident:
			s.names = append(s.names, param.Name)
			s.defaults = append(s.defaults, nil)
		case *syntax.BinaryExpr:
			value := Must(starlark.EvalExprOptions(options, &starlark.Thread{}, param.Y, nil))
			value.Freeze()
			s.names = append(s.names, param.X.(*syntax.Ident).Name)
			s.defaults = append(s.defaults, value)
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
	c.Rest = args[copy(c.values[:s.positional], args):]
	for _, pair := range kwargs {
		name := string(pair[0].(starlark.String))
		switch i := slices.Index(s.names, name); {
		case i < 0 && s.others:
			c.Others = append(c.Others, pair)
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

// Parameters returns the names of the parameters, and how many of them may be given by position.
func (d *Def) Parameters() (names []string, positional int) {
	s := d.signature()
	return slices.Clone(s.names), s.positional
}
