// Package chart draws line, scatter, box, histogram and heat charts, to files or in a terminal.
package chart

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Kind is a way to draw a series.
type Kind int

// The kinds of series.
const (
	Line   Kind = iota // with a band from Low to High, if there is one
	Points             // markers only
	Box                // the spread of Y, at the position X[0]
	Bars               // Y[i] from X[i] to X[i+1]
)

// A Series is one set of values. Those that an axis cannot show, such as NaN or 0 on a log axis, are left out.
type Series struct {
	Kind      Kind
	Label     string // series with one label share a colour and a legend entry
	X, Y      []float64
	Low, High []float64
	Width     float64 // of a box, in units of X
}

// An Axis says how one coordinate is shown.
type Axis struct {
	Label      string
	Log        bool
	Limits     []float64 // none, or the two ends
	Categories []string  // names for the positions 0, 1, ...
}

// A Heat is a matrix shown in colour, with its first row at the bottom. It fills the axes' limits.
type Heat struct {
	Values *mat.Dense
	Scale  Axis
}

// A Panel is one pair of axes.
type Panel struct {
	Title  string
	X, Y   Axis
	Series []Series
	Heat   *Heat
}

// A Chart is panels in rows, with one legend beside them.
type Chart struct {
	Title   string
	Panels  []Panel
	Columns int
	// Size is the width and height in inches; nil lets the panels decide.
	Size []float64
}

// Limits on a chart.
const (
	MaxPanels = 64
	MaxSeries = 2000
	MaxInches = 60
)

// shows reports whether the axis has a place for a value.
func (a Axis) shows(x float64) bool { return math.Abs(x) <= 1e300 && (!a.Log || x >= 1e-300) }

// span returns the ends of the axis that shows the given values, with a margin.
func (a Axis) span(values ...[]float64) (lo, hi float64) {
	if a.Limits != nil {
		return a.Limits[0], a.Limits[1]
	}
	if a.Categories != nil {
		return -0.6, float64(len(a.Categories)) - 0.4
	}
	lo, hi = math.Inf(1), math.Inf(-1)
	for _, list := range values {
		for _, x := range list {
			if a.shows(x) {
				lo, hi = min(lo, x), max(hi, x)
			}
		}
	}
	if a.Log {
		lo, hi = math.Log(lo), math.Log(hi)
	}
	margin := 0.04 * (hi - lo)
	switch size := max(-lo, hi); {
	case a.Log && hi-lo < 1e-9:
		margin = math.Ln10
	case size < 1e-290:
		margin = 1
	case hi-lo < 1e-11*size:
		margin = size / 10
	}
	if a.Log {
		return math.Exp(lo - min(margin, 10)), math.Exp(hi + min(margin, 10))
	}
	return lo - margin, hi + margin
}

func (a Axis) check(name string) error {
	if a.Limits != nil && (len(a.Limits) != 2 || !a.shows(a.Limits[0]) || !a.shows(a.Limits[1]) ||
		!(a.Limits[1]-a.Limits[0] > 1e-12*math.Abs(a.Limits[0])+1e-300)) {
		return fmt.Errorf("the limits of %s must be two rising numbers, positive on a log axis, got %v", name, a.Limits)
	}
	return nil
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
	if p.Heat != nil {
		for _, z := range p.Heat.Values.RawMatrix().Data {
			tally(p.Heat.Scale.shows(z))
		}
	}
	for _, s := range p.Series {
		for i, y := range s.Y {
			if s.Kind != Bars || y != 0 { // an empty bin is no loss
				tally(p.Y.shows(y) && p.X.shows(s.X[min(i, len(s.X)-1)]))
			}
		}
	}
	return shown, hidden
}

// Check returns an error if the chart cannot be drawn, and otherwise how many values it leaves out.
func (c *Chart) Check() (hidden int, err error) {
	if len(c.Panels) < 1 || len(c.Panels) > MaxPanels {
		return 0, fmt.Errorf("a chart has 1 to %d panels, not %d", MaxPanels, len(c.Panels))
	}
	if c.Size != nil && (len(c.Size) != 2 || !(slices.Min(c.Size) >= 1 && slices.Max(c.Size) <= MaxInches)) {
		return 0, fmt.Errorf("size is a width and a height from 1 to %d inches, got %v", MaxInches, c.Size)
	}
	for _, p := range c.Panels {
		if len(p.Series) > MaxSeries {
			return 0, fmt.Errorf("a panel has at most %d series, not %d", MaxSeries, len(p.Series))
		}
		if err := errors.Join(p.X.check("x"), p.Y.check("y")); err != nil {
			return 0, err
		}
		shown, left := p.count()
		hidden += left
		if shown > 0 {
			continue
		}
		if left > 0 && (p.X.Log || p.Y.Log || p.Heat != nil && p.Heat.Scale.Log) {
			return 0, errors.New("there is nothing to draw: a log axis needs positive, finite values")
		}
		return 0, errors.New("there is nothing to draw: no value is finite")
	}
	return hidden, nil
}

// Histograms returns a series of bars for each list of values, over the same bins.
func Histograms(labels []string, lists [][]float64, bins int, x Axis) []Series {
	lo, hi := x.span(lists...)
	identity := func(v float64) float64 { return v }
	to, from := identity, identity
	if x.Log {
		to, from = math.Log, math.Exp
	}
	lo, hi = to(lo), to(hi)
	if x.Limits == nil {
		const trim = 0.037 // just under the share of the span that is its margin at each end
		lo, hi = lo+trim*(hi-lo), hi-trim*(hi-lo)
	}
	edges := make([]float64, bins+1)
	for i := range edges {
		edges[i] = from(lo + (hi-lo)*float64(i)/float64(bins))
	}
	var series []Series
	for k, list := range lists {
		counts := make([]float64, bins)
		for _, v := range list {
			if share := (to(v) - lo) / (hi - lo); x.shows(v) && share >= 0 && share <= 1 {
				counts[min(bins-1, int(share*float64(bins)))]++
			}
		}
		series = append(series, Series{Kind: Bars, Label: labels[k], X: edges, Y: counts})
	}
	return series
}
