# Figure 3: three ways to draw the first weights, on the discontinuous function.
load("ersatz:paper/common.star", "compare", "problem", "size")

shapes = [(2, 20), (3, 30), (5, 50)]
compare("fig03", problem(funcs.halfspace, 2), size(shapes, shapes), "init", ["normal", "scaled_normal", "uniform"], 10000)
