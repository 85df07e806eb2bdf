package dialect

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.starlark.net/lib/json"
	"go.starlark.net/lib/math"
	"go.starlark.net/lib/time"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/starlarktest"
	"go.starlark.net/syntax"

	"ersatz/builtins/num/numtest"
)

// failures collects the assertions that fail, by line.
type failures struct {
	thread *starlark.Thread
	lines  map[int32]string
}

func (f failures) Error(args ...any) {
	for _, frame := range f.thread.CallStack() {
		if frame.Pos.Filename() == "chunk" {
			f.lines[frame.Pos.Line] = fmt.Sprint(args...)
		}
	}
}

// runChunk returns what goes wrong in a piece of a test file, by line.
func runChunk(exec func(*starlark.Thread, starlark.StringDict) error) map[int32]string {
	thread := &starlark.Thread{Load: func(_ *starlark.Thread, name string) (starlark.StringDict, error) {
		if name == "assert.star" {
			return starlarktest.LoadAssertModule()
		}
		return starlark.StringDict{"json": json.Module, "math": math.Module, "time": time.Module}, nil
	}, Print: func(*starlark.Thread, string) {}}
	f := failures{thread, map[int32]string{}}
	starlarktest.SetReporter(thread, f)
	err := exec(thread, starlark.StringDict{
		"struct": starlark.NewBuiltin("struct", starlarkstruct.Make), "fibonacci": fibonacci{},
		"hasfields": newHelper("hasfields", func(*starlark.Thread, starlark.Tuple) (starlark.Value, error) {
			return &fields{values: starlark.StringDict{}}, nil
		}),
	})
	if err != nil {
		message, stack := Locate(err)
		f.lines[stack[0].Pos.Line] = message
	}
	return f.lines
}

// Starlark's own tests must fail in the same places with the same messages as without the dialect (many
// expect an error), but for the lines about NaN, ^ on numbers, and formats that it rejects.
func TestStarlarksOwnTests(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "go.starlark.net")
	module := numtest.Must(list.Output())(t)
	files := numtest.Must(filepath.Glob(strings.TrimSpace(string(module)) + "/starlark/testdata/*.star"))(t)
	caret := regexp.MustCompile(`(?m)^.*[\w)] \^ [-\w(].*$`)
	excused := regexp.MustCompile(`(?i)nan|spec features`)
	chunks := 0
	for _, path := range files {
		name := filepath.Base(path)
		if strings.Contains("benchmark.star proto.star", name) { // not about the language
			continue
		}
		for i, text := range strings.Split(string(numtest.Must(os.ReadFile(path))(t)), "\n---\n") {
			if name == "int.star" {
				text = caret.ReplaceAllStringFunc(text, func(line string) string {
					indent := len(line) - len(strings.TrimLeft(line, " "))
					return line[:indent] + "pass"
				})
			}
			options := syntax.FileOptions{
				Set: true, While: true, TopLevelControl: true, LoadBindsGlobally: true,
				GlobalReassign: strings.Contains(text, "option:globalreassign"),
				Recursion:      strings.Contains(text, "option:recursion"),
			}
			want := runChunk(func(thread *starlark.Thread, builtins starlark.StringDict) error {
				_, err := starlark.ExecFileOptions(&options, thread, "chunk", text, builtins)
				return err
			})
			got := runChunk(func(thread *starlark.Thread, builtins starlark.StringDict) error {
				scope := NewScope(builtins)
				scope.Options = options
				return scope.Exec(thread, "chunk", text)
			})
			chunks++
			for n, line := range strings.Split(text, "\n") {
				if g, w := got[int32(n+1)], want[int32(n+1)]; g != w && !excused.MatchString(line) {
					t.Errorf("%s, chunk %d: %s\ngot  %q\nwant %q", name, i, line, g, w)
				}
			}
		}
	}
	if chunks < 50 {
		t.Errorf("found only %d chunks", chunks)
	}
}

// fibonacci and fields stand in for the values that Starlark's test driver declares.
type fibonacci struct {
	Opaque
	a, b int
}

func (fibonacci) String() string             { return "fib" }
func (fibonacci) Type() string               { return "fib" }
func (fibonacci) Iterate() starlark.Iterator { return &fibonacci{b: 1} }
func (fibonacci) Done()                      {}

func (f *fibonacci) Next(v *starlark.Value) bool {
	*v = starlark.MakeInt(f.a)
	f.a, f.b = f.b, f.a+f.b

	return true
}

type fields struct {
	Opaque
	values starlark.StringDict
}

func (*fields) String() string                                 { return "hasfields" }
func (*fields) Type() string                                   { return "hasfields" }
func (f *fields) Attr(name string) (starlark.Value, error)     { return f.values[name], nil }
func (f *fields) AttrNames() []string                          { return f.values.Keys() }
func (f *fields) SetField(name string, v starlark.Value) error { f.values[name] = v; return nil }
