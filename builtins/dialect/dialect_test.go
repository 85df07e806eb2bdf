package dialect

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"ersatz/builtins/num/numtest"

	"ersatz/builtins/num/accurate"
)

// echo gives back whatever indexes it.
type echo struct{ Opaque }

func (echo) String() string                                       { return "echo" }
func (echo) Type() string                                         { return "echo" }
func (echo) Get(key starlark.Value) (starlark.Value, bool, error) { return key, true, nil }

// run returns the value of the code's last expression, or the explanation of its error.
func run(code string) string {
	result := ""
	scope := NewScope(starlark.StringDict{"X": echo{}, "nan": starlark.Float(math.NaN())})
	scope.Show = func(_ *starlark.Thread, v starlark.Value, _ bool) error {
		result = Text(v)
		return nil
	}
	thread := &starlark.Thread{}
	thread.SetMaxExecutionSteps(10_000_000)
	if err := scope.Exec(thread, "t.star", code); err != nil {
		return Explain(err, func(string) string { return code })
	}
	return result
}

// The expected values are Python's.
func TestAdditions(t *testing.T) {
	for code, want := range map[string]string{
		"2 ** 10, -2 ** 2, 2 ** -1, 2 ** 3 ** 2":  "(1024, -4, 0.5, 512)",
		"3 * 2 ** 2 * 5, 2 ** -1 ** 2, (-2) ** 2": "(60, 0.5, 4)",
		"10 ** 20, 10 ** -5 == 1e-5, 1.**2":       "(100000000000000000000, True, 1.0)",

		"a = [3]; a[0] **= 2; x = 2.0; x **= 3; s = '%.1f'; s %= 2; a, x, s":      `([9], 8.0, "2.0")`,
		"def f(*a, **k): return k\nf(**{'a': 2**2}), (lambda **k: k)(b=1), '**@'": `({"a": 4}, {"b": 1}, "**@")`,

		"X[:, 0], X[1:, ::2, ...]": "((None:None:None, 0), (1:None:None, None:None:2, ...))",
		"X[X[1:2, 3], :-1]":        "((1:2:None, 3), None:-1:None)",

		"X[{1: 2}[1]:, (lambda a, b: a)(1, 2)], [1, 2, 3][1:]": "((2:None:None, 1), [2, 3])",
		"nan == nan, nan != nan, nan > 1, 1 <= nan, 6 ^ 0x3":   "(False, True, False, False, 5)",

		`"%.2f|%-6s|%+05d|%10.3e|%.3g|%s%%" % (1/3, "ab", 42, 1234.5, 1e-5, 1)`: "0.33|ab    |+0042| 1.234e+03|" +
			"1e-05|1%",
		`"{:.3g}|{:>6}|{x:*^7.2f}|{:,d}|{:.0%}|{{}}".format(1/3, "ab", 1234567, 0.25, x=2)`: "0.333|    ab|" +
			"*2.00**|1,234,567|25%|{}",

		`"%5.1f %(a)s" % {}`: "t.star:1:15: %f format requires float, not dict",
		// A global that shadows a builtin is the one that is read, even above its assignment.
		"for i in range(2):\n  if i: seen = len\n  len = 5\nseen": "5",
		"n = 1\ndef f(): return n\nn = 2\nf()":                    "2",
	} {
		if got, _, _ := strings.Cut(run(code), "\n"); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", code, got, want)
		}
	}
}

