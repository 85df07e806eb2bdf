package dnn

import (
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/ops"
)

// SinglePrecision reports whether the network computes in single precision, as its ONNX file then does.
func (n *Network) SinglePrecision() bool { return n.Single }

// Export implements model.Model.
func (n *Network) Export(x *ops.Node) *ops.Node {
	activation := n.Activation.definition().Formula
	if n.Activation.IsTraced() {
		activation = activation.Guarded()
	}
	for l := range n.Layers() {
		weights, biases := n.Layer(l)
		z := x.Times(linalg.Dense(weights.T())).With(ops.Add, linalg.Dense(biases).RawMatrix().Data...)
		if l < n.Layers()-1 {
			z = z.Formula(activation)
		}
		if n.Skips(l) {
			z = z.Combine(ops.Add, x)
		}
		x = z.Noted("Layer %d of %d of a network", l+1, n.Layers())
	}
	return x
}
