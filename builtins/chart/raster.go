package chart

import (
	"context"
	"image"
	"io"
	"math"

	imagedraw "golang.org/x/image/draw"
	"golang.org/x/image/vector"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A raster is a page of pixels, at first transparent. What it draws costs time in proportion to the pixels that are
// touched, however often a path crosses itself. Once its context is done, it draws nothing.
type raster struct {
	brush
	ctx    context.Context
	pixels *image.RGBA
	area   vg.Rectangle
	scale  float64 // pixels in a point
	filler vector.Rasterizer
	cover  *coverage
	stamps map[stampKey]*image.Alpha
}

// newRaster returns a raster over an area, which grows to a whole number of pixels.
func newRaster(ctx context.Context, area vg.Rectangle, scale float64) *raster {
	const rounding = 1e-6 // keeps an exact size from gaining a pixel
	width := math.Ceil(area.Size().X.Points()*scale - rounding)
	height := math.Ceil(area.Size().Y.Points()*scale - rounding)
	area.Max = area.Min.Add(vg.Point{X: vg.Length(width / scale), Y: vg.Length(height / scale)})
	pixels := image.NewRGBA(image.Rect(0, 0, int(width), int(height)))
	return &raster{ctx: ctx, pixels: pixels, area: area, scale: scale, stamps: map[stampKey]*image.Alpha{}}
}

// A spot is a place in an image, in pixels from its top left corner.
type spot struct{ x, y float64 }

func (r *raster) spot(p vg.Point) spot {
	return spot{float64(p.X-r.area.Min.X) * r.scale, float64(r.area.Max.Y-p.Y) * r.scale}
}

// eachSegment visits a path as straight segments. It closes each piece if asked to.
func (r *raster) eachSegment(path vg.Path, closed bool, visit func(from, to spot)) {
	const curveSteps = 8 // curves are parts of letters and markers, a few pixels long
	var start, pen vg.Point
	lineTo := func(p vg.Point) {
		if p != pen && r.ctx.Err() == nil {
			visit(r.spot(pen), r.spot(p))
		}
		pen = p
	}
	eachPart(path, func(kind int, points []vg.Point) {
		switch kind {
		case vg.MoveComp:
			if closed {
				lineTo(start)
			}
			start, pen = points[0], points[0]
		case vg.LineComp:
			lineTo(points[0])
		case vg.CloseComp:
			lineTo(start)
		case vg.CurveComp:
			from := pen
			for step := 1; step <= curveSteps; step++ {
				t := vg.Length(step) / curveSteps
				s := 1 - t
				near := from.Scale(s * s * s).Add(points[0].Scale(3 * s * s * t))
				lineTo(near.Add(points[1].Scale(3 * s * t * t)).Add(points[2].Scale(t * t * t)))
			}
		}
	})
	if closed {
		lineTo(start)
	}
}

func (r *raster) Fill(path vg.Path) {
	var box image.Rectangle
	r.eachSegment(path, true, func(_, to spot) {
		x, y := int(math.Floor(to.x)), int(math.Floor(to.y))
		box = box.Union(image.Rect(x, y, x+1, y+1))
	})
	box = box.Intersect(r.pixels.Rect)
	if box.Empty() {
		return
	}
	r.filler.Reset(box.Dx(), box.Dy())
	left, top := float64(box.Min.X), float64(box.Min.Y)
	r.eachSegment(path, true, func(from, to spot) {
		r.filler.MoveTo(float32(from.x-left), float32(from.y-top))
		r.filler.LineTo(float32(to.x-left), float32(to.y-top))
	})
	r.filler.Draw(r.pixels, box, image.NewUniform(r.ink), image.Point{})
}

func (r *raster) Stroke(path vg.Path) {
	if r.cover == nil {
		r.cover = newCoverage(r.pixels.Rect)
	}
	line := stroke{radius: r.width.Points() * r.scale / 2}
	for _, length := range r.dashes {
		line.dashes = append(line.dashes, length.Points()*r.scale)
		line.period += length.Points() * r.scale
	}
	r.eachSegment(path, false, func(from, to spot) { r.cover.add(&line, from, to) })
	r.cover.flush(r.pixels, r.ink)
}

func (r *raster) DrawImage(area vg.Rectangle, img image.Image) {
	a, b := r.spot(area.Min), r.spot(area.Max)
	target := image.Rect(int(math.Round(a.x)), int(math.Round(a.y)), int(math.Round(b.x)), int(math.Round(b.y)))
	imagedraw.NearestNeighbor.Scale(r.pixels, target, img, img.Bounds(), imagedraw.Over, nil)
}

func (r *raster) write(line textLine) { r.Fill(line.outline()) }

func (r *raster) encode(w io.Writer) error { return encodePNG(w, r.pixels) }

// stampSteps is how many places within a pixel, along each axis, a marker can have.
const stampSteps = 4

type stampKey struct {
	shape  draw.GlyphDrawer
	radius vg.Length
	step   image.Point
}

// stamp draws markers by copying pictures of them, each drawn once.
func (r *raster) stamp(style draw.GlyphStyle, points []vg.Point) {
	ink := image.NewUniform(style.Color)
	for _, p := range points {
		if r.ctx.Err() != nil {
			return
		}
		at := r.spot(p)
		fine := image.Pt(int(math.Round(at.x*stampSteps)), int(math.Round(at.y*stampSteps)))
		pixel := fine.Div(stampSteps)
		key := stampKey{style.Shape, style.Radius, fine.Sub(pixel.Mul(stampSteps))}
		mask := r.stamps[key]
		if mask == nil {
			mask = r.newStamp(key)
			r.stamps[key] = mask
		}
		imagedraw.DrawMask(r.pixels, mask.Rect.Add(pixel), ink, image.Point{}, mask, mask.Rect.Min, imagedraw.Over)
	}
}

// newStamp returns the picture of a marker that lies in the pixel (0, 0).
func (r *raster) newStamp(key stampKey) *image.Alpha {
	const overhang = 1.7 // of a star's tip, in radii
	reach := int(overhang*key.radius.Points()*r.scale) + 2
	half := vg.Length(float64(reach) / r.scale)
	small := newRaster(r.ctx, vg.Rectangle{Min: vg.Point{X: -half, Y: -half}, Max: vg.Point{X: half, Y: half}}, r.scale)
	centre := vg.Point{X: vg.Length(key.step.X), Y: vg.Length(-key.step.Y)}.Scale(vg.Length(1 / (stampSteps * r.scale)))
	canvas := draw.Canvas{Canvas: small}
	canvas.DrawGlyphNoClip(draw.GlyphStyle{Color: image.Black.C, Radius: key.radius, Shape: key.shape}, centre)
	mask := image.NewAlpha(image.Rect(-reach, -reach, reach, reach))
	imagedraw.Draw(mask, mask.Rect, small.pixels, image.Point{}, imagedraw.Src)
	return mask
}
