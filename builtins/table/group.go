package table

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/array"
)

// Groups returns the rows that agree in every column, in order of first appearance.
func (t *Table) Groups(rows int) [][]int {
	groups := [][]int{make([]int, rows)}[:min(rows, 1)]
	for i := range rows {
		groups[0][i] = i
	}
	for _, c := range t.Columns {
		var finer [][]int
		for _, group := range groups {
			if c.IsText() {
				finer = append(finer, split(group, func(i int) string { return c.Texts[i] })...)
			} else {
				finer = append(finer, split(group, func(i int) uint64 { return array.Key(c.Numbers[i]) })...)
			}
		}
		groups = finer
	}
	slices.SortFunc(groups, func(a, b []int) int { return a[0] - b[0] })
	return groups
}

// split divides rows by a key.
func split[K comparable](rows []int, key func(row int) K) [][]int {
	index, groupOf, sizes := map[K]int32{}, make([]int32, len(rows)), []int{}
	for at, i := range rows {
		k := key(i)
		g, seen := index[k]
		if !seen {
			g, index[k], sizes = int32(len(sizes)), int32(len(sizes)), append(sizes, 0)
		}
		groupOf[at] = g
		sizes[g]++
	}
	groups, room := make([][]int, len(sizes)), make([]int, len(rows))
	for g, size := range sizes {
		groups[g], room = room[:0:size], room[size:]
	}
	for at, g := range groupOf {
		groups[g] = append(groups[g], rows[at])
	}
	return groups
}

// Label joins the cells of a row. Cells that would not explain themselves get their column's name.
func (t *Table) Label(row int) string {
	parts := make([]string, len(t.Columns))
	for j, c := range t.Columns {
		if parts[j] = Text(c.Cell(row)); !c.IsText() {
			parts[j] = c.Name + " = " + parts[j]
		}
	}
	return strings.Join(parts, ", ")
}

// Sort returns the table ordered by some of its columns, with missing numbers last. Ties keep their order.
func (t *Table) Sort(by *Table, descending bool) *Table {
	rows := make([]int, t.Len())
	for i := range rows {
		rows[i] = i
	}
	sign := map[bool]int{false: 1, true: -1}[descending]
	slices.SortStableFunc(rows, func(a, b int) int {
		for _, c := range by.Columns {
			var order int
			switch {
			case c.IsText():
				order = sign * cmp.Compare(c.Texts[a], c.Texts[b])
			case math.IsNaN(c.Numbers[a]) || math.IsNaN(c.Numbers[b]):
				order = -cmp.Compare(c.Numbers[a], c.Numbers[b])
			default:
				order = sign * cmp.Compare(c.Numbers[a], c.Numbers[b])
			}
			if order != 0 {
				return order
			}
		}
		return 0
	})
	return t.Take(rows)
}

// A Statistic summarises numbers.
type Statistic func(x []float64) float64

var statistics = map[string]Statistic{
	"mean":    func(x []float64) float64 { return stat.Mean(x, nil) },
	"geomean": func(x []float64) float64 { return stat.GeometricMean(x, nil) },
	"median":  func(x []float64) float64 { return array.Quantile(x, 0.5) },
	"std":     func(x []float64) float64 { return stat.StdDev(x, nil) },
	"min":     slices.Min[[]float64], "max": slices.Max[[]float64], "sum": floats.Sum,
	"count": func(x []float64) float64 { return float64(len(x)) },
}

// StatisticNamed returns a statistic that passes over missing numbers. "q25" is the 25% quantile, and so on.
func StatisticNamed(name string) (Statistic, error) {
	f := statistics[name]
	if percent, err := strconv.ParseFloat(strings.TrimPrefix(name, "q"), 64); err == nil && name[0] == 'q' && percent >= 0 && percent <= 100 {
		f = func(x []float64) float64 { return array.Quantile(x, percent/100) }
	}
	if f == nil {
		return nil, fmt.Errorf("a statistic is %s or a quantile such as q25, not %q", strings.Join(slices.Sorted(maps.Keys(statistics)), ", "), name)
	}
	return func(x []float64) float64 {
		if x = slices.DeleteFunc(slices.Clone(x), math.IsNaN); len(x) == 0 && name != "count" {
			return math.NaN()
		}
		return f(x)
	}, nil
}

// A Summary asks for a column of a summarised table.
type Summary struct {
	Name, Statistic string
	Of              *Column
}

// Summarise returns a row for each group of rows that agree in the columns of by.
func (t *Table) Summarise(by *Table, summaries []Summary) (*Table, error) {
	groups := by.Groups(t.Len())
	first := make([]int, len(groups))
	for g, rows := range groups {
		first[g] = rows[0]
	}
	columns := by.Take(first).Columns
	for _, s := range summaries {
		f, err := StatisticNamed(s.Statistic)
		if err == nil {
			err = t.Numeric(s.Of)
		}
		if err != nil {
			return nil, err
		}
		c := &Column{Name: s.Name, DType: array.Double, Numbers: make([]float64, len(groups))}
		for g, rows := range groups {
			c.Numbers[g] = f(pick(s.Of.Numbers, rows))
		}
		if s.Statistic == "count" {
			c.DType = array.Int
		}
		columns = append(columns, c)
	}
	return New(columns...)
}

// Pivot returns a row for each group of by and a column for each group of across, holding a statistic of values.
func (t *Table) Pivot(by, across *Table, values *Column, statistic string) (*Table, error) {
	var summaries []Summary
	for _, rows := range across.Groups(t.Len()) {
		if len(summaries) == 1000 {
			return nil, fmt.Errorf("the table would have more than %d columns", len(summaries))
		}
		only := &Column{Name: values.Name, Texts: values.Texts, Numbers: slices.Repeat([]float64{math.NaN()}, len(values.Numbers))}
		for k := 0; k < len(rows) && !values.IsText(); k++ {
			only.Numbers[rows[k]] = values.Numbers[rows[k]]
		}
		summaries = append(summaries, Summary{across.Label(rows[0]), statistic, only})
	}
	return t.Summarise(by, summaries)
}
