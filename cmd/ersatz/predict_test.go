package main

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ersatz/builtins/num/numtest"
)

// awkwardCells are families of cells that a program is tempted to rewrite. A column draws from one or two.
var awkwardCells = [][]string{
	{"007", "010", "20240105", "1700000000123456789", "1700000000123456790", "+5", "-5", "-0"},
	{"1.10", "12d3", "1E5", "0.60000000000000009", ".5", "2.36E+08", "0.31-101"},
	{"NA", "", "null", "nan", "#N/A", "#DIV/0!", "FAILED", "TRUE"},
	{"#008", "!3", "%5", "-x", "=A1", "'=A1", "'007", "@home"},
	{"M\xfcller", "Müller", "a, b; c", "say \"so\"", "two\nlines", "2024-01-05"},
}

// awkwardTable returns a header and rows, with the model's input x in the last column.
func awkwardTable(rng *rand.Rand, decimal string) [][]string {
	names := []string{"id", "y", "y_predicted", "Y_predicted_2", "outside_range", "400", "T [\xb0C]", "-n"}
	rows := make([][]string, 4+rng.IntN(6))
	for _, k := range rng.Perm(len(names))[:1+rng.IntN(5)] {
		cells := slices.Concat(awkwardCells[rng.IntN(len(awkwardCells))], awkwardCells[rng.IntN(len(awkwardCells))])
		rows[0] = append(rows[0], names[k])
		for i := 1; i < len(rows); i++ {
			rows[i] = append(rows[i], strings.Replace(cells[rng.IntN(len(cells))], ".", decimal, 1))
		}
	}
	if rng.IntN(3) == 0 {
		rows[0][0], rows[1][0] = "", "1"
	}
	rows[0] = append(rows[0], "x")
	for i := 1; i < len(rows); i++ {
		rows[i] = append(rows[i], fmt.Sprintf("0%s%d0", decimal, i))
	}
	return rows
}

func TestPredictReturnsATablesOwnCells(t *testing.T) {
	dir := t.TempDir()
	rng := numtest.Random(1)
	output(t, command(t, dir, "-c", `x = linspace(0, 1, 9)
io.write("model.safetensors", kernel.gp(table({"x": x, "y": 2 * x}), "y"))`))
	for trial := range 40 {
		separator, decimal := []rune{',', ';'}[trial%2], []string{".", ","}[trial%2]
		rows := awkwardTable(rng, decimal)
		name := fmt.Sprint("points", trial)
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma = separator
		if err := w.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name+".csv"), []byte(text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
		t.Log(text.String())
		output(t, command(t, dir, "run", "predict", "--model", "model.safetensors", "--data", name+".csv"))
		predicted := numtest.Must(os.ReadFile(filepath.Join(dir, name+"-predicted.csv")))(t)
		r := csv.NewReader(strings.NewReader(string(predicted)))
		r.Comma = separator
		got := numtest.Must(r.ReadAll())(t)
		width := len(rows[0])
		startsWith := func(got, own []string) bool { return len(got) == width+4 && slices.Equal(got[:width], own) }
		if !slices.EqualFunc(got, rows, startsWith) {
			t.Fatalf("got\n%s", predicted)
		}
		for i := 1; i < len(got); i++ {
			y := numtest.Must(strconv.ParseFloat(strings.Replace(got[i][width], decimal, ".", 1), 64))(t)
			numtest.Near(t, "the prediction", y, 0.2*float64(i), 1e-3)
		}
	}
}
