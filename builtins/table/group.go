package table

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/limit"
)

// Groups returns the rows that agree in every column, in order of first appearance.
func (t *Table) Groups(rows int) [][]int {
	groups := [][]int{positions(rows)}[:min(rows, 1)]
	for _, c := range t.Columns {
		var finer [][]int
		for _, group := range groups {
			if len(group) == 1 {
				finer = append(finer, group)
			} else if c.IsText() {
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
	index := map[K]int32{}
	groupOf := make([]int32, len(rows))
	sizes := []int{}
	for at, i := range rows {
		k := key(i)
		g, seen := index[k]
		if !seen {
			g = int32(len(sizes))
			index[k] = g
			sizes = append(sizes, 0)
		}
		groupOf[at] = g
		sizes[g]++
	}
	groups := make([][]int, len(sizes))
	room := make([]int, len(rows))
	for g, size := range sizes {
		groups[g] = room[:0:size]
		room = room[size:]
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
		parts[j] = Text(c.Cell(row))
		if !c.IsText() {
			parts[j] = c.Name + " = " + parts[j]
		}
	}
	return strings.Join(parts, ", ")
}

// pollEvery is how many small steps pass between looks at a context.
const pollEvery = 1 << 14

// Sort returns the table ordered by some of its columns, with missing numbers last. Ties keep their order.
func (t *Table) Sort(ctx context.Context, by *Table, descending bool) (*Table, error) {
	rows := positions(t.Len())
	sign := 1
	if descending {
		sign = -1
	}
	var err error
	steps := 0
	slices.SortFunc(rows, func(a, b int) int {
		if steps%pollEvery == 0 {
			err = ctx.Err()
		}
		steps++
		if err != nil {
			return 0 // equal rows end the sort in one pass
		}
		for _, c := range by.Columns {
			if order := c.compare(a, b, sign); order != 0 {
				return order
			}
		}
		return a - b
	})
	if err != nil {
		return nil, err
	}
	return t.Take(rows), nil
}

// compare orders two rows, upwards if sign is 1 and downwards if it is -1, with missing numbers last.
func (c *Column) compare(a, b, sign int) int {
	switch {
	case c.IsText():
		return sign * cmp.Compare(c.Texts[a], c.Texts[b])
	case math.IsNaN(c.Numbers[a]) || math.IsNaN(c.Numbers[b]):
		return -cmp.Compare(c.Numbers[a], c.Numbers[b])
	}
	return sign * cmp.Compare(c.Numbers[a], c.Numbers[b])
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
	percent, err := strconv.ParseFloat(strings.TrimPrefix(name, "q"), 64)
	if err == nil && name[0] == 'q' && percent >= 0 && percent <= 100 {
		f = func(x []float64) float64 { return array.Quantile(x, percent/100) }
	}
	if f == nil {
		known := strings.Join(slices.Sorted(maps.Keys(statistics)), ", ")
		return nil, fmt.Errorf("a statistic is %s or a quantile such as q25, not %q", known, name)
	}
	return func(x []float64) float64 {
		x = slices.DeleteFunc(slices.Clone(x), math.IsNaN)
		if len(x) == 0 && name != "count" {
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

// keys returns the columns with a row for each group.
func (t *Table) keys(groups [][]int) []*Column {
	first := make([]int, len(groups))
	for g, rows := range groups {
		first[g] = rows[0]
	}
	return t.Take(first).Columns
}

// statistic returns a summary's function, and its column with every row set to the statistic of no numbers.
func (t *Table) statistic(s Summary, rows int) (Statistic, *Column, error) {
	f, err := StatisticNamed(s.Statistic)
	if err := cmp.Or(err, t.Numeric(s.Of)); err != nil {
		return nil, nil, err
	}
	c := &Column{Name: s.Name, DType: array.Double, Numbers: slices.Repeat([]float64{f(nil)}, rows)}
	if s.Statistic == "count" {
		c.DType = array.Int
	}
	return f, c, nil
}

// Summarise returns a row for each group of rows that agree in the columns of by.
func (t *Table) Summarise(ctx context.Context, by *Table, summaries []Summary) (*Table, error) {
	groups := by.Groups(t.Len())
	columns := by.keys(groups)
	for _, s := range summaries {
		f, c, err := t.statistic(s, len(groups))
		if err != nil {
			return nil, err
		}
		for g, rows := range groups {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			c.Numbers[g] = f(pick(s.Of.Numbers, rows))
		}
		columns = append(columns, c)
	}
	return t.summary(columns)
}

// summary returns a table of new rows, in this one's style.
func (t *Table) summary(columns []*Column) (*Table, error) {
	out, err := New(columns...)
	if err == nil {
		out.Style = t.Style
	}
	return out, err
}

// maxPivotColumns keeps a pivot across a measured value, which is a slip, from filling the memory.
const maxPivotColumns = 1000

// Pivot returns a row for each group of by and a column for each group of across, holding a statistic of values.
func (t *Table) Pivot(ctx context.Context, by, across *Table, values *Column, statistic string) (*Table, error) {
	down, along := by.Groups(t.Len()), across.Groups(t.Len())
	if len(along) > maxPivotColumns {
		return nil, fmt.Errorf("the table would have more than %d columns", maxPivotColumns)
	}
	bytes := 8 * float64(len(down)) * float64(len(along))
	if err := limit.Check(bytes, "a table of %d rows and %d columns", len(down), len(along)); err != nil {
		return nil, err
	}
	groupOf := make([]int, t.Len())
	for g, rows := range down {
		for _, i := range rows {
			groupOf[i] = g
		}
	}
	columns := by.keys(down)
	for _, rows := range along {
		f, c, err := t.statistic(Summary{across.Label(rows[0]), statistic, values}, len(down))
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for _, cell := range split(rows, func(i int) int { return groupOf[i] }) {
			c.Numbers[groupOf[cell[0]]] = f(pick(values.Numbers, cell))
		}
		columns = append(columns, c)
	}
	return t.summary(columns)
}
