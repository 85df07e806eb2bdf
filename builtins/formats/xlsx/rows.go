package xlsx

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"ersatz/builtins/formats/csv"
	"ersatz/builtins/num/work"
	"ersatz/builtins/table"
)

// writeRows writes the XML of the rows beneath a sheet's header.
func writeRows(ctx context.Context, w io.Writer, s Sheet) error {
	const blockBytes = 1 << 16
	columns := csv.WithLabels(s.Table)
	letters := make([]string, len(columns))
	for j := range letters {
		letters[j], _ = excelize.ColumnNumberToName(j + 1) // their count has been checked
	}
	rows := s.Table.Len()
	task := work.Start(ctx, "writing", rows)
	defer task.End()
	cells := make([]any, len(columns))
	var block bytes.Buffer
	for i := 0; i < rows && ctx.Err() == nil; i++ {
		if err := fillRow(cells, columns, i); err != nil {
			return fmt.Errorf("%s, %w", s.Table.Place(i), err)
		}
		writeRow(&block, strconv.Itoa(s.lines()-rows+i+1), letters, cells)
		task.Add(1)
		if block.Len() < blockBytes && i < rows-1 {
			continue
		}
		if _, err := block.WriteTo(w); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func fillRow(cells []any, columns []*table.Column, i int) error {
	for j, c := range columns {
		cells[j] = csv.TypedCell(c, i)
		if text, ok := cells[j].(string); ok {
			if err := checkText(text); err != nil {
				return fmt.Errorf("column %q: %w", c.Name, err)
			}
		}
	}
	if !slices.ContainsFunc(cells, func(cell any) bool { return cell != nil }) { // an empty row would be passed over
		if j := slices.IndexFunc(columns, func(c *table.Column) bool { return !c.IsText() }); j >= 0 {
			cells[j] = "NaN"
		}
	}
	return nil
}

// writeRow writes the cells that are not nil. Text has the type of text, so it is never a formula.
func writeRow(out *bytes.Buffer, line string, letters []string, cells []any) {
	out.WriteString(`<row r="` + line + `">`)
	for j, cell := range cells {
		if cell == nil {
			continue
		}
		out.WriteString(`<c r="`)
		out.WriteString(letters[j])
		out.WriteString(line)
		switch cell := cell.(type) {
		case float64:
			out.WriteString(`"><v>`)
			out.Write(strconv.AppendFloat(out.AvailableBuffer(), cell, 'G', -1, 64))
			out.WriteString(`</v></c>`)
		case bool:
			if cell {
				out.WriteString(`" t="b"><v>1</v></c>`)
			} else {
				out.WriteString(`" t="b"><v>0</v></c>`)
			}
		case string:
			if strings.Contains(cell, "_x") && escaped.MatchString(cell) {
				cell = strings.ReplaceAll(cell, "_x", "_x005F_x")
			}
			out.WriteString(`" s="` + literalStyle + `" t="inlineStr"><is><t xml:space="preserve">`)
			_ = xml.EscapeText(out, []byte(cell)) // a buffer takes everything
			out.WriteString(`</t></is></c>`)
		}
	}
	out.WriteString(`</row>`)
}

// length counts characters as Excel does.
func length(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// checkText returns an error for text that a cell cannot hold.
func checkText(text string) error {
	isForbidden := func(r rune) bool { // in XML
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff
	}
	switch {
	case !utf8.ValidString(text):
		return fmt.Errorf("the text %.40q is not UTF-8, as a workbook's must be", text)
	case strings.ContainsFunc(text, isForbidden):
		return fmt.Errorf("the text %.40q has a control character, which a workbook cannot hold", text)
	case length(text) > excelize.TotalCellChars:
		return fmt.Errorf("the text has %d characters, and a cell holds %d", length(text), excelize.TotalCellChars)
	}
	return nil
}
