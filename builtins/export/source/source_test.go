package source

import (
	"math"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/ops"
)

// .ci/source.py compiles and runs what this package writes. These tests need only Go.

// assessed is the constant 2.5 of two inputs, with a warning.
type assessed struct {
	model.Model
	warning string
}

func (a assessed) Caveats() (rmse, relative []float64, warnings []string) {
	return []float64{0.125}, []float64{0.05}, []string{a.warning}
}

func named(text string) Model {
	return Model{
		Model:  assessed{&model.Constant{Inputs: 2, Values: []float64{2.5}}, text},
		Inputs: []string{text, "grade"}, Outputs: []string{text},
		Domain: dist.Joint{dist.Uniform{Low: 1, High: 21}, dist.NewCategory([]string{"brass", "tin" + text})},
	}
}

func TestTheHeader(t *testing.T) {
	text := numtest.Must(Encode(t.Context(), "out/lift.F90", named("speed")))(t)
	for _, want := range []string{
		"!   call lift(x, y)\n",
		`!   x(1)  "speed"  from 1 to 21` + "\n",
		`!       0  "brass"` + "\n" + `!       1  "tinspeed"`,
		`!   y(1)  "speed"  estimated error (RMSE) 0.125, or 0.05 of its size`,
		"! Warnings:\n!   speed\n",
		"!   x = (/ 13d0, ",
		"! gives 2.5\n",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in\n%s", want, text)
		}
	}
}

var active = regexp.MustCompile(`\*/|/\*|\?\?|</|<!|\\`)

