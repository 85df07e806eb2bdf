package plot

import (
	"cmp"
	"context"
	"os"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/outputs"
	"ersatz/builtins/chart"
	"ersatz/builtins/dialect"
	"ersatz/builtins/progress"
)

// A figure is a chart, and whether it has been saved.
type figure struct {
	*chart.Chart
	saved bool
}

// given reports whether the builtin has a parameter, and its argument is other than None.
func given(c *bind.Call, name string) bool { return c.Takes(name) && c.Has(name) }

// numberIn returns a number from lo to hi.
func numberIn(name string, v starlark.Value, lo, hi float64) float64 {
	x := bind.ToFloat(name, v)
	if !(x >= lo && x <= hi) {
		bind.Failf("%s must be from %g to %g, got %g", name, lo, hi, x)
	}
	return x
}

// newPanel returns an empty panel with the call's axes. The names of columns label them, unless the call does.
func newPanel(c *bind.Call, x, y string) chart.Panel {
	return chart.Panel{X: axisArg(c, "x", x), Y: axisArg(c, "y", y), NoGrid: c.Takes("grid") && !c.Bool("grid")}
}

func axisArg(c *bind.Call, letter, column string) chart.Axis {
	a := chart.Axis{
		Label:  c.TextOr(letter+"label", chart.Literal(column)),
		Log:    c.Bool("log" + letter),
		Limits: c.VectorOrNil(letter + "lim"),
	}
	name := letter + "ticks"
	if !c.Has(name) {
		return a
	}
	a.Ticks = []chart.Tick{}
	if _, named := c.Value(name).(*starlark.Dict); named {
		for _, entry := range c.Entries(name) {
			value := bind.ToFloat("each key of "+name, entry[0])
			a.Ticks = append(a.Ticks, chart.Tick{Value: value, Label: dialect.Text(entry[1])})
		}
	} else {
		for _, value := range bind.ListOf(name, c.Value(name), bind.ToFloat) {
			a.Ticks = append(a.Ticks, chart.Tick{Value: value, Label: chart.NumberLabel(value)})
		}
	}
	slices.SortFunc(a.Ticks, func(s, t chart.Tick) int { return cmp.Compare(s.Value, t.Value) })
	return a
}

func sharingArg(c *bind.Call, name string) chart.Sharing {
	switch c.Value(name) {
	case starlark.True:
		return chart.ByAll
	case starlark.False, starlark.None:
		return chart.Apart
	}
	ways := map[string]chart.Sharing{"all": chart.ByAll, "row": chart.ByRow, "col": chart.ByColumn}
	return ways[c.Choice(name, "all", "row", "col", "none")]
}

func sizeArg(c *bind.Call) []float64 {
	const column, page = 3.4, 7 // inches, which fit the columns and pages of most journals
	switch c.Value("size").(type) {
	case starlark.String:
		return []float64{map[string]float64{"column": column, "page": page}[c.Choice("size", "column", "page")], 0}
	case starlark.Int, starlark.Float:
		return []float64{c.Float("size"), 0}
	}
	return c.VectorOrNil("size")
}

func dpiArg(c *bind.Call, otherwise float64) float64 {
	if !c.Has("dpi") {
		return otherwise
	}
	return numberIn("dpi", c.Value("dpi"), 30, 2400)
}

// arrange gives a chart the call's title, size, legend and sharing.
func arrange(c *bind.Call, ch *chart.Chart) {
	if len(ch.Panels) == 1 {
		ch.Panels[0].Title = c.TextOr("title", ch.Panels[0].Title)
	} else {
		ch.Title = c.TextOr("title", ch.Title)
	}
	if c.Has("size") {
		ch.Size = sizeArg(c)
	}
	if c.Has("fontsize") {
		ch.FontSize = numberIn("fontsize", c.Value("fontsize"), 3, 72)
	}
	ch.DPI = dpiArg(c, ch.DPI)
	if given(c, "legend") {
		switch c.Value("legend") {
		case starlark.True:
			ch.Legend = ""
		case starlark.False:
			ch.Legend = chart.NoLegend
		default:
			ch.Legend = c.Choice("legend", chart.LegendPlaces...)
		}
	}
	if given(c, "columns") {
		ch.Columns = c.IntIn("columns", 1, chart.MaxPanels)
	}
	if c.Takes("sharex") {
		ch.ShareX, ch.ShareY = sharingArg(c, "sharex"), sharingArg(c, "sharey")
	}
	if c.Takes("sharecolor") {
		ch.ShareColour = c.Bool("sharecolor")
	}
}

