package main

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/formula"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/model/modeltest"
	"ersatz/builtins/num/numtest"
)

// The toy activation is log(z + sqrt(1 + z^2)) above zero and cos(z) + z - 1 below. No kernel is generated for it.
func init() {
	dnn.RegisterActivation("toy", formula.Trace(func(z *formula.Term) (value, slope *formula.Term) {
		root := z.Mul(z).Add(1).Sqrt()
		value = z.Above(0, z.Abs().Add(root).Log(), z.Cos().Add(z).Sub(1))
		slope = z.Above(0, root.Reciprocal(), z.Sin().SubFrom(1))
		return value, slope
	}))
}

func TestARegisteredActivationConforms(t *testing.T) {
	rng := numtest.Random(1)
	arch := dnn.Architecture{Sizes: []int{2, 3, 3, 2}, Activation: "toy", Residual: true}
	network := &dnn.Network{Architecture: arch, Params: numtest.Normal[float64](rng, arch.Count())}
	modeltest.Run(t, network, model.Families{dnn.Family}, mat.NewDense(9, 2, numtest.Uniform(rng, 18)))

	unit := &dnn.Network{Architecture: dnn.Architecture{Sizes: []int{1, 1, 1}, Activation: "toy"}}
	unit.Params = []float64{1, 0, 1, 0}
	values := numtest.Must(unit.Eval(t.Context(), model.Column([]float64{-math.Pi, 0, 2})))(t)
	numtest.Close(t, "values", values.RawMatrix().Data, []float64{-2 - math.Pi, 0, math.Asinh(2)}, 1e-15)
}

// An eagerGPU takes any work that it is offered.
type eagerGPU struct{ dnn.CPU }

func (eagerGPU) Name() string                       { return "gpu" }
func (eagerGPU) Gains(multiplications float64) bool { return multiplications > 0 }

func TestARegisteredActivationStaysOnTheCPU(t *testing.T) {
	runEmbedded(t, builtins.Options{GPU: func() (dnn.Device, error) { return eagerGPU{}, nil }}, `
X = linspace(-1, 1, 9)
for activation, device in [("tanh", "gpu"), ("toy", "cpu")]:
    assert.eq(dnn.train(X, X, width=[2], activation=activation, epochs=1, device="auto").device, device)
`)
}

func TestAnActivationIsOneFormula(t *testing.T) {
	runEmbedded(t, builtins.Options{}, `
X = linspace(-1, 1, 50)
for options in [dict(optimizer="adam", epochs=2000, rate=0.03), dict(optimizer="lm", epochs=50)]:
    net = dnn.train(X, X**2, width=[8], activation="toy", init="xavier", **options)
    assert.true(net.loss < 1e-3)
    io.write("toy.safetensors", net)
    opened = io.read("toy.safetensors")
    assert.eq(opened.activation, "toy")
    assert.close(opened(X), net(X), rtol=0)
    io.write("toy.onnx", opened)
`)
}
