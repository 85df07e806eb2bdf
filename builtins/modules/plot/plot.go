// Package plot is the module that scripts know as "plot".
package plot

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/bind/outputs"
	"ersatz/builtins/bind/tabular"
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
)

// Module returns the module.
func Module() bind.Module {
	figureType := bind.NewType("chart",
		"A chart. A script or prompt that neither saves nor keeps one draws it in the terminal.",
		func(f *figure) string { return fmt.Sprintf("chart(%d panels)", len(f.Panels)) }, nil,
		bind.Def{
			Sig:     "save(path)",
			Doc:     "Writes the chart as .png, .svg or .pdf.",
			Example: `plot.line([1, 4, 9]).save("squares.svg")`,
			Fn:      func(c *bind.Call) (any, error) { return nil, save(c, bind.Self[*figure](c), c.Text("path")) },
		},
		bind.Def{
			Sig:     "show()",
			Doc:     "Draws the chart in the terminal.",
			Example: "plot.line([1, 4, 9]).show()",
			Fn: func(c *bind.Call) (any, error) {
				return nil, draw(c.Context(), c.Session(), bind.Self[*figure](c))
			},
		})
	figureType.Show = showUnsaved
	return bind.Module{
		Name:  "plot",
		Types: []*bind.Type{figureType},
		Doc: `Charts, from arrays or straight from a table.

With a table first, x and y name its columns; by names one or more that give a series for each of their values,
and panels one that gives a panel each. out names a .png, .svg or .pdf file, and size is in inches. Without out,
the chart is drawn in the terminal, unless it is kept in a variable. Values that an axis cannot show, such as
NaN or 0 on a log axis, are left out with a warning.

Labels may have any characters, as in "σ [N m⁻²]". Those that the built-in fonts lack, such as Chinese, come from
the system's fonts; failing that, they are drawn as boxes, with a warning. Text stays text in SVG and PDF, where
the data of a panel with over 50,000 visible points become an image of 300 dpi.`,
		Defs: []bind.Def{
			{
				Sig: `line(data, x=None, y=None, ` + tableParams + `band=None, stat="median", ` + panelParams + ")",
				Doc: `Lines: line(y), line(x, y) or line(table, x, y).

y may have a column for each line, and label is then a list. band=(low, high) shades a range.
In a table, rows with the same x are summarised by stat and shaded between their quartiles; band may name two
other statistics, such as ("min", "max"), or two columns, or be False.`,
				Example: tabular.ExampleResults +
					`plot.line(results, "m", "error", by="method", logy=True, out="errors.png")`,
				Fn: func(c *bind.Call) (any, error) { return plotXY(c, chart.Line) },
			},
			{
				Sig:     "scatter(data, x=None, y=None, " + tableParams + panelParams + ")",
				Doc:     "Points: scatter(x, y) or scatter(table, x, y).",
				Example: "X = sample.sobol(64, 2)\nplot.scatter(X[:, 0], X[:, 1], out=\"points.pdf\")",
				Fn:      func(c *bind.Call) (any, error) { return plotXY(c, chart.Points) },
			},
			{
				Sig: "box(data, x=None, y=None, " + tableParams + panelParams + ")",
				Doc: "Box plots: box(table, x, y) has a box for each value of x, and box(dict) one for each " +
					"named list.\n\nWhiskers reach the last values within 1.5 box heights.",
				Example: `plot.box({"wide": sample.normal(50), "narrow": sample.normal(50, std=0.2)}, ` +
					`out="spread.png")`,
				Fn: plotBoxes,
			},
			{
				Sig:     "hist(data, x=None, " + tableParams + "bins=30, " + panelParams + ")",
				Doc:     "Histograms: hist(values), hist(dict) or hist(table, x).",
				Example: `plot.hist(sample.normal(1000), out="normal.png")`,
				Fn:      plotHistograms,
			},
			{
				Sig: "heatmap(z, bounds=None, label=None, log=False, xlabel=None, ylabel=None, " + chartParams +
					")",
				Doc: "A matrix in colour, with its first row at the bottom; or a function of two inputs.\n\n" +
					"bounds gives the ranges of x and y.",
				Example: `plot.heatmap(funcs.piecewise, bounds=(0, 1), out="piecewise.png")`,
				Fn:      plotHeat,
			},
			{
				Sig: "overlay(charts, " + chartParams + ")",
				Doc: "Draws several charts on the axes of the first.",
				Example: `plot.overlay([plot.scatter([0, 1], [0, 1], label="data"), plot.line([0, 1], [0, 1], ` +
					`label="fit")], out="fit.png")`,
				Fn: func(c *bind.Call) (any, error) {
					panels := panelsArg(c)
					for _, p := range panels[1:] {
						panels[0].Series = slices.Concat(panels[0].Series, p.Series)
					}
					return finish(c, &chart.Chart{Panels: panels[:1]})
				},
			},
			{
				Sig:     "panels(charts, columns=None, " + chartParams + ")",
				Doc:     "Sets charts side by side, with one legend.",
				Example: `plot.panels([plot.line([1, 2]), plot.hist([1, 2, 2])], out="both.png")`,
				Fn: func(c *bind.Call) (any, error) {
					all := &chart.Chart{Panels: panelsArg(c)}
					if c.Has("columns") {
						all.Columns = c.IntIn("columns", 1, chart.MaxPanels)
					}
					return finish(c, all)
				},
			},
		},
	}
}

