// Package onnx exports models as ONNX graphs, from an input X with a row per point to an output Y.
package onnx

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/version"
)

// A message is an encoded protocol buffer. The field numbers in this file are those of onnx.proto.
type message []byte

func (m message) number(field protowire.Number, x int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(x))
}

func (m message) part(field protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), data)
}

func (m message) text(field protowire.Number, s string) message { return m.part(field, []byte(s)) }

// Element types, and versions that runtimes have read since 2021.
const (
	floatType  = 1
	int64Type  = 7
	doubleType = 11

	irVersion    = 7
	opsetVersion = 14
)

// A graph is a GraphProto being built. Its values are known by name.
type graph struct {
	message
	element, count int
	err            error
}

func (g *graph) name() string {
	g.count++
	return "v" + strconv.Itoa(g.count)
}

// node adds an operation with the given attributes, and returns its result.
func (g *graph) node(op, result string, attributes map[string]int, inputs ...string) string {
	var n message
	for _, input := range inputs {
		n = n.text(1, input)
	}
	n = n.text(2, result).text(4, op)
	for name, x := range attributes { // at most one, so the order is fixed
		const integer = 2
		n = n.part(5, message{}.text(1, name).number(3, x).number(20, integer))
	}
	g.message = g.part(1, n)
	return result
}

func (g *graph) op(op string, inputs ...string) string { return g.node(op, g.name(), nil, inputs...) }

// across is op for an operation along the columns.
func (g *graph) across(op string, inputs ...string) string {
	return g.node(op, g.name(), map[string]int{"axis": 1}, inputs...)
}

func (g *graph) tensor(element int, data []byte, shape []int) string {
	var t message
	for _, n := range shape {
		t = t.number(1, n)
	}
	name := g.name()
	g.message = g.part(5, t.number(2, element).text(8, name).part(9, data))
	return name
}

// constant adds an array of the graph's precision, with the shape of a vector unless it is given one.
func (g *graph) constant(values []float64, shape ...int) string {
	var data []byte
	for _, x := range values {
		if g.element == floatType {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(x)))
		} else {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(x))
		}
	}
	if shape == nil {
		shape = []int{len(values)}
	}
	return g.tensor(g.element, data, shape)
}

func (g *graph) indices(values []int, shape ...int) string {
	var data []byte
	for _, x := range values {
		data = binary.LittleEndian.AppendUint64(data, uint64(x))
	}
	if shape == nil {
		shape = []int{len(values)}
	}
	return g.tensor(int64Type, data, shape)
}

func (g *graph) declare(field protowire.Number, name string, columns int) {
	shape := message{}.part(1, message{}.text(2, "points")).part(1, message{}.number(1, columns))
	tensor := message{}.number(1, g.element).part(2, shape)
	g.message = g.part(field, message{}.text(1, name).part(2, message{}.part(1, tensor)))
}

// Encode returns a model's file. It is in double precision, unless the model computes in single. The names of the
// columns go into its metadata, as JSON lists. A category is given to the graph as a name's position; the metadata's
// "categories" has, for each input, its names or null.
func Encode(m model.Model, inputs, outputs []string) ([]byte, error) {
	g := &graph{element: doubleType}
	if p, ok := m.(interface{ SinglePrecision() bool }); ok && p.SinglePrecision() {
		g.element = floatType
	}
	d, k := m.Dims()
	g.node("Identity", "Y", nil, g.print(m.Export(ops.Input(d)), "X"))
	g.declare(11, "X", d)
	g.declare(12, "Y", k)
	file := message{}.number(1, irVersion).text(2, "ersatz").text(3, version.String())
	file = file.part(7, g.text(2, "model")).part(8, message{}.number(2, opsetVersion))
	file = withList(file, "inputs", inputs)
	file = withList(file, "outputs", outputs)
	if categorical, ok := m.(interface{ Categories() [][]string }); ok {
		file = withList(file, "categories", categorical.Categories())
	}
	if len(file) > math.MaxInt32 {
		return nil, errTooLarge
	}
	return file, g.err
}

var errTooLarge = errors.New("the model is too large for ONNX, which holds 2 GiB")

// withList adds a list to a model's metadata, unless it is nil.
func withList[T string | []string](m message, key string, names []T) message {
	if names == nil {
		return m
	}
	list, _ := json.Marshal(names) // strings cannot fail
	return m.part(14, message{}.text(1, key).part(2, list))
}
