package chart

import (
	"fmt"
	"strings"
	"unicode"
)

// Limits on a formula, far above what fits on a chart.
const (
	maxFormulaDepth  = 32
	maxFormulaLength = 2000
)

type nodeKind int

const (
	listNode     nodeKind = iota // items in a row
	fencedNode                   // the same, where the first and the last grow to the height of the rest
	symbolNode                   // text
	spaceNode                    // space
	scriptNode                   // body, with scripts above and below
	fractionNode                 // above over below
	rootNode                     // of body, with the index above
	accentNode                   // body, under the accent that text names
)

// A node is a part of a formula.
type node struct {
	kind               nodeKind
	class              class
	text               string
	alphabet           alphabet
	space              int // in eighteenths of the font's size, as in TeX
	items              []*node
	body, above, below *node
}

// A formulaParser reads TeX's notation. After a mistake it has nothing more to read.
type formulaParser struct {
	rest     []rune
	alphabet alphabet
	depth    int
	err      error
}

func parseFormula(source string) (*node, error) {
	p := &formulaParser{rest: []rune(source), alphabet: mathematical}
	if len(p.rest) > maxFormulaLength {
		return nil, fmt.Errorf("a formula has at most %d characters", maxFormulaLength)
	}
	formula := p.list("")
	return formula, p.err
}

func (p *formulaParser) fail(format string, args ...any) *node {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.rest = nil
	return &node{}
}

// peek returns the next command or character, or "" at the end.
func (p *formulaParser) peek() string {
	for len(p.rest) > 0 && unicode.IsSpace(p.rest[0]) {
		p.rest = p.rest[1:]
	}
	n := min(1, len(p.rest))
	if len(p.rest) > 1 && p.rest[0] == '\\' {
		for n < len(p.rest) && p.rest[n] <= unicode.MaxASCII && unicode.IsLetter(p.rest[n]) {
			n++
		}
		n = max(n, 2)
	}
	return string(p.rest[:n])
}

func (p *formulaParser) next() string {
	token := p.peek()
	p.rest = p.rest[len([]rune(token)):]
	return token
}

// list reads up to the given token, and past it.
func (p *formulaParser) list(end string) *node {
	outer := p.alphabet // which \rm and the like change until the end of the list
	list := &node{}
	for p.peek() != end {
		if p.peek() == "" {
			return p.fail("a %s is missing", end)
		}
		list.items = append(list.items, p.scripted())
	}
	p.next()
	p.alphabet = outer
	return list
}

// scripted reads an atom with its subscript and superscript.
func (p *formulaParser) scripted() *node {
	body := &node{}
	if p.peek() != "^" && p.peek() != "_" {
		body = p.atom()
	}
	n := &node{kind: scriptNode, class: body.class, body: body}
	for p.peek() == "^" || p.peek() == "_" {
		sign := p.next()
		script := &n.above
		if sign == "_" {
			script = &n.below
		}
		if *script != nil {
			return p.fail("a second %s needs braces, as in x%[1]s{a%[1]sb}", sign)
		}
		*script = p.argument(sign)
	}
	if n.above == nil && n.below == nil {
		return body
	}
	return n
}

func (p *formulaParser) argument(of string) *node {
	if token := p.peek(); token == "" || token == "}" || token == "^" || token == "_" {
		return p.fail("%s lacks an argument", of)
	}
	return p.atom()
}

func (p *formulaParser) atom() *node {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxFormulaDepth {
		return p.fail("a formula nests at most %d deep", maxFormulaDepth)
	}
	switch token := p.next(); token {
	case "{":
		return p.list("}")
	case "}", `\right`:
		return p.fail("%s closes nothing", token)
	case `\frac`, `\tfrac`, `\dfrac`:
		return &node{kind: fractionNode, above: p.argument(token), below: p.argument(token)}
	case `\sqrt`:
		root := &node{kind: rootNode}
		if p.peek() == "[" {
			p.next()
			root.above = p.list("]")
		}
		root.body = p.argument(token)
		return root
	case `\hat`, `\widehat`, `\tilde`, `\widetilde`, `\bar`, `\overline`, `\dot`, `\ddot`, `\vec`:
		name := strings.Replace(strings.TrimPrefix(token[1:], "wide"), "overline", "bar", 1)
		return &node{kind: accentNode, text: name, body: p.argument(token)}
	case `\left`:
		left := p.delimiter(opening)
		inner := p.list(`\right`)
		return &node{kind: fencedNode, items: []*node{left, inner, p.delimiter(closing)}}
	case `\text`, `\textrm`, `\mbox`:
		return p.words(token, ordinary)
	case `\operatorname`:
		return p.words(token, operator)
	case `\rm`:
		p.alphabet = upright
		return &node{kind: spaceNode}
	default:
		return p.simple(token)
	}
}

// simple reads a space, a change of alphabet or a symbol.
func (p *formulaParser) simple(token string) *node {
	spaces := map[string]int{`\!`: -3, `\,`: 3, `\:`: 4, `\;`: 5, `\ `: 6, "~": 6, `\quad`: 18, `\qquad`: 36}
	if space, ok := spaces[token]; ok {
		return &node{kind: spaceNode, space: space}
	}
	alphabets := map[string]alphabet{
		`\mathrm`: upright, `\mathsf`: upright, `\mathit`: italic, `\mathbf`: bold, `\boldsymbol`: bold, `\bm`: bold,
		`\mathcal`: calligraphic, `\mathbb`: blackboard,
	}
	if inner, ok := alphabets[token]; ok {
		outer := p.alphabet
		p.alphabet = inner
		defer func() { p.alphabet = outer }()
		return p.argument(token)
	}
	s, known := symbols()[token]
	if !known {
		s.text = printable(token)
	}
	switch {
	case token == `\` || !known && token[0] == '\\':
		return p.fail("%s is not a known command", token)
	case s.class != ordinary:
		return &node{kind: symbolNode, class: s.class, text: s.text}
	}
	char, style := p.alphabet.letter([]rune(s.text)[0])
	return &node{kind: symbolNode, text: string(char), alphabet: style}
}

func (p *formulaParser) delimiter(side class) *node {
	token := p.next()
	if token == "." {
		return &node{kind: symbolNode, class: side}
	}
	s := symbols()[token]
	if s.class != opening && s.class != closing && s.text != "|" && s.text != "‖" {
		return p.fail(`\left and \right need a bracket, a bar or a dot`)
	}
	return &node{kind: symbolNode, class: side, text: s.text}
}

// words reads an argument as upright text, with its blanks.
func (p *formulaParser) words(command string, role class) *node {
	opened := p.next() == "{"
	text, rest, closed := strings.Cut(string(p.rest), "}")
	if !opened || !closed {
		return p.fail("%s needs its text in braces", command)
	}
	p.rest = []rune(rest)
	unescape := strings.NewReplacer(`\$`, "$", `\%`, "%", `\_`, "_", `\ `, " ")
	return &node{kind: symbolNode, class: role, text: printable(unescape.Replace(text))}
}
