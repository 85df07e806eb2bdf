# Figures 10 and 11: wider networks on an oscillating function, and the size of their weights.
load("ersatz:paper/common.star", "curves", "log_sin", "networks", "size", "study")

shapes = size([(2, 20), (2, 40), (2, 80), (4, 40)], [(L, N * L) for N in [10, 20, 40] for L in [1, 2, 3, 5, 10, 20]])
results = study("fig10", {"K=1": log_sin(1), "K=10": log_sin(10)}, networks(shapes, 15000))

plot.panels([curves(results.filter(function="K=10"), title="K=10")] +
            [curves(part, "largest weight", title=part[0]["function"]) for part in results.group("function")], out="fig10.png")