func panelsArg(c *bind.Call) []chart.Panel {
	var panels []chart.Panel
	for _, v := range bind.ToList("charts", c.Value("charts")) {
		panels = append(panels, bind.ToData[*figure]("each of charts", "a chart", v).Panels...)
	}
	if len(panels) == 0 {
		bind.Failf("there are no charts")
	}
	return panels
}

// finish gives a chart its title and size, and saves it if out says so.
func finish(c *bind.Call, ch *chart.Chart) (any, error) {
	ch.Size = c.VectorOrNil("size")
	if len(ch.Panels) == 1 {
		ch.Panels[0].Title = c.TextOr("title", ch.Panels[0].Title)
	} else {
		ch.Title = c.TextOr("title", "")
	}
	f := &figure{Chart: ch}
	hidden := bind.Must(ch.Check())
	if hidden > 0 && !c.Takes("charts") { // the parts have had their warning
		c.Warn("the chart leaves out %d values that are not finite, or not positive on a log axis", hidden)
	}
	if c.Has("out") {
		bind.Check(save(c, f, c.Text("out")))
	}
	return f, nil
}

func save(c *bind.Call, f *figure, path string) error {
	var boxed []rune
	path = outputs.Write(c, path, func(path string) (err error) {
		boxed, err = f.Save(c.ReleaseLock(), path)
		return err
	})
	f.saved = true
	if len(boxed) > 0 {
		c.Warn("the chart has boxes for %.20q, which no font here has; install one that does, or save it as .svg",
			string(boxed))
	}
	c.Session().Note("wrote %s", path)
	return nil
}

// newPanel returns an empty panel with the call's axes, and the given labels unless it has its own.
func newPanel(c *bind.Call, x, y string) chart.Panel {
	return chart.Panel{
		X: chart.Axis{Label: c.TextOr("xlabel", x), Log: c.Bool("logx"), Limits: c.VectorOrNil("xlim")},
		Y: chart.Axis{Label: c.TextOr("ylabel", y), Log: c.Bool("logy"), Limits: c.VectorOrNil("ylim")},
	}
}

// plotTable makes a panel for each part of a table, from its parts by the argument "by".
func plotTable(
	c *bind.Call, t *table.Table, ylabel string, fill func(p *chart.Panel, whole *table.Table, parts []tabular.Part),
) (any, error) {
	ch := &chart.Chart{}
	for _, panel := range tabular.Split(c, t, "panels", "") {
		p := newPanel(c, c.Text("x"), ylabel)
		p.Title = panel.Label
		fill(&p, panel.Table, tabular.Split(c, panel.Table, "by", c.TextOr("label", "")))
		ch.Panels = append(ch.Panels, p)
	}
	return finish(c, ch)
}

func numbersOf(t *table.Table, name string) []float64 {
	column := bind.Must(t.Column(name))
	bind.Check(t.Numeric(column))
	return column.Numbers
}

