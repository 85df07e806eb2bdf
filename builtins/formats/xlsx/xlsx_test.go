package xlsx

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/formats/csv"
	"ersatz/builtins/formats/formattest"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/table"
)

// sheetXML returns a sheet of rows with bars between their cells. A cell is a number if it reads as one, an error if
// it starts with #, and otherwise text, as it also is behind an apostrophe. One that starts with > or a blank is the
// rest of its element.
func sheetXML(grid string, merged ...string) string {
	var out strings.Builder
	for i, row := range strings.Split(grid, "\n") {
		fmt.Fprintf(&out, `<row r="%d">`, i+1)
		for j, cell := range strings.Split(row, "|") {
			fmt.Fprintf(&out, `<c r="%v"`, place{i + 1, j})
			switch _, err := strconv.ParseFloat(cell, 64); {
			case cell == "":
				out.WriteString(` s="0"/>`)
			case err == nil:
				fmt.Fprintf(&out, `><v>%s</v></c>`, cell)
			case cell[0] == '#':
				fmt.Fprintf(&out, ` t="e"><v>%s</v></c>`, cell)
			case cell[0] == '>' || cell[0] == ' ':
				out.WriteString(cell + "</c>")
			default:
				fmt.Fprintf(&out, ` t="inlineStr"><is><t>%s</t></is></c>`, strings.TrimPrefix(cell, "'"))
			}
		}
		out.WriteString("</row>")
	}
	out.WriteString("</sheetData><mergeCells>")
	for _, reference := range merged {
		fmt.Fprintf(&out, `<mergeCell ref="%s"/>`, reference)
	}
	return "<worksheet><sheetData>" + out.String() + "</mergeCells></worksheet>"
}

func rowsXML(rows string) string { return "<worksheet><sheetData>" + rows + "</sheetData></worksheet>" }

