package language_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"ersatz/builtins"
)

// run returns what a script printed, and its error as a user sees it.
func run(t *testing.T, o builtins.Options, source string) (output, failure string) {
	t.Helper()
	var printed strings.Builder
	o.Stdout = &printed
	in := builtins.New(o)
	if err := in.Run(t.Context(), "test.star", source); err != nil {
		failure = in.Explain(err)
	}
	return printed.String(), failure
}

func TestValuesThatContainThemselvesPrintAnEllipsis(t *testing.T) {
	const cycle = "a = []\ns = struct(a=a)\na.append(s)\n"
	const want = "struct(a = [struct(...)])"
	for _, show := range []string{
		"s", "print(s)", "print(str(s))", "print(repr(s))", "print(format(s))", `print("%s" % s)`, `print("%9r" % s)`,
		`print("{}".format(s))`, `print("{x!r:>9}".format(x=s))`,
		"d = {}\nt = struct(b=1) + struct(a=[d])\nd[1] = t\nstr(t)\nprint(s)",
	} {
		got, failure := run(t, builtins.Options{Echo: builtins.EchoLast}, cycle+show)
		if got != want+"\n" || failure != "" {
			t.Errorf("%s printed %q: %s", show, got, failure)
		}
	}
	for use, want := range map[string]string{
		"s == s": "recursion depth", "json.encode(s)": "cycle", "fail(s)": want, "assert.eq(s, 1)": want,
	} {
		if _, failure := run(t, builtins.Options{}, cycle+use); !strings.Contains(failure, want) {
			t.Errorf("%s gave %q", use, failure)
		}
	}
}

func TestDeepValuesAreNotPrinted(t *testing.T) {
	for _, wrap := range []string{"[a]", "(a,)", "{1: a}", "struct(a=a)"} {
		for _, show := range []string{
			"print(a)", "str(a)", "repr(a)", "fail(a)", "format(a)", `"%s" % [a]`, `"%(a)9s" % {"a": a}`,
			`"{}".format(a)`, `"{x:>9}".format(x=a)`, "json.encode(a)", "a",
		} {
			_, failure := run(t, builtins.Options{Echo: builtins.EchoLast},
				"a = 0\nfor i in range(10001):\n  a = "+wrap+"\n"+show)
			if !strings.Contains(failure, "nests more than 10000 deep") {
				t.Errorf("%s of %s gave %.200q", show, wrap, failure)
			}
		}
	}
}

func TestOneStepCannotTakeAllTheMemory(t *testing.T) {
	const list, text = "a list may have at most", "a string may have at most"
	for source, want := range map[string]string{
		"[0] * 10**9": list, "10**9 * (0,)": list, "a, n = [0] * 10**4, 10**5\nn * a": list,
		"a = [0]\na *= 10**9": list, "a = [[0]]\na[0] *= 10**9": list, "a = [10**9]\na[0] *= [0]": list,
		"def f(a, n): return a * n\nf([0], 1000000000)": list, "[0] * -(-10**9)": list,
		"[0] * 10**6 * 60": list,
		"def f():\n  a, b = 1.5, 2\n  for i in range(2):\n    a = b\n    b = [0]\n  a * 10**9\nf()": list,
		"def f():\n  a = 0\n  (a, b), c = ([0], 1), 2\n  return lambda: a * 10**9\nf()()":           list,
		"[a * 10**9 for a in [[0]]]": list,
		`"a" * 10**10`:               "too large", `"ab" * 10**9`: "excessive repeat",
		"a = []\na += range(10**9)": list, "[].extend(range(10**9))": list, "set().union(range(10**9))": list,
		"zip(range(10**9), range(10**10))": list, "dict(range(10**9))": list, "max(*range(10**9))": list,
		"json.encode(range(10**9))": list, "sorted(range(10**9))": list, `"".join(range(10**9))`: "want string",
		`"".join(["a" * 10**5] * 10**5)`: text, `("a" * 10**5).replace("a", "b" * 10**5)`: text,
	} {
		if _, failure := run(t, builtins.Options{}, source); !strings.Contains(failure, want) {
			t.Errorf("%s gave %q", source, failure)
		}
	}
}

func TestGuardedOperationsKeepTheirMeaning(t *testing.T) {
	_, failure := run(t, builtins.Options{}, `
n, a, v = 20, [1, 2], arange(2)
assert.eq(len(a * n), 40)
assert.eq(n * "a", "aaaaaaaaaaaaaaaaaaaa")
assert.eq(a * v + v * a, [0, 4])
same, cells = a, [v, 3]
a += range(3, 4)
a *= n
cells[0] *= n
cells[1] *= n
assert.eq(same, [1, 2, 3])
assert.eq(cells[0], [0, 20])
assert.eq(cells[1], 60)
assert.eq(zip(range(10**9), "ab".elems()), [(0, "a"), (1, "b")])
assert.eq(struct(a=1) + struct(b=2), struct(a=1, b=2))
assert.eq({struct(a=1): 2}[struct(a=1)], 2)
assert.eq(sorted(["bb", "c", "aa"], key=len), ["c", "bb", "aa"])
assert.eq(sorted(["bb", "c", "aa"], key=len, reverse=True), ["bb", "aa", "c"])
assert.eq(sorted(range(200000, 0, -1)), list(range(1, 200001)))
assert.fails(lambda: sorted([1, "a"]), "not implemented")
`)
	if failure != "" {
		t.Error(failure)
	}
}

// Each builtin is called from Go under a context that has ended, so only it can notice.
func TestLongBuiltinsStopOnAnInterrupt(t *testing.T) {
	for _, call := range []string{
		"sorted, [3, 1, 2]", "set, range(10**7)", "zip, range(10**7), range(10**7)",
		"max, range(10**15)", "all, range(1, 10**15)",
		"sort, ones(3)", "argsort, ones(3)", "unique, ones(3)", "median, ones(3)", "quantile, ones(3), [0.1, 0.9]",
		"solve, eye(3), ones(3)", "lstsq, eye(3), ones(3)", "svdvals, eye(3)", "norm, eye(3), 2", "dot, eye(9), eye(9)",
	} {
		in := builtins.New(builtins.Options{})
		if err := in.Exec(t.Context(), "test.star", "call = "+call); err != nil {
			t.Fatal(err)
		}
		parts := in.Scope.Get("call").(starlark.Tuple)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := in.Call(ctx, parts[0], parts[1:]...); !errors.Is(err, builtins.ErrInterrupted) {
			t.Errorf("%s gave the error %v", call, err)
		}
	}
}
