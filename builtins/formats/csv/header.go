package csv

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A top is the first records of a table, among which its header is sought.
type top struct {
	*layout
	records []record
	width   int
	numeric []bool // the columns that mostly hold numbers
	first   int    // the first record that is plainly data, or -1
}

// readTop finds the titles, the header and the units. It returns the records beneath them.
func (l *layout) readTop(text string, records []record, width int, header *bool) ([]record, error) {
	t := &top{layout: l, records: records, width: width}
	t.markQuotedNames()
	t.findData()
	start, isHeader := t.findHeader()
	if header != nil {
		isHeader = *header
	} else if !isHeader {
		var err error
		isHeader, err = t.checkHeaderless(start)
		if err != nil {
			return nil, err
		}
	}
	if err := t.setTitlesAside(start); err != nil {
		return nil, err
	}
	l.headings = make([]string, width)
	l.markedText = make([]bool, width)
	if isHeader {
		return t.readHeader(start)
	}
	l.offset = records[start].offset
	l.line = records[start].line
	copy(l.headings, t.namesInComment(text[:l.offset]))
	return records[start:], nil
}

// markQuotedNames takes numbers in the first record for names, if they are in quotes and those below are not.
func (t *top) markQuotedNames() {
	r := &t.records[0]
	if len(t.records) < 2 || r.values == 0 {
		return
	}
	above, below := t.splitQuoted(r.text), t.splitQuoted(t.records[1].text)
	for j := range min(len(above), len(below)) {
		if r.fields[j] != "" && !r.kinds[j].isText() && isNeedlesslyQuoted(above[j]) && !isQuoted(below[j]) {
			r.kinds[j] = word
			r.values--
		}
	}
}

func (t *top) findData() {
	lead := make([]int, t.width) // of numbers over labels
	t.numeric = make([]bool, t.width)
	for _, r := range t.records {
		if len(r.fields) != t.width || r.values == 0 {
			continue
		}
		for j, kind := range r.kinds {
			if kind.isNumber() {
				lead[j]++
				t.numeric[j] = true
			} else if kind.isLabel() {
				lead[j]--
			}
		}
	}
	for j := range lead {
		t.numeric[j] = t.numeric[j] && lead[j] >= 0
	}
	isData := func(r record) bool {
		fits := len(r.fields) == t.width && !t.overNumbers(r, spelling.isLabel)
		return r.values > 0 && 2*r.filled > t.width && (fits || r.values == r.filled)
	}
	t.first = slices.IndexFunc(t.records, isData)
	// A title such as "Campaign 3" can fit the columns, but has the header beneath it.
	if t.first == 0 && len(t.records) > 2 && t.records[0].kinds[0].isLabel() {
		below := t.records[1]
		next := slices.IndexFunc(t.records[2:], isData)
		if below.values == 0 && t.namesNumbers(below) && next >= 0 {
			t.first = 2 + next
		}
	}
}

// overNumbers reports whether a record has a cell of some kind in a column of numbers.
func (t *top) overNumbers(r record, is func(spelling) bool) bool {
	for j, kind := range r.kinds[:min(t.width, len(r.kinds))] {
		if t.numeric[j] && is(kind) {
			return true
		}
	}
	return false
}

// namesNumbers reports whether a record has a name in a column of numbers. An error is as often a result's name
// as a failure.
func (t *top) namesNumbers(r record) bool {
	saysError := slices.ContainsFunc(r.fields, func(field string) bool { return strings.Contains(field, "error") })
	return t.overNumbers(r, spelling.isLabel) || t.overNumbers(r, spelling.isText) && saysError
}

// sharesText reports whether a record has a word that a row of data has in the same column, as a header would not.
func (t *top) sharesText(r record) bool {
	for _, row := range t.records[t.first:] {
		for j := range min(len(r.fields), len(row.fields)) {
			if row.values > 0 && row.kinds[j].isText() && row.fields[j] == r.fields[j] {
				return true
			}
		}
	}
	return false
}

