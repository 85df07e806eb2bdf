package chart

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/vg"
)

func (s *Series) checkSlope(p *Panel) error {
	if !p.X.Log || !p.Y.Log {
		return errors.New("a slope goes on data with two log axes: give them logx=True and logy=True")
	}
	hidden := func(x float64) bool { return !p.X.shows(x) }
	if slices.ContainsFunc(slices.Concat(s.X, s.Y), hidden) || s.X != nil && (len(s.X) != 2 || s.X[0] >= s.X[1]) {
		return errors.New("a slope runs between two rising, positive values of x, and from a positive y")
	}
	return nil
}

// slopeLabel returns the power of the axis's name if that is a symbol, and otherwise words.
func slopeLabel(name string, power float64) string {
	exponent := strconv.FormatFloat(power, 'g', 3, 64)
	if len([]rune(name)) == 1 {
		name = "$" + name + "$"
	}
	passages, _ := readLabel(name)
	if len(passages) == 3 && passages[0].text+passages[2].text == "" && len(passages[1].formula.items) == 1 {
		return "${" + strings.Trim(name, "$") + "}^{" + exponent + "}$"
	}
	return "slope " + numberLabel(exponent)
}

// A cloud is the points of a series, as logarithms.
type cloud struct{ x, y []float64 }

// within returns the part of a cloud in a range of x, with the points where its line crosses the ends.
func (c cloud) within(lo, hi float64) (part cloud) {
	for i, x := range c.x {
		if x >= lo && x <= hi {
			part.x = append(part.x, x)
			part.y = append(part.y, c.y[i])
		}
		for _, end := range []float64{lo, hi} {
			if i > 0 && (c.x[i-1]-end)*(x-end) < 0 {
				part.x = append(part.x, end)
				part.y = append(part.y, c.y[i]+(c.y[i-1]-c.y[i])*(end-x)/(c.x[i-1]-x))
			}
		}
	}
	return part
}

// clouds returns the lines and points that lie within the panel's limits, and the ranges that they cover.
func (f *frame) clouds() (clouds []cloud, x, y [2]float64) {
	x = [2]float64{math.Inf(1), math.Inf(-1)}
	y = x
	inside := func(a Axis, v float64) bool { return a.Limits == nil || v >= a.Limits[0] && v <= a.Limits[1] }
	for _, m := range f.marks {
		var c cloud
		for i := 0; m.Kind <= Points && i < len(m.X); i++ {
			if m.hasPoint(i) && inside(m.x, m.X[i]) && inside(m.y, m.Y[i]) {
				c.x = append(c.x, math.Log(m.X[i]))
				c.y = append(c.y, math.Log(m.Y[i]))
			}
		}
		if c.x != nil {
			clouds = append(clouds, c)
			x = [2]float64{min(x[0], slices.Min(c.x)), max(x[1], slices.Max(c.x))}
			y = [2]float64{min(y[0], slices.Min(c.y)), max(y[1], slices.Max(c.y))}
		}
	}
	return clouds, x, y
}

// placeSlope gives a slope its two ends. It lies beside the later part of the series whose own slope is nearest, on the
// side where fewer points are in its way.
func (f *frame) placeSlope(m *mark) {
	const from, to, clearance = 0.45, 0.9, 0.07 // shares of the data's ranges
	clouds, x, y := f.clouds()
	if clouds == nil {
		x, y = [2]float64{0, 1}, [2]float64{0, 1}
	}
	lo, hi := x[0]+from*(x[1]-x[0]), x[0]+to*(x[1]-x[0])
	if m.X != nil {
		lo, hi = math.Log(m.X[0]), math.Log(m.X[1])
	}
	// A point's height is that at which a line of this slope through it would start.
	var nearest, heights []float64
	least := math.Inf(1)
	for _, whole := range clouds {
		c := whole.within(lo, hi)
		if len(c.x) < 2 {
			c = whole
		}
		first := len(heights)
		for i := range c.x {
			heights = append(heights, c.y[i]-m.Power*(c.x[i]-lo))
		}
		_, own := stat.LinearRegression(c.x, c.y, nil, false)
		if miss := math.Abs(own - m.Power); miss < least || nearest == nil || math.IsNaN(least) {
			least, nearest = miss, heights[first:]
		}
	}
	start := y[0]
	if m.Y != nil {
		start = math.Log(m.Y[0])
	} else if nearest != nil {
		gap := clearance * max(y[1]-y[0], math.Abs(m.Power)*(hi-lo))
		top, bottom := slices.Max(nearest), slices.Min(nearest)
		crowding := 0 // how many more points lie just above than just below
		for _, h := range heights {
			if h > top && h < top+3*gap {
				crowding++
			} else if h < bottom && h > bottom-3*gap {
				crowding--
			}
		}
		m.below = crowding > 0
		start = top + gap
		if m.below {
			start = bottom - gap
		}
	}
	m.X = []float64{math.Exp(lo), math.Exp(hi)}
	m.Y = []float64{math.Exp(start), math.Exp(start + m.Power*(hi-lo))}
	if m.Label == "" {
		m.Label = slopeLabel(m.x.Label, m.Power)
	}
}

// reference sketches a reference line, with its label beside it.
func (m *mark) reference(s *sketch) {
	label := caption{label: m.Label, size: 10 * m.unit, ink: m.ink}
	gap := 2 * m.unit
	switch m.Kind {
	case HLine:
		s.stroke(&s.lines, s.at(s.x.lo, m.Y[0]), s.at(s.x.hi, m.Y[0]))
	case VLine:
		s.stroke(&s.lines, s.at(m.X[0], s.y.lo), s.at(m.X[0], s.y.hi))
	default:
		s.stroke(&s.lines, s.at(m.X[0], m.Y[0]), s.at(m.X[1], m.Y[1]))
	}
	if len(s.lines) == 0 || m.Label == "" {
		return
	}
	a, b := s.lines[0][0], s.lines[0][1]
	side := vg.Point{X: 1, Y: 1} // the direction from the line to its label
	switch m.Kind {
	case HLine:
		label.at = vg.Point{X: s.area.Max.X, Y: a.Y}
		side.X = -1
		if a.Y+label.size+2*gap > s.area.Max.Y {
			side.Y = -1
		}
	case VLine:
		label.at = vg.Point{X: a.X, Y: s.area.Max.Y}
		side.Y = -1
		if a.X > centre(s.area).X {
			side.X = -1
		}
	default:
		label.at = a.Add(b).Scale(0.5)
		if m.Power > 0 {
			side.X = -1
		}
		if m.below {
			side = side.Scale(-1)
		}
	}
	label.at = label.at.Add(side.Scale(gap))
	label.align = vg.Point{X: 1 - side.X, Y: 1 - side.Y}.Scale(0.5)
	s.captions = append(s.captions, label)
}
