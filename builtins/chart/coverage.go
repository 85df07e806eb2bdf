package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"
)

// tileSide is the side, in pixels, of the squares by which a coverage keeps track of its work.
const tileSide = 16

// A coverage is how much of each pixel a line covers: the most that any of its segments does. Only the tiles that a
// line touches are painted, and a segment passes over those that are full, so a scribble gets cheaper as it grows.
type coverage struct {
	mask    *image.Alpha
	columns int // of tiles
	tiles   []tile
	touched []int
}

type tile struct {
	touched bool
	full    int // pixels
}

func newCoverage(bounds image.Rectangle) *coverage {
	columns, rows := bounds.Dx()/tileSide+1, bounds.Dy()/tileSide+1
	return &coverage{mask: image.NewAlpha(bounds), columns: columns, tiles: make([]tile, columns*rows)}
}

// A stroke is a line that is being drawn, with round joints. Its lengths are in pixels.
type stroke struct {
	radius    float64
	dashes    []float64 // the lengths of dashes and gaps in turn; none for a solid line
	period    float64   // their sum
	travelled float64
}

// share returns how much of a pixel the stroke covers, at a distance from a place along its current segment.
func (s *stroke) share(distance, along float64) float64 {
	share := min(s.radius+0.5-distance, 2*s.radius, 1)
	if s.period == 0 || share <= 0 {
		return share
	}
	place := s.travelled + along
	inside := 0.0 // how much of the pixel's length lies in a dash
	for i := 0; i < len(s.dashes); i += 2 {
		phase := (place - s.dashes[i]/2) / s.period
		fromMiddle := math.Abs(phase-math.Round(phase)) * s.period
		inside = max(inside, s.dashes[i]/2+0.5-fromMiddle)
		place -= s.dashes[i] + s.dashes[i+1]
	}
	return share * min(inside, 1)
}

// add covers a segment of a stroke. It steps along the segment's longer axis u, a tile at a time, and at each step
// across the other axis v.
func (c *coverage) add(s *stroke, from, to spot) {
	size := c.mask.Rect.Size()
	steep := math.Abs(to.y-from.y) > math.Abs(to.x-from.x)
	u0, v0 := from.x, from.y
	du, dv := to.x-from.x, to.y-from.y
	uSize, vSize := size.X, size.Y
	uPixel, vPixel := 1, c.mask.Stride // the steps to the next pixel
	uTile, vTile := 1, c.columns       // and to the next tile
	if steep {
		u0, v0 = v0, u0
		du, dv = dv, du
		uSize, vSize = vSize, uSize
		uPixel, vPixel = vPixel, uPixel
		uTile, vTile = vTile, uTile
	}
	length := math.Sqrt(du*du + dv*dv)
	if !(length > 0) {
		return
	}
	slope := dv / du
	cos, sin := du/length, dv/length
	reach := s.radius + 0.5
	across := reach / math.Abs(cos)
	middle := func(u int) float64 { return v0 + slope*(float64(u)+0.5-u0) }
	// between returns the pixels whose centres lie between two places.
	between := func(lo, hi float64, size int) (first, last int) {
		return max(0, int(lo+0.5)), min(size-1, int(hi-0.5))
	}
	first, last := between(min(u0, u0+du)-reach, max(u0, u0+du)+reach, uSize)
	for u := first; u <= last; {
		end := min(last, u/tileSide*tileSide+tileSide-1)
		a, b := middle(u), middle(end)
		if a > b {
			a, b = b, a
		}
		low, high := between(a-across, b+across, vSize)
		if !c.touch(u/tileSide*uTile, vTile, low/tileSide, high/tileSide) {
			u = end + 1
		}
		for ; u <= end; u++ {
			x := float64(u) + 0.5 - u0
			low, high := between(middle(u)-across, middle(u)+across, vSize)
			for v := low; v <= high; v++ {
				pixel := &c.mask.Pix[u*uPixel+v*vPixel]
				if *pixel == 255 {
					continue
				}
				y := float64(v) + 0.5 - v0
				along := x*cos + y*sin
				distance := math.Abs(y*cos - x*sin)
				if along < 0 || along > length {
					beyond := max(-along, along-length)
					distance = math.Sqrt(distance*distance + beyond*beyond)
				}
				level := int(255 * s.share(distance, along))
				if level == 255 {
					c.tiles[u/tileSide*uTile+v/tileSide*vTile].full++
				}
				*pixel = uint8(max(level, int(*pixel)))
			}
		}
	}
	s.travelled += length
}

// touch notes the tiles start + i*stride for i from first to last, and reports whether any has room for more.
func (c *coverage) touch(start, stride, first, last int) (room bool) {
	for i := first; i <= last; i++ {
		index := start + i*stride
		t := &c.tiles[index]
		if !t.touched {
			t.touched = true
			c.touched = append(c.touched, index)
		}
		room = room || t.full < tileSide*tileSide
	}
	return room
}

// flush paints what is covered, and clears the coverage.
func (c *coverage) flush(pixels *image.RGBA, ink color.Color) {
	source := image.NewUniform(ink)
	for _, index := range c.touched {
		corner := image.Pt(index%c.columns, index/c.columns).Mul(tileSide)
		square := image.Rect(0, 0, tileSide, tileSide).Add(corner).Intersect(c.mask.Rect)
		draw.DrawMask(pixels, square, source, image.Point{}, c.mask, square.Min, draw.Over)
		for y := square.Min.Y; y < square.Max.Y; y++ {
			clear(c.mask.Pix[c.mask.PixOffset(square.Min.X, y):][:square.Dx()])
		}
		c.tiles[index] = tile{}
	}
	c.touched = c.touched[:0]
}
