package dialect

import (
	"reflect"
	"strings"

	"go.starlark.net/syntax"
)

// transform replaces, from the leaves up, each expression under node by what expr makes of it, and first
// each position by what position makes of it. Starlark's own syntax.Walk cannot replace anything.
func transform(node any, expr func(syntax.Expr) syntax.Expr, position func(syntax.Position) syntax.Position) {
	exprType := reflect.TypeFor[syntax.Expr]()
	positionType := reflect.TypeFor[syntax.Position]()
	var visit func(v reflect.Value)
	visit = func(v reflect.Value) {
		switch kind := v.Kind(); {
		case v.Type() == positionType:
			if position != nil {
				v.Set(reflect.ValueOf(position(v.Interface().(syntax.Position))))
			}
		case kind == reflect.Slice:
			for i := range v.Len() {
				visit(v.Index(i))
			}
		case kind == reflect.Struct:
			for i := range v.NumField() {
				if field := v.Field(i); field.CanSet() {
					visit(field)
				}
			}
		case kind == reflect.Pointer && !v.IsNil():
			visit(v.Elem())
		case kind == reflect.Interface && !v.IsNil() && v.NumMethod() > 0: // fields of type any are not syntax
			visit(v.Elem())
			if v.Type() == exprType && expr != nil {
				v.Set(reflect.ValueOf(expr(v.Interface().(syntax.Expr))))
			}
		}
	}
	visit(reflect.ValueOf(node))
}

// call returns a call of one of the helpers, whose names no script can spell.
func call(name string, at syntax.Position, args ...syntax.Expr) *syntax.CallExpr {
	helper := &syntax.Ident{NamePos: at, Name: helperPrefix + name}
	return &syntax.CallExpr{Fn: helper, Lparen: at, Args: args, Rparen: at}
}

// parse returns the tree of a file in which the additions have become calls of helpers.
func parse(name, text string, options *syntax.FileOptions) (*syntax.File, error) {
	s, err := respell(name, text)
	if err != nil {
		return nil, err
	}
	file, err := options.Parse(name, s.String(), 0)
	if e, ok := err.(syntax.Error); ok { //nolint:errorlint // the parser returns it bare
		e.Pos = s.restore(e.Pos)
		return nil, e
	} else if err != nil {
		return nil, err
	}
	transform(file, s.bindPower, s.restore)
	transform(file, s.rewriteOperator, nil)
	s.rewriteStatements(file.Stmts)
	return file, nil
}

// bindPower repairs precedence. The parser read a ** b as a product, and so took too much as its left
// side: the power belongs to the last operand there.
func (s *spelling) bindPower(e syntax.Expr) syntax.Expr {
	power, ok := e.(*syntax.BinaryExpr)
	if !ok || power.Op != syntax.STAR || s.operators[s.offset(power.OpPos)] != "**" {
		return e
	}
	root := power.X
	for last := &root; ; {
		switch left := (*last).(type) {
		case *syntax.BinaryExpr:
			last = &left.Y
		case *syntax.UnaryExpr:
			last = &left.X
		default:
			power.X = left
			*last = power
			return root
		}
	}
}

func (s *spelling) rewriteOperator(e syntax.Expr) syntax.Expr {
	switch e := e.(type) {
	case *syntax.BinaryExpr:
		name := e.Op.String()
		switch e.Op {
		case syntax.STAR:
			name = s.operators[s.offset(e.OpPos)]
		case syntax.AND, syntax.OR:
			e.X = condition(e.X)
		case syntax.CIRCUMFLEX:
			if isBitPattern(e.X) || isBitPattern(e.Y) {
				return e
			}
		}
		if _, ok := operators[name]; ok {
			return call(name, e.OpPos, e.X, e.Y)
		}
	case *syntax.UnaryExpr:
		if e.Op == syntax.NOT {
			e.X = condition(e.X)
		}
	case *syntax.CondExpr:
		e.Cond = condition(e.Cond)
	case *syntax.Comprehension:
		for _, clause := range e.Clauses {
			if clause, ok := clause.(*syntax.IfClause); ok {
				clause.Cond = condition(clause.Cond)
			}
		}
	case *syntax.CallExpr:
		rewriteCall(e)
	case *syntax.Ident:
		if e.Name == sliceName || e.Name == ellipsisName {
			e.Name = helperPrefix + strings.Trim(e.Name, "_")
		}
	}
	return e
}

