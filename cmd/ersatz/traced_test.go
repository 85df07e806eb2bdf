package main

import (
	"math"
	"testing"

	"ersatz/builtins"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/formula"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/ops"
)

// unitNetwork defines unit(f), a network that is its activation.
const unitNetwork = `
unit = lambda f, **options: dnn.network([[[1]], [[1]]], [[0], [0]], activation=f, **options)
`

// The slopes and gradients are those of PyTorch's autograd in double precision. 0 and 0.5 are kinks.
func TestTracedActivationsHavePyTorchsGradients(t *testing.T) {
	runEmbedded(t, builtins.Options{}, unitNetwork+`
points = array([-1.25, 0, 0.5, 1.5])
for f, slopes in [
    (lambda x: x + sin(x)**2 - cos(3 * x) * tan(x / 2),
     [-0.21174335976756764, 0.5, 2.5679032278630265, -1.3940010012948176]),
    (lambda x: x / (1 + exp(-x)),
     [0.006319155084687583, 0.5, 0.7399611873026518, 1.041294154299143]),
    (lambda x: x * tanh(log1p(exp(x))),
     [-0.01469756247301951, 0.6, 0.8864243753577273, 1.0884879850078475]),
    (lambda x: where(x > 0, x, 0.5 * expm1(x)),
     [0.14325239843009507, 0.5, 1.0, 1.0]),
    (lambda x: maximum(x, 0.1 * x) + minimum(x, 0.5),
     [1.1, 1.55, 1.5, 1.0]),
    (lambda x: clip(x, 0, 0.5) + abs(x) * sign(x - 1),
     [1.0, 1.0, 0.0, 1.0]),
    (lambda x: (x**2 + 1)**-1.5 + 2**x + (x + 3)**-3,
     [0.32832201118452137, 0.6561101435229082, 0.10161636997118517, 1.7168783519138142]),
    (lambda x: (x + 2)**x + sqrt(x + 2) + hypot(x, 2),
     [-2.7527611926188014, 1.046700571153219, 2.323774012882496, 11.876471458151084]),
    (lambda x: log(x + 2) * log2(x + 3) / log10(x + 4),
     [2.100456295815273, 1.5408668313228282, 1.3103824379185003, 0.9882786230708509]),
    (lambda x: sinh(x) / cosh(2 * x) + square(x),
     [-2.7075128164239146, 1.0, 1.216385118802502, 2.8127579498609996]),
    (lambda x: arcsinh(x) + arctanh(x / 2) * arccosh(x + 3),
     [1.0650007652772608, 1.8813735870195432, 1.9971618057530356, 3.2731930003846426]),
    (lambda x: where((x >= 0) & ~(x == 0.5), x**3, -x),
     [-1.0, 0.0, -1.0, 6.75]),
    (lambda x: x * ((x <= -1) | (x != 0.5)) + pow(x, 5),
     [13.20703125, 1.0, 0.3125, 26.3125]),
]:
    assert.close(unit(f)(points), f(points), rtol=1e-14, atol=1e-15)
    assert.close(ravel(unit(f).gradient(points)), slopes, rtol=1e-12, atol=1e-15)

start = dnn.network([[[0.5], [-1.5]], [[1, -0.5], [0.75, 2]], [[1.5, -0.25]]], [[0.25, 1], [0, -1], [0.5]],
                    activation=lambda x: x * tanh(log1p(exp(x))))
X = array([-1, 0.25, 2])
rate = 1 / 64
after = dnn.train(X, X**2, init=start, optimizer="sgd", rate=rate, schedule="constant", epochs=1)
flat = lambda net: concatenate([ravel(part) for layer in zip(net.weights, net.biases) for part in layer])
gradient = [-4.025419841867427, -0.911923246771317, -1.6398093992978837, 0.2953271540548724, -2.0489494532340444,
    0.7910754368683943, 0.011575821420237192, 0.7547302701177264, -1.522541279988713, 0.3297646121076937,
    -0.916767850201479, -4.5813417652310315, -2.142103208182938]
assert.close((flat(start) - flat(after)) / rate, gradient, rtol=1e-12)
`)
}

