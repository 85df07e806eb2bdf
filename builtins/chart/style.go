package chart

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Style is what the user has chosen for a series. The chart chooses what is left at zero.
type Style struct {
	Colour     color.NRGBA
	Line       string  // one of LineStyles
	LineWidth  float64 // in points
	Marker     string  // one of MarkerNames
	MarkerSize float64 // across, in points
	Opacity    float64
}

// None is the line style, and the marker, that draws nothing.
const None = "none"

// LineStyles are the names of the dashes, in the order in which series get them.
var LineStyles = []string{"-", "--", ":", "-.", "-..", None}

// dashes are the lengths of the dashes and gaps of LineStyles, in line widths.
var dashes = [][]vg.Length{nil, {4, 1.8}, {1, 1.5}, {5, 1.4, 1, 1.4}, {4, 1.2, 1, 1.2, 1, 1.2}}

// hatches are the directions of the lines on bars, in degrees.
var hatches = [][]float64{nil, {45}, {135}, {45, 135}, {0}, {0, 90}}

// Palette is that of Okabe and Ito, which people with any common colour blindness can tell apart. The lists of colours,
// dashes and markers have lengths with no common factor, so that their combinations are slow to repeat.
var Palette = []color.NRGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {90, 90, 90, 255},
}

var (
	black        = color.NRGBA{A: 255}
	white        = color.NRGBA{255, 255, 255, 255}
	referenceInk = color.NRGBA{60, 60, 60, 255}
)

// MarkerNames returns the markers that a style may name.
func MarkerNames() (names []string) {
	for _, m := range markers {
		names = append(names, m.name)
	}
	return append(names, None)
}

const (
	markerRadius  = 2.8 // like all widths here, in points at a font size of 10
	fewPoints     = 30  // up to which a line has a marker at each
	manyPoints    = 100 // beyond which lines and markers are finer
	sparseMarkers = 6   // across the axes, on a line of more than a few points
	fewLabels     = 3   // up to which colours differ enough in grey, with markers
)

type marking int

const (
	noneMarked marking = iota
	someMarked
	allMarked
)

// A pen is a style with nothing left to choose.
type pen struct {
	ink, fill, whiskerInk color.NRGBA
	stroke                draw.LineStyle
	noLine                bool
	glyph                 draw.GlyphStyle
	marking               marking
	stagger               vg.Length // the share of their spacing at which sparse markers start
	hatch                 []float64
	unit                  vg.Length // the scale of widths, which follows the font's size
	coarse                bool
}

func (p *painter) plainPen(ink color.NRGBA, width vg.Length) pen {
	unit := p.em / 10
	stroke := draw.LineStyle{Color: ink, Width: width * unit}
	return pen{ink: ink, fill: ink, whiskerInk: ink, stroke: stroke, unit: unit, coarse: p.coarse}
}

// A wardrobe gives each label of a chart its own style.
type wardrobe struct {
	places  map[string]int
	colours map[string]color.NRGBA // the first that the user chose for each label
	dashed  bool                   // colours and markers are not enough to tell the lines apart in grey
}

func newWardrobe(panels []Panel) *wardrobe {
	w := &wardrobe{places: map[string]int{}, colours: map[string]color.NRGBA{}}
	lines := map[string]bool{}
	for _, panel := range panels {
		for _, s := range panel.Series {
			if s.Label == "" || s.Kind.IsReference() {
				continue
			}
			if _, seen := w.places[s.Label]; !seen {
				w.places[s.Label] = len(w.places)
			}
			w.colours[s.Label] = cmp.Or(w.colours[s.Label], s.Style.Colour)
			if s.Kind == Line {
				lines[s.Label] = true
				w.dashed = w.dashed || len(s.X) > fewPoints || s.Style.Marker == None
			}
		}
	}
	w.dashed = len(lines) > 1 && w.dashed || len(lines) > fewLabels
	return w
}

