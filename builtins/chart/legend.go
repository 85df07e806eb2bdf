package chart

import (
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
)

// NoLegend is the place of a legend that is left out.
const NoLegend = "none"

// LegendPlaces are where a legend may go: outside the panels, or inside the one where it hides least.
var LegendPlaces = []string{
	"right", "bottom", "top", "best", "upper right", "upper left", "lower left", "lower right", "center right",
	"center left", "upper center", "lower center", NoLegend,
}

// insidePlaces are those of LegendPlaces among which "best" chooses.
func insidePlaces() []string { return LegendPlaces[4 : len(LegendPlaces)-1] }

// An entry is a label, and a mark of each kind that has it.
type entry struct {
	label string
	marks []*mark
}

// part returns a mark's part of the entry's thumbnail. A bar would hide any other mark, so it stands beside them.
func (e entry) part(m *mark, whole vg.Rectangle) vg.Rectangle {
	if len(e.marks) == 1 || !slices.ContainsFunc(e.marks, func(other *mark) bool { return other.Kind == Bars }) {
		return whole
	}
	const barShare, gapShare = 0.3, 0.08
	if m.Kind == Bars {
		whole.Min.X = whole.Max.X - barShare*whole.Size().X
	} else {
		whole.Max.X -= (barShare + gapShare) * whole.Size().X
	}
	return whole
}

// A legend is entries in columns.
type legend struct {
	entries   []entry
	place     string
	page      vg.Rectangle
	em        vg.Length
	rows      int
	rowHeight vg.Length
	starts    []vg.Length // of the columns
	size      vg.Point
}

// The widths of a legend's parts, in font sizes.
const (
	thumbnailWidth = 2.6
	thumbnailGap   = 0.6
	columnGap      = 1.2
)

func legendEntries(frames []*frame) (entries []entry) {
	type key struct {
		label  string
		colour [3]uint8
	}
	places := map[key]int{}
	for _, f := range frames {
		for _, m := range f.marks {
			if m.Label == "" || m.Kind == Trial || m.Kind.IsReference() {
				continue
			}
			k := key{m.Label, [3]uint8{m.ink.R, m.ink.G, m.ink.B}}
			if _, seen := places[k]; !seen {
				places[k] = len(entries)
				entries = append(entries, entry{label: m.Label})
			}
			e := &entries[places[k]]
			if !slices.ContainsFunc(e.marks, func(other *mark) bool { return other.Kind == m.Kind }) {
				e.marks = append(e.marks, m)
			}
		}
	}
	return entries
}

func (p *painter) newLegend(frames []*frame, place string, page vg.Rectangle) *legend {
	l := &legend{entries: legendEntries(frames), place: place, page: page, em: p.em}
	if len(l.entries) == 0 || place == NoLegend {
		return &legend{place: NoLegend}
	}
	sizes := make([]vg.Point, len(l.entries))
	for i, e := range l.entries {
		sizes[i] = p.measure(e.label, p.em)
		l.rowHeight = max(l.rowHeight, sizes[i].Y)
		if p.coarse {
			sizes[i].X += cellWidth
		}
	}
	if !p.coarse {
		l.rowHeight += 0.2 * p.em
	}
	l.inColumns(sizes, 1)
	const mostBeside = 0.3 // of the page's width
	if place == "" {
		l.place = "right"
		if narrow := page.Size().X < 40*p.em; narrow || l.size.X > mostBeside*page.Size().X {
			l.place = "bottom"
		}
	}
	room := vg.Point{X: page.Size().X / 2, Y: page.Size().Y - 2*p.em}
	if l.place == "bottom" || l.place == "top" {
		room = vg.Point{X: page.Size().X, Y: page.Size().Y / 2}
	}
	// The columns are those that fit best, and where several fit, the most across the page or the fewest beside it.
	const mostColumns = 12
	best, bestFit := 1, vg.Length(0)
	for columns := 1; columns <= min(len(sizes), mostColumns); columns++ {
		l.inColumns(sizes, columns)
		fit := min(1, room.X/l.size.X, room.Y/l.size.Y)
		if fit > bestFit || fit == bestFit && room.X == page.Size().X {
			best, bestFit = columns, fit
		}
	}
	if !p.coarse {
		scale := max(bestFit, minTextSize/p.em)
		l.em *= scale
		l.rowHeight *= scale
		for i := range sizes {
			sizes[i] = sizes[i].Scale(scale)
		}
	}
	l.inColumns(sizes, best)
	l.size = vg.Point{X: min(l.size.X, room.X), Y: min(l.size.Y, room.Y)}
	return l
}

