package xlsx

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/xuri/excelize/v2"

	"ersatz/builtins/formats/csv"
	"ersatz/builtins/table"
)

// DefaultName is that of a sheet which is given none.
const DefaultName = "Sheet1"

// literalStyle marks text as if it were typed behind an apostrophe, so that it stays text when it is edited.
const literalStyle = "1"

// A Sheet is a table to be written.
type Sheet struct {
	Name   string
	Table  *table.Table
	Header bool
}

func (s Sheet) lines() int {
	if s.Header {
		return s.Table.Len() + 1
	}
	return s.Table.Len()
}

// Write writes a workbook. The same sheets give the same bytes.
func Write(ctx context.Context, w io.Writer, sheets []Sheet) error {
	if err := checkSheets(sheets); err != nil {
		return err
	}
	outline, err := writeOutline(sheets)
	if err != nil {
		return err
	}
	byPart := map[string]Sheet{}
	for i, s := range sheets {
		byPart[fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1)] = s
	}
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestSpeed) // several times as fast as the default, and a little larger
	})
	slices.SortFunc(outline.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for _, part := range outline.File {
		if s, isSheet := byPart[part.Name]; isSheet {
			err = copyWithRows(ctx, archive, outline, part.Name, s)
		} else {
			err = archive.Copy(part)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

// writeOutline returns a workbook whose sheets have all but their rows of data. Its parts are in a random order.
func writeOutline(sheets []Sheet) (*zip.Reader, error) {
	f := excelize.NewFile()
	defer func() { _ = f.Close() }() // which is in memory
	if err := f.SetDocProps(&excelize.DocProperties{Creator: "Ersatz"}); err != nil {
		return nil, err
	}
	if err := f.SetSheetName(DefaultName, sheets[0].Name); err != nil {
		return nil, err
	}
	literal := f.Styles.CellXfs.Xf[0]
	literal.QuotePrefix = new(true)
	f.Styles.CellXfs.Xf = append(f.Styles.CellXfs.Xf[:1], literal) // as literalStyle
	f.Styles.CellXfs.Count = len(f.Styles.CellXfs.Xf)
	for _, s := range sheets {
		if err := addSheet(f, s); err != nil {
			return nil, err
		}
	}
	packed, err := f.WriteToBuffer()
	if err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
}

// copyWithRows copies a sheet from the outline, and adds its rows.
func copyWithRows(ctx context.Context, archive *zip.Writer, outline fs.FS, name string, s Sheet) error {
	bare, err := fs.ReadFile(outline, name)
	if err != nil {
		return err
	}
	end := bytes.LastIndex(bare, []byte("</sheetData>"))
	if end < 0 {
		return fmt.Errorf("%s has no place for rows", name)
	}
	w, err := archive.Create(name)
	if err != nil {
		return err
	}
	if _, err := w.Write(bare[:end]); err != nil {
		return err
	}
	if err := writeRows(ctx, w, s); err != nil {
		return err
	}
	_, err = w.Write(bare[end:])
	return err
}

func checkSheets(sheets []Sheet) error {
	if len(sheets) == 0 {
		return errors.New("a workbook needs a sheet")
	}
	taken := map[string]bool{}
	for _, s := range sheets {
		columns := len(csv.WithLabels(s.Table))
		switch key := strings.ToLower(s.Name); {
		case !isSheetName(s.Name):
			return fmt.Errorf(`%q cannot name a sheet: that takes 1 to %d characters, none of : \ / ? * [ ], `+
				"and no apostrophe at either end", s.Name, excelize.MaxSheetNameLength)
		case taken[key]:
			return fmt.Errorf("two sheets are named %q, as letter case does not count", s.Name)
		case s.lines() > excelize.TotalRows || columns > excelize.MaxColumns:
			return fmt.Errorf("a sheet holds %d rows and %d columns, and this needs %d and %d; write it as CSV",
				excelize.TotalRows, excelize.MaxColumns, s.lines(), columns)
		default:
			taken[key] = true
		}
	}
	return nil
}

func isSheetName(name string) bool {
	return name != "" && length(name) <= excelize.MaxSheetNameLength && checkText(name) == nil &&
		!strings.ContainsAny(name, ":\\/?*[]\t\r\n") && strings.Trim(name, "'") == name
}

func addSheet(f *excelize.File, s Sheet) error {
	if _, err := f.NewSheet(s.Name); err != nil {
		return err
	}
	columns := csv.WithLabels(s.Table)
	if corner := (place{s.lines(), len(columns) - 1}); corner.isOnSheet() { // some readers go no further
		if err := f.SetSheetDimension(s.Name, area{place{line: 1}, corner}.String()); err != nil {
			return err
		}
	}
	stream, err := f.NewStreamWriter(s.Name)
	if err != nil {
		return err
	}
	if err := setWidths(stream, columns); err != nil {
		return err
	}
	if s.Header {
		if err := writeHeader(f, stream, columns); err != nil {
			return err
		}
	}
	return stream.Flush()
}

// writeHeader writes the names in bold, in a row that stays in view.
func writeHeader(f *excelize.File, stream *excelize.StreamWriter, columns []*table.Column) error {
	bold, err := f.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	if err != nil {
		return err
	}
	names := make([]any, len(columns))
	for j, c := range columns {
		if err := checkText(c.Name); err != nil {
			return fmt.Errorf("in the header, %w", err)
		}
		if c.Name != "" {
			names[j] = excelize.Cell{StyleID: bold, Value: c.Name}
		}
	}
	frozen := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	if err := stream.SetPanes(frozen); err != nil {
		return err
	}
	return stream.SetRow("A1", names)
}

// setWidths makes the columns wide enough for their names and their first cells.
func setWidths(stream *excelize.StreamWriter, columns []*table.Column) error {
	const (
		narrowest = 11 // the characters that the general format gives a number
		widest    = 60
		margin    = 2
		mostApart = 256 // columns with widths of their own; Excelize takes time in the square of their count
	)
	for j, c := range columns[:min(len(columns), mostApart)] {
		width := max(narrowest, runewidth.StringWidth(c.Name))
		for _, text := range c.Texts[:min(len(c.Texts), sampleRows)] {
			width = max(width, runewidth.StringWidth(text))
		}
		if err := stream.SetColWidth(j+1, j+1, float64(min(width+margin, widest))); err != nil {
			return err
		}
	}
	return nil
}
