package xlsx

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ersatz/builtins/formats/csv"
)

// A sheet is the cells of a worksheet that are not empty.
type sheet struct {
	rows       []csv.Row
	merged     []area
	hidden     []int   // lines
	uncomputed []place // formulas without a value, which stand in the rows as errors
}

// A scanner reads a sheet.
type scanner struct {
	*tokens
	sheet
	book  *book
	at    place      // of the last cell
	cells []csv.Cell // of its row
	value []byte     // of that cell
	// digits has the text of many numbers, which would otherwise take an allocation each.
	digits strings.Builder
	// zeros has the formulas whose value is 0. If no formula has another, they may not have been computed.
	zeros      []place
	hasResults bool
}

// scan reads a sheet, up to so many rows that are not empty.
func (b *book) scan(ctx context.Context, entry sheetEntry, rows int) (*sheet, error) {
	t, err := openTokens(ctx, entry.part)
	if err != nil {
		return nil, err
	}
	defer t.close()
	s := &scanner{tokens: t, book: b}
	for len(s.rows) <= rows && s.nextPart() {
		switch string(s.name) {
		case "row":
			s.readRow()
		case "mergeCell":
			s.readMerged()
		}
	}
	if len(s.rows) <= rows {
		s.next(nil) // the end of the part checks its sum
	}
	if b.asksToCompute && !s.hasResults { // as XlsxWriter leaves them
		s.uncomputed = append(s.uncomputed, s.zeros...)
	}
	return &s.sheet, s.failure()
}

// nextPart moves to the next element of the sheet, and returns false at its end.
func (s *scanner) nextPart() bool {
	return s.nextWithin("worksheet") && (!s.isEmpty || string(s.name) != "worksheet")
}

func (s *scanner) readMerged() {
	for key, value := s.attribute(); key != nil; key, value = s.attribute() {
		if string(key) == "ref" {
			merged, err := parseArea(view(value))
			s.fail(err)
			s.merged = append(s.merged, merged)
		}
	}
}

func (s *scanner) readRow() {
	previous := s.at.line
	s.at = place{line: previous + 1}
	hidden := false
	for key, value := s.attribute(); key != nil; key, value = s.attribute() {
		switch string(key) {
		case "r":
			s.at.line, _ = strconv.Atoi(view(value)) // anything else is on no sheet
		case "hidden":
			hidden = string(value) == "1" || string(value) == "true"
		}
	}
	if !s.at.isOnSheet() || s.at.line <= previous {
		s.fail(fmt.Errorf("the row after %d is out of order, or beyond the last of a sheet, 1048576", previous))
	}
	if s.isEmpty {
		return
	}
	s.at.column = -1
	s.cells = s.cells[:0]
	for s.nextWithin("row") {
		if string(s.name) == "c" {
			s.readCell()
		}
	}
	if len(s.cells) == 0 {
		return
	}
	s.rows = append(s.rows, csv.Row{Line: s.at.line, Cells: slices.Clone(s.cells)})
	if hidden {
		s.hidden = append(s.hidden, s.at.line)
	}
}

// cellTypes are the values of a cell's attribute t, from ECMA-376, part 1, 18.18.11. The first is the default.
var cellTypes = []string{"n", "s", "str", "inlineStr", "b", "e", "d"}

// readCellAttributes moves to the cell that has just opened.
func (s *scanner) readCellAttributes() (cellType string, style int) {
	previous := s.at.column
	s.at.column++
	cellType = cellTypes[0]
	for key, value := s.attribute(); key != nil; key, value = s.attribute() {
		switch string(key) {
		case "r":
			at, err := parsePlace(view(value))
			s.fail(err)
			s.at.column = at.column
		case "s":
			style, _ = strconv.Atoi(view(value)) // anything else is the plain style
		case "t":
			cellType = cellTypes[max(0, slices.Index(cellTypes, view(value)))]
		}
	}
	if s.at.column <= previous || !s.at.isOnSheet() {
		s.fail(fmt.Errorf("the cells of row %d are out of order, or too many", s.at.line))
	}
	return cellType, max(style, 0)
}

func (s *scanner) readCell() {
	cellType, style := s.readCellAttributes()
	if s.isEmpty {
		return
	}
	s.value = s.value[:0]
	isFormula, hasValue := false, false
	for s.nextWithin("c") {
		switch string(s.name) {
		case "f":
			isFormula = true
		case "v":
			hasValue = true
			s.content(&s.value)
		case "is":
			hasValue = true
			s.richText("is", &s.value)
		}
	}
	cell := s.typedValue(cellType, style)
	switch {
	case !isFormula:
	case !hasValue || cellType == "n" && cell.Text == "":
		s.uncomputed = append(s.uncomputed, s.at)
		cell = csv.Cell{Text: "#N/A", Kind: csv.Error}
	case cellType == "n" && string(s.value) == "0":
		s.zeros = append(s.zeros, s.at)
	default:
		s.hasResults = true
	}
	if cell.Text != "" {
		cell.Column = int32(s.at.column)
		cell.IsLiteral = cell.Kind == csv.Text && s.book.isLiteral[style]
		s.cells = append(s.cells, cell)
	}
}

// typedValue returns the last cell, without its column.
func (s *scanner) typedValue(cellType string, style int) csv.Cell {
	value := bytes.TrimSpace(s.value)
	if len(value) == 0 {
		return csv.Cell{}
	}
	switch cellType {
	case "n":
		return s.number(value, style)
	case "s":
		k, err := strconv.Atoi(view(value))
		if err != nil || k < 0 || k >= len(s.book.strings) {
			s.fail(errors.New("the text of " + s.at.String() + " is lacking"))
			return csv.Cell{}
		}
		return csv.Cell{Text: s.book.strings[k]}
	case "b":
		if string(value) == "0" || string(value) == "false" {
			return csv.Cell{Text: "FALSE", Kind: csv.Truth}
		}
		return csv.Cell{Text: "TRUE", Kind: csv.Truth}
	case "e":
		return csv.Cell{Text: string(value), Kind: csv.Error}
	case "d":
		date := strings.TrimSuffix(strings.TrimSuffix(string(value), "Z"), "T00:00:00")
		return csv.Cell{Text: strings.Replace(date, "T", " ", 1)}
	}
	return csv.Cell{Text: cellText(value)}
}

func (s *scanner) number(value []byte, style int) csv.Cell {
	const blockBytes = 1 << 16
	isDate := s.book.calendar.showsDate(style)
	if isDate || isPadded(value) {
		x, err := strconv.ParseFloat(view(value), 64)
		s.fail(err)
		if date, ok := s.book.calendar.spell(x); isDate && ok {
			return csv.Cell{Text: date}
		}
		return csv.Cell{Text: strconv.FormatFloat(x, 'g', -1, 64), Kind: csv.Number}
	}
	if s.digits.Cap()-s.digits.Len() < len(value) {
		s.digits.Reset()
		s.digits.Grow(min(blockBytes, int(s.part.UncompressedSize64)))
	}
	start := s.digits.Len()
	s.digits.Write(value)
	return csv.Cell{Text: s.digits.String()[start:], Kind: csv.Number}
}

// isPadded reports whether a number has the look of a short one that was stored with 17 digits, as Excel stores 1.1
// as 1.1000000000000001. The short form is the same double, and is what its user typed.
func isPadded(number []byte) bool {
	const digits = 17
	text := view(number)
	return len(text) > digits && (strings.Contains(text, "000000") || strings.Contains(text, "999999"))
}
