package dialect

import (
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A filter is a helper of one argument that stands in the innermost loops of scripts. Rewritten code applies it
// by indexing, which costs a fraction of a call, and finds it in a global of the file, which needs no search.
type filter struct {
	Opaque
	apply func(starlark.Value) (starlark.Value, error)
}

func (*filter) String() string { return "filter" }
func (*filter) Type() string   { return "filter" }

// Get implements starlark.Mapping.
func (f *filter) Get(v starlark.Value) (starlark.Value, bool, error) {
	if _, ok := v.(starlark.Float); ok { // no filter has a concern with the commonest of values
		return v, true, nil
	}
	v, err := f.apply(v)
	return v, true, err
}

// filterPrefix starts the names of those globals. Each is set from the helper of the same name.
const filterPrefix = helperPrefix + "_"

var filterNames = []string{"addend", "arguments", "condition", "factor", "method", "multiplier"}

// filtered returns an expression that passes e through a filter.
func filtered(name string, at syntax.Position, e syntax.Expr) syntax.Expr {
	return &syntax.IndexExpr{X: &syntax.Ident{NamePos: at, Name: filterPrefix + name}, Lbrack: at, Y: e, Rbrack: at}
}

// declareFilters starts a file with the statements that set the filters' globals.
func declareFilters(file *syntax.File) {
	var statements []syntax.Stmt
	at := syntax.MakePosition(&file.Path, 1, 1)
	for _, name := range filterNames {
		statements = append(statements, &syntax.AssignStmt{
			OpPos: at, Op: syntax.EQ,
			LHS: &syntax.Ident{NamePos: at, Name: filterPrefix + name},
			RHS: &syntax.Ident{NamePos: at, Name: helperPrefix + name},
		})
	}
	file.Stmts = slices.Concat(statements, file.Stmts)
}
