package files

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// TextOptions settle what a text table would otherwise have to show itself.
type TextOptions struct {
	Separator, Decimal byte  // 0 to find out
	Header             *bool // nil to find out
}

// A layout is what the first lines of a text table show.
type layout struct {
	splitter
	names        []string // "" for a column without one
	offset, line int      // where the data start
}

// A record is one of those lines that is not empty.
type record struct {
	fields                []string
	offset, line, numbers int
	filled                int
	quoted                bool // its first field is
}

const sampleRecords = 200

func (s splitter) sample(text string) (records []record) {
	for rest, line := text, 1; rest != "" && len(records) < sampleRecords; {
		r, before := record{offset: len(text) - len(rest), line: line, quoted: rest[0] == '"'}, rest
		var closed bool
		if r.fields, rest, closed = s.next(nil, rest); !closed {
			r.fields = append(r.fields, "?") // for the reader to refuse
		}
		line += strings.Count(before[:len(before)-len(rest)], string(s.newline))
		for _, field := range r.fields {
			if _, kind := parseNumber(field, 0); field != "" {
				r.filled, r.numbers = r.filled+1, r.numbers+min(1, int(kind))
			}
		}
		if r.filled > 0 {
			records = append(records, r)
		}
	}
	return records
}

// width returns the commonest number of fields, and how well the records look like a table of that width.
func width(records []record) (n int, score float64) {
	votes := map[int]float64{}
	for _, r := range records {
		votes[len(r.fields)] += 1 + float64(r.numbers)/float64(r.filled)
		if votes[len(r.fields)] > votes[n] {
			n = len(r.fields)
		}
	}
	return n, votes[n] / float64(max(1, len(records)))
}

// singleColumnOdds discounts the score of one column, which any text can be taken for. A comma in it is more
// likely a separator than a decimal mark, unless there is a header without one.
func singleColumnOdds(records []record, score float64) float64 {
	hasComma := func(r record) bool { return strings.Contains(r.fields[0], ",") }
	if score < 1.4 || slices.ContainsFunc(records, func(r record) bool { return r.numbers > 0 && strings.Contains(r.fields[0], " ") }) || slices.ContainsFunc(records, hasComma) && (records[0].numbers > 0 || hasComma(records[0]) || len(records) > 1 && records[1].numbers == 0) {
		return 0.2
	}
	return 0.95
}

// findLayout takes the separator that gives the most regular table of numbers. Above the data it looks
// for the header, and passes over titles.
func findLayout(text string, o TextOptions) (*layout, error) {
	l, best, n := &layout{}, -1.0, 0
	var records []record
	for _, separator := range []byte{'\t', ';', ',', '|', blanks} {
		s := splitter{separator, '\n'}
		if o.Separator != 0 {
			s.separator = o.Separator
		}
		if !strings.Contains(text, "\n") && strings.Contains(text, "\r") {
			s.newline = '\r'
		}
		sample := s.sample(text)
		columns, score := width(sample)
		if columns == 1 {
			score *= singleColumnOdds(sample, score)
		}
		if score > best {
			l.splitter, records, best, n = s, sample, score, columns
		}
	}
	if len(records) == 0 {
		return nil, errors.New("it has no data")
	}
	first := max(0, slices.IndexFunc(records, func(r record) bool {
		return r.numbers > 0 && 2*r.filled > n && (len(r.fields) == n || r.numbers == r.filled)
	}))
	start := first
	for i := first - 1; i >= 0; i-- { // a title fills few cells, and a header all but a row label's
		if r := records[i]; len(r.fields) == n && r.filled >= records[first].filled-1 && r.filled >= min(2, n) ||
			i == first-1 && r.filled >= min(2, n) && r.filled >= records[first].filled-1 && len(r.fields) >= n-1 && r.filled <= n {
			if start = i; n == 1 || l.separator == blanks {
				break
			}
		} else if start < first {
			break
		}
	}
	return l, l.readHeader(text, records, start, n, o)
}

// readHeader takes the record at start for the header if it is one.
func (l *layout) readHeader(text string, records []record, start, n int, o TextOptions) error {
	top, below := records[start], records[min(start+1, len(records)-1)]
	isHeader := top.numbers == 0
	counts := n >= 3 || top.fields[0] == "" && n == 2 // 0, 1, 2, ... are pandas's names
	for j, field := range top.fields {
		_, kind := parseNumber(field, 0)
		if j < len(below.fields) && kind == notNumber && (2*top.numbers <= top.filled || j == 0) {
			_, under := parseNumber(below.fields[j], 0)
			isHeader = isHeader || under != notNumber
		}
		counts = counts && (field == strconv.Itoa(j) && top.fields[0] != "" || top.fields[0] == "" && (j == 0 || field == strconv.Itoa(j-1)))
	}
	switch {
	case o.Header != nil:
		isHeader = *o.Header
	case counts && top.fields[0] == "":
		isHeader = true
	case counts && strings.ContainsAny(strings.Join(below.fields, ""), ".,"):
		return fmt.Errorf("line %d counts 0, 1, 2, ... and could be a header or data; give header=True or header=False", top.line)
	case !isHeader && start > 0 && records[start-1].line == top.line-1:
		return fmt.Errorf("line %d has %d fields but line %d has %d; if it is a title, start it with #", top.line-1, len(records[start-1].fields), top.line, n)
	}
	l.offset, l.line, l.names = top.offset, top.line, make([]string, n)
	names := l.commentAbove(text[:top.offset], n)
	if isHeader {
		names, l.offset, l.line = top.fields, below.offset, below.line
		if start+1 == len(records) {
			l.offset = len(text)
		}
		if len(names) == n-1 && below.quoted { // R leaves out the name of the rows' labels
			names = slices.Insert(names, 0, "")
		} else if len(names) < n && slices.ContainsFunc(records[start:], func(r record) bool { return !isEmpty(r.fields[min(len(names), len(r.fields)):]) }) {
			return fmt.Errorf("the header on line %d has %d names but the rows have %d fields", top.line, len(names), n)
		}
	}
	l.names = append(l.names, make([]string, max(0, len(names)-n))...)
	for j, name := range names {
		l.names[j] = cellText(strings.TrimSpace(name))
	}
	for len(l.names) > n && l.names[len(l.names)-1] == "" {
		l.names = l.names[:len(l.names)-1]
	}
	return nil
}

// commentAbove returns the n names in the last comment of text, as numpy.savetxt writes a header, or nil.
func (l *layout) commentAbove(text string, n int) []string {
	text = strings.TrimSpace(text)
	line := text[strings.LastIndexByte(text, l.newline)+1:]
	for _, s := range []splitter{l.splitter, {blanks, l.newline}} {
		if records := s.sample(strings.TrimLeft(line, "#%!/ \t")); isComment(line) && len(records) == 1 && records[0].filled == n && records[0].numbers == 0 {
			return records[0].fields
		}
	}
	return nil
}
