package files

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/dnn"
	"ersatz/builtins/num/emulate"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/kernel"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/poly"
)

// ModelFormat is the version of the model files that this release writes. docs/files.md describes it.
const ModelFormat = 1

// A Model is a model with the names of its inputs and outputs, and its domain. Any of those may be missing.
type Model struct {
	model.Model `json:"-"`
	Inputs      []string   `json:"inputs,omitempty"`
	Outputs     []string   `json:"outputs,omitempty"`
	Domain      dist.Joint `json:"domain,omitempty"`
	Ranges      dist.Joint `json:"ranges,omitempty"` // of the samples
	Column      bool       `json:"column,omitempty"` // one output has the shape (m, 1)
}

// A node describes a model, but for its arrays. Each kind uses some of the fields.
type node struct {
	Kind       string        `json:"kind"`
	Layers     int           `json:"layers,omitempty"`
	Activation string        `json:"activation,omitempty"`
	Residual   bool          `json:"residual,omitempty"`
	Inputs     int           `json:"inputs,omitempty"`
	Outputs    int           `json:"outputs,omitempty"`
	Domain     dist.Joint    `json:"domain,omitempty"`
	Families   []poly.Family `json:"families,omitempty"`
	Kernel     kernel.Kind   `json:"kernel,omitempty"`
	Degree     int           `json:"degree,omitempty"`
	Penalty    float64       `json:"penalty,omitempty"`
	Variances  []float64     `json:"variances,omitempty"`
	Members    []memberNode  `json:"members,omitempty"`
	Reports    []fit.Report  `json:"reports,omitempty"`
}

type memberNode struct {
	fit.Member
	Nodes []node `json:"parts"`
}

type description struct {
	Model
	Root node `json:"model"`
}

// Digest stands for all that would be saved of a model, but for the release that saves it.
func (m *Model) Digest() (string, error) {
	hash := sha256.New()
	err := writeModel(hash, m, "")
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

func writeModel(w io.Writer, m *Model, release string) error {
	var arrays []Named
	text, err := json.Marshal(description{*m, describe(m.Model, "", func(name string, a *array.Array) { arrays = append(arrays, Named{name, a}) })})
	if err != nil {
		return err
	}
	return writeTensors(w, arrays, map[string]string{"ersatz_format": strconv.Itoa(ModelFormat), "ersatz_version": release, "ersatz_model": string(text)})
}

func wholes(values []int32) *array.Array {
	data := make([]float64, len(values))
	for i, x := range values {
		data[i] = float64(x)
	}
	return array.Of(array.Int, data, len(data))
}

// describe returns a model's node, and puts its arrays under names that start with a prefix.
func describe(m model.Model, prefix string, put func(name string, a *array.Array)) node {
	switch m := m.(type) {
	case *dnn.Network:
		for l := range m.Layers() {
			weights, biases := m.Layer(l)
			for i, a := range []*array.Array{array.OfView(weights), array.OfView(biases).Ravel()} {
				if m.Single {
					a, _ = a.As(array.Single) // it is smaller than what is in memory
				}
				put(fmt.Sprint(prefix, l, []string{".weight", ".bias"}[i]), a)
			}
		}
		return node{Kind: "network", Layers: m.Layers(), Activation: string(m.Activation), Residual: m.Residual}
	case *poly.Polynomial:
		var factors []int32
		for t, nu := range m.Terms {
			for _, f := range nu {
				factors = append(factors, int32(t), f.Input, f.Degree)
			}
		}
		put(prefix+"factors", array.Of(array.Int, wholes(factors).Floats(), len(factors)/3, 3))
		put(prefix+"coefficients", array.OfDense(m.Coefficients))
		return node{Kind: "polynomial", Domain: m.Domain, Families: m.Families}
	case *kernel.Machine:
		put(prefix+"centres", array.OfDense(m.Centres))
		put(prefix+"coefficients", array.OfDense(m.Coefficients))
		put(prefix+"origin", array.Vector(m.Origin))
		put(prefix+"lengths", array.Vector(m.Lengths))
		put(prefix+"mean", array.Vector(m.Mean))
		return node{Kind: "kernel", Kernel: m.Kind, Degree: m.Degree, Penalty: m.Penalty, Variances: m.Variances}
	case *emulate.Network:
		for l, layer := range m.Layers {
			put(fmt.Sprint(prefix, l, ".starts"), wholes(layer.Starts))
			put(fmt.Sprint(prefix, l, ".columns"), wholes(layer.Columns))
			put(fmt.Sprint(prefix, l, ".weight"), array.Vector(layer.Weights))
			put(fmt.Sprint(prefix, l, ".bias"), array.Vector(layer.Biases))
		}
		return node{Kind: "sparse network", Layers: len(m.Layers), Inputs: m.Inputs}
	}
	s := m.(*fit.Surrogate)
	n := node{Kind: "surrogate", Domain: s.Domain, Outputs: s.Outputs, Reports: s.Reports}
	for i, member := range s.Members {
		n.Members = append(n.Members, memberNode{Member: member})
		for k, part := range member.Parts {
			n.Members[i].Nodes = append(n.Members[i].Nodes, describe(part, fmt.Sprintf("%s%d.%d.", prefix, i, k), put))
		}
	}
	return n
}
