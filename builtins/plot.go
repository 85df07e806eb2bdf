package builtins

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/chart"
	"ersatz/builtins/dialect"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/progress"
	"ersatz/builtins/table"
)

// A figure is a chart, and whether it has been saved.
type figure struct {
	*chart.Chart
	saved bool
}

const (
	chartParams = "title=None, size=None, out=None"
	panelParams = "xlabel=None, ylabel=None, logx=False, logy=False, xlim=None, ylim=None, " + chartParams
	tableParams = "by=None, panels=None, label=None, "
	plotResults = "results = table({\"m\": [10, 10, 20, 20], \"error\": [0.1, 0.2, 0.01, 0.03], \"method\": [\"a\", \"b\", \"a\", \"b\"]})\n"
)

func init() {
	figureType := newType("chart", "A chart. A script or prompt that neither saves nor keeps one draws it in the terminal.",
		func(f *figure) string { return fmt.Sprintf("chart(%d panels)", len(f.Panels)) }, nil,
		Def{Sig: "save(path)", Doc: "Writes the chart as .png, .svg or .pdf.", Example: `plot.line([1, 4, 9]).save("squares.svg")`,
			Fn: func(c *Call) (any, error) { return nil, c.save(self[*figure](c), c.Text("path")) }},
		Def{Sig: "show()", Doc: "Draws the chart in the terminal.", Example: "plot.line([1, 4, 9]).show()",
			Fn: func(c *Call) (any, error) { return nil, c.drawChart(self[*figure](c)) }})
	register(Module{Name: "plot", Types: []*Type{figureType}, Doc: `Charts, from arrays or straight from a table.

With a table first, x and y name its columns; by names one or more that give a series for each of their values,
and panels one that gives a panel each. out names a .png, .svg or .pdf file, and size is in inches. Without out,
the chart is drawn in the terminal, unless it is kept in a variable. Values that an axis cannot show, such as
NaN or 0 on a log axis, are left out with a warning.

Labels may have any characters, as in "σ [N m⁻²]". Those that the built-in fonts lack, such as Chinese, come from
the system's fonts; failing that, they are drawn as boxes, with a warning. Text stays text in SVG and PDF, where
the data of a panel with over 50,000 visible points become an image of 300 dpi.`, Defs: []Def{
		{Sig: `line(data, x=None, y=None, ` + tableParams + `band=None, stat="median", ` + panelParams + ")",
			Doc: `Lines: line(y), line(x, y) or line(table, x, y).

y may have a column for each line, and label is then a list. band=(low, high) shades a range.
In a table, rows with the same x are summarised by stat and shaded between their quartiles; band may name two
other statistics, such as ("min", "max"), or two columns, or be False.`,
			Example: plotResults + `plot.line(results, "m", "error", by="method", logy=True, out="errors.png")`,
			Fn:      func(c *Call) (any, error) { return c.plotXY(chart.Line) }},
		{Sig: "scatter(data, x=None, y=None, " + tableParams + panelParams + ")", Doc: "Points: scatter(x, y) or scatter(table, x, y).",
			Example: "X = sample.sobol(64, 2)\nplot.scatter(X[:, 0], X[:, 1], out=\"points.pdf\")",
			Fn:      func(c *Call) (any, error) { return c.plotXY(chart.Points) }},
		{Sig: "box(data, x=None, y=None, " + tableParams + panelParams + ")",
			Doc:     "Box plots: box(table, x, y) has a box for each value of x, and box(dict) one for each named list.\n\nWhiskers reach the last values within 1.5 box heights.",
			Example: `plot.box({"wide": sample.normal(50), "narrow": sample.normal(50, std=0.2)}, out="spread.png")`, Fn: plotBoxes},
		{Sig: "hist(data, x=None, " + tableParams + "bins=30, " + panelParams + ")", Doc: "Histograms: hist(values), hist(dict) or hist(table, x).",
			Example: `plot.hist(sample.normal(1000), out="normal.png")`, Fn: plotHistograms},
		{Sig: "heatmap(z, bounds=None, label=None, log=False, xlabel=None, ylabel=None, " + chartParams + ")",
			Doc:     "A matrix in colour, with its first row at the bottom; or a function of two inputs.\n\nbounds gives the ranges of x and y.",
			Example: `plot.heatmap(funcs.piecewise, bounds=(0, 1), out="piecewise.png")`, Fn: plotHeat},
		{Sig: "overlay(charts, " + chartParams + ")", Doc: "Draws several charts on the axes of the first.",
			Example: `plot.overlay([plot.scatter([0, 1], [0, 1], label="data"), plot.line([0, 1], [0, 1], label="fit")], out="fit.png")`,
			Fn: func(c *Call) (any, error) {
				panels := c.panels()
				for _, p := range panels[1:] {
					panels[0].Series = slices.Concat(panels[0].Series, p.Series)
				}
				return c.finish(&chart.Chart{Panels: panels[:1]})
			}},
		{Sig: "panels(charts, columns=None, " + chartParams + ")", Doc: "Sets charts side by side, with one legend.",
			Example: `plot.panels([plot.line([1, 2]), plot.hist([1, 2, 2])], out="both.png")`,
			Fn: func(c *Call) (any, error) {
				all := &chart.Chart{Panels: c.panels()}
				if c.Has("columns") {
					all.Columns = c.IntIn("columns", 1, chart.MaxPanels)
				}
				return c.finish(all)
			}},
	}})
}

