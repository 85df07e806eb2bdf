package chart

import (
	"bytes"
	"fmt"
	"image"
	"io"
	"math"
	"slices"
	"unicode/utf16"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/vg"
)

// A pdf is a page that embeds the glyphs it uses. The library keeps the fonts and the images, and measures y
// downwards; paths are written as PDF's own operators.
type pdf struct {
	brush
	document *fpdf.Fpdf
	height   vg.Length
	embedded map[*typeface]bool
	opacity  uint8
	images   int
}

func newPDF(size vg.Point) *pdf {
	paper := fpdf.SizeType{Wd: size.X.Points(), Ht: size.Y.Points()}
	document := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: paper})
	document.SetCatalogSort(true)
	document.AddPage()
	document.SetLineJoinStyle("round")
	return &pdf{document: document, height: size.Y, embedded: map[*typeface]bool{}, opacity: 255}
}

func (p *pdf) setOpacity(opacity uint8) {
	if opacity != p.opacity {
		p.opacity = opacity
		p.document.SetAlpha(float64(opacity)/255, "Normal")
	}
}

// useInk sets the colour with the operator "rg" for filling, or "RG" for stroking.
func (p *pdf) useInk(operator string) {
	p.setOpacity(p.ink.A)
	r, g, b := float64(p.ink.R)/255, float64(p.ink.G)/255, float64(p.ink.B)/255
	p.document.RawWriteStr(fmt.Sprintf("%.3f %.3f %.3f %s", r, g, b, operator))
}

func (p *pdf) path(path vg.Path, painting string) {
	operators := [...]string{vg.MoveComp: "m\n", vg.LineComp: "l\n", vg.CurveComp: "c\n", vg.CloseComp: "h\n"}
	var out []byte
	eachPart(path, func(kind int, points []vg.Point) {
		for _, point := range points {
			out = appendLengths(out, point.X, point.Y)
		}
		out = append(out, operators[kind]...)
	})
	if len(out) > 0 {
		p.document.RawWriteStr(string(out) + painting)
	}
}

func (p *pdf) Fill(path vg.Path) {
	p.useInk("rg")
	p.path(path, "f")
}

func (p *pdf) Stroke(path vg.Path) {
	p.useInk("RG")
	p.document.RawWriteStr(fmt.Sprintf("%.3f w [%s] 0 d", p.width, appendLengths(nil, p.dashes...)))
	p.path(path, "S")
}

func (p *pdf) DrawImage(area vg.Rectangle, img image.Image) {
	var file bytes.Buffer
	p.document.SetError(encodePNG(&file, img))
	p.images++
	name := fmt.Sprint(p.images)
	options := fpdf.ImageOptions{ImageType: "png", AllowNegativePosition: true}
	p.document.RegisterImageOptionsReader(name, options, &file)
	p.setOpacity(255)
	left, top := area.Min.X.Points(), (p.height - area.Max.Y).Points()
	size := area.Size()
	p.document.ImageOptions(name, left, top, size.X.Points(), size.Y.Points(), false, options, 0, "")
}

// embeddable returns the font in which a glyph can be written as text, or nil. The library takes only TrueType and
// characters of 16 bits, and a system's fonts may forbid embedding.
func embeddable(g *glyph) *typeface {
	if g.face == nil || g.face.file == nil || g.char > math.MaxUint16 {
		return nil
	}
	return g.face
}

// write draws a line in runs that each have one font.
func (p *pdf) write(line textLine) {
	p.useInk("rg")
	for len(line.glyphs) > 0 {
		face := embeddable(line.glyphs[0])
		var chars []rune
		for _, g := range line.glyphs {
			if embeddable(g) != face {
				break
			}
			chars = append(chars, g.char)
		}
		run := line
		run.text = string(chars)
		run.glyphs = line.glyphs[:len(chars)]
		if face != nil {
			p.show(run, face, "")
		} else {
			p.showOutlines(run)
		}
		line.start = line.place(vg.Point{X: run.width()})
		line.glyphs = line.glyphs[len(chars):]
	}
}

// show writes a run as text, after the given operators.
func (p *pdf) show(run textLine, face *typeface, operators string) {
	if !p.embedded[face] {
		p.embedded[face] = true
		p.document.AddUTF8FontFromBytes(face.name, "", slices.Clone(face.file)) // the library changes them
	}
	p.document.SetFont(face.name, "", run.size.Points())
	sin, cos := math.Sincos(run.angle)
	p.document.RawWriteStr(fmt.Sprintf("q %.4f %.4f %.4f %.4f %.2f %.2f cm %s",
		cos, sin, -sin, cos, run.start.X, run.start.Y, operators))
	p.document.Text(0, p.height.Points(), run.text)
	p.document.RawWriteStr("Q")
}

// showOutlines draws a run as shapes, over an invisible letter of the same width that stands for its text in
// searching and copying.
func (p *pdf) showOutlines(run textLine) {
	p.path(run.outline(), "f")
	text := "FEFF"
	for _, unit := range utf16.Encode([]rune(run.text)) {
		text += fmt.Sprintf("%04X", unit)
	}
	face := builtInFonts()[0]
	percent := 100 * run.width() / (face.glyph('x').advance * run.size)
	run.text = "x"
	p.document.RawWriteStr("/Span <</ActualText <" + text + ">>> BDC")
	p.show(run, face, fmt.Sprintf("3 Tr %.1f Tz", max(percent, 1)))
	p.document.RawWriteStr("EMC")
}

func (p *pdf) encode(w io.Writer) error { return p.document.Output(w) }