func TestTracedSlopesStayFinite(t *testing.T) {
	runEmbedded(t, builtins.Options{}, unitNetwork+`
def cube(x):
    x **= 3
    x *= 2
    x += 1
    return x

for f, points, slopes in [
    (lambda x: x / (1 + exp(-x)), [-1000, 1000], [0, 1]),
    (lambda x: sqrt(maximum(x, 0)), [-1, 4], [0, 0.25]),
    (lambda x: where(x > 0, log(x), x), [-1, 0, 4], [1, 1, 0.25]),
    (lambda x: clip(x, 0, inf) + x**0, [-1, 4], [0, 1]),
    (lambda x: where(2 * x, x, 0), [-1, 0], [1, 0]),
    (lambda x: where(False, 0, x), [3], [1]),
    (cbrt, [-8, 1], [1 / 12, 1 / 3]),
    (sign, [-1, 1], [0, 0]),
    (cube, [2], [24]),
]:
    for precision in ["single", "double"]:
        assert.close(ravel(unit(f, precision=precision).gradient(points)), slopes, rtol=1e-6)
`)
}

func TestWhatCannotBeTracedSaysWhy(t *testing.T) {
	runEmbedded(t, builtins.Options{}, unitNetwork+`
def endless(x):
    for _ in range(10**9):
        x = sin(x)

kept = []
unit(lambda x: [kept.append(x), x][1])
for f, why in [
    (lambda x: x if x > 0 else 0, "choose with where"),
    (lambda x: x * (x > 0 and x < 1), "choose with where"),
    (lambda x: x * bool(x), "choose with where"),
    (lambda x: x - mean(x), "element by element"),
    (lambda x: max(x, 0), "element by element"),
    (lambda x: x[0], "element by element"),
    (lambda x: x * array([1, 2]), "single finite numbers"),
    (lambda x: x + nan, "single finite numbers"),
    (lambda x: x % 2, "% cannot be traced"),
    (lambda x: x ^ 2, "not a power"),
    (lambda x: x + kept[0], "earlier call"),
    (gamma, "cannot be traced; these can: abs"),
    (lambda x: 1, "depends on its argument"),
    (lambda x, y: x, "missing 1 argument"),
    (endless, "too long"),
    (3, "a name or a function"),
]:
    assert.fails(lambda: unit(f), why)
assert.fails(lambda: dnn.train([-1, 1], [0, 1], activation=log), "the activation gives nan")
`)
}

func TestATracedNetworkTrainsAndIsKept(t *testing.T) {
	runEmbedded(t, builtins.Options{GPU: func() (dnn.Device, error) { return eagerGPU{}, nil }}, `
X = linspace(-1, 1, 50)
snake = lambda a: lambda x: x + sin(a * x)**2
for options in [dict(optimizer="adam", epochs=1000, rate=0.03), dict(optimizer="lm", epochs=30)]:
    net = dnn.train(X, X**2, width=[8], activation=snake(1), init="xavier", device="auto", **options)
    assert.true(net.loss < 1e-3)
    assert.eq(net.device, "cpu")
    io.write("net.safetensors", net)
    opened = io.read("net.safetensors")
    assert.eq(opened.activation, "formula: t1 = mul(1, x); t2 = sin(t1); t3 = mul(t2, t2); t4 = add(x, t3)")
    assert.close(opened(X), net(X), rtol=0)
    io.write("net.onnx", opened)
dnn.train(X, X**2, init=opened, activation=snake(1), epochs=1, device="auto")
assert.fails(lambda: dnn.train(X, X**2, init=opened, activation=snake(2)), "contradict")
`)
}

func TestAStoredSweepSeesATracedActivation(t *testing.T) {
	runEmbedded(t, builtins.Options{}, unitNetwork+`
def study(a):
    net = unit(lambda x: a * x)
    return sweep(lambda seed, x: {"y": net(x)}, {"x": [1]}, out="kept")

study(2)
study(2)
assert.fails(lambda: study(3), "changed")
`)
}

func TestAnExportIgnoresTheBranchNotChosen(t *testing.T) {
	f := formula.Differentiate(func(z *formula.Term) *formula.Term {
		log := z.Log()
		negative := z.Below(0, z.Exp().Add(z.Reciprocal()).Add(z.Mul(-1).Pow(1.5)), 7)
		return z.Above(0, log, negative).Add(z.Above(1, log, 0))
	})
	unit := &dnn.Network{Architecture: dnn.Architecture{Sizes: []int{1, 1, 1}, Activation: dnn.Traced(f.Value)}}
	unit.Params = []float64{1, 0, 1, 0}
	X := model.Column([]float64{-4, 0, 0.5, 1000})
	want := []float64{math.Exp(-4) - 0.25 + 8, 7, -math.Ln2, 6 * math.Ln10}
	numtest.Close(t, "values", numtest.Must(unit.Eval(t.Context(), X))(t).RawMatrix().Data, want, 1e-14)
	numtest.Close(t, "exported", ops.Eval(unit.Export(ops.Input(1)), X).RawMatrix().Data, want, 1e-14)
}
