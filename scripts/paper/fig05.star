# Figures 5 and 7: what trained networks look like on an oscillating function, spikes included.
load("ersatz:paper/common.star", "log_sin", "models", "networks", "size", "sizes")

p, x = log_sin(10), linspace(-1, 1, size(4001, 65537))
methods = networks(size([(1, 10), (3, 30), (5, 50), (10, 100)], [(1, 10), (3, 30), (5, 50), (10, 100), (20, 200), (20, 800)]), 30000)

charts = []
for name, method in methods.items():
    net = models([1], p, method, min(750, sizes[-1]))[0]
    print("%-7s loss %.1e, largest miss %.1e, largest weight %.2f" % (name, net.loss, max(abs(net(x) - p.f(x))), net.max_weight))
    charts.append(plot.line(x, column_stack([p.f(x), net(x)]), label=["function", "network"], title=name, xlabel="x"))
plot.panels(charts, columns=2, out="fig05.png")
