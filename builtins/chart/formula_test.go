package chart

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"

	"ersatz/builtins/num/numtest"
)

func TestDollarsInTextStayText(t *testing.T) {
	for _, text := range []string{
		"cost ($) and price ($)", "$5 to $10", "$5-$10", "US$ and AU$", "$/kg or $/lb", "df$a, df$b", "[$M] by [$k]",
		"$", "$$", "$$x$$", "k$/M$", "$20,000 and $30,000",
	} {
		if _, mistake := readLabel(text); plain(text) != text || mistake != nil {
			t.Errorf("%q is shown as %q: %v", text, plain(text), mistake)
		}
	}
}

func TestFormulasInATerminal(t *testing.T) {
	for label, want := range map[string]string{
		`$m^{-2}$`: "m⁻²", `CO$_2$ \$`: "CO₂ $", `$x_i^2 \le \frac{a+b}{c}$`: "xᵢ² ≤ (a+b)/c", `$\log m$`: "log m",
		`$\mathbb{R}^d$`: "ℝ^d", "$\alpha\beta\nu\rho\theta\frac12$": "αβνρθ1/2", `$\text{a b}$`: "a b",
	} {
		if got := plain(label); got != want {
			t.Errorf("%q is shown as %q, want %q", label, got, want)
		}
	}
}

func TestAMistakeIsNamedAndShownAsText(t *testing.T) {
	for label, want := range map[string]string{
		`$\foo$`: `\foo is not`, `$x^{2$`: "} is missing", `$x}$`: "closes nothing", `$\frac{1}$`: "lacks an argument",
		`$x^2^3$`: "second ^", `$\left( x$`: `\right is missing`, "$" + strings.Repeat("{", 1000) + "$": "nests",
		"$" + strings.Repeat("x", 5000) + "$": "at most 2000",
	} {
		_, mistake := readLabel(label)
		numtest.Refused(t, mistake, want)
		if plain(label) != label {
			t.Errorf("%.20q is shown as %.20q", label, plain(label))
		}
	}
}

func TestEverySymbolHasAPicture(t *testing.T) {
	setter := typeset{fonts: newFontSet(builtInFonts())}
	for name := range symbols() {
		setter.set("${"+name+" }$", 10, 0)
	}
	for _, command := range []string{`\mathbb`, `\mathcal`, `\mathbf`} {
		setter.set("$"+command+"{ABCDEFGHIJKLMNOPQRSTUVWXYZ1}$", 10, 0)
	}
	for char := range setter.fonts.missing {
		t.Errorf("%c is a box", char)
	}
}

// TeX puts 4/18 of the font's size around a binary operator and 5/18 around a relation, but none after a sign.
func TestSpacingIsTeXs(t *testing.T) {
	setter := typeset{fonts: newFontSet(builtInFonts())}
	for _, c := range []struct {
		formula, text string
		space         vg.Length
	}{
		{"$1-2$", "1−2", 8}, {"$1=2$", "1=2", 10}, {"$-2$", "−2", 0}, {"$1=-2$", "1=−2", 10}, {`$\log 2$`, "log2", 3},
	} {
		space := setter.measure(c.formula, 18).X - setter.measure(c.text, 18).X
		if math.Abs(float64(space-c.space)) > 1e-9 {
			t.Errorf("%s has %g of space, want %g", c.formula, space, c.space)
		}
	}
}

func TestScriptsStandAboveAndBelow(t *testing.T) {
	runs := typeset{fonts: newFontSet(builtInFonts())}.set(`$x_i^{2^n}$`, 10, 0).runs
	x, two, n, i := runs[0], runs[1], runs[2], runs[3]
	if x.alphabet != italic || two.alphabet != upright || !(n.size < two.size && two.size < x.size) ||
		!(i.start.Y < 0 && 0 < two.start.Y && two.start.Y < n.start.Y) || i.start.X != x.width() {
		t.Errorf("the parts are %+v", runs)
	}
}

func FuzzLabel(f *testing.F) {
	f.Add(`a $\sqrt[3]{\frac{\hat x_i^2}{\left\|\mathbb{R}\right.}} \text{b} \rm c$ \$ ($)`)
	f.Add("$\alpha{}^{}\\bar{}\\sqrt{}\\text{}$\n$x")
	setter := typeset{fonts: newFontSet(builtInFonts())}
	f.Fuzz(func(t *testing.T, label string) {
		plain(label)
		if size := setter.measure(label, 10); math.IsNaN(float64(size.X+size.Y)) || size.Y <= 0 {
			t.Errorf("the size is %v", size)
		}
		if shown := plain(Literal(label)); shown != string([]rune(label)) {
			t.Errorf("literal text is shown as %q", shown)
		}
	})
}
