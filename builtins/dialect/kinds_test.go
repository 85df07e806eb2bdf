package dialect

import (
	"strings"
	"testing"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

func TestOnlyWhatMayBeASequenceIsFiltered(t *testing.T) {
	for body, want := range map[string]int{
		"s, x = 0.0, 1.5\nfor i in range(9): s += x * p + 3 * i": 0,
		"h = 7\nfor i in range(9): h *= i + h":                   0,
		"return 2.5 * p * q + p * p":                             0,
		"return [i * (p - q) for i in range(9)]":                 0,
		"return 3 * p":                                           1,
		"p += q":                                                 1,
		"x = 1\nx = p\nreturn x * q":                             2,
	} {
		scope := NewScope(nil)
		source := "def f(p, q):\n  " + strings.ReplaceAll(body, "\n", "\n  ")
		if err := scope.Exec(&starlark.Thread{}, "test", source); err != nil {
			t.Fatal(err)
		}
		got := 0
		statements := scope.files["test"].Stmts
		syntax.Walk(statements[len(filterNames)], func(node syntax.Node) bool {
			if id, ok := node.(*syntax.Ident); ok && strings.HasPrefix(id.Name, filterPrefix) {
				got++
			}
			return true
		})
		if got != want {
			t.Errorf("%q has %d filters, want %d", body, got, want)
		}
	}
}
