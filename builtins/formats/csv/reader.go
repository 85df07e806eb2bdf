package csv

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/work"
	"ersatz/builtins/table"
)

// cellBytes is the memory that a number and its form take.
const cellBytes = 12

// A source has the records of a table: text, or a grid of cells.
type source interface {
	// start finds the layout, and goes to the first row.
	start(o Options) (*layout, error)
	// cut moves the next whole records into a piece.
	cut(p *piece) error
	// parse hands the records of a piece to a reader. It is called for several pieces at once.
	parse(p *piece, rows *reader)
	isDone() bool
}

// A reader makes a table of records. It takes them in pieces, which it parses on all cores.
type reader struct {
	*layout
	Options

	isText     []bool
	hasNumbers bool // not every column is text
	counts     []census
	examples   [spellings]example
	summaries  []int32
	notebook   notebook
}

// readColumns returns a table for the reader to finish. It starts again if the first rows misled it about which
// columns are text. The size is that of all the pieces together.
func readColumns(ctx context.Context, from source, size int, o Options) (*reader, *table.Table, error) {
	var isText []bool
	for pass := 0; ; pass++ {
		l, err := from.start(o)
		if err != nil {
			return nil, nil, err
		}
		if pass == 0 {
			isText = l.likelyText
		}
		r := &reader{layout: l, Options: o, isText: isText, hasNumbers: slices.Contains(isText, false)}
		t, err := r.read(ctx, from, size)
		if err != nil {
			return nil, nil, err
		}
		isText = r.findText(t, pass > 0)
		if slices.Equal(isText, r.isText) {
			return r, t, nil
		}
	}
}

// findText returns the columns that the whole file shows to be text. Once settled, text stays text.
func (r *reader) findText(t *table.Table, settled bool) []bool {
	isText := make([]bool, len(t.Columns))
	for j, c := range t.Columns {
		if c.IsText() {
			isText[j] = settled || r.markedText[j] || readsAsText(c.Texts, r.Decimal)
		} else {
			isText[j] = r.counts[j].isText()
		}
	}
	return isText
}

// read returns a table with every column of the file, still without names.
func (r *reader) read(ctx context.Context, from source, size int) (*table.Table, error) {
	t := &table.Table{Lines: []int32{}}
	pieces := make([]piece, min(2*par.Threads(), 16))
	for j, heading := range r.headings {
		c := &table.Column{DType: array.Double, Own: &table.Own{Heading: heading}}
		if r.isText[j] {
			c.Texts = []string{}
		}
		t.Columns = append(t.Columns, c)
	}
	r.counts = make([]census, len(t.Columns))
	task := work.Start(ctx, "reading", size)
	defer task.End()
	for done := 0; !from.isDone(); {
		for i := range pieces {
			if err := cmp.Or(from.cut(&pieces[i]), ctx.Err()); err != nil {
				return nil, err
			}
		}
		par.For(len(pieces), func(i int) {
			pieces[i].reset(len(r.headings))
			from.parse(&pieces[i], r)
		})
		for i := range pieces {
			p := &pieces[i]
			if p.err != nil {
				return nil, p.err
			}
			done += p.size
			task.Add(p.size)
			r.gather(p)
			if err := addRows(t, p, float64(size)/float64(max(done, 1))); err != nil {
				return nil, err
			}
		}
	}
	return t, nil
}

// gather takes over what a piece has found out.
func (r *reader) gather(p *piece) {
	for kind, e := range p.examples {
		r.examples[kind] = cmp.Or(r.examples[kind], e)
	}
	for j := range p.counts {
		for kind, count := range p.counts[j] {
			r.counts[j][kind] += count
		}
	}
	clear(p.counts)
	for _, remark := range p.remarks {
		r.notebook.add(remark)
	}
	r.summaries = append(r.summaries, p.summaries...)
}

// addRows appends a piece's rows. The whole file should hold about growth times the rows so far.
func addRows(t *table.Table, p *piece, growth float64) error {
	rows := len(p.lines)
	room := 0
	if total := len(t.Lines) + rows; total > cap(t.Lines) {
		expected := max(total, int(float64(total)*max(1.02*growth, 1.1)))
		bytes := cellBytes * float64(expected) * float64(len(t.Columns))
		if err := limit.Check(bytes, "a table of about %d rows", expected); err != nil {
			return err
		}
		room = expected - len(t.Lines)
	}
	t.Lines = append(slices.Grow(t.Lines, room), p.lines...)
	numbers, texts := 0, 0
	for _, c := range t.Columns {
		if c.IsText() {
			c.Texts = appendEvery(c.Texts, room, p.texts, texts, rows)
			texts++
			continue
		}
		c.Numbers = appendEvery(c.Numbers, room, p.numbers, numbers, rows)
		c.Own.Forms = appendEvery(c.Own.Forms, room, p.forms, numbers, rows)
		numbers++
		added := c.Own.Forms[len(c.Own.Forms)-rows:]
		for i, form := range added {
			if k, isOdd := form.OddIndex(); isOdd {
				added[i] = table.OddForm(len(c.Own.Odd))
				c.Own.Odd = append(c.Own.Odd, p.odd[k])
			}
		}
	}
	return nil
}

