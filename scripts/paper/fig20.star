# Figure 20: schedules for Adam's learning rate.
load("ersatz:paper/common.star", "compare", "problem", "size")

shapes = size([(1, 10), (2, 20), (3, 30)], [(1, 10), (2, 20), (3, 30), (5, 50), (10, 100)])
compare("fig20", problem(funcs.halfspace, 2), shapes, "schedule", ["exponential", "linear", "constant"])
