package csv

import (
	"fmt"
	"strconv"
	"strings"
)

// What a reader tells of some lines. The first verb takes the lines, and any others a cell and its column.
const (
	repeatedHeader = "the header is repeated on %v, and passed over there"
	summaryRow     = "the totals or statistics on %v are set aside"
	textLine       = "the text on %v is set aside, as it is no row"
	commentedRow   = "what looks like a row on %v is set aside, as it is marked as a comment"
	markedRow      = "what could be a comment on %v is read as a row; a blank after its mark would make it a comment"
	notUTF8        = "the text on %v is not UTF-8 (Latin-1, perhaps); its bytes are kept as they are"
	notANumber     = "on %v, %.40q in column %q is not a number, and is read as missing"
	makesText      = "on %v, %.40q is not a number, so column %q is read as text"
	moreNonNumbers = "on %v, other cells are not numbers either, and are read as missing"
	storedAsText   = "on %v, numbers that are stored as text are read as numbers"
	keptAsText     = "on %v, %.40q is stored as text, so column %q is read as text; decimal= reads numbers from text"
)

const (
	listedLines  = 20 // in a note
	listedTopics = 20 // before cells that are not numbers share one note
)

// A lineList is the first few of some lines, and their count.
type lineList struct {
	first []string
	count int
}

func (l *lineList) add(line int) {
	if l.count < listedLines {
		l.first = append(l.first, strconv.Itoa(line))
	}
	l.count++
}

func (l lineList) String() string {
	list := strings.Join(l.first, ", ")
	switch {
	case l.count == 1:
		return "line " + list
	case l.count > len(l.first):
		return fmt.Sprintf("lines %s and %d more", list, l.count-len(l.first))
	}
	return "lines " + list
}

// A topic is what one note is about.
type topic struct {
	format string
	column int
	cell   string
}

// A remark puts a line under a topic.
type remark struct {
	topic
	line int
}

// A notebook gathers remarks into notes.
type notebook struct {
	topics []topic
	lines  map[topic]*lineList
}

func (b *notebook) add(r remark) {
	if b.lines[r.topic] == nil && r.format == notANumber && len(b.topics) >= listedTopics {
		r.topic = topic{format: moreNonNumbers}
	}
	if b.lines == nil {
		b.lines = map[topic]*lineList{}
	}
	if b.lines[r.topic] == nil {
		b.topics = append(b.topics, r.topic)
		b.lines[r.topic] = &lineList{}
	}
	b.lines[r.topic].add(r.line)
}

// notes returns a sentence for each topic, given the names of the file's columns.
func (b *notebook) notes(names []string) (notes []string) {
	for _, t := range b.topics {
		args := []any{*b.lines[t]}
		if t.cell != "" {
			args = append(args, t.cell, names[t.column])
		}
		notes = append(notes, fmt.Sprintf(t.format, args...))
	}
	return notes
}
