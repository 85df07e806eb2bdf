package simulator

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"ersatz/builtins/num/numtest"
)

var wing = Spec{Names: []string{"t", "ribs", "skin (a:b)"}, Kinds: []Kind{Real, Integer, Category}}

func filled(text string, coordinates ...string) (string, error) {
	t, err := parseTemplate("wing.inp", text, wing.Names)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = t.fill(wing, coordinates, func(piece string) { out.WriteString(piece) })
	return out.String(), err
}

func TestAllButPlaceholdersStays(t *testing.T) {
	for _, text := range []string{
		"$ 20 \xb0C\r\n#include \"a\"\r\n", "a { b ${t}; c {t}; d #{ $t #}; }", "m = {{1, 2}, {3, 4}}; n = {{0}}",
		"{{}}{{", "10{0} %s \\{{\n t }}",
	} {
		if got, err := filled(text+"|{{t}}|"+text, "2.5", "3", "x"); got != text+"|2.5|"+text || err != nil {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
}

func TestFormats(t *testing.T) {
	for _, c := range []struct{ text, t, want string }{
		{"{{t}} {{ ribs }} {{skin (a:b)}}", "2", "2.0 12 {{t}} $x"},
		{`{{{t}}} {{"{{"}}t}}`, "1e-30", "{1.0e-30} {{t}}"},
		{"{{t:8}}{{ribs:8}}{{skin (a:b):10}}|", "2", "      2.      12{{t}} $x  |"},
		{"{{t:8}}", "3.14159265", "3.141593"},
		{"{{t:8}}", "-0.012345678", "-.012346"},
		{"{{t:8}} {{t:8n}}", "210123456789", "2.101E11 2.101+11"},
		{"{{t:8}} {{t:8n}}", "7.85432e-09", "7.854E-9 7.8543-9"},
		{"{{t:8}}", "9999999.7", "    1.E7"},
		{"{{t:<6.2f}}|{{t:%10.3E}}|{{t:07.1f}}", "-1.5", "-1.50 |-1.500E+00|-0001.5"},
		{"{{ribs:04d}}|{{ribs:.1f}}", "0", "0012|12.0"},
	} {
		if got, err := filled(c.text, c.t, "12", "{{t}} $x"); got != c.want || err != nil {
			t.Errorf("%s at %s gave %q, %v; want %q", c.text, c.t, got, err, c.want)
		}
	}
}

// Eight columns hold a sign, a point, a signed exponent of two digits with its letter, and two digits.
func TestEightColumnsAreNeverPassed(t *testing.T) {
	rng := numtest.Random(1)
	for range 2000 {
		x := rng.NormFloat64() * math.Pow(10, float64(rng.IntN(60)-30))
		text := closest(x, 8, false)
		back, err := strconv.ParseFloat(text, 64)
		if err != nil || len(text) > 8 || !strings.Contains(text, ".") || math.Abs(back/x-1) > 0.05 {
			t.Fatalf("%v became %q", x, text)
		}
	}
}

func TestMistakesInTemplates(t *testing.T) {
	for text, want := range map[string]string{
		"a\n{{t}}\n{{rib}}":  "wing.inp, line 3: {{rib}} names no input: the names are t, ribs",
		"{{T:8}}":            "names no input",
		"{{t} ":              "lacks a closing brace",
		"{{t:F8.3}}":         "is no format",
		"{{t:4.2f}}":         "1234.50 does not fit in 4 columns",
		"{{t:d}}":            "not a whole number",
		"{{ribs:1}}":         "12 does not fit",
		"{{skin (a:b):.2f}}": "is a name",
	} {
		_, err := filled(text, "1234.5", "12", "foam")
		numtest.Refused(t, err, want)
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add(`{{t:8n}} {{"{{"}} {{{ribs:<3d}}} {{1,2}}`, 1.5e300)
	f.Fuzz(func(t *testing.T, text string, x float64) {
		got, err := filled(text, pointText([]float64{x}), "3", "foam")
		if !strings.Contains(text, "{{") && (err != nil || got != text) {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	})
}
