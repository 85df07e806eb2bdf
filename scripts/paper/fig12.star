# Figure 12: networks against compressed sensing on a very smooth function of 8 inputs.
load("ersatz:paper/common.star", "coefficients", "curves", "networks", "problem", "sensing", "size", "study")

p = problem(funcs.exp_cos, 8)
shapes = size([(1, 10), (2, 20), (5, 50)], [(1, 10), (2, 20), (3, 30), (5, 50), (10, 100), (20, 200)])
results = study("fig12", {"exp_cos": p}, sensing | networks(shapes, 50000))
plot.panels(coefficients(p) + [curves(results)], out="fig12.png")
