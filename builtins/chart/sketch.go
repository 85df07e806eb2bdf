package chart

import (
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A sketch is the shapes that one pen draws, clipped to the axes.
type sketch struct {
	pen
	area     vg.Rectangle
	x, y     *ruler
	swapped  bool // a pair of values is given with the vertical one first
	shaded   [][]vg.Point
	lines    [][]vg.Point
	heavy    [][]vg.Point // a box's median
	hatching [][]vg.Point
	whiskers [][]vg.Point
	markers  []vg.Point
	marked   map[[2]int32]bool
	captions []caption
	points   int
}

func (f *frame) newSketch(with pen) *sketch {
	return &sketch{pen: with, area: f.area, x: &f.x.ruler, y: &f.y.ruler, marked: map[[2]int32]bool{}}
}

// at returns the place of a pair of values.
func (s *sketch) at(x, y float64) vg.Point {
	const far = 1e6 // keeps values beyond given limits from overflowing the clipping
	if s.swapped {
		x, y = y, x
	}
	size := s.area.Size()
	offset := vg.Point{X: vg.Length(s.x.share(x)) * size.X, Y: vg.Length(s.y.share(y)) * size.Y}
	return s.area.Min.Add(vg.Point{X: max(-far, min(far, offset.X)), Y: max(-far, min(far, offset.Y))})
}

func (s *sketch) stroke(lines *[][]vg.Point, points ...vg.Point) {
	for _, line := range clipper(s.area).ClipLinesXY(points) {
		*lines = append(*lines, line)
		s.points += len(line)
	}
}

func (s *sketch) shade(points ...vg.Point) {
	if polygon := clipper(s.area).ClipPolygonXY(points); len(polygon) > 2 {
		s.shaded = append(s.shaded, polygon)
		s.points += len(polygon)
	}
}

// mark adds a marker, unless another is within half a point of it, which would look the same.
func (s *sketch) mark(p vg.Point) {
	place := [2]int32{int32(2 * p.X), int32(2 * p.Y)}
	if s.glyph.Shape != nil && clipper(s.area).Contains(p) && !s.marked[place] {
		s.marked[place] = true
		s.markers = append(s.markers, p)
		s.points++
	}
}

// whisker adds an error bar with its caps, unless it has no length or an end is missing.
func (s *sketch) whisker(from, to vg.Point) {
	const capReach = 2.2
	length := distance(from, to)
	if !(length > 0) {
		return
	}
	s.stroke(&s.whiskers, from, to)
	across := vg.Point{X: to.Y - from.Y, Y: to.X - from.X}.Scale(capReach * s.unit / length)
	for _, end := range []vg.Point{from, to} {
		s.stroke(&s.whiskers, end.Sub(across), end.Add(across))
	}
}

// bar adds a rectangle with the given opposite corners.
func (s *sketch) bar(a, b vg.Point) {
	r := vg.Rectangle{
		Min: vg.Point{X: max(min(a.X, b.X), s.area.Min.X), Y: max(min(a.Y, b.Y), s.area.Min.Y)},
		Max: vg.Point{X: min(max(a.X, b.X), s.area.Max.X), Y: min(max(a.Y, b.Y), s.area.Max.Y)},
	}
	if !(r.Size().X > 0 && r.Size().Y > 0) {
		return
	}
	isShort := s.swapped && r.Size().X < cellWidth/2 || !s.swapped && r.Size().Y < cellHeight/2
	if s.coarse && isShort {
		s.stroke(&s.lines, outline(r)...)
		return
	}
	if s.coarse { // a character for each cell, and at least one
		for x := r.Min.X + min(cellWidth, r.Size().X)/2; x < r.Max.X; x += cellWidth {
			for y := r.Min.Y + min(cellHeight, r.Size().Y)/2; y < r.Max.Y; y += cellHeight {
				s.mark(vg.Point{X: x, Y: y})
			}
		}
		return
	}
	s.shade(outline(r)[:4]...)
	const hatchSpacing = 4
	middle := centre(r)
	reach := distance(r.Min, r.Max) / 2
	for _, degrees := range s.hatch {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		along := vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}
		across := vg.Point{X: -along.Y, Y: along.X}
		for offset := -reach; offset < reach; offset += hatchSpacing * s.unit {
			p := middle.Add(across.Scale(offset))
			whole := []vg.Point{p.Sub(along.Scale(reach)), p.Add(along.Scale(reach))}
			for _, line := range clipper(r).ClipLinesXY(whole) {
				s.stroke(&s.hatching, line...)
			}
		}
	}
}

// A stamper is a canvas with its own way to draw markers.
type stamper interface {
	stamp(style draw.GlyphStyle, points []vg.Point)
}

func (s *sketch) paint(c vg.Canvas) {
	if s.shaded != nil {
		var path vg.Path
		for _, polygon := range s.shaded {
			path = appendPolygon(path, polygon...)
		}
		c.SetColor(s.fill)
		c.Fill(path)
	}
	const hatchWidth, whiskerWidth, heavier = 0.6, 0.9, 1.6
	strokeLines(c, draw.LineStyle{Color: white, Width: hatchWidth * s.unit}, s.hatching...)
	strokeLines(c, draw.LineStyle{Color: s.whiskerInk, Width: whiskerWidth * s.unit}, s.whiskers...)
	if !s.noLine {
		strokeLines(c, s.pen.stroke, s.lines...)
	}
	strokeLines(c, draw.LineStyle{Color: s.ink, Width: heavier * s.pen.stroke.Width}, s.heavy...)
	if fast, ok := c.(stamper); ok && s.markers != nil {
		fast.stamp(s.glyph, s.markers)
		return
	}
	for _, p := range s.markers {
		(&draw.Canvas{Canvas: c}).DrawGlyphNoClip(s.glyph, p)
	}
}

// strokeLines draws lines as one path.
func strokeLines(c vg.Canvas, style draw.LineStyle, lines ...[]vg.Point) {
	points := 0
	for _, line := range lines {
		points += len(line)
	}
	if points == 0 {
		return
	}
	path := make(vg.Path, 0, points)
	for _, line := range lines {
		path = appendLine(path, line...)
	}
	(&draw.Canvas{Canvas: c}).SetLineStyle(style)
	c.Stroke(path)
}

// hiddenBy returns how much of the sketch a rectangle would hide, as a length of line.
func (s *sketch) hiddenBy(r vg.Rectangle) (hidden vg.Length) {
	const markerWorth, shadeWorth = 10, 0.05 // of a marker, and of a square point
	c := clipper(r)
	for _, lines := range [][][]vg.Point{s.lines, s.whiskers} {
		for _, line := range c.ClipLinesXY(lines...) {
			hidden += pathLength(line)
		}
	}
	for _, p := range s.markers {
		if c.Contains(p) {
			hidden += markerWorth
		}
	}
	for _, text := range s.captions {
		if clipper(grown(r, 2*text.size)).Contains(text.at) {
			hidden += markerWorth * text.size
		}
	}
	for _, polygon := range s.shaded {
		hidden += vg.Length(shadeWorth * math.Abs(signedArea(c.ClipPolygonXY(polygon))))
	}
	return hidden
}

func pathLength(line []vg.Point) (length vg.Length) {
	for i := 1; i < len(line); i++ {
		length += distance(line[i-1], line[i])
	}
	return length
}

// signedArea is positive for corners that go anticlockwise.
func signedArea(corners []vg.Point) (area float64) {
	for i, a := range corners {
		b := corners[(i+1)%len(corners)]
		area += float64(a.X*b.Y-a.Y*b.X) / 2
	}
	return area
}
