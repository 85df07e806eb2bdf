package chart

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/plot/vg"
)

// newTerrain returns a field at its place on the page, with heights that run evenly along its scale.
func newTerrain(f *frame, field *Field) *terrain {
	t := &terrain{heights: slices.Clone(field.Values.RawMatrix().Data)}
	s := f.newSketch(pen{})
	for _, x := range field.X {
		t.x = append(t.x, s.at(x, field.Y[0]).X)
	}
	for _, y := range field.Y {
		t.y = append(t.y, s.at(field.X[0], y).Y)
	}
	for i, z := range t.heights {
		t.heights[i] = math.NaN()
		if field.Scale.shows(z) {
			t.heights[i] = field.Scale.straight(z)
		}
	}
	return t
}

// sketchFilled lays the ground above each level over that above the last, which leaves no seams.
func (p *painter) sketchFilled(f *frame, field *Field, scale *scale) {
	t := newTerrain(f, field)
	for i, level := range scale.levels[:len(scale.levels)-1] {
		s := f.newSketch(p.plainPen(scale.colour(level), 0))
		height := scale.straight(level)
		if i == 0 {
			height = math.Inf(-1)
		}
		for _, loop := range t.trace(p.ctx, height, true) {
			s.shade(loop...)
		}
		f.sketches = append(f.sketches, s)
	}
}

func (p *painter) sketchContours(f *frame, field *Field, scale *scale) {
	const darkPart = 0.85 // of a ramp, which shows on white
	t := newTerrain(f, field)
	under := slices.IndexFunc(f.Fields, func(other Field) bool { return !other.isLines() })
	var labels []vg.Point
	levels := scale.levels
	if field.Levels != nil {
		levels = field.Levels
	}
	for _, level := range levels {
		s := f.newSketch(pen{})
		for _, line := range t.trace(p.ctx, scale.straight(level), false) {
			s.stroke(&s.lines, line...)
		}
		ink := scale.colourAt(scale.share(level))
		if under >= 0 && p.coarse {
			ink = black
		} else if under >= 0 {
			ink = f.contrast(under, s.lines)
		} else if field.Labelled {
			ink = scale.colourAt(darkPart * scale.share(level))
		}
		style := field.Style
		style.Colour = cmp.Or(style.Colour, ink)
		style.Line = cmp.Or(style.Line, "-")
		s.pen = p.newPen(&Series{Kind: HLine, Style: style}, &wardrobe{}, 0)
		if field.Labelled {
			labels = p.labelContours(s, NumberLabel(level), labels)
		}
		f.sketches = append(f.sketches, s)
	}
}

// contrast returns white for lines that lie mostly over dark parts of a field, and otherwise black.
func (f *frame) contrast(under int, lines [][]vg.Point) color.NRGBA {
	const dark = 100 // of 255
	field := &f.Fields[under]
	index := func(points []float64, r *ruler, share vg.Length) int {
		return sort.SearchFloat64s(points[:len(points)-1], r.value(float64(share)))
	}
	excess := 0
	for _, line := range lines {
		for _, point := range line {
			at := point.Sub(f.area.Min)
			row := index(field.Y, &f.y.ruler, at.Y/f.area.Size().Y)
			column := index(field.X, &f.x.ruler, at.X/f.area.Size().X)
			ground := f.scales[under].colour(field.Values.At(row, column))
			excess += int(color.GrayModel.Convert(ground).(color.Gray).Y) - dark
		}
	}
	if excess < 0 {
		return white
	}
	return black
}

// labelContours writes a level into gaps in its longest lines, away from the labels at the places taken. It returns
// those with its own.
func (p *painter) labelContours(s *sketch, label string, taken []vg.Point) []vg.Point {
	const mostLabels, candidates = 4, 40 // for a level, and for a line
	text := caption{label: label, size: 0.85 * p.em, ink: s.ink, align: vg.Point{X: 0.5, Y: 0.5}}
	size := p.measure(label, text.size)
	gap := size.X + 0.5*text.size
	inner := clipper(grown(s.area, -size.Y/2))
	lines := make([]measuredLine, len(s.lines))
	for i, line := range s.lines {
		lines[i] = newMeasuredLine(line)
	}
	slices.SortStableFunc(lines, func(a, b measuredLine) int { return cmp.Compare(b.length(), a.length()) })
	s.lines = nil
	for i, line := range lines {
		bestStart, bestScore := vg.Length(-1), vg.Length(0)
		for k := 0; k < candidates && i < mostLabels && line.length() > 2*gap; k++ {
			start := (line.length() - gap) * (vg.Length(k) + 0.5) / candidates
			a, b := line.at(start), line.at(start+gap)
			middle := a.Add(b).Scale(0.5)
			clearance := 3 * gap
			for _, other := range taken {
				clearance = min(clearance, distance(middle, other))
			}
			const leastStraightness = 0.85
			straightness := distance(a, b) / gap
			if !inner.Contains(a) || !inner.Contains(b) || straightness < leastStraightness || clearance < 0.9*gap {
				continue
			}
			offCentre := vg.Length(math.Abs(float64(k)/candidates - 0.5))
			if score := 10*straightness + clearance/gap - offCentre; score > bestScore {
				bestStart, bestScore = start, score
			}
		}
		if bestStart < 0 {
			s.lines = append(s.lines, line.points)
			continue
		}
		a, b := line.at(bestStart), line.at(bestStart+gap)
		text.at = a.Add(b).Scale(0.5)
		if !p.coarse {
			text.angle = math.Atan(float64((b.Y - a.Y) / (b.X - a.X)))
		}
		s.captions = append(s.captions, text)
		taken = append(taken, text.at)
		before := slices.Concat(line.points[:line.index(bestStart)], []vg.Point{a})
		after := slices.Concat([]vg.Point{b}, line.points[line.index(bestStart+gap):])
		s.lines = append(s.lines, before, after)
	}
	return taken
}

// A measuredLine knows the distance along it to each of its points.
type measuredLine struct {
	points    []vg.Point
	distances []vg.Length
}

func newMeasuredLine(points []vg.Point) measuredLine {
	distances := make([]vg.Length, len(points))
	for i := 1; i < len(points); i++ {
		distances[i] = distances[i-1] + distance(points[i-1], points[i])
	}
	return measuredLine{points, distances}
}

func (l measuredLine) length() vg.Length { return l.distances[len(l.distances)-1] }

// index returns the first point past a distance, or the last.
func (l measuredLine) index(along vg.Length) int {
	return sort.Search(len(l.points)-1, func(i int) bool { return l.distances[i] > along })
}

func (l measuredLine) at(along vg.Length) vg.Point {
	i := l.index(along)
	share := (along - l.distances[i-1]) / (l.distances[i] - l.distances[i-1])
	return l.points[i-1].Add(l.points[i].Sub(l.points[i-1]).Scale(share))
}