func (c *Call) panels() []chart.Panel {
	var panels []chart.Panel
	for _, v := range toList("charts", c.Value("charts")) {
		panels = append(panels, toData[*figure]("each of charts", "a chart", v).Panels...)
	}
	if len(panels) == 0 {
		failf("there are no charts")
	}
	return panels
}

// finish gives a chart its title and size, and saves it if out says so.
func (c *Call) finish(ch *chart.Chart) (any, error) {
	if ch.Size = c.vectorOrNil("size"); len(ch.Panels) == 1 {
		ch.Panels[0].Title = c.textOr("title", ch.Panels[0].Title)
	} else {
		ch.Title = c.textOr("title", "")
	}
	f := &figure{Chart: ch}
	hidden := must(ch.Check())
	if hidden > 0 && !slices.Contains(c.signature.names, "charts") { // the parts have had their warning
		c.warn("the chart leaves out %d values that are not finite, or not positive on a log axis", hidden)
	}
	if c.Has("out") {
		check(c.save(f, c.Text("out")))
	}
	return f, nil
}

func (c *Call) save(f *figure, path string) error {
	var boxed []rune
	path = c.writeOutput(path, func(path string) (err error) {
		boxed, err = f.Save(c.Context(), path)
		return err
	})
	f.saved = true
	if len(boxed) > 0 {
		c.warn("the chart has boxes for %.20q, which no font here has; install one that does, or save it as .svg", string(boxed))
	}
	c.note("wrote %s", path)
	return nil
}

// showChart draws the value if it is a chart that was not saved, and reports whether it is a chart.
func (t *task) showChart(v starlark.Value) (bool, error) {
	f, ok := dataOf[*figure](v)
	if !ok || f.saved {
		return ok, nil
	}
	return true, t.drawChart(f)
}

func (t *task) drawChart(f *figure) error {
	columns, _, terminal := progress.Terminal(t.Stdout)
	text, err := f.Text(t.ctx, cmp.Or(columns, 101)-1, terminal && os.Getenv("NO_COLOR") == "")
	if err == nil {
		t.Println(text)
	}
	return err
}

// newPanel returns an empty panel with the call's axes, and the given labels unless it has its own.
func (c *Call) newPanel(x, y string) chart.Panel {
	return chart.Panel{
		X: chart.Axis{Label: c.textOr("xlabel", x), Log: c.Bool("logx"), Limits: c.vectorOrNil("xlim")},
		Y: chart.Axis{Label: c.textOr("ylabel", y), Log: c.Bool("logy"), Limits: c.vectorOrNil("ylim")},
	}
}

// A part is the rows of a table that make one series or one panel.
type part struct {
	*table.Table
	label string
}

// split divides a table by the columns that an argument names.
func (c *Call) split(t *table.Table, name, otherwise string) []part {
	if !c.Has(name) {
		return []part{{t, otherwise}}
	}
	keys := c.columnsOf(t, name)
	var parts []part
	for _, rows := range keys.Groups(t.Len()) {
		parts = append(parts, part{t.Take(rows), keys.Label(rows[0])})
	}
	return parts
}

// plotTable makes a panel for each part of a table, from its parts by the argument "by".
func (c *Call) plotTable(t *table.Table, ylabel string, fill func(p *chart.Panel, whole *table.Table, parts []part)) (any, error) {
	ch := &chart.Chart{}
	for _, panel := range c.split(t, "panels", "") {
		p := c.newPanel(c.Text("x"), ylabel)
		p.Title = panel.label
		fill(&p, panel.Table, c.split(panel.Table, "by", c.textOr("label", "")))
		ch.Panels = append(ch.Panels, p)
	}
	return c.finish(ch)
}

