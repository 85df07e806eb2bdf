package sweep

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ersatz/builtins/num/numtest"
	"ersatz/builtins/simulator"
)

// The folders in testdata stand for what users have stored, and never change.
func TestEachFormatOpens(t *testing.T) {
	key := Cell{Settings: Row{{Name: "name", Cell: "a"}, {Name: "m", Cell: 10}}, Trial: 1}.Key()
	want := Row{
		{Name: "third", Cell: 1.0 / 3}, {Name: "count", Cell: 10}, {Name: "big", Cell: math.Inf(1)},
		{Name: "gap", Cell: nil}, {Name: "ok", Cell: true},
	}
	wanted := map[string]map[string]Identity{key: nil}
	for format, dir := range map[int]string{1: "testdata/format1", 2: "testdata/format2"} {
		contents := numtest.Must(Store{Dir: dir}.Load(t.Context(), wanted, simulator.NewAudit(t.Context())))(t)
		r := contents.Found[key].Stale
		if r.Format != format || r.Seed != r.Cell.Seed() || !slices.Equal(r.Rows[0], want) {
			t.Errorf("%s: got %+v", dir, r)
		}
		if format == 2 && !slices.Equal(r.Simulators[0].Values, []float64{20}) {
			t.Errorf("got the witness %+v", r.Simulators)
		}
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	err := Store{}.cells().Decode(strings.NewReader(`{"format":3,"rows":"different"}`), func(*Record) {})
	numtest.Refused(t, err, "format 3, from a later version")
}

func FuzzRecords(f *testing.F) {
	for _, path := range numtest.Must(filepath.Glob("testdata/format*/*"))(f) {
		f.Add(string(numtest.Must(os.ReadFile(path))(f)))
	}
	f.Fuzz(func(t *testing.T, text string) {
		_ = Store{}.cells().Decode(strings.NewReader(text), func(r *Record) {
			Table([]*Record{r})
			if _, err := json.Marshal(r); err != nil {
				t.Error(err)
			}
		})
	})
}