func TestErrorsShowThePlace(t *testing.T) {
	got := run("def f(x):\n    return X[:, ::2] + é(x)\né = lambda x: 1 // x\nf(0)")
	want := "t.star:3:17: floored division by zero\n    é = lambda x: 1 // x\n                    ^\n" +
		"from t.star:2:25: return X[:, ::2] + é(x)\nfrom t.star:4:2: f(0)"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestHints(t *testing.T) {
	for code, want := range map[string]string{
		"import numpy as np": "there is no import", `print(f"{x}")`: "no f-strings", "10^3": "write x ** y",
		"0 < 1 < 2": "do not chain", "max(x for x in [])": "put [ ]",
		"np.sin(1)": "not np.sin", "X is None": "x == None",
		"value = 1\nprint(valeu)": "did you mean value?", "% comment": "start with #", "X .* X": "element by element",
		"for i in [1]\n  pass": "t.star:1:13", "assert 1 == 1": "assert.true", "[1, 2] * 0.5": "not an array",
		"def f(): f()\nf()": "more calls", "print(x)\nx = 1": "x referenced before assignment",
		strings.Repeat("(", 1000): "nest more than", strings.Repeat("-", 100_000) + "1": "at most 20000 tokens",
		"2 ** 10 ** 10": "more than", `"%99999999d" % 1`: "at most",
	} {
		if got := run(code); !strings.Contains(got, want) || len(got) > 1000 {
			t.Errorf("%.40s\ngot %.1000s\nwant it to say %s", code, got, want)
		}
	}
	if got := run("len([" + strings.Repeat("(1, 2), ", 30_000) + "])"); got != "30000" {
		t.Errorf("a long list gives %s", got)
	}
}

// expression returns random text with as few parentheses as Python's grammar allows at a level of
// precedence, and its value.
func expression(rng *rand.Rand, level, depth int) (string, float64) {
	if depth == 0 {
		n := float64(1 + rng.IntN(3))
		return fmt.Sprintf("%.1f", n), n
	}
	op := rng.IntN(5)
	own := []int{0, 1, 1, 2, 3}[op]
	a, x := expression(rng, []int{0, 1, 1, 2, 4}[op], rng.IntN(depth))
	b, y := expression(rng, []int{1, 2, 2, 2, 2}[op], rng.IntN(depth))
	text := []string{a + " - " + b, a + "*" + b, a + " / " + b, "-" + a, a + "**" + b}[op]
	if own < level {
		text = "(" + text + ")"
	}
	return text, []float64{x - y, x * y, x / y, -x, accurate.Pow(x, y)}[op]
}

func TestPrecedenceOfRandomExpressions(t *testing.T) {
	rng := numtest.Random(1)
	for range 2000 {
		text, want := expression(rng, 0, 6)
		if got := run(text); got != starlark.Float(want).String() && !strings.Contains(got, "zero") {
			t.Fatalf("%s = %s, want %v", text, got, want)
		}
	}
}

func TestClassify(t *testing.T) {
	for text, want := range map[string]Input{
		"x = 1":                Complete,
		"def f(): return 1":    Complete,
		"x = '(' # (":          Complete,
		"d = {1:\n2}":          Complete,
		"x = 'a":               Complete,
		"if x: # why":          OpenBlock,
		"def f():\n  return 1": OpenBlock,
		"f(1,":                 OpenLine,
		"s = '''a\n":           OpenLine,
		"x = 1 + \\":           OpenLine,
	} {
		if got := Classify(text); got != want {
			t.Errorf("%q is %d, want %d", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	seeds := []string{"X[:, 0] ** -2 @ y", "a[1:] **= 2", "X[..., lambda a, b: 1:, ::]", "'''\\", "if a:\n\tb[:,\n1]"}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = Normalize(text)
		Classify(text)
		scope := NewScope(nil)
		_, plainErr := scope.Options.Parse("f", text, 0)
		if _, err := scope.Parse("f", text); err != nil {
			explained := Explain(err, func(string) string { return text })
			if plainErr == nil && len(text) < MaxNesting {
				t.Errorf("valid Starlark was refused: %s", explained)
			}
		}
	})
}

func FuzzFormat(f *testing.F) {
	f.Add("%-+08.3f %(a)5s", "{0!r:*^9.2} {:,d}", 1.5)
	f.Fuzz(func(_ *testing.T, percentFormat, template string, x float64) {
		args := starlark.Tuple{starlark.Float(x), starlark.MakeInt(7), starlark.String("é")}
		_, _ = percent(starlark.String(percentFormat), args)
		method, _ := starlark.String(template).Attr("format")
		_, _ = starlark.Call(&starlark.Thread{}, formatMethod(method), args, nil)
	})
}
