# How the scripts fit and predict draw many outputs; it does nothing itself.
load("ersatz:tables.star", "literal")

def curve(title, names, predicted, low, high, actual=None):
    """One run's outputs in their order, with a band."""
    x = arange(1, len(predicted) + 1)
    xlabel = "output, from %s to %s" % (literal(names[0]), literal(names[-1]))
    chart = plot.line(x, predicted, band=(low, high), label="predicted, with its band", title=title, xlabel=xlabel)
    return chart if actual == None else plot.overlay([chart, plot.line(x, actual, label="actual")])

def held_out_curves(model, runs):
    """The best, the median and the worst of the held-out runs."""
    charts = []
    for name in ["best", "median", "worst"]:
        run = model.held_out_curves.filter(run=name)
        row = run["row"][0]
        title = "%s held-out run: %s" % (name, "line %d" % runs.lines[row] if runs.lines != None else "row %d" % row)
        charts.append(curve(title, model.outputs, run["predicted"], run["low"], run["high"], run["actual"]))
    return charts
