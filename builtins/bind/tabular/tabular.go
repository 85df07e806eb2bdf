// Package tabular converts between the values of scripts and the cells and columns of tables.
package tabular

import (
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/dialect"
	"ersatz/builtins/num/array"
	"ersatz/builtins/table"
)

// ToCell converts a value for a table. What is not a number or a string becomes its text.
func ToCell(v starlark.Value) any {
	switch v := v.(type) {
	case starlark.NoneType:
		return nil
	case starlark.Bool:
		return bool(v)
	case starlark.Float:
		return float64(v)
	case starlark.String:
		return string(v)
	case starlark.Int:
		if n, ok := v.Int64(); ok && max(n, -n) <= 1<<53 {
			return int(n)
		}
	case *bind.Builtin, *starlark.Function:
		return v.(starlark.Callable).Name()
	}
	return dialect.Repr(v)
}

// ToRow converts a dict to a row of a table.
func ToRow(name string, v starlark.Value) []table.Field {
	keys, values := bind.ToItems(name, v)
	row := make([]table.Field, len(keys))
	for i, key := range keys {
		row[i] = table.Field{Name: key, Cell: ToCell(values[i])}
	}
	return row
}

// A Part is the rows of a table that make one series or one panel.
type Part struct {
	*table.Table
	Label string
}

// Split divides a table by the columns that an argument names.
func Split(c *bind.Call, t *table.Table, name, otherwise string) []Part {
	if !c.Has(name) {
		return []Part{{t, otherwise}}
	}
	keys := ColumnsOf(c, t, name)
	var parts []Part
	for _, rows := range keys.Groups(t.Len()) {
		parts = append(parts, Part{t.Take(rows), keys.Label(rows[0])})
	}
	return parts
}

// ColumnsOf returns the columns that an argument names: one, a list, or none for None.
func ColumnsOf(c *bind.Call, t *table.Table, name string) *table.Table {
	if !c.Has(name) {
		return &table.Table{}
	}
	return bind.Must(t.Select(bind.ListOf(name, c.Value(name), bind.ToString)...))
}

// ExampleResults starts an example that needs the results of a sweep.
const ExampleResults = "results = table({\"m\": [10, 10, 20, 20], \"error\": [0.1, 0.2, 0.01, 0.03], \"method\": " +
	"[\"a\", \"b\", \"a\", \"b\"]})\n"

// ToColumn converts an array or a list.
func ToColumn(name string, v starlark.Value) *table.Column {
	if a, ok := v.(bind.ArrayValue); ok {
		t := a.DType
		if t == array.Single {
			t = array.Double
		}
		return &table.Column{Name: name, DType: t, Numbers: slices.Clone(bind.ToVector("column "+name, v))}
	}
	values := bind.ToList("column "+name, v)
	cells := make([]any, len(values))
	for i, value := range values {
		cells[i] = ToCell(value)
	}
	return table.NewColumn(name, cells)
}

// ToColumnOf is ToColumn for what may also be one value, which then fills so many rows.
func ToColumnOf(name string, v starlark.Value, rows int) *table.Column {
	if _, isSequence := v.(starlark.Sequence); !isSequence {
		v = slices.Repeat(starlark.Tuple{v}, rows)
	}
	return ToColumn(name, v)
}