func rewriteCall(e *syntax.CallExpr) {
	method, isMethod := e.Fn.(*syntax.DotExpr)
	if isMethod && method.Name.Name == "format" {
		e.Fn = call("format", method.Dot, e.Fn)
	} else if isMethod && growingMethods[method.Name.Name] != nil {
		e.Fn = filtered("method", method.Dot, e.Fn)
	}
	for _, arg := range e.Args {
		if spread, ok := arg.(*syntax.UnaryExpr); ok && spread.Op == syntax.STAR {
			spread.X = filtered("arguments", spread.OpPos, spread.X)
		}
		if pair, ok := arg.(*syntax.BinaryExpr); ok && pair.Op == syntax.EQ {
			if name, ok := pair.X.(*syntax.Ident); ok {
				name.Name = strings.TrimPrefix(name.Name, reservedPrefix)
			}
		}
	}
}

// isBitPattern reports whether e is a hexadecimal, octal or binary literal, beside which ^ is no mistake.
func isBitPattern(e syntax.Expr) bool {
	literal, ok := e.(*syntax.Literal)
	return ok && literal.Token == syntax.INT && len(literal.Raw) > 2 && literal.Raw[0] == '0'
}

// condition wraps an expression whose truth is tested.
func condition(e syntax.Expr) syntax.Expr {
	switch e := e.(type) {
	case *syntax.CallExpr:
		return filtered("condition", e.Lparen, e)
	case *syntax.BinaryExpr:
		return filtered("condition", e.OpPos, e)
	}
	return filtered("condition", syntax.Start(e), e)
}

func (s *spelling) rewriteStatements(statements []syntax.Stmt) {
	for _, statement := range statements {
		switch statement := statement.(type) {
		case *syntax.IfStmt:
			statement.Cond = condition(statement.Cond)
		case *syntax.WhileStmt:
			statement.Cond = condition(statement.Cond)
		case *syntax.DefStmt:
			s.rewriteStatements(statement.Body)
		case *syntax.AssignStmt:
			s.rewriteAssignment(statement)
		}
		for _, block := range blocks(statement) {
			s.rewriteStatements(*block)
		}
	}
}

// blocks returns the bodies of a loop or a conditional.
func blocks(statement syntax.Stmt) []*[]syntax.Stmt {
	switch statement := statement.(type) {
	case *syntax.IfStmt:
		return []*[]syntax.Stmt{&statement.True, &statement.False}
	case *syntax.ForStmt:
		return []*[]syntax.Stmt{&statement.Body}
	case *syntax.WhileStmt:
		return []*[]syntax.Stmt{&statement.Body}
	}
	return nil
}

func (s *spelling) rewriteAssignment(a *syntax.AssignStmt) {
	a.LHS = targets(a.LHS, func(target syntax.Expr) syntax.Expr {
		slice, ok := target.(*syntax.SliceExpr)
		if !ok {
			return target
		}
		parts := []syntax.Expr{slice.Lo, slice.Hi, slice.Step}
		for i, part := range parts {
			if part == nil {
				parts[i] = &syntax.Ident{NamePos: slice.Lbrack, Name: "None"}
			}
		}
		index := call("slice", slice.Lbrack, parts...)
		return &syntax.IndexExpr{X: slice.X, Lbrack: slice.Lbrack, Y: index, Rbrack: slice.Rbrack}
	})
	// x **= y becomes x *= deferred(y), whose right side does the power. So x is still evaluated once.
	name := s.operators[s.offset(a.OpPos)]
	if a.Op == syntax.PERCENT_EQ {
		name = "%"
	}
	if name != "" {
		a.Op = syntax.STAR_EQ
		a.RHS = call(name+"=", a.OpPos, a.RHS)
	}
}

// targets replaces each target of an assignment by what f makes of it.
func targets(e syntax.Expr, f func(syntax.Expr) syntax.Expr) syntax.Expr {
	var list []syntax.Expr
	switch e := e.(type) {
	case *syntax.ParenExpr:
		e.X = targets(e.X, f)
	case *syntax.TupleExpr:
		list = e.List
	case *syntax.ListExpr:
		list = e.List
	default:
		return f(e)
	}
	for i := range list {
		list[i] = targets(list[i], f)
	}
	return e
}
