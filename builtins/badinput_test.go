package builtins

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/numtest"
)

const badValues = `
def nested(n):
    x = [1]
    for _ in range(n):
        x = [x]
    return x

circle = []
circle.append(circle)
bad = [
    None, True, "", "text", {}, {"a": []}, [], [[]], [1, "a"], [[1, 2], [3]], [nan], (1, 0), nested(100),
    circle, len, lambda *a, **k: None, 0, -1, 0.5, 1e-320, nan, inf, 1e300, 2000000000, 10**12, 10**40,
    [10**12, 10**12], [-1], range(10**12), array(3), zeros(0), zeros((0, 2)), zeros((3, 0)), zeros((2, 2, 2)),
    full((60, 2), nan), full(60, 1e308), full((60, 2), 1e308), zeros((60, 2)), table({}), table({"a": ["b"]})
]
`

// A specimen is a call that works, as an example made it.
type specimen struct {
	builtin *bind.Builtin
	args    starlark.Tuple
	kwargs  []starlark.Tuple
}

// spoil returns the call with one parameter replaced.
func (s specimen) spoil(position int, name string, v starlark.Value) specimen {
	isReplaced := func(pair starlark.Tuple) bool { return pair[0] == starlark.String(name) }
	s.args = slices.Clone(s.args)
	s.kwargs = slices.DeleteFunc(slices.Clone(s.kwargs), isReplaced)
	_, positional := s.builtin.Def().Parameters()
	switch {
	case name == "*":
		s.args = append(s.args, v)
	case position < min(len(s.args), positional):
		s.args[position] = v
	default:
		s.kwargs = append(s.kwargs, starlark.Tuple{starlark.String(name), v})
	}
	return s
}

// try makes the call, and prints its result.
func (s specimen) try(ctx context.Context, in *Interpreter) (failure error) {
	err := in.run(ctx, func(thread *starlark.Thread) error {
		var result starlark.Value
		result, failure = starlark.Call(thread, s.builtin, s.args, s.kwargs)
		if failure == nil && result.Type() != "range" {
			_ = result.String()
		}
		return nil
	})
	return errors.Join(failure, err)
}

// TestBadArguments takes the call in each builtin's example, and puts each bad value in each parameter. A
// call may succeed, fail or need to be stopped, but must not panic, hang or exceed the limit on memory.
func TestBadArguments(t *testing.T) {
	const patience, limit = 30 * time.Second, 1 << 30
	if os.Getenv("GOMEMLIMIT") == "" { // the limits are read once, so they take a process of their own
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestBadArguments$")
		cmd.Env = append(os.Environ(), fmt.Sprint("GOMEMLIMIT=", limit/4))
		if text, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%.6000s", err, text)
		}
		return
	}
	t.Chdir(t.TempDir())
	calls := 0
	for _, e := range New(Options{}).Entries() {
		in := New(Options{})
		s := specimen{}
		in.session.Observe = func(b *bind.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) {
			if b.Def().Sig == e.Sig && b.Def().Doc == e.Doc {
				s = specimen{b, slices.Clone(args), slices.Clone(kwargs)}
			}
		}
		if err := in.Exec(t.Context(), "example", e.Example+badValues); err != nil || s.builtin == nil {
			t.Fatalf("%s: its example does not call it: %v", e.Name, err)
		}
		in.session.Observe = nil
		names, _ := s.builtin.Def().Parameters()
		for position, name := range append(names, "*", "extra") {
			for k, v := range bind.ToList("bad", in.Scope.Get("bad")) {
				what := fmt.Sprintf("%s with %s = bad[%d]", e.Name, name, k)
				watchdog := time.AfterFunc(patience, func() { panic(what + " does not stop") })
				ctx, cancel := context.WithTimeout(t.Context(), 15*time.Millisecond)
				failure := s.spoil(position, name, v).try(ctx, in)
				watchdog.Stop()
				cancel()
				if errors.Is(failure, ErrInternal) {
					t.Errorf("%s: %v", what, failure)
				}
				calls++
			}
		}
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		if memory.HeapSys > limit {
			t.Fatalf("%s took %d bytes", e.Name, memory.HeapSys)
		}
	}
	if calls < 10_000 {
		t.Errorf("only %d calls", calls)
	}
}

func TestRunawayScripts(t *testing.T) {
	for source, want := range map[string]string{
		"def f(n): return f(n + 1)\nf(0)":                            "calling itself without end",
		"def f(X): return quad.error(f, f, d=1)\nf(0)":               "calling itself without end",
		"x = " + strings.Repeat("(", 1e5) + strings.Repeat(")", 1e5): "nest",
		"x = " + strings.Repeat("-", 1e5) + "1":                      "at most 20000 tokens",
		"x = 1" + strings.Repeat(" + x", 2e5):                        "at most 20000 tokens",
		"def f(a): return sweep(f, {'a': [1]})\nf(0)":                "every cell failed",
		"json.decode('[' * 10**7)":                                   "nest",
		"10**10**10":                                                 "more than 1048576 bits",
		"list(range(10**11))":                                        "elements",
		"[0] * 10**12":                                               "repeat",
	} {
		_, failure := run(t, Options{}, source)
		t.Run(fmt.Sprintf("%.30s", source), func(t *testing.T) {
			numtest.Refused(t, errors.New(failure[:min(len(failure), 3000)]), want)
		})
	}
}
