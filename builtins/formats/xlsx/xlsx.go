// Package xlsx reads and writes the tables in workbooks (Office Open XML, ECMA-376).
//
// Excelize reads and writes a workbook's outline: its sheets, styles, calendar and headers. The rows are read and
// written here. Its iterator tells neither a cell's type nor that a sheet is damaged, and its writer cuts a number to
// 15 digits.
package xlsx

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/xuri/excelize/v2"

	"ersatz/builtins/formats/csv"
	"ersatz/builtins/table"
)

// A Choice is a sheet by its name, or by its position from 1. The zero Choice is the only sheet with data.
type Choice struct {
	Name     string
	Position int
}

// Read returns the table on a sheet. Its lines are the sheet's row numbers.
func Read(ctx context.Context, file io.ReaderAt, size int64, choice Choice, o csv.Options) (_ *table.Table, err error) {
	defer catch(&err)
	b, err := open(file, size)
	if err != nil {
		return nil, err
	}
	if err := b.readStrings(ctx); err != nil {
		return nil, err
	}
	entry, notes, err := b.choose(ctx, choice)
	if err != nil {
		return nil, err
	}
	t, err := b.readTable(ctx, entry, o)
	if err != nil && len(b.sheets) > 1 {
		err = fmt.Errorf("in the sheet %q: %w", entry.name, err)
	}
	if err != nil {
		return nil, err
	}
	t.Notes = append(notes, t.Notes...)
	return t, nil
}

// SheetNames returns the names of all the sheets of a workbook.
func SheetNames(file io.ReaderAt, size int64) (names []string, err error) {
	defer catch(&err)
	b, err := open(file, size)
	if err != nil {
		return nil, err
	}
	for _, entry := range b.sheets {
		names = append(names, entry.name)
	}
	return names, nil
}

var (
	errDamaged  = errors.New("it is damaged")
	errPanicked = errors.New("it is damaged, or in a form that is not understood")
)

// catch turns a panic of the libraries, which trust a file more than they should, into an error.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v", errPanicked, cause)
	}
}

func (b *book) readTable(ctx context.Context, entry sheetEntry, o csv.Options) (*table.Table, error) {
	s, err := b.scan(ctx, entry, excelize.TotalRows)
	if err != nil {
		return nil, err
	}
	if err := s.fillMerged(); err != nil {
		return nil, err
	}
	region := findRegion(s.rows)
	rows, aside := region.crop(s.rows)
	t, err := csv.ReadGrid(ctx, rows, region.width, o)
	// Without the values of its formulas, a table may well have been refused for another cause.
	for _, at := range s.uncomputed {
		if region.has(at.column) && (err != nil || hasLine(t, at.line)) {
			return nil, fmt.Errorf("the formula in %v has no stored value, as programs that write workbooks do not "+
				"compute them; open it in Excel or LibreOffice, recalculate, and save it", at)
		}
	}
	if err != nil {
		return nil, err
	}
	if aside != (area{}) {
		t.Notes = append(t.Notes, fmt.Sprintf("what is beside the table, in %v, is set aside", aside))
	}
	hidden := slices.DeleteFunc(s.hidden, func(line int) bool { return !hasLine(t, line) })
	if len(hidden) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("rows that are hidden or filtered out are read like the others: "+
			"%d of them, from line %d on", len(hidden), hidden[0]))
	}
	return t, nil
}

func hasLine(t *table.Table, line int) bool {
	_, found := slices.BinarySearch(t.Lines, int32(line))
	return found
}
