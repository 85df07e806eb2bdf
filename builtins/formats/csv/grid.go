package csv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/table"
)

// A Row is the cells of a spreadsheet's row that are not empty, from left to right.
type Row struct {
	Line  int
	Cells []Cell
	// HasNames is set if the row is known to name columns, even if by such as L and h, which could be units.
	HasNames bool
}

// A grid is the source of a table in a spreadsheet.
type grid struct {
	rows  []Row
	width int
	next  int // the first row that is in no piece yet
	// groups has the record right above the header, which tells apart columns of one name.
	groups []string
}

// ReadGrid reads the table in some rows of a spreadsheet, which it changes. Their cells are in so many columns.
// A decimal mark among the options is that of numbers which are stored as text.
func ReadGrid(ctx context.Context, rows []Row, width int, o Options) (*table.Table, error) {
	if len(rows) == 0 {
		return nil, errors.New("it has no data")
	}
	bytes := cellBytes * float64(len(rows)) * float64(width)
	if err := limit.Check(bytes, "a table of %d rows and %d columns", len(rows), width); err != nil {
		return nil, err
	}
	converted := spellCells(rows, width, o.Decimal)
	g := &grid{rows: rows, width: width}
	r, t, err := readColumns(ctx, g, len(rows), Options{Header: o.Header})
	if err != nil {
		return nil, err
	}
	r.remarkOnStoredText(t, converted)
	g.tellApart(r, t.Columns)
	t, err = r.finish(t)
	if err != nil {
		return nil, err
	}
	for _, c := range WithLabels(t) {
		disown(c)
	}
	return t, nil
}

// fields returns a row's cells with the empty ones, in the room of a slice.
func (g *grid) fields(room []string, row Row) []string {
	fields := slices.Grow(room[:0], g.width)[:g.width]
	clear(fields)
	for _, cell := range row.Cells {
		fields[cell.Column] = cell.Text
	}
	return fields
}

func (g *grid) start(o Options) (*layout, error) {
	records := make([]record, min(len(g.rows), sampleRecords))
	for i := range records {
		// As the record has no text but its end, it has neither quotes nor the mark of a comment.
		records[i] = record{text: "\n", fields: g.fields(nil, g.rows[i]), line: g.rows[i].Line}
		records[i].hasNames = g.rows[i].HasNames
		records[i].classify()
	}
	countStoredText(records[1:], g.width) // the first may be a header such as 400, 500
	l := &layout{splitter: splitter{separator: ',', newline: '\n'}}
	rows, err := l.readTop("", records, g.width, o.Header)
	if err != nil {
		return nil, err
	}
	l.guessText(rows, 0)
	g.next = len(records) - len(rows)
	for _, r := range records[:g.next] {
		if r.line == l.headerLine-1 && r.filled > 1 {
			g.groups = r.fields
		}
	}
	return l, nil
}

// countStoredText counts numbers that are stored as text among the values of their records, which are then no headers.
// One that is alone in its column may be a name.
func countStoredText(records []record, width int) {
	isStored := func(field string) bool { return strings.HasPrefix(field, "'") && !isWord(field[1:]) }
	for j := range width {
		var holders []*record
		for i := range records {
			if isStored(records[i].fields[j]) {
				holders = append(holders, &records[i])
			}
		}
		if len(holders) < 2 {
			continue
		}
		for _, r := range holders {
			r.values++
		}
	}
}

func (g *grid) cut(p *piece) error {
	end := min(len(g.rows), g.next+1+pieceCells/g.width)
	p.rows = g.rows[g.next:end]
	p.size = len(p.rows)
	p.line = 0
	if g.next > 0 {
		p.line = g.rows[g.next-1].Line + 1
	}
	g.next = end
	return nil
}

func (g *grid) isDone() bool { return g.next == len(g.rows) }

func (g *grid) parse(p *piece, rows *reader) {
	var fields []string
	line := p.line // of the next row, unless empty ones come first
	for _, row := range p.rows {
		fields = g.fields(fields, row)
		isRow := rows.isRow(p, "", fields, row.Line)
		if isRow && rows.isFootnote(row, row.Line > line) {
			p.remark(row.Line, topic{format: textLine})
		} else if isRow {
			p.err = rows.addRow(p, fields, row.Line)
		}
		if p.err != nil {
			return
		}
		line = row.Line + 1
	}
}

// isFootnote reports whether a row is one cell of text, in a column of numbers or beneath an empty row.
func (r *reader) isFootnote(row Row, followsGap bool) bool {
	if len(row.Cells) > 1 || len(r.isText) == 1 || !r.hasNumbers {
		return false
	}
	cell := row.Cells[0]
	_, kind := parseCell(cell.Text, 0)
	return kind.isLabel() && (followsGap || !r.isText[cell.Column])
}

// tellApart completes the headings from the groups above them. One that is lacking is its group's, and those that
// are alike follow their groups' names. Neighbours that are still alike, as under one merged cell, are numbered.
func (g *grid) tellApart(r *reader, columns []*table.Column) {
	count := map[string]int{}
	for _, heading := range r.headings {
		count[heading]++
	}
	names := slices.Clone(r.headings)
	group := ""
	for j, above := range g.groups {
		group = cmp.Or(above, group)
		if names[j] == "" {
			names[j] = above
		} else if count[names[j]] > 1 && group != "" && group != names[j] {
			names[j] = unguarded(group) + " " + unguarded(names[j])
		}
	}
	if !slices.Equal(names, r.headings) {
		r.note("names that are lacking or alike on line %d are completed from the line above", r.headerLine)
	}
	place := 0 // among the neighbours of one name
	for j, name := range names {
		place++
		follows := j > 0 && names[j-1] == name
		if !follows {
			place = 1
		}
		if name != "" && (follows || j+1 < len(names) && names[j+1] == name) {
			name = fmt.Sprint(unguarded(name), "_", place)
		}
		columns[j].Own.Heading = name
	}
}

// disown makes a column's text the script's own, which is guarded when it is written. In a spreadsheet its type kept
// it from being a formula, and text has no types.
func disown(c *table.Column) {
	if c.IsText() {
		c.Own = nil
		return
	}
	if heading := c.Own.Heading; !strings.HasPrefix(heading, "'") && needsGuard(heading) {
		c.Own.Heading = "'" + heading
	}
	for k, cell := range c.Own.Odd {
		if needsGuard(cell) && isWord(cell) && len(cell) > 1 { // a dash alone is harmless, and would become text
			c.Own.Odd[k] = "'" + cell
		}
	}
}