// names returns a record's fields, put together again if blanks have split its names.
func (t *top) names(r record) []string {
	if t.separator != Blanks || len(r.fields) == t.width && !t.brackets {
		return r.fields
	}
	if names := t.splitNames(r.text); names != nil {
		return names
	}
	return r.fields
}

// isWide reports whether a record could name the columns. A title fills few cells, and a header all but a row label's.
func (t *top) isWide(r record) bool {
	names := t.names(r)
	filled := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" }))
	needed := min(2, t.width)
	if t.first >= 0 {
		needed = max(needed, min(t.records[t.first].filled, t.width)-1)
	}
	if t.width == 2 && len(names) == 2 && names[0] == "" { // pandas, with one column
		needed = 1
	}
	return filled >= needed && len(names) >= t.width-1 && filled <= t.width
}

// findHeader returns the nearest record above the data that can be the header, or else the first row.
func (t *top) findHeader() (start int, isHeader bool) {
	if t.first < 0 {
		start = max(0, slices.IndexFunc(t.records, t.isWide))
		return start, t.records[start].values == 0 || t.overNumbers(t.records[start], spelling.isText)
	}
	start = -1
	for i := t.first - 1; i >= 0; i-- {
		r := t.records[i]
		if r.values > 0 && len(r.fields) == t.width {
			continue // a row with gaps
		}
		if start >= 0 && (!t.isWide(r) || len(t.names(r)) < t.width) {
			break
		}
		if t.isWide(r) && (r.values == 0 || len(t.names(r)) == t.width) {
			start = i
			if !t.isUnits(r) && t.namesNumbers(r) && !t.sharesText(r) {
				break
			}
		}
	}
	if start >= 0 {
		return start, true
	}
	start = t.first
	for start > 0 && len(t.records[start-1].fields) == t.width && t.isWide(t.records[start-1]) {
		start--
	}
	r := t.records[start]
	mostlyWords := 2*r.values <= r.filled
	return start, t.overNumbers(r, spelling.isLabel) && (mostlyWords || t.numeric[0] && r.kinds[0].isLabel())
}

// checkHeaderless looks again at a first row of numbers, which pandas's names 0, 1, 2, ... would be.
func (t *top) checkHeaderless(start int) (isHeader bool, err error) {
	r := t.records[start]
	below := t.records[min(start+1, len(t.records)-1)]
	switch {
	case t.width >= 2 && r.fields[0] == "" && countsFromZero(r.fields[1:]):
		return true, nil
	case t.width >= 3 && countsFromZero(r.fields) && strings.ContainsAny(strings.Join(below.fields, ""), ".,"):
		return false, fmt.Errorf("line %d counts 0, 1, 2, ... and could be a header or data; "+
			"give header=True or header=False", r.line)
	case start > 0 && t.records[start-1].line == r.line-1 && len(t.records[start-1].fields) == t.width:
		return false, fmt.Errorf("line %d fills only %d of the %d columns beneath it; name the others, "+
			"or give header=False if it is a title", r.line-1, t.records[start-1].filled, t.width)
	case start > 0 && t.records[start-1].line == r.line-1:
		return false, fmt.Errorf("line %d has %d fields but line %d has %d; if it is a title, start it with #",
			r.line-1, len(t.records[start-1].fields), r.line, t.width)
	case t.standsOut(start):
		t.note("line %d is read as data, though it could be a header of numbers; header= settles it", r.line)
	}
	return false, nil
}

func countsFromZero(fields []string) bool {
	for j, field := range fields {
		if field != strconv.Itoa(j) {
			return false
		}
	}
	return true
}

// standsOut reports whether a record has rising whole numbers, such as wavelengths, each far above its column.
func (t *top) standsOut(start int) bool {
	const far = 10
	previous := 0
	count := 0
	for j, field := range t.records[start].fields {
		if isWord(field) || field == "" {
			continue
		}
		name, err := strconv.Atoi(field)
		isNear := func(r record) bool {
			x, _ := parseCell(r.fields[min(j, len(r.fields)-1)], 0)
			return far*math.Abs(x) > float64(name)
		}
		if err != nil || name <= previous || slices.ContainsFunc(t.records[start+1:], isNear) {
			return false
		}
		previous = name
		count++
	}
	return count >= 2 && start+1 < len(t.records)
}

