package files

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// blanks stands for runs of spaces and tabs as the separator.
const blanks = ' '

// A splitter cuts text into records and fields, with the quoting of RFC 4180.
type splitter struct{ separator, newline byte }

func isBlank(b byte) bool { return b == ' ' || b == '\t' || b == '\r' }

func isComment(line string) bool {
	line = strings.TrimLeft(line, " \t")
	if strings.HasPrefix(line, "#") { // but not a spreadsheet's error in the first column
		return !slices.ContainsFunc(spreadsheetErrors, func(e string) bool { return strings.HasPrefix(line, e) })
	}
	return strings.HasPrefix(line, "%") || strings.HasPrefix(line, "!") || strings.HasPrefix(line, "//")
}

// next appends the fields of the first record of text, and returns the rest. A comment has none. If the
// text ends inside quotes, closed is false.
func (s splitter) next(fields []string, text string) (_ []string, rest string, closed bool) {
	end := strings.IndexByte(text, s.newline)
	if end < 0 {
		end = len(text)
	}
	if end > 0 && (text[0] < '+' || text[0] == '/') && isComment(text[:end]) {
		return fields, text[min(end+1, len(text)):], true
	}
	for at := 0; ; at++ {
		for at < end && isBlank(text[at]) && (text[at] != s.separator || s.separator == blanks) {
			at++
		}
		if s.separator == blanks && (at >= end || text[at] == '#' && isComment(text[at:end])) {
			break
		}
		quoted := ""
		if at < end && text[at] == '"' {
			if quoted, at, closed = unquote(text, at); !closed {
				return fields, "", false
			}
			if end = at + strings.IndexByte(text[at:], s.newline); end < at {
				end = len(text)
			}
		}
		stop := at + strings.IndexByte(text[at:end], s.separator)
		if stop < at {
			stop = end
		}
		if s.separator == blanks {
			if tab := strings.IndexByte(text[at:stop], '\t'); tab >= 0 {
				stop = at + tab
			}
		}
		field := text[at:stop]
		for field != "" && isBlank(field[len(field)-1]) {
			field = field[:len(field)-1]
		}
		if fields, at = append(fields, quoted+field), stop; at >= end {
			break
		}
	}
	return fields, text[min(end+1, len(text)):], true
}

// unquote returns the field whose opening quote is at text[at], and where its closing one ends.
func unquote(text string, at int) (field string, end int, closed bool) {
	for end = at + 1; ; end++ {
		quote := strings.IndexByte(text[end:], '"')
		if quote < 0 {
			return "", len(text), false
		}
		if end += quote + 1; end == len(text) || text[end] != '"' {
			return strings.ReplaceAll(text[at+1:end-1], `""`, `"`), end, true
		}
	}
}

func isEmpty(fields []string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool { return field != "" })
}

var spreadsheetErrors = []string{"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NV"}

// A spelling is what a cell shows about its file's decimal mark.
type spelling int

const (
	notNumber spelling = iota
	unmarked
	withPoint
	withComma
	eitherComma // as in 1,234
)

// parseNumber reads a cell, with NaN for one that is missing. If the decimal mark is known, the other one
// may group thousands.
func parseNumber(cell string, decimal byte) (float64, spelling) {
	if decimal != ',' && cell != "" {
		if x, ok := parsePlain(cell); ok {
			if strings.IndexByte(cell, '.') >= 0 {
				return x, withPoint
			}
			return x, unmarked
		}
	}
	cell = strings.TrimSpace(cell)
	switch lower := strings.ToLower(cell); {
	case slices.Contains([]string{"", "na", "n/a", "null", "none", "<na>", "-nan", "missing"}, lower) || slices.Contains(spreadsheetErrors, cell):
		return math.NaN(), unmarked
	case lower == "true" || lower == "false":
		return float64(5 - len(lower)), unmarked
	case decimal != 0:
		cell = strings.ReplaceAll(cell, map[byte]string{',': ".", '.': ","}[decimal], "")
	}
	for marks, pattern := range grouped {
		if len(cell) > 4 && strings.ContainsAny(cell, marks) && pattern.MatchString(cell) {
			cell = strings.Join(strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune(marks, r) }), "")
			break
		}
	}
	x, ok := parsePlain(respell.Replace(cell))
	whole, fraction, comma := strings.Cut(strings.TrimLeft(cell, "+-"), ",")
	switch {
	case !ok || comma && (whole == "" || fraction == ""):
		return 0, notNumber
	case comma && len(whole) <= 3 && whole[0] != '0' && len(fraction) == 3:
		return x, eitherComma
	case comma:
		return x, withComma
	case strings.Contains(cell, "."):
		return x, withPoint
	}
	return x, unmarked
}

// grouped matches numbers with marks between thousands that cannot be decimal marks, by those marks.
var grouped = map[string]*regexp.Regexp{
	",":              regexp.MustCompile(`^[-+]?\d{1,3}(,\d{3})+\.\d+$`),
	".":              regexp.MustCompile(`^[-+]?\d{1,3}(\.\d{3})+,\d+$`),
	" '\u00a0\u202f": regexp.MustCompile(`^[-+]?\d{1,3}([ '\x{a0}\x{202f}]\d{3})+([.,]\d+)?$`),
}

// respell turns decimal commas, Fortran's exponents and typographic minus signs into what Go reads.
var respell = strings.NewReplacer(",", ".", "D", "e", "d", "e", "−", "-")

// parsePlain is strconv.ParseFloat without the forms that only Go has.
func parsePlain(cell string) (float64, bool) {
	x, err := strconv.ParseFloat(cell, 64)
	return x, err == nil && strings.IndexByte(cell, '_') < 0 && (len(cell) < 3 || cell[1]|0x20 != 'x' && cell[2]|0x20 != 'x')
}

// formulaStarts are the characters by which a spreadsheet takes text for a formula. An apostrophe guards them.
const formulaStarts = "=+-@\t\r"

func needsGuard(text string) bool {
	text = strings.TrimLeft(text, "'")
	return text != "" && strings.IndexByte(formulaStarts, text[0]) >= 0
}

// cellText returns a copy of a cell without its guard.
func cellText(cell string) string {
	if needsGuard(cell) {
		cell = strings.TrimPrefix(cell, "'")
	}
	return strings.ToValidUTF8(strings.Clone(cell), "\uFFFD")
}
