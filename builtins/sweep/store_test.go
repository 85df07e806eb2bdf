package sweep

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"ersatz/builtins/num/numtest"
)

// testdata/format1 stands for what users have stored, and never changes.
func TestFormat1(t *testing.T) {
	found, _, err := Store{Dir: "testdata/format1"}.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	r := found[Cell{Settings: Row{{Name: "name", Cell: "a"}, {Name: "m", Cell: 10}}, Trial: 1}.Key()].Stale
	if got := fmt.Sprintf("%#v", r.Rows[0]); r.Seed != r.Cell.Seed() || strings.ReplaceAll(got, "table.Field", "") !=
		`sweep.Row{{Name:"third", Cell:0.3333333333333333}, {Name:"count", Cell:10}, {Name:"big", Cell:+Inf}, {Name:"gap", Cell:interface {}(nil)}, {Name:"ok", Cell:true}}` {
		t.Errorf("got %s with the seed %d", got, r.Seed)
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	numtest.Refused(t, decodeRecords(strings.NewReader(`{"format":2,"rows":"different"}`), func(*Record) {}), "format 2, from a later version")
}

func FuzzRecords(f *testing.F) {
	for _, entry := range numtest.Must(os.ReadDir("testdata/format1"))(f) {
		f.Add(string(numtest.Must(os.ReadFile("testdata/format1/" + entry.Name()))(f)))
	}
	f.Fuzz(func(t *testing.T, text string) {
		_ = decodeRecords(strings.NewReader(text), func(r *Record) {
			Table([]*Record{r})
			if _, err := json.Marshal(r); err != nil {
				t.Error(err)
			}
		})
	})
}
