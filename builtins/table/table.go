// Package table is tables with named columns: the results of sweeps, and the contents of CSV files.
package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ersatz/builtins/num/array"
)

// A Column holds numbers, with NaN for those that are missing, or else text. It is not changed once made.
type Column struct {
	Name    string
	DType   array.DType // of the numbers: Bool, Int or Double
	Numbers []float64
	Texts   []string // nil in a column of numbers
	Own     *Own     // nil unless the column was read from a text file
}

// IsText reports whether the column holds text.
func (c *Column) IsText() bool { return c.Texts != nil }

// Len returns the number of rows.
func (c *Column) Len() int { return len(c.Numbers) + len(c.Texts) }

// Cell returns a row's value: a bool, an int, a float64, a string, or nil for a missing whole number.
func (c *Column) Cell(i int) any {
	switch {
	case c.IsText():
		return c.Texts[i]
	case c.DType == array.Double:
		return c.Numbers[i]
	case math.IsNaN(c.Numbers[i]):
		return nil
	case c.DType == array.Bool:
		return c.Numbers[i] != 0
	}
	return int(c.Numbers[i])
}

// Text returns a cell as text, with every digit.
func Text(cell any) string {
	switch cell := cell.(type) {
	case nil:
		return ""
	case bool:
		if cell {
			return "True"
		}
		return "False"
	case float64:
		return strconv.FormatFloat(cell, 'g', -1, 64)
	}
	return fmt.Sprint(cell)
}

// NewColumn returns the column of the narrowest type that holds the cells, which are as Cell returns them.
func NewColumn(name string, cells []any) *Column {
	c := &Column{Name: name, Numbers: make([]float64, len(cells))}
	for i, cell := range cells {
		switch cell := cell.(type) {
		case nil:
			c.Numbers[i] = math.NaN()
		case bool:
			if cell {
				c.Numbers[i] = 1
			}
		case int:
			c.Numbers[i] = float64(cell)
			c.DType = max(c.DType, array.Int)
		case float64:
			c.Numbers[i] = cell
			c.DType = array.Double
		default:
			c = &Column{Name: name, Texts: make([]string, len(cells))}
			for i, cell := range cells {
				c.Texts[i] = Text(cell)
			}
			return c
		}
	}
	if !slices.ContainsFunc(cells, func(cell any) bool { return cell != nil }) {
		c.DType = array.Double
	}
	return c
}

func pick[T any](values []T, rows []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for k, i := range rows {
		picked[k] = values[i]
	}
	return picked
}

// Take returns the column's given rows.
func (c *Column) Take(rows []int) *Column {
	return &Column{c.Name, c.DType, pick(c.Numbers, rows), pick(c.Texts, rows), c.Own.take(rows)}
}

// A Table is a list of columns of one length.
type Table struct {
	Columns []*Column
	// A table that was read from a file knows its name, and the line of each row.
	File  string
	Lines []int32
	// Notes tell, in whole sentences with line numbers, what reading the file set aside or had to decide.
	// Tables made from this one have none.
	Notes []string
	Style Style
	// Labels is the file's unnamed first column, as R and pandas write one, or nil. It is not among the columns,
	// but follows the rows and is written with them.
	Labels *Column

	indexOnce sync.Once
	exact     map[string]*Column
	caseless  map[string]*Column // nil where several columns share the key
}

// New checks that the columns have different names and the same length.
func New(columns ...*Column) (*Table, error) {
	seen := map[string]bool{}
	for _, c := range columns {
		if c.Len() != columns[0].Len() {
			return nil, fmt.Errorf("column %q has %d rows but column %q has %d",
				columns[0].Name, columns[0].Len(), c.Name, c.Len())
		}
		if seen[c.Name] {
			return nil, fmt.Errorf("two columns are named %q", c.Name)
		}
		seen[c.Name] = true
	}
	return &Table{Columns: columns}, nil
}

