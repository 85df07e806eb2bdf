package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

// An edge is where an axis lies.
type edge int

const (
	leftEdge edge = iota
	bottomEdge
	rightEdge
)

// A side is an axis with its ticks and its text.
type side struct {
	ruler
	edge    edge
	quiet   bool // its tick labels are left out
	marks   []Tick
	size    vg.Length // of the tick labels
	slanted bool      // they are turned by an eighth of a turn
	depth   vg.Length // how far they and the ticks reach out from the axis
	before  vg.Length // how far they reach past its start
	after   vg.Length // and past its end
}

// fit chooses ticks whose labels do not crowd on an axis of some length, nor reach out further than the room.
func (p *painter) fit(s *side, length, room vg.Length) {
	const mostTicks, fewestTicks = 9, 2
	spacing := 2.6 * p.em
	if s.edge == bottomEdge {
		spacing = 4 * p.em
	}
	s.size, s.slanted = p.em, false
	most := max(fewestTicks+3, min(int(length/spacing), mostTicks))
	s.marks = s.ticks(most)
	for count := most - 1; count >= fewestTicks && s.Categories == nil && p.crowding(s, length) > 1; count-- {
		if fewer := s.ticks(count); len(labelled(fewer)) >= fewestTicks {
			s.marks = fewer
		}
	}
	s.slanted = s.edge == bottomEdge && !p.coarse && p.crowding(s, length) > 1.15
	p.reach(s, length)
	if !p.coarse {
		const smallest = 0.7 // share of the font's size, below which labels are thinned out instead
		s.size *= max(smallest, min(1, 1/p.crowding(s, length)))
		if s.depth > room {
			s.size = max(minTextSize, min(s.size, p.em*room/s.depth))
		}
	}
	if every := int(math.Ceil(min(float64(p.crowding(s, length))-0.01, float64(len(s.marks))))); every > 1 {
		major := labelled(s.marks)
		s.marks = nil
		for group := range slices.Chunk(major, every) {
			s.marks = append(s.marks, group[0])
		}
	}
	p.reach(s, length)
}

// crowding returns the greatest ratio of the space that two neighbouring labels need to the space that they have.
func (p *painter) crowding(s *side, length vg.Length) (worst vg.Length) {
	var lastPlace, lastNeed vg.Length
	for i, tick := range labelled(s.marks) {
		size := p.measure(tick.Label, s.size)
		need := size.Y
		if s.slanted {
			need *= math.Sqrt2
		} else if s.edge == bottomEdge {
			need = size.X + 0.7*s.size
		}
		place := vg.Length(s.share(tick.Value)) * length
		if i > 0 {
			worst = max(worst, (need+lastNeed)/2/max(place-lastPlace, lastPlace-place))
		}
		lastPlace, lastNeed = place, need
	}
	return worst
}

// reach measures the room that the ticks and their labels take.
func (p *painter) reach(s *side, length vg.Length) {
	s.depth, s.before, s.after = p.tickLength(), 0, 0
	for _, tick := range labelled(s.marks) {
		if s.quiet {
			return
		}
		size := p.measure(tick.Label, s.size)
		out, back, ahead := size.X, size.Y/2, size.Y/2
		if s.slanted {
			out = (size.X + size.Y) / math.Sqrt2
			back, ahead = out, size.Y/2
		} else if s.edge == bottomEdge {
			out, back, ahead = size.Y, size.X/2, size.X/2
		}
		place := vg.Length(s.share(tick.Value)) * length
		s.depth = max(s.depth, p.tickLength()+p.gap()+out)
		s.before = max(s.before, back-place)
		s.after = max(s.after, place+ahead-length)
	}
}

// thickness returns the room that a side takes, with its label.
func (p *painter) thickness(s *side) vg.Length {
	if s.Label == "" {
		return s.depth
	}
	return s.depth + p.gap() + p.measure(s.Label, p.labelSize()).Y
}

// along returns the point of a side's axis at a share of its length.
func (s *side) along(area vg.Rectangle, share float64) vg.Point {
	switch s.edge {
	case bottomEdge:
		return vg.Point{X: area.Min.X + vg.Length(share)*area.Size().X, Y: area.Min.Y}
	case leftEdge:
		return vg.Point{X: area.Min.X, Y: area.Min.Y + vg.Length(share)*area.Size().Y}
	}
	return vg.Point{X: area.Max.X, Y: area.Min.Y + vg.Length(share)*area.Size().Y}
}

// drawSide draws an axis along an area. Its label may be as long as the room.
func (p *painter) drawSide(s *side, area vg.Rectangle, room vg.Length) {
	outward := [...]vg.Point{leftEdge: {X: -1}, bottomEdge: {Y: -1}, rightEdge: {X: 1}}[s.edge]
	align := vg.Point{X: 1 - outward.X, Y: 1 - outward.Y}.Scale(0.5)
	lines := [][]vg.Point{{s.along(area, 0), s.along(area, 1)}}
	for _, tick := range s.marks {
		at := s.along(area, s.share(tick.Value))
		length := p.tickLength()
		if tick.Label == "" {
			length /= 2
		}
		if tick.Label != "" || !p.coarse {
			lines = append(lines, []vg.Point{at, at.Add(outward.Scale(length))})
		}
		if tick.Label == "" || s.quiet {
			continue
		}
		label := caption{label: tick.Label, size: s.size, ink: black, align: align}
		label.at = at.Add(outward.Scale(length + p.gap()))
		if s.slanted {
			label.angle = math.Pi / 4
			label.align = vg.Point{X: 1, Y: 0.6}
		}
		p.write(label)
	}
	strokeLines(p.canvas, p.plainPen(black, axisWidth).stroke, lines...)
	label := caption{label: s.Label, size: p.shrunk(s.Label, p.labelSize(), room), ink: black}
	label.at = s.along(area, 0.5).Add(outward.Scale(s.depth + p.gap()))
	label.align = vg.Point{X: 0.5, Y: 1}
	if s.edge != bottomEdge {
		label.angle = math.Pi / 2
	}
	if s.edge == leftEdge {
		label.align.Y = 0
	}
	p.write(label)
}
