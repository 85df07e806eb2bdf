package csv

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ersatz/builtins/formats/formattest"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/table"
)

func parse(t *testing.T, text string, o Options) (*table.Table, error) {
	return Read(t.Context(), strings.NewReader(text), int64(len(text)), o)
}

const clean = "x,y\n0.5,-1\n2,0.001\n"

var sameTable = map[string]string{
	"plain":            clean,
	"Excel":            "\ufeffx,y\r\n0.5,-1\r\n2,1.00E-03\r\n,\r\n,\r\n",
	"German Excel":     "sep=;\nx;y\n0,5;-1\n2;0,001",
	"UTF-16":           inUTF16("x\ty\r\n0.5\t-1\r\n2\t0.001\r\n"),
	"old Mac":          "x,y\r0.5,-1\r2,0.001\r",
	"R":                "\"\",\"x\",\"y\"\n\"1\",0.5,-1\n\"2\",2,0.001\n",
	"R's write.table":  "\"x\" \"y\"\n\"1\" 0.5 -1\n\"2\" 2 0.001\n",
	"pandas":           ",x,y\n0,0.5,-1.0\n1,2.0,0.001\n",
	"numpy":            "# runs\n# x y\n5.0e-01 -1.0e+00\n2.0e+00 1.0e-03\n",
	"Fortran":          "     x        y\n  5.0D-1  -1.0D+0\n  2.0d0    1.0D-3\n",
	"by hand":          "Runs of 3 May\n\n x , y \n\n0.5, −1\n% checked\n +2 , .001\n",
	"a padded title":   "Runs,\n,\nx,y\n0.5,-1\n2,0.001\n",
	"trailing commas":  "x,y,\n0.5,-1,\n2,0.001,\n",
	"quoted commas":    "x,y\n\"0,5\",-1\n2,\"0,001\"\n",
	"tabs and commas":  "x\ty\n0,5\t-1\n2\t0,001\n",
	"blank and commas": "x y\n0,5 -1\n2 0,001\n",
}

func inUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestTheSameTableHoweverItIsSaved(t *testing.T) {
	for name, text := range sameTable {
		got, err := parse(t, text, Options{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if a, err := got.Array(); err != nil || fmt.Sprint(got.Names(), a.Floats()) != "[x y] [0.5 -1 2 0.001]" {
			t.Errorf("%s: got\n%v", name, got)
		}
	}
}

func TestOtherTables(t *testing.T) {
	for text, want := range map[string]string{
		"1 2\n3 4\n":                    "[x1 x2] [1 3]",
		"0,1\n0.1,0.99\n":               "[x1 x2] [0 0.1]",
		"0,5;1\n1,5;2\n":                "[x1 x2] [0.5 1.5]",
		"y\n1.5\n2.5\n":                 "[y] [1.5 2.5]",
		"y\n0,5\n1,5\n":                 "[y] [0.5 1.5]",
		"a;b\n1.234,5;2\n12 345,25;3\n": "[a b] [1234.5 12345.25]",
		"a,b\n\"1,234.5\",2\n":          "[a b] [1234.5]",
		"100 200\n300 400\n":            "[x1 x2] [100 300]",
		"a;b\n1,250;2\n":                "[a b] [1.25]",
		"a,b\n,1\nNA,2\n#N/A,3\n":       "[a b] [NaN NaN NaN]",
		"a,b\n":                         "[a b] []",
		"name,b\nred fox,1\n7,2\n":      "[name b] [red fox 7]",
		"x,1,2\n0.5,0.6,0.7\n":          "[x 1 2] [0.5]",
		"a b,c d\n1,2\n":                "[a b c d] [1]",
		",0,1\n0,0.5,0.6\n":             "[0 1] [0.5]",
		"a,b\nred,blue\nsky,sea\n":      "[a b] [red sky]",
		"a,b\nm,s\n1,2\n":               "[a b] [1]",
		"a,b\n1_000,2\n0x1p2,3\n":       "[a b] [1_000 0x1p2]",
		"a,b,c\n1,,\n1,2,3\n4,5,\n":     "[a b c] [1 1 4]",
	} {
		got, err := parse(t, text, Options{})
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		c := got.Columns[0]
		withoutEmpty := strings.NewReplacer(" []", "").Replace
		if withoutEmpty(fmt.Sprint(got.Names(), c.Numbers, c.Texts)) != withoutEmpty(want) {
			t.Errorf("%q: got %v %v %v, want %s", text, got.Names(), c.Numbers, c.Texts, want)
		}
	}
}

func TestDoubtfulTablesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "no data",
		"a,b\n1,2\n3\n4,5\n":        "line 3 has 1 fields",
		"a,b\n1,2\n3,4,5\n6,7\n":    "line 3 has 3 fields",
		"1,2\n3,4,5\n6,7,8\n":       "line 1 has 2 fields",
		"a,b\n1,\"2\n":              "line 2 has a quote",
		"a,a\n1,2\n":                `two columns are named "a"`,
		"a;b\n1.234;0,5\n":          "decimal mark is unclear",
		"a,b\n\"1,234\",5\n":        "may be a decimal mark or group thousands",
		"Runs\n0.5,1\n1.5,2\n":      "line 1 has 1 fields but line 2 has 2",
		"1,2\n3\n4,5\n":             "line 2 has 1 fields",
		"0,1,2\n0.5,0.6,0.7\n":      "could be a header or data",
		"a,b\n1,2,3\n4,5,6\n7,8,9":  "has 2 names but the rows have 3",
		"\x00\x01\x02":              "not text",
		strings.Repeat("1", 40<<20): "longer than",
	} {
		_, err := parse(t, text, Options{})
		t.Run(fmt.Sprintf("%.20q", text), func(t *testing.T) { numtest.Refused(t, err, want) })
	}
	settled := numtest.Must(parse(t, "a;b\n1.234;0,5\n", Options{Decimal: ','}))(t)
	numtest.Close(t, "with the mark given", numtest.Must(settled.Array())(t).Floats(), []float64{1234, 0.5}, 0)
}

// The table spans many pieces, with line ends inside quotes, and text that first shows in the last row.
func TestALongTable(t *testing.T) {
	const rows = 150_000
	var b strings.Builder
	b.WriteString("i,root,note,late\n")
	for i := range rows {
		fmt.Fprintf(&b, "%d,%v,\"two\nlines\",%d\n", i, math.Sqrt(float64(i)), i)
	}
	got := numtest.Must(parse(t, b.String()+"0,0,,7b\n", Options{}))(t)
	for i := range rows {
		root, text := got.Columns[1].Numbers[i], got.Columns[2].Texts[i]
		if root != math.Sqrt(float64(i)) || text != "two\nlines" || int(got.Lines[i]) != 2+2*i {
			t.Fatalf("row %d is wrong", i)
		}
	}
	numtest.Refused(t, got.Numeric(got.Columns[3]), `line 300002: column "late" has the text "7b"`)
}

// Whatever is accepted can be written again.
func FuzzRead(f *testing.F) {
	formattest.Seed(f)
	for _, text := range sameTable {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := parse(t, string(data), Options{})
		if err != nil {
			return
		}
		if err := Write(t.Context(), io.Discard, got, ',', true); err != nil {
			t.Error(err)
		}
	})
}
