package simulator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ersatz/builtins/lazy"
)

// A template is a text with placeholders. All else in it is bytes, of whatever encoding.
type template struct {
	path   string
	places []place
	end    string // the text after the last placeholder
}

// A place is a placeholder, and the text since the one before.
type place struct {
	before string
	line   int
	name   string
	column int // of the input
	field  field
}

// literalBraces is how a template writes two opening braces before a word.
const literalBraces = `"{{"`

var (
	// placeholder also matches one that lacks its last brace.
	placeholder = lazy.Regexp(`\{\{ *("\{\{"|[^{}\r\n]+?) *\}(\}?)`)
	// nameLike tells a misspelt placeholder from a deck's own nested lists, such as {{1, 2}}.
	nameLike = lazy.Regexp(`^[\pL_\x{FFFD}][\pL\pN_\x{FFFD} .()/-]*(:.*)?$`)
)

// parseTemplate finds the placeholders in a file's text: {{name}} or {{name:format}}, or without names {{0}}.
func parseTemplate(path, text string, names []string) (*template, error) {
	t := &template{path: path}
	var before strings.Builder
	done, counted, line := 0, 0, 1
	for _, at := range placeholder().FindAllStringSubmatchIndex(text, -1) {
		line += strings.Count(text[counted:at[0]], "\n")
		counted = at[0]
		body := text[at[2]:at[3]]
		closed := at[5] > at[4]
		name, format := splitPlaceholder(body, names)
		column := columnOf(name, names)
		switch {
		case column >= 0 && !closed && names != nil:
			return nil, fmt.Errorf("%s, line %d: {{%s} lacks a closing brace", path, line, body)
		case !closed:
		case body == literalBraces:
			before.WriteString(text[done:at[0]] + "{{")
			done = at[1]
		case column >= 0:
			f, err := parseField(format)
			if err != nil {
				return nil, fmt.Errorf("%s, line %d: %w", path, line, err)
			}
			t.places = append(t.places, place{before.String() + text[done:at[0]], line, name, column, f})
			before.Reset()
			done = at[1]
		case nameLike().MatchString(body):
			return nil, fmt.Errorf(`%s, line %d: {{%.60s}} names no input: %s. Write {{"{{"}} for two plain braces`,
				path, line, body, knownNames(names))
		}
	}
	t.end = before.String() + text[done:]
	return t, nil
}

// splitPlaceholder parts a name, which may have colons of its own, from its format.
func splitPlaceholder(body string, names []string) (name, format string) {
	colon := strings.LastIndexByte(body, ':')
	if colon < 0 || slices.Contains(names, body) {
		return body, ""
	}
	return strings.TrimSpace(body[:colon]), strings.TrimSpace(body[colon+1:])
}

// columnOf returns the input that a placeholder names, or a negative number.
func columnOf(name string, names []string) int {
	if column, err := strconv.Atoi(name); err == nil && names == nil {
		return column
	}
	return slices.Index(names, name)
}

// fill passes on the pieces of the text at a point. A value is never searched for placeholders itself.
func (t *template) fill(s Spec, coordinates []string, write func(piece string)) error {
	for _, p := range t.places {
		if p.column >= len(coordinates) {
			return fmt.Errorf("%s, line %d: there is {{%s}}, but the points' columns are numbered 0 to %d",
				t.path, p.line, p.name, len(coordinates)-1)
		}
		text, err := p.field.write(coordinates[p.column], s.kind(p.column))
		if err != nil {
			return fmt.Errorf("%s, line %d: {{%s}}: %w", t.path, p.line, p.name, err)
		}
		write(p.before)
		write(text)
	}
	write(t.end)
	return nil
}
