// Package plot is the module that scripts know as "plot".
package plot

import (
	"fmt"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/tabular"
	"ersatz/builtins/chart"
)

// The parameters that several builtins have.
const (
	chartParams = "title=None, size=None, out=None, "
	panelParams = "xlabel=None, ylabel=None, logx=False, logy=False, xlim=None, ylim=None, " + chartParams
	tableParams = "by=None, panels=None, label=None, "
	errorParams = "xerr=None, yerr=None, "
	shadeParams = "color=None, alpha=None, "
	lineParams  = shadeParams + "linestyle=None, linewidth=None"
	pointParams = "marker=None, markersize=None, "
	printParams = "fontsize=None, dpi=None)"
	gridParams  = "xticks=None, yticks=None, columns=None, sharex=False, sharey=False, "
	lastParams  = "grid=True, legend=None, " + gridParams + printParams
	fieldParams = "panels=None, clim=None, cmap=None, logx=False, logy=False, xlim=None, ylim=None, " + gridParams +
		"sharecolor=False, " + printParams
)

const moduleDoc = `Charts, from arrays or straight from a table.

With a table first, x and y name its columns; by names one or more that give a series for each of their values,
and panels one that gives a panel each. label={value: name} renames those. out names a .png, .svg or .pdf file.
Without out, the chart is drawn in the terminal, unless it is kept in a variable. Values that an axis cannot show,
such as NaN or 0 on a log axis, are left out with a warning.

size is (width, height) in inches, a width alone, or "column" (3.4) or "page" (7) for a journal. fontsize is in points:
10, or 8 for narrow panels. dpi is that of a PNG file, 150 unless given. legend is "right", "bottom", "top", "best",
a place inside such as "upper left", or False. xticks and yticks are lists of values, or dicts from values to labels.
sharex and sharey are True, "row" or "col".

color is a name, a letter such as "k", "C0" to "C6", "#rrggbb" or (r, g, b); alpha is from 0 to 1. linestyle is "-",
"--", ":", "-.", "-.." or "none". marker is one of o s ^ v < > d p * x + . or "none", or "o open" and the like.
linewidth and markersize are in points. Each is one value, a list with one for each series, or a dict by label.

Labels take mathematics between dollar signs, as in r"$\|f - \hat f\|_{L^2}$"; \$ is a dollar sign. The text of a
table is never mathematics. Labels may have any characters, as in "σ [N m⁻²]". Those that the built-in fonts lack,
such as Chinese, come from the system's fonts; failing that, they are drawn as boxes, with a warning. Text stays text
in SVG and PDF, where the data of a panel with over 50,000 visible points become an image of 300 dpi.`

const errorsDoc = `xerr and yerr give error bars: a distance for all points, one for each, or a pair (below, above).
In a table they name columns.`

