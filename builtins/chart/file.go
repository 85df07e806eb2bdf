package chart

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/store/atomicfile"
)

// pngScale is the pixels in a point, at 150 to the inch.
const pngScale = 150.0 / 72

var fileMarkers = []draw.GlyphDrawer{
	draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.CrossGlyph{}, draw.SquareGlyph{},
}

// Save writes the chart as PNG, SVG or PDF, by the path's extension. It returns the characters that are drawn as
// boxes, because neither the built-in fonts nor the system's have them.
func (c *Chart) Save(ctx context.Context, path string) (boxed []rune, err error) {
	if _, err := c.Check(); err != nil {
		return nil, err
	}
	target, err := newPage(ctx, path, c.size())
	if err != nil {
		return nil, err
	}
	fonts := newFontSet(builtInFonts())
	if _, leftToViewer := target.(*svg); !leftToViewer {
		boxed = fonts.cover(ctx, c.texts(), systemFontFolders())
	}
	c.drawPage(ctx, target, fonts)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return boxed, atomicfile.Write(path, func(w io.Writer) error { return target.encode(stoppable{ctx, w}) })
}

func newPage(ctx context.Context, path string, size vg.Point) (page, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
		const pixelBytes = 9 // its colour, its coverage by a line, and the sum for filling a shape
		pixels := size.X.Points() * size.Y.Points() * pngScale * pngScale
		if err := limit.Check(pixelBytes*pixels, "a PNG of this size"); err != nil {
			return nil, err
		}
		r := newRaster(ctx, vg.Rectangle{Max: size}, pngScale)
		for i := range r.pixels.Pix {
			r.pixels.Pix[i] = 255 // white
		}
		return r, nil
	case ".svg":
		return newSVG(size), nil
	case ".pdf":
		return newPDF(size), nil
	}
	return nil, fmt.Errorf("a chart is saved as .png, .svg or .pdf, not as %q", filepath.Base(path))
}

func (c *Chart) drawPage(ctx context.Context, target page, fonts *fontSet) {
	_, isRaster := target.(*raster)
	m := medium{
		text:    typeset{text.Plain{Fonts: font.DefaultCache}, fonts, target},
		markers: fileMarkers,
		vector:  !isRaster,
	}
	c.draw(ctx, draw.Canvas{Canvas: target, Rectangle: vg.Rectangle{Max: c.size()}}, m)
}

// A stoppable is a writer that fails once its context is done.
type stoppable struct {
	ctx context.Context
	io.Writer
}

func (s stoppable) Write(b []byte) (int, error) {
	if s.ctx.Err() != nil {
		return 0, context.Cause(s.ctx)
	}
	return s.Writer.Write(b)
}

// texts returns all the user's text in the chart.
func (c *Chart) texts() []string {
	texts := []string{c.Title}
	for _, p := range c.Panels {
		texts = append(texts, p.Title, p.X.Label, p.Y.Label)
		texts = append(texts, p.X.Categories...)
		texts = append(texts, p.Y.Categories...)
		if p.Heat != nil {
			texts = append(texts, p.Heat.Scale.Label)
		}
		for _, s := range p.Series {
			texts = append(texts, s.Label)
		}
	}
	return texts
}

func (c *Chart) size() vg.Point {
	inches := c.Size
	if inches == nil {
		columns := c.columns()
		rows := (len(c.Panels) + columns - 1) / columns
		inches = []float64{min(MaxInches, 2.6+3.9*float64(columns)), min(MaxInches, 0.8+3.2*float64(rows))}
	}
	return vg.Point{X: vg.Length(inches[0]) * vg.Inch, Y: vg.Length(inches[1]) * vg.Inch}
}
