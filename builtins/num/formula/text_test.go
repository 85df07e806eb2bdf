package formula

import (
	"strings"
	"testing"
)

func TestTextLeavesOutWhatIsUnusedOrRepeated(t *testing.T) {
	f := Differentiate(func(z *Term) *Term {
		z.Sin()
		return z.Tanh().Mul(z.Tanh()).Add(0.1)
	})
	const want = "t1 = tanh(x); t2 = mul(t1, t1); t3 = add(t2, 0.1)"
	if got := f.Value.Text(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"":                 "no known operation",
		"t1 = erf(x)":      "no known operation",
		"t1 = add(x)":      "no known operation",
		"t1 = add(x, t2)":  "earlier step",
		"t1 = add(x, inf)": "finite",
		"t1 = add(1, 2)":   "does not depend",
		strings.Repeat("x = sin(x); ", MaxSteps) + "x = sin(x)":        "at most 1000 steps",
		strings.Repeat("x = if_less(x, 0, x, x); ", 30) + "x = sin(x)": "comparisons at most",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("x")
	f.Add("t1 = log1p(x); t2 = pow(t1, 1.5); t3 = if_less(0, x, t2, -1e-05)")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(text)
		if err != nil {
			return
		}
		parsed.Guarded()
		canonical := parsed.Value.Text()
		again, err := Parse(canonical)
		if err != nil || again.Value.Text() != canonical {
			t.Fatalf("%q does not come back from %q: %v", text, canonical, err)
		}
	})
}
