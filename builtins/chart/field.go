package chart

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
)

// A FieldKind is a way to draw a field.
type FieldKind int

// The kinds of fields.
const (
	Heat FieldKind = iota // a cell of colour around each point
	Contours
	FilledContours
)

// MaxLevels is the most contours that a field has.
const MaxLevels = 200

// A Field is values on a grid, with a row for each Y and a column for each X. Both rise.
type Field struct {
	Kind       FieldKind
	X, Y       []float64
	Values     *mat.Dense
	Scale      Axis
	Ramp       string    // one of Ramps, or ""
	Levels     []float64 // nil for round ones
	LevelCount int       // about how many those are, or 0
	Labelled   bool      // contour lines show their levels
	Style      Style     // of contour lines
}

func (f *Field) isLines() bool { return f.Kind == Contours }

func (f *Field) check(p *Panel) error {
	rows, columns := f.Values.Dims()
	switch {
	case len(f.X) != columns || len(f.Y) != rows:
		return fmt.Errorf("z needs a row for each of the %d values of y and a column for each of the %d of x, "+
			"but its shape is (%d, %d)", len(f.Y), len(f.X), rows, columns)
	case f.Kind != Heat && min(rows, columns) < 2:
		return fmt.Errorf("contours need at least 2 rows and 2 columns, but the shape is (%d, %d)", rows, columns)
	case !rises(f.X, p.X) || !rises(f.Y, p.Y):
		return errors.New("the x and y of a grid must be finite and rise, and be positive on a log axis")
	case len(f.Levels) > MaxLevels || slices.ContainsFunc(f.Levels, func(z float64) bool { return !f.Scale.shows(z) }):
		return fmt.Errorf("levels are at most %d finite numbers, positive on a log scale", MaxLevels)
	}
	return f.Scale.check("the colours")
}

func rises(values []float64, a Axis) bool {
	for i, v := range values {
		if !a.shows(v) || i > 0 && !(v-values[i-1] > 1e-12*math.Abs(v)+1e-300) {
			return false
		}
	}
	return true
}

// cellEdges returns the edges of the cells around some points, halfway between them along an axis.
func cellEdges(points []float64, a Axis) []float64 {
	n := len(points)
	if n == 1 && a.Log {
		return []float64{points[0] / 2, points[0] * 2}
	}
	if n == 1 {
		half := max(0.5, 1e-6*math.Abs(points[0]))
		return []float64{points[0] - half, points[0] + half}
	}
	between := func(i int, share float64) float64 {
		r := newRuler(Axis{Log: a.Log}, points[i], points[i+1])
		return r.value(share)
	}
	edges := []float64{between(0, -0.5)}
	for i := range n - 1 {
		edges = append(edges, between(i, 0.5))
	}
	return append(edges, between(n-2, 1.5))
}

// ends returns how far the field reaches along one of its axes.
func (f *Field) ends(points []float64, a Axis) []float64 {
	if f.Kind == Heat {
		points = cellEdges(points, a)
	}
	return []float64{points[0], points[len(points)-1]}
}

func (p *painter) drawField(f *frame, field *Field, s *scale) {
	switch {
	case field.isLines():
		p.sketchContours(f, field, s)
	case field.Kind == FilledContours && !p.coarse:
		p.sketchFilled(f, field, s)
	default:
		p.drawHeat(f, field, s)
	}
}

// visibleCells returns the shares of an axis between which cells lie, and the cell under each pixel of an image of
// them. There are many pixels to a cell if the cells are few, because viewers blur an image that they have to enlarge.
func visibleCells(points []float64, r *ruler) (from, to float64, cells []int) {
	const fewestPixels, mostPixels = 600, 2000
	n := len(points)
	edges := cellEdges(points, r.Axis)
	a, b := r.share(edges[0]), r.share(edges[n])
	from, to = max(0, min(a, b)), min(1, max(a, b))
	cells = make([]int, min(mostPixels, n*((fewestPixels+n-1)/n)))
	for i := range cells {
		value := r.value(from + (to-from)*(float64(i)+0.5)/float64(len(cells)))
		cells[i] = sort.SearchFloat64s(edges[1:n], value)
	}
	return from, to, cells
}

func (p *painter) drawHeat(f *frame, field *Field, s *scale) {
	left, right, columns := visibleCells(field.X, &f.x.ruler)
	bottom, top, rows := visibleCells(field.Y, &f.y.ruler)
	area := vg.Rectangle{
		Min: vg.Point{X: f.x.along(f.area, left).X, Y: f.y.along(f.area, bottom).Y},
		Max: vg.Point{X: f.x.along(f.area, right).X, Y: f.y.along(f.area, top).Y},
	}
	last := math.NaN()
	var ink color.NRGBA
	p.drawImage(area, len(columns), len(rows), func(x, y int) color.NRGBA {
		if z := field.Values.At(rows[y], columns[x]); z != last {
			last, ink = z, s.colour(z)
		}
		return ink
	})
}

// drawImage fills an area with pixels, which are counted from the bottom left.
func (p *painter) drawImage(area vg.Rectangle, width, height int, colour func(x, y int) color.NRGBA) {
	if size := area.Size(); !(size.X > 1 && size.Y > 1) {
		return
	}
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := 0; y < height && p.ctx.Err() == nil; y++ {
		for x := range width {
			img.SetRGBA(x, height-1-y, color.RGBA(colour(x, y)))
		}
	}
	if p.ctx.Err() == nil {
		p.canvas.DrawImage(area, img)
	}
}
