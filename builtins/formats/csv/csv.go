// Package csv reads and writes tables as text, with any separator, in the forms that other programs give them.
// It finds a table among the cells of a spreadsheet by the same rules.
package csv

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/table"
)

const (
	pieceBytes = 1 << 20
	// MaxRecord is the longest row of a text table, in bytes.
	MaxRecord = 16 << 20
	// layoutLines is the fewest lines from which a layout is found, however long they are.
	layoutLines = 8
)

// Decoded returns the text of a file that is in UTF-8, or that has a byte order mark.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(r, 1<<18), unicode.BOMOverride(transform.Nop))
}

// hasByteOrderMark reports whether a file starts with the mark of UTF-8 or UTF-16.
func hasByteOrderMark(file io.ReaderAt) bool {
	var start [3]byte
	_, _ = file.ReadAt(start[:], 0) // a shorter file has none
	return string(start[:]) == byteOrderMark || string(start[:2]) == "\xff\xfe" || string(start[:2]) == "\xfe\xff"
}

// A textReader is the source of a table in text.
type textReader struct {
	*layout
	file    *io.SectionReader
	decoded io.Reader
	pending []byte // read, and in no piece yet
	ended   bool
}

// Read reads a table of delimited text.
func Read(ctx context.Context, file io.ReaderAt, size int64, o Options) (*table.Table, error) {
	r, t, err := readColumns(ctx, &textReader{file: io.NewSectionReader(file, 0, size)}, int(size), o)
	if err != nil {
		return nil, err
	}
	t.Style.ByteOrderMark = hasByteOrderMark(file)
	return r.finish(t)
}

// fill reads until so many bytes are pending.
func (r *textReader) fill(want int) error {
	have := len(r.pending)
	if r.ended || have >= want {
		return nil
	}
	r.pending = slices.Grow(r.pending, want-have)[:want]
	n, err := io.ReadFull(r.decoded, r.pending[have:])
	r.pending = r.pending[:have+n]
	r.ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if r.ended {
		return nil
	}
	return err
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (r *textReader) start(o Options) (*layout, error) {
	size := r.file.Size()
	*r = textReader{file: r.file, decoded: Decoded(io.NewSectionReader(r.file, 0, size))}
	var text string
	for want := int(min(2*size+1, pieceBytes)); !r.ended && want <= 2*MaxRecord; want *= 2 {
		if err := r.fill(want); err != nil {
			return nil, err
		}
		text = view(r.pending)
		if max(strings.Count(text, "\n"), strings.Count(text, "\r")) >= layoutLines {
			break
		}
	}
	if strings.Contains(text, "\x00") || strings.HasPrefix(text, "PK\x03\x04") {
		return nil, errors.New("it is not text; save it as CSV, in UTF-8")
	}
	if !r.ended {
		text = text[:strings.LastIndexAny(text, "\r\n")+1]
		if text == "" {
			return nil, fmt.Errorf("line 1 is longer than %s", limit.Size(MaxRecord))
		}
	}
	var err error
	r.layout, err = findLayout(text, o)
	if err != nil {
		return nil, err
	}
	r.pending = r.pending[r.offset:]
	return r.layout, nil
}

func (r *textReader) cut(p *piece) error {
	for want := pieceBytes; want <= MaxRecord; want *= 2 {
		if err := r.fill(want); err != nil {
			return err
		}
		text := view(r.pending)
		if !r.ended {
			text = r.wholeRecords(text)
		}
		if text != "" || r.ended {
			spare := p.buffer[:0]
			p.buffer = r.pending
			r.pending = append(spare, r.pending[len(text):]...)
			p.text = text
			p.size = len(text)
			p.line = r.line
			r.line += strings.Count(text, string(r.newline))
			return nil
		}
	}
	return fmt.Errorf("line %d is longer than %s, or has a quote that is never closed", r.line, limit.Size(MaxRecord))
}

// wholeRecords returns text without its last record, if that is unfinished.
func (s splitter) wholeRecords(text string) string {
	text = text[:strings.LastIndexByte(text, s.newline)+1]
	if !strings.Contains(text, `"`) {
		return text
	}
	var fields []string
	var closed bool
	for rest := text; rest != ""; {
		before := rest
		fields, rest, closed = s.next(fields[:0], rest)
		if !closed {
			return text[:len(text)-len(before)]
		}
	}
	return text
}

func (r *textReader) isDone() bool { return r.ended && len(r.pending) == 0 }

func (r *textReader) parse(p *piece, rows *reader) {
	quotes := strings.IndexByte(p.text, '"') >= 0
	valid := utf8.ValidString(p.text)
	var fields []string
	var closed bool
	for rest, line := p.text, p.line; rest != "" && p.err == nil; {
		before := rest
		fields, rest, closed = r.next(fields[:0], rest)
		if !closed {
			p.err = fmt.Errorf("line %d has a quote that is never closed; the file may be cut short", line)
			return
		}
		text := before[:len(before)-len(rest)]
		if !valid && len(fields) > 0 && !utf8.ValidString(text) {
			p.remark(line, topic{format: notUTF8})
		}
		if rows.isRow(p, text, fields, line) {
			p.err = rows.addRow(p, fields, line)
		}
		if quotes {
			line += strings.Count(text, string(r.newline))
		} else {
			line++
		}
	}
}
