package chart

import (
	"context"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// palette is that of Okabe and Ito, which people with any common colour blindness can tell apart. Markers
// and dashes differ too, for print in grey.
var palette = []color.NRGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {90, 90, 90, 255},
}

// A medium is what differs between a file and a terminal.
type medium struct {
	text    text.Handler
	markers []draw.GlyphDrawer
	coarse  bool // too coarse for grid lines, dashes and shading
	vector  bool // it keeps every shape that is drawn
}

// A painter lays a chart out on a canvas.
type painter struct {
	medium
	ctx    context.Context
	target vg.Canvas
	labels []string // in the order of their styles
	legend plot.Legend
}

func (c *Chart) draw(ctx context.Context, canvas draw.Canvas, m medium) {
	p := &painter{medium: m, ctx: ctx, target: canvas.Canvas, legend: plot.NewLegend()}
	p.legend.TextStyle = p.style(p.legend.TextStyle, 10)
	p.legend.Top = true
	p.legend.Left = true
	p.legend.Padding = 3
	p.legend.ThumbnailWidth = 24
	if m.coarse {
		p.legend.Padding = 0
	}
	columns := c.columns()
	tiles := draw.Tiles{Cols: columns, Rows: (len(c.Panels) + columns - 1) / columns, PadX: 14, PadY: 12}
	plots := make([]*plot.Plot, len(c.Panels))
	for i := range c.Panels {
		if ctx.Err() != nil {
			return
		}
		plots[i] = p.panel(&c.Panels[i], canvas.Size().X/vg.Length(tiles.Cols), canvas.Size().Y/vg.Length(tiles.Rows))
	}
	if !m.coarse {
		canvas = draw.Crop(canvas, 6, -8, 6, -6)
	}
	if c.Title != "" {
		style := p.style(plots[0].Title.TextStyle, 13)
		shrink(&style, c.Title, canvas.Size().X)
		canvas.FillText(style, vg.Point{X: canvas.Center().X, Y: canvas.Max.Y}, c.Title)
		canvas.Max.Y -= style.Height(c.Title) + 8
	}
	if len(p.labels) > 0 { // beside the panels, where it can hide nothing
		p.fitLegend(canvas.Size().X/2, canvas.Size().Y-12)
		width := min(p.legend.Rectangle(canvas).Size().X, canvas.Size().X/2)
		p.legend.Draw(draw.Crop(canvas, canvas.Size().X-width, 0, 0, -12))
		canvas.Max.X -= width + 12
	}
	for i, panel := range plots {
		if ctx.Err() != nil {
			return
		}
		tile := tiles.At(canvas, i%columns, i/columns)
		if heat := c.Panels[i].Heat; heat != nil {
			tile = p.drawScale(heat, panel, tile)
		}
		drawPanel(panel, tile)
	}
}

// minTextSize is the least that text shrinks to, in points.
const minTextSize = 1

// shrink makes a text smaller if it is wider than the room, where its ends would be cut off.
func shrink(style *text.Style, txt string, room vg.Length) {
	if width := style.Width(txt); width > room && width > 0 {
		style.Font.Size = max(minTextSize, style.Font.Size*room/width)
	}
}

// fitLegend makes the legend smaller if it would be cut off.
func (p *painter) fitLegend(width, height vg.Length) {
	style := &p.legend.TextStyle
	if size := p.legend.Rectangle(draw.Canvas{}).Size(); size.Y > height {
		style.Font.Size = max(minTextSize, style.Font.Size*height/size.Y)
		p.legend.Padding *= height / size.Y
	}
	for _, label := range p.labels {
		shrink(style, " "+label, width-p.legend.ThumbnailWidth)
	}
}

// drawPanel draws the label of the y axis itself. The library would make room for it at the arithmetic
// middle of the axis, which on a log scale is the top.
func drawPanel(panel *plot.Plot, tile draw.Canvas) {
	// The labels are centred on the data, which lie to the right of the y axis and above the x axis.
	data := panel.DataCanvas(tile)
	shrink(&panel.Title.TextStyle, panel.Title.Text, data.Size().X)
	shrink(&panel.X.Label.TextStyle, panel.X.Label.Text, data.Size().X)
	shrink(&panel.Y.Label.TextStyle, panel.Y.Label.Text, 2*(tile.Max.Y-data.Center().Y))
	if label := panel.Y.Label; label.Text != "" {
		panel.Y.Label.Text = ""
		label.TextStyle.Rotation = math.Pi / 2
		tile.Min.X += label.TextStyle.Height(label.Text)
		middle := panel.DataCanvas(tile)
		tile.FillText(label.TextStyle, vg.Point{X: tile.Min.X, Y: middle.Center().Y}, label.Text)
		tile.Min.X += label.Padding
	}
	panel.Draw(tile)
}

func (c *Chart) columns() int {
	switch n := len(c.Panels); {
	case c.Columns > 0:
		return min(c.Columns, n)
	case n <= 3:
		return n
	}
	return int(math.Ceil(math.Sqrt(float64(len(c.Panels)))))
}

func (p *painter) style(s text.Style, size vg.Length) text.Style {
	s.Handler = p.text
	s.Font.Variant = "Sans"
	s.Font.Size = size
	return s
}

func (p *painter) axis(target *plot.Axis, a Axis, room int, values ...[]float64) {
	target.Label.Text = a.Label
	target.Tick.Marker = a.ticker(max(3, min(room, 9)))
	target.Label.TextStyle = p.style(target.Label.TextStyle, 11)
	target.Tick.Label = p.style(target.Tick.Label, 10)
	target.Min, target.Max = a.span(values...)
	target.Padding = 0
	target.Label.Padding = 4
	target.Tick.Length = 5
	if a.Log {
		target.Scale = plot.LogScale{}
	}
}

func (p *painter) panel(panel *Panel, width, height vg.Length) *plot.Plot {
	out := plot.New()
	out.Title.Text = panel.Title
	out.Title.TextStyle = p.style(out.Title.TextStyle, 11)
	out.Title.Padding = 6
	out.BackgroundColor = nil
	var xs, ys [][]float64
	if panel.Heat != nil {
		out.Add(heatImage(p.ctx, panel))
	} else if !p.coarse {
		grid := plotter.NewGrid()
		grid.Vertical.Color = color.Gray{228}
		grid.Horizontal.Color = color.Gray{228}
		out.Add(grid)
	}
	data := &layer{ctx: p.ctx, target: p.target, vector: p.vector}
	out.Add(data)
	for i, s := range panel.Series {
		xs = append(xs, s.X)
		ys = append(ys, s.Y, s.Low, s.High)
		if s.Kind == Bars && !panel.Y.Log {
			ys = append(ys, []float64{0})
		}
		style := i
		newLabel := false
		if s.Label != "" {
			newLabel = !slices.Contains(p.labels, s.Label)
			if newLabel {
				p.labels = append(p.labels, s.Label)
			}
			style = slices.Index(p.labels, s.Label)
		} else if s.Kind == Box {
			style = 0
		}
		m := p.newMark(s, panel, style)
		data.marks = append(data.marks, m)
		if newLabel {
			p.legend.Add(s.Label, m)
		}
	}
	p.axis(&out.X, panel.X, int(width/60), xs...)
	p.axis(&out.Y, panel.Y, int(height/30), ys...)
	return out
}
