package dnn

import (
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/ops"
)

// SinglePrecision reports whether the network computes in single precision, as its exports then do.
func (n *Network) SinglePrecision() bool { return n.Single }

// Export implements model.Model.
func (n *Network) Export(x *ops.Node) *ops.Node {
	for l := range n.Layers() {
		weights, biases := n.Layer(l)
		z := x.Times(linalg.Dense(weights.T())).With(ops.Add, linalg.Dense(biases).RawMatrix().Data...)
		if l < n.Layers()-1 {
			z = exportActivation(n.Activation, z)
		}
		if n.Skips(l) {
			z = z.Combine(ops.Add, x)
		}
		x = z
	}
	return x
}

func exportActivation(a Activation, z *ops.Node) *ops.Node {
	positive := z.Apply(ops.Relu)
	elu := func(alpha float64) *ops.Node {
		return positive.Combine(ops.Add, z.With(ops.Min, 0).Apply(ops.Exp).With(ops.Sub, 1).With(ops.Mul, alpha))
	}
	switch a {
	case ReLU:
		return positive
	case "relu6":
		return positive.With(ops.Min, 6)
	case "elu":
		return elu(1)
	case "selu":
		return elu(1.6732632423543772).With(ops.Mul, 1.0507009873554805)
	case "softplus":
		decay := z.Apply(ops.Abs).Apply(ops.Neg).Apply(ops.Exp)
		return positive.Combine(ops.Add, decay.With(ops.Add, 1).Apply(ops.Log))
	case "softsign":
		return z.Combine(ops.Div, z.Apply(ops.Abs).With(ops.Add, 1))
	case "sigmoid":
		return z.With(ops.Mul, 0.5).Apply(ops.Tanh).With(ops.Mul, 0.5).With(ops.Add, 0.5)
	case "tanh":
		return z.Apply(ops.Tanh)
	case "sin":
		return z.Apply(ops.Sin)
	}
	panic("dnn: the activation " + a + " has no export")
}
