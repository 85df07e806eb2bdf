package csv

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"ersatz/builtins/table"
)

// A Kind is the type of a spreadsheet's cell.
type Kind uint8

// The text of a Number is as Go reads it, of a Truth TRUE or FALSE, and of an Error such as #N/A.
const (
	Text Kind = iota
	Number
	Truth
	Error
)

// A Cell is a spreadsheet's cell that is not empty.
type Cell struct {
	Text   string
	Column int32 // from 0
	Kind   Kind
	// IsLiteral is set if the cell was typed behind an apostrophe, to say that it is text.
	IsLiteral bool
}

// spellCells changes the cells' text so that it shows their kind: text that looks like a number gets a guard.
// It is left to be read as one if it can mean nothing else, or if its decimal mark is given. The remarks say where
// that was not asked for.
func spellCells(rows []Row, width int, decimal byte) (converted []remark) {
	const remembered = 10_000 // a column of categories has few different cells
	s := surveyCells(rows, width)
	words := map[string]bool{}
	for _, row := range rows {
		hasNumber := slices.ContainsFunc(row.Cells, func(c Cell) bool { return c.Kind == Number })
		for k := range row.Cells {
			cell := &row.Cells[k]
			if cell.Kind == Error && !slices.Contains(spreadsheetErrors, cell.Text) {
				cell.Text = "#VALUE!" // for the likes of #SPILL!
			}
			if cell.Kind != Text || words[cell.Text] {
				continue
			}
			x, kind := parseCell(cell.Text, decimal)
			isPlain := (kind == withoutMark || kind == withPoint) && isQuantity(cell.Text)
			switch {
			case strings.HasPrefix(cell.Text, "'") && needsGuard(cell.Text):
				cell.Text = "'" + cell.Text
			case !kind.isNumber():
				if len(words) < remembered {
					words[cell.Text] = true
				}
			case math.IsInf(x, 0): // for which a spreadsheet has no number
			case decimal != 0 && kind != wrongMark && isQuantity(cell.Text):
				cell.Text = strconv.FormatFloat(x, 'f', -1, 64)
			case decimal == 0 && isPlain && s.expectsNumber(*cell, row.Line, hasNumber):
				converted = append(converted, remark{topic{column: int(cell.Column)}, row.Line})
			default:
				cell.Text = "'" + cell.Text
			}
		}
	}
	return converted
}

// A survey is what a grid shows about the numbers that it stores as text.
type survey struct {
	firstNumber   []int  // the line of each column's first true number, or 0
	hasFraction   []bool // the columns with text such as 2.5
	hasNumbers    bool
	decimalCommas bool // some text is such as 2,5
}

func surveyCells(rows []Row, width int) survey {
	s := survey{firstNumber: make([]int, width), hasFraction: make([]bool, width)}
	for _, row := range rows {
		for _, cell := range row.Cells {
			switch j := cell.Column; {
			case cell.Kind == Number && s.firstNumber[j] == 0:
				s.firstNumber[j] = row.Line
				s.hasNumbers = true
			case cell.Kind == Text && isDigit(cell.Text[len(cell.Text)-1]) && strings.ContainsAny(cell.Text, ".,"):
				_, kind := parseCell(cell.Text, 0)
				s.hasFraction[j] = s.hasFraction[j] || kind == withPoint
				s.decimalCommas = s.decimalCommas || kind == withComma
			}
		}
	}
	return s
}

// expectsNumber reports whether text such as 2.5 stands for a number. It does among true numbers, but not above them,
// where it is a name. In a column without any, it does beside fractions, or if the whole table was pasted as text.
func (s survey) expectsNumber(cell Cell, line int, rowHasNumber bool) bool {
	switch first := s.firstNumber[cell.Column]; {
	case s.decimalCommas && (first == 0 || strings.Contains(cell.Text, ".")): // a point may group thousands
		return false
	case first > 0:
		return rowHasNumber || first < line
	}
	return !cell.IsLiteral && (s.hasFraction[cell.Column] || !s.hasNumbers)
}

// isQuantity reports whether text that reads as a number is neither a word, such as TRUE, nor a code, such as 007.
func isQuantity(text string) bool {
	isCode := len(text) > 1 && text[0] == '0' && isDigit(text[1])
	return !isCode && strings.ContainsAny(text, "0123456789")
}

// remarkOnStoredText tells of numbers that are stored as text: those that were converted, and those that make text
// of a column which has other numbers or fractions.
func (r *reader) remarkOnStoredText(t *table.Table, converted []remark) {
	last := 0
	for _, cell := range converted {
		if cell.line > last && !t.Columns[cell.column].IsText() {
			r.notebook.add(remark{topic{format: storedAsText}, cell.line})
			last = cell.line
		}
	}
	isGuarded := func(cell string) bool { return unguarded(cell) != cell }
	isSureNumber := func(cell string) bool { return !isWord(cell) && cell != "" || strings.ContainsAny(cell, ".,") }
	for j, c := range t.Columns {
		first := slices.IndexFunc(c.Texts, isGuarded)
		if first < 0 {
			continue
		}
		bare := make([]string, len(c.Texts))
		for i, cell := range c.Texts {
			bare[i] = unguarded(cell)
		}
		if !readsAsText(bare, 0) && slices.ContainsFunc(c.Texts, isSureNumber) {
			r.notebook.add(remark{topic{format: keptAsText, column: j, cell: bare[first]}, int(t.Lines[first])})
		}
	}
}

// TypedCell returns a cell as a spreadsheet should hold it: a float64, a bool, a string, or nil if it is empty.
// A word that stood among the numbers of a file, such as FAILED, is given back.
func TypedCell(c *table.Column, i int) any {
	cell := c.Cell(i)
	if c.Own != nil && !c.IsText() {
		if k, isOdd := c.Own.Forms[i].OddIndex(); isOdd {
			cell = typedOdd(c.Own.Odd[k], c.Numbers[i])
		}
	}
	switch value := cell.(type) {
	case int:
		return float64(value)
	case float64:
		if math.IsNaN(value) {
			return nil
		}
		if math.IsInf(value, 0) {
			return strings.ToLower(strings.TrimPrefix(table.Text(value), "+"))
		}
	case string:
		if value == "" {
			return nil
		}
	}
	return cell
}

// typedOdd returns what a cell of a column of numbers is in a spreadsheet, given its text and its value.
func typedOdd(text string, x float64) any {
	switch {
	case strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
		return x != 0
	case math.IsNaN(x) && !strings.EqualFold(text, "nan"):
		return unguarded(text)
	case isAllDigits(text) && text != strconv.FormatFloat(x, 'f', -1, 64): // 007, or an id of 19 digits
		return text
	}
	return x
}
