package csv

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Options settle what a text table would otherwise have to show itself.
type Options struct {
	Separator, Decimal byte  // 0 to find out
	Header             *bool // nil to find out
}

// A layout is what the first lines of a text table show.
type layout struct {
	splitter
	headings     []string // as the file has them; "" for a column without one
	headerLine   int      // 0 if there is none
	units        []string // the row beneath the header, if it is one of units
	sparing      bool     // the header shows that the file quotes only with a reason
	markedText   []bool   // the columns whose quotes say that they are text
	likelyText   []bool   // the columns that hold text in the first rows
	offset, line int      // where the data start
	notes        []string
}

// A record is one of those lines that is not empty.
type record struct {
	text         string
	fields       []string
	kinds        []spelling
	offset, line int
	filled       int  // fields that are not empty
	values       int  // those of them that are not text
	hasNames     bool // and so no units, as only a spreadsheet can tell
}

const sampleRecords = 200

// sample returns the first records that could be a header or data.
func (s splitter) sample(text string) (records []record) {
	for rest, line := text, 1; rest != "" && len(records) < sampleRecords; {
		r := record{offset: len(text) - len(rest), line: line}
		before := rest
		var closed bool
		r.fields, rest, closed = s.next(nil, rest)
		if !closed {
			r.fields = append(r.fields, "?") // for the reader to refuse
		}
		r.text = before[:len(before)-len(rest)]
		line += strings.Count(r.text, string(s.newline))
		r.classify()
		if r.filled > 0 && (!isMarked(r.text) || r.mayBeRow(len(records) > 0)) {
			records = append(records, r)
		}
	}
	return records
}

func (r *record) classify() {
	r.kinds = make([]spelling, len(r.fields))
	for j, field := range r.fields {
		_, r.kinds[j] = parseCell(field, 0)
		if field == "" {
			continue
		}
		r.filled++
		if !r.kinds[j].isText() {
			r.values++
		}
	}
}

// mayBeRow reports whether a record that starts with the mark of a comment has the look of a row.
func (r *record) mayBeRow(belowAnother bool) bool {
	return r.values > 0 && (belowAnother || isSerial(r.fields[0]))
}

// isSerial reports whether a cell is a mark and digits, such as #008.
func isSerial(cell string) bool { return isAllDigits(unmarked(cell)) }

// splitsBadly reports whether a record comes apart in the wrong places: inside quotes, or at blanks that follow
// another separator, as in "1, 2".
func (s splitter) splitsBadly(r record) bool {
	return slices.ContainsFunc(s.splitQuoted(r.text), func(field string) bool {
		if strings.Contains(field, `"`) {
			return isQuoted(field) != strings.HasSuffix(field, `"`)
		}
		return s.separator == Blanks && field != strings.Trim(field, ",;|")
	})
}

// A reading is the first records as one separator splits them.
type reading struct {
	splitter
	records []record
	width   int     // the commonest number of fields
	score   float64 // how well the records look like a table of that width: 2 if they are all numbers
}

// vectorStart matches a bracket that opens on a number and a blank.
var vectorStart = regexp.MustCompile(`(?m)^[-+.\deE \t]*[(\[][(\[ ]*[-+.\d][-+.\deE]* +[-+.\d]`)

func newReading(text string, separator byte) reading {
	r := reading{splitter: splitter{separator: separator, newline: '\n'}}
	if !strings.Contains(text, "\n") && strings.Contains(text, "\r") {
		r.newline = '\r'
	}
	r.records = r.sample(text)
	hasVector := func(record record) bool {
		return strings.ContainsAny(record.text, "([") && vectorStart.MatchString(record.text)
	}
	if separator == Blanks && slices.ContainsFunc(r.records, hasVector) {
		r.brackets = true
		r.records = r.sample(text)
	}
	votes := map[int]float64{}
	for _, record := range r.records {
		n := len(record.fields)
		vote := 1 + float64(record.values)/float64(record.filled)
		if r.splitsBadly(record) {
			vote *= unlikely
		}
		votes[n] += vote
		if votes[n] > votes[r.width] {
			r.width = n
		}
	}
	r.score = max(0, votes[r.width]-raggedCost*float64(r.ragged())) / float64(max(1, len(r.records)))
	if r.width == 1 {
		r.score *= r.singleColumnOdds()
	}
	return r
}

