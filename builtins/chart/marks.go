package chart

import (
	"context"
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
		m.glyph.Radius = 1.4
		m.line.Width = 1.1
	}
	if !p.coarse {
		m.shade = color.NRGBA{ink.R, ink.G, ink.B, 50}
		if s.Label != "" && s.Kind == Line {
			m.line.Dashes = [][]vg.Length{nil, {5, 2}, {1.5, 1.5}}[style/len(palette)%3]
		}
	}
	return m
}

// sketch returns the mark's shapes, or only some of them once the context is done.
func (m *mark) sketch(ctx context.Context, c draw.Canvas, plt *plot.Plot) *sketch {
	s := &sketch{Canvas: c, marked: map[[2]int32]bool{}}
	s.x, s.y = plt.Transforms(&c)
	switch {
	case ctx.Err() != nil:
	case m.Kind == Box:
		m.box(s)
	case m.Kind == Bars:
		m.bars(s, plt.Y.Min)
	default:
		// A value that cannot be shown leaves a gap.
		for start, i := 0, 0; i <= len(m.X) && ctx.Err() == nil; i++ {
			if i == len(m.X) || !m.panel.X.shows(m.X[i]) || !m.panel.Y.shows(m.Y[i]) {
				m.run(ctx, s, start, i, plt.Y.Min)
				start = i + 1
			}
		}
	}
	return s
}

// run sketches the points from lo to hi, all of which can be shown.
func (m *mark) run(ctx context.Context, s *sketch, lo, hi int, floor float64) {
	var line, below, above []vg.Point
	for i := lo; i < hi; i++ {
		if ctx.Err() != nil {
			return
		}
		point := s.at(m.X[i], m.Y[i])
		if m.marked || hi-lo == 1 {
			s.mark(point)
		}
		if m.Kind == Line {
			line = append(line, point)
		}
		if m.Low != nil && !math.IsNaN(m.Low[i]) && m.panel.Y.shows(m.High[i]) {
			below = append(below, s.at(m.X[i], max(m.Low[i], floor)))
			above = append(above, s.at(m.X[i], m.High[i]))
		}
	}
	if len(below) == 1 {
		s.stroke(&s.lines, below[0], above[0])
	}
	slices.Reverse(above)
	s.shade(append(thin(below), thin(above)...)...)
	s.stroke(&s.lines, thin(line)...)
}

// paint draws a sketch in the mark's style.
func (m *mark) paint(c draw.Canvas, s *sketch) {
	if m.shade != nil && s.shaded != nil {
		c.SetColor(m.shade)
		c.Fill(s.shaded)
	}
	c.SetLineStyle(m.line)
	if s.lines != nil {
		c.Stroke(s.lines)
	}
	if s.heavy != nil {
		c.SetLineWidth(1.6 * m.line.Width)
		c.Stroke(s.heavy)
	}
	if r, ok := c.Canvas.(*raster); ok {
		r.stamp(m.glyph, s.markers)
		return
	}
	for _, p := range s.markers {
		c.DrawGlyph(m.glyph, p)
	}
}

// thin keeps, of each stretch of a line that is narrower than can be seen, the ends and the extremes.
func thin(points []vg.Point) []vg.Point {
	var kept []vg.Point
	for len(points) > 0 {
		n := 1
		low := 0
		high := 0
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

// box sketches the quartiles, whiskers to the last values within 1.5 box heights of them, and the rest as points.
func (m *mark) box(s *sketch) {
	values := slices.DeleteFunc(slices.Clone(m.Y), func(y float64) bool { return !m.panel.Y.shows(y) })
	slices.Sort(values)
	if len(values) == 0 {
		return
	}
	x, left, right := m.X[0], m.X[0]-m.Width/2, m.X[0]+m.Width/2
	q1 := array.Quantile(values, 0.25)
	median := array.Quantile(values, 0.5)
	q3 := array.Quantile(values, 0.75)
	reach := 1.5 * (s.y(q3) - s.y(q1))
	low := q1
	high := q3
	for _, y := range values {
		if s.y(y) < s.y(q1)-reach || s.y(y) > s.y(q3)+reach {
			s.mark(s.at(x, y))
		} else {
			low, high = min(low, y), max(high, y)
		}
	}
	outline := []vg.Point{s.at(left, q1), s.at(right, q1), s.at(right, q3), s.at(left, q3), s.at(left, q1)}
	s.shade(outline...)
	s.stroke(&s.lines, outline...)
	s.stroke(&s.heavy, s.at(left, median), s.at(right, median))
	for _, whisker := range [][2]float64{{q1, low}, {q3, high}} {
		s.stroke(&s.lines, s.at(x, whisker[0]), s.at(x, whisker[1]))
		s.stroke(&s.lines, s.at(x-m.Width/4, whisker[1]), s.at(x+m.Width/4, whisker[1]))
	}
}

func (m *mark) bars(s *sketch, bottom float64) {
	floor := max(bottom, 0)
	outline := []vg.Point{s.at(m.X[0], floor)}
	for i, y := range m.Y {
		outline = append(outline, s.at(m.X[i], max(y, floor)), s.at(m.X[i+1], max(y, floor)))
	}
	outline = append(outline, s.at(m.X[len(m.Y)], floor))
	s.shade(outline...)
	s.stroke(&s.lines, outline...)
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