// pack returns a workbook of some names, each followed by its sheet. A sheet whose name starts with a point is hidden.
func pack(t testing.TB, namesAndSheets ...string) []byte {
	const relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	add := func(name, text string) {
		part := numtest.Must(archive.CreateHeader(&zip.FileHeader{Name: name}))(t)
		numtest.Must(io.WriteString(part, text))(t)
	}
	links := func(links string) string {
		return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` +
			links + "</Relationships>"
	}
	var tabs, targets string
	for i := 0; i < len(namesAndSheets); i += 2 {
		name, state := namesAndSheets[i], "visible"
		if name[0] == '.' {
			state = "hidden"
		}
		tabs += fmt.Sprintf(`<sheet name="%s" state="%s" sheetId="%d" r:id="r%[3]d"/>`, name, state, i+1)
		targets += fmt.Sprintf(`<Relationship Id="r%d" Type="%s/worksheet" Target="%[1]d.xml"/>`, i+1, relations)
		add(fmt.Sprintf("xl/%d.xml", i+1), namesAndSheets[i+1])
	}
	add("_rels/.rels", links(`<Relationship Id="r" Type="`+relations+`/officeDocument" Target="xl/workbook.xml"/>`))
	add("xl/_rels/workbook.xml.rels", links(targets))
	add("xl/workbook.xml", `<workbook xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="`+
		relations+`"><sheets>`+tabs+"</sheets></workbook>")
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func read(t testing.TB, data []byte, choice Choice, o csv.Options) (*table.Table, error) {
	return Read(t.Context(), bytes.NewReader(data), int64(len(data)), choice, o)
}

// sketch spells out a table's columns.
func sketch(t *table.Table) string {
	var columns []string
	for _, c := range t.Columns {
		if c.IsText() {
			columns = append(columns, fmt.Sprintf("%s%q", c.Name, c.Texts))
		} else {
			columns = append(columns, fmt.Sprint(c.Name, c.Numbers))
		}
	}
	return strings.Join(columns, " ")
}

func check(t *testing.T, got *table.Table, want, note string) {
	t.Helper()
	if sketch(got) != want {
		t.Errorf("got  %s\nwant %s", sketch(got), want)
	}
	if notes := strings.Join(got.Notes, "\n"); !strings.Contains(notes, note) || note == "" && notes != "" {
		t.Errorf("the notes are %q, want %q", notes, note)
	}
}

func TestSheetsAsPeopleKeepThem(t *testing.T) {
	const clean = "x[1 3 5] y[2 4 7]"
	for name, c := range map[string]struct{ sheet, want, note string }{
		"plain":       {sheetXML("x|y\n1|2\n3|4\n5|7"), clean, ""},
		"from C3":     {sheetXML("\n\n||x|y\n||1|2\n\n||3|4\n||5|7\n|||||"), clean, ""},
		"title":       {sheetXML("Runs, 2nd try\nx|y\n1|2\n3|4\n5|7", "A1:B1"), clean, "on line 1, is set aside"},
		"title aside": {sheetXML("Runs\n\n|x|y\n|1|2\n|3|4\n|5|7"), clean, "in A1, is set aside"},
		"settings":    {sheetXML("Speed|12\n\nx|y\n1|2\n3|4\n5|7"), clean, "on line 1, is set aside"},
		"units":       {sheetXML("x|y\nmm|K\n1|2\n3|4\n5|7"), clean, "line 2 is set aside as a row of units"},
		"repeat":      {sheetXML("x|y\n1|2\nx|y\n3|4\n5|7"), clean, "repeated on line 3"},
		"totals":      {sheetXML("x|y\n1|2\n3|4\n5|7\nTotal|><f>SUM(B2:B4)</f><v/>"), clean, "on line 5"},
		"footnote":    {sheetXML("x|y\n1|2\n3|4\n5|7\n|* 2 were rerun"), clean, "text on line 5"},
		"notes":       {sheetXML("x|y\n1|2|odd\n3|4\n5|7|||g|9.81"), clean, "in C2:F4, is set aside"},
		"spacer":      {sheetXML("x||y\n1||2\n3||4\n5||7"), clean, ""},
		"labels":      {sheetXML("|x|y\n0|1|2\n1|3|4\n2|5|7"), clean, ""},
		"formula":     {sheetXML("x|y\n1|><f>2*A2</f><v>2</v>\n3|4\n5|7"), clean, ""},
		"typed text":  {sheetXML("x|y\n1|'2\n3|4\n5|'7.0"), clean, "on lines 2, 4, numbers that are stored as text"},
		"no header":   {sheetXML("1.5|2\n3|4"), "x1[1.5 3] x2[2 4]", ""},
		"few outputs": {sheetXML("x|y\n1|2\n3\n5\n6\n8"), "x[1 3 5 6 8] y[2 NaN NaN NaN NaN]", ""},
		"errors":      {sheetXML("x|y\n1|#N/A\n3|#SPILL!\n5|7"), "x[1 3 5] y[NaN NaN 7]", `on line 2, "#N/A"`},
		"codes":       {sheetXML("id|y\n'007|1\n'1e3|2"), `id["007" "1e3"] y[1 2]`, ""},
		"comma":       {sheetXML("x|y\n1|2\n3|1,5"), `x[1 3] y["2" "1,5"]`, `on line 3, "1,5" is stored as text`},
		"marks":       {sheetXML("% wet|'400\n1|2\n3|4"), "% wet[1 3] 400[2 4]", ""},
		"typed 1.1":   {sheetXML("k|y\n1.1000000000000001|2\n316L|4"), `k["1.1" "316L"] y[2 4]`, ""},
		"groups": {
			sheetXML("n|In||Out\n|a|T|T|y\n1|2|3|4|5", "B1:C1", "D1:E1"),
			"n[1] a[2] In T[3] Out T[4] y[5]", "completed from the line above",
		},
		"names like units": {
			sheetXML("n|Size||y\n|L|h\n1|2|3|4", "B1:C1"), "n[1] L[2] h[3] y[4]", "starts on line 2",
		},
		"pasted as text": {sheetXML("x|y\n'1|'2\n'3|'4\n'5|'7"), clean, "on lines 2, 3, 4, numbers that are stored"},
		"text fractions": {sheetXML("id|x|y\n'12|'0.5|1\n'13|−2|4"), `id["12" "13"] x[0.5 -2] y[1 4]`, "on lines 2, 3"},
		"text in German": {sheetXML("x|y\n'2.604|0,5\n'7|'1"), `x["2.604" "7"] y["0,5" "1"]`, "decimal= reads"},
		"few true numbers": {
			sheetXML("x|y\n1,25|0,5\n7|1,5\n2,25|2,5"), `x["1,25" "7" "2,25"] y["0,5" "1,5" "2,5"]`, "decimal= reads",
		},
		"one name": {sheetXML("t|F\n1|2|3\n4|5|6", "B1:C1"), "t[1 4] F_1[2 5] F_2[3 6]", ""},
		"merged down": {
			sheetXML("k|y\ntin|1\n|2\nzinc|4", "A2:A3"), `k["tin" "tin" "zinc"] y[1 2 4]`, "",
		},
		"rich": {
			sheetXML("k|y\n" +
				` t="inlineStr"><is><r><t>a&amp;</t></r><r><t>_x0042_</t></r><rPh><t>z</t></rPh></is>|1`),
			`k["a&B"] y[1]`, "",
		},
		"prefixes, and no references": {
			`<x:worksheet><x:sheetData><x:row><x:c><x:v>1</x:v></x:c></x:row>` +
				`<x:row hidden="1"><x:c><x:v>2</x:v></x:c></x:row></x:sheetData></x:worksheet>`,
			"x1[1 2]", "1 of them, from line 2 on",
		},
		"formatted to the end": {
			rowsXML(`<row r="7"><c r="B7"><v>1</v></c></row><row r="1048576"><c r="XFD1048576" s="1"/></row>`),
			"x1[1]", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			check(t, numtest.Must(read(t, pack(t, "a", c.sheet), Choice{}, csv.Options{}))(t), c.want, c.note)
		})
	}
}

