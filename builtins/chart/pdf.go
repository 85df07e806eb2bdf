package chart

import (
	"strings"
	"unicode"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// A pdf draws text beyond ASCII as outlines, since gonum's canvas would garble it.
type pdf struct{ *vgpdf.Canvas }

func (c pdf) FillString(face font.Face, at vg.Point, text string) {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		c.Canvas.FillString(face, at, text)
		return
	}
	const em = 2048
	point := func(p fixed.Point26_6) vg.Point {
		return vg.Point{X: at.X + vg.Length(p.X)*face.Font.Size/(64*em), Y: at.Y - vg.Length(p.Y)*face.Font.Size/(64*em)}
	}
	for _, r := range text {
		glyph, _ := face.Face.GlyphIndex(nil, r) // a missing one is drawn as a box
		segments, _ := face.Face.LoadGlyph(nil, glyph, fixed.I(em), nil)
		var path vg.Path
		var last vg.Point
		for _, s := range segments {
			switch p := point(s.Args[0]); s.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(p)
				last = p
			case sfnt.SegmentOpLineTo:
				path.Line(p)
				last = p
			default: // TrueType's curves are quadratic, and PDF's cubic
				end := point(s.Args[1])
				path.CubeTo(last.Add(p.Scale(2)).Scale(1.0/3), end.Add(p.Scale(2)).Scale(1.0/3), end)
				last = end
			}
		}
		if path != nil {
			c.Fill(path)
		}
		at.X += face.Width(string(r))
	}
}
