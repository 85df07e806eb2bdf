package plot

import (
	"cmp"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/tabular"
	"ersatz/builtins/chart"
	"ersatz/builtins/dialect"
	"ersatz/builtins/table"
)

// groupWidth is the share of a category's room that its boxes or bars take.
const groupWidth = 0.8

// categories are the values of the column x, in order of first appearance.
type categories struct {
	column string
	names  []string
	places map[string]int
}

// categoriesOf returns those of a panel's rows, or of the whole table if the panels share that axis.
func categoriesOf(c *bind.Call, whole, panel *table.Table, sharing string) *categories {
	if sharingArg(c, sharing) != chart.Apart {
		panel = whole
	}
	k := &categories{column: c.Text("x"), places: map[string]int{}}
	for _, rows := range tabular.ColumnsOf(c, panel, "x").Groups(panel.Len()) {
		name := k.name(panel, rows[0])
		k.places[name] = len(k.names)
		k.names = append(k.names, chart.Literal(name))
	}
	return k
}

func (k *categories) name(t *table.Table, row int) string {
	return table.Text(bind.Must(t.Column(k.column)).Cell(row))
}

func (k *categories) place(t *table.Table, row int) float64 { return float64(k.places[k.name(t, row)]) }

// offset returns how far from its category the k-th of n boxes or bars stands.
func offset(k, n int) float64 { return groupWidth * ((float64(k)+0.5)/float64(n) - 0.5) }

func plotBars(c *bind.Call) (any, error) {
	horizontal := c.Bool("horizontal")
	along := "x"
	if horizontal {
		along = "y"
	}
	if c.Bool("log" + along) {
		bind.Failf("bars stand at categories, so %s has no log axis", along)
	}
	// stand sets series side by side at their categories.
	stand := func(p *chart.Panel, names []string) {
		axis := &p.X
		if horizontal {
			axis = &p.Y
		}
		axis.Categories = names
		axis.Reversed = horizontal // the first is at the top
		for k := range p.Series {
			s := &p.Series[k]
			s.Horizontal = horizontal
			s.Width = groupWidth / float64(len(p.Series))
			s.X = slices.Clone(s.X)
			for i := range s.X {
				s.X[i] += offset(k, len(p.Series))
			}
		}
	}
	errors := cmp.Or(c.OneOf("xerr", "yerr"), "yerr")
	if errors == "xerr" && !horizontal {
		bind.Failf("upright bars take yerr, not xerr")
	}
	t, ok := tableArg(c)
	if !ok {
		p := newPanel(c, "", "")
		names, heights := namedHeights(c)
		p.Series = columnSeries(c, chart.Bars, counting(len(names)), heights)
		stand(&p, names)
		return finishPanel(c, p)
	}
	x, y := c.Text("x"), c.Text("y")
	empty := newPanel(c, x, y)
	if horizontal {
		empty = newPanel(c, y, x)
	}
	return plotTable(c, t, empty, func(p *chart.Panel, panel *table.Table, parts []part) {
		kinds := categoriesOf(c, t, panel, "share"+along)
		for _, rows := range parts {
			groups := tabular.ColumnsOf(c, rows.Table, "x").Groups(rows.Len())
			sum := summary{c.Context(), rows.Table, groups, c.Text("stat"), y}
			s := chart.Series{Kind: chart.Bars, Label: rows.label, Style: rows.style, Y: sum.reduce(y, sum.statistic)}
			for _, group := range sum.groups {
				s.X = append(s.X, kinds.place(rows.Table, group[0]))
			}
			s.YError = sum.errorsArg(c, errors, s.Y)
			p.Series = append(p.Series, s)
		}
		stand(p, kinds.names)
	})
}

