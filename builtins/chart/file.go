package chart

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"ersatz/builtins/files"
)

// Save writes the chart as PNG, SVG or PDF, by the path's extension.
func (c *Chart) Save(path string) error {
	if _, err := c.Check(); err != nil {
		return err
	}
	width, height := c.size()
	var canvas vg.CanvasWriterTo
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(150))}
	case ".svg":
		canvas = vgsvg.New(width, height)
	case ".pdf":
		canvas = pdf{vgpdf.New(width, height)}
	default:
		return fmt.Errorf("a chart is saved as .png, .svg or .pdf, not as %q", filepath.Base(path))
	}
	markers := []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.CrossGlyph{}, draw.SquareGlyph{}}
	c.draw(draw.New(canvas), medium{text: typeset{text.Plain{Fonts: font.DefaultCache}}, markers: markers})
	return files.WriteAtomically(path, func(w io.Writer) error {
		_, err := canvas.WriteTo(w)
		return err
	})
}

func (c *Chart) size() (width, height vg.Length) {
	if c.Size != nil {
		return vg.Length(c.Size[0]) * vg.Inch, vg.Length(c.Size[1]) * vg.Inch
	}
	columns := c.columns()
	rows := (len(c.Panels) + columns - 1) / columns
	return vg.Length(min(MaxInches, 2.6+3.9*float64(columns))) * vg.Inch, vg.Length(min(MaxInches, 0.8+3.2*float64(rows))) * vg.Inch
}

// typeset writes text exactly as it is given, but for the powers of ten on log axes.
type typeset struct{ text.Plain }

const exponentScale = 0.75

func (t typeset) Box(txt string, f font.Font) (width, height, depth vg.Length) {
	exponent, power := strings.CutPrefix(txt, powerMark)
	if !power {
		return t.Plain.Box(txt, f)
	}
	width, height, depth = t.Plain.Box("10", f)
	more, _, _ := t.Plain.Box(exponent, f)
	return width + exponentScale*more + 1, height, depth
}

func (t typeset) Draw(c vg.Canvas, txt string, style text.Style, at vg.Point) {
	exponent, power := strings.CutPrefix(txt, powerMark)
	if !power {
		// A control character would make an SVG file malformed.
		t.Plain.Draw(c, strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && r != '\n' {
				return ' '
			}
			return r
		}, txt), style, at)
		return
	}
	width, _, _ := t.Box(txt, style.Font)
	at.X += vg.Length(style.XAlign) * width
	style.XAlign = text.XLeft
	t.Plain.Draw(c, "10", style, at)
	base, height, _ := t.Plain.Box("10", style.Font)
	style.Font.Size *= exponentScale
	at.Y += height * (0.45 + vg.Length(style.YAlign)*(1-exponentScale))
	t.Plain.Draw(c, exponent, style, vg.Point{X: at.X + base + 0.5, Y: at.Y})
}
