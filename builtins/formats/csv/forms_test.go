package csv

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ersatz/builtins/num/numtest"
	"ersatz/builtins/table"
)

// contents shows a table's names and values. Text is in quotes.
func contents(t *table.Table) string {
	var parts []string
	for _, c := range t.Columns {
		if c.IsText() {
			parts = append(parts, fmt.Sprintf("%s%q", c.Name, c.Texts))
		} else {
			parts = append(parts, fmt.Sprint(c.Name, c.Numbers))
		}
	}
	return strings.Join(parts, " ")
}

func TestWhatIsSetAsideIsReported(t *testing.T) {
	for _, c := range []struct{ text, want, note string }{
		{"Heat runs\na, y\n1, 2\n3, 4\n", "a[1 3] y[2 4]", "on line 1, is set aside as a title"},
		{"My three words\na; b; y\n1; 0,5; 2\n", "a[1] b[0.5] y[2]", "on line 1, is set aside as a title"},
		{"Heat, run\na,y\n1,2\n", "a[1] y[2]", "on line 1, is set aside as a title"},
		{"Run 3\na y\n1 2\n3 5\n", "a[1 3] y[2 5]", "on line 1, is set aside as a title"},
		{"a,y\n1,2\n3,4\nTotal,6\n", "a[1 3] y[2 4]", "statistics on line 4 are set aside"},
		{"id,y\np,2\nq,4\nSum:,6\nMean,3\n", `id["p" "q"] y[2 4]`, "statistics on lines 4, 5 are set aside"},
		{"a,y\n1,2\n3,4\n4,1\n8,7\n", "a[1 3 4] y[2 4 1]", "statistics on line 5 are set aside"},
		{"a,y\n1,2\n3,4\n4,1\n,7\n", "a[1 3 4] y[2 4 1]", "statistics on line 5 are set aside"},
		{"f,y\nmean,2\nmax,4\nmean,1\nmax,3\n", `f["mean" "max" "mean" "max"] y[2 4 1 3]`, ""},
		{"a,y\n-1,-1\n1,1\n-2,-2\n2,2\n0,0\n", "a[-1 1 -2 2 0] y[-1 1 -2 2 0]", ""},
		{"id,y\np,2\nq,4\nAverage,3\n", `id["p" "q"] y[2 4]`, "statistics on line 4 are set aside"},
		{"case,y\np,2\nq,4\nmin,1\nmax,5\n", `case["p" "q" "min" "max"] y[2 4 1 5]`, ""},
		{"a,y\n1,5\n2,7\n3,1\n6,\n", "a[1 2 3 6] y[5 7 1 NaN]", ""},
		{"a,y\n-,-\n1,2\n", "a[1] y[2]", "line 2 is set aside as a row of units"},
		{"y\n1\n2\nabout 3\n4\n5\n", `y["1" "2" "about 3" "4" "5"]`, `on line 4, "about 3" is not a number, so`},
		{"m,y\np,skipped\np,1\nq,2\np,3\nq,4\n", `m["p" "p" "q" "p" "q"] y[NaN 1 2 3 4]`, `line 2, "skipped"`},
		{"a,y\nmm,wt%\n1,2\n", "a[1] y[2]", "line 2 is set aside as a row of units"},
		{"a,y\nmm,K\n1,2\n", "a[1] y[2]", "line 2 is set aside as a row of units"},
		{"id a y\n- [ft] [W/(m*K)]\np 1 2\n", `id["p"] a[1] y[2]`, "line 2 is set aside as a row of units"},
		{"a,b,y\n1,,m/s^2\n1,2,3\n", "a[1] b[2] y[3]", "line 2 is set aside as a row of units"},
		{"sex,y\nm,1\nf,2\n", `sex["m" "f"] y[1 2]`, ""},
		{"a,y\n1,2\na,y\n3,4\n", "a[1 3] y[2 4]", "repeated on line 3"},
		{"a,y\nm,s\n1,2\na,y\nm,s\n3,4\n", "a[1 3] y[2 4]", "repeated on lines 4, 5"},
		{"a,y\n1,2\nMeasured on 3 May,\n", "a[1] y[2]", "the text on line 3 is set aside"},
		{"a,y\n1,FAILED\n2,3\n3,FAILED\n", "a[1 2 3] y[NaN 3 NaN]", `on lines 2, 4, "FAILED" in column "y"`},
		{"a,y\n#DIV/0!,1\n2,3\n", "a[NaN 2] y[1 3]", `on line 2, "#DIV/0!" in column "a"`},
		{"a y\n1 ******\n2 3\n", "a[1 2] y[NaN 3]", `on line 2, "******"`},
		{"y\n1\n2\noops\n4\n5\n", "y[1 2 NaN 4 5]", `on line 4, "oops"`},
		{"steel,ok\n304,OK\n316,FAILED\n316L,OK\n", `steel["304" "316" "316L"] ok["OK" "FAILED" "OK"]`, ""},
		{"id,y\n7,1\n#008,2\n!3,3\n", `id["7" "#008" "!3"] y[1 2 3]`, "lines 3, 4 is read as a row"},
		{"id y\n#1 1\n%b 2\n#a remark\n", `id["#1" "%b"] y[1 2]`, "is read as a row"},
		{"a,y\n1,2\n#1.5,3\n# 2,4\n# see, below\n", "a[1] y[2]", "a row on lines 3, 4 is set aside"},
		{"#,y\n1,2\n", "#[1] y[2]", ""},
		{"name,y\nM\xfcller,1\n", `name["M\xfcller"] y[1]`, "line 2 is not UTF-8"},
		{"% r   T (K) @ t=0\n1   2\n", "r[1] T (K) @ t=0[2]", ""},
		{"T [K] p [Pa]\n1 2\n3 4\n", "T [K][1 3] p [Pa][2 4]", ""},
		{"# t F(wet dry)\n1 ((2 3) (4 5))\n", "t[1] F_wet_x[2] F_wet_y[3] F_dry_x[4] F_dry_y[5]", ""},
		{"t u\n1 [ 2 3 4 ]\n2 [ 5 6 7 ]\n", "t[1 2] u_x[2 5] u_y[3 6] u_z[4 7]", ""},
		{"a y\n0.31-101 -.5+100\n", "a[3.1e-102] y[-5e+99]", ""},
		{"a y\n10-100 2020-01\n", `a["10-100"] y["2020-01"]`, ""},
		{"400,500\n0.1,0.2\n", "x1[400 0.1] x2[500 0.2]", "could be a header of numbers"},
		{"1,5 200,5\n2,5 300,5\n", "x1[1 2] x2[5200 5300] x3[5 5]", `split as well at " " as at ","`},
		{",x1\n0.5,1\n", "x1_[0.5] x1[1]", ""},
	} {
		got, err := parse(t, c.text, Options{})
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
			continue
		}
		notes := strings.Join(got.Notes, "\n")
		if contents(got) != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%q: got %s with the notes %q, want %s with %q", c.text, contents(got), notes, c.want, c.note)
		}
	}
}