func plotXY(c *bind.Call, kind chart.Kind) (any, error) {
	if t, ok := bind.DataOf[*table.Table](c.Value("data")); ok {
		return plotTable(c, t, c.Text("y"), func(p *chart.Panel, _ *table.Table, parts []tabular.Part) {
			for _, part := range parts {
				s := chart.Series{
					Kind:  kind,
					Label: part.Label,
					X:     numbersOf(part.Table, c.Text("x")),
					Y:     numbersOf(part.Table, c.Text("y")),
				}
				if kind == chart.Line {
					summariseLine(c, &s, part.Table)
				}
				p.Series = append(p.Series, s)
			}
		})
	}
	if c.Has("by") || c.Has("panels") {
		bind.Failf("by and panels name columns, and need a table")
	}
	values := cmp.Or(c.OneOf("x", "y"), "data")
	p := newPanel(c, "", "")
	Y := bind.ToMatrix("y", c.Value(values))
	m, lines := Y.Dims()
	x := floats.Span(make([]float64, m+1), 0, float64(m))[:m]
	if values != "data" {
		x = slices.Clone(bind.ToVector("x", c.Value("data")))
	}
	labels := make([]string, lines)
	if c.Has("label") {
		labels = bind.ListOf("label", c.Value("label"), func(_ string, v starlark.Value) string {
			return dialect.Text(v)
		})
	}
	if len(x) != m || len(labels) != lines {
		bind.Failf("there are %d values of x and %d labels for y of shape (%d, %d)", len(x), len(labels), m, lines)
	}
	for j, label := range labels {
		s := chart.Series{Kind: kind, Label: label, X: x, Y: mat.Col(nil, j, Y)}
		if kind == chart.Line && c.Value("band").Truth() {
			band := bind.ListOf("band", c.Value("band"), bind.ToMatrix)
			if len(band) != 2 || slices.ContainsFunc(band, func(b *mat.Dense) bool {
				r, c := b.Dims()
				return r != m || c != lines
			}) {
				bind.Failf("band is (low, high), each in the shape of y")
			}
			s.Low = mat.Col(nil, j, band[0])
			s.High = mat.Col(nil, j, band[1])
		}
		p.Series = append(p.Series, s)
	}
	return finish(c, &chart.Chart{Panels: []chart.Panel{p}})
}

// summariseLine orders a table's line by x, and replaces the rows at each x by a statistic and a band.
func summariseLine(c *bind.Call, s *chart.Series, t *table.Table) {
	y := bind.Must(t.Column(c.Text("y")))
	band := []string{"q25", "q75"}
	if c.Value("band") == starlark.False {
		band = nil
	} else if c.Has("band") {
		band = bind.ListOf("band", c.Value("band"), bind.ToString)
		if len(band) != 2 {
			bind.Failf("band is two statistics or two columns, or False")
		}
	}
	summaries := []table.Summary{{Name: "\x00", Statistic: c.Text("stat"), Of: y}}
	for i, name := range band {
		summary := table.Summary{Name: strings.Repeat("\x00", i+2), Statistic: name, Of: y}
		if column, err := t.Column(name); err == nil && c.Has("band") {
			summary.Statistic = c.Text("stat")
			summary.Of = column
		}
		summaries = append(summaries, summary)
	}
	t = bind.Must(t.Summarise(c.Context(), bind.Must(t.Select(c.Text("x"))), summaries))
	columns := bind.Must(t.Sort(c.Context(), bind.Must(t.With(t.Columns[0])), false)).Columns
	s.X, s.Y = columns[0].Numbers, columns[1].Numbers
	if band != nil {
		s.Low, s.High = columns[2].Numbers, columns[3].Numbers
	}
}

// namedLists returns the argument "data" as lists of values: a dict's, a matrix's columns, or the one list.
func namedLists(c *bind.Call) (labels []string, lists [][]float64) {
	if _, ok := c.Value("data").(*starlark.Dict); ok {
		labels, values := bind.ToItems("data", c.Value("data"))
		return labels, bind.ListOf("data", starlark.Tuple(values), func(name string, v starlark.Value) []float64 {
			return slices.Clone(bind.ToVector(name, v))
		})
	}
	values := c.Matrix("data")
	for j := range values.RawMatrix().Cols {
		labels = append(labels, fmt.Sprint(j))
		lists = append(lists, mat.Col(nil, j, values))
	}
	if len(lists) == 1 {
		labels[0] = c.TextOr("label", "")
	}
	return labels, lists
}

