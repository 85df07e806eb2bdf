package files

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/work"
	"ersatz/builtins/table"
)

const (
	pieceBytes = 1 << 20
	// MaxRecord is the longest row of a text table, in bytes.
	MaxRecord = 16 << 20
)

// decoded returns the text of a file that is in UTF-8, or that has a byte order mark.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(r, 1<<18), unicode.BOMOverride(transform.Nop))
}

// A piece is some whole records, and what they hold.
type piece struct {
	buffer   []byte
	text     string // in buffer
	line     int
	numbers  []float64 // by row and then column
	texts    []string  // of the text columns, likewise
	lines    []int32
	examples [eitherComma + 1]example
	notText  []int // columns that turned out to hold text
	err      error
}

// An example is the first cell of some spelling.
type example struct {
	cell string
	line int
}

// A textReader reads a table in pieces, which it parses on all cores.
type textReader struct {
	*layout
	TextOptions
	source   io.Reader
	pending  []byte // read, and in no piece yet
	ended    bool
	isText   []bool
	examples [eitherComma + 1]example
}

// readText reads a table of delimited text. It starts again if it meets text in a column of numbers.
func readText(ctx context.Context, file io.ReaderAt, size int64, o TextOptions) (*table.Table, error) {
	var isText []bool
	for {
		r := &textReader{TextOptions: o, source: decoded(io.NewSectionReader(file, 0, size))}
		if err := r.start(size); err != nil {
			return nil, err
		}
		if isText == nil {
			isText = make([]bool, len(r.names))
		}
		r.isText = slices.Clone(isText)
		t, err := r.read(ctx, size, isText)
		if err != nil || slices.Equal(isText, r.isText) {
			return t, err
		}
	}
}

// fill reads until so many bytes are pending.
func (r *textReader) fill(want int) error {
	have := len(r.pending)
	if r.ended || have >= want {
		return nil
	}
	r.pending = slices.Grow(r.pending, want-have)[:want]
	n, err := io.ReadFull(r.source, r.pending[have:])
	if r.pending, r.ended = r.pending[:have+n], errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); r.ended {
		return nil
	}
	return err
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (r *textReader) start(size int64) (err error) {
	want := int(min(2*size+1, pieceBytes))
	for ; err == nil && !r.ended && want <= 2*MaxRecord && strings.Count(view(r.pending), "\n")+strings.Count(view(r.pending), "\r") < 8; want *= 2 {
		err = r.fill(want)
	}
	text := view(r.pending)
	if end := strings.LastIndexAny(text, "\r\n"); !r.ended && end >= 0 {
		text = text[:end+1]
	}
	switch {
	case err != nil:
		return err
	case strings.Contains(text, "\x00") || strings.HasPrefix(text, "PK\x03\x04"):
		return errors.New("it is not text; save it as CSV, in UTF-8")
	case !r.ended && !strings.ContainsAny(text, "\r\n"):
		return fmt.Errorf("line 1 is longer than %s", limit.Size(MaxRecord))
	}
	if r.layout, err = findLayout(text, r.TextOptions); err == nil {
		r.pending = r.pending[r.offset:]
	}
	return err
}

// cut moves the next whole records into a piece.
func (r *textReader) cut(p *piece) error {
	for want := pieceBytes; want <= MaxRecord; want *= 2 {
		if err := r.fill(want); err != nil {
			return err
		}
		text := view(r.pending)
		if !r.ended {
			text = text[:strings.LastIndexByte(text, r.newline)+1]
		}
		var fields []string
		var closed bool
		for rest := text; !r.ended && rest != "" && strings.IndexByte(rest, '"') >= 0; {
			before := rest
			if fields, rest, closed = r.next(fields[:0], rest); !closed {
				text = text[:len(text)-len(before)]
			}
		}
		if text != "" || r.ended {
			p.buffer, r.pending = r.pending, append(p.buffer[:0], r.pending[len(text):]...)
			p.text, p.line, r.line = text, r.line, r.line+strings.Count(text, string(r.newline))
			return nil
		}
	}
	return fmt.Errorf("line %d is longer than %s, or has a quote that is never closed", r.line, limit.Size(MaxRecord))
}

func (r *textReader) parse(p *piece) {
	p.numbers, p.texts, p.lines, p.notText = p.numbers[:0], p.texts[:0], p.lines[:0], nil
	n, quotes := len(r.names), strings.IndexByte(p.text, '"') >= 0
	var fields []string
	var closed bool
	for rest, line, next := p.text, p.line, p.line; rest != ""; line = next {
		before := rest
		if fields, rest, closed = r.next(fields[:0], rest); !closed {
			p.err = fmt.Errorf("line %d has a quote that is never closed; the file may be cut short", line)
			return
		}
		if next++; quotes {
			next = line + strings.Count(before[:len(before)-len(rest)], string(r.newline))
		}
		if isEmpty(fields) {
			continue
		}
		if len(fields) < n && isEmpty(r.names[len(fields):]) && !isEmpty(r.names) { // only some rows end with a separator
			fields = append(fields, make([]string, n-len(fields))...)
		}
		if len(fields) < n || !isEmpty(fields[n:]) {
			p.err = fmt.Errorf("line %d has %d fields, and the table has %d columns", line, len(fields), n)
			return
		}
		for j, field := range fields[:n] {
			if r.isText[j] {
				p.texts = append(p.texts, cellText(field))
				continue
			}
			x, kind := parseNumber(field, r.Decimal)
			if p.numbers = append(p.numbers, x); kind == notNumber && !slices.Contains(p.notText, j) {
				p.notText = append(p.notText, j)
			} else if p.examples[kind].line == 0 {
				p.examples[kind] = example{strings.Clone(field), line}
			}
		}
		p.lines = append(p.lines, int32(line))
	}
}