func TestContradictionsAreRefused(t *testing.T) {
	for _, c := range []struct {
		text    string
		decimal byte
		want    string
	}{
		{"a;b\n1.5;2\n0,5;3\n", ',', `line 2 has "1.5"`},
		{"a;b\n0,5;2\n0.125;3\n", ',', `line 3 has "0.125"`},
		{"a;b\n1.5;2\n12,34;3\n", '.', `line 3 has "12,34"`},
		{"a,y\n1,2\n3,4\na,z\n5,6\n", 0, "the header changes on line 4, from that on line 1"},
		{"a,y\n1,2\n3,4\n5,6\nu,v,w\n1,2,3\n", 0, "the header changes on line 5, from that on line 1"},
		{"a,b\n1,2\na,b,c\n1,2,3\n4,5,6\n", 0, "the header changes on line 3, from that on line 1"},
	} {
		_, err := parse(t, c.text, Options{Decimal: c.decimal})
		numtest.Refused(t, err, c.want)
	}
}

func TestAHeaderCanBeDeniedOrAsserted(t *testing.T) {
	denied := numtest.Must(parse(t, "a,y\n1,2\n", Options{Header: new(false)}))(t)
	asserted := numtest.Must(parse(t, "400,500\n1,2\n", Options{Header: new(true)}))(t)
	if contents(denied) != `x1["a" "1"] x2["y" "2"]` || contents(asserted) != "400[1] 500[2]" {
		t.Errorf("got %s and %s", contents(denied), contents(asserted))
	}
}

// The first rows, from which the layout is found, do not decide what a column holds.
func TestTheWholeFileDecidesWhatIsText(t *testing.T) {
	text := "a,y\n" + strings.Repeat("1,FAILED\n", 2*sampleRecords) + "2,0.5\n"
	got := numtest.Must(parse(t, text, Options{}))(t)
	y := got.Columns[1]
	if y.IsText() || y.Numbers[2*sampleRecords] != 0.5 || !strings.Contains(got.Notes[0], "380 more") {
		t.Errorf("got %v with the notes %q", got, got.Notes)
	}
}

// A sheet is a table about to be saved.
type sheet struct {
	titles                  []string
	rows                    [][]string // the header first
	numeric                 []bool
	separator, pad, newline string
	start, end              string // of the file, and of each row
	quoted, decimalComma    bool
	gaps                    bool // after each row
	setsAside               bool
}

func newSheet(rng *rand.Rand) *sheet {
	s := &sheet{separator: ",", newline: "\n", rows: make([][]string, 5+rng.IntN(8))}
	names := []string{"a", "y", "speed", "T", "mass", "x2", "error", "load"}
	for j, k := range rng.Perm(len(names))[:2+rng.IntN(4)] {
		s.rows[0] = append(s.rows[0], names[k])
		kind := rng.IntN(4)
		s.numeric = append(s.numeric, kind > 0 || j == 1)
		for i := 1; i < len(s.rows); i++ {
			cell := []string{"alu", "steel", "pla"}[rng.IntN(3)]
			if kind == 1 {
				cell = strconv.Itoa(rng.IntN(900))
			} else if s.numeric[j] {
				cell = strconv.FormatFloat(50*rng.NormFloat64(), 'f', 2, 64)
			}
			s.rows[i] = append(s.rows[i], cell)
		}
	}
	return s
}

