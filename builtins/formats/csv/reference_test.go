package csv

import (
	"hash/crc32"
	"math"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/numtest"
	"ersatz/builtins/table"
)

func readReference(t *testing.T, name string) (*table.Table, error) {
	text := numtest.Must(os.ReadFile(numtest.Reference(t, "tables/"+name)))(t)
	return parse(t, string(text), Options{})
}

// The figures are from pandas.read_csv, with the options that each file needs. The CRC is of the names and then the
// cells of text, joined by bars. The moment is the sum of i j x[i, j] / max |x[:, j]| over the columns of numbers,
// counting from 1, and the size is the sum of |x|.
func TestFilesOfOtherProgramsReadAsInPandas(t *testing.T) {
	for _, want := range []struct {
		file          string
		rows, columns int
		lastName      string
		crc           uint32
		moment, size  float64
	}{
		{"comsol_power.txt", 4862, 3, "Pdensity (W/m^3) @ t=0",
			0x80b0f642, 40019778.226278186, 12980721103.57569},
		{"comsol_table.csv", 101, 13, "Weighted average temperature (degC)",
			0x89441d5d, 458692.78805752017, 37406835790.899574},
		{"dakota_tabular.dat", 1000, 23, "response_fn_15",
			0x14e035b6, 5378408.467437241, 39834987537.19781},
		{"forces.dat", 281, 19, "moment_porous_z",
			0xcfc15e10, 150075.56912841316, 239374.4784389544},
		{"salib_model_input.txt", 400, 3, "x3",
			0xfe3eaee8, 9531.777777777781, 2088.8100464},
		{"salib_model_output.txt", 400, 1, "x1",
			0xf7e1e13b, 8856.390286827911, 450.56106253734225},
		{"smt_additive.csv", 70, 12, "Elongation",
			0xd204b017, 65823.67839011484, 45460.26},
	} {
		got := numtest.Must(readReference(t, want.file))(t)
		texts := got.Names()
		moment := 0.0
		size := 0.0
		j := 0
		for _, c := range got.Columns {
			texts = append(texts, c.Texts...)
			if c.IsText() {
				continue
			}
			j++
			largest := max(floats.Norm(c.Numbers, math.Inf(1)), 1e-300)
			for i, x := range c.Numbers {
				moment += float64((i+1)*j) * x / largest
			}
			size += floats.Norm(c.Numbers, 1)
		}
		if got.Len() != want.rows || len(got.Columns) != want.columns || texts[want.columns-1] != want.lastName ||
			crc32.ChecksumIEEE([]byte(strings.Join(texts, "|"))) != want.crc || got.Notes != nil {
			t.Errorf("%s: got %d rows of %q, and the notes %q", want.file, got.Len(), got.Names(), got.Notes)
		}
		numtest.Close(t, want.file, []float64{moment, size}, []float64{want.moment, want.size}, 1e-11)
	}
	_, err := readReference(t, "ansys_log_en.csv")
	numtest.Refused(t, err, "the header changes on line 23, from that on line 11")
}