// raggedCost makes a record of another width count for more against a reading inside the table than above it,
// where it may be a title.
const raggedCost = 0.75

// ragged counts the records of another width below the first that has the table's.
func (r *reading) ragged() (n int) {
	inside := false
	for _, record := range r.records {
		if len(record.fields) == r.width {
			inside = true
		} else if inside && !isMarked(record.text) {
			n++
		}
	}
	return n
}

// cells counts the fields that are not empty.
func (r *reading) cells() (n int) {
	for _, record := range r.records {
		n += record.filled
	}
	return n
}

// unlikely discounts a reading that is right only if no other makes a table.
const unlikely = 0.2

// singleColumnOdds discounts the score of one column, which any text can be taken for. A comma in it is more
// likely a separator than a decimal mark, unless there is a header without one.
func (r *reading) singleColumnOdds() float64 {
	const mostlyNumbers, likely = 1.4, 0.95
	hasComma := func(r record) bool { return strings.Contains(r.fields[0], ",") }
	isSpaced := func(r record) bool { return r.values > 0 && strings.Contains(r.fields[0], " ") }
	if r.score < mostlyNumbers || slices.ContainsFunc(r.records, isSpaced) {
		return unlikely
	}
	top := r.records[0]
	plainHeader := top.values == 0 && !hasComma(top) && (len(r.records) == 1 || r.records[1].values > 0)
	if !plainHeader && slices.ContainsFunc(r.records, hasComma) {
		return unlikely
	}
	return likely
}

// findLayout takes the separator that gives the most regular table of numbers, and then looks for the header.
func findLayout(text string, o Options) (*layout, error) {
	separators := []byte{'\t', ';', ',', '|', Blanks}
	if o.Separator != 0 {
		separators = []byte{o.Separator}
	}
	best, rival := reading{score: -1}, reading{}
	for _, separator := range separators {
		r := newReading(text, separator)
		if r.score > best.score {
			best, rival = r, reading{}
		} else if r.score == best.score && r.cells() != best.cells() {
			rival = r
		}
	}
	if len(best.records) == 0 {
		return nil, errors.New("it has no data")
	}
	l := &layout{splitter: best.splitter}
	if rival.width > 1 {
		l.note("line %d and those below split as well at %q as at %q, which is taken; sep= settles it",
			best.records[0].line, string(rival.separator), string(best.separator))
	}
	rows, err := l.readTop(text, best.records, best.width, o.Header)
	if err != nil {
		return nil, err
	}
	l.guessText(rows, o.Decimal)
	return l, nil
}

func (l *layout) note(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

// guessText finds the columns that hold text in the first rows, of which it leaves out those that may be no data.
func (l *layout) guessText(rows []record, decimal byte) {
	n := len(l.headings)
	hasValues := slices.ContainsFunc(rows, func(r record) bool { return r.values > 0 })
	isSummary := func(r record) bool { return summaryLabel(r.fields) >= 0 }
	if others := slices.DeleteFunc(slices.Clone(rows), isSummary); 2*len(others) >= len(rows) {
		rows = others
	}
	counts := make([]census, n)
	for _, r := range rows {
		if hasValues && r.values == 0 || isMarked(r.text) {
			continue
		}
		for j, kind := range r.kinds[:min(n, len(r.kinds))] {
			if decimal != 0 {
				_, kind = parseCell(r.fields[j], decimal)
			}
			counts[j][kind]++
		}
	}
	l.likelyText = make([]bool, n)
	for j := range counts {
		l.likelyText[j] = l.markedText[j] || counts[j].isText()
	}
}
