# A loss of your own: one run in twenty is wrong, which misleads the squared error but not a robust loss.
f = lambda X: sin(3 * X[:, 0])
X = sample.uniform(param("m", 200, "samples"), 1, seed=1)
y = f(X)
y[::20] += 3
epochs = param("epochs", 200, "the most epochs")

robust = lambda predicted, y: hypot(predicted - y, 0.01)
for name, loss in [("squared", None), ("robust", robust)]:
    net = dnn.train(X, y, width=[8], activation="tanh", loss=loss, optimizer="lbfgs", init="xavier", epochs=epochs)
    print("%-8s %.1e" % (name, quad.error(f, net).rel_l2))