// OfArray returns the table of a matrix's columns, or of a vector, which it names x1, x2, ...
func OfArray(a *array.Array) (*Table, error) {
	if a.Axes() == 1 {
		a = a.InsertAxis(1)
	}
	if a.Axes() != 2 {
		return nil, fmt.Errorf("a table is made of a vector or a matrix, not of shape %s", array.ShapeString(a.Shape))
	}
	t := &Table{}
	columns := a.Transpose().Copy()
	for j := range a.Shape[1] {
		c := &Column{Name: fmt.Sprint("x", j+1), DType: a.DType, Numbers: columns.Row(j).Floats()}
		t.Columns = append(t.Columns, c)
		if c.DType == array.Single {
			c.DType = array.Double
		}
	}
	return t, nil
}

// A Field is a named cell of a row.
type Field struct {
	Name string
	Cell any
}

// FromRows returns the table with a column for every name in any row, in order of appearance.
func FromRows(rows [][]Field) *Table {
	var names []string
	cells := map[string][]any{}
	for i, row := range rows {
		for _, f := range row {
			if cells[f.Name] == nil {
				names = append(names, f.Name)
				cells[f.Name] = make([]any, len(rows))
			}
			cells[f.Name][i] = f.Cell
		}
	}
	t := &Table{}
	for _, name := range names {
		t.Columns = append(t.Columns, NewColumn(name, cells[name]))
	}
	return t
}

// Len returns the number of rows.
func (t *Table) Len() int {
	if len(t.Columns) == 0 {
		return 0
	}
	return t.Columns[0].Len()
}

// Names returns the columns' names.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for j, c := range t.Columns {
		names[j] = c.Name
	}
	return names
}

// FreeName returns a name for a further column: the wanted one, with as many underscores as keep it apart.
func (t *Table) FreeName(wanted string) string {
	for slices.ContainsFunc(t.Names(), func(name string) bool { return foldCase(name) == foldCase(wanted) }) {
		wanted += "_"
	}
	return wanted
}

func foldCase(name string) string { return strings.ToLower(strings.ToUpper(name)) }

func (t *Table) buildIndex() {
	t.exact = make(map[string]*Column, len(t.Columns))
	t.caseless = make(map[string]*Column, len(t.Columns))
	for _, c := range t.Columns {
		t.exact[c.Name] = c
		key := foldCase(c.Name)
		if _, shared := t.caseless[key]; shared {
			t.caseless[key] = nil
		} else {
			t.caseless[key] = c
		}
	}
}

// Column returns the column of that name, or else the only one whose name differs just in letter case.
// The table's columns must not change after the first call.
func (t *Table) Column(name string) (*Column, error) {
	t.indexOnce.Do(t.buildIndex)
	if c := t.exact[name]; c != nil {
		return c, nil
	}
	if c := t.caseless[foldCase(name)]; c != nil {
		return c, nil
	}
	names := t.Names()
	if len(names) > 30 {
		names = append(names[:30], "...")
	}
	subject := cmp.Or(t.File, "the table")
	return nil, fmt.Errorf("%s has no column %q; its columns are %s", subject, name, strings.Join(names, ", "))
}

// With returns a table of other columns over the same rows.
func (t *Table) With(columns ...*Column) (*Table, error) {
	out, err := New(columns...)
	if err == nil {
		out.File = t.File
		out.Lines = t.Lines
		out.Style = t.Style
		out.Labels = t.Labels
	}
	return out, err
}

// Select returns the table of the named columns alone, without the rows' labels.
func (t *Table) Select(names ...string) (*Table, error) {
	columns := make([]*Column, len(names))
	for j, name := range names {
		var err error
		columns[j], err = t.Column(name)
		if err != nil {
			return nil, err
		}
	}
	out, err := t.With(columns...)
	if err == nil {
		out.Labels = nil
	}
	return out, err
}

