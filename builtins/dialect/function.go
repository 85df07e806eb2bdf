package dialect

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Code returns what defines the behaviour of a function from a file that ran in this scope: its tokens,
// without comments or spacing, and the names of the globals that it reads.
func (s *Scope) Code(f *starlark.Function, source string) (code string, globals []string) {
	at := f.Position()
	syntax.Walk(s.files[at.Filename()], func(node syntax.Node) bool {
		var start syntax.Position
		switch node := node.(type) {
		case *syntax.DefStmt:
			start = node.Def
		case *syntax.LambdaExpr:
			start = node.Lambda
		}
		if start.Line != at.Line || start.Col != at.Col {
			return true
		}
		syntax.Walk(node, func(inner syntax.Node) bool {
			if id, ok := inner.(*syntax.Ident); ok && strings.HasPrefix(id.Name, variablePrefix) {
				globals = append(globals, strings.TrimPrefix(id.Name, variablePrefix))
			}
			return true
		})
		return false
	})
	slices.Sort(globals)
	return functionTokens(source, at), slices.Compact(globals)
}

// functionTokens returns the tokens of the def or lambda at a position, with the indentation of each line.
func functionTokens(source string, at syntax.Position) string {
	src, tokens := tokensFrom(source, at)
	var code strings.Builder
	lambda := len(tokens) > 0 && tokens[0].text == "lambda"
	depth := 0
	headers := 0
	for i, t := range tokens {
		switch {
		case t.opens():
			depth++
		case t.closes():
			depth--
		case depth == 0 && t.text == "lambda":
			headers++
		case depth == 0 && t.text == ":":
			headers--
		}
		// A lambda inside brackets may go on over lines, so it is read as far as the next sure end.
		if lambda && (depth < 0 || depth == 0 && headers <= 0 && (t.text == "," || t.text == "for")) {
			break
		}
		if i > 0 && tokens[i-1].kind == newline && t.kind != newline {
			indent := t.start - tokens[i-1].end
			before := string(src[tokens[i-1].end:t.start])
			dedented := indent < int(at.Col) && (!lambda || indent == 0)
			if strings.TrimSpace(before) == "" && dedented {
				break
			}
			fmt.Fprintf(&code, "\n%d ", indent)
		}
		if t.kind != newline {
			code.WriteString(t.text + " ")
		}
	}
	return code.String()
}
