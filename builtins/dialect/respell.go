package dialect

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"go.starlark.net/syntax"
)

// Limits on a source file, far above what people write. They keep the parser's recursion shallow.
const (
	MaxSource     = 16 << 20 // bytes
	MaxNesting    = 200      // brackets
	MaxExpression = 20_000   // tokens between two commas or line ends
)

// The names that stand for a slice and for "..." in respelt text.
const (
	sliceName    = "__slice__"
	ellipsisName = "__ellipsis__"
)

// reservedPrefix lets a reserved word parse as the keyword of an argument.
const reservedPrefix = "__reserved__"

// reservedInputs are the reserved words that people name their inputs with.
var reservedInputs = []string{"load", "lambda", "yield", "class"}

// A spelling is source text in which the additions are swapped for things that Starlark can parse:
// ** and @ become *, and the slices of X[:, 0] become calls.
type spelling struct {
	file       *string
	src        []rune
	lines      []int          // where each line starts
	operators  map[int]string // the true operator at an offset
	insertions []insertion
}

type insertion struct {
	at    int
	text  string
	total int // the length of the insertions up to and including this one
}

// A bracket is an open bracket, and the comma-separated element that is being read inside it.
type bracket struct {
	subscript bool
	lambdas   int // whose colons are still to come
	opened    int
	before    int // the token before the element
	first     int // where its length is counted from
	colons    []int
	slices    [][]int // for each element with colons: the token before it, its colons, and the token after it
	several   bool
}

func respell(file, text string) (*spelling, error) {
	s := &spelling{file: &file, lines: []int{0}, operators: map[int]string{}}
	refusal := func(offset int, format string, limit int) error {
		return syntax.Error{Pos: s.position(offset), Msg: fmt.Sprintf(format, limit)}
	}
	if len(text) > MaxSource {
		return nil, refusal(0, "a script may have at most %d MiB", MaxSource>>20)
	}
	s.src = []rune(text)
	for i, r := range s.src {
		if r == '\n' {
			s.lines = append(s.lines, i+1)
		}
	}
	tokens := lex(s.src)
	stack := []*bracket{{}}
	previous := token{kind: newline}
	for i, t := range tokens {
		top := stack[len(stack)-1]
		switch {
		case len(stack) > MaxNesting:
			return nil, refusal(t.start, "brackets nest more than %d deep", MaxNesting)
		case i-top.first > MaxExpression:
			return nil, refusal(t.start, "an expression may have at most %d tokens", MaxExpression)
		case t.opens():
			subscript := t.text == "[" && previous.endsOperand()
			stack = append(stack, &bracket{subscript: subscript, opened: i, before: i, first: i + 1})
		case t.closes() && len(stack) > 1:
			stack = stack[:len(stack)-1]
			stack[len(stack)-1].first += top.first - top.opened // of a long list, only the last element counts
			top.endElement(i)
			if top.subscript && top.several {
				s.spellSlices(tokens, top.slices)
			}
		case isReservedKeyword(tokens, i, top):
			s.insert(t.start, reservedPrefix)
		case t.text == "lambda":
			top.lambdas++
		case t.text == ":" && top.lambdas > 0:
			top.lambdas--
		case t.text == ":" && top.subscript:
			top.colons = append(top.colons, i)
		case t.text == "," && top.lambdas == 0 || t.kind == newline || t.text == ";":
			top.endElement(i)
			top.several = true
		case t.text == "..." && top.subscript:
			copy(s.src[t.start:], []rune(ellipsisName[:3]))
			s.insert(t.end, ellipsisName[3:])
		case t.kind == punctuation && previous.endsOperand():
			if stand, ok := map[string]string{"**": "* ", "**=": "*= ", "@": "*", "@=": "*="}[t.text]; ok {
				copy(s.src[t.start:], []rune(stand))
				s.operators[t.start] = strings.TrimSuffix(t.text, "=")
			}
		}
		previous = t
	}
	slices.SortStableFunc(s.insertions, func(a, b insertion) int { return a.at - b.at })
	total := 0
	for i := range s.insertions {
		total += len(s.insertions[i].text)
		s.insertions[i].total = total
	}
	return s, nil
}

// isReservedKeyword reports whether token i is a reserved word that starts an argument of a call, as in f(load=5).
func isReservedKeyword(tokens []token, i int, in *bracket) bool {
	if !slices.Contains(reservedInputs, tokens[i].text) || i != in.before+1 || in.opened == 0 || i+2 >= len(tokens) {
		return false
	}
	isCall := tokens[in.opened].text == "(" && (in.opened < 2 || tokens[in.opened-2].text != "def")
	return isCall && tokens[i+1].text == "=" && tokens[i+2].text != "="
}

// endElement ends the current element at token i.
func (b *bracket) endElement(i int) {
	if len(b.colons) > 0 {
		b.slices = append(b.slices, slices.Concat([]int{b.before}, b.colons, []int{i}))
	}
	b.before = i
	b.first = i + 1
	b.colons = nil
}

// spellSlices turns each a:b:c into a call, with None for the parts left out.
func (s *spelling) spellSlices(tokens []token, elements [][]int) {
	for _, marks := range elements {
		s.insert(tokens[marks[0]].end, sliceName+"(")
		for k, mark := range marks[1:] {
			at := tokens[mark].start
			if mark == marks[k]+1 {
				s.insert(at, "None")
			}
			if k < len(marks)-2 {
				s.src[at] = ','
			} else {
				s.insert(at, ")")
			}
		}
	}
}

func (s *spelling) insert(at int, text string) {
	s.insertions = append(s.insertions, insertion{at: at, text: text})
}

// String returns the text to parse.
func (s *spelling) String() string {
	var b strings.Builder
	done := 0
	for _, in := range s.insertions {
		b.WriteString(string(s.src[done:in.at]) + in.text)
		done = in.at
	}
	return b.String() + string(s.src[done:])
}

func (s *spelling) position(offset int) syntax.Position {
	line := sort.SearchInts(s.lines, offset+1)
	return syntax.MakePosition(s.file, int32(line), int32(offset-s.lines[line-1]+1))
}

func (s *spelling) offset(p syntax.Position) int { return s.lines[p.Line-1] + int(p.Col) - 1 }

// restore turns a position in the respelt text into the one that the user sees.
func (s *spelling) restore(p syntax.Position) syntax.Position {
	if len(s.insertions) == 0 || p.Line < 1 || int(p.Line) > len(s.lines) {
		return p
	}
	// inserted returns the length of the insertions before the first that satisfies f.
	inserted := func(f func(in insertion) bool) int {
		if i := sort.Search(len(s.insertions), func(i int) bool { return f(s.insertions[i]) }); i > 0 {
			return s.insertions[i-1].total
		}
		return 0
	}
	start := s.lines[p.Line-1]
	respelt := s.offset(p) + inserted(func(in insertion) bool { return in.at >= start })
	p.Col = int32(respelt - inserted(func(in insertion) bool { return in.at+in.total > respelt }) - start + 1)
	return p
}
