package dialect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Locate returns an error's message and the script positions that led to it, outermost first.
func Locate(err error) (message string, stack []starlark.CallFrame) {
	if e, ok := errors.AsType[*starlark.EvalError](err); ok {
		// An error in a loaded file lies inside that of the load statement.
		message = e.Msg
		isBuiltin := func(f starlark.CallFrame) bool { return f.Pos.Line == 0 }
		stack = slices.DeleteFunc(slices.Clone(e.CallStack), isBuiltin)
		if cause := e.Unwrap(); cause != nil {
			if inner, more := Locate(cause); len(more) > 0 {
				return inner, append(stack, more...)
			}
		}
		return message, stack
	}
	if list, ok := errors.AsType[resolve.ErrorList](err); ok {
		return list[0].Msg, []starlark.CallFrame{{Pos: list[0].Pos}}
	}
	if e, ok := errors.AsType[syntax.Error](err); ok {
		return e.Msg, []starlark.CallFrame{{Pos: e.Pos}}
	}
	return err.Error(), nil
}

// Explain returns an error as a person should see it: the place, the cause, the source line, a hint if
// there is one, and the calls that led there. source returns the text of a file.
func Explain(err error, source func(file string) string) string {
	message, stack := Locate(err)
	if len(stack) == 0 {
		return message
	}
	lineAt := func(p syntax.Position) string {
		lines := strings.SplitN(source(p.Filename()), "\n", int(p.Line)+1)
		if int(p.Line) > len(lines) {
			return ""
		}
		return lines[p.Line-1]
	}
	var b strings.Builder
	at := stack[len(stack)-1].Pos
	line := lineAt(at)
	if strings.HasPrefix(message, "got newline") && at.Col == 1 && at.Line > 1 { // reported from the line after
		at.Line--
		line = lineAt(at)
		at.Col = int32(len([]rune(line))) + 1
	}
	fmt.Fprintf(&b, "%s: %s", at, message)
	if strings.TrimSpace(line) != "" {
		text, column := excerpt(line, int(at.Col)-1)
		fmt.Fprintf(&b, "\n    %s\n    %*s", text, column+1, "^")
	}
	if hint := hint(message, line); hint != "" {
		b.WriteString("\nhint: " + hint)
	}
	const ends = 5 // of a long chain of calls, this many are shown at each end
	for i := len(stack) - 2; i >= 0; i-- {
		if shown := len(stack) - 2 - i; shown == ends && i > ends {
			fmt.Fprintf(&b, "\n... %d more calls", i+1-ends)
			i = ends - 1
		}
		text, _ := excerpt(lineAt(stack[i].Pos), int(stack[i].Pos.Col)-1)
		fmt.Fprintf(&b, "\nfrom %s: %s", stack[i].Pos, text)
	}
	return b.String()
}

// excerpt returns a line without its indentation, cut to a window around a column, and where that column is.
func excerpt(line string, column int) (string, int) {
	const window = 160
	runes := []rune(strings.ReplaceAll(line, "\t", " "))
	indent := len(runes) - len([]rune(strings.TrimLeft(string(runes), " ")))
	column = max(indent, min(column, len(runes)))
	start := max(indent, min(column-window/2, len(runes)-window))
	return string(runes[start:min(len(runes), start+window)]), column - start
}
