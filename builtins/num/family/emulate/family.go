package emulate

import (
	"fmt"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
)

// Family is the sparse ReLU networks.
var Family = model.Family{Name: "emulate", Open: map[string]model.Opener{"sparse network": open}}

type savedFields struct {
	Layers int `json:"layers"`
	Inputs int `json:"inputs"`
}

// Save implements model.Model.
func (n *Network) Save(w *model.Writer) {
	w.Describe("sparse network", savedFields{len(n.Layers), n.Inputs})
	for l, layer := range n.Layers {
		w.Integers(fmt.Sprint(l, ".starts"), layer.Starts, len(layer.Starts))
		w.Integers(fmt.Sprint(l, ".columns"), layer.Columns, len(layer.Columns))
		w.Vector(fmt.Sprint(l, ".weight"), layer.Weights)
		w.Vector(fmt.Sprint(l, ".bias"), layer.Biases)
	}
}

func open(r *model.Reader) (model.Part, error) {
	var saved savedFields
	r.Fields(&saved)
	n := &Network{Inputs: saved.Inputs}
	for l := 0; l < saved.Layers && r.Err() == nil; l++ {
		n.Layers = append(n.Layers, Layer{
			Starts:  r.Integers(fmt.Sprint(l, ".starts"), 1),
			Columns: r.Integers(fmt.Sprint(l, ".columns"), 1),
			Weights: r.Vector(fmt.Sprint(l, ".weight")),
			Biases:  r.Vector(fmt.Sprint(l, ".bias")),
		})
	}
	return n, n.Check()
}

// Export implements model.Model.
func (n *Network) Export(x *ops.Node) *ops.Node {
	for l, layer := range n.Layers {
		x = x.TimesSparse(ops.Sparse{Starts: layer.Starts, Columns: layer.Columns, Weights: layer.Weights})
		x = x.With(ops.Add, layer.Biases...)
		if l < len(n.Layers)-1 {
			x = x.Apply(ops.Relu)
		}
		x = x.Noted("Layer %d of %d of a sparse network", l+1, len(n.Layers))
	}
	return x
}
