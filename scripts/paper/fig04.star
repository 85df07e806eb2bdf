# Figure 4: single against double precision.
load("ersatz:paper/common.star", "curves", "log_sin", "networks", "problem", "size", "study")

shapes = size([(2, 20), (3, 30)], [(2, 20), (5, 50), (10, 100), (20, 200)])
methods = {}
for precision, epochs in [("single", 10000), ("double", 30000)]:
    methods |= {"%s %s" % (shape, precision): m for shape, m in networks(shapes, epochs, precision=precision).items()}
results = study("fig04", {"log_sin": log_sin(1), "rational, d=8": problem(funcs.rational, 8)}, methods)

plot.panels([curves(part, y, title=part[0]["function"]) for y in ["error", "seconds"] for part in results.group("function")],
            columns=2, out="fig04.png")
