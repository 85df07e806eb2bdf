package dialect

import (
	"go.starlark.net/resolve"
	"go.starlark.net/syntax"
)

// A valueKind is what the text of a file proves about a value. Each kind includes those before it.
type valueKind int

const (
	fraction   valueKind = iota // a float or an array, which can neither be repeated nor count repetitions
	arithmetic                  // that, or a whole number
	unknown
)

// kinds holds those of local variables, by their first mention. A global may be assigned by another chunk.
type kinds map[*syntax.Ident]valueKind

// inferKinds returns the kinds of a resolved file's locals: for each, the widest of all that is assigned to it.
func inferKinds(file *syntax.File) kinds {
	k := kinds{}
	widened := true
	assign := func(target syntax.Expr, to valueKind) {
		syntax.Walk(target, func(node syntax.Node) bool {
			if first := localOf(node); first != nil && k[first] < to {
				k[first] = to
				widened = true
			}
			switch node.(type) {
			case *syntax.IndexExpr, *syntax.DotExpr: // the names in it are only read
				return false
			}
			return true
		})
	}
	visit := func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.AssignStmt:
			k.pairUp(node, assign)
		case *syntax.ForStmt:
			assign(node.Vars, elementKind(node.X))
		case *syntax.ForClause:
			assign(node.Vars, elementKind(node.X))
		case *syntax.DefStmt:
			assign(&syntax.TupleExpr{List: append([]syntax.Expr{node.Name}, node.Params...)}, unknown)
		case *syntax.LambdaExpr:
			assign(&syntax.TupleExpr{List: node.Params}, unknown)
		}
		return true
	}
	// Each round settles one more link of a chain of assignments. Real chains are short.
	const mostRounds = 20
	for range mostRounds {
		widened = false
		syntax.Walk(file, visit)
		if !widened {
			return k
		}
	}
	return nil
}

// localOf returns the first mention of a local variable, or nil for any other node.
func localOf(node syntax.Node) *syntax.Ident {
	id, scope := scopeOf(node)
	if scope != resolve.Local && scope != resolve.Cell && scope != resolve.Free {
		return nil
	}
	return id.Binding.(*resolve.Binding).First
}

// pairUp gives each target of an assignment the kind of its value.
func (k kinds) pairUp(a *syntax.AssignStmt, assign func(target syntax.Expr, to valueKind)) {
	targets, manyTargets := a.LHS.(*syntax.TupleExpr)
	values, manyValues := a.RHS.(*syntax.TupleExpr)
	switch {
	case a.Op != syntax.EQ:
		assign(a.LHS, k.of(&syntax.BinaryExpr{X: a.LHS, Op: a.Op - syntax.PLUS_EQ + syntax.PLUS, Y: a.RHS}))
	case manyTargets && manyValues && len(targets.List) == len(values.List):
		for i, target := range targets.List {
			assign(target, k.of(values.List[i]))
		}
	default:
		assign(a.LHS, k.of(a.RHS))
	}
}

// elementKind returns the kind of what a loop over e gives.
func elementKind(e syntax.Expr) valueKind {
	if call, ok := e.(*syntax.CallExpr); ok {
		if f, scope := scopeOf(call.Fn); scope == resolve.Predeclared && f.Name == "range" {
			return arithmetic
		}
	}
	return unknown
}

// of returns the kind of an expression.
func (k kinds) of(e syntax.Expr) valueKind {
	switch e := e.(type) {
	case *syntax.ParenExpr:
		return k.of(e.X)
	case *syntax.Ident:
		if first := localOf(e); first != nil && k != nil {
			return k[first]
		}
	case *syntax.Literal:
		if e.Token == syntax.FLOAT {
			return fraction
		}
		if e.Token == syntax.INT {
			return arithmetic
		}
	case *syntax.UnaryExpr:
		if e.Op == syntax.MINUS {
			return min(k.of(e.X), arithmetic)
		}
	case *syntax.BinaryExpr:
		return combined(e.Op, k.of(e.X), k.of(e.Y))
	}
	return unknown
}

// combined returns the kind of the result of an operator.
func combined(op syntax.Token, x, y valueKind) valueKind {
	switch op {
	case syntax.SLASH:
		return fraction
	case syntax.MINUS, syntax.SLASHSLASH:
		return min(x, y, arithmetic)
	case syntax.PLUS:
		return min(x, y)
	case syntax.STAR:
		if min(x, y) == fraction {
			return fraction
		}
		return max(x, y)
	}
	return unknown
}
