package chart

import (
	"context"
	"image"
	"image/color"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// ramp runs from dark blue through green to yellow. Its lightness rises steadily, so it reads the same in
// grey and to the colour-blind.
var ramp = [][3]float64{{60, 10, 90}, {58, 82, 140}, {32, 144, 140}, {94, 200, 98}, {250, 230, 40}}

func shadeAt(share float64) color.NRGBA {
	position := max(0, min(1, share)) * float64(len(ramp)-1)
	i := min(int(position), len(ramp)-2)
	mix := func(k int) uint8 { return uint8(ramp[i][k] + (position-float64(i))*(ramp[i+1][k]-ramp[i][k])) }
	return color.NRGBA{mix(0), mix(1), mix(2), 255}
}

// A picture fills the axes with an image.
type picture struct{ image.Image }

// Plot implements plot.Plotter.
func (p picture) Plot(c draw.Canvas, _ *plot.Plot) {
	if size := c.Size(); size.X > 1 && size.Y > 1 {
		c.DrawImage(c.Rectangle, p.Image)
	}
}

// paint returns an image of a matrix, with the first row at the bottom. Small matrices are enlarged
// first, because viewers blur an image that they have to enlarge.
func paint(ctx context.Context, values *mat.Dense, shade func(z float64) color.NRGBA) picture {
	rows, columns := values.Dims()
	pixels := func(n int) int { return min(2000, n*((600+n-1)/n)) }
	width, height := pixels(columns), pixels(rows)
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := 0; y < height && ctx.Err() == nil; y++ {
		row := values.RawRowView((height - 1 - y) * rows / height)
		for x := range width {
			img.SetNRGBA(x, y, shade(row[x*columns/width]))
		}
	}
	return picture{img}
}

func heatImage(ctx context.Context, panel *Panel) picture {
	scale := panel.Heat.Scale
	lo, hi := scale.span(panel.Heat.Values.RawMatrix().Data)
	logLo, logHi := math.Log(lo), math.Log(hi)
	return paint(ctx, panel.Heat.Values, func(z float64) color.NRGBA {
		switch {
		case !scale.shows(z):
			return color.NRGBA{255, 255, 255, 255}
		case scale.Log:
			return shadeAt((math.Log(z) - logLo) / (logHi - logLo))
		}
		return shadeAt((z - lo) / (hi - lo))
	})
}

// drawScale draws a heat map's colour bar at the right of a tile, and returns what is left for the map.
func (p *painter) drawScale(heat *Heat, main *plot.Plot, tile draw.Canvas) draw.Canvas {
	const steps = 256
	shares := mat.NewDense(steps, 1, nil)
	shares.Apply(func(i, _ int, _ float64) float64 { return float64(i) / (steps - 1) }, shares)
	bar := plot.New()
	bar.BackgroundColor = nil
	bar.Add(paint(p.ctx, shares, shadeAt))
	bar.HideX()
	bar.X.Min = 0
	bar.X.Max = 1
	bar.X.Padding = 0
	p.axis(&bar.Y, heat.Scale, int(tile.Size().Y/40), heat.Values.RawMatrix().Data)
	area := main.DataCanvas(tile)
	width := bar.DataCanvas(tile).Min.X - tile.Min.X + 12
	drawPanel(bar, draw.Crop(tile, tile.Size().X-width, 0, area.Min.Y-tile.Min.Y, area.Max.Y-tile.Max.Y))
	return draw.Crop(tile, 0, -width-12, 0, 0)
}