func FuzzNamesStayInComments(f *testing.F) {
	for _, seed := range []string{
		"*/ x /*", "a??/", "???/", `a\`, "a\nb", "a\rb", "a\u2028b\u2029\u0085", `"""`, "\n%{\n", "%{", "coding: utf-7",
		"\n!$ stop", "</script><!--", "\u202e\u2066", "\x00\x1a\f\xff\xc3", "@ POINT %d", strings.Repeat("é", 300),
		strings.Repeat("$ ", 200), strings.Repeat(" ", 300) + "x", strings.Repeat("\n", 100),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		for extension, l := range languages {
			plain := numtest.Must(Encode(t.Context(), "lift"+extension, named("plain")))(t)
			plainHeader, plainCode, _ := strings.Cut(plain, "\n\n")
			text := numtest.Must(Encode(t.Context(), "lift"+extension, named(name)))(t)
			header, code, _ := strings.Cut(text, "\n\n")
			if code != plainCode {
				t.Fatalf("the name changes the code of %s", extension)
			}
			if start, _, _ := strings.Cut(plainHeader, "Inputs"); !strings.HasPrefix(header, start) {
				t.Fatalf("the name changes the first lines of %s", extension)
			}
			for line := range strings.SplitSeq(header, "\n") {
				isComment := line == l.comment || strings.HasPrefix(line, l.comment+" ")
				isPlain := utf8.ValidString(line) && !strings.ContainsFunc(line, isInvisible)
				if !isComment || !isPlain || active.MatchString(line) || len(line) > 132 {
					t.Fatalf("%s has the line %q", extension, line)
				}
			}
		}
	})
}

func isInvisible(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }

func TestNamesOfFunctions(t *testing.T) {
	for path, want := range map[string]string{
		"2 wing-lift.c": "void model_2_wing_lift(", "exp.c": "void exp_model(", "sinf.c": "void sinf_model(",
		"erf.c": "void erf_model(", "new.c": "void new_model(", ".c": "void model(", "升力.c": "void model(",
		"traînée.v2.c": "void trainee_v2(", "lambda.py": "def lambda_model(", "_np.py": "def np_model(",
		"SUM.f90": "subroutine SUM_model(", "top.js": "var top_model =", "a__b_.m": "function Y = a__b_(",
		strings.Repeat("w", 40) + ".f90": "subroutine " + strings.Repeat("w", 31) + "(",
	} {
		if !strings.Contains(numtest.Must(Encode(t.Context(), path, named("a")))(t), want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
	for path, want := range map[string]string{
		"end.m": "try end_model.m", "exp.m": "try exp_model.m", "2 wing-lift.m": "try model_2_wing_lift.m",
		".m": "try model.m", "numpy.py": "in place of numpy",
	} {
		_, err := Encode(t.Context(), path, named("a"))
		numtest.Refused(t, err, want)
	}
}

func codeOf(t *testing.T, l *language, result *ops.Node) string {
	p, out := numtest.Must(compile(t.Context(), l, result))(t), &page{language: l}
	l.file(out, p, signature{name: "lift", inputs: 3, outputs: result.Width})
	return out.String()
}

func TestParenthesesKeepTheOrder(t *testing.T) {
	x := ops.Input(3)
	a, b, d := x.Columns(0), x.Columns(1), x.Columns(2)
	for want, result := range map[string]*ops.Node{
		"x(1) - (x(2) - x(3))":    a.Combine(ops.Sub, b.Combine(ops.Sub, d)),
		"x(1) + (x(2) + x(3))":    a.Combine(ops.Add, b.Combine(ops.Add, d)),
		"x(1) / (x(2) * x(3))":    a.Combine(ops.Div, b.Combine(ops.Mul, d)),
		"x(1) + x(2) * x(3)":      a.Combine(ops.Sub, b.Combine(ops.Mul, d).Apply(ops.Neg)),
		"-(x(1) + x(2)) - 2d0":    a.Combine(ops.Add, b).Apply(ops.Neg).With(ops.Add, -2),
		"-(-x(1))":                a.Apply(ops.Neg).Apply(ops.Neg),
		"(x(1) + 1d0) * (-1d-07)": a.With(ops.Sub, -1).With(ops.Mul, -1e-7),
	} {
		if code := codeOf(t, fortran, result); !strings.Contains(code, "y = "+want+"\n") {
			t.Errorf("%s is not in\n%s", want, code)
		}
	}
}

func TestALongSumNeedsNoArrayAndEqualTablesAreShared(t *testing.T) {
	const n = 5000
	rng := numtest.Random(1)
	centres := mat.NewDense(3, n, numtest.Uniform(rng, 3*n))
	kernels := func(x *ops.Node) *ops.Node {
		weights := mat.NewDense(n, 1, numtest.Uniform(rng, n))
		return x.Times(mat.DenseCopyOf(centres)).Apply(ops.Exp).Times(weights)
	}
	x := ops.Input(3)
	result := x.Call("member", kernels).Combine(ops.Add, x.Call("member", kernels))
	code := codeOf(t, c, result)
	if strings.Contains(code, "v1[") || strings.Count(code, "static const") != 3 {
		t.Errorf("want 3 tables and no array, got %s", code[strings.Index(code, "Logic"):])
	}

	continuations := 0
	for line := range strings.SplitSeq(codeOf(t, fortran, result), "\n") {
		continuations++
		if !strings.HasSuffix(line, "&") {
			continuations = 0
		}
		if len(line) > 132 || continuations > 39 {
			t.Fatalf("Fortran 90 does not allow continuation %d, %q", continuations, line)
		}
	}
}

func TestArraysAreReused(t *testing.T) {
	x := ops.Input(3)
	for range 50 {
		x = x.Times(mat.NewDense(3, 3, nil)).Apply(ops.Tanh).Noted("A layer")
	}
	for extension, l := range languages {
		if strings.Contains(codeOf(t, l, x), "v3") {
			t.Errorf("%s has more than two arrays", extension)
		}
	}
}

func TestWhatALanguageLacksIsRefused(t *testing.T) {
	_, err := compile(t.Context(), fortran, ops.Input(1).With(ops.Min, math.Inf(1)))
	numtest.Refused(t, err, "cannot spell")
	_, err = JavaScriptFunction(ops.Input(1).Apply("Erf"))
	numtest.Refused(t, err, "Erf has no source code")
}