// Assign returns the table with more columns, each of which takes the place of any that has its name.
func (t *Table) Assign(added ...*Column) (*Table, error) {
	columns := slices.Clone(t.Columns)
	position := map[string]int{}
	for j, c := range columns {
		position[c.Name] = j
	}
	for _, c := range added {
		if len(t.Columns) > 0 && c.Len() != t.Len() {
			return nil, fmt.Errorf("column %q has %d rows but the table has %d", c.Name, c.Len(), t.Len())
		}
		if j, exists := position[c.Name]; exists {
			columns[j] = c
		} else {
			position[c.Name] = len(columns)
			columns = append(columns, c)
		}
	}
	out, err := t.With(columns...)
	if err == nil && len(t.Columns) == 0 { // the rows are new
		out.Lines = nil
		out.Labels = nil
	}
	return out, err
}

// Drop returns the table without the named columns.
func (t *Table) Drop(names ...string) (*Table, error) {
	dropped := map[*Column]bool{}
	for _, name := range names {
		c, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		dropped[c] = true
	}
	return t.With(slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return dropped[c] })...)
}

// Take returns the table of the given rows.
func (t *Table) Take(rows []int) *Table {
	out := &Table{File: t.File, Lines: pick(t.Lines, rows), Style: t.Style}
	if t.Labels != nil {
		out.Labels = t.Labels.Take(rows)
	}
	for _, c := range t.Columns {
		out.Columns = append(out.Columns, c.Take(rows))
	}
	return out
}

// Head returns the table of the first n rows.
func (t *Table) Head(n int) *Table { return t.Take(positions(max(0, min(n, t.Len())))) }

// positions returns 0, 1, ..., n-1.
func positions(n int) []int {
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

// Where returns the table of the rows that keep accepts.
func (t *Table) Where(keep func(row int) bool) *Table {
	var rows []int
	for i := range t.Len() {
		if keep(i) {
			rows = append(rows, i)
		}
	}
	return t.Take(rows)
}

// Matching returns the table of the rows in which a column has one of some values, which are as Cell returns them.
func (t *Table) Matching(c *Column, values []any) *Table {
	key := func(cell any) any {
		if whole, ok := cell.(int); ok {
			cell = float64(whole)
		}
		if x, ok := cell.(float64); ok {
			return array.Key(x)
		}
		return cell
	}
	wanted := map[any]bool{}
	for _, value := range values {
		wanted[key(value)] = true
	}
	return t.Where(func(i int) bool { return wanted[key(c.Cell(i))] })
}

// Place describes where a row came from.
func (t *Table) Place(row int) string {
	if t.Lines == nil {
		return fmt.Sprintf("row %d", row)
	}
	return fmt.Sprintf("%s, line %d", t.File, t.Lines[row])
}

// Numeric returns an error that names the first text in a column, if it has any.
func (t *Table) Numeric(c *Column) error {
	if !c.IsText() {
		return nil
	}
	for i, text := range c.Texts {
		if _, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err != nil && text != "" {
			return fmt.Errorf("%s: column %q has the text %q, which is not a number", t.Place(i), c.Name, text)
		}
	}
	return fmt.Errorf("column %q holds text, not numbers", c.Name)
}

// Finite returns an error that names the first cell that is text, missing or infinite.
func (t *Table) Finite() error {
	for _, c := range t.Columns {
		if err := t.Numeric(c); err != nil {
			return err
		}
		if i := slices.IndexFunc(c.Numbers, func(x float64) bool { return math.IsNaN(0 * x) }); i >= 0 {
			return fmt.Errorf("%s: column %q is empty or not finite (%v)", t.Place(i), c.Name, c.Numbers[i])
		}
	}
	return nil
}

// Array returns the table's numbers as a matrix.
func (t *Table) Array() (*array.Array, error) {
	columns := make([]*array.Array, len(t.Columns))
	for j, c := range t.Columns {
		if err := t.Numeric(c); err != nil {
			return nil, err
		}
		columns[j] = array.Vector(c.Numbers)
	}
	if len(columns) == 0 {
		return array.New(array.Double, 0, 0)
	}
	return array.Stack(columns, 1)
}
