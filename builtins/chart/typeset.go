package chart

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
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
	text   string
	glyphs []*glyph // from left to right
	size   vg.Length
	start  vg.Point // on the baseline
	angle  float64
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
		for _, part := range g.outline {
			moved := vg.PathComp{Type: part.Type, Pos: place(part.Pos)}
			for _, control := range part.Control {
				moved.Control = append(moved.Control, place(control))
			}
			path = append(path, moved)
		}
		pen.X += g.advance * l.size
	}
	return path
}

// typeset writes text exactly as it is given, but for the powers of ten on log axes.
type typeset struct {
	text.Plain // for the heights of lines
	fonts      *fontSet
	page       page
}

// An exponent is this much smaller than its base, and raised by this much of the base's size.
const (
	exponentScale = 0.75
	exponentRise  = 0.38
)

// set returns a line of text in pieces, each starting along and above the baseline, and their whole width.
func (t typeset) set(txt string, size vg.Length) (pieces []textLine, width vg.Length) {
	add := func(txt string, size, rise vg.Length) {
		piece := textLine{text: printable(txt), size: size, start: vg.Point{X: width, Y: rise}}
		for _, char := range visualOrder(piece.text) {
			piece.glyphs = append(piece.glyphs, t.fonts.glyph(char))
		}
		pieces = append(pieces, piece)
		width += piece.width()
	}
	if exponent, isPower := strings.CutPrefix(txt, powerMark); isPower {
		add("10", size, 0)
		add(exponent, exponentScale*size, exponentRise*size)
	} else {
		add(txt, size, 0)
	}
	return pieces, width
}

// Box implements text.Handler.
func (t typeset) Box(txt string, f font.Font) (width, height, depth vg.Length) {
	_, width = t.set(txt, f.Size)
	extents := t.Extents(f)
	return width, extents.Ascent, extents.Descent
}

// Draw implements text.Handler.
func (t typeset) Draw(_ vg.Canvas, txt string, style text.Style, at vg.Point) {
	t.page.SetColor(style.Color)
	lines := t.Lines(txt)
	frame := textLine{start: at, angle: style.Rotation}
	bottom := style.Height(txt)*vg.Length(style.YAlign) - t.Extents(style.Font).Ascent
	for i, line := range lines {
		pieces, width := t.set(line, style.Font.Size)
		start := vg.Point{X: vg.Length(style.XAlign) * width, Y: bottom + vg.Length(len(lines)-i)*style.Font.Size}
		for _, piece := range pieces {
			piece.start = frame.place(start.Add(piece.start))
			piece.angle = style.Rotation
			if piece.text != "" {
				t.page.write(piece)
			}
		}
	}
}