// inColumns lays out entries whose labels have the given sizes.
func (l *legend) inColumns(sizes []vg.Point, columns int) {
	l.rows = (len(sizes) + columns - 1) / columns
	l.starts = nil
	l.size = vg.Point{X: -columnGap * l.em, Y: vg.Length(l.rows) * l.rowHeight}
	for column := range slices.Chunk(sizes, l.rows) {
		var widest vg.Length
		for _, size := range column {
			widest = max(widest, size.X)
		}
		l.starts = append(l.starts, l.size.X+columnGap*l.em)
		l.size.X += (columnGap+thumbnailWidth+thumbnailGap)*l.em + widest
	}
}

// reserve returns what the legend leaves of the page.
func (l *legend) reserve(page vg.Rectangle) vg.Rectangle {
	switch l.place {
	case "right":
		page.Max.X -= l.size.X + l.em
	case "bottom":
		page.Min.Y += l.size.Y + l.em/2
	case "top":
		page.Max.Y -= l.size.Y + l.em/2
	}
	return page
}

// inside returns the rectangle in a panel where the legend hides least.
func (l *legend) inside(frames []*frame) (best vg.Rectangle) {
	places := []string{l.place}
	if l.place == "best" {
		places = insidePlaces()
	}
	shares := map[string]vg.Length{"left": 0, "lower": 0, "center": 0.5, "right": 1, "upper": 1}
	least := vg.Length(math.Inf(1))
	for _, f := range frames {
		area := grown(f.area, -0.7*l.em)
		spare := area.Size().Sub(l.size)
		for _, place := range places {
			up, across, _ := strings.Cut(place, " ")
			corner := area.Min.Add(vg.Point{X: shares[across] * spare.X, Y: shares[up] * spare.Y})
			box := vg.Rectangle{Min: corner, Max: corner.Add(l.size)}
			var hidden vg.Length
			for _, s := range f.sketches {
				hidden += s.hiddenBy(grown(box, l.em/2))
			}
			if hidden < least {
				least, best = hidden, box
			}
		}
	}
	return best
}

// drawLegend draws a legend, given the rectangle around the areas of all the panels.
func (p *painter) drawLegend(l *legend, frames []*frame, plots vg.Rectangle) {
	// The corner is the one at the top left.
	corner := vg.Point{X: max(l.page.Min.X, min(centre(plots).X-l.size.X/2, l.page.Max.X-l.size.X)), Y: l.page.Max.Y}
	switch l.place {
	case NoLegend:
		return
	case "top":
	case "bottom":
		corner.Y = l.page.Min.Y + l.size.Y
	case "right":
		corner = vg.Point{X: l.page.Max.X - l.size.X, Y: max(plots.Max.Y, l.page.Min.Y+l.size.Y)}
	default:
		box := l.inside(frames)
		corner = vg.Point{X: box.Min.X, Y: box.Max.Y}
		edge := outline(grown(box, 0.3*l.em))
		p.canvas.SetColor(color.NRGBA{255, 255, 255, 225})
		p.canvas.Fill(appendPolygon(nil, edge...))
		strokeLines(p.canvas, p.plainPen(color.NRGBA{200, 200, 200, 255}, axisWidth).stroke, edge)
	}
	for i, e := range l.entries {
		at := corner.Add(vg.Point{X: l.starts[i/l.rows], Y: -(vg.Length(i%l.rows) + 0.5) * l.rowHeight})
		half := vg.Point{Y: 0.4 * l.em}
		area := vg.Rectangle{Min: at.Sub(half), Max: at.Add(half).Add(vg.Point{X: thumbnailWidth * l.em})}
		for _, m := range e.marks {
			m.thumbnail(e.part(m, area)).paint(p.canvas)
		}
		at.X = area.Max.X + thumbnailGap*l.em
		if p.coarse {
			at.X += dotSize // which leaves a whole cell blank
		}
		p.write(caption{label: e.label, size: l.em, ink: black, at: at, align: vg.Point{Y: 0.5}})
	}
}
