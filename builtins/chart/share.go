package chart

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A Sharing says which panels have one range on an axis.
type Sharing int

// The ways to share an axis.
const (
	Apart Sharing = iota
	ByRow
	ByColumn
	ByAll
)

// together reports whether two panels share an axis.
func (c *Chart) together(how Sharing, i, j int) bool {
	_, columns := c.grid()
	columns = cmp.Or(c.sharingColumns, columns)
	return i == j || how == ByAll || how == ByRow && i/columns == j/columns || how == ByColumn && i%columns == j%columns
}

func (c *Chart) checkSharing() error {
	differ := func(a, b Axis) bool { return a.Log != b.Log || !slices.Equal(a.Categories, b.Categories) }
	var scales []Axis
	for i, p := range c.Panels {
		for j, q := range c.Panels[:i] {
			if c.together(c.ShareX, i, j) && differ(p.X, q.X) || c.together(c.ShareY, i, j) && differ(p.Y, q.Y) {
				return fmt.Errorf("panels %d and %d cannot share an axis: it must be linear in both, or log in both, "+
					"or have the same categories", j+1, i+1)
			}
		}
		for _, f := range p.Fields {
			scales = append(scales, f.Scale)
		}
	}
	if c.ShareColour && slices.ContainsFunc(scales, func(a Axis) bool { return differ(a, scales[0]) }) {
		return errors.New("a log and a linear colour scale cannot be shared")
	}
	return nil
}

// An extent is what one or more panels need of an axis.
type extent struct {
	limits   []float64   // those that the user gave
	fields   []float64   // the ends of heat maps and contours, which fill the axes
	values   [][]float64 // which get a margin
	grounded bool        // bars stand on 0
}

func (e *extent) add(other extent) {
	e.limits = append(e.limits, other.limits...)
	e.fields = append(e.fields, other.fields...)
	e.values = append(e.values, other.values...)
	e.grounded = e.grounded || other.grounded
}

func (e *extent) ruler(a Axis) ruler {
	for _, ends := range [][]float64{e.limits, e.fields} {
		if len(ends) > 0 {
			return newRuler(a, slices.Min(ends), slices.Max(ends))
		}
	}
	if !e.grounded {
		lo, hi := a.span(e.values...)
		return newRuler(a, lo, hi)
	}
	if a.Log {
		lo, hi := a.span(e.values...)
		return newRuler(a, lo/2, hi) // so that the shortest bar shows
	}
	lo, hi := a.span(append(e.values, []float64{0})...)
	isNegative := func(list []float64) bool { return slices.ContainsFunc(list, func(v float64) bool { return v < 0 }) }
	if !slices.ContainsFunc(e.values, isNegative) {
		lo = 0
	}
	return newRuler(a, lo, hi)
}

// extents returns what a panel needs of its two axes.
func (f *frame) extents() (x, y extent) {
	x.limits, y.limits = f.X.Limits, f.Y.Limits
	for _, field := range f.Fields {
		x.fields = append(x.fields, field.ends(field.X, f.X)...)
		y.fields = append(y.fields, field.ends(field.Y, f.Y)...)
	}
	for _, m := range f.marks {
		along, up := &x, &y
		if m.Horizontal {
			along, up = up, along
		}
		along.values = append(along.values, m.X, m.XError.Low, m.XError.High)
		up.values = append(up.values, m.Y, m.Band.Low, m.Band.High, m.YError.Low, m.YError.High)
		up.grounded = up.grounded || m.Kind == Bars || m.Kind == Steps && !m.y.Log
	}
	return x, y
}

// shareAxes gives the frames their rulers. A shared axis keeps its tick labels only at the edge of the chart, and so
// does its label unless that differs.
func (c *Chart) shareAxes(frames []*frame) {
	xs, ys := make([]extent, len(frames)), make([]extent, len(frames))
	for i, f := range frames {
		xs[i], ys[i] = f.extents()
	}
	rulers := func(how Sharing, extents []extent, of func(*frame) (Axis, *side)) {
		for i, f := range frames {
			axis, target := of(f)
			first := 0
			for !c.together(how, i, first) {
				first++
			}
			if _, shared := of(frames[first]); first < i {
				target.ruler = newRuler(axis, shared.lo, shared.hi)
				continue
			}
			var whole extent
			for j := range frames {
				if c.together(how, i, j) {
					whole.add(extents[j])
				}
			}
			target.ruler = whole.ruler(axis)
		}
	}
	rulers(c.ShareX, xs, func(f *frame) (Axis, *side) { return f.X, &f.x })
	rulers(c.ShareY, ys, func(f *frame) (Axis, *side) { return f.Y, &f.y })
	_, columns := c.grid()
	for i, f := range frames {
		if below := i + columns; below < len(frames) && c.together(c.ShareX, i, below) {
			f.x.leaveTo(frames[below].X)
		}
		if i%columns > 0 && c.together(c.ShareY, i, i-1) {
			f.y.leaveTo(frames[i-1].Y)
		}
		if above := i - columns; above >= 0 && c.together(c.ShareX, i, above) && f.Title == c.Panels[above].Title {
			f.Title = ""
		}
	}
}

// leaveTo drops the text that the same axis of a neighbour shows.
func (s *side) leaveTo(neighbour Axis) {
	s.quiet = slices.Equal(s.Ticks, neighbour.Ticks)
	if s.Label == neighbour.Label {
		s.Label = ""
	}
}
