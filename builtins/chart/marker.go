package chart

import (
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A marker is the picture of a point: a circle, a regular polygon, a star or a cross.
type marker struct {
	name    string
	symbol  rune    // in a terminal
	corners int     // 0 for a circle
	degrees float64 // the direction of the first corner
	reach   float64 // of the corners, in radii, so that all markers look about as large
	inner   float64 // the reach of the notches between the corners, if any
	hollow  bool
	spokes  bool // only lines from the middle to the corners
}

// markers are in the order in which series get them. Their names are matplotlib's.
var markers = []marker{
	{name: "o", symbol: '●', reach: 1},
	{name: "s", symbol: '■', corners: 4, degrees: 45, reach: 1.25},
	{name: "^", symbol: '▲', corners: 3, degrees: 90, reach: 1.35},
	{name: "d", symbol: '◆', corners: 4, reach: 1.3},
	{name: "v", symbol: '▼', corners: 3, degrees: -90, reach: 1.35},
	{name: "x", symbol: '×', corners: 4, degrees: 45, reach: 1.3, spokes: true},
	{name: "*", symbol: '*', corners: 5, degrees: 90, reach: 1.6, inner: 0.7},
	{name: "o open", symbol: '○', reach: 1, hollow: true},
	{name: "s open", symbol: '□', corners: 4, degrees: 45, reach: 1.25, hollow: true},
	{name: "^ open", symbol: '△', corners: 3, degrees: 90, reach: 1.3, hollow: true},
	{name: "d open", symbol: '◇', corners: 4, reach: 1.3, hollow: true},
	{name: "+", symbol: '+', corners: 4, reach: 1.3, spokes: true},
	{name: "v open", symbol: '▽', corners: 3, degrees: -90, reach: 1.3, hollow: true},
	{name: "<", symbol: '◀', corners: 3, degrees: 180, reach: 1.35},
	{name: ">", symbol: '▶', corners: 3, reach: 1.35},
	{name: "p", symbol: '♦', corners: 5, degrees: 90, reach: 1.15},
	{name: ".", symbol: '·', reach: 0.5},
}

// DrawGlyph implements draw.GlyphDrawer.
func (m marker) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, middle vg.Point) {
	at := func(corner, reach float64) vg.Point {
		sin, cos := math.Sincos(m.degrees*math.Pi/180 + 2*math.Pi*corner/float64(max(1, m.corners)))
		return middle.Add(vg.Point{X: vg.Length(reach * cos), Y: vg.Length(reach * sin)}.Scale(style.Radius))
	}
	var corners []vg.Point
	for i := range m.corners {
		corners = append(corners, at(float64(i), m.reach))
		if m.inner > 0 {
			corners = append(corners, at(float64(i)+0.5, m.inner))
		}
	}
	var path vg.Path
	switch {
	case m.corners == 0:
		path.Move(at(0, m.reach))
		path.Arc(middle, vg.Length(m.reach)*style.Radius, 0, 2*math.Pi)
		path.Close()
	case m.spokes:
		path = appendLine(appendLine(path, corners[0], corners[2]), corners[1], corners[3])
	default:
		path = appendPolygon(path, corners...)
	}
	if m.hollow || m.spokes {
		const edgeWidth = 0.35 // in radii
		c.SetLineStyle(draw.LineStyle{Color: style.Color, Width: edgeWidth * style.Radius})
		c.Stroke(path)
	} else {
		c.Fill(path)
	}
}
