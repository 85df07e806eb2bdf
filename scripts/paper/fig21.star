# Figure 21: full, half and quarter batches.
load("ersatz:paper/common.star", "compare", "problem", "size")

shapes = size([(2, 20), (3, 30)], [(2, 20), (3, 30), (5, 50), (10, 100)])
compare("fig21", problem(funcs.rational, 8), shapes, "batches", [1, 2, 4])
