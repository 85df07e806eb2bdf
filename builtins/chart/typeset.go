package chart

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
	"gonum.org/v1/plot/vg"
)

// printable returns a text as valid UTF-8, with a blank for each control character.
func printable(txt string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsControl(char) {
			return ' '
		}
		return char
	}, txt)
}

// visualOrder returns the characters from left to right. A stretch of a script such as Hebrew is reversed, but for
// the numbers in it.
func visualOrder(txt string) []rune {
	chars := []rune(txt)
	is := func(i int, classes ...bidi.Class) bool {
		properties, _ := bidi.LookupRune(chars[i])
		return slices.Contains(classes, properties.Class())
	}
	for start := 0; start < len(chars); start++ {
		if !is(start, bidi.R, bidi.AL) {
			continue
		}
		end := start
		for i := start; i < len(chars) && !is(i, bidi.L); i++ {
			if is(i, bidi.R, bidi.AL, bidi.NSM, bidi.EN, bidi.AN) {
				end = i + 1
			}
		}
		copy(chars[start:], []rune(bidi.ReverseString(string(chars[start:end])))) // which also mirrors brackets
		for number := start; number < end; number++ {
			past := number
			for past < end && (is(past, bidi.EN, bidi.AN) || past > number && chars[past] == '.') {
				past++
			}
			slices.Reverse(chars[number:past])
			number = past
		}
		start = end - 1
	}
	return chars
}

// A textLine is a line of text that is ready to be drawn.
type textLine struct {
	text     string
	glyphs   []*glyph // from left to right
	alphabet alphabet
	size     vg.Length
	start    vg.Point // on the baseline
	angle    float64
}

func (l textLine) width() (width vg.Length) {
	for _, g := range l.glyphs {
		width += g.advance * l.size
	}
	return width
}

// place returns where on the page a point is, which is given along and above the baseline.
func (l textLine) place(p vg.Point) vg.Point {
	sin, cos := math.Sincos(l.angle)
	along := vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}
	above := vg.Point{X: -along.Y, Y: along.X}
	return l.start.Add(along.Scale(p.X)).Add(above.Scale(p.Y))
}

// outline returns the shape of the line on the page.
func (l textLine) outline() (path vg.Path) {
	var pen vg.Point
	place := func(p vg.Point) vg.Point { return l.place(pen.Add(p.Scale(l.size))) }
	for _, g := range l.glyphs {
		path = appendMoved(path, g.outline, place)
		pen.X += g.advance * l.size
	}
	return path
}

// A block is text that has been set, about the start of its baseline.
type block struct {
	runs            []textLine
	shapes          vg.Path // to be filled
	width           vg.Length
	ascent, descent vg.Length
	overhang        vg.Length // how far the last letter leans past the width
}

// run sets a text in one style. Its ascent and descent are those of its ink.
func (f *fontSet) run(txt string, style alphabet, size vg.Length) block {
	line := textLine{text: printable(txt), alphabet: style, size: size}
	var b block
	for _, char := range visualOrder(line.text) {
		g := f.styled(char, style)
		line.glyphs = append(line.glyphs, g)
		b.ascent = max(b.ascent, g.bounds.Max.Y*size)
		b.descent = max(b.descent, -g.bounds.Min.Y*size)
		b.overhang = max(0, g.bounds.Max.X-g.advance) * size
	}
	if txt != "" {
		b.runs = []textLine{line}
		b.width = line.width()
	}
	return b
}

// place adds another block at an offset, and leaves the width as it is.
func (b *block) place(other block, at vg.Point) {
	for _, run := range other.runs {
		run.start = run.start.Add(at)
		if n := len(b.runs); n > 0 && b.runs[n-1].continuesWith(run) {
			last := &b.runs[n-1]
			last.text += run.text
			last.glyphs = slices.Concat(last.glyphs, run.glyphs)
		} else {
			b.runs = append(b.runs, run)
		}
	}
	b.shapes = appendMoved(b.shapes, other.shapes, at.Add)
	b.ascent = max(b.ascent, other.ascent+at.Y)
	b.descent = max(b.descent, other.descent-at.Y)
}

// continuesWith reports whether another run can be part of this one, which keeps numbers and names whole for those who
// search the file.
func (l textLine) continuesWith(next textLine) bool {
	const rounding = 1e-6
	return l.alphabet == next.alphabet && l.size == next.size && l.start.Y == next.start.Y &&
		l.glyphs[0].face == next.glyphs[0].face && math.Abs(float64(l.start.X+l.width()-next.start.X)) < rounding
}

// append adds another block at the end, with its baseline raised.
func (b *block) append(other block, rise vg.Length) {
	b.place(other, vg.Point{X: b.width, Y: rise})
	b.width += other.width
	b.overhang = other.overhang
}

// rule adds a line through some points.
func (b *block) rule(thickness vg.Length, points ...vg.Point) {
	for i, to := range points[1:] {
		from := points[i]
		along := to.Sub(from).Scale(thickness / 2 / distance(from, to))
		across := vg.Point{X: -along.Y, Y: along.X}
		joint := along.Scale(0.5) // an overlap that closes the corners
		from, to = from.Sub(joint), to.Add(joint)
		b.shapes = appendPolygon(b.shapes, from.Add(across), to.Add(across), to.Sub(across), from.Sub(across))
		b.ascent = max(b.ascent, from.Y+thickness/2, to.Y+thickness/2)
		b.descent = max(b.descent, -from.Y, -to.Y)
	}
}

// A typeset is the lettering of a page.
type typeset struct {
	fonts *fontSet
	page  page
}

// A line of text has at least this ascent and descent, as shares of its size, so that labels line up.
const (
	lineAscent  = 0.88
	lineDescent = 0.22
)

// set returns a label's lines one below the other, about the left end of the first baseline. align is 0 to line them
// up at the left, and 1 at the right.
func (t typeset) set(label string, size, align vg.Length) (out block) {
	passages, _ := readLabel(strings.TrimRight(label, "\n"))
	empty := block{ascent: lineAscent * size, descent: lineDescent * size}
	lines := []block{empty}
	for _, p := range passages {
		if p.formula != nil {
			formula := mathSetter{t.fonts, size}.set(p.formula, size)
			formula.width += formula.overhang
			lines[len(lines)-1].append(formula, 0)
		}
		for i, text := range strings.Split(p.text, "\n") {
			if i > 0 {
				lines = append(lines, empty)
			}
			lines[len(lines)-1].append(t.fonts.run(text, upright, size), 0)
		}
	}
	for _, line := range lines {
		out.width = max(out.width, line.width)
	}
	for i, line := range lines {
		at := vg.Point{X: align * (out.width - line.width)}
		if i > 0 {
			at.Y = -out.descent - line.ascent
		}
		out.place(line, at)
	}
	return out
}

func (t typeset) measure(label string, size vg.Length) vg.Point {
	b := t.set(label, size, 0)
	return vg.Point{X: b.width, Y: b.ascent + b.descent}
}

func (t typeset) write(c caption) {
	t.page.SetColor(c.ink)
	b := t.set(c.label, c.size, c.align.X)
	frame := textLine{start: c.at, angle: c.angle}
	origin := vg.Point{X: -c.align.X * b.width, Y: b.descent - c.align.Y*(b.ascent+b.descent)}
	place := func(p vg.Point) vg.Point { return frame.place(origin.Add(p)) }
	for _, run := range b.runs {
		run.start = place(run.start)
		run.angle = c.angle
		t.page.write(run)
	}
	if b.shapes != nil {
		t.page.Fill(appendMoved(nil, b.shapes, place))
	}
}
