# Figures 1 and 2: optimisers and schedules, and how their losses fall.
load("ersatz:paper/common.star", "curves", "log_sin", "models", "networks", "size", "sizes", "study")

p, shape = log_sin(1), size([(5, 50)], [(10, 100)])
methods = {
    "%s, %s" % (optimizer, schedule): networks(shape, 6000, optimizer=optimizer, schedule=schedule).values()[0]
    for optimizer, schedule in [("sgd", "constant"), ("sgd", "exponential"), ("adam", "exponential"), ("adam", "constant"),
                                ("adagrad", "constant"), ("rmsprop", "exponential"), ("pgd", "exponential")]
}
results = study("fig01", {"log_sin": p}, methods)
plot.panels([curves(results), curves(results, "seconds")], out="fig01.png")

plot.panels([
    plot.overlay([plot.line(n.history, logy=True, xlabel="epoch", ylabel="loss", title=name)
                  for n in models(range(size(3, 20)), p, methods[name], min(750, sizes[-1]))])
    for name in list(methods)[:3]
], out="fig02.png")