func numbersOf(t *table.Table, name string) []float64 {
	column := must(t.Column(name))
	check(t.Numeric(column))
	return column.Numbers
}

func (c *Call) plotXY(kind chart.Kind) (any, error) {
	if t, ok := dataOf[*table.Table](c.Value("data")); ok {
		return c.plotTable(t, c.Text("y"), func(p *chart.Panel, _ *table.Table, parts []part) {
			for _, part := range parts {
				s := chart.Series{Kind: kind, Label: part.label, X: numbersOf(part.Table, c.Text("x")), Y: numbersOf(part.Table, c.Text("y"))}
				if kind == chart.Line {
					c.summariseLine(&s, part.Table)
				}
				p.Series = append(p.Series, s)
			}
		})
	}
	if c.Has("by") || c.Has("panels") {
		failf("by and panels name columns, and need a table")
	}
	values, p := cmp.Or(c.oneOf("x", "y"), "data"), c.newPanel("", "")
	Y := toMatrix("y", c.Value(values))
	m, lines := Y.Dims()
	x := floats.Span(make([]float64, m+1), 0, float64(m))[:m]
	if values != "data" {
		x = slices.Clone(toVector("x", c.Value("data")))
	}
	labels := make([]string, lines)
	if c.Has("label") {
		labels = listOf("label", c.Value("label"), func(_ string, v starlark.Value) string { return dialect.Text(v) })
	}
	if len(x) != m || len(labels) != lines {
		failf("there are %d values of x and %d labels for y of shape (%d, %d)", len(x), len(labels), m, lines)
	}
	for j, label := range labels {
		s := chart.Series{Kind: kind, Label: label, X: x, Y: mat.Col(nil, j, Y)}
		if kind == chart.Line && c.Value("band").Truth() {
			band := listOf("band", c.Value("band"), toMatrix)
			if len(band) != 2 || slices.ContainsFunc(band, func(b *mat.Dense) bool { r, c := b.Dims(); return r != m || c != lines }) {
				failf("band is (low, high), each in the shape of y")
			}
			s.Low, s.High = mat.Col(nil, j, band[0]), mat.Col(nil, j, band[1])
		}
		p.Series = append(p.Series, s)
	}
	return c.finish(&chart.Chart{Panels: []chart.Panel{p}})
}

// summariseLine orders a table's line by x, and replaces the rows at each x by a statistic and a band.
func (c *Call) summariseLine(s *chart.Series, t *table.Table) {
	y, band := must(t.Column(c.Text("y"))), []string{"q25", "q75"}
	if c.Value("band") == starlark.False {
		band = nil
	} else if c.Has("band") {
		if band = listOf("band", c.Value("band"), toString); len(band) != 2 {
			failf("band is two statistics or two columns, or False")
		}
	}
	summaries := []table.Summary{{Name: "\x00", Statistic: c.Text("stat"), Of: y}}
	for i, name := range band {
		summary := table.Summary{Name: strings.Repeat("\x00", i+2), Statistic: name, Of: y}
		if column, err := t.Column(name); err == nil && c.Has("band") {
			summary.Statistic, summary.Of = c.Text("stat"), column
		}
		summaries = append(summaries, summary)
	}
	t = must(t.Summarise(c.ctx, must(t.Select(c.Text("x"))), summaries))
	columns := must(t.Sort(c.ctx, must(t.With(t.Columns[0])), false)).Columns
	if s.X, s.Y = columns[0].Numbers, columns[1].Numbers; band != nil {
		s.Low, s.High = columns[2].Numbers, columns[3].Numbers
	}
}

// namedLists returns the argument "data" as lists of values: a dict's, a matrix's columns, or the one list.
func (c *Call) namedLists() (labels []string, lists [][]float64) {
	if _, ok := c.Value("data").(*starlark.Dict); ok {
		labels, values := toItems("data", c.Value("data"))
		return labels, listOf("data", starlark.Tuple(values), func(name string, v starlark.Value) []float64 { return slices.Clone(toVector(name, v)) })
	}
	values := c.Matrix("data")
	for j := range values.RawMatrix().Cols {
		labels, lists = append(labels, fmt.Sprint(j)), append(lists, mat.Col(nil, j, values))
	}
	if len(lists) == 1 {
		labels[0] = c.textOr("label", "")
	}
	return labels, lists
}

