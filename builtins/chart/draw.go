package chart

import (
	"context"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
)

// A caption is a label at a place.
type caption struct {
	label string
	size  vg.Length
	ink   color.NRGBA
	at    vg.Point
	align vg.Point // the point of the label that lies there, from (0, 0) at its bottom left to (1, 1)
	angle float64
}

// A lettering measures and writes labels.
type lettering interface {
	measure(label string, size vg.Length) vg.Point
	write(c caption)
}

// A medium is what differs between a file and a terminal.
type medium struct {
	lettering
	canvas vg.Canvas
	em     vg.Length // the size of tick labels and legends
	coarse bool      // too coarse for grid lines, dashes and shading
	vector bool      // it keeps every shape that is drawn
}

// A painter lays a chart out on a medium.
type painter struct {
	medium
	ctx context.Context
}

const (
	minTextSize = 1   // the least that text shrinks to, in points
	axisWidth   = 0.6 // like other widths, at a font size of 10
)

func (p *painter) labelSize() vg.Length  { return 1.1 * p.em }
func (p *painter) tickLength() vg.Length { return 0.4 * p.em }
func (p *painter) gap() vg.Length        { return 0.3 * p.em }

// shrunk returns the size at which a label is no wider than the room.
func (p *painter) shrunk(label string, size, room vg.Length) vg.Length {
	if width := p.measure(label, size).X; width > room && width > 0 {
		return max(minTextSize, size*room/width)
	}
	return size
}

// A frame is a panel as it is drawn.
type frame struct {
	Panel
	x, y     side
	marks    []*mark
	scales   []*scale // of the fields
	bar      *scale   // that of its own colour bar, if any
	area     vg.Rectangle
	margins  vg.Rectangle // the room around the area: left and below, then right and above
	sketches []*sketch
}

func (p *painter) newFrames(c *Chart) []*frame {
	var frames []*frame
	styles := newWardrobe(c.Panels)
	for _, panel := range c.Panels {
		f := &frame{Panel: panel, x: side{edge: bottomEdge}, y: side{edge: leftEdge}}
		for i, place := range styles.placesIn(panel.Series) {
			m := &mark{Series: panel.Series[i], pen: p.newPen(&panel.Series[i], styles, place)}
			m.x, m.y = m.axes(&panel)
			f.marks = append(f.marks, m)
		}
		for _, m := range f.marks {
			if m.Kind == Slope && p.ctx.Err() == nil {
				f.placeSlope(m)
			}
		}
		frames = append(frames, f)
	}
	c.shareAxes(frames)
	return frames
}

func (c *Chart) draw(ctx context.Context, m medium, size vg.Point) {
	p := &painter{medium: m, ctx: ctx}
	frames := p.newFrames(c)
	sharedBar := c.giveScales(frames)
	page := vg.Rectangle{Max: size}
	if !p.coarse {
		page = grown(page, -p.em/2)
	}
	if c.Title != "" {
		title := caption{label: c.Title, ink: black, align: vg.Point{X: 0.5, Y: 1}}
		title.size = p.shrunk(c.Title, 1.3*p.em, page.Size().X)
		title.at = vg.Point{X: centre(page).X, Y: page.Max.Y}
		p.write(title)
		page.Max.Y -= p.measure(c.Title, title.size).Y + 2*p.gap()
	}
	key := p.newLegend(frames, c.Legend, page)
	page = key.reserve(page)
	if sharedBar != nil {
		page.Max.X -= p.fitBar(sharedBar, page.Size().Y)
	}
	rows, columns := c.grid()
	p.arrange(frames, rows, columns, page)
	for _, f := range frames {
		if ctx.Err() != nil {
			return
		}
		p.drawFrame(f)
	}
	plots := vg.Rectangle{Min: frames[(rows-1)*columns].area.Min, Max: frames[columns-1].area.Max}
	if sharedBar != nil {
		p.drawBar(sharedBar, vg.Rectangle{Min: plots.Min, Max: vg.Point{X: page.Max.X, Y: plots.Max.Y}})
	}
	if ctx.Err() == nil {
		p.drawLegend(key, frames, plots)
	}
}

