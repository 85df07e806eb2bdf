package chart

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/vg"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/store/atomicfile"
)

// usualDPI is the pixels in an inch of a PNG file, unless the chart says otherwise.
const usualDPI = 150

// Save writes the chart as PNG, SVG or PDF, by the path's extension. It returns the characters that are drawn as
// boxes, because neither the built-in fonts nor the system's have them.
func (c *Chart) Save(ctx context.Context, path string) (boxed []rune, err error) {
	if _, err := c.Check(); err != nil {
		return nil, err
	}
	target, err := newPage(ctx, path, c.size(), cmp.Or(c.DPI, usualDPI)/vg.Inch.Points())
	if err != nil {
		return nil, err
	}
	fonts := newFontSet(builtInFonts())
	if _, leftToViewer := target.(*svg); !leftToViewer {
		boxed = fonts.cover(ctx, c.texts(), systemFontFolders())
	}
	_, isRaster := target.(*raster)
	m := medium{lettering: typeset{fonts, target}, canvas: target, em: c.fontSize(), vector: !isRaster}
	c.draw(ctx, m, c.size())
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return boxed, atomicfile.Write(path, func(w io.Writer) error { return target.encode(stoppable{ctx, w}) })
}

func newPage(ctx context.Context, path string, size vg.Point, pngScale float64) (page, error) {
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

func (c *Chart) size() vg.Point {
	rows, columns := c.grid()
	width := 2.6 + 3.9*float64(columns)
	height := 0.8 + 3.2*float64(rows)
	if c.Size != nil {
		// A panel is then about three quarters as high as it is wide, with a margin for the text around all.
		const aspect, margin = 0.68, 0.4
		width = c.Size[0]
		height = cmp.Or(c.Size[1], max(1, margin+aspect*width*float64(rows)/float64(columns)))
	}
	return vg.Point{X: vg.Length(min(width, MaxInches)), Y: vg.Length(min(height, MaxInches))}.Scale(vg.Inch)
}

// fontSize returns the size of tick labels and legends. Panels that are narrow enough for a column of a journal get
// the size of its captions.
func (c *Chart) fontSize() vg.Length {
	const usual, journal, narrowPanel = 10, 8, 3.75 * vg.Inch
	_, columns := c.grid()
	switch {
	case c.FontSize > 0:
		return vg.Length(c.FontSize)
	case c.size().X/vg.Length(columns) <= narrowPanel:
		return journal
	}
	return usual
}
