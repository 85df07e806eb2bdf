package simulator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ersatz/builtins/files"
	"ersatz/builtins/lazy"
	"ersatz/builtins/num/array"
	"ersatz/builtins/table"
)

// An Output says where a run leaves a result. With a name alone, it is a number on the last line that is printed.
// With a file alone, it is all columns of that table.
type Output struct {
	Name     string `json:"name,omitempty"`
	File     string `json:"file,omitempty"` // in the run's folder
	Pattern  string `json:"pattern,omitempty"`
	Column   string `json:"column,omitempty"`
	Position *int   `json:"position,omitempty"` // of a column, in place of its name
	Row      int    `json:"row,omitempty"`      // or match; a negative one counts from the end
	Curve    bool   `json:"curve,omitempty"`    // all rows or matches
}

// A Span is some of a run's values: one, or those of a curve.
type Span struct {
	Name  string `json:"name"`
	Count int    `json:"count,omitempty"` // 0 unless it is a curve
}

func spanNames(spans []Span) (names []string) {
	for _, span := range spans {
		if span.Count == 0 {
			names = append(names, span.Name)
		}
		for k := range span.Count {
			names = append(names, fmt.Sprintf("%s(%d)", span.Name, k+1))
		}
	}
	return names
}

// declaredNames returns the outputs' names, or nil if only a run can tell them.
func (s Spec) declaredNames() (names []string) {
	for _, o := range s.Outputs {
		if o.Name == "" || o.Curve {
			return nil
		}
		names = append(names, o.Name)
	}
	return names
}

// results returns the values of a run that has ended well, and their names unless those are declared.
func (s Spec) results(ctx context.Context, folder, lastLine string) (values []float64, spans []Span, err error) {
	if len(s.Outputs) == 0 || s.Outputs[0].File == "" {
		values, err = parseValues(lastLine)
		if err == nil && s.Outputs != nil && len(values) != len(s.Outputs) {
			return nil, nil, fmt.Errorf("its last line has %d numbers for %d outputs", len(values), len(s.Outputs))
		}
		return values, nil, err
	}
	r := resultReader{ctx, folder, map[string]*table.Table{}}
	outputs, err := r.expand(s.Outputs)
	if err != nil {
		return nil, nil, err
	}
	for _, o := range outputs {
		found, err := r.read(o)
		if err != nil {
			return nil, nil, fmt.Errorf("no value for %s: %w", o.Name, err)
		}
		values = append(values, found...)
		span := Span{Name: o.Name}
		if o.Curve {
			span.Count = len(found)
		}
		spans = append(spans, span)
	}
	if s.declaredNames() != nil {
		spans = nil
	}
	return values, spans, nil
}

// A resultReader reads the files of one run.
type resultReader struct {
	ctx    context.Context
	folder string
	tables map[string]*table.Table // by file
}

// expand turns a whole table into an output for each column.
func (r resultReader) expand(outputs []Output) ([]Output, error) {
	whole := outputs[0]
	if whole.Name != "" {
		return outputs, nil
	}
	t, err := r.table(whole.File)
	if err != nil {
		return nil, err
	}
	var each []Output
	for _, name := range t.Names() {
		each = append(each, Output{Name: name, File: whole.File, Column: name, Row: whole.Row})
	}
	return each, nil
}

func (r resultReader) path(file string) (string, error) {
	path := filepath.Join(r.folder, file)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("it wrote no %s", file)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a plain file", file)
	case info.Size() == 0:
		return "", fmt.Errorf("%s is empty", file)
	}
	return path, nil
}

func (r resultReader) read(o Output) ([]float64, error) {
	cells, err := r.cells(o)
	if err != nil {
		return nil, err
	}
	if !o.Curve {
		row, found := position(o.Row, len(cells))
		if !found {
			return nil, fmt.Errorf("%s has %d values for it, and so no row %d", o.File, len(cells), o.Row)
		}
		cells = cells[row : row+1]
	}
	values := make([]float64, len(cells))
	for i, cell := range cells {
		values[i] = parseNumber(cell)
		if math.IsNaN(values[i]) {
			return nil, fmt.Errorf("%s has %.40q, which is not a finite number", o.File, cell)
		}
	}
	return values, nil
}

// position returns an index among n, which counts from the end if it is negative.
func position(index, n int) (int, bool) {
	if index < 0 {
		index += n
	}
	return index, index >= 0 && index < n
}

// cells returns the texts of an output's column or matches, of which there is at least one.
func (r resultReader) cells(o Output) ([]string, error) {
	if o.Pattern != "" {
		path, err := r.path(o.File)
		if err != nil {
			return nil, err
		}
		return o.search(path)
	}
	t, err := r.table(o.File)
	if err != nil {
		return nil, err
	}
	name := o.Column
	if o.Position != nil {
		j, found := position(*o.Position, len(t.Columns))
		if !found {
			return nil, fmt.Errorf("%s has %d columns, and so none numbered %d", o.File, len(t.Columns), *o.Position)
		}
		name = t.Columns[j].Name
	}
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	if column.Len() == 0 {
		return nil, fmt.Errorf("%s has no rows", o.File)
	}
	cells := make([]string, column.Len())
	for i := range cells {
		cells[i] = table.Text(column.Cell(i))
	}
	return cells, nil
}

func (r resultReader) table(file string) (t *table.Table, err error) {
	if r.tables[file] != nil {
		return r.tables[file], nil
	}
	path, err := r.path(file)
	if err != nil {
		return nil, err
	}
	contents, err := files.Read(r.ctx, path, files.TextOptions{})
	if err != nil {
		return nil, err
	}
	switch contents := contents.(type) {
	case *table.Table:
		t, err = contents, checkEnd(path, contents)
	case *array.Array:
		t, err = table.OfArray(contents)
	case files.JSON:
		t, err = tableOfObject(contents)
	default:
		err = errors.New("it is not a table")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	t.File = file
	r.tables[file] = t
	return t, nil
}

// tableOfObject returns a column for each entry of a JSON object. A list is a longer one, so they may differ in length.
func tableOfObject(text files.JSON) (*table.Table, error) {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &object) != nil || len(object) == 0 {
		return nil, errors.New("it is not an object with results by name")
	}
	t := &table.Table{}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		var list []json.RawMessage
		if json.Unmarshal(object[name], &list) != nil || list == nil {
			list = []json.RawMessage{object[name]}
		}
		column := &table.Column{Name: name}
		for _, cell := range list {
			column.Texts = append(column.Texts, string(cell))
		}
		t.Columns = append(t.Columns, column)
	}
	return t, nil
}

// brokenRow matches a line of numbers, stars and NaN alone, with at least one that is not stars.
var brokenRow = lazy.Regexp(`(?i)^[\s,;|*]*(?:[-+.]*\d|[-+]?nan|[-+]?inf)(?:[-+.\d\s,;|*de]|nan|inf|inity)*$`)

// checkEnd refuses a table whose last row the reader has set aside as a footer, which would pass an earlier row off
// as the result.
func checkEnd(path string, t *table.Table) error {
	if len(t.Lines) == 0 {
		return nil
	}
	text, err := readText(path)
	number := 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		isWide := len(strings.FieldsFunc(line, isSeparator)) == len(t.Columns)
		isOverflow := isWide && strings.Trim(line, "*,;| \t") == ""
		if number > int(t.Lines[len(t.Lines)-1]) && (isOverflow || brokenRow().MatchString(line)) {
			return fmt.Errorf("line %d is a broken row, or the sum of those above: %.60q", number, line)
		}
	}
	return err
}

func isSeparator(r rune) bool { return strings.ContainsRune(",;| \t", r) }