func TestADecimalMarkReadsNumbersFromText(t *testing.T) {
	data := pack(t, "a", sheetXML("x|y\n1.25|1,5\n3|'1.500"))
	check(t, numtest.Must(read(t, data, Choice{}, csv.Options{Decimal: ','}))(t), "x[1.25 3] y[1.5 1500]", "")
}

func TestTheSheetWithDataIsChosen(t *testing.T) {
	cover, empty := sheetXML("Study\nVersion|2\nStatus|draft"), rowsXML("")
	first, second := sheetXML("x\n1\n2"), sheetXML("y|z\n3|4")
	one := pack(t, "Cover", cover, "Empty", empty, ".old", second, "Runs", first)
	check(t, numtest.Must(read(t, one, Choice{}, csv.Options{}))(t), "x[1 2]", `not "Cover" (1), ".old" (3, hidden)`)

	two := pack(t, "Cover", cover, "Runs", first, "2", second)
	for choice, want := range map[Choice]string{
		{Name: "runs"}: "x[1 2]", {Position: 2}: "x[1 2]", {Name: "2"}: "y[3] z[4]", {Name: "3"}: "y[3] z[4]",
	} {
		check(t, numtest.Must(read(t, two, choice, csv.Options{}))(t), want, "")
	}
	for choice, want := range map[Choice]string{
		{}:            `several sheets have data: "Runs" (2), "2" (3); choose`,
		{Name: "Run"}: `no sheet "Run"; its sheets are "Cover" (1), "Runs" (2)`,
		{Position: 4}: "no sheet 4",
	} {
		_, err := read(t, two, choice, csv.Options{})
		numtest.Refused(t, err, want)
	}
}

// The fixtures are those of .ci/workbooks.py.
func TestWorkbooksOfOtherPrograms(t *testing.T) {
	const want = `Run["007" "008" "009" "010"] Inlet T[300 310.5 320 330] Outlet T[0.123456789012345 2 NaN 4] ` +
		`Ratio[150 155.25 NaN 165] Done[1 0 1 1] Day["2024-01-05" "2024-02-29 10:30:00" "1999-12-31" "2024-01-08"] ` +
		`Alloy["mild steel" "mild steel" "1,5" "brass"]`
	for _, name := range []string{"openpyxl", "mac", "libreoffice"} {
		file, size := formattest.Open(t, "testdata/"+name+".xlsx")
		check(t, numtest.Must(Read(t.Context(), file, size, Choice{}, csv.Options{}))(t), want, `line 10, "#DIV/0!"`)
		_, err := Read(t.Context(), file, size, Choice{Name: "Chart"}, csv.Options{})
		if err == nil {
			t.Errorf("%s: a chart is read", name)
		}
	}
	file, size := formattest.Open(t, "testdata/zeros.xlsx")
	_, err := Read(t.Context(), file, size, Choice{}, csv.Options{})
	numtest.Refused(t, err, "the formula in B2 has no stored value")
}

