package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// lineWidth is where lines are broken, in bytes. With its indentation and continuation a line stays within Fortran's
// 132 columns.
const lineWidth = 104

// A page is some lines of code.
type page struct {
	strings.Builder
	language *language
	depth    int
}

// raw adds lines as they are, but for the page's indentation.
func (p *page) raw(format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		if line != "" {
			p.WriteString(strings.Repeat(p.language.indent, p.depth))
		}
		p.WriteString(line + "\n")
	}
}

// statement adds one, on as many lines as it needs.
func (p *page) statement(format string, args ...any) {
	p.raw("%s", strings.Join(wrap(fmt.Sprintf(format, args...)), p.language.continuation+"\n    "))
}

// nested adds the lines that body writes, further in.
func (p *page) nested(body func()) {
	p.depth++
	body()
	p.depth--
}

// rows adds items with a separator between them, and ends each line but the last with a suffix.
func (p *page) rows(items []string, separator, suffix string) {
	p.raw("%s", strings.Join(fill(items, separator), suffix+"\n"))
}

// comment adds any text as a comment. Lines that it is broken into keep its indentation.
func (p *page) comment(text string) {
	const deepest = 8
	words := strings.TrimLeft(text, " ")
	margin := " " + text[:min(len(text)-len(words), deepest)]
	for k, line := range wrap(inert(words)) {
		if k == 1 && margin != " " {
			margin += "  "
		}
		p.raw("%s", strings.TrimRight(p.language.comment+margin+line, " "))
	}
}

// fill joins items into lines.
func fill(items []string, separator string) (lines []string) {
	for len(items) > 0 {
		count, width := 1, len(items[0])
		for count < len(items) && width+len(separator)+len(items[count]) <= lineWidth {
			width += len(separator) + len(items[count])
			count++
		}
		lines = append(lines, strings.Join(items[:count], separator))
		items = items[count:]
	}
	return lines
}

// wrap breaks text at blanks, and inside words that are longer than a line.
func wrap(text string) []string {
	var words []string
	for word := range strings.SplitSeq(text, " ") {
		for len(word) > lineWidth {
			cut := lineWidth
			for !utf8.RuneStart(word[cut]) {
				cut--
			}
			words = append(words, word[:cut])
			word = word[cut:]
		}
		words = append(words, word)
	}
	return fill(words, " ")
}

// activePairs mean something even inside a comment: to C and its preprocessor, which also reads Fortran, as the start
// of a trigraph, or to HTML around a script.
var activePairs = []string{"*/", "/*", "??", "</", "<!"}

// inert returns text that cannot end or prolong a line's comment, nor change how other lines look. It shows what could
// as <U+000A>. Directives and block comments need no care, for a blank follows each comment's mark.
func inert(text string) string {
	var safe strings.Builder
	var last rune
	for _, r := range text {
		if !unicode.IsPrint(r) || r == '\\' || slices.Contains(activePairs, string([]rune{last, r})) {
			fmt.Fprintf(&safe, "<U+%04X>", r)
			last = '>'
			continue
		}
		safe.WriteRune(r)
		last = r
	}
	return safe.String()
}
