package plot

import (
	"cmp"
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/tabular"
	"ersatz/builtins/chart"
	"ersatz/builtins/table"
)

func plotXY(c *bind.Call, kind chart.Kind) (any, error) {
	if t, ok := tableArg(c); ok {
		empty := newPanel(c, c.Text("x"), c.Text("y"))
		return plotTable(c, t, empty, func(p *chart.Panel, _ *table.Table, parts []part) {
			for _, rows := range parts {
				p.Series = append(p.Series, trials(c, rows)...)
			}
			for _, rows := range parts {
				p.Series = append(p.Series, tableSeries(c, kind, rows))
			}
			p.Series = append(p.Series, slopesArg(c)...)
		})
	}
	values := cmp.Or(c.OneOf("x", "y"), "data")
	p := newPanel(c, "", "")
	Y := bind.ToMatrix("y", c.Value(values))
	x := counting(Y.RawMatrix().Rows)
	if values != "data" {
		x = slices.Clone(bind.ToVector("x", c.Value("data")))
	}
	p.Series = columnSeries(c, kind, x, Y)
	if kind == chart.Line && c.Value("band").Truth() {
		ends := bind.ListOf("band", c.Value("band"), bind.ToMatrix)
		setBands(p.Series, ends, "band is (low, high), each in the shape of y")
	}
	p.Series = append(p.Series, slopesArg(c)...)
	return finishPanel(c, p)
}

// setBands gives each series its columns of the low and the high ends.
func setBands(series []chart.Series, ends []*mat.Dense, usage string) {
	misfits := func(end *mat.Dense) bool {
		rows, columns := end.Dims()
		return rows != len(series[0].X) || columns != len(series)
	}
	if len(ends) != 2 || slices.ContainsFunc(ends, misfits) {
		bind.Failf("%s", usage)
	}
	for j := range series {
		series[j].Band = chart.Range{Low: mat.Col(nil, j, ends[0]), High: mat.Col(nil, j, ends[1])}
	}
}

// tableSeries returns the points of some rows. A line has one for each x, and shows the spread of the rows there.
func tableSeries(c *bind.Call, kind chart.Kind, rows part) chart.Series {
	y := c.Text("y")
	sum := summary{table: rows.Table}
	if kind == chart.Line {
		sum = alongX(c, rows.Table, c.Text("stat"), y)
	}
	s := chart.Series{Kind: kind, Label: rows.label, Style: rows.style}
	s.X, s.Y = sum.reduce(c.Text("x"), "min"), sum.reduce(y, sum.statistic)
	s.XError, s.YError = sum.errorsArg(c, "xerr", s.X), sum.errorsArg(c, "yerr", s.Y)
	switch {
	case kind != chart.Line || c.Value("band") == starlark.False:
	case c.Has("band"):
		names := bind.ListOf("band", c.Value("band"), bind.ToString)
		if len(names) != 2 {
			bind.Failf("band is two statistics or two columns, or False")
		}
		s.Band = chart.Range{Low: sum.named(names[0]), High: sum.named(names[1])}
	case !c.Has("yerr") && !c.Has("each"):
		s.Band = chart.Range{Low: sum.reduce(y, "q25"), High: sum.reduce(y, "q75")}
	}
	return s
}

// trials returns a faint line for each value of the argument "each".
func trials(c *bind.Call, rows part) (series []chart.Series) {
	if !given(c, "each") {
		return nil
	}
	for _, trial := range tabular.Split(c, rows.Table, "each", "") {
		sum := alongX(c, trial.Table, c.Text("stat"), c.Text("y"))
		s := chart.Series{Kind: chart.Trial, Label: rows.label, Style: chart.Style{Colour: rows.style.Colour}}
		s.X, s.Y = sum.reduce(c.Text("x"), "min"), sum.reduce(sum.y, sum.statistic)
		series = append(series, s)
	}
	return series
}

func plotBand(c *bind.Call) (any, error) {
	if t, ok := tableArg(c); ok {
		return plotTable(c, t, newPanel(c, c.Text("x"), ""), func(p *chart.Panel, _ *table.Table, parts []part) {
			for _, rows := range parts {
				sum := alongX(c, rows.Table, "median", "")
				s := chart.Series{Kind: chart.Band, Label: rows.label, Style: rows.style}
				s.X = sum.reduce(c.Text("x"), "min")
				s.Band.Low = sum.reduce(c.Text("low"), sum.statistic)
				s.Band.High = sum.reduce(c.Text("high"), sum.statistic)
				p.Series = append(p.Series, s)
			}
		})
	}
	arrays := givenOf(c, "data", "x", "low", "high")
	if len(arrays) != 3 {
		bind.Failf("give x, low and high, or a table and the names of those columns")
	}
	p := newPanel(c, "", "")
	ends := []*mat.Dense{bind.ToMatrix("low", arrays[1]), bind.ToMatrix("high", arrays[2])}
	p.Series = columnSeries(c, chart.Band, slices.Clone(bind.ToVector("x", arrays[0])), ends[0])
	setBands(p.Series, ends, "low and high must have one shape")
	for j := range p.Series {
		p.Series[j].Y = nil
	}
	return finishPanel(c, p)
}

func newSlope(name string, power starlark.Value) chart.Series {
	const steepest = 100
	return chart.Series{Kind: chart.Slope, Power: numberIn(name, power, -steepest, steepest)}
}

func slopesArg(c *bind.Call) []chart.Series {
	if !c.Has("slope") {
		return nil
	}
	return bind.ListOf("slope", c.Value("slope"), newSlope)
}

// plotReferences makes a chart of a line for each value of an argument. It is checked once it lies over data.
func plotReferences(
	c *bind.Call, argument string, line func(name string, v starlark.Value) chart.Series,
) (any, error) {
	series := bind.ListOf(argument, c.Value(argument), line)
	labels := labelsArg(c, len(series))
	if len(series) == 0 || len(labels) != len(series) {
		bind.Failf("there are %d lines and %d labels", len(series), len(labels))
	}
	for i, label := range labels {
		series[i].Label = label
		series[i].Style = styleArg(c, i, label)
	}
	ch := &chart.Chart{Panels: []chart.Panel{{Series: series}}}
	warnOfMistake(c, ch)
	return &figure{Chart: ch}, nil
}

func plotSlope(c *bind.Call) (any, error) {
	return plotReferences(c, "power", func(name string, v starlark.Value) chart.Series {
		s := newSlope(name, v)
		s.X = c.VectorOrNil("x")
		if c.Has("y") {
			s.Y = []float64{c.Float("y")}
		}
		return s
	})
}

func plotHLine(c *bind.Call) (any, error) {
	return plotReferences(c, "y", func(name string, v starlark.Value) chart.Series {
		return chart.Series{Kind: chart.HLine, Y: []float64{bind.ToFloat(name, v)}}
	})
}

func plotVLine(c *bind.Call) (any, error) {
	return plotReferences(c, "x", func(name string, v starlark.Value) chart.Series {
		return chart.Series{Kind: chart.VLine, X: []float64{bind.ToFloat(name, v)}}
	})
}
