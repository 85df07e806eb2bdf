package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"ersatz/builtins/num/array"
)

// A mark draws one series, and its entry in the legend.
type mark struct {
	Series
	panel  *Panel
	line   draw.LineStyle
	glyph  draw.GlyphStyle
	shade  color.Color // nil where the medium has no shading
	marked bool        // a line has a marker at each point
}

func (p *painter) newMark(s Series, panel *Panel, style int) *mark {
	ink := palette[style%len(palette)]
	m := &mark{Series: s, panel: panel, marked: s.Kind == Points || len(s.X) <= 30}
	m.line = draw.LineStyle{Color: ink, Width: 1.4}
	m.glyph = draw.GlyphStyle{Color: ink, Radius: 2.8, Shape: p.markers[style%len(p.markers)]}
	if len(s.X) > 100 {
		m.glyph.Radius, m.line.Width = 1.4, 1.1
	}
	if !p.coarse {
		m.shade = color.NRGBA{ink.R, ink.G, ink.B, 50}
		if s.Label != "" && s.Kind == Line {
			m.line.Dashes = [][]vg.Length{nil, {5, 2}, {1.5, 1.5}}[style/len(palette)%3]
		}
	}
	return m
}

// A pen turns values into points of a canvas.
type pen struct {
	draw.Canvas
	x, y func(float64) vg.Length
}

func (p pen) at(x, y float64) vg.Point {
	const far = 1e6 // keeps values beyond given limits from overflowing the clipping
	return vg.Point{X: max(-far, min(far, p.x(x))), Y: max(-far, min(far, p.y(y)))}
}

func (p pen) stroke(style draw.LineStyle, points ...vg.Point) {
	p.StrokeLines(style, p.ClipLinesXY(points)...)
}

func (p pen) fill(shade color.Color, points ...vg.Point) {
	if shade != nil {
		p.FillPolygon(shade, p.ClipPolygonXY(points))
	}
}

// Plot implements plot.Plotter.
func (m *mark) Plot(c draw.Canvas, plt *plot.Plot) {
	p := pen{Canvas: c}
	p.x, p.y = plt.Transforms(&c)
	switch m.Kind {
	case Box:
		m.box(p)
	case Bars:
		m.bars(p, plt.Y.Min)
	default:
		// A value that cannot be shown leaves a gap.
		for start, i := 0, 0; i <= len(m.X); i++ {
			if i == len(m.X) || !m.panel.X.shows(m.X[i]) || !m.panel.Y.shows(m.Y[i]) {
				m.run(p, start, i, plt.Y.Min)
				start = i + 1
			}
		}
	}
}

// run draws the points from lo to hi, all of which can be shown.
func (m *mark) run(p pen, lo, hi int, floor float64) {
	var points, below, above []vg.Point
	for i := lo; i < hi; i++ {
		points = append(points, p.at(m.X[i], m.Y[i]))
		if m.Low != nil && !math.IsNaN(m.Low[i]) && m.panel.Y.shows(m.High[i]) {
			below, above = append(below, p.at(m.X[i], max(m.Low[i], floor))), append(above, p.at(m.X[i], m.High[i]))
		}
	}
	if len(below) == 1 {
		p.stroke(m.line, below[0], above[0])
	}
	slices.Reverse(above)
	p.fill(m.shade, append(below, above...)...)
	if m.Kind == Line {
		p.stroke(m.line, thin(points)...)
	}
	drawn := map[[2]int]bool{}
	for i := 0; i < len(points) && (m.marked || len(points) == 1); i++ {
		if spot := [2]int{int(2 * points[i].X), int(2 * points[i].Y)}; !drawn[spot] {
			drawn[spot] = true
			p.DrawGlyph(m.glyph, points[i])
		}
	}
}

// thin keeps, of each stretch of a line that is narrower than can be seen, the ends and the extremes.
func thin(points []vg.Point) []vg.Point {
	var kept []vg.Point
	for len(points) > 0 {
		n, low, high := 1, 0, 0
		for ; n < len(points) && math.Abs(float64(points[n].X-points[0].X)) < 0.2; n++ {
			if points[n].Y < points[low].Y {
				low = n
			} else if points[n].Y > points[high].Y {
				high = n
			}
		}
		for _, i := range slices.Compact([]int{0, min(low, high), max(low, high), n - 1}) {
			kept = append(kept, points[i])
		}
		points = points[n:]
	}
	return kept
}

// box draws the quartiles, whiskers to the last values within 1.5 box heights of them, and the rest as points.
func (m *mark) box(p pen) {
	values := slices.DeleteFunc(slices.Sorted(slices.Values(m.Y)), func(y float64) bool { return !m.panel.Y.shows(y) })
	if len(values) == 0 {
		return
	}
	x, left, right := m.X[0], m.X[0]-m.Width/2, m.X[0]+m.Width/2
	q1, median, q3 := array.Quantile(values, 0.25), array.Quantile(values, 0.5), array.Quantile(values, 0.75)
	reach, low, high := 1.5*(p.y(q3)-p.y(q1)), q1, q3
	for _, y := range values {
		if p.y(y) < p.y(q1)-reach || p.y(y) > p.y(q3)+reach {
			p.DrawGlyph(m.glyph, p.at(x, y))
		} else {
			low, high = min(low, y), max(high, y)
		}
	}
	outline, heavy := []vg.Point{p.at(left, q1), p.at(right, q1), p.at(right, q3), p.at(left, q3), p.at(left, q1)}, m.line
	heavy.Width *= 1.6
	p.fill(m.shade, outline...)
	p.stroke(m.line, outline...)
	p.stroke(heavy, p.at(left, median), p.at(right, median))
	for _, whisker := range [][2]float64{{q1, low}, {q3, high}} {
		p.stroke(m.line, p.at(x, whisker[0]), p.at(x, whisker[1]))
		p.stroke(m.line, p.at(x-m.Width/4, whisker[1]), p.at(x+m.Width/4, whisker[1]))
	}
}

func (m *mark) bars(p pen, bottom float64) {
	floor := max(bottom, 0)
	outline := []vg.Point{p.at(m.X[0], floor)}
	for i, y := range m.Y {
		outline = append(outline, p.at(m.X[i], max(y, floor)), p.at(m.X[i+1], max(y, floor)))
	}
	outline = append(outline, p.at(m.X[len(m.Y)], floor))
	p.fill(m.shade, outline...)
	p.stroke(m.line, outline...)
}

// Thumbnail implements plot.Thumbnailer.
func (m *mark) Thumbnail(c *draw.Canvas) {
	middle := c.Center()
	if m.Kind != Points {
		c.StrokeLine2(m.line, c.Min.X, middle.Y, c.Max.X, middle.Y)
	}
	if m.marked && m.Kind <= Points {
		glyph := m.glyph
		glyph.Radius = 2.8
		c.DrawGlyph(glyph, middle)
	}
}
