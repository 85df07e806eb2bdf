package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"ersatz/builtins/formats/xlsx"
	"ersatz/builtins/num/array"
	"ersatz/builtins/table"
)

// A Sheet is a sheet of a workbook that is read: by its name, or by its position from 1.
type Sheet = xlsx.Choice

// Sheets are tables or arrays by the names of their sheets. They are all that their workbook is to hold.
type Sheets []Named

// OnSheet is a table or an array for one sheet of a workbook.
type OnSheet Named

// IsWorkbook reports whether a file that is read has sheets.
func IsWorkbook(path string) bool { return Extension(path) == ".xlsx" || Extension(path) == ".xlsm" }

func workbookWriter(ctx context.Context, path string, value any) (writeFunc, error) {
	entries, isWhole := value.(Sheets)
	if !isWhole {
		entry, isNamed := value.(OnSheet)
		if !isNamed {
			entry.Value = value
		}
		if err := checkNoOtherSheets(path, entry.Name); err != nil {
			return nil, err
		}
		entries = Sheets{{Name: cmp.Or(entry.Name, xlsx.DefaultName), Value: entry.Value}}
	}
	sheets := make([]xlsx.Sheet, len(entries))
	for i, entry := range entries {
		sheets[i].Name = entry.Name
		var err error
		switch v := entry.Value.(type) {
		case *table.Table:
			sheets[i].Table = v
			sheets[i].Header = true
		case *array.Array:
			sheets[i].Table, err = table.OfArray(v)
		default:
			err = errors.New("a sheet holds a table or an array")
		}
		if err != nil {
			return nil, err
		}
	}
	return func(w io.Writer) error { return xlsx.Write(ctx, w, sheets) }, nil
}

// checkNoOtherSheets returns an error if writing one sheet, which may have no name, would take away others.
func checkNoOtherSheets(path, name string) error {
	others := sheetsAt(path)
	if name == "" && len(others) == 1 {
		return nil
	}
	others = slices.DeleteFunc(others, func(other string) bool { return strings.EqualFold(other, name) })
	if len(others) == 0 {
		return nil
	}
	return fmt.Errorf("it has sheets that would be lost: %q; write to another name, or write a dict of all the sheets",
		others)
}

// sheetsAt returns the names of the sheets of the workbook at a path, or nil if none can be opened there.
func sheetsAt(path string) []string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := xlsx.SheetNames(file, info.Size())
	return names
}
