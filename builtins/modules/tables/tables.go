// Package tables is the module that scripts know as "tables".
package tables

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/tabular"
	"ersatz/builtins/dialect"
	sweepmodule "ersatz/builtins/modules/sweep"
	"ersatz/builtins/num/array"
	"ersatz/builtins/table"
)

const (
	exampleTable  = "t = table({\"m\": [10, 10, 20], \"error\": [1.0, 3.0, 0.5]})\n"
	statisticsDoc = `A statistic is "mean", "geomean", "median", "std", "min", "max", "sum", "count", or a quantile
such as "q25". Missing values are passed over.`
)

// Module returns the module.
func Module() bind.Module {
	tableType := bind.NewType("table", `Named columns of numbers or text.

t["name"] is a column, as an array or a list of strings; t[i] is a row, as a dict; t[mask] and t[["a", "b"]]
are tables. len(t) is the number of rows, and a loop goes over them. Methods return new tables.

A column of text compares with a string element by element: t["kind"] == "a" is a mask. Columns that were
read from a file are written as they were there.`,
		(*table.Table).String, []bind.Attr{
			bind.NewAttr("columns", "The columns' names.", func(t *table.Table) any { return t.Names() }),
			bind.NewAttr("lines", "For a table from a file, the line of each row; otherwise None.",
				func(t *table.Table) any {
					if t.Lines == nil {
						return nil
					}
					lines := make([]float64, len(t.Lines))
					for i, line := range t.Lines {
						lines[i] = float64(line)
					}
					return array.Of(array.Int, lines, len(lines))
				}),
		}, slices.Concat(tableSelections(), tableSummaries())...)
	bind.CollectionOf(tableType, (*table.Table).Len, tableItem)
	tableType.Content = tableContent
	tableType.Outline = func(data any) string {
		t := data.(*table.Table)
		return fmt.Sprintf("table of %d rows: %.70s", t.Len(), strings.Join(t.Names(), ", "))
	}
	return bind.Module{
		Name:   "tables",
		Global: true,
		Doc:    "Tables, and sweeps that fill them.",
		Types:  []*bind.Type{tableType},
		Defs: []bind.Def{
			{
				Sig:     "table(data, columns=None)",
				Doc:     "A table from a dict of columns, a list of dicts, or a matrix and its columns' names.",
				Example: `assert.eq(table([{"a": 1}, {"a": 2}])["a"], [1, 2])`,
				Fn:      newTable,
			},
			sweepmodule.Def(),
		},
	}
}

func newTable(c *bind.Call) (any, error) {
	data := c.Value("data")
	var names []string
	var values []starlark.Value
	switch _, isDict := data.(*starlark.Dict); {
	case isDict:
		names, values = bind.ToItems("data", data)
	case c.Has("columns") || data.Type() == "array":
		t := bind.Must(table.OfArray(bind.ToMatrixArray("data", data)))
		if c.Has("columns") {
			names = bind.ListOf("columns", c.Value("columns"), bind.ToString)
			if len(names) != len(t.Columns) {
				bind.Failf("there are %d names for %d columns", len(names), len(t.Columns))
			}
		}
		for j, name := range names {
			t.Columns[j].Name = name
		}
		return table.New(t.Columns...)
	default:
		return table.FromRows(bind.ListOf("data", starlark.Tuple(bind.ToList("data", data)), tabular.ToRow)), nil
	}
	columns := make([]*table.Column, len(names))
	for j, name := range names {
		columns[j] = tabular.ToColumn(name, values[j])
	}
	return table.New(columns...)
}

func rowOf(t *table.Table, i int) []table.Field {
	row := make([]table.Field, len(t.Columns))
	for j, c := range t.Columns {
		row[j] = table.Field{Name: c.Name, Cell: c.Cell(i)}
	}
	return row
}

func maskOf(holds []bool) starlark.Value {
	mask := make([]float64, len(holds))
	for i := range holds {
		if holds[i] {
			mask[i] = 1
		}
	}
	return bind.ArrayValue{Array: array.Of(array.Bool, mask, len(mask))}
}

