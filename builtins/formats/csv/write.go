package csv

import (
	"bytes"
	"context"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/work"
	"ersatz/builtins/table"
)

const (
	byteOrderMark = "\ufeff"
	pieceCells    = 1 << 15 // that one core writes at a time
)

// A protection is what keeps a column of text from being read back as numbers.
type protection int

const (
	unprotected protection = iota
	byQuotes
	byGuards
)

// A textWriter writes the cells that came from a file as they were there, and the others with every digit.
type textWriter struct {
	table.Style
	columns     []*table.Column
	protections []protection
}

// newTextWriter takes the separator that an extension stands for. A .csv file keeps the table's own semicolon or bar,
// and has semicolons in place of blanks between decimal commas.
func newTextWriter(t *table.Table, separator byte) *textWriter {
	w := &textWriter{Style: t.Style, columns: WithLabels(t)}
	switch own := t.Style.Separator; {
	case separator != ',' || own == ',':
		w.Separator = separator
	case own == ';' || own == '|':
	case w.DecimalComma:
		w.Separator = ';'
	default:
		w.Separator = separator
	}
	w.protections = make([]protection, len(w.columns))
	return w
}

// WithLabels returns the columns of a table as they are written: after the rows' labels, if it has any.
func WithLabels(t *table.Table) []*table.Column {
	if t.Labels == nil || len(t.Columns) == 0 {
		return t.Columns
	}
	return slices.Insert(slices.Clone(t.Columns), 0, t.Labels)
}

// Write writes a table as delimited text.
func Write(ctx context.Context, out io.Writer, t *table.Table, separator byte, header bool) error {
	w := newTextWriter(t, separator)
	if header {
		if _, err := io.WriteString(out, w.header(t.Labels != nil)); err != nil {
			return err
		}
	}
	rows := t.Len()
	size := 1 + pieceCells/max(1, len(w.columns))
	task := work.Start(ctx, "writing", rows)
	defer task.End()
	pieces := make([][]byte, 2*par.Threads())
	for first := 0; first < rows && ctx.Err() == nil; first += size * len(pieces) {
		par.For(len(pieces), func(k int) {
			piece := pieces[k][:0]
			for i := first + k*size; i < min(rows, first+(k+1)*size); i++ {
				piece = w.appendRow(piece, i)
			}
			pieces[k] = piece
		})
		for _, piece := range pieces {
			if _, err := out.Write(piece); err != nil {
				return err
			}
		}
		task.Add(size * len(pieces))
	}
	return ctx.Err()
}

// header returns the first line, and decides how to protect each column of text. Quotes are tried first,
// as no other program minds them.
func (w *textWriter) header(labelled bool) string {
	hasHeading := func(c *table.Column) bool { return c.Own != nil && c.Own.Heading != "" }
	unnamed := !labelled && !slices.ContainsFunc(w.columns, hasHeading)
	allText := !slices.ContainsFunc(w.columns, func(c *table.Column) bool { return !c.IsText() })
	names := make([]string, len(w.columns))
	row := make([]string, len(w.columns))
	for j, c := range w.columns {
		if c.IsText() && c.Len() > 0 && !readsAsText(c.Texts, 0) && !slices.ContainsFunc(c.Texts, needsGuard) {
			w.protections[j] = byQuotes
		} else if allText { // the first number among the words would look like the start of the data
			w.protections[j] = byGuards
		}
		if c.Len() > 0 {
			row[j] = string(w.appendCell(nil, j, 0))
		}
		names[j] = w.heading(c, row[j], unnamed)
	}
	marked := markedAsText(names, row)
	for j, c := range w.columns {
		if w.protections[j] == byQuotes && c.Own == nil && !marked[j] {
			w.protections[j] = byGuards
			names[j] = w.heading(c, `"`, unnamed)
		}
	}
	line := strings.Join(names, string(w.Separator)) + "\n"
	if w.ByteOrderMark {
		return byteOrderMark + line
	}
	return line
}

// heading returns a column's field in the header, given that in the first row. A name such as 400 is told from
// data by quotes if that field has none, and otherwise by a guard. If the table's file had no header at all, the
// column goes by the name that it was given.
func (w *textWriter) heading(c *table.Column, below string, hadNoHeader bool) string {
	name := c.Name
	if c.Own != nil && !hadNoHeader {
		name = c.Own.Heading
	} else if needsGuard(name) {
		name = "'" + name
	}
	switch {
	case name == "" && w.Separator != Blanks && len(w.columns) > 1:
		return ""
	case name == "" || isWord(name):
		return string(appendField(nil, name, name == ""))
	case c.Own != nil || below != "" && !isQuoted(below) && !needsQuotes(name):
		return string(appendField(nil, name, true))
	}
	return string(appendField(nil, "'"+name, false))
}

// appendField appends text, in quotes if it needs them or they are asked for.
func appendField(out []byte, text string, quoted bool) []byte {
	if !quoted && !needsQuotes(text) {
		return append(out, text...)
	}
	out = append(out, '"')
	out = append(out, strings.ReplaceAll(text, `"`, `""`)...)
	return append(out, '"')
}

func (w *textWriter) appendRow(out []byte, i int) []byte {
	start := len(out)
	for j := range w.columns {
		out = append(w.appendCell(out, j, i), w.Separator)
	}
	if len(out)-start == len(w.columns) { // a row of empty cells would be passed over
		out = slices.Insert(out, start, '"', '"')
	}
	out[len(out)-1] = '\n'
	return out
}

func (w *textWriter) appendCell(out []byte, j, i int) []byte {
	c := w.columns[j]
	start := len(out)
	switch {
	case c.IsText():
		return w.appendText(out, j, i)
	case c.Own != nil:
		out = c.AppendOwn(out, i)
	case c.DType < array.Single && !math.IsNaN(c.Numbers[i]):
		return append(out, table.Text(c.Cell(i))...)
	case !w.DecimalComma:
		return strconv.AppendFloat(out, c.Numbers[i], 'g', -1, 64)
	default:
		out = strconv.AppendFloat(out, c.Numbers[i], 'g', -1, 64)
		if point := bytes.IndexByte(out[start:], '.'); point >= 0 {
			out[start+point] = ','
		}
	}
	cell := view(out[start:])
	isSplit := strings.IndexByte(cell, w.Separator) >= 0 || cell == "" && w.Separator == Blanks
	if isSplit || strings.ContainsFunc(cell, isNotInNumber) && needsQuotes(cell) {
		return appendField(out[:start], strings.Clone(cell), true)
	}
	return out
}

func isNotInNumber(r rune) bool { return r < '+' || r > '9' && r != 'e' && r != 'E' }

// appendText appends a cell so that neither this package nor a spreadsheet takes it for anything but text. A cell
// from a file gets no guard that it did not have there.
func (w *textWriter) appendText(out []byte, j, i int) []byte {
	c := w.columns[j]
	text := c.Texts[i]
	quoted := w.protections[j] == byQuotes
	if c.Own != nil {
		if c.Own.Texts != nil {
			text = c.Own.Texts[i]
		}
		quoted = quoted || text == "" && w.Separator == Blanks
	} else {
		if needsGuard(text) || w.protections[j] == byGuards && text != "" && !isWord(text) {
			text = "'" + text
		}
		quoted = quoted || text == ""
	}
	// Without quotes, a cell such as "total" could have its row set aside.
	return appendField(out, text, quoted || summaryLabel(c.Texts[i:i+1]) == 0)
}
