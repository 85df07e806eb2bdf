package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"testing"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/numtest"
)

func same(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func runs(t *testing.T) *Table {
	return numtest.Must(New(
		NewColumn("m", []any{20, 10, 20, 10, 30}),
		NewColumn("kind", []any{"a", "a", "a", "b", "b"}),
		NewColumn("error", []any{1.0, nil, 3.0, 0.5, 3.0}),
	))(t)
}

func only(t *testing.T, of *Table, names ...string) *Table {
	return numtest.Must(of.Select(names...))(t)
}

func numbered(name string, n, period int) *Column {
	c := &Column{Name: name, DType: array.Int, Numbers: make([]float64, n)}
	for i := range c.Numbers {
		c.Numbers[i] = float64(i % period)
	}
	return c
}

func TestNamesMatchExactlyOrElseInAnyCase(t *testing.T) {
	r := numtest.Must(New(numbered("ab", 1, 1), numbered("AB", 1, 1), numbered("Größe", 1, 1)))(t)
	same(t, only(t, r, "AB", "GRÖßE").Names(), "[AB Größe]")
	same(t, numtest.Must(r.Drop("ab"))(t).Names(), "[AB Größe]")
	_, err := r.Column("Ab")
	numtest.Refused(t, err, `no column "Ab"`)
}

func TestSortingKeepsTiesInOrderAndGapsLast(t *testing.T) {
	r := runs(t)
	same(t, numtest.Must(r.Sort(t.Context(), only(t, r, "error"), false))(t).Columns[2].Numbers, "[0.5 1 3 3 NaN]")
	same(t, numtest.Must(r.Sort(t.Context(), only(t, r, "error"), true))(t).Columns[0].Numbers, "[20 30 20 10 10]")
	same(t, numtest.Must(r.Sort(t.Context(), only(t, r, "kind", "m"), true))(t).Columns[2].Numbers, "[3 0.5 1 3 NaN]")
}

func TestMatching(t *testing.T) {
	r := runs(t)
	same(t, r.Matching(r.Columns[0], []any{10.0, 30, "20"}).Columns[0].Numbers, "[10 10 30]")
	same(t, r.Matching(r.Columns[2], []any{3, math.NaN()}).Columns[0].Numbers, "[10 20 30]")
}

func TestPivot(t *testing.T) {
	r := runs(t)
	for statistic, want := range map[string]string{
		"mean": "[[20 10 30] [2 NaN NaN] [NaN 0.5 3]]", "count": "[[20 10 30] [2 0 0] [0 1 1]]",
	} {
		p := numtest.Must(r.Pivot(t.Context(), only(t, r, "m"), only(t, r, "kind"), r.Columns[2], statistic))(t)
		same(t, p.Names(), "[m a b]")
		same(t, [][]float64{p.Columns[0].Numbers, p.Columns[1].Numbers, p.Columns[2].Numbers}, want)
	}
}

func TestOwnCellsFollowTheirRows(t *testing.T) {
	form, _ := FormOf("1.10")
	id := &Column{Name: "id", DType: array.Double, Numbers: []float64{7, 1.1, 9}}
	id.Own = &Own{Forms: []Form{OddForm(0), form, OddForm(1)}, Odd: []string{"007", "+9"}}
	r := &Table{Columns: []*Column{id}, Labels: NewColumn("", []any{"p", "q", "r"})}
	r = numtest.Must(r.Assign(numbered("n", 3, 3)))(t)
	r = numtest.Must(numtest.Must(r.Sort(t.Context(), only(t, r, "id"), false))(t).Head(2).Drop("n"))(t)
	same(t, string(r.Columns[0].AppendOwn(r.Columns[0].AppendOwn(nil, 0), 1)), "1.10007")
	same(t, r.Labels.Texts, "[q p]")
	same(t, only(t, r, "id").Labels == nil, "true")
}

func TestPivotTakesMemoryInProportionToItsRows(t *testing.T) {
	const rows, bytesPerRow = 50_000, 500 // a copy of the values for each column would take 8000
	r := numtest.Must(New(numbered("a", rows, 10), numbered("b", rows, 999), numbered("v", rows, rows)))(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	p := numtest.Must(r.Pivot(t.Context(), only(t, r, "a"), only(t, r, "b"), r.Columns[2], "min"))(t)
	runtime.ReadMemStats(&after)
	same(t, []int{p.Len(), len(p.Columns), int(p.Columns[1].Numbers[9])}, "[10 1000 999]")
	if taken := after.TotalAlloc - before.TotalAlloc; taken > rows*bytesPerRow {
		t.Errorf("it took %d bytes", taken)
	}
}

func TestAWideTable(t *testing.T) {
	columns := make([]*Column, 100_000)
	for j := range columns {
		columns[j] = numbered(fmt.Sprint("c", j), 1, 1)
	}
	wide := numtest.Must(numtest.Must(New(columns...))(t).Assign(columns...))(t)
	same(t, len(only(t, wide, wide.Names()...).Columns), "100000")
	same(t, numtest.Must(wide.Drop(wide.Names()[1:]...))(t).Names(), "[c0]")
}

func TestLongWorkStopsWhenInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r := runs(t)
	_, sorting := r.Sort(ctx, r, false)
	_, summarising := r.Summarise(ctx, only(t, r, "m"), []Summary{{"e", "mean", r.Columns[2]}})
	_, pivoting := r.Pivot(ctx, only(t, r, "m"), only(t, r, "kind"), r.Columns[2], "mean")
	for _, err := range []error{sorting, summarising, pivoting} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}