func tableItem(t *table.Table, key starlark.Value) any {
	switch key := key.(type) {
	case starlark.String:
		c := bind.Must(t.Column(string(key)))
		if c.IsText() {
			return dialect.MarkColumn(bind.ToValue(c.Texts).(*starlark.List), maskOf)
		}
		if slices.ContainsFunc(c.Numbers, math.IsNaN) {
			return slices.Clone(c.Numbers)
		}
		return array.Of(c.DType, slices.Clone(c.Numbers), c.Len())
	case starlark.Int:
		return rowOf(t, bind.ToPosition(key, t.Len()))
	case *starlark.List:
		if key.Len() > 0 && key.Index(0).Type() == "string" {
			return bind.Must(t.Select(bind.ListOf("the index", key, bind.ToString)...))
		}
	}
	positions := make([]float64, t.Len())
	for i := range positions {
		positions[i] = float64(i)
	}
	var rows []int
	for _, i := range bind.Must(array.Vector(positions).Get(bind.ToIndices(key)...)).Floats() {
		rows = append(rows, int(i))
	}
	return t.Take(rows)
}

// namesArg returns the remaining arguments, each a name or a list of them.
func namesArg(c *bind.Call) []string {
	var names []string
	for _, v := range c.Rest {
		names = append(names, bind.ListOf("a column's name", v, bind.ToString)...)
	}
	return names
}

func tableSelections() []bind.Def {
	return []bind.Def{
		{
			Sig:     "array()",
			Doc:     "The numbers, with a row per row.",
			Example: exampleTable + "assert.eq(t.array().shape, (3, 2))",
			Fn:      func(c *bind.Call) (any, error) { return bind.Self[*table.Table](c).Array() },
		},
		{
			Sig:     "select(*names)",
			Doc:     "Only the named columns.",
			Example: exampleTable + `assert.eq(t.select("m").columns, ["m"])`,
			Fn:      func(c *bind.Call) (any, error) { return bind.Self[*table.Table](c).Select(namesArg(c)...) },
		},
		{
			Sig:     "drop(*names)",
			Doc:     "All but the named columns.",
			Example: exampleTable + `assert.eq(t.drop("m").columns, ["error"])`,
			Fn:      func(c *bind.Call) (any, error) { return bind.Self[*table.Table](c).Drop(namesArg(c)...) },
		},
		{
			Sig:     "assign(*dicts, **columns)",
			Doc:     "Adds or replaces columns, given as keywords or in a dict.",
			Example: exampleTable + `assert.eq(t.assign(twice=2 * t["m"])["twice"], [20, 20, 40])`,
			Fn:      assignColumns,
		},
		{
			Sig: "filter(keep=None, **values)",
			Doc: "The rows that a mask or a function of the row keeps, and whose columns have the given " +
				"values.\n\nA list gives several values.",
			Example: exampleTable + `assert.eq(len(t.filter(lambda row: row["error"] > 2, m=10)), 1)`,
			Fn:      filterRows,
		},
		{
			Sig:     "sort(by, reverse=False)",
			Doc:     "The rows in the order of one or more columns.",
			Example: exampleTable + `assert.eq(t.sort("error")["m"], [20, 10, 10])`,
			Fn: func(c *bind.Call) (any, error) {
				t := bind.Self[*table.Table](c)
				by := tabular.ColumnsOf(c, t, "by")
				reverse := c.Bool("reverse")
				return t.Sort(c.ReleaseLock(), by, reverse)
			},
		},
		{
			Sig:     "head(n=10)",
			Doc:     "The first rows.",
			Example: exampleTable + "assert.eq(len(t.head(2)), 2)",
			Fn: func(c *bind.Call) (any, error) {
				return bind.Self[*table.Table](c).Head(c.Int("n")), nil
			},
		},
	}
}

func assignColumns(c *bind.Call) (any, error) {
	t := bind.Self[*table.Table](c)
	pairs := c.Others
	for _, v := range c.Rest {
		names, values := bind.ToItems("an argument", v)
		for i, name := range names {
			pairs = append(pairs, starlark.Tuple{starlark.String(name), values[i]})
		}
	}
	var columns []*table.Column
	for _, pair := range pairs {
		columns = append(columns, tabular.ToColumnOf(dialect.Text(pair[0]), pair[1], t.Len()))
	}
	return t.Assign(columns...)
}