// setTitlesAside reports the records above the table. It refuses them if they are a table themselves.
func (t *top) setTitlesAside(start int) error {
	var titles lineList
	header := t.records[start]
	for i, r := range t.records[:start] {
		sameStart := len(r.fields) > 1 && len(header.fields) > 1 && slices.Equal(r.fields[:2], header.fields[:2])
		if sameStart && r.values == 0 && t.records[i+1].values > 0 {
			return changedHeader(header.line, r.line)
		}
		if !strings.HasPrefix(r.text, "sep=") && !isMarked(r.text) {
			titles.add(r.line)
		}
	}
	if titles.count > 0 {
		t.note("the table starts on line %d; what is above it, on %v, is set aside as a title", header.line, titles)
	}
	return nil
}

func changedHeader(line, earlier int) error {
	return fmt.Errorf("the header changes on line %d, from that on line %d; keep one table in a file", line, earlier)
}

func (t *top) readHeader(start int) (rows []record, err error) {
	header, rows := t.records[start], t.records[start+1:]
	names := t.names(header)
	last := header
	t.headerLine = header.line
	if len(rows) > 0 && t.isUnits(rows[0]) {
		last, rows = rows[0], rows[1:]
		t.units = cloneAll(last.fields)
		t.note("line %d is set aside as a row of units", last.line)
	}
	t.offset = last.offset + len(last.text)
	t.line = last.line + strings.Count(last.text, string(t.newline))
	overflows := func(r record) bool { return !isEmpty(r.fields[min(len(names), len(r.fields)):]) }
	if len(names) == t.width-1 && len(rows) > 0 && isQuoted(rows[0].text) { // R does not name the rows' labels
		names = slices.Insert(names, 0, "")
	} else if i := slices.IndexFunc(rows, overflows); i >= 0 && len(names) < t.width {
		if rows[i].values == 0 && i > 0 {
			return nil, changedHeader(rows[i].line, header.line)
		}
		return nil, fmt.Errorf("the header on line %d has %d names but the rows have %d fields",
			header.line, len(names), t.width)
	}
	for len(names) > t.width && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	t.headings = make([]string, max(t.width, len(names)))
	copy(t.headings, cloneAll(names))
	t.readQuotes(header, rows)
	return rows, nil
}

func cloneAll(fields []string) []string {
	clones := make([]string, len(fields))
	for j, field := range fields {
		clones[j] = strings.Clone(field)
	}
	return clones
}

// readQuotes finds the columns whose quotes say that they are text.
func (t *top) readQuotes(header record, rows []record) {
	names := t.splitQuoted(header.text)
	t.sparing = !slices.ContainsFunc(names, func(name string) bool {
		return isNeedlesslyQuoted(name) && isWord(strings.Trim(name, `"`))
	})
	t.markedText = make([]bool, len(t.headings))
	for i, r := range rows {
		fields := t.splitQuoted(r.text)
		if i == 0 {
			copy(t.markedText, markedAsText(names, fields))
		}
		for j := range min(len(fields), len(t.markedText)) {
			t.markedText[j] = t.markedText[j] && isQuoted(fields[j])
		}
	}
}

const unitSymbol = `([fpnuµμmcdhkMGT]?(m|g|s|A|K|N|Pa|J|W|V|Hz|L|l|mol|bar|rad|Ohm|Ω|eV|Wh|Nm)|` +
	`(°|deg ?|\x{fffd})[CFK]?|C|%|h|hr|min|sec|rpm|psi|ksi|atm|ft|in|lbf?|dB|ppm|kt|EUR|USD|€|\$|` +
	`(milli|kilo)?(meters?|metres?|grams?|seconds?)|kelvin|degrees?|percent)(\^?-?\d|[²³])?`

// unit matches what is in brackets, and products and quotients of common units.
var unit = sync.OnceValue(func() *regexp.Regexp { // which is too slow to compile at every start
	return regexp.MustCompile(`^(\[.*\]|\(.*\)|(1/)?` + unitSymbol + `([ */·.(]+` + unitSymbol + `\)?)*)$`)
})

