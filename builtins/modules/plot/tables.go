package plot

import (
	"context"
	"math"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/tabular"
	"ersatz/builtins/chart"
	"ersatz/builtins/dialect"
	"ersatz/builtins/table"
)

// A part is the rows of a table that make one series.
type part struct {
	*table.Table
	label string
	style chart.Style
}

// tableArg returns the argument "data" if it is a table, and otherwise refuses the arguments that need one.
func tableArg(c *bind.Call) (*table.Table, bool) {
	t, ok := bind.DataOf[*table.Table](c.Value("data"))
	if !ok && (given(c, "by") || given(c, "panels") || given(c, "each")) {
		bind.Failf("by, panels and each name columns, and need a table")
	}
	return t, ok
}

// nameOf returns the label of a part of a table that an argument has split, and the names by which dicts may know it.
// The label is the table's own text, unless the argument "label" is a dict that renames it.
func nameOf(c *bind.Call, argument string, p tabular.Part) (label string, names []string) {
	names = []string{p.Label}
	if keys := tabular.ColumnsOf(c, p.Table, argument); len(keys.Columns) == 1 {
		cell := keys.Columns[0].Cell(0)
		names = append(names, table.Text(cell), dialect.Text(bind.ToValue(cell)))
	}
	if _, renames := c.Value("label").(*starlark.Dict); renames {
		if v := lookUp(c.Entries("label"), names); v != starlark.None {
			return dialect.Text(v), names
		}
	} else if argument == "by" && !c.Has("by") {
		return c.TextOr("label", ""), names
	}
	return chart.Literal(p.Label), names
}

// plotTable makes a panel for each part of a table, from its parts by the argument "by".
func plotTable(
	c *bind.Call, t *table.Table, empty chart.Panel, fill func(p *chart.Panel, whole *table.Table, parts []part),
) (any, error) {
	ch := &chart.Chart{}
	places := map[string]int{}
	for _, panel := range tabular.Split(c, t, "panels", "") {
		p := empty
		p.Title, _ = nameOf(c, "panels", panel)
		var parts []part
		for _, rows := range tabular.Split(c, panel.Table, "by", "") {
			if _, seen := places[rows.Label]; !seen {
				places[rows.Label] = len(places)
			}
			label, names := nameOf(c, "by", rows)
			parts = append(parts, part{rows.Table, label, styleArg(c, places[rows.Label], append(names, label)...)})
		}
		fill(&p, panel.Table, parts)
		ch.Panels = append(ch.Panels, p)
	}
	return finish(c, ch)
}

func numbersOf(t *table.Table, name string) []float64 {
	column := bind.Must(t.Column(name))
	bind.Check(t.Numeric(column))
	return column.Numbers
}

// A summary reduces groups of a table's rows to one number each.
type summary struct {
	ctx       context.Context
	table     *table.Table
	groups    [][]int // nil to take each row as it is
	statistic string
	y         string // the column whose spread is shown
}

// alongX returns the summary of the rows that have the same x, in its order.
func alongX(c *bind.Call, t *table.Table, statistic, y string) summary {
	numbersOf(t, c.Text("x"))
	t = bind.Must(t.Sort(c.Context(), bind.Must(t.Select(c.Text("x"))), false))
	return summary{c.Context(), t, bind.Must(t.Select(c.Text("x"))).Groups(t.Len()), statistic, y}
}

func (s summary) reduce(column, statistic string) []float64 {
	numbers := numbersOf(s.table, column)
	if s.groups == nil {
		return numbers
	}
	if statistic == "sem" {
		errors := s.reduce(column, "std")
		for i, count := range s.reduce(column, "count") {
			errors[i] /= math.Sqrt(count)
		}
		return errors
	}
	f := bind.Must(table.StatisticNamed(statistic))
	out := make([]float64, len(s.groups))
	var values []float64
	for i, rows := range s.groups {
		bind.Check(context.Cause(s.ctx))
		values = values[:0]
		for _, row := range rows {
			values = append(values, numbers[row])
		}
		out[i] = f(values)
	}
	return out
}

// isColumn reports whether a name stands for a column, rather than for a statistic of y.
func (s summary) isColumn(name string) bool {
	_, noColumn := s.table.Column(name)
	_, noStatistic := table.StatisticNamed(name)
	return noColumn == nil || s.groups == nil || noStatistic != nil && name != "sem"
}

// named returns the summary of a column, or another statistic of y.
func (s summary) named(name string) []float64 {
	if s.isColumn(name) {
		return s.reduce(name, s.statistic)
	}
	return s.reduce(s.y, name)
}

// errorsArg returns the ends of error bars around some values. Numbers, columns, "std" and "sem" are distances from
// those; other statistics are the ends themselves.
func (s summary) errorsArg(c *bind.Call, argument string, values []float64) chart.Range {
	if !c.Has(argument) {
		return chart.Range{}
	}
	sides := bind.ListOf(argument, c.Value(argument), func(_ string, v starlark.Value) starlark.Value { return v })
	if len(sides) < 1 || len(sides) > 2 {
		bind.Failf("with a table, %s is a column, a statistic or a number, or a pair of them", argument)
	}
	end := func(v starlark.Value, sign float64) []float64 {
		name, isName := starlark.AsString(v)
		if !isName {
			return moved(argument, values, sign, slices.Repeat([]float64{bind.ToFloat(argument, v)}, len(values)))
		}
		if !s.isColumn(name) && argument == "xerr" && !c.Takes("horizontal") {
			bind.Failf("xerr takes columns or numbers: the rows of a point all have one x")
		}
		if s.isColumn(name) || name == "std" || name == "sem" {
			return moved(argument, values, sign, s.named(name))
		}
		if len(sides) == 1 {
			bind.Failf(`%s is "std", "sem", or a pair of statistics such as ("min", "max"), not %q`, argument, name)
		}
		return s.named(name)
	}
	return chart.Range{Low: end(sides[0], -1), High: end(sides[len(sides)-1], 1)}
}

// moved returns values that have gone some distances up, or down for a sign of -1.
func moved(name string, values []float64, sign float64, distances []float64) []float64 {
	out := make([]float64, len(values))
	for i, d := range distances {
		if d < 0 {
			bind.Failf("%s holds distances from the points, which cannot be negative, but has %g", name, d)
		}
		out[i] = values[i] + sign*d
	}
	return out
}
