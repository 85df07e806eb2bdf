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
