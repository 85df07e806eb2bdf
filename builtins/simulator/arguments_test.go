package simulator

import (
	"math"
	"strconv"
	"testing"

	"ersatz/builtins/num/numtest"
)

func TestNumbersAsArguments(t *testing.T) {
	got := pointText([]float64{25e6, -1 << 53, 1234567.5, 0.001, 0, 1e-30, 1e300})
	if want := "25000000 -9007199254740992 1234567.5 0.001 0 1e-30 1e+300"; got != want {
		t.Errorf("got %s", got)
	}
	rng := numtest.Random(1)
	for range 1000 {
		x := math.Ldexp(rng.NormFloat64(), rng.IntN(200)-100)
		if back, _ := strconv.ParseFloat(pointText([]float64{x}), 64); back != x {
			t.Fatalf("%v came back as %v", x, back)
		}
	}
}

func TestPlaceholders(t *testing.T) {
	spec := Spec{Names: []string{"speed", "größe"}}
	for arg, want := range map[string]string{
		"--v={speed},{größe},{0}":  "--v=3,4,3",
		`{"a":{"v":{speed}}}`:      `{"a":{"v":3}}`,
		"{ print $1 } /x/{next}{}": "{ print $1 } /x/{next}{}",
		"{print}":                  "{print}",
		"echo ${HOME} {1}":         "echo ${HOME} 4",
		`x={0}; print(f"{x}")`:     `x=3; print(f"{x}")`,
		"{{sped}} {{0}}":           "{sped} {3}",
	} {
		if got, _, err := spec.fill(arg, []string{"3", "4"}); got != want || err != nil {
			t.Errorf("%s gave %s, %v", arg, got, err)
		}
	}
	for _, arg := range []string{"{sped}", "--sped={sped}", `{"v": {sped}}`, "sim {0} {sped} | tail"} {
		_, _, err := spec.fill(arg, []string{"3", "4"})
		numtest.Refused(t, err, "{sped}, which names no input")
	}
}

func FuzzArgumentsAndOutput(f *testing.F) {
	f.Add("{{0}} ${a} {99999999999999999999}")
	f.Add("1.5D3, 2;3")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Spec{Args: []string{"sim", text}}.arguments("1 2")
		mentions(text)
		values, _ := parseValues(text)
		for _, y := range values {
			if math.IsNaN(y) || math.IsInf(y, 0) {
				t.Errorf("%q gave %v", text, y)
			}
		}
	})
}
