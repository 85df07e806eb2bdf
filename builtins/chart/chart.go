// Package chart draws lines, points, bars, boxes, heat maps and contours, to files or in a terminal.
//
// Every label may have mathematics between dollar signs. Text that must stay as it is goes through Literal.
package chart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Kind is a way to draw a series.
type Kind int

// The kinds of series. The last three are reference lines.
const (
	Line   Kind = iota // with a band, if there is one
	Points             // markers only
	Trial              // a faint line, which the legend leaves out
	Band               // the band only
	Box                // the spread of Y, at the position X[0]
	Steps              // Y[i] from X[i] to X[i+1]
	Bars               // from 0 to Y[i], at X[i]
	HLine              // at Y[0]
	VLine              // at X[0]
	Slope              // a power of x, from X[0] to X[1] and through Y[0]; the data decide what is nil
)

// A Range is an interval at each point of a series, or nothing.
type Range struct{ Low, High []float64 }

// A Series is one set of values. Those that an axis cannot show, such as NaN or 0 on a log axis, are left out.
type Series struct {
	Kind           Kind
	Label          string // series with one label share a style and a legend entry
	X, Y           []float64
	Band           Range
	XError, YError Range   // the ends of error bars
	Width          float64 // of a box or a bar, in units of X
	Horizontal     bool    // of bars: X runs along the vertical axis, and Y along the other
	Power          float64 // of a slope
	Style          Style
}

// A Panel is one pair of axes.
type Panel struct {
	Title  string
	X, Y   Axis
	NoGrid bool
	Fields []Field // under the series
	Series []Series
}

// A Chart is panels in rows, with one legend.
type Chart struct {
	Title   string
	Panels  []Panel
	Columns int
	// Size is the width and height in inches. The panels decide a height of 0, or both for nil.
	Size           []float64
	FontSize       float64 // in points; 0 lets the size decide
	DPI            float64 // of a PNG file; 0 for the usual
	Legend         string  // one of LegendPlaces, or "" for beside or below the panels, whichever suits
	ShareX, ShareY Sharing
	ShareColour    bool // the fields have one scale and one colour bar

	sharingColumns int // the columns by which axes are shared, if the panels had to be rearranged
}

// Limits on a chart.
const (
	MaxPanels = 64
	MaxSeries = 2000
	MaxInches = 60
)

// IsReference reports whether the kind is a line to compare the data with.
func (k Kind) IsReference() bool { return k >= HLine }

// axes returns the panel's axes for the series' X and for its Y.
func (s *Series) axes(p *Panel) (x, y Axis) {
	if s.Horizontal {
		return p.Y, p.X
	}
	return p.X, p.Y
}

// count returns how many of the panel's values can be shown and how many cannot.
func (p *Panel) count() (shown, hidden int) {
	tally := func(ok bool) {
		if ok {
			shown++
		} else {
			hidden++
		}
	}
	for _, f := range p.Fields {
		for _, z := range f.Values.RawMatrix().Data {
			tally(f.Scale.shows(z))
		}
	}
	for _, s := range p.Series {
		xAxis, yAxis := s.axes(p)
		switch s.Kind {
		case Slope:
		case HLine:
			tally(yAxis.shows(s.Y[0]))
		case VLine:
			tally(xAxis.shows(s.X[0]))
		case Band:
			for i, x := range s.X {
				tally(xAxis.shows(x) && yAxis.shows(s.Band.High[i]) && !math.IsNaN(s.Band.Low[i]))
			}
		default:
			for i, y := range s.Y {
				if s.Kind != Steps || y != 0 { // an empty bin is no loss
					tally(yAxis.shows(y) && xAxis.shows(s.X[min(i, len(s.X)-1)]))
				}
			}
		}
	}
	return shown, hidden
}

func (p *Panel) check() (hidden int, err error) {
	if len(p.Series) > MaxSeries {
		return 0, fmt.Errorf("a panel has at most %d series, not %d", MaxSeries, len(p.Series))
	}
	err = errors.Join(p.X.check("x"), p.Y.check("y"))
	anyLog := p.X.Log || p.Y.Log
	for _, f := range p.Fields {
		err = cmp.Or(err, f.check(p))
		anyLog = anyLog || f.Scale.Log
	}
	for _, s := range p.Series {
		if s.Kind == Slope {
			err = cmp.Or(err, s.checkSlope(p))
		}
	}
	shown, hidden := p.count()
	switch {
	case err != nil || shown > 0:
		return hidden, err
	case hidden > 0 && anyLog:
		return 0, errors.New("there is nothing to draw: a log axis needs positive, finite values")
	}
	return 0, errors.New("there is nothing to draw: no value is finite")
}

// Check returns an error if the chart cannot be drawn, and otherwise how many values it leaves out.
func (c *Chart) Check() (hidden int, err error) {
	if len(c.Panels) < 1 || len(c.Panels) > MaxPanels {
		return 0, fmt.Errorf("a chart has 1 to %d panels, not %d", MaxPanels, len(c.Panels))
	}
	fits := func(inches float64) bool { return inches >= 1 && inches <= MaxInches }
	if c.Size != nil && (len(c.Size) != 2 || !fits(c.Size[0]) || !fits(c.Size[1]) && c.Size[1] != 0) {
		return 0, fmt.Errorf("size is a width and a height from 1 to %d inches, got %v", MaxInches, c.Size)
	}
	for _, p := range c.Panels {
		left, err := p.check()
		if err != nil {
			return 0, err
		}
		hidden += left
	}
	return hidden, c.checkSharing()
}

// texts returns all the labels in the chart.
func (c *Chart) texts() []string {
	texts := []string{c.Title}
	for _, p := range c.Panels {
		texts = append(texts, p.Title, p.X.Label, p.Y.Label)
		texts = append(texts, p.X.Categories...)
		texts = append(texts, p.Y.Categories...)
		for _, tick := range slices.Concat(p.X.Ticks, p.Y.Ticks) {
			texts = append(texts, tick.Label)
		}
		for _, f := range p.Fields {
			texts = append(texts, f.Scale.Label)
		}
		for _, s := range p.Series {
			texts = append(texts, s.Label)
		}
	}
	return texts
}

// Mistake returns the first mistake in the mathematics of the chart's labels. Such a formula is shown as text.
func (c *Chart) Mistake() error {
	for _, label := range c.texts() {
		if _, mistake := readLabel(label); mistake != nil {
			return mistake
		}
	}
	return nil
}

// grid returns how the panels are arranged.
func (c *Chart) grid() (rows, columns int) {
	n := len(c.Panels)
	switch {
	case c.Columns > 0:
		columns = min(c.Columns, n)
	case n <= 3:
		columns = n
	default:
		columns = int(math.Ceil(math.Sqrt(float64(n))))
	}
	return (n + columns - 1) / columns, columns
}