// finish arranges a chart, and saves it if out says so.
func finish(c *bind.Call, ch *chart.Chart) (any, error) {
	arrange(c, ch)
	f := &figure{Chart: ch}
	hidden := bind.Must(ch.Check())
	if hidden > 0 && !c.Takes("charts") { // the parts have had their warning
		c.Warn("the chart leaves out %d values that are not finite, or not positive on a log axis", hidden)
	}
	if c.Takes("charts") {
		warnOfMistake(c, &chart.Chart{Title: c.TextOr("title", "")})
	} else {
		warnOfMistake(c, ch)
	}
	if c.Has("out") {
		save(c, f, c.Text("out"), ch.DPI)
	}
	return f, nil
}

func finishPanel(c *bind.Call, p chart.Panel) (any, error) {
	return finish(c, &chart.Chart{Panels: []chart.Panel{p}})
}

func warnOfMistake(c *bind.Call, ch *chart.Chart) {
	if mistake := ch.Mistake(); mistake != nil {
		c.Warn("%v", mistake)
	}
}

func save(c *bind.Call, f *figure, path string, dpi float64) {
	sized := *f.Chart
	sized.DPI = dpi
	var boxed []rune
	path = outputs.Write(c, path, func(path string) (err error) {
		boxed, err = sized.Save(c.ReleaseLock(), path)
		return err
	})
	f.saved = true
	if len(boxed) > 0 {
		c.Warn("the chart has boxes for %.20q, which no font here has; install one that does, or save it as .svg",
			string(boxed))
	}
	c.Session().Note("wrote %s", path)
}

func chartsArg(c *bind.Call) (charts []*chart.Chart) {
	for _, v := range bind.ToList("charts", c.Value("charts")) {
		charts = append(charts, bind.ToData[*figure]("each of charts", "a chart", v).Chart)
	}
	if len(charts) == 0 {
		bind.Failf("there are no charts")
	}
	return charts
}

func plotPanels(c *bind.Call) (any, error) {
	all := &chart.Chart{}
	for _, ch := range chartsArg(c) {
		all.Panels = append(all.Panels, ch.Panels...)
	}
	return finish(c, all)
}

func plotOverlay(c *bind.Call) (any, error) {
	charts := chartsArg(c)
	all := *charts[0]
	all.Panels = slices.Clone(all.Panels)
	for _, ch := range charts[1:] {
		n, m := len(all.Panels), len(ch.Panels)
		if n > 1 && m > 1 && n != m {
			bind.Failf("a chart of %d panels cannot lie over one of %d", m, n)
		}
		for i := range max(n, m) {
			under, over := &all.Panels[i%n], ch.Panels[i%m]
			if namesDiffer(under.X, over.X) || namesDiffer(under.Y, over.Y) {
				bind.Failf("the charts must have the same categories, in the same order")
			}
			under.Series = slices.Concat(under.Series, over.Series)
			under.Fields = slices.Concat(under.Fields, over.Fields)
			under.X.Label = cmp.Or(under.X.Label, over.X.Label)
			under.Y.Label = cmp.Or(under.Y.Label, over.Y.Label)
		}
	}
	return finish(c, &all)
}

func namesDiffer(a, b chart.Axis) bool {
	return a.Categories != nil && b.Categories != nil && !slices.Equal(a.Categories, b.Categories)
}

// showUnsaved draws a chart unless it was saved.
func showUnsaved(ctx context.Context, in *bind.Session, data any) error {
	f := data.(*figure)
	if f.saved {
		return nil
	}
	return draw(ctx, in, f)
}

func draw(ctx context.Context, in *bind.Session, f *figure) error {
	const usualColumns = 101 // where there is no terminal to ask
	columns, _, terminal := progress.Terminal(in.Stdout)
	text, err := f.Text(ctx, cmp.Or(columns, usualColumns)-1, terminal && os.Getenv("NO_COLOR") == "")
	if err == nil {
		in.Println(text)
	}
	return err
}