// The moments are the sums of i x[i], from pandas.read_excel.
func TestTheEnergyDataReadAsInPandas(t *testing.T) {
	file, size := formattest.Open(t, numtest.Reference(t, "tables/ENB2012_data.xlsx"))
	got := numtest.Must(Read(t.Context(), file, size, Choice{}, csv.Options{}))(t)
	if strings.Join(got.Names(), "") != "X1X2X3X4X5X6X7X8Y1Y2" || got.Len() != 768 || len(got.Notes) > 0 {
		t.Fatalf("got %v, %d rows and the notes %q", got.Names(), got.Len(), got.Notes)
	}
	counting := floats.Span(make([]float64, got.Len()), 1, 768)
	for j, want := range []float64{
		224553.28, 199284176, 94139584, 52572296, 1534176, 1034496, 90810, 951480, 6949197.506, 7504037.83,
	} {
		numtest.Near(t, got.Columns[j].Name, floats.Dot(counting, got.Columns[j].Numbers)/want, 1, 1e-13)
	}
}

// claiming returns a workbook whose sheet is packed, and is said to unpack to so many bytes.
func claiming(t *testing.T, sheet string, size uint64) []byte {
	var packed, out bytes.Buffer
	packer := numtest.Must(flate.NewWriter(&packed, flate.BestSpeed))(t)
	numtest.Must(io.WriteString(packer, sheet))(t)
	err := packer.Close()
	archive := zip.NewWriter(&out)
	for _, part := range numtest.Must(zip.NewReader(formattest.Of(pack(t, "a", ""))))(t).File[1:] {
		err = errors.Join(err, archive.Copy(part))
	}
	header := &zip.FileHeader{
		Name: "xl/1.xml", Method: zip.Deflate, CompressedSize64: uint64(packed.Len()), UncompressedSize64: size,
	}
	numtest.Must(packed.WriteTo(numtest.Must(archive.CreateRaw(header))(t)))(t)
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestBadWorkbooksAreRefused(t *testing.T) {
	plain := sheetXML("x|y\n1|2\n3|4")
	one := func(sheet string) []byte { return pack(t, "a", sheet) }
	for want, data := range map[string][]byte{
		"the limit for a workbook is 1 GiB": claiming(t, plain, 1<<30),
		"unpacks to more than it says":      claiming(t, plain+strings.Repeat(" ", 1<<20), 100),
		"checksum":                          bytes.Replace(one(plain), []byte("<v>3"), []byte("<v>5"), 1),
		"protected by a password":           []byte(compoundSignature + "..."),
		"if it is text, name it .csv":       []byte("x,y\n1,2\n"),
		"cut short":                         one(plain)[:500],
		"unexpected EOF":                    one(plain[:len(plain)/2]),
		"it has no data":                    one("<worksheet/>"),
		"beyond the last of a sheet":        one(rowsXML(`<row r="99999999999"/>`)),
		"is no cell from A1":                one(rowsXML(`<row><c r="ZZZZZZZZZZZZZZZZ1"/></row>`)),
		"longer than 1 MiB":                 one(sheetXML(strings.Repeat("a", 4<<20))),
		"the text of A1 is lacking":         one(sheetXML(` t="s"><v>3</v>`)),
		"formula in B3 has no stored value": one(sheetXML("x|y\n1|2\n3|><f>A3</f><v></v>")),
		"the header changes on line 5":      one(sheetXML("x|y\n1|2\n3|4\n\nx|z\n5|6")),
		`two columns are named "x"`:         one(sheetXML("x|y||x|y\n1|2||3|4")),
	} {
		_, err := read(t, data, Choice{}, csv.Options{})
		numtest.Refused(t, err, want)
	}
}

func TestReadingStopsWhenAsked(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	file, size := formattest.Of(pack(t, "a", sheetXML("x\n1")))
	if _, err := Read(ctx, file, size, Choice{}, csv.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	formattest.Seed(f, "testdata/*.xlsx")
	f.Add(pack(f, "a", sheetXML("x|y\n1|2")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := read(t, data, Choice{}, csv.Options{}); (got == nil) == (err == nil) {
			t.Errorf("got %v and %v", got, err)
		}
	})
}

// FuzzSheet gets past the archive's checksums.
func FuzzSheet(f *testing.F) {
	formattest.Seed(f)
	f.Add(sheetXML("Title\nn|In||Out\n|a|T|T\n|mm|K|K\n1|'007|#N/A|4||note\nTotal|><f>A1</f>", "A2:A3", "B2:C2"))
	f.Fuzz(func(t *testing.T, sheet string) {
		if _, err := read(t, pack(t, "a", sheet), Choice{}, csv.Options{}); errors.Is(err, errPanicked) {
			t.Error(err)
		}
	})
}
