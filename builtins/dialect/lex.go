package dialect

import (
	"slices"
	"strings"
	"unicode"

	"go.starlark.net/syntax"
)

// A token is a span of source. The lexer knows only as much as the additions need, and leaves every
// complaint about malformed text to Starlark's own scanner.
type token struct {
	kind       kind
	start, end int // in runes
	text       string
}

type kind int

const (
	operand kind = iota // a name, a number or a string
	keyword
	punctuation
	newline
	openString // a triple-quoted string that the source does not close
)

var keywords = []string{
	"and", "break", "continue", "def", "elif", "else", "for", "if",
	"in", "lambda", "load", "not", "or", "pass", "return", "while",
}

func (t token) opens() bool  { return t.kind == punctuation && strings.Contains("([{", t.text) }
func (t token) closes() bool { return t.kind == punctuation && strings.Contains(")]}", t.text) }

// endsOperand reports whether an operator after the token would be a binary one.
func (t token) endsOperand() bool { return t.kind == operand || t.closes() }

func isWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// lex returns the tokens of src. Newlines inside brackets, comments and white space make none.
func lex(src []rune) []token {
	var tokens []token
	has := func(i int, text string) bool {
		return i+len(text) <= len(src) && string(src[i:i+len(text)]) == text
	}
	for i, depth := 0, 0; i < len(src); {
		t := token{kind: punctuation, start: i, end: i + 1}
		r := src[i]
		switch {
		case r == '#':
			for i < len(src) && src[i] != '\n' {
				i++
			}
			continue
		case has(i, "\\\n"):
			i += 2
			continue
		case r == '\n' && depth == 0:
			t.kind = newline
		case unicode.IsSpace(r):
			i++
			continue
		case r == '"' || r == '\'':
			quote := string(r)
			if has(i, quote+quote+quote) {
				quote += quote + quote
			}
			multiline := len(quote) == 3
			t.end = i + len(quote)
			for ; t.end < len(src) && !has(t.end, quote) && (multiline || src[t.end] != '\n'); t.end++ {
				if src[t.end] == '\\' {
					t.end++
				}
			}
			t.kind = operand
			if has(t.end, quote) {
				t.end += len(quote)
			} else {
				t.end = min(t.end, len(src))
				if multiline {
					t.kind = openString
				}
			}
		case isWord(r):
			for t.end < len(src) && (isWord(src[t.end]) || src[t.end] == '.' && unicode.IsDigit(r)) {
				t.end++
			}
			t.kind = operand
			if slices.Contains(keywords, string(src[i:t.end])) {
				t.kind = keyword
			}
		case has(i, "**=") || has(i, "..."):
			t.end += 2
		case has(i, "**") || has(i, "@="):
			t.end++
		}
		t.text = string(src[t.start:t.end])
		if t.opens() {
			depth++
		} else if t.closes() {
			depth = max(0, depth-1)
		}
		tokens = append(tokens, t)
		i = t.end
	}
	return tokens
}

// An Input says how typed text stands.
type Input int

// The states of typed text.
const (
	Complete  Input = iota
	OpenBlock       // it could end here, but a block may go on
	OpenLine        // it is inside brackets or a string, or after a backslash
)

// Classify tells a prompt whether to ask for another line.
func Classify(text string) Input {
	src := []rune(text)
	state := Complete
	depth := 0
	tokens := lex(src)
	for i, t := range tokens {
		switch {
		case t.kind == openString:
			return OpenLine
		case t.opens():
			depth++
		case t.closes():
			depth--
		case t.text == ":" && depth == 0 && (i == len(tokens)-1 || tokens[i+1].kind == newline):
			state = OpenBlock
		}
	}
	if n := len(tokens); depth > 0 || n > 0 && tokens[n-1].text == "\\" && tokens[n-1].end == len(src) {
		return OpenLine
	}
	return state
}

// tokensFrom returns the source as runes, and its tokens from the one at a position on.
func tokensFrom(source string, at syntax.Position) ([]rune, []token) {
	lines := strings.SplitAfterN(source, "\n", int(at.Line))
	src := []rune(lines[len(lines)-1])
	src = src[min(len(src), int(at.Col)-1):]
	return src, lex(src)
}

// Arguments returns the text of each argument of the call whose parenthesis opens at a position.
func Arguments(source string, open syntax.Position) []string {
	src, tokens := tokensFrom(source, open)
	var arguments []string
	depth := 0
	first := 1
	lambdas := 0
	for i, t := range tokens {
		switch {
		case t.opens():
			depth++
		case t.closes():
			depth--
		case depth == 1 && t.text == "lambda":
			lambdas++
		case depth == 1 && t.text == ":":
			lambdas--
		}
		if depth == 0 || depth == 1 && lambdas == 0 && t.text == "," {
			if first < i {
				arguments = append(arguments, string(src[tokens[first].start:tokens[i-1].end]))
			}
			first = i + 1
			if depth == 0 {
				break
			}
		}
	}
	return arguments
}

// Unfinished returns the byte offsets of the innermost bracket and of the quote that a line leaves open,
// or -1 for either.
func Unfinished(line string) (bracket, quote int) {
	src := []rune(line)
	open := []int{-1}
	quote = -1
	for _, t := range lex(src) {
		switch at, text := len(string(src[:t.start])), string(src[t.start:t.end]); {
		case t.opens():
			open = append(open, at)
		case t.closes() && len(open) > 1:
			open = open[:len(open)-1]
		case t.end == len(src) && (t.kind == openString || strings.Count(text, `"`)+strings.Count(text, "'") == 1):
			quote = at + strings.IndexAny(text, `"'`)
		}
	}
	return open[len(open)-1], quote
}
