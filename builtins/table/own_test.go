package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/numtest"
)

// throughForm returns the text that a cell's value and form give back, if it has a form.
func throughForm(cell string) (string, bool) {
	x, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	form, regular := FormOf(cell)
	if err != nil || !regular {
		return "", false
	}
	return string(form.appendNumber(nil, x)), true
}

func TestAFormGivesBackEveryDigit(t *testing.T) {
	rng := numtest.Random(1)
	for range 100_000 {
		digits := make([]byte, 1+rng.IntN(22))
		alphabet := []string{"0123456789", "09", "9999999990", "0000000001"}[rng.IntN(4)]
		for i := range digits {
			digits[i] = alphabet[rng.IntN(len(alphabet))]
		}
		whole := 1 + rng.IntN(2)*rng.IntN(len(digits))
		cell := strings.TrimSuffix(string(digits[:whole])+"."+string(digits[whole:]), ".")
		cell = []string{"", "-"}[rng.IntN(2)] + cell
		cell += []string{"", "", "e+00", "e-07", "E+99", "e5", "e-00"}[rng.IntN(7)]
		if got, regular := throughForm(cell); regular && got != cell {
			t.Fatalf("%s came back as %s", cell, got)
		}
	}
}

// Otherwise a table would take the memory of its text.
func TestWhatProgramsPrintHasAForm(t *testing.T) {
	const trials = 10_000
	rng := numtest.Random(2)
	lacking := 0
	for range trials {
		x := rng.NormFloat64() * math.Pow10(rng.IntN(20)-15)
		for _, cell := range []string{Text(x), fmt.Sprintf("%.18e", x), fmt.Sprintf("%.3f", x)} {
			if _, regular := FormOf(cell); !regular {
				lacking++
			}
		}
	}
	if lacking > trials/20 { // 4 in 100 tails of 19 digits are near a carry
		t.Errorf("%d cells have no form", lacking)
	}
}

func TestIdsArePrintedAsTheyWereRead(t *testing.T) {
	own := &Own{Forms: []Form{OddForm(0), OddForm(1)}, Odd: []string{"007", "1700000000123456789"}}
	id := &Column{Name: "id", DType: array.Double, Numbers: []float64{7, 1700000000123456789}, Own: own}
	same(t, strings.Fields((&Table{Columns: []*Column{id}}).String()), "[id 007 1700000000123456789]")
}

func FuzzForm(f *testing.F) {
	for _, cell := range []string{"1.10", "-0", "0,5", "2.36E+08", "0.60000000000000009", "9.999999999999999999e+00"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		if got, regular := throughForm(cell); regular && got != cell {
			t.Errorf("%s came back as %s", cell, got)
		}
	})
}
