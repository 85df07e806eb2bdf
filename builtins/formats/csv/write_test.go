package csv

import (
	"strings"
	"testing"

	"ersatz/builtins/num/numtest"
	"ersatz/builtins/table"
)

func written(t *testing.T, value *table.Table, separator byte) string {
	var b strings.Builder
	if err := Write(t.Context(), &b, value, separator, true); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestAFileIsWrittenAsItWasRead(t *testing.T) {
	for _, text := range []string{
		"id,n,x,hex,gap\n007,1700000000123456789,1.10,12d3,NA\n20240105,+5,1E5,1e-3,\n",
		",a\n0,1.50\n1,2\n",
		",a\nfirst,TRUE\nsecond,FAILED\n",
		",a\n0.5,1\n",
		"name;x\nM\xfcller;1,50\n-x;-5\n'=y;2,0E+00\n",
		"\ufeffT,Größe\n1,\"2,5\"\n",
		"\"T [\xb0C]\",y\n1,2\n",
		"id,y\n\"007\",1\n\"010\",2\n",
		"\"400\",\"500\"\n1,2\n",
	} {
		if got := written(t, numtest.Must(parse(t, text, Options{}))(t), ','); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
}

func TestNewNumbersFollowTheFile(t *testing.T) {
	for _, c := range []struct {
		text    string
		decimal byte
		want    string
	}{
		{"a;b\n1,50;2\n", 0, "a;b;y\n1,50;2;0,25\n"},
		{"a\tb\n1,50\t2\n", 0, "a;b;y\n1,50;2;0,25\n"},
		{"a\tb\n1.50\t2\n", 0, "a,b,y\n1.50,2,0.25\n"},
		{"a,b\n\"1,50\",2\n", 0, "a,b,y\n\"1,50\",2,\"0,25\"\n"},
		{"a;b\n1.500;2\n", ',', "a;b;y\n1.500;2;0,25\n"},
		{"1.0 2\n", 0, "x1,x2,y\n1.0,2,0.25\n"},
	} {
		read := numtest.Must(parse(t, c.text, Options{Decimal: c.decimal}))(t)
		more := numtest.Must(read.Assign(table.NewColumn("y", []any{0.25})))(t)
		if got := written(t, more, ','); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestATableIsReadAsItWasWritten(t *testing.T) {
	names := []string{"400", "500", "1e5", "NA", "id", "my id", "-x", "#", "a,b", "y"}
	texts := [][]string{
		{"007", "1e5"}, {"1", "2", "FAILED"}, {"1,5", "-5", "'7", "NA", ""},
		{"=1+1", "#008", "!3", "a \"b\"", "two\nlines", " x", "// no", "total", "'", "alu", "0.5"},
	}
	rng := numtest.Random(2)
	for trial := 0; trial < 1500 && !t.Failed(); trial++ {
		var columns []*table.Column
		rows := 1 + rng.IntN(5)
		for _, k := range rng.Perm(len(names))[:1+rng.IntN(3)] {
			cells := make([]any, rows)
			kind := rng.IntN(len(texts) + 2)
			for i := range cells {
				cells[i] = rng.NormFloat64()
				if kind < len(texts) {
					cells[i] = texts[kind][rng.IntN(len(texts[kind]))]
				}
			}
			if cells[0] == "" { // a column with nothing in it has no type
				cells[0] = "NA"
			}
			columns = append(columns, table.NewColumn(names[k], cells))
		}
		want := numtest.Must(table.New(columns...))(t)
		text := written(t, want, []byte{',', '\t', Blanks}[trial%3])
		got, err := parse(t, text, Options{})
		if err != nil {
			t.Errorf("%v in\n%s", err, text)
		} else if contents(got) != contents(want) {
			t.Errorf("got %s, want %s, from\n%s", contents(got), contents(want), text)
		}
	}
}
