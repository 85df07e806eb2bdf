package dnn

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/model"
)

// Family is the fully connected networks.
var Family = model.Family{
	Name: "dnn",
	Open: map[string]model.Opener{
		"network": open, "linearised network": openLinearised, "posterior": openPosterior,
	},
	Estimators:  estimators,
	Corrections: corrections,
}

type savedFields struct {
	Layers     int        `json:"layers"`
	Activation Activation `json:"activation"`
	Residual   bool       `json:"residual,omitempty"`
}

// Save implements model.Model.
func (n *Network) Save(w *model.Writer) {
	w.Describe("network", savedFields{n.Layers(), n.Activation, n.Residual})
	put := func(name string, a *array.Array) {
		if n.Single {
			a, _ = a.As(array.Single) // it is smaller than what is in memory
		}
		w.Array(name, a)
	}
	for l := range n.Layers() {
		weights, biases := n.Layer(l)
		put(fmt.Sprint(l, ".weight"), array.OfView(weights))
		put(fmt.Sprint(l, ".bias"), array.OfView(biases).Ravel())
	}
}

func open(r *model.Reader) (model.Part, error) {
	var saved savedFields
	r.Fields(&saved)
	var weights []*mat.Dense
	var biases [][]float64
	for l := 0; l < saved.Layers && r.Err() == nil; l++ {
		weights = append(weights, r.Matrix(fmt.Sprint(l, ".weight")))
		biases = append(biases, r.Vector(fmt.Sprint(l, ".bias")))
	}
	single := r.Array("0.weight", 2).DType == array.Single
	return New(Architecture{Activation: saved.Activation, Residual: saved.Residual, Single: single}, weights, biases)
}
