# Figure 15: networks against compressed sensing on a less smooth function of 8 inputs.
load("ersatz:paper/common.star", "coefficients", "curves", "networks", "problem", "sensing", "size", "study")

p = problem(funcs.rational, 8)
shapes = size([(1, 10), (2, 20), (5, 50)], [(1, 10), (2, 20), (3, 30), (5, 50), (10, 100), (20, 200)])
results = study("fig15", {"rational": p}, sensing | networks(shapes, 50000))
plot.panels(coefficients(p) + [curves(results)], out="fig15.png")