// arrange gives the frames areas of one size, in line with each other. Their ticks depend on that size and their
// margins on the ticks, so it takes a few rounds.
func (p *painter) arrange(frames []*frame, rows, columns int, page vg.Rectangle) {
	const rounds = 3
	tile := vg.Point{X: page.Size().X / vg.Length(columns), Y: page.Size().Y / vg.Length(rows)}
	size := tile.Scale(0.8)
	spacing := vg.Point{X: 1.2 * p.em, Y: 0.8 * p.em}
	for range rounds {
		left, right, depth := make([]vg.Length, columns), make([]vg.Length, columns), make([]vg.Length, columns)
		below, above := make([]vg.Length, rows), make([]vg.Length, rows)
		for i, f := range frames {
			if p.ctx.Err() != nil {
				return
			}
			p.fit(&f.x, size.X, 0.4*tile.Y)
			p.fit(&f.y, size.Y, 0.45*tile.X)
			depth[i%columns] = max(depth[i%columns], f.y.depth)
		}
		for i, f := range frames {
			row, column := i/columns, i%columns
			f.y.depth = depth[column] // which lines up the labels
			left[column] = max(left[column], p.thickness(&f.y), f.x.before)
			right[column] = max(right[column], f.x.after)
			below[row] = max(below[row], p.thickness(&f.x), f.y.before)
			above[row] = max(above[row], f.y.after)
			if f.Title != "" {
				above[row] = max(above[row], p.measure(f.Title, p.labelSize()).Y+1.5*p.gap())
			}
			if f.bar != nil {
				right[column] = max(right[column], p.fitBar(f.bar, size.Y))
				above[row] = max(above[row], f.bar.after)
			}
		}
		xs, width := divide(page.Size().X, left, right, spacing.X)
		ys, height := divide(page.Size().Y, above, below, spacing.Y)
		size = vg.Point{X: width, Y: height}
		for i, f := range frames {
			row, column := i/columns, i%columns
			f.area.Min = vg.Point{X: page.Min.X + xs[column], Y: page.Max.Y - ys[row] - height}
			f.area.Max = f.area.Min.Add(size)
			if p.coarse {
				f.area.Min = lastDot(f.area.Min)
			}
			f.margins.Min = vg.Point{X: left[column], Y: below[row]}
			f.margins.Max = vg.Point{X: right[column], Y: above[row]}
		}
	}
}

// divide cuts a length into equal parts, each with its own margins, and returns where they start and how long they are.
// On too small a page the margins give way.
func divide(length vg.Length, before, after []vg.Length, spacing vg.Length) (starts []vg.Length, part vg.Length) {
	const mostForMargins = 0.8
	margins := spacing * vg.Length(len(before)-1)
	for _, margin := range slices.Concat(before, after) {
		margins += margin
	}
	length = max(length, 1)
	squeeze := min(1, mostForMargins*length/margins)
	part = (length - squeeze*margins) / vg.Length(len(before))
	var at vg.Length
	for i := range before {
		starts = append(starts, at+squeeze*before[i])
		at = starts[i] + part + squeeze*(after[i]+spacing)
	}
	return starts, part
}

func (p *painter) drawFrame(f *frame) {
	if !f.NoGrid && !p.coarse && len(f.Fields) == 0 {
		p.drawGrid(f)
	}
	for i := range f.Fields {
		p.drawField(f, &f.Fields[i], f.scales[i])
	}
	for _, m := range f.marks {
		s := m.sketch(p.ctx, f)
		for i := range s.captions {
			p.keepInside(&s.captions[i], f.area)
		}
		f.sketches = append(f.sketches, s)
	}
	// Text that is centred on the area may reach into the margins on both sides.
	room := f.area.Size().Add(vg.Point{
		X: 2 * min(f.margins.Min.X, f.margins.Max.X+p.gap()),
		Y: 2 * min(f.margins.Min.Y, f.margins.Max.Y+p.gap()),
	})
	p.paintLayer(f.area, f.sketches)
	if len(f.Fields) > 0 && !p.coarse {
		strokeLines(p.canvas, p.plainPen(black, axisWidth).stroke, outline(f.area))
	}
	p.drawSide(&f.x, f.area, room.X)
	p.drawSide(&f.y, f.area, room.Y)
	title := caption{label: f.Title, ink: black, align: vg.Point{X: 0.5}}
	title.size = p.shrunk(f.Title, p.labelSize(), room.X)
	title.at = vg.Point{X: centre(f.area).X, Y: f.area.Max.Y + 1.5*p.gap()}
	p.write(title)
	if f.bar != nil {
		p.drawBar(f.bar, f.area)
	}
}

func (p *painter) drawGrid(f *frame) {
	var lines [][]vg.Point
	across := [...]vg.Point{leftEdge: {X: f.area.Size().X}, bottomEdge: {Y: f.area.Size().Y}}
	for _, s := range []*side{&f.x, &f.y} {
		for _, tick := range labelled(s.marks) {
			if at := s.along(f.area, s.share(tick.Value)); s.Categories == nil {
				lines = append(lines, []vg.Point{at, at.Add(across[s.edge])})
			}
		}
	}
	strokeLines(p.canvas, p.plainPen(color.NRGBA{228, 228, 228, 255}, 0.5).stroke, lines...)
}

// keepInside moves a level caption into an area.
func (p *painter) keepInside(c *caption, area vg.Rectangle) {
	size := p.measure(c.label, c.size)
	c.at.X = max(area.Min.X+c.align.X*size.X, min(c.at.X, area.Max.X-(1-c.align.X)*size.X))
	c.at.Y = max(area.Min.Y+c.align.Y*size.Y, min(c.at.Y, area.Max.Y-(1-c.align.Y)*size.Y))
}
