# Figures 18 and 19: networks against compressed sensing on a discontinuous function.
load("ersatz:paper/common.star", "curves", "networks", "problem", "sensing", "size", "study")

functions = {"d=%d" % d: problem(funcs.halfspace, d) for d in [1, 2, 4]}
shapes = size([(2, 20), (5, 50)], [(1, 10), (2, 20), (3, 30), (5, 50), (10, 100), (20, 200)])
results = study("fig18", functions, sensing | networks(shapes))

curves(results, panels="function", out="fig18.png")
curves(results, "largest weight", panels="function", out="fig19.png")
