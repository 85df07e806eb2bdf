# Figures 8 and 9: networks against compressed sensing on a smooth and an oscillating function of one input.
load("ersatz:paper/common.star", "coefficients", "curves", "log_sin", "networks", "sensing", "size", "study")

functions = {"K=1": log_sin(1), "K=10": log_sin(10)}
shapes = size([(1, 10), (3, 30), (5, 50)], [(1, 10), (2, 20), (3, 30), (5, 50), (10, 100), (20, 200)])
results = study("fig08", functions, sensing | networks(shapes))

for figure, name in [("fig08", "K=1"), ("fig09", "K=10")]:
    plot.panels(coefficients(functions[name]) + [curves(results.filter(function=name))], title=name, out=figure + ".png")