func plotBoxes(c *Call) (any, error) {
	if c.Bool("logx") {
		failf("boxes stand at categories, so x has no log axis")
	}
	t, ok := dataOf[*table.Table](c.Value("data"))
	if !ok {
		p := c.newPanel("", "")
		labels, lists := c.namedLists()
		for i, list := range lists {
			p.Series = append(p.Series, chart.Series{Kind: chart.Box, X: []float64{float64(i)}, Y: list, Width: 0.5})
		}
		p.X.Categories = labels
		return c.finish(&chart.Chart{Panels: []chart.Panel{p}})
	}
	return c.plotTable(t, c.Text("y"), func(p *chart.Panel, whole *table.Table, parts []part) {
		category := func(t *table.Table, row int) string { return table.Text(must(t.Column(c.Text("x"))).Cell(row)) }
		places := map[string]int{}
		for _, rows := range c.columnsOf(whole, "x").Groups(whole.Len()) {
			places[category(whole, rows[0])] = len(p.X.Categories)
			p.X.Categories = append(p.X.Categories, category(whole, rows[0]))
		}
		slot := 0.8 / float64(len(parts))
		for k, part := range parts {
			for _, rows := range c.columnsOf(part.Table, "x").Groups(part.Len()) {
				x := float64(places[category(part.Table, rows[0])]) - 0.4 + slot*(float64(k)+0.5)
				p.Series = append(p.Series, chart.Series{Kind: chart.Box, Label: part.label, X: []float64{x}, Y: numbersOf(part.Take(rows), c.Text("y")), Width: 0.7 * slot})
			}
		}
	})
}

func plotHistograms(c *Call) (any, error) {
	fill := func(p *chart.Panel, labels []string, lists [][]float64) {
		values := slices.Concat(lists...)
		// The values are checked as if they were points, for the same error and warning.
		as := chart.Panel{X: p.X, Series: []chart.Series{{X: values, Y: make([]float64, len(values))}}}
		if hidden := must((&chart.Chart{Panels: []chart.Panel{as}}).Check()); hidden > 0 {
			c.warn("the histogram leaves out %d values that are not finite, or not positive on a log axis", hidden)
		}
		p.Series = chart.Histograms(labels, lists, c.IntIn("bins", 1, 10_000), p.X)
	}
	if t, ok := dataOf[*table.Table](c.Value("data")); ok {
		return c.plotTable(t, "count", func(p *chart.Panel, _ *table.Table, parts []part) {
			var labels []string
			var lists [][]float64
			for _, part := range parts {
				labels, lists = append(labels, part.label), append(lists, numbersOf(part.Table, c.Text("x")))
			}
			fill(p, labels, lists)
		})
	}
	p := c.newPanel("", "count")
	labels, lists := c.namedLists()
	fill(&p, labels, lists)
	return c.finish(&chart.Chart{Panels: []chart.Panel{p}})
}

func plotHeat(c *Call) (any, error) {
	heat, box := &chart.Heat{Scale: chart.Axis{Label: c.textOr("label", ""), Log: c.Bool("log")}}, c.domain(2)
	p := chart.Panel{Heat: heat, X: chart.Axis{Label: c.textOr("xlabel", "")}, Y: chart.Axis{Label: c.textOr("ylabel", "")}}
	if _, ok := c.Value("z").(starlark.Callable); ok {
		const n = 200
		if box == nil {
			box = dist.Cube(2)
		}
		X := mat.NewDense(n*n, 2, nil)
		X.Apply(func(i, j int, _ float64) float64 {
			ends := box[j].Spec().Parameters
			return ends[0] + (ends[1]-ends[0])*(float64([]int{i % n, i / n}[j])+0.5)/n
		}, X)
		f := c.Func("z")
		heat.Values = mat.NewDense(n, n, mat.Col(nil, 0, must(f.Eval(c.Context(), X))))
	} else {
		heat.Values = mat.DenseCopyOf(c.Matrix("z"))
	}
	rows, columns := heat.Values.Dims()
	if p.X.Limits, p.Y.Limits = []float64{-0.5, float64(columns) - 0.5}, []float64{-0.5, float64(rows) - 0.5}; box != nil {
		p.X.Limits, p.Y.Limits = box[0].Spec().Parameters, box[1].Spec().Parameters
	}
	return c.finish(&chart.Chart{Panels: []chart.Panel{p}})
}
