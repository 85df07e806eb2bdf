package chart

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"ersatz/builtins/num/array"
)

// A mark is a series with its pen.
type mark struct {
	Series
	pen
	x, y  Axis // for the series' X and Y
	below bool // a slope's label lies below it
}

// sketch returns the mark's shapes, or only some of them once the context is done.
func (m *mark) sketch(ctx context.Context, f *frame) *sketch {
	s := f.newSketch(m.pen)
	s.swapped = m.Horizontal
	switch {
	case ctx.Err() != nil:
	case m.Kind == Box:
		m.box(s)
	case m.Kind == Steps:
		m.steps(s)
	case m.Kind == Bars:
		m.bars(ctx, s)
	case m.Kind.IsReference():
		m.reference(s)
	default:
		m.eachRun(ctx, m.hasBand, func(lo, hi int) { m.band(s, lo, hi) })
		m.eachRun(ctx, m.hasPoint, func(lo, hi int) { m.line(ctx, s, lo, hi) })
	}
	return s
}

func (m *mark) hasPoint(i int) bool { return m.Y != nil && m.x.shows(m.X[i]) && m.y.shows(m.Y[i]) }

func (m *mark) hasBand(i int) bool {
	return m.Band.Low != nil && m.x.shows(m.X[i]) && !math.IsNaN(m.Band.Low[i]) && m.y.shows(m.Band.High[i])
}

// eachRun visits each stretch of points that can be shown. The others leave gaps.
func (m *mark) eachRun(ctx context.Context, shown func(i int) bool, visit func(lo, hi int)) {
	for start, i := 0, 0; i <= len(m.X) && ctx.Err() == nil; i++ {
		if i == len(m.X) || !shown(i) {
			if i > start {
				visit(start, i)
			}
			start = i + 1
		}
	}
}

func (m *mark) line(ctx context.Context, s *sketch, lo, hi int) {
	var line []vg.Point
	spacing := s.area.Size().X / sparseMarkers
	untilMarker := spacing * m.stagger
	for i := lo; i < hi && ctx.Err() == nil; i++ {
		point := s.at(m.X[i], m.Y[i])
		if m.Kind != Points {
			line = append(line, point)
		}
		if m.marking == someMarked && len(line) > 1 {
			untilMarker -= vg.Length(math.Abs(float64(point.X - line[len(line)-2].X)))
		}
		if m.marking == allMarked || hi-lo == 1 || untilMarker < 0 {
			s.mark(point)
			untilMarker = spacing
		}
		m.errorBars(s, i)
	}
	if !m.noLine {
		s.stroke(&s.lines, thin(line)...)
	}
}

func (m *mark) band(s *sketch, lo, hi int) {
	var below, above []vg.Point
	for i := lo; i < hi; i++ {
		below = append(below, s.at(m.X[i], m.Band.Low[i]))
		above = append(above, s.at(m.X[i], m.Band.High[i]))
	}
	if len(below) == 1 {
		s.stroke(&s.whiskers, below[0], above[0])
	}
	slices.Reverse(above)
	below, above = thin(below), thin(above)
	s.shade(slices.Concat(below, above)...)
	if m.Kind == Band && !m.noLine {
		s.stroke(&s.lines, below...)
		s.stroke(&s.lines, above...)
	}
}

func (m *mark) errorBars(s *sketch, i int) {
	if e := m.YError; e.Low != nil {
		s.whisker(s.at(m.X[i], e.Low[i]), s.at(m.X[i], e.High[i]))
	}
	if e := m.XError; e.Low != nil {
		s.whisker(s.at(e.Low[i], m.Y[i]), s.at(e.High[i], m.Y[i]))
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
	values := slices.DeleteFunc(slices.Clone(m.Y), func(y float64) bool { return !m.y.shows(y) })
	slices.Sort(values)
	if len(values) == 0 {
		return
	}
	x, left, right := m.X[0], m.X[0]-m.Width/2, m.X[0]+m.Width/2
	q1 := array.Quantile(values, 0.25)
	median := array.Quantile(values, 0.5)
	q3 := array.Quantile(values, 0.75)
	height := m.y.straight
	reach := 1.5 * (height(q3) - height(q1))
	low := q1
	high := q3
	for _, y := range values {
		if height(y) < height(q1)-reach || height(y) > height(q3)+reach {
			s.mark(s.at(x, y))
		} else {
			low, high = min(low, y), max(high, y)
		}
	}
	edge := outline(vg.Rectangle{Min: s.at(left, q1), Max: s.at(right, q3)})
	s.shade(edge...)
	s.stroke(&s.lines, edge...)
	s.stroke(&s.heavy, s.at(left, median), s.at(right, median))
	for _, whisker := range [][2]float64{{q1, low}, {q3, high}} {
		s.stroke(&s.lines, s.at(x, whisker[0]), s.at(x, whisker[1]))
		s.stroke(&s.lines, s.at(x-m.Width/4, whisker[1]), s.at(x+m.Width/4, whisker[1]))
	}
}

func (m *mark) steps(s *sketch) {
	edge := []vg.Point{s.at(m.X[0], 0)}
	for i, y := range m.Y {
		edge = append(edge, s.at(m.X[i], y), s.at(m.X[i+1], y))
	}
	edge = append(edge, s.at(m.X[len(m.Y)], 0))
	s.shade(edge...)
	s.stroke(&s.lines, edge...)
}

func (m *mark) bars(ctx context.Context, s *sketch) {
	for i, x := range m.X {
		if ctx.Err() == nil && m.hasPoint(i) {
			s.bar(s.at(x-m.Width/2, 0), s.at(x+m.Width/2, m.Y[i]))
			m.errorBars(s, i)
		}
	}
}

// thumbnail returns the mark as the legend shows it, within a rectangle.
func (m *mark) thumbnail(area vg.Rectangle) *sketch {
	s := &sketch{pen: m.pen, area: area, marked: map[[2]int32]bool{}}
	middle := centre(area)
	if m.Kind == Bars {
		s.bar(area.Min, area.Max)
		return s
	}
	isArea := m.Kind == Band || m.Kind == Box || m.Kind == Steps
	if isArea || m.spread() {
		s.shade(outline(area)...)
	}
	switch {
	case m.noLine:
	case isArea && !m.coarse:
		s.stroke(&s.lines, outline(area)...)
	default:
		s.stroke(&s.lines, vg.Point{X: area.Min.X, Y: middle.Y}, vg.Point{X: area.Max.X, Y: middle.Y})
	}
	if m.YError.Low != nil && !m.coarse {
		s.whisker(vg.Point{X: middle.X, Y: area.Min.Y}, vg.Point{X: middle.X, Y: area.Max.Y})
	}
	if m.marking != noneMarked {
		s.glyph.Radius = max(s.glyph.Radius, markerRadius*m.unit)
		s.mark(middle)
	}
	return s
}

// spread reports whether the series has a band of any width.
func (s *Series) spread() bool { return !slices.Equal(s.Band.Low, s.Band.High) }
