package main

import (
	"testing"

	"ersatz/builtins"
	"ersatz/builtins/num/family/dnn"
)

// The losses and gradients are those of PyTorch's autograd in double precision.
func TestTracedLossesHavePyTorchsGradients(t *testing.T) {
	runEmbedded(t, builtins.Options{}, `
start = dnn.network([[[0.5], [-1.5]], [[1.5, -0.25]]], [[0.25, 1], [0.5]], activation="tanh")
X = array([-1, 0.25, 2])
rate = 1 / 16
flat = lambda net: concatenate([ravel(part) for layer in zip(net.weights, net.biases) for part in layer])
for loss, weights, value, gradient in [
    (lambda p, y: log(cosh(p - y)) + exp(p) * y, None, 11.050746427848834,
     [8.18049086967223, -0.35328298538563696, 4.47073407149392, -0.21921147803056662, 8.291005193081945,
      -9.133290445387814, 9.972345816914505]),
    (lambda p, y: where(abs(p - y) < 1, (p - y)**2 / 2, abs(p - y) - 0.5), [1.0, 0.5, 4.0], 1.2245795642516704,
     [-0.3305950639972584, 0.021191961250292997, -0.46286879898351796, 0.0008923012524083007,
      -0.5451551476410816, 0.5638955982058923, -0.8330558030055606]),
    (None, [1.0, 0.0, 3.0], 3.270104839959085,
     [-1.7213792894758346, 0.10156140956273305, -2.0387966378435216, 0.056335313529916525, -2.391335688668015,
      2.323099262402966, -3.5368672516388755]),
]:
    after = dnn.train(X, X**2, init=start, loss=loss, weights=weights, optimizer="sgd", rate=rate,
                      schedule="constant", epochs=1)
    assert.close(after.history[0], value, rtol=1e-14)
    assert.close((flat(start) - flat(after)) / rate, gradient, rtol=1e-12)
`)
}

// At one point, a network is a constant. Poisson's loss, which is negative here, is least at the log of the mean.
func TestALossFindsItsKnownMinimum(t *testing.T) {
	runEmbedded(t, builtins.Options{GPU: func() (dnn.Device, error) { return eagerGPU{}, nil }}, `
y = linspace(1, 9, 401)
X = zeros(401)
average = sum(y * y) / sum(y)
poisson = lambda p, y: exp(p) - y * p
for options, rtol, status in [
    (dict(optimizer="lbfgs"), 1e-6, "stalled"),
    (dict(epochs=500, rate=0.1, final_rate=0.01), 2e-3, "epoch limit"),
    (dict(epochs=200, rate=0.1, final_rate=1e-4, batch=100), 1e-2, "epoch limit"),
]:
    train = lambda **more: dnn.train(X, y, width=[], device="auto", **(options | more))
    net = train(loss=poisson, weights=y)
    assert.close(net(0), log(average), rtol=rtol)
    assert.eq((net.status, net.device, net.has_intervals), (status, "cpu", False))
    net = train(loss=poisson, validation=(X, y))
    assert.close(net.validation_history, net.history, rtol=1e-5, atol=1e-5)

# With ReLU the samples are sorted, and their weights must follow.
X = sample.uniform(500, 2, seed=1)
w = exp(3 * X[:, 0])
[net] = dnn.train_all([(X, X[:, 0] + 1)], layers=1, width=30, weights=[w], epochs=1, precision="double", device="auto")
assert.close(net.loss, sum(w * (net(X) - X[:, 0] - 1)**2) / sum(w), rtol=1e-13)
`)
}

func TestALossIsRefusedWhereItCannotApply(t *testing.T) {
	runEmbedded(t, builtins.Options{GPU: func() (dnn.Device, error) { return eagerGPU{}, nil }}, `
absolute = lambda p, y: abs(p - y)
for options, why in [
    (dict(loss=absolute, optimizer="lm"), "plain squared error"),
    (dict(weights=[1, 2], optimizer="lm"), "plain squared error"),
    (dict(loss=absolute, device="gpu"), "only on the CPU"),
    (dict(weights=[1, 2], device="gpu"), "only on the CPU"),
    (dict(loss=lambda p, y: mean(abs(p - y))), "element by element"),
    (dict(loss=lambda p, y: y * y), "no slope"),
    (dict(loss=lambda p, y: log(p - 100)), "not finite"),
    (dict(loss="mae"), "must be a function"),
    (dict(weights=[1]), "1 weights for 2 samples"),
    (dict(weights=[]), "weights"),
    (dict(weights=[1, -1]), "at least 0"),
    (dict(weights=[1, nan]), "at least 0"),
    (dict(weights=[0, 0]), "all zero"),
]:
    assert.fails(lambda: dnn.train([0, 1], [0, 1], width=[2], epochs=1, **options), why)
`)
}
