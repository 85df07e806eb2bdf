package chart

import (
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"strconv"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A page is a canvas that becomes a file.
type page interface {
	vg.Canvas
	write(line textLine)
	encode(w io.Writer) error
}

// A brush is the state of a canvas. Charts use no transformations but to turn text, and all text goes round the
// canvas's own method, so those do nothing.
type brush struct {
	ink    color.NRGBA
	width  vg.Length
	dashes []vg.Length
}

func (b *brush) SetLineWidth(width vg.Length)                { b.width = width }
func (b *brush) SetLineDash(dashes []vg.Length, _ vg.Length) { b.dashes = dashes }

func (b *brush) SetColor(ink color.Color) {
	if ink == nil {
		ink = color.Black
	}
	b.ink = color.NRGBAModel.Convert(ink).(color.NRGBA)
}

func (*brush) Rotate(float64)                         {}
func (*brush) Translate(vg.Point)                     {}
func (*brush) Scale(_, _ float64)                     {}
func (*brush) Push()                                  {}
func (*brush) Pop()                                   {}
func (*brush) FillString(font.Face, vg.Point, string) {}

// eachPart visits a path as moves, lines, curves of degree three and closings, each with its points.
func eachPart(path vg.Path, visit func(kind int, points []vg.Point)) {
	points := make([]vg.Point, 0, 3)
	for _, part := range path {
		switch part.Type {
		case vg.CloseComp:
			visit(part.Type, nil)
		case vg.ArcComp:
			eachQuarter(part, visit)
		default:
			visit(part.Type, append(append(points, part.Control...), part.Pos))
		}
	}
}

// eachQuarter visits an arc, which starts where the pen is, as curves of at most a quarter turn.
func eachQuarter(arc vg.PathComp, visit func(kind int, points []vg.Point)) {
	count := math.Ceil(math.Abs(arc.Angle) / (math.Pi / 2))
	turn := arc.Angle / count
	reach := vg.Length(4.0 / 3 * math.Tan(turn/4)) // puts the middle of the curve on the circle
	radial := func(angle float64) (radius, tangent vg.Point) {
		sin, cos := math.Sincos(angle)
		radius = vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(arc.Radius)
		return arc.Pos.Add(radius), vg.Point{X: -radius.Y, Y: radius.X}.Scale(reach)
	}
	for i := range int(count) {
		from, leaving := radial(arc.Start + float64(i)*turn)
		to, arriving := radial(arc.Start + float64(i+1)*turn)
		visit(vg.CurveComp, []vg.Point{from.Add(leaving), to.Sub(arriving), to})
	}
}

// appendLengths appends each length to a hundredth of a point, and a blank.
func appendLengths(out []byte, lengths ...vg.Length) []byte {
	for _, length := range lengths {
		out = strconv.AppendFloat(out, math.Round(100*float64(length))/100, 'f', -1, 64)
		out = append(out, ' ')
	}
	return out
}

func encodePNG(w io.Writer, img image.Image) error {
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, img)
}

// appendMoved appends a path with each of its points moved.
func appendMoved(out, path vg.Path, move func(vg.Point) vg.Point) vg.Path {
	for _, part := range path {
		moved := vg.PathComp{Type: part.Type, Pos: move(part.Pos)}
		for _, control := range part.Control {
			moved.Control = append(moved.Control, move(control))
		}
		out = append(out, moved)
	}
	return out
}

func appendLine(path vg.Path, points ...vg.Point) vg.Path {
	for i, p := range points {
		if i == 0 {
			path.Move(p)
		} else {
			path.Line(p)
		}
	}
	return path
}

func appendPolygon(path vg.Path, corners ...vg.Point) vg.Path {
	path = appendLine(path, corners...)
	path.Close()
	return path
}

// outline returns the corners of a rectangle, with the first again at the end.
func outline(r vg.Rectangle) []vg.Point {
	return []vg.Point{r.Min, {X: r.Max.X, Y: r.Min.Y}, r.Max, {X: r.Min.X, Y: r.Max.Y}, r.Min}
}

func distance(a, b vg.Point) vg.Length {
	return vg.Length(math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)))
}

func grown(r vg.Rectangle, by vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: r.Min.Sub(vg.Point{X: by, Y: by}), Max: r.Max.Add(vg.Point{X: by, Y: by})}
}

func centre(r vg.Rectangle) vg.Point { return r.Min.Add(r.Max).Scale(0.5) }

// clipper returns a canvas that is good only for clipping to a rectangle.
func clipper(r vg.Rectangle) *draw.Canvas { return &draw.Canvas{Rectangle: r} }