func plotBoxes(c *bind.Call) (any, error) {
	if c.Bool("logx") {
		bind.Failf("boxes stand at categories, so x has no log axis")
	}
	t, ok := bind.DataOf[*table.Table](c.Value("data"))
	if !ok {
		p := newPanel(c, "", "")
		labels, lists := namedLists(c)
		for i, list := range lists {
			p.Series = append(p.Series, chart.Series{Kind: chart.Box, X: []float64{float64(i)}, Y: list, Width: 0.5})
		}
		p.X.Categories = labels
		return finish(c, &chart.Chart{Panels: []chart.Panel{p}})
	}
	return plotTable(c, t, c.Text("y"), func(p *chart.Panel, whole *table.Table, parts []tabular.Part) {
		category := func(t *table.Table, row int) string {
			return table.Text(bind.Must(t.Column(c.Text("x"))).Cell(row))
		}
		places := map[string]int{}
		for _, rows := range tabular.ColumnsOf(c, whole, "x").Groups(whole.Len()) {
			places[category(whole, rows[0])] = len(p.X.Categories)
			p.X.Categories = append(p.X.Categories, category(whole, rows[0]))
		}
		slot := 0.8 / float64(len(parts))
		for k, part := range parts {
			for _, rows := range tabular.ColumnsOf(c, part.Table, "x").Groups(part.Len()) {
				x := float64(places[category(part.Table, rows[0])]) - 0.4 + slot*(float64(k)+0.5)
				p.Series = append(p.Series,
					chart.Series{
						Kind:  chart.Box,
						Label: part.Label,
						X:     []float64{x},
						Y:     numbersOf(part.Take(rows), c.Text("y")),
						Width: 0.7 * slot,
					})
			}
		}
	})
}

func plotHistograms(c *bind.Call) (any, error) {
	fill := func(p *chart.Panel, labels []string, lists [][]float64) {
		values := slices.Concat(lists...)
		// The values are checked as if they were points, for the same error and warning.
		as := chart.Panel{X: p.X, Series: []chart.Series{{X: values, Y: make([]float64, len(values))}}}
		if hidden := bind.Must((&chart.Chart{Panels: []chart.Panel{as}}).Check()); hidden > 0 {
			c.Warn("the histogram leaves out %d values that are not finite, or not positive on a log axis", hidden)
		}
		p.Series = chart.Histograms(labels, lists, c.IntIn("bins", 1, 10_000), p.X)
	}
	if t, ok := bind.DataOf[*table.Table](c.Value("data")); ok {
		return plotTable(c, t, "count", func(p *chart.Panel, _ *table.Table, parts []tabular.Part) {
			var labels []string
			var lists [][]float64
			for _, part := range parts {
				labels = append(labels, part.Label)
				lists = append(lists, numbersOf(part.Table, c.Text("x")))
			}
			fill(p, labels, lists)
		})
	}
	p := newPanel(c, "", "count")
	labels, lists := namedLists(c)
	fill(&p, labels, lists)
	return finish(c, &chart.Chart{Panels: []chart.Panel{p}})
}

func plotHeat(c *bind.Call) (any, error) {
	heat := &chart.Heat{Scale: chart.Axis{Label: c.TextOr("label", ""), Log: c.Bool("log")}}
	box := bounds.Domain(c, 2)
	p := chart.Panel{
		Heat: heat,
		X:    chart.Axis{Label: c.TextOr("xlabel", "")},
		Y:    chart.Axis{Label: c.TextOr("ylabel", "")},
	}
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
		f := models.Func(c, "z")
		heat.Values = mat.NewDense(n, n, mat.Col(nil, 0, bind.Must(f.Eval(c.ReleaseLock(), X))))
	} else {
		heat.Values = mat.DenseCopyOf(c.Matrix("z"))
	}
	rows, columns := heat.Values.Dims()
	p.X.Limits, p.Y.Limits = []float64{-0.5, float64(columns) - 0.5}, []float64{-0.5, float64(rows) - 0.5}
	if box != nil {
		p.X.Limits = box[0].Spec().Parameters
		p.Y.Limits = box[1].Spec().Parameters
	}
	return finish(c, &chart.Chart{Panels: []chart.Panel{p}})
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
