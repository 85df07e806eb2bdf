package xlsx

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/orisano/gosax"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/work"
)

const (
	// maxToken limits a tag or a cell's text. Excel's longest text is 32,767 characters, of up to 10 bytes each.
	maxToken = 1 << 20
	// mostBlockBytes is what is unpacked ahead. It stays in the cache.
	mostBlockBytes = 1 << 17
)

// tokens are the XML of a part, as it is unpacked. After an error there are no more.
type tokens struct {
	ctx       context.Context
	part      *zip.File
	unpacked  io.ReadCloser
	unpacking sync.WaitGroup
	task      *work.Task
	events    *gosax.Reader
	unread    int // bytes that have been unpacked since the last event
	err       error

	// These are of the last tag, and last until the next.
	name, attributes []byte
	opens            bool
	isEmpty          bool // as <a/> is, which no other tag closes
}

func openTokens(ctx context.Context, part *zip.File) (*tokens, error) {
	unpacked, err := part.Open()
	if err != nil {
		return nil, damage(part, err)
	}
	blockBytes := int(min(part.UncompressedSize64+1, mostBlockBytes))
	reader, writer := io.Pipe()
	t := &tokens{ctx: ctx, part: part, unpacked: reader}
	t.unpacking.Go(func() { // which takes about as long as the rest
		defer unpacked.Close()
		blocks := bufio.NewWriterSize(writer, blockBytes)
		_, err := blocks.ReadFrom(unpacked)
		writer.CloseWithError(cmp.Or(err, blocks.Flush()))
	})
	t.task = work.Start(ctx, "unpacking", int(part.UncompressedSize64))
	t.events = gosax.NewReaderSize(t, 2*blockBytes)
	return t, nil
}

// Read feeds the tokenizer.
func (t *tokens) Read(b []byte) (int, error) {
	if err := t.ctx.Err(); err != nil {
		return 0, err
	}
	if t.unread > maxToken {
		return 0, errLongToken
	}
	n, err := t.unpacked.Read(b)
	t.unread += n
	t.task.Add(n)
	return n, err
}

var errLongToken = fmt.Errorf("a cell or a tag is longer than %s", limit.Size(maxToken))

func (t *tokens) close() {
	t.task.End()
	t.unpacked.Close()
	t.unpacking.Wait()
}

// failure returns the first error, in words for the user.
func (t *tokens) failure() error {
	switch {
	case t.ctx.Err() != nil:
		return t.ctx.Err()
	case errors.Is(t.err, zip.ErrFormat):
		return damage(t.part, errors.New("it unpacks to more than it says"))
	case t.err != nil:
		return damage(t.part, t.err)
	}
	return nil
}

func (t *tokens) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// next moves to the next tag, and returns false if there is none. It appends the text on the way, if asked to.
func (t *tokens) next(text *[]byte) bool {
	for t.err == nil {
		event, err := t.events.Event()
		t.unread = 0
		if err != nil {
			t.fail(err)
			break
		}
		switch kind := event.Type(); {
		case kind == gosax.EventStart || kind == gosax.EventEnd:
			t.name, t.attributes = gosax.Name(event.Bytes)
			if len(t.name) > 2 { // long enough for a prefix
				t.name = t.name[bytes.IndexByte(t.name, ':')+1:]
			}
			t.opens = kind == gosax.EventStart
			t.isEmpty = event.Bytes[len(event.Bytes)-2] == '/'
			return true
		case kind == gosax.EventEOF:
			return false
		case text != nil:
			t.appendText(text, event)
		}
	}
	return false
}

func (t *tokens) appendText(text *[]byte, event gosax.Event) {
	switch event.Type() {
	case gosax.EventText:
		plain, err := gosax.Unescape(event.Bytes)
		t.fail(err)
		*text = append(*text, plain...)
	case gosax.EventCData:
		*text = append(*text, event.Bytes[len("<![CDATA["):len(event.Bytes)-len("]]>")]...)
	}
	if len(*text) > maxToken {
		t.fail(errLongToken)
	}
}

// nextWithin moves to the next tag that opens, and returns false at the one that closes the named element.
func (t *tokens) nextWithin(name string) bool {
	for t.next(nil) {
		if t.opens {
			return true
		}
		if string(t.name) == name {
			return false
		}
	}
	t.fail(io.ErrUnexpectedEOF)
	return false
}

// attribute takes the next attribute of the tag. The key is empty if there is none.
func (t *tokens) attribute() (key, value []byte) {
	a, rest, err := gosax.NextAttribute(t.attributes)
	t.fail(err)
	t.attributes = rest
	if len(a.Value) < len(`""`) {
		return nil, nil
	}
	return a.Key, a.Value[1 : len(a.Value)-1]
}

// content appends the text of the element that has just opened.
func (t *tokens) content(text *[]byte) {
	if !t.isEmpty {
		t.next(text)
	}
}

// richText appends the runs of text in the element that has just opened, less the guides to their pronunciation.
func (t *tokens) richText(name string, text *[]byte) {
	if t.isEmpty {
		return
	}
	for t.nextWithin(name) {
		switch string(t.name) {
		case "t":
			t.content(text)
		case "rPh":
			for more := !t.isEmpty; more; {
				more = t.nextWithin("rPh")
			}
		}
	}
}

// escaped matches a character that XML cannot hold, in the form _x000D_.
var escaped = regexp.MustCompile(`_x[[:xdigit:]]{4}_`)

// cellText returns what a cell's text says, without the blanks around it.
func cellText(stored []byte) string {
	text := string(stored)
	if strings.Contains(text, "_x") {
		text = escaped.ReplaceAllStringFunc(text, func(code string) string {
			r, _ := strconv.ParseUint(code[len("_x"):len(code)-1], 16, 16) // the pattern has checked it
			return string(rune(r))
		})
	}
	return strings.TrimSpace(text)
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// readStrings reads the text that cells share.
func (b *book) readStrings(ctx context.Context) error {
	if b.stringsPart == nil {
		return nil
	}
	t, err := openTokens(ctx, b.stringsPart)
	if err != nil {
		return err
	}
	defer t.close()
	var text []byte
	for t.next(nil) {
		if t.opens && string(t.name) == "si" {
			text = text[:0]
			t.richText("si", &text)
			b.strings = append(b.strings, cellText(text))
		}
	}
	return t.failure()
}
