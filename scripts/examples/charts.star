# Draws a gallery of charts at the width of a journal's page.
#
#   ersatz run examples/charts --chart gallery.pdf

chart = param("chart", "charts.png", "the file to write: .png, .svg or .pdf")
io.protect({chart: ""}, param("overwrite", False, "replace a file that has changed since"))

def f(X):
    return sin(3 * X[:, 0]) * cos(2 * X[:, 1]) + X[:, 0] / 2

def error(m, degree, trial):
    X = sample.uniform(m, 2, seed=trial)
    noisy = f(X) + 0.1 * sample.normal(m, seed=100 + trial)
    return quad.error(f, poly.lstsq(X, noisy, poly.total_degree(2, degree)), d=2).l2

runs = table([{"m": m, "degree": n, "trial": t, "error": error(m, n, t)}
              for m in [100, 300, 1000, 3000] for n in [5, 8] for t in range(5)])
x = linspace(0, 1, 100)
X = sample.sobol(16, 2, seed=1)

plot.panels([
    plot.line(runs, "m", "error", by="degree", each="trial", logx=True, logy=True, slope=-0.5,
              xlabel="$m$", ylabel=r"$\|f - \hat f\|_{L^2}$", title="Trials and a slope"),
    plot.bar(runs, "m", "error", by="degree", yerr=("min", "max"), logy=True, xlabel="$m$", title="Bars"),
    plot.overlay([
        plot.band(x, x**2 - 0.1, x**2 + 0.1, color="C2"),
        plot.line(x, x**2, color="C2"),
        plot.scatter([0.2, 0.5, 0.8], [0.07, 0.2, 0.68], xerr=0.04, yerr=0.08, color="k", marker="o open"),
        plot.vline(0.65, label=r"$\xi_{\max}$"),
    ], title="A band and error bars"),
    plot.contour(f, xlabel="$x_1$", ylabel="$x_2$", levels=8, title=r"$\sin 3x_1 \cos 2x_2 + \frac{1}{2} x_1$"),
    plot.overlay([plot.contour(f, filled=True, xlabel="$x_1$", title="Filled, with points"),
                  plot.scatter(X[:, 0], X[:, 1], color="white", markersize=3)]),
    plot.hist(sample.normal(1000, seed=1), bins=15, color="C3", xlabel=r"$\sqrt{m}\,(\bar y - \mu) / \sigma$", title="A histogram"),
], columns=3, size=(7, 4.4), legend="top", out=chart)
