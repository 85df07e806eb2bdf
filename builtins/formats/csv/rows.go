package csv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ersatz/builtins/table"
)

// A piece is some whole records, and what they hold.
type piece struct {
	buffer []byte
	text   string // in buffer
	line   int
	rows   []Row // in place of text, from a grid
	size   int   // in bytes of text, or in rows

	numbers   []float64    // by row and then column
	forms     []table.Form // of the numbers
	odd       []string     // the cells that odd forms point to
	texts     []string     // of the text columns, by row and then column
	lines     []int32
	summaries []int32 // the lines of rows with a label such as Total in a column of text
	counts    []census
	examples  [spellings]example
	remarks   []remark
	err       error
}

// An example is the first cell of some spelling.
type example struct {
	cell string
	line int
}

func (p *piece) remark(line int, about topic) { p.remarks = append(p.remarks, remark{about, line}) }

// reset empties a piece of what it has found, and keeps the room.
func (p *piece) reset(columns int) {
	p.numbers = p.numbers[:0]
	p.forms = p.forms[:0]
	p.odd = p.odd[:0]
	p.texts = p.texts[:0]
	p.lines = p.lines[:0]
	p.summaries = p.summaries[:0]
	p.remarks = p.remarks[:0]
	if p.counts == nil && p.size > 0 {
		p.counts = make([]census, columns)
	}
}

// isRow reports whether a record is data. If not, it remarks on any that a user could miss.
func (r *reader) isRow(p *piece, text string, fields []string, line int) bool {
	switch {
	case isMarked(text):
		return r.isMarkedRow(p, text, fields, line)
	case isEmpty(fields):
		return r.sparing && strings.Contains(text, `""`)
	case r.startsWithNumber(fields):
		return true
	case r.hasNumbers && (repeats(fields, r.headings) || repeats(fields, r.units)):
		p.remark(line, topic{format: repeatedHeader})
		return false
	}
	j := summaryLabel(fields)
	if j >= 0 && j < len(r.isText) && (!r.sparing || !strings.Contains(text, `"`+fields[j])) {
		if !r.isText[j] || len(fields) < len(r.isText) || strings.HasPrefix(strings.ToLower(fields[j]), "sub") {
			p.remark(line, topic{format: summaryRow})
			return false
		}
		p.summaries = append(p.summaries, int32(line))
	}
	if len(r.isText) > 1 && !r.isText[0] && isEmpty(fields[1:]) && isSentence(fields[0]) {
		p.remark(line, topic{format: textLine})
		return false
	}
	return true
}

// startsWithNumber is the quick way to tell most rows.
func (r *reader) startsWithNumber(fields []string) bool {
	first := strings.TrimPrefix(fields[0], "-")
	return first != "" && isDigit(first[0]) && first != r.headings[0]
}

func repeats(fields, earlier []string) bool {
	n := min(len(fields), len(earlier))
	return n > 0 && slices.Equal(fields[:n], earlier[:n]) && isEmpty(fields[n:]) && isEmpty(earlier[n:])
}

func isSentence(cell string) bool {
	first, _ := utf8.DecodeRuneInString(cell)
	_, kind := parseCell(cell, 0)
	return unicode.IsLetter(first) && kind.isLabel()
}

// isMarkedRow reports whether a record that starts with the mark of a comment is a row all the same: no blank
// follows the mark, and its cells fit the columns. A mark before a fraction has put a row out of use.
func (r *reader) isMarkedRow(p *piece, text string, fields []string, line int) bool {
	if len(fields) == 0 {
		fields = r.split(unmarked(text))
		isValue := func(cell string) bool { return cell != "" && !isWord(cell) }
		if r.fits(fields) && slices.ContainsFunc(fields, isValue) {
			p.remark(line, topic{format: commentedRow})
		}
		return false
	}
	_, first := parseCell(unmarked(fields[0]), r.Decimal)
	switch {
	case !r.fits(fields) || len(fields) == 1 && !r.isText[0] && !first.isNumber():
		return false
	case !r.isText[0] && first > withoutMark:
		p.remark(line, topic{format: commentedRow})
		return false
	case r.hasNumbers && !r.likelyText[0]:
		p.remark(line, topic{format: markedRow})
	}
	return true
}

// fits reports whether there is a field for each column, and after the first no label where numbers belong.
func (r *reader) fits(fields []string) bool {
	n := len(r.isText)
	if len(fields) < n || !isEmpty(fields[n:]) {
		return false
	}
	values, labels := r.countOverNumbers(fields[:n], 1)
	return labels == 0 || values > labels
}

// countOverNumbers counts the numbers and the labels that a record has in columns of numbers, from one on.
func (r *reader) countOverNumbers(fields []string, from int) (numbers, labels int) {
	for j := from; j < min(len(fields), len(r.isText)); j++ {
		_, kind := parseCell(fields[j], r.Decimal)
		switch {
		case r.isText[j]:
		case kind.isNumber():
			numbers++
		case kind.isLabel():
			labels++
		}
	}
	return numbers, labels
}

// checkNotHeader returns an error if a record has names in place of all its numbers.
func (r *reader) checkNotHeader(fields []string, line int) error {
	numbers, labels := r.countOverNumbers(fields, 0)
	different := len(slices.Compact(slices.Sorted(slices.Values(fields)))) == len(fields)
	switch {
	case numbers > 0 || labels == 0 || !different || labels == 1 && fields[0] != r.headings[0]:
		return nil
	case r.headerLine > 0:
		return changedHeader(line, r.headerLine)
	}
	return fmt.Errorf("line %d has words in place of numbers, as a header would; keep one table in a file", line)
}

// addRow adds a record to the piece's rows.
func (r *reader) addRow(p *piece, fields []string, line int) error {
	n := len(r.headings)
	if len(fields) < n && isEmpty(r.headings[len(fields):]) && !isEmpty(r.headings) {
		fields = append(fields, make([]string, n-len(fields))...) // only some rows end with a separator
	}
	if len(fields) < n || !isEmpty(fields[n:]) {
		ragged := fmt.Errorf("line %d has %d fields, and the table has %d columns", line, len(fields), n)
		return cmp.Or(r.checkNotHeader(fields, line), ragged)
	}
	hasLabel := false
	for j, field := range fields[:n] {
		if r.isText[j] {
			p.texts = append(p.texts, strings.Clone(field))
			continue
		}
		x, kind := parseCell(field, r.Decimal)
		form, regular := table.FormOf(field)
		// A mark between thousands has the look of a decimal mark.
		if !regular || kind < missing || r.Decimal != 0 && kind == withoutMark && strings.ContainsAny(field, ".,") {
			form = table.OddForm(len(p.odd))
			p.odd = append(p.odd, strings.Clone(field))
		}
		p.numbers = append(p.numbers, x)
		p.forms = append(p.forms, form)
		p.counts[j][kind]++
		if kind < missing {
			hasLabel = hasLabel || kind.isLabel()
			p.remark(line, topic{format: notANumber, column: j, cell: p.odd[len(p.odd)-1]})
		} else if p.examples[kind].line == 0 {
			p.examples[kind] = example{strings.Clone(field), line}
		}
	}
	p.lines = append(p.lines, int32(line))
	saidToHaveNone := r.Header != nil && !*r.Header
	if hasLabel && !saidToHaveNone {
		return r.checkNotHeader(fields[:n], line)
	}
	return nil
}