func filterRows(c *bind.Call) (any, error) {
	t := bind.Self[*table.Table](c)
	if keep, ok := c.Value("keep").(starlark.Callable); ok {
		t = t.Where(func(i int) bool {
			return bool(bind.Must(starlark.Call(c.Thread(), keep, starlark.Tuple{bind.ToValue(rowOf(t, i))},
				nil)).Truth())
		})
	} else if c.Has("keep") {
		mask := c.Vector("keep")
		if len(mask) != t.Len() {
			bind.Failf("the mask has %d values for %d rows", len(mask), t.Len())
		}
		t = t.Where(func(i int) bool { return mask[i] != 0 })
	}
	for _, pair := range c.Others {
		column := bind.Must(t.Column(dialect.Text(pair[0])))
		t = t.Matching(column, bind.ListOf("a value", pair[1], func(_ string, v starlark.Value) any {
			return tabular.ToCell(v)
		}))
	}
	return t, nil
}

func tableSummaries() []bind.Def {
	return []bind.Def{
		{
			Sig:     "group(by)",
			Doc:     "A list of tables, one for each value of one or more columns.",
			Example: exampleTable + `assert.eq([len(g) for g in t.group("m")], [2, 1])`,
			Fn: func(c *bind.Call) (any, error) {
				var groups []*table.Table
				for _, part := range tabular.Split(c, bind.Self[*table.Table](c), "by", "") {
					groups = append(groups, part.Table)
				}
				return groups, nil
			},
		},
		{
			Sig: "summarize(by=None, **statistics)",
			Doc: "A row for each value of the columns by, with statistics of other columns.\n\n" +
				"Each keyword is a column, with a statistic or a list of them. " + statisticsDoc,
			Example: exampleTable + `assert.eq(t.summarize("m", error=["mean", "max"])["error_mean"], [2, 0.5])`,
			Fn: func(c *bind.Call) (any, error) {
				t := bind.Self[*table.Table](c)
				var summaries []table.Summary
				for _, pair := range c.Others {
					column := bind.Must(t.Column(dialect.Text(pair[0])))
					statistics := bind.ListOf("a statistic", pair[1], bind.ToString)
					for _, statistic := range statistics {
						s := table.Summary{Name: column.Name, Statistic: statistic, Of: column}
						if pair[1].Type() != "string" {
							s.Name += "_" + statistic
						}
						summaries = append(summaries, s)
					}
				}
				by := tabular.ColumnsOf(c, t, "by")
				return t.Summarise(c.ReleaseLock(), by, summaries)
			},
		},
		{
			Sig: `pivot(rows, columns, values, stat="median")`,
			Doc: "A statistic of the column values, with a row and a column for each value of other columns.",
			Example: tabular.ExampleResults +
				`assert.eq(results.pivot("m", "method", "error").columns, ["m", "a", "b"])`,
			Fn: func(c *bind.Call) (any, error) {
				t := bind.Self[*table.Table](c)
				by := tabular.ColumnsOf(c, t, "rows")
				across := tabular.ColumnsOf(c, t, "columns")
				values := bind.Must(t.Column(c.Text("values")))
				statistic := c.Text("stat")
				return t.Pivot(c.ReleaseLock(), by, across, values, statistic)
			},
		},
		{
			Sig: "describe()",
			Doc: "A row for each column: its count of values, and how many are missing and distinct.\n\n" +
				"Numbers have their mean, std, min, q25, median, q75 and max, and text its commonest value.",
			Example: exampleTable + `assert.eq(t.describe()["median"], [10, 1])`,
			Fn:      func(c *bind.Call) (any, error) { return bind.Self[*table.Table](c).Describe(c.ReleaseLock()) },
		},
		{
			Sig:     "text()",
			Doc:     "The whole table as plain text. print(t) shows only the ends of a long or a wide one.",
			Example: exampleTable + "print(t.text())",
			Fn:      func(c *bind.Call) (any, error) { return bind.Self[*table.Table](c).Text(), nil },
		},
		{
			Sig:     "markdown()",
			Doc:     "The table as Markdown text.",
			Example: exampleTable + "print(t.markdown())",
			Fn:      func(c *bind.Call) (any, error) { return bind.Self[*table.Table](c).Markdown(), nil },
		},
		{
			Sig:     "latex()",
			Doc:     "The table as a LaTeX tabular.",
			Example: exampleTable + "print(t.latex())",
			Fn:      func(c *bind.Call) (any, error) { return bind.Self[*table.Table](c).LaTeX(), nil },
		},
	}
}

func tableContent(data any, _ bind.Inquiry) starlark.Value {
	var parts starlark.Tuple
	for _, c := range data.(*table.Table).Columns {
		parts = append(parts, starlark.String(c.Name), bind.ToValue(c.Texts), bind.ToValue(array.Vector(c.Numbers)))
	}
	return parts
}
