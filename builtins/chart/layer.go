package chart

import (
	"context"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"ersatz/builtins/num/work"
)

const (
	// maxVectorPoints is the most points that a panel of an SVG or PDF file holds as shapes. With more, a file takes
	// many megabytes and its viewer many seconds, so the data become an image under the same axes and text.
	maxVectorPoints = 50_000
	// Such an image has 300 pixels to the inch, for print, unless that makes more than maxLayerPixels.
	layerScale     = 300.0 / 72
	maxLayerPixels = 16e6
	// layerMargin holds the markers at the edge of the axes.
	layerMargin = 4
)

// A layer draws the marks of one panel.
type layer struct {
	ctx    context.Context
	target vg.Canvas
	vector bool
	marks  []*mark
}

// Plot implements plot.Plotter.
func (l *layer) Plot(c draw.Canvas, plt *plot.Plot) {
	if size := c.Size(); !(size.X > 0 && size.Y > 0) {
		return
	}
	task := work.Start(l.ctx, "drawing", len(l.marks))
	defer task.End()
	sketches := make([]*sketch, len(l.marks))
	points := 0
	for i, m := range l.marks {
		sketches[i] = m.sketch(l.ctx, c, plt)
		points += sketches[i].points
	}
	target := l.target
	if l.vector && points > maxVectorPoints {
		area := draw.Crop(c, -layerMargin, layerMargin, -layerMargin, layerMargin).Rectangle
		scale := min(layerScale, math.Sqrt(maxLayerPixels/float64(area.Size().X*area.Size().Y)))
		image := newRaster(l.ctx, area, scale)
		defer func() {
			if l.ctx.Err() == nil {
				l.target.DrawImage(image.area, image.pixels)
			}
		}()
		target = image
	}
	for i, m := range l.marks {
		if l.ctx.Err() != nil {
			return
		}
		m.paint(draw.Canvas{Canvas: target, Rectangle: c.Rectangle}, sketches[i])
		task.Add(1)
	}
}

// A sketch is the shapes of a series on a canvas, clipped to the axes.
type sketch struct {
	draw.Canvas
	x, y    func(float64) vg.Length
	shaded  vg.Path
	lines   vg.Path
	heavy   vg.Path // a box's median
	markers []vg.Point
	marked  map[[2]int32]bool
	points  int
}

// at returns the place of a pair of values.
func (s *sketch) at(x, y float64) vg.Point {
	const far = 1e6 // keeps values beyond given limits from overflowing the clipping
	return vg.Point{X: max(-far, min(far, s.x(x))), Y: max(-far, min(far, s.y(y)))}
}

func (s *sketch) trace(path *vg.Path, points []vg.Point) {
	for i, p := range points {
		if i == 0 {
			path.Move(p)
		} else {
			path.Line(p)
		}
	}
	s.points += len(points)
}

func (s *sketch) stroke(path *vg.Path, points ...vg.Point) {
	for _, line := range s.ClipLinesXY(points) {
		s.trace(path, line)
	}
}

func (s *sketch) shade(points ...vg.Point) {
	polygon := s.ClipPolygonXY(points)
	if len(polygon) > 2 {
		s.trace(&s.shaded, polygon)
		s.shaded.Close()
	}
}

// mark adds a marker, unless another is within half a point of it, which would look the same.
func (s *sketch) mark(p vg.Point) {
	place := [2]int32{int32(2 * p.X), int32(2 * p.Y)}
	if s.Contains(p) && !s.marked[place] {
		s.marked[place] = true
		s.markers = append(s.markers, p)
		s.points++
	}
}