// placesIn returns the place in the order of styles of each series of a panel. Those without a label avoid the places
// of the others, but for a band, which goes with the series next to it.
func (w *wardrobe) placesIn(series []Series) []int {
	next := 0
	if slices.ContainsFunc(series, func(s Series) bool { return s.Label != "" && !s.Kind.IsReference() }) {
		next = len(w.places)
	}
	places := make([]int, len(series))
	for i, s := range series {
		switch {
		case s.Label != "":
			places[i] = w.places[s.Label]
		case s.Kind == Trial: // it goes with its summary, which comes next
			places[i] = next
		case s.Kind != Box && s.Kind != Band && !s.Kind.IsReference():
			places[i] = next
			next++
		}
	}
	for i, s := range series {
		switch {
		case s.Kind != Band || s.Label != "":
		case series[0].Kind == Band && i+1 < len(series):
			places[i] = places[i+1]
		case i > 0:
			places[i] = places[i-1]
		}
	}
	return places
}

func (p *painter) newPen(s *Series, w *wardrobe, place int) pen {
	style := s.Style
	ink := cmp.Or(style.Colour, w.colours[s.Label], Palette[place%len(Palette)])
	width, radius := vg.Length(1.4), vg.Length(markerRadius)
	if len(s.X) > manyPoints {
		width = 1.1
	}
	dash := 0
	shade := 0.2 // the opacity of areas
	marking := noneMarked
	switch s.Kind {
	case Line:
		if s.Label != "" && w.dashed {
			dash = place % len(dashes)
		}
		if len(s.X) <= fewPoints || style.Marker != "" || style.Line == None {
			marking = allMarked
		} else if s.Label != "" && len(w.places) > len(dashes) {
			marking = someMarked
		}
	case Points:
		marking = allMarked
	case Trial:
		width = 0.6
		style.Opacity = 0.35
	case Band:
		width = 0.6
	case Bars:
		shade = 1
	case HLine, VLine, Slope:
		ink = cmp.Or(style.Colour, referenceInk)
		width = 0.9
		dash = 1
	}
	if marking == allMarked && len(s.X) > manyPoints {
		radius /= 2
	}
	faded := func(opacity float64) color.NRGBA { return color.NRGBA{ink.R, ink.G, ink.B, uint8(255*opacity + 0.5)} }
	out := p.plainPen(faded(cmp.Or(style.Opacity, 1)), width)
	out.fill = faded(cmp.Or(style.Opacity, shade))
	if s.Kind == Line { // a band stays lighter than its line
		out.fill = faded(cmp.Or(style.Opacity, 1) * shade)
	}
	out.stroke.Width = cmp.Or(vg.Length(style.LineWidth), out.stroke.Width)
	out.noLine = style.Line == None || s.Kind == Points || s.Kind == Band && style.Line == "" && !p.coarse
	if i := slices.Index(LineStyles[:len(dashes)], style.Line); i >= 0 {
		dash = i
	}
	for _, length := range dashes[dash] {
		out.stroke.Dashes = append(out.stroke.Dashes, length*max(out.stroke.Width, out.unit))
	}
	out.glyph = draw.GlyphStyle{Color: out.ink, Radius: cmp.Or(vg.Length(style.MarkerSize/2), radius*out.unit)}
	out.glyph.Shape = markers[place%len(markers)]
	if i := slices.IndexFunc(markers, func(m marker) bool { return m.name == style.Marker }); i >= 0 {
		out.glyph.Shape = markers[i]
	}
	if style.Marker != None {
		out.marking = marking
	}
	out.stagger = vg.Length(place%len(dashes)+1) / vg.Length(len(dashes)+1)
	if s.Kind == Bars {
		out.dressBars(place, len(w.places))
	}
	return out
}

func (p *pen) dressBars(place, labels int) {
	blocks := []rune("█▒▓░#=")
	p.glyph.Shape = marker{symbol: blocks[place%len(blocks)]}
	p.glyph.Radius = markerRadius
	p.whiskerInk = black
	if labels > fewLabels {
		p.hatch = hatches[place%len(hatches)]
	}
}