// isUnits reports whether a record has units above numbers, and no fewer of them than of other words. Dashes
// alone, for no units or as a rule, count too.
func (t *top) isUnits(r record) bool {
	if r.hasNames {
		return false
	}
	if r.filled > 1 && strings.Trim(strings.Join(r.fields, ""), "-=") == "" {
		return true
	}
	units, others := 0, 0
	for j, field := range r.fields[:min(t.width, len(r.fields))] {
		switch {
		case field == "" || field == "-" || field == "1":
		case r.kinds[j].isNumber():
			return false
		case !t.numeric[j]:
		case unit().MatchString(field):
			units++
		default:
			others++
		}
	}
	return units > 0 && units >= others
}

var (
	wideGap = regexp.MustCompile(`\s*\t\s*|\s{2,}`)
	// nameWithUnit matches a word and what follows it in brackets.
	nameWithUnit = regexp.MustCompile(`[^\s(\[]+(\s*(\([^)]*\)|\[[^\]]*\]))?`)
	// vectorOrScalar matches the innermost brackets, or a field outside them.
	vectorOrScalar = regexp.MustCompile(`[(\[][^()\[\]]*[)\]]|[^\s()\[\]]+`)
)

// splitNames returns the names in a line where they have blanks in them, or nil if they are not one to a column.
func (t *top) splitNames(line string) []string {
	line = strings.TrimSpace(line)
	ways := [][]string{wideGap.Split(line, -1), nameWithUnit.FindAllString(line, -1), t.vectorNames(line)}
	for _, names := range ways {
		if len(names) == t.width && !slices.ContainsFunc(names, func(name string) bool { return !isWord(name) }) {
			return names
		}
	}
	return nil
}

// vectorNames names the components of the vectors in a row. Over 1 ((2 3 4) (5 6 7)), the line
// "t force(wet dry)" gives t, force_wet_x, force_wet_y, ..., force_dry_z.
func (t *top) vectorNames(line string) (names []string) {
	if !t.brackets || t.first < 0 {
		return nil
	}
	var stems []string
	for _, name := range nameWithUnit.FindAllString(line, -1) {
		name, inside, _ := strings.Cut(strings.TrimSuffix(name, ")"), "(")
		parts := strings.Fields(inside)
		if len(parts) == 0 {
			stems = append(stems, name)
		}
		for _, part := range parts {
			stems = append(stems, strings.TrimSpace(name)+"_"+part)
		}
	}
	groups := vectorOrScalar.FindAllString(t.records[t.first].text, -1)
	if len(groups) != len(stems) {
		return nil
	}
	for g, group := range groups {
		size := len(t.split(group))
		for k := range size {
			switch size {
			case 1:
				names = append(names, stems[g])
			case 2, 3:
				names = append(names, stems[g]+"_"+"xyz"[k:k+1])
			default:
				names = append(names, fmt.Sprint(stems[g], "_", k+1))
			}
		}
	}
	return names
}

// namesInComment returns the names in the last comment of text, as numpy.savetxt writes a header, or nil. If
// that comment holds units in brackets, they are in the one before.
func (t *top) namesInComment(text string) []string {
	text = strings.TrimSpace(text)
	at := strings.LastIndexByte(text, t.newline) + 1
	line := text[at:]
	if !isMarked(line) {
		return nil
	}
	bare := strings.TrimSpace(unmarked(line))
	if strings.HasPrefix(bare, "[") || strings.HasPrefix(bare, "(") {
		if names := t.namesInComment(text[:at]); names != nil {
			return names
		}
	}
	spaced := splitter{separator: Blanks, newline: t.newline}
	own := splitter{separator: t.separator, newline: t.newline}
	// In the second, the mark is itself a name, as in "#,x,y".
	for _, names := range [][]string{own.split(bare), own.split(line), spaced.split(bare), t.splitNames(bare)} {
		r := record{fields: names}
		r.classify()
		if len(names) >= t.width && r.filled == t.width && r.values == 0 && isEmpty(names[t.width:]) {
			return cloneAll(names)
		}
	}
	return nil
}
