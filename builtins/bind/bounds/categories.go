package bounds

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/table"
)

// A Lookup finds the positions of a category's names.
type Lookup struct {
	category     dist.Category
	exact, loose map[string]int
}

// ambiguous stands in a Lookup for a loose form that several names share.
const ambiguous = -1

// NewLookup returns the Lookup of a category.
func NewLookup(category dist.Category) Lookup {
	l := Lookup{category, map[string]int{}, map[string]int{}}
	for position, name := range category.Names {
		l.exact[name] = position
		key := looseForm(name)
		if _, shared := l.loose[key]; shared {
			position = ambiguous
		}
		l.loose[key] = position
	}
	return l
}

// looseForm returns a name without regard to letter case, to blanks round it, or to how a number is written.
func looseForm(name string) string {
	name = strings.TrimSpace(name)
	if x, err := strconv.ParseFloat(name, 64); err == nil {
		return table.Text(x)
	}
	return strings.ToLower(strings.ToUpper(name))
}

// Position returns that of a name, or else of the only one with the same loose form. The text of its error follows the
// input's name.
func (l Lookup) Position(name string) (int, error) {
	trimmed := strings.TrimSpace(name)
	if position, found := l.exact[trimmed]; found {
		return position, nil
	}
	if position, found := l.loose[looseForm(name)]; found && position != ambiguous {
		return position, nil
	}
	if trimmed == "" {
		return 0, fmt.Errorf("is empty; its names are %s", l.category.Listing())
	}
	return 0, fmt.Errorf("has the unknown name %.40q; its names are %s", name, l.category.Listing())
}

// Positions returns a table in which each column that dom makes a category has positions in place of names. Any of
// dom's marginals may be nil, and so may dom.
func Positions(t *table.Table, dom dist.Joint) (*table.Table, error) {
	columns := slices.Clone(t.Columns)
	for j, in := range dom {
		category, is := in.(dist.Category)
		if !is {
			continue
		}
		lookup, names := NewLookup(category), t.Columns[j]
		columns[j] = &table.Column{Name: names.Name, DType: array.Int, Numbers: make([]float64, t.Len())}
		for i := range t.Len() {
			position, err := lookup.Position(nameAt(names, i))
			if err != nil {
				return nil, fmt.Errorf("%s: column %q %w", t.Place(i), names.Name, err)
			}
			columns[j].Numbers[i] = float64(position)
		}
	}
	return t.With(columns...)
}

// nameAt returns a cell as a name, which is empty for a missing number.
func nameAt(c *table.Column, row int) string {
	if !c.IsText() && math.IsNaN(c.Numbers[row]) {
		return ""
	}
	return table.Text(c.Cell(row))
}

// Respell returns a marginal that has some of a category's names, with those spelt as the category does. The text of
// its error follows the input's name.
func Respell(m dist.Marginal, whole dist.Category) (dist.Marginal, error) {
	some, is := m.(dist.Category)
	if !is {
		return nil, fmt.Errorf("must be a category; its names are %s", whole.Listing())
	}
	lookup := NewLookup(whole)
	var names []string
	for _, name := range some.Names {
		position, err := lookup.Position(name)
		if err != nil {
			return nil, err
		}
		names = append(names, whole.Names[position])
	}
	respelt := dist.NewCategory(names)
	if respelt.Check() != nil {
		return nil, fmt.Errorf("has a name twice among %s", some.Listing())
	}
	return respelt, nil
}

// Categories returns a marginal for each column of a table that is a category, and nil for the others. A column is one
// if the argument "bounds" says so, or if it holds text and has no bounds.
func Categories(c *bind.Call, t *table.Table) dist.Joint {
	categories, given := make(dist.Joint, len(t.Columns)), Given(c, len(t.Columns), t.Names())
	for j, column := range t.Columns {
		switch declared := j < len(given) && given[j] != nil; {
		case declared && dist.IsCategory(given[j]):
			categories[j] = given[j]
		case declared:
			bind.Check(t.Numeric(column))
		case column.IsText() && t.Len() > 0:
			categories[j] = categoryOf(c, t, column)
		}
	}
	return categories
}

// categoryOf returns the category of the names in a column of text. They are sorted, so that positions do not depend
// on the order of the rows.
func categoryOf(c *bind.Call, t *table.Table, column *table.Column) dist.Category {
	const mostPerRow = 0.75 // with more names than this, most have one row, and nothing can be learnt of them
	seen, numbers := map[string]bool{}, 0
	for _, text := range column.Texts {
		name := strings.TrimSpace(text)
		seen[name] = true
		if _, err := strconv.ParseFloat(name, 64); err == nil {
			numbers++
		}
	}
	delete(seen, "")
	names := slices.Sorted(maps.Keys(seen))
	tooMany := len(names) > dist.MaxCategories || float64(len(names)) > max(1, mostPerRow*float64(t.Len()))
	switch {
	case len(names) == 0:
		bind.Failf("column %q is empty in every row; leave it out", column.Name)
	case tooMany && 2*numbers > t.Len(): // measurements, with a slip among them
		bind.Check(t.Numeric(column))
	case tooMany:
		bind.Failf("column %q has %d different texts in %d rows, so it labels the runs and is not a category; "+
			"leave it out", column.Name, len(names), t.Len())
	}
	spellings := map[string]string{}
	for _, name := range names {
		if other, found := spellings[looseForm(name)]; found {
			c.Warn("column %q has both %.40q and %.40q, which are taken as different names", column.Name, other, name)
		}
		spellings[looseForm(name)] = name
	}
	return dist.NewCategory(names)
}

// Table returns points as a table, with names for categories and whole numbers for integers. columns may be nil.
func Table(X *mat.Dense, dom dist.Joint, columns []string) (*table.Table, error) {
	t, err := table.OfArray(array.OfDense(X))
	if err != nil {
		return nil, err
	}
	if len(t.Columns) != len(dom) {
		return nil, fmt.Errorf("there are %d inputs but the points have %d columns", len(dom), len(t.Columns))
	}
	for j, column := range t.Columns {
		if columns != nil {
			column.Name = columns[j]
		}
		for i, x := range column.Numbers {
			if err := dist.CheckValue(dom[j], x); err != nil {
				return nil, fmt.Errorf("row %d: input %q %w", i, column.Name, err)
			}
		}
		if category, is := dom[j].(dist.Category); is {
			t.Columns[j] = withNames(column, category)
		} else if dist.Count(dom[j]) > 0 {
			column.DType = array.Int
		}
	}
	return t, nil
}

// withNames returns a column of positions as one of names.
func withNames(positions *table.Column, category dist.Category) *table.Column {
	rows := make([]int, positions.Len())
	for i, x := range positions.Numbers {
		rows[i] = int(x)
	}
	return columnOfNames(positions.Name, category.Names).Take(rows)
}

// columnOfNames returns a column of numbers if each name is just how a number is written, and otherwise one of text.
func columnOfNames(heading string, names []string) *table.Column {
	cells := make([]any, len(names))
	for k, name := range names {
		if whole, err := strconv.ParseInt(name, 10, 53); err == nil {
			cells[k] = int(whole)
		} else if x, err := strconv.ParseFloat(name, 64); err == nil && !math.IsNaN(x) {
			cells[k] = x
		}
		if table.Text(cells[k]) != name {
			return &table.Column{Name: heading, Texts: names}
		}
	}
	return table.NewColumn(heading, cells)
}
