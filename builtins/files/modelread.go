package files

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/dnn"
	"ersatz/builtins/num/emulate"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/kernel"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/poly"
)

// readSafetensors returns a *Model, or the arrays of a file that holds none.
func readSafetensors(file io.ReaderAt, size int64) (any, error) {
	entries, metadata, err := readTensors(file, size)
	format, ours := metadata["ersatz_format"]
	if err != nil || !ours {
		return entries, err
	}
	if number, err := strconv.Atoi(format); err != nil || number < 1 || number > ModelFormat {
		return nil, fmt.Errorf("it is in model format %.20s, from a later version of Ersatz; this one reads up to %d", format, ModelFormat)
	}
	var d description
	if err := json.Unmarshal([]byte(metadata["ersatz_model"]), &d); err != nil {
		return nil, fmt.Errorf("the model's description is damaged: %w", err)
	}
	a := &assembler{arrays: map[string]*array.Array{}}
	for _, entry := range entries {
		a.arrays[entry.Name] = entry.Value.(*array.Array)
	}
	if d.Model.Model, err = a.assemble(d.Root, ""); a.err != nil || err != nil {
		return nil, fmt.Errorf("the model is damaged: %w", cmp.Or(a.err, err))
	}
	inputs, outputs := d.Dims()
	if d.Inputs != nil && len(d.Inputs) != inputs || d.Outputs != nil && len(d.Outputs) != outputs || d.Ranges != nil && len(d.Ranges) != inputs ||
		d.Domain != nil && (len(d.Domain) != inputs || d.Domain.Check() != nil) {
		return nil, errors.New("the model is damaged: its names or its domain do not suit it")
	}
	return &d.Model, nil
}

// An assembler makes models from their nodes and arrays. A missing array sets err, and gives a stand-in.
type assembler struct {
	arrays map[string]*array.Array
	err    error
}

func (a *assembler) array(name string, axes int) *array.Array {
	if found := a.arrays[name]; found != nil && found.Axes() == axes {
		return found
	}
	a.err = cmp.Or(a.err, fmt.Errorf("the array %q is missing, or has the wrong shape", name))
	return array.Of(array.Double, []float64{0}, []int{1, 1}[:axes]...)
}

func (a *assembler) vector(name string) []float64 { return a.array(name, 1).Floats() }

func (a *assembler) matrix(name string) *mat.Dense {
	if a.array(name, 2).Size() == 0 {
		delete(a.arrays, name)
	}
	return a.array(name, 2).Dense()
}

func (a *assembler) wholes(name string, axes int) (values []int32) {
	for _, x := range a.array(name, axes).Floats() {
		values = append(values, int32(max(-1, min(x, math.MaxInt32))))
	}
	return values
}

func (a *assembler) assemble(n node, prefix string) (model.Model, error) {
	switch {
	case n.Kind == "network":
		var weights []*mat.Dense
		var biases [][]float64
		for l := 0; l < n.Layers && a.err == nil; l++ {
			weights, biases = append(weights, a.matrix(fmt.Sprint(prefix, l, ".weight"))), append(biases, a.vector(fmt.Sprint(prefix, l, ".bias")))
		}
		single := a.array(prefix+"0.weight", 2).DType == array.Single
		return dnn.New(dnn.Architecture{Activation: dnn.Activation(n.Activation), Residual: n.Residual, Single: single}, weights, biases)
	case n.Kind == "polynomial":
		return a.polynomial(n, prefix)
	case n.Kind == "kernel":
		m := &kernel.Machine{
			Kernel:  kernel.Kernel{Kind: n.Kernel, Degree: n.Degree, Origin: a.vector(prefix + "origin"), Lengths: a.vector(prefix + "lengths")},
			Centres: a.matrix(prefix + "centres"), Coefficients: a.matrix(prefix + "coefficients"), Mean: a.vector(prefix + "mean"),
			Penalty: n.Penalty, Variances: n.Variances,
		}
		return m, m.Check()
	case n.Kind == "sparse network":
		m := &emulate.Network{Inputs: n.Inputs}
		for l := 0; l < n.Layers && a.err == nil; l++ {
			at := fmt.Sprint(prefix, l, ".")
			m.Layers = append(m.Layers, emulate.Layer{
				Starts: a.wholes(at+"starts", 1), Columns: a.wholes(at+"columns", 1), Weights: a.vector(at + "weight"), Biases: a.vector(at + "bias"),
			})
		}
		return m, m.Check()
	case n.Kind != "surrogate" || prefix != "":
		return nil, fmt.Errorf("there is no kind of model %.40q here", n.Kind)
	}
	s := &fit.Surrogate{Domain: n.Domain, Outputs: n.Outputs, Reports: n.Reports}
	for i, member := range n.Members {
		for k, child := range member.Nodes {
			part, err := a.assemble(child, fmt.Sprintf("%d.%d.", i, k))
			if err != nil {
				return nil, err
			}
			member.Parts = append(member.Parts, part)
		}
		s.Members = append(s.Members, member.Member)
	}
	return s, s.Check()
}

func (a *assembler) polynomial(n node, prefix string) (model.Model, error) {
	coefficients := a.matrix(prefix + "coefficients")
	b := poly.Basis{Set: poly.Set{Inputs: len(n.Domain), Terms: make([]poly.Index, coefficients.RawMatrix().Rows)}, Domain: n.Domain, Families: n.Families}
	for factors := a.wholes(prefix+"factors", 2); len(factors) >= 3; factors = factors[3:] {
		t := int(factors[0])
		if t < 0 || t >= b.Len() {
			return nil, errors.New("a factor belongs to no term")
		}
		b.Terms[t] = append(b.Terms[t], poly.Factor{Input: factors[1], Degree: factors[2]})
	}
	if err := b.Check(); err != nil {
		return nil, err
	}
	return poly.New(b, coefficients)
}