// read returns the table, unless it marks a new column in isText.
func (r *textReader) read(ctx context.Context, size int64, isText []bool) (*table.Table, error) {
	t, pieces := &table.Table{Lines: []int32{}}, make([]piece, min(2*par.Threads(), 16))
	for j, name := range r.names {
		if t.Columns = append(t.Columns, &table.Column{Name: name, DType: array.Double}); r.isText[j] {
			t.Columns[j].Texts = []string{}
		}
	}
	task := work.Start(ctx, "reading", int(size))
	defer task.End()
	for done := 0; len(r.pending) > 0 || !r.ended; {
		for i := range pieces {
			if err := cmp.Or(r.cut(&pieces[i]), ctx.Err()); err != nil {
				return nil, err
			}
		}
		par.For(len(pieces), func(i int) { r.parse(&pieces[i]) })
		for i := range pieces {
			p := &pieces[i]
			for _, j := range p.notText {
				isText[j] = true
			}
			done += len(p.text)
			task.Add(len(p.text))
			if err := cmp.Or(p.err, r.add(t, p, float64(size)/float64(max(done, 1)))); err != nil {
				return nil, err
			}
		}
		if first := done <= len(pieces)*pieceBytes; first && !slices.Equal(isText, r.isText) {
			return nil, nil
		}
	}
	if !slices.Equal(isText, r.isText) {
		return nil, nil
	}
	if err := r.checkMarks(); err != nil {
		return nil, err
	}
	return t.With(named(t.Columns)...)
}

// add appends a piece's rows. The whole file should hold about growth times the rows so far.
func (r *textReader) add(t *table.Table, p *piece, growth float64) error {
	for kind, e := range p.examples {
		r.examples[kind] = cmp.Or(r.examples[kind], e)
	}
	rows, room := len(p.lines), 0
	if total := len(t.Lines) + rows; total > cap(t.Lines) {
		room = max(rows, int(float64(total)*max(1.02*growth, 1.1))-len(t.Lines))
		if err := limit.Check(8*float64(len(t.Lines)+room)*float64(len(t.Columns)), "a table of about %d rows", len(t.Lines)+room); err != nil {
			return err
		}
	}
	t.Lines = append(slices.Grow(t.Lines, room), p.lines...)
	numbers, texts := 0, 0
	for _, c := range t.Columns {
		if c.IsText() {
			c.Texts, texts = appendEvery(c.Texts, room, p.texts, texts, rows), texts+1
		} else {
			c.Numbers, numbers = appendEvery(c.Numbers, room, p.numbers, numbers, rows), numbers+1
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

// checkMarks returns an error if the numbers leave the decimal mark in doubt.
func (r *textReader) checkMarks() error {
	const advice = `give decimal="," or decimal="."`
	point, comma, either := r.examples[withPoint], r.examples[withComma], r.examples[eitherComma]
	switch any := cmp.Or(comma, either); {
	case r.Decimal != 0 || any.line == 0:
	case point.line > 0:
		return fmt.Errorf("line %d has %q and line %d has %q, so the decimal mark is unclear; %s", point.line, point.cell, any.line, any.cell, advice)
	case comma.line == 0 && r.separator != ';':
		return fmt.Errorf("in %q on line %d, the comma may be a decimal mark or group thousands; %s", either.cell, either.line, advice)
	}
	return nil
}

// named names the columns that have no name, and leaves out those of them that are empty or that label
// the rows, as R and pandas write.
func named(columns []*table.Column) (kept []*table.Column) {
	header := slices.ContainsFunc(columns, func(c *table.Column) bool { return c.Name != "" })
	for j, c := range columns {
		empty := !c.IsText() && !slices.ContainsFunc(c.Numbers, func(x float64) bool { return !math.IsNaN(x) })
		labels := j == 0 && header && len(columns) > 1 && !slices.ContainsFunc(c.Numbers, func(x float64) bool { return x != math.Trunc(x) })
		if (c.Name == "" || c.Name == "Unnamed: 0") && (empty || labels) {
			continue
		}
		kept = append(kept, c)
		c.Name = cmp.Or(c.Name, fmt.Sprint("x", len(kept)))
	}
	return kept
}
