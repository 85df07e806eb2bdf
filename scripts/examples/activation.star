# An activation of your own: x + sin(x)**2 beside tanh, on a function that oscillates about a trend.
f = lambda X: X[:, 0] + sin(12 * X[:, 0]) / 4
X = sample.uniform(param("m", 200, "samples"), 1, seed=1)
epochs = param("epochs", 5000, "the most epochs")

for name, activation in [("tanh", "tanh"), ("snake", lambda x: x + sin(x)**2)]:
    net = dnn.train(X, f(X), layers=2, width=20, activation=activation, init="xavier", rate=0.01, epochs=epochs)
    print("%-6s %.1e" % (name, quad.error(f, net).rel_l2))
