package chart

import (
	"math"

	"gonum.org/v1/plot/vg"

	"ersatz/builtins/num/work"
)

const (
	// maxVectorPoints is the most points that a panel of an SVG or PDF file holds as shapes. With more, a file takes
	// many megabytes and its viewer many seconds, so the data become an image under the same axes and text.
	maxVectorPoints = 50_000
	// Such an image has 300 pixels to the inch, for print, unless that makes more than maxLayerPixels.
	layerScale     = 300.0 / 72
	maxLayerPixels = 16e6
	// layerMargin holds the markers at the edge of the axes.
	layerMargin = 4
)

// paintLayer paints the sketches of one panel, and then their captions.
func (p *painter) paintLayer(area vg.Rectangle, sketches []*sketch) {
	task := work.Start(p.ctx, "drawing", len(sketches))
	defer task.End()
	points := 0
	for _, s := range sketches {
		points += s.points
	}
	target := p.canvas
	var image *raster
	if p.vector && points > maxVectorPoints {
		area = grown(area, layerMargin)
		scale := min(layerScale, math.Sqrt(maxLayerPixels/float64(area.Size().X*area.Size().Y)))
		image = newRaster(p.ctx, area, scale)
		target = image
	}
	for _, s := range sketches {
		if p.ctx.Err() != nil {
			return
		}
		s.paint(target)
		task.Add(1)
	}
	if image != nil && p.ctx.Err() == nil {
		p.canvas.DrawImage(image.area, image.pixels)
	}
	for _, s := range sketches {
		for _, c := range s.captions {
			p.write(c)
		}
	}
}
