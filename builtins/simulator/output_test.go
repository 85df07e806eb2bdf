package simulator

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ersatz/builtins/num/numtest"
)

func readOutput(t *testing.T, o Output, text string) ([]float64, error) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, o.File), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	values, _, err := Spec{Outputs: []Output{o}}.results(t.Context(), folder, "")
	return values, err
}

func byPattern(pattern string) Output {
	return Output{Name: "y", File: "out", Pattern: pattern, Row: -1}
}

var liftColumn = Output{Name: "y", File: "out", Column: "cl", Row: -1}

func TestResultsAreRead(t *testing.T) {
	for _, c := range []struct {
		o    Output
		text string
		want []float64
	}{
		{byPattern("STRESS"), "STRESS = 1\r\n\xb0C\r\nSTRESS (MPA) . . . : -1.5D+03, at 7\r\n", []float64{-1500}},
		{byPattern("^T"), "T .5 K\nMAX T 9\n", []float64{0.5}},
		{byPattern(`s=([\d.]+)`), "s=1.0D+03\n", []float64{1000}},
		{byPattern(`s=([\d.]+)`), "s=NaN\ns=2.5MPa\n", []float64{2.5}},
		{byPattern(`s=(\S+)$`), "s=0.25-100\r\n", []float64{0.25e-100}},
		{byPattern(`^GRID(.{4})`), "GRID1.259.75\n", []float64{1.25}},
		{Output{Name: "y", File: "out", Pattern: "r", Curve: true}, "r 3\nr 2\n", []float64{3, 2}},
		{liftColumn, "# Force coefficients\n# Time\tCd\tCl\n1\t0.1\t0.5\n2\t0.2\t0.75\n", []float64{0.75}},
		{liftColumn, "t cl\n1 1.0D+00\n2 2.5D-01\n", []float64{0.25}},
		{liftColumn, "t cl\n1 *****\n2 2.5D-01\n", []float64{0.25}},
		{liftColumn, "t;cl\n1;0,5\n2;0,25\n", []float64{0.25}},
		{Output{Name: "y", File: "out", Position: new(1), Curve: true}, "1 5\n2 6\n", []float64{5, 6}},
		{Output{File: "out", Row: -1}, "a,b\n1,2\n3,4\n", []float64{3, 4}},
		{Output{Name: "y", File: "o.json", Column: "u", Row: -1}, `{"ok": true, "u": [1, 2e3]}`, []float64{2000}},
	} {
		if got, err := readOutput(t, c.o, c.text); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%q gave %v, %v; want %v", c.text, got, err, c.want)
		}
	}
}

// None of these may give the value of an earlier line.
func TestBrokenResultsAreRefused(t *testing.T) {
	for _, last := range []string{"NaN", "-nan", "Infinity", "********", "1.#IND"} {
		for _, pattern := range []string{"s =", `s =\s*([-+\d.E]+)`, `s = (\S+) MPa`} {
			_, err := readOutput(t, byPattern(pattern), "s = 1.5 MPa\ns = "+last+" MPa\n")
			numtest.Refused(t, err, last)
		}
	}
	for _, last := range []string{
		"4 0.1 NaN", "4 0.1 ******", "4 ************", "**** **** ****", "NaN NaN NaN", "4 0.1", "4", "4 0.1 1.#QNAN",
		"4************", "**************",
	} {
		if got, err := readOutput(t, liftColumn, "t cd cl\n1 0.1 0.5\n2 0.1 0.6\n3 0.1 0.7\n"+last+"\n"); err == nil {
			t.Errorf("the last row %q gave %v", last, got)
		}
	}
	for text, want := range map[string]string{"": "out is empty", "t cd\n1 2\n": `no column "cl"`} {
		_, err := readOutput(t, liftColumn, text)
		numtest.Refused(t, err, want)
	}
	_, err := readOutput(t, byPattern("s"), "s = 1,5\n")
	numtest.Refused(t, err, `"1,5"`)
}

func FuzzPattern(f *testing.F) {
	f.Add(`s=\s*([\d.]+)?`, "s= 1.0D+03\ns=***")
	f.Add(`^T`, "T (K) .. 1.5-100")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		compiled, err := CompilePattern(pattern)
		if err != nil {
			return
		}
		for _, cell := range matches(compiled, text) {
			if math.IsInf(parseNumber(cell), 0) {
				t.Errorf("%q is infinite", cell)
			}
		}
	})
}
