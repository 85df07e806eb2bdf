package xlsx

import (
	"bytes"
	"io"
	"math"
	"strings"
	"testing"

	"ersatz/builtins/formats/csv"
	"ersatz/builtins/formats/formattest"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/table"
)

func written(t testing.TB, sheets ...Sheet) []byte {
	var out bytes.Buffer
	if err := Write(t.Context(), &out, sheets); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func sheetOf(name string, columns ...*table.Column) Sheet {
	return Sheet{name, &table.Table{Columns: columns}, true}
}

func numbers(name string, x ...float64) *table.Column {
	return &table.Column{Name: name, DType: array.Double, Numbers: x}
}

func TestEveryDigitAndLetterComesBack(t *testing.T) {
	texts := []string{"=1+1", "007", "'007", "'=x", "1,5", "<a>&_x0041_x0042_", "a\r\nb", "TRUE", "#N/A", "", "é😀"}
	edges := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 5e-324, math.MaxFloat64, 0.1 + 0.2, 1e21, 0, 1, 2, 3}
	random := make([]float64, len(texts))
	rng := numtest.Random(1)
	for i := range random {
		random[i] = math.Ldexp(rng.NormFloat64(), rng.IntN(2000)-1000)
	}
	note := &table.Column{Name: "=note", Texts: texts}
	for _, s := range []Sheet{
		sheetOf("all", note, numbers("400", random...), numbers("y", edges...)),
		sheetOf("versions", &table.Column{Name: "2024", Texts: []string{"1.10", "1.1"}}, numbers("y", 1, 2)),
		sheetOf("alone", numbers("y", edges...)),
	} {
		got := numtest.Must(read(t, written(t, s), Choice{}, csv.Options{}))(t)
		if sketch(got) != sketch(s.Table) {
			t.Errorf("got  %s\nwant %s", sketch(got), sketch(s.Table))
		}
	}
}

func TestTheBytesAreAlwaysTheSame(t *testing.T) {
	sheets := []Sheet{sheetOf("b", numbers("x", 1)), sheetOf("Sheet1", numbers("y", 2)), sheetOf("a", numbers("z", 3))}
	first := written(t, sheets...)
	for range 8 {
		if !bytes.Equal(first, written(t, sheets...)) {
			t.Fatal("the bytes differ")
		}
	}
	for _, s := range sheets {
		check(t, numtest.Must(read(t, first, Choice{Name: s.Name}, csv.Options{}))(t), sketch(s.Table), "")
	}
}

func TestAFilesOwnCellsAreKept(t *testing.T) {
	const text = "id,ok,y\n007,TRUE,FAILED\n1234567890123456789,FALSE,2.50\n"
	file, size := formattest.Of([]byte(text))
	own := numtest.Must(csv.Read(t.Context(), file, size, csv.Options{}))(t)
	got := numtest.Must(read(t, written(t, Sheet{"a", own, true}), Choice{}, csv.Options{}))(t)
	check(t, got, `id["007" "1234567890123456789"] ok[1 0] y[NaN 2.5]`, `"FAILED"`)
}

func TestAWorkbooksTextIsNoFormulaInCSV(t *testing.T) {
	data := pack(t, "a", sheetXML("=k|=y\n@a|2\n=1+1|=error()"))
	var out bytes.Buffer
	err := csv.Write(t.Context(), &out, numtest.Must(read(t, data, Choice{}, csv.Options{}))(t), ',', true)
	if want := "'=k,'=y\n'@a,2\n'=1+1,'=error()\n"; err != nil || out.String() != want {
		t.Errorf("got %q and %v, want %q", out.String(), err, want)
	}
}

func TestWhatAWorkbookCannotHoldIsRefused(t *testing.T) {
	text := func(cell string) Sheet { return sheetOf("a", &table.Column{Name: "k", Texts: []string{cell}}) }
	for want, sheets := range map[string][]Sheet{
		"needs a sheet":            nil,
		`"a/b" cannot name`:        {sheetOf("a/b")},
		"1 to 31 characters":       {sheetOf(strings.Repeat("a", 32))},
		`two sheets are named "A"`: {sheetOf("a"), sheetOf("A")},
		"this needs 1048577 and 1": {sheetOf("a", numbers("x", make([]float64, 1<<20)...))},
		"a control character":      {text("a\x01")},
		"not UTF-8":                {text("\xb5m")},
		"a cell holds 32767":       {text(strings.Repeat("😀", 1<<14))},
	} {
		numtest.Refused(t, Write(t.Context(), io.Discard, sheets), want)
	}
}

func BenchmarkRead(b *testing.B) {
	const rows, columns = 20_000, 10
	values := array.Of(array.Double, numtest.Uniform(numtest.Random(1), rows*columns), rows, columns)
	data := written(b, Sheet{"a", numtest.Must(table.OfArray(values))(b), true})
	for b.Loop() {
		numtest.Must(read(b, data, Choice{}, csv.Options{}))(b)
	}
}