// Module returns the module.
func Module() bind.Module {
	figureType := bind.NewType("chart",
		"A chart. A script or prompt that neither saves nor keeps one draws it in the terminal.",
		func(f *figure) string { return fmt.Sprintf("chart(%d panels)", len(f.Panels)) }, nil,
		bind.Def{
			Sig:     "save(path, dpi=None)",
			Doc:     "Writes the chart as .png, .svg or .pdf.",
			Example: `plot.line([1, 4, 9]).save("squares.svg")`,
			Fn: func(c *bind.Call) (any, error) {
				f := bind.Self[*figure](c)
				save(c, f, c.Text("path"), dpiArg(c, f.DPI))
				return nil, nil
			},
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
	return bind.Module{Name: "plot", Types: []*bind.Type{figureType}, Doc: moduleDoc, Defs: defs()}
}

func defs() []bind.Def {
	return []bind.Def{
		{
			Sig: `line(data, x=None, y=None, ` + tableParams + `band=None, stat="median", ` + panelParams +
				"each=None, slope=None, " + errorParams + lineParams + ", " + pointParams + lastParams,
			Doc: `Lines: line(y), line(x, y) or line(table, x, y).

y may have a column for each line, and label is then a list, or one label for all. band=(low, high) shades a range.
slope=-2 adds a reference slope, as plot.slope does. ` + errorsDoc + `

In a table, rows with the same x are summarised by stat and shaded between their quartiles; band may name two
other statistics, such as ("min", "max"), or two columns, or be False. Instead, yerr may be "std", "sem" or two such
statistics, or each="trial" draws a faint line for each value of that column.`,
			Example: tabular.ExampleResults +
				`plot.line(results, "m", "error", by="method", logy=True, out="line.svg")`,
			Fn: func(c *bind.Call) (any, error) { return plotXY(c, chart.Line) },
		},
		{
			Sig: "scatter(data, x=None, y=None, " + tableParams + panelParams + "slope=None, " + errorParams +
				shadeParams + pointParams + lastParams,
			Doc:     "Points: scatter(x, y) or scatter(table, x, y).\n\n" + errorsDoc,
			Example: `plot.scatter([1, 2, 3], [2.1, 3.9, 6.2], yerr=0.3, marker="s", out="scatter.svg")`,
			Fn:      func(c *bind.Call) (any, error) { return plotXY(c, chart.Points) },
		},
		{
			Sig: "band(data, x=None, low=None, high=None, " + tableParams + panelParams + lineParams + ", " +
				lastParams,
			Doc: "A shaded range: band(x, low, high) or band(table, x, low, high).\n\n" +
				"linestyle draws its edges. In a table, rows with the same x give their medians.",
			Example: `chart = plot.band([0, 1, 2], [0, 1, 1], [1, 3, 2], label="90%")`,
			Fn:      plotBand,
		},
		{
			Sig: "bar(data, x=None, y=None, " + tableParams + `horizontal=False, stat="mean", ` + panelParams +
				errorParams + shadeParams + lastParams,
			Doc: `Bars: bar(heights), bar(names, heights), bar(dict) or bar(table, x, y).

Heights with several columns, or by, give groups of bars. ` + errorsDoc + ` There, rows with the same x
are summarised by stat, and yerr may be "std", "sem" or two statistics such as ("min", "max"). For horizontal bars, x
still names the categories, but xlabel, logx and xlim belong to the horizontal axis.`,
			Example: `plot.bar(["load", "width"], [0.7, 0.2], yerr=[0.05, 0.03], horizontal=True, out="bar.svg")`,
			Fn:      plotBars,
		},
		{
			Sig: "box(data, x=None, y=None, " + tableParams + panelParams + shadeParams + lastParams,
			Doc: "Box plots: box(table, x, y) has a box for each value of x, and box(dict) one for each " +
				"named list.\n\nWhiskers reach the last values within 1.5 box heights.",
			Example: `plot.box({"wide": sample.normal(50), "narrow": sample.normal(50, std=0.2)}, out="box.svg")`,
			Fn:      plotBoxes,
		},
		{
			Sig:     "hist(data, x=None, " + tableParams + "bins=30, " + panelParams + lineParams + ", " + lastParams,
			Doc:     "Histograms: hist(values), hist(dict) or hist(table, x).",
			Example: `plot.hist(sample.normal(1000), out="hist.svg")`,
			Fn:      plotHistograms,
		},
		{
			Sig: "heatmap(z, bounds=None, label=None, log=False, xlabel=None, ylabel=None, " + chartParams +
				"x=None, y=None, value=None, " + fieldParams,
			Doc: `A matrix in colour, with its first row at the bottom; or a function or a model of two inputs.

bounds gives the ranges of x and y, or x and y give the places of the columns and rows. With a table of runs on a grid,
x, y and value name its columns. label names the colour bar, log and clim set its scale, and cmap is "viridis", "magma",
"gray" or "coolwarm". With sharecolor, panels have one scale and one bar.`,
			Example: `plot.heatmap([[1, 2], [3, 4]], bounds=(0, 1), label="depth", out="heatmap.svg")`,
			Fn:      plotHeat,
		},
		{
			Sig: "contour(data, x=None, y=None, z=None, bounds=None, levels=None, filled=False, labels=True, " +
				"label=None, log=False, xlabel=None, ylabel=None, " + chartParams + lineParams + ", " + fieldParams,
			Doc: `Contours: contour(Z), contour(x, y, Z), contour(f, bounds=...) or contour(table, x, y, z).

Z has a row for each y, f is a function or a model of two inputs, and a table holds runs on a grid. NaN leaves a hole.
levels is a list, or about how many to choose. Lines show their levels; with labels=False, or filled, a colour bar does.
The colours are set as for plot.heatmap.`,
			Example: `plot.contour([[0, 1, 0], [1, 3, 1], [0, 1, 0]], levels=[0.5, 2], filled=True, out="contour.svg")`,
			Fn:      plotContours,
		},
		{
			Sig: "slope(power, label=None, x=None, y=None, " + lineParams + ")",
			Doc: `A reference slope, to lay over a chart with two log axes.

It lies beside the series whose slope is nearest, unless x gives its two ends or y its height at the first. Its label
is the power of the x axis's label, if that is a symbol such as m.`,
			Example: `plot.overlay([plot.line([1, 10, 100], [1, 0.02, 1e-4], logx=True, logy=True), plot.slope(-2)])`,
			Fn:      plotSlope,
		},
		{
			Sig:     "hline(y, label=None, " + lineParams + ")",
			Doc:     "A horizontal reference line, or one for each of a list, to lay over a chart.",
			Example: `plot.overlay([plot.line([1, 4, 9]), plot.hline(5, label="limit")])`,
			Fn:      plotHLine,
		},
		{
			Sig:     "vline(x, label=None, " + lineParams + ")",
			Doc:     "A vertical reference line, or one for each of a list, to lay over a chart.",
			Example: `plot.overlay([plot.line([1, 4, 9]), plot.vline(1, color="red")])`,
			Fn:      plotVLine,
		},
		{
			Sig: "overlay(charts, " + chartParams + "legend=None, " + printParams,
			Doc: "Draws several charts on the axes of the first.\n\n" +
				"If that has panels, each gets the same panel of the others, or their only one.",
			Example: `plot.overlay([plot.scatter([0, 1], label="data"), plot.line([0, 1])], out="fit.svg")`,
			Fn:      plotOverlay,
		},
		{
			Sig: "panels(charts, columns=None, " + chartParams +
				"sharex=False, sharey=False, sharecolor=False, legend=None, " + printParams,
			Doc: "Sets charts side by side, with one legend.\n\nShared axes have one range, and their text only at " +
				"the edge. With sharecolor, heat maps and contours have one scale and one colour bar.",
			Example: `plot.panels([plot.line([1, 2]), plot.hist([1, 2, 2])], sharey=True, out="both.svg")`,
			Fn:      plotPanels,
		},
	}
}
