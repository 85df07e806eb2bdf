package builtins

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/numtest"
)

// run runs a script in a fresh interpreter, and returns what it printed and its error as a user sees it.
func run(t *testing.T, o Options, source string) (output, failure string) {
	t.Helper()
	var printed strings.Builder
	o.Stdout = &printed
	in := New(o)
	if err := in.Run(t.Context(), "test.star", source); err != nil {
		failure = in.Explain(err)
	}
	return printed.String(), failure
}

func TestExamples(t *testing.T) {
	for _, e := range New(Options{}).Entries() {
		t.Run(e.Name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if e.Doc == "" || !strings.Contains(e.Example, e.Def.Name()) {
				t.Errorf("it needs documentation, and an example that uses it")
			}
			if _, failure := run(t, Options{}, e.Example); failure != "" {
				t.Error(failure)
			}
		})
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	stored := numtest.Must(os.ReadFile("../docs/reference.md"))(t)
	if string(stored) != New(Options{}).Reference() {
		t.Error("run: go run ./cmd/ersatz help --markdown > docs/reference.md")
	}
}

// The Python blocks of a page run in order, as one script.
func TestDocsRun(t *testing.T) {
	block := regexp.MustCompile("(?s)```python\n(.*?)```")
	pages := []string{
		"calibration", "charts", "files", "from-numpy", "interpolation", "optimization", "prompt", "sweeps", "tutorial",
	}
	for _, page := range pages {
		text := numtest.Must(os.ReadFile("../docs/" + page + ".md"))(t)
		t.Run(page, func(t *testing.T) {
			t.Chdir(t.TempDir())
			source := ""
			for _, match := range block.FindAllStringSubmatch(string(text), -1) {
				source += match[1]
			}
			if _, failure := run(t, Options{}, source); failure != "" || source == "" {
				t.Errorf("%d bytes of code: %s", len(source), failure)
			}
		})
	}
}

func TestErrorsShowTheirPlace(t *testing.T) {
	_, got := run(t, Options{},
		"X, y, I = zeros((500, 1)), zeros(500), poly.tensor(1, 2)\nmodel = poly.cs(X, y[1:], I)")
	want := "test.star:2:16: poly.cs: X has 500 rows but y has 499 values\n    model = poly.cs(X, y[1:], I)\n" +
		"                   ^"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestEachArrayMethodIsAGlobalFunction(t *testing.T) {
	in := New(Options{})
	for _, name := range bind.ArrayMethods {
		if _, ok := in.session.Builtin(name).(*bind.Builtin); !ok {
			t.Errorf("no module declares %s", name)
		}
	}
}
