package chart

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/plot/vg"
)

// Ramps are the names of the colour scales.
var Ramps = []string{"viridis", "magma", "gray", "coolwarm"}

// ramps are their colours at even steps. The lightness of the first three rises steadily, so they read the same in grey
// and to the colour-blind. The last is for values of both signs.
var ramps = [][][3]float64{
	{{60, 10, 90}, {58, 82, 140}, {32, 144, 140}, {94, 200, 98}, {250, 230, 40}},
	{{5, 5, 20}, {80, 18, 123}, {182, 54, 121}, {251, 135, 97}, {252, 250, 190}},
	{{20, 20, 20}, {240, 240, 240}},
	{{59, 76, 192}, {141, 176, 254}, {221, 221, 221}, {244, 154, 123}, {180, 4, 38}},
}

// A scale turns the values of one or more fields into colours.
type scale struct {
	side    // as its colour bar shows it
	ramp    [][3]float64
	levels  []float64 // of contours, rising
	stepped bool      // it has one colour between each two levels
}

// giveScales gives each field its scale. It returns that of the colour bar which all share, if there is one.
func (c *Chart) giveScales(frames []*frame) (sharedBar *scale) {
	var all []Field
	for _, f := range frames {
		all = append(all, f.Fields...)
	}
	var shared *scale
	if c.ShareColour && all != nil {
		shared = newScale(all)
	}
	for _, f := range frames {
		for i, field := range f.Fields {
			s := shared
			if s == nil {
				s = newScale(f.Fields[i : i+1])
			}
			f.scales = append(f.scales, s)
			if field.isLines() && field.Labelled {
				continue
			}
			if shared != nil {
				sharedBar = s
			} else if f.bar == nil {
				f.bar = s
			}
		}
	}
	return sharedBar
}

func newScale(fields []Field) *scale {
	const usualLevels = 10
	s := &scale{side: side{edge: rightEdge}}
	axis := fields[0].Scale
	var limits []float64
	lo, hi := math.Inf(1), math.Inf(-1)
	ramp, count := "", 0
	for _, f := range fields {
		for _, z := range f.Values.RawMatrix().Data {
			if axis.shows(z) {
				lo, hi = min(lo, z), max(hi, z)
			}
		}
		limits = append(limits, f.Scale.Limits...)
		axis.Label = cmp.Or(axis.Label, f.Scale.Label)
		ramp = cmp.Or(ramp, f.Ramp)
		count = cmp.Or(count, f.LevelCount)
		s.levels = append(s.levels, f.Levels...)
		s.stepped = s.stepped || f.Kind == FilledContours
	}
	s.stepped = s.stepped && !slices.ContainsFunc(fields, func(f Field) bool { return f.Kind == Heat })
	s.ramp = ramps[max(0, slices.Index(Ramps, ramp))]
	if limits != nil {
		lo, hi = slices.Min(limits), slices.Max(limits)
	} else if (Axis{Log: axis.Log, Limits: []float64{lo, hi}}).check("") != nil { // all values are about the same
		lo, hi = axis.span([]float64{lo})
	} else if ramp == "coolwarm" && lo < 0 && hi > 0 {
		lo, hi = min(lo, -hi), max(hi, -lo)
	}
	slices.Sort(s.levels)
	s.levels = slices.Compact(s.levels)
	if s.levels == nil {
		s.levels = roundLevels(axis, lo, hi, cmp.Or(count, usualLevels))
	}
	if s.stepped { // the steps at the ends hold all that lies beyond the levels
		if first := s.levels[0]; lo < first {
			s.levels = slices.Insert(s.levels, 0, lo)
		}
		if last := s.levels[len(s.levels)-1]; hi > last {
			s.levels = append(s.levels, hi)
		}
		lo, hi = s.levels[0], s.levels[len(s.levels)-1]
	}
	s.ruler = newRuler(axis, lo, hi)
	return s
}

// roundLevels returns round numbers that cut a range into at most about count parts, and enclose it.
func roundLevels(a Axis, lo, hi float64, count int) (levels []float64) {
	if decades := math.Log10(hi) - math.Log10(lo); a.Log && decades > 1 {
		digits := []float64{1}
		if 3*decades <= float64(count) {
			digits = []float64{1, 2, 5}
		}
		every := int(math.Ceil(decades / float64(count)))
		for e := int(math.Floor(math.Log10(lo))); levels == nil || levels[len(levels)-1] < hi; e += every {
			for _, digit := range digits {
				level := digit * math.Pow10(min(e, 307))
				if level <= lo {
					levels = nil
				}
				if len(levels) == 0 || levels[len(levels)-1] < hi {
					levels = append(levels, level)
				}
			}
		}
		return levels
	}
	step := roundStep(hi-lo, count)
	const slack = 1e-9 // keeps rounding from adding a level
	for k := math.Floor(lo/step + slack); k <= math.Ceil(hi/step-slack); k++ {
		if a.shows(k * step) {
			levels = append(levels, k*step+0)
		}
	}
	if levels == nil {
		return []float64{lo, hi}
	}
	return levels
}

func (s *scale) colourAt(share float64) color.NRGBA {
	position := max(0, min(1, share)) * float64(len(s.ramp)-1)
	i := min(int(position), len(s.ramp)-2)
	mix := func(k int) uint8 { return uint8(s.ramp[i][k] + (position-float64(i))*(s.ramp[i+1][k]-s.ramp[i][k])) }
	return color.NRGBA{mix(0), mix(1), mix(2), 255}
}

// colour returns the colour of a value, which is white if the scale cannot show it.
func (s *scale) colour(z float64) color.NRGBA {
	switch {
	case !s.shows(z):
		return white
	case !s.stepped:
		return s.colourAt(s.share(z))
	}
	steps := len(s.levels) - 1
	step := sort.Search(steps-1, func(i int) bool { return s.levels[i+1] > z })
	return s.colourAt((float64(step) + 0.5) / float64(steps))
}

// The width of a colour bar, and its distance from the panels, in font sizes.
const (
	barWidth = 1.1
	barGap   = 0.8
)

// fitBar chooses the ticks of a colour bar, and returns the width that it takes.
func (p *painter) fitBar(s *scale, height vg.Length) vg.Length {
	if s.stepped {
		s.Ticks = nil
		for i, level := range s.levels {
			isEnd := i == 0 || i == len(s.levels)-1
			if label := NumberLabel(level); !isEnd || isRound(level) || len(s.levels) == 2 {
				s.Ticks = append(s.Ticks, Tick{level, label})
			}
		}
	}
	p.fit(&s.side, height, vg.Length(math.Inf(1)))
	return (barGap+barWidth)*p.em + p.thickness(&s.side)
}

// isRound reports whether a number has at most three digits, as a level has and the greatest of some data seldom does.
func isRound(x float64) bool {
	digits := x / math.Pow10(int(math.Floor(math.Log10(math.Abs(x))))-2)
	return x == 0 || math.Abs(digits-math.Round(digits)) < 1e-6
}

// drawBar draws a colour bar at the right of an area.
func (p *painter) drawBar(s *scale, beside vg.Rectangle) {
	const pixels = 512
	area := beside
	area.Min.X = beside.Max.X + barGap*p.em
	area.Max.X = area.Min.X + barWidth*p.em
	p.drawImage(area, 1, pixels, func(_, y int) color.NRGBA { return s.colour(s.value((float64(y) + 0.5) / pixels)) })
	if !p.coarse {
		strokeLines(p.canvas, p.plainPen(black, axisWidth).stroke, outline(area))
	}
	p.drawSide(&s.side, area, area.Size().Y)
}