// appendEvery appends one column of a matrix with so many rows.
func appendEvery[T any](dst []T, room int, matrix []T, column, rows int) []T {
	dst = slices.Grow(dst, room)
	for at, stride := column, len(matrix)/max(rows, 1); at < len(matrix); at += stride {
		dst = append(dst, matrix[at])
	}
	return dst
}

// finish checks the decimal marks, sets totals aside, names the columns and writes the notes.
func (r *reader) finish(t *table.Table) (*table.Table, error) {
	if err := r.checkMarks(); err != nil {
		return nil, err
	}
	t.Style.Separator = r.separator
	t.Style.DecimalComma = r.Decimal == ',' || r.examples[withComma].line > 0 || r.examples[eitherComma].line > 0
	if rows := t.Len() - countSummaries(t, r.summaries); rows < t.Len() {
		for _, line := range t.Lines[rows:] {
			r.notebook.add(remark{topic{format: summaryRow}, int(line)})
		}
		t = t.Head(rows)
	}
	for _, c := range t.Columns {
		removeGuards(c)
	}
	if !utf8.ValidString(strings.Join(r.headings, " ")) {
		r.note("the header is not UTF-8 (Latin-1, perhaps), so names have %q for some letters", utf8.RuneError)
	}
	var kept []*table.Column
	t.Labels, kept = nameColumns(t.Columns)
	out, err := t.With(kept...)
	if err != nil {
		return nil, err
	}
	for j, c := range t.Columns {
		if c.IsText() && c != t.Labels && !r.markedText[j] {
			r.remarkOnNumbersInText(t, j)
		}
	}
	out.Notes = append(r.notes, r.notebook.notes(t.Names())...)
	return out, nil
}

// remarkOnNumbersInText names the cell that makes text of a column whose first rows are nearly all numbers.
func (r *reader) remarkOnNumbersInText(t *table.Table, j int) {
	cells := t.Columns[j].Texts
	var first census
	for _, cell := range cells[:min(len(cells), sampleRecords)] {
		_, kind := parseCell(cell, r.Decimal)
		first[kind]++
	}
	if first.numbers() == 0 || first.numbers() < numbersPerWord*(first[word]+first[code]) {
		return
	}
	for i, cell := range cells {
		if _, kind := parseCell(cell, r.Decimal); kind.isLabel() {
			r.notebook.add(remark{topic{format: makesText, column: j, cell: cell}, int(t.Lines[i])})
			return
		}
	}
}

// checkMarks returns an error if the numbers leave the decimal mark in doubt, or go against the one given.
func (r *reader) checkMarks() error {
	const advice = `give decimal="," or decimal="."`
	point := r.examples[withPoint]
	comma := r.examples[withComma]
	either := r.examples[eitherComma]
	switch wrong, someComma := r.examples[wrongMark], cmp.Or(comma, either); {
	case wrong.line > 0:
		return fmt.Errorf("line %d has %q, which is not a number if the decimal mark is %q",
			wrong.line, wrong.cell, string(r.Decimal))
	case r.Decimal != 0 || someComma.line == 0:
	case point.line > 0:
		return fmt.Errorf("line %d has %q and line %d has %q, so the decimal mark is unclear; %s",
			point.line, point.cell, someComma.line, someComma.cell, advice)
	case comma.line == 0 && r.separator != ';':
		return fmt.Errorf("in %q on line %d, the comma may be a decimal mark or group thousands; %s",
			either.cell, either.line, advice)
	}
	return nil
}

// removeGuards takes the guards off a column's text. Its own cells keep them.
func removeGuards(c *table.Column) {
	for i, cell := range c.Texts {
		text := unguarded(cell)
		if len(text) < len(cell) && c.Own.Texts == nil {
			c.Own.Texts = slices.Clone(c.Texts)
		}
		c.Texts[i] = text
	}
}

// nameColumns names the columns. Of those without a heading it leaves out the empty ones, and returns apart
// one that labels the rows, as R and pandas write.
func nameColumns(columns []*table.Column) (labels *table.Column, kept []*table.Column) {
	taken := map[string]bool{}
	for _, c := range columns {
		c.Name = strings.ToValidUTF8(unguarded(strings.TrimSpace(c.Own.Heading)), string(utf8.RuneError))
		taken[c.Name] = true
	}
	hasHeader := len(taken) > 1
	isFraction := func(x float64) bool { return x != math.Trunc(x) }
	for j, c := range columns {
		unnamed := c.Name == "" || c.Name == "Unnamed: 0"
		if unnamed && !c.IsText() && !slices.ContainsFunc(c.Own.Forms, func(f table.Form) bool { return f != 0 }) {
			continue
		}
		if unnamed && j == 0 && hasHeader && !slices.ContainsFunc(c.Numbers, isFraction) {
			labels = c
			continue
		}
		if c.Name == "" {
			c.Name = defaultName(len(kept))
			for taken[c.Name] {
				c.Name += "_"
			}
		}
		kept = append(kept, c)
	}
	return labels, kept
}

// defaultName is the name of column j if its file gives it none.
func defaultName(j int) string { return fmt.Sprint("x", j+1) }