func (s *sheet) String() string {
	lines := slices.Clone(s.titles)
	for _, row := range s.rows {
		cells := slices.Clone(row)
		for j, cell := range cells {
			if s.decimalComma {
				cell = strings.Replace(cell, ".", ",", 1)
			}
			if s.quoted || strings.Contains(cell, s.separator) || cell == "" && s.separator == " " {
				cell = `"` + cell + `"`
			}
			cells[j] = cell
		}
		lines = append(lines, strings.Join(cells, s.separator+s.pad)+strings.ReplaceAll(s.end, ",", s.separator))
		if s.gaps {
			lines = append(lines, strings.Repeat(s.separator, len(lines)%2*(len(row)-1)))
		}
	}
	return s.start + strings.Join(lines, s.newline) + s.newline
}

func (s *sheet) addTotals(label string) {
	totals := make([]string, len(s.numeric))
	for j := range totals {
		sum := 0.0
		for _, row := range s.rows {
			x, _ := strconv.ParseFloat(row[j], 64) // 0 for a name
			sum += x
		}
		if s.numeric[j] {
			totals[j] = strconv.FormatFloat(sum, 'f', 2, 64)
		}
	}
	totals[0] = label
	s.rows = append(s.rows, totals)
	s.setsAside = true
}

func (s *sheet) addUnits(units ...string) {
	row := make([]string, len(s.numeric))
	for j := range row {
		if s.numeric[j] {
			row[j] = units[j%len(units)]
		}
	}
	s.rows = slices.Insert(s.rows, 1, row)
	s.setsAside = true
}

func (s *sheet) addTitle(lines ...string) { s.titles, s.setsAside = append(s.titles, lines...), true }

// forms are the ways in which people save a table. No two of a family, which is the first word, go together.
var forms = map[string]func(s *sheet){
	"title of a word":        func(s *sheet) { s.addTitle("Results") },
	"title of two words":     func(s *sheet) { s.addTitle("Heat runs") },
	"title with a number":    func(s *sheet) { s.addTitle("Campaign 3") },
	"title with a comma":     func(s *sheet) { s.addTitle("Fins, second try") },
	"title and a date":       func(s *sheet) { s.addTitle("Wind tunnel runs", "Date: 2024-01-05", "") },
	"comment":                func(s *sheet) { s.titles = append(s.titles, "# made by hand, 3 May") },
	"totals with a label":    func(s *sheet) { s.addTotals("Total") },
	"totals without one":     func(s *sheet) { s.addTotals("") },
	"units":                  func(s *sheet) { s.addUnits("mm", "K", "m/s") },
	"units in brackets":      func(s *sheet) { s.addUnits("[furlong]", "[-]") },
	"separator semicolon":    func(s *sheet) { s.separator = ";" },
	"separator tab":          func(s *sheet) { s.separator = "\t" },
	"separator bar":          func(s *sheet) { s.separator = "|" },
	"separator blank":        func(s *sheet) { s.separator = " " },
	"blanks after separator": func(s *sheet) { s.pad = " " },
	"trailing separator":     func(s *sheet) { s.end = "," },
	"decimal comma":          func(s *sheet) { s.decimalComma = true },
	"newline CRLF":           func(s *sheet) { s.newline = "\r\n" },
	"newline CR":             func(s *sheet) { s.newline = "\r" },
	"quotes":                 func(s *sheet) { s.quoted = true },
	"empty rows":             func(s *sheet) { s.gaps = true },
	"byte order mark":        func(s *sheet) { s.start = byteOrderMark },
}

func TestFormsAloneAndTogetherGiveTheSameTable(t *testing.T) {
	const trials = 1500
	rng := numtest.Random(1)
	names := slices.Sorted(maps.Keys(forms))
	for trial := 0; trial < trials && !t.Failed(); trial++ {
		s := newSheet(rng)
		want := contents(numtest.Must(parse(t, s.String(), Options{}))(t))
		var used []string
		families := map[string]bool{}
		for _, k := range rng.Perm(len(names))[:1+trial%4] {
			family, _, _ := strings.Cut(names[k], " ")
			if !families[family] {
				forms[names[k]](s)
				used = append(used, names[k])
			}
			families[family] = true
		}
		got, err := parse(t, s.String(), Options{})
		if err != nil {
			t.Errorf("%q: %v in\n%s", used, err, s)
		} else if contents(got) != want || (len(got.Notes) > 0) != s.setsAside {
			t.Errorf("%q: got\n%v\nwith the notes %q from\n%s", used, got, got.Notes, s)
		}
	}
}
