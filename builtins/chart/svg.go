package chart

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"image"
	"io"
	"math"
	"slices"
	"unicode"

	"gonum.org/v1/plot/vg"
)

// An svg is a page whose text is left to the viewer's fonts. Its y runs downwards. Writing to its buffer cannot fail.
type svg struct {
	brush
	height vg.Length
	out    bytes.Buffer
}

func newSVG(size vg.Point) *svg {
	s := &svg{height: size.Y}
	fmt.Fprintf(&s.out, `<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"
 width="%.6[1]gpt" height="%.6[2]gpt" viewBox="0 0 %.6[1]g %.6[2]g" stroke-linejoin="round"
 text-rendering="geometricPrecision" font-family="Liberation Sans, Arial, Helvetica, DejaVu Sans, sans-serif">
`, size.X, size.Y)
	return s
}

// paint returns the attributes that fill or stroke in the current colour.
func (s *svg) paint(how string) string {
	attributes := fmt.Sprintf(`%s="#%02x%02x%02x"`, how, s.ink.R, s.ink.G, s.ink.B)
	if s.ink.A < 255 {
		attributes += fmt.Sprintf(` %s-opacity="%.3f"`, how, float64(s.ink.A)/255)
	}
	return attributes
}

func (s *svg) path(path vg.Path, attributes string) {
	commands := [...]byte{vg.MoveComp: 'M', vg.LineComp: 'L', vg.CurveComp: 'C', vg.CloseComp: 'Z'}
	var data []byte
	eachPart(path, func(kind int, points []vg.Point) {
		data = append(data, commands[kind])
		for _, p := range points {
			data = appendLengths(data, p.X, s.height-p.Y)
		}
	})
	fmt.Fprintf(&s.out, "<path d=\"%s\" %s/>\n", data, attributes)
}

func (s *svg) Fill(path vg.Path) { s.path(path, s.paint("fill")) }

func (s *svg) Stroke(path vg.Path) {
	attributes := fmt.Sprintf(`fill="none" %s stroke-width="%.3g"`, s.paint("stroke"), s.width)
	if len(s.dashes) > 0 {
		attributes += fmt.Sprintf(` stroke-dasharray="%s"`, bytes.TrimSpace(appendLengths(nil, s.dashes...)))
	}
	s.path(path, attributes)
}

func (s *svg) DrawImage(area vg.Rectangle, img image.Image) {
	fmt.Fprintf(&s.out, `<image x="%.2f" y="%.2f" width="%.2f" height="%.2f" preserveAspectRatio="none"`,
		area.Min.X, s.height-area.Max.Y, area.Size().X, area.Size().Y)
	s.out.WriteString(` xlink:href="data:image/png;base64,`)
	encoder := base64.NewEncoder(base64.StdEncoding, &s.out)
	_ = encodePNG(encoder, img)
	_ = encoder.Close()
	s.out.WriteString("\"/>\n")
}

func (s *svg) write(line textLine) {
	style := map[alphabet]string{italic: ` font-style="italic"`, bold: ` font-weight="bold"`}[line.alphabet]
	// A viewer with other fonts must keep to our widths, or the parts of a formula would collide. We do not know the
	// width of letters that we lack, or that the viewer will join.
	isUnknown := func(g *glyph) bool { return g.face == nil || unicode.In(g.char, unicode.Arabic, unicode.Nko) }
	if !slices.ContainsFunc(line.glyphs, isUnknown) {
		style += fmt.Sprintf(` textLength="%.2f" lengthAdjust="spacingAndGlyphs"`, line.width())
	}
	style += ` xml:space="preserve"` // browsers do not inherit it
	fmt.Fprintf(&s.out, `<text transform="translate(%.2f %.2f) rotate(%.4g)" font-size="%.3g" %s%s>`,
		line.start.X, s.height-line.start.Y, 0-line.angle*180/math.Pi, line.size, s.paint("fill"), style)
	_ = xml.EscapeText(&s.out, []byte(line.text))
	s.out.WriteString("</text>\n")
}

func (s *svg) encode(w io.Writer) error {
	s.out.WriteString("</svg>\n")
	_, err := s.out.WriteTo(w)
	return err
}