// namedHeights returns the categories of bars, and their heights with a column for each series.
func namedHeights(c *bind.Call) (names []string, heights *mat.Dense) {
	if _, ok := c.Value("data").(*starlark.Dict); ok {
		var values starlark.Tuple
		for _, entry := range c.Entries("data") {
			names = append(names, dialect.Text(entry[0]))
			values = append(values, entry[1])
		}
		return names, bind.ToMatrix("the values of data", values)
	}
	values := cmp.Or(c.OneOf("x", "y"), "data")
	heights = bind.ToMatrix("y", c.Value(values))
	if values == "data" {
		for i := range heights.RawMatrix().Rows {
			names = append(names, fmt.Sprint(i))
		}
		return names, heights
	}
	return bind.ListOf("x", c.Value("data"), func(_ string, v starlark.Value) string {
		if x, isFloat := v.(starlark.Float); isFloat {
			return table.Text(float64(x))
		}
		return dialect.Text(v)
	}), heights
}

// namedLists returns the argument "data" as lists of values: a dict's, a matrix's columns, or the one list.
func namedLists(c *bind.Call) (labels []string, lists [][]float64) {
	if _, ok := c.Value("data").(*starlark.Dict); ok {
		labels, values := bind.ToItems("data", c.Value("data"))
		return labels, bind.ListOf("data", starlark.Tuple(values), func(name string, v starlark.Value) []float64 {
			return slices.Clone(bind.ToVector(name, v))
		})
	}
	values := c.Matrix("data")
	for j := range values.RawMatrix().Cols {
		labels = append(labels, fmt.Sprint(j))
		lists = append(lists, mat.Col(nil, j, values))
	}
	if len(lists) == 1 {
		labels[0] = c.TextOr("label", "")
	}
	return labels, lists
}

func plotBoxes(c *bind.Call) (any, error) {
	if c.Bool("logx") {
		bind.Failf("boxes stand at categories, so x has no log axis")
	}
	t, ok := tableArg(c)
	if !ok {
		p := newPanel(c, "", "")
		labels, lists := namedLists(c)
		for i, list := range lists {
			s := chart.Series{Kind: chart.Box, X: []float64{float64(i)}, Y: list, Width: 0.5}
			s.Style = styleArg(c, i, labels[i])
			p.Series = append(p.Series, s)
		}
		p.X.Categories = labels
		return finishPanel(c, p)
	}
	empty := newPanel(c, c.Text("x"), c.Text("y"))
	return plotTable(c, t, empty, func(p *chart.Panel, panel *table.Table, parts []part) {
		kinds := categoriesOf(c, t, panel, "sharex")
		p.X.Categories = kinds.names
		for k, rows := range parts {
			for _, group := range tabular.ColumnsOf(c, rows.Table, "x").Groups(rows.Len()) {
				p.Series = append(p.Series, chart.Series{
					Kind:  chart.Box,
					Label: rows.label,
					X:     []float64{kinds.place(rows.Table, group[0]) + offset(k, len(parts))},
					Y:     numbersOf(rows.Take(group), c.Text("y")),
					Width: 0.7 * groupWidth / float64(len(parts)),
					Style: rows.style,
				})
			}
		}
	})
}

func plotHistograms(c *bind.Call) (any, error) {
	fill := func(p *chart.Panel, labels []string, lists [][]float64) {
		values := slices.Concat(lists...)
		// The values are checked as if they were points, for the same error and warning.
		as := chart.Panel{X: p.X, Series: []chart.Series{{X: values, Y: make([]float64, len(values))}}}
		if hidden := bind.Must((&chart.Chart{Panels: []chart.Panel{as}}).Check()); hidden > 0 {
			c.Warn("the histogram leaves out %d values that are not finite, or not positive on a log axis", hidden)
		}
		p.Series = chart.Histograms(labels, lists, c.IntIn("bins", 1, 10_000), p.X)
	}
	if t, ok := tableArg(c); ok {
		return plotTable(c, t, newPanel(c, c.Text("x"), "count"), func(p *chart.Panel, _ *table.Table, parts []part) {
			var labels []string
			var lists [][]float64
			for _, rows := range parts {
				labels = append(labels, rows.label)
				lists = append(lists, numbersOf(rows.Table, c.Text("x")))
			}
			fill(p, labels, lists)
			for i, rows := range parts {
				p.Series[i].Style = rows.style
			}
		})
	}
	p := newPanel(c, "", "count")
	labels, lists := namedLists(c)
	fill(&p, labels, lists)
	for i, label := range labels {
		p.Series[i].Style = styleArg(c, i, label)
	}
	return finishPanel(c, p)
}
