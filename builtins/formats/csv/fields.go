package csv

import (
	"slices"
	"strings"
)

// Blanks stands for runs of spaces and tabs as the separator.
const Blanks = ' '

// A splitter cuts text into records and fields, with the quoting of RFC 4180.
type splitter struct {
	separator, newline byte
	brackets           bool // vectors are in brackets, as in 1 (2 3 4), which are not part of the fields
	keepQuotes         bool
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' || b == '\r' }

func isDigit(b byte) bool { return b-'0' <= 9 }

// commentMarks are the characters of which the marks #, %, ! and // are made.
const commentMarks = "#%!/"

// isMarked reports whether a line starts with the mark of a comment, and not with a spreadsheet's error.
func isMarked(line string) bool {
	if line == "" || line[0] >= '+' && line[0] != '/' {
		return false
	}
	line = strings.TrimLeft(line, " \t")
	if strings.HasPrefix(line, "#") {
		return !slices.ContainsFunc(spreadsheetErrors, func(e string) bool { return strings.HasPrefix(line, e) })
	}
	return strings.HasPrefix(line, "%") || strings.HasPrefix(line, "!") || strings.HasPrefix(line, "//")
}

// unmarked returns what follows the mark of a comment.
func unmarked(line string) string {
	return strings.TrimLeft(strings.TrimLeft(line, " \t"), commentMarks)
}

// isComment reports whether a line is a comment whatever the table is like: a blank follows its mark. Without
// one it may be a row, whose first cell is such as #008.
func isComment(line string) bool {
	if !isMarked(line) {
		return false
	}
	rest := unmarked(line)
	return rest == "" || isBlank(rest[0]) || rest[0] == '\n'
}

// endsInComment reports whether the rest of a line, after some fields and blanks, is a comment.
func endsInComment(rest string) bool {
	return rest[0] == '#' && isMarked(rest) && (len(rest) == 1 || !isDigit(rest[1]))
}

// lineEnd returns where the line that holds text[at] ends.
func (s splitter) lineEnd(text string, at int) int {
	if n := strings.IndexByte(text[at:], s.newline); n >= 0 {
		return at + n
	}
	return len(text)
}

// next returns the fields of the first record of text, in the room of an empty slice, and the rest. A comment has
// no fields. If the text ends inside quotes, closed is false.
func (s splitter) next(fields []string, text string) (_ []string, rest string, closed bool) {
	end := s.lineEnd(text, 0)
	if isComment(text[:end]) {
		return fields, text[min(end+1, len(text)):], true
	}
	for at := 0; at <= end; at++ {
		for at < end && isBlank(text[at]) && (text[at] != s.separator || s.separator == Blanks) {
			at++
		}
		if s.separator == Blanks && (at == end || len(fields) > 0 && endsInComment(text[at:end])) {
			break
		}
		quoted := ""
		if start := at; at < end && text[at] == '"' {
			quoted, at, closed = unquote(text, at)
			if !closed {
				return fields, "", false
			}
			if s.keepQuotes {
				quoted = text[start:at]
			}
			if at > end {
				end = s.lineEnd(text, at)
			}
		}
		field := s.cutField(text[at:end])
		at += len(field)
		for field != "" && isBlank(field[len(field)-1]) {
			field = field[:len(field)-1]
		}
		if s.brackets && field != "" {
			field = strings.Trim(field, "()[]")
			if field == "" {
				continue
			}
		}
		if quoted != "" {
			field = quoted + field
		}
		fields = append(fields, field)
	}
	return fields, text[min(end+1, len(text)):], true
}

// cutField returns what comes before the first separator in a line.
func (s splitter) cutField(line string) string {
	if stop := strings.IndexByte(line, s.separator); stop >= 0 {
		line = line[:stop]
	}
	if s.separator == Blanks {
		line, _, _ = strings.Cut(line, "\t")
	}
	return line
}

// split returns the fields of one record.
func (s splitter) split(record string) []string {
	fields, _, _ := s.next(nil, record)
	return fields
}

// splitQuoted is split, but leaves the quotes on.
func (s splitter) splitQuoted(record string) []string {
	s.keepQuotes = true
	return s.split(record)
}

// unquote returns the field whose opening quote is at text[at], and where its closing one ends.
func unquote(text string, at int) (field string, end int, closed bool) {
	for end = at + 1; ; end++ {
		quote := strings.IndexByte(text[end:], '"')
		if quote < 0 {
			return "", len(text), false
		}
		end += quote + 1
		if end == len(text) || text[end] != '"' {
			return strings.ReplaceAll(text[at+1:end-1], `""`, `"`), end, true
		}
	}
}

func isAllDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isFilled(field string) bool { return field != "" }

func isEmpty(fields []string) bool { return !slices.ContainsFunc(fields, isFilled) }

func isQuoted(field string) bool { return strings.HasPrefix(field, `"`) }

// needsQuotes reports whether a cell without quotes could be split, or taken for a comment.
func needsQuotes(cell string) bool {
	return strings.ContainsAny(cell, "\",;| \t\r\n") || isMarked(cell)
}

func isNeedlesslyQuoted(field string) bool {
	return isQuoted(field) && !needsQuotes(strings.TrimSuffix(field[1:], `"`))
}

// markedAsText returns, for each cell of the first row, whether its quotes say that it is text. They do if it has
// no other need of them, and the file does not quote as a habit. The fields have their quotes on.
func markedAsText(header, row []string) []bool {
	marked := make([]bool, len(header))
	someBare := slices.ContainsFunc(row, func(field string) bool { return field != "" && !isQuoted(field) })
	for j := range min(len(header), len(row)) {
		sparing := someBare && !isNeedlesslyQuoted(header[j]) || len(row) == 1 && !isQuoted(header[j])
		marked[j] = sparing && isNeedlesslyQuoted(row[j])
	}
	return marked
}

// formulaStarts are the characters by which a spreadsheet takes text for a formula.
const formulaStarts = "=+-@\t\r"

// needsGuard reports whether text is written behind an apostrophe: it could be taken for a formula, or for
// a formula or a number that is so guarded.
func needsGuard(text string) bool {
	bare := strings.TrimLeft(text, "'")
	if bare == "" {
		return false
	}
	return strings.IndexByte(formulaStarts, bare[0]) >= 0 || bare != text && !isWord(bare)
}

// unguarded returns a cell without its guard.
func unguarded(cell string) string {
	if strings.HasPrefix(cell, "'") && needsGuard(cell) {
		return cell[1:]
	}
	return cell
}
