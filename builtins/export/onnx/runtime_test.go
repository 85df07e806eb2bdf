package onnx

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// This file is a small ONNX runtime, written from onnx.proto and the definitions of the operators in opset 14. It
// shares nothing with the writer.

// A proto is a decoded message: the values of each field, which are int or []byte.
type proto struct {
	t      *testing.T
	fields map[protowire.Number][]any
}

func decode(t *testing.T, data []byte) proto {
	p := proto{t, map[protowire.Number][]any{}}
	for len(data) > 0 {
		field, kind, length := protowire.ConsumeField(data)
		if length < 0 {
			t.Fatal(protowire.ParseError(length))
		}
		body := data[protowire.SizeTag(field):length]
		data = data[length:]
		switch kind {
		case protowire.VarintType:
			x, _ := protowire.ConsumeVarint(body)
			p.fields[field] = append(p.fields[field], int(x))
		case protowire.BytesType:
			x, _ := protowire.ConsumeBytes(body)
			p.fields[field] = append(p.fields[field], x)
		default:
			t.Fatalf("field %d has the wire type %d", field, kind)
		}
	}
	return p
}

func (p proto) only(field protowire.Number) any {
	if len(p.fields[field]) != 1 {
		p.t.Fatalf("field %d has %d values", field, len(p.fields[field]))
	}
	return p.fields[field][0]
}

func (p proto) number(field protowire.Number) int  { return p.only(field).(int) }
func (p proto) text(field protowire.Number) string { return string(p.only(field).([]byte)) }
func (p proto) part(field protowire.Number) proto  { return decode(p.t, p.only(field).([]byte)) }

func (p proto) parts(field protowire.Number) (parts []proto) {
	for _, data := range p.fields[field] {
		parts = append(parts, decode(p.t, data.([]byte)))
	}
	return parts
}

// The values of TensorProto.DataType.
const (
	protoFloat  = 1
	protoInt64  = 7
	protoDouble = 11
)

// A tensor has its elements in row-major order.
type tensor struct {
	dataType int
	shape    []int
	values   []float64
}

func product(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// generate returns the tensor with the given function of each index, rounded to its type.
func generate(dataType int, shape []int, element func(index []int) float64) tensor {
	out := tensor{dataType, shape, make([]float64, product(shape))}
	for i := range out.values {
		index := make([]int, len(shape))
		for axis := range shape {
			index[axis] = i / product(shape[axis+1:]) % shape[axis]
		}
		out.values[i] = element(index)
		if dataType == protoFloat {
			out.values[i] = float64(float32(out.values[i]))
		}
	}
	return out
}

// at returns an element. It broadcasts: extra leading axes are ignored, and an axis of size 1 is repeated.
func (x tensor) at(index ...int) float64 {
	position := 0
	for axis, i := range index[len(index)-len(x.shape):] {
		position *= x.shape[axis]
		if x.shape[axis] > 1 {
			position += i
		}
	}
	return x.values[position]
}

func initializer(p proto) tensor {
	const dims, dataType, rawData = 1, 2, 9
	x := tensor{dataType: p.number(dataType)}
	for _, size := range p.fields[dims] {
		x.shape = append(x.shape, size.(int))
	}
	width := 8
	if x.dataType == protoFloat {
		width = 4
	}
	for b := range slices.Chunk([]byte(p.text(rawData)), width) {
		switch x.dataType {
		case protoFloat:
			x.values = append(x.values, float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
		case protoDouble:
			x.values = append(x.values, math.Float64frombits(binary.LittleEndian.Uint64(b)))
		case protoInt64:
			x.values = append(x.values, float64(int64(binary.LittleEndian.Uint64(b))))
		}
	}
	if len(x.values) != product(x.shape) {
		p.t.Fatalf("%d values of type %d have the shape %v", len(x.values), x.dataType, x.shape)
	}
	return x
}

// run returns the value Y of a GraphProto.
func run(graph proto, X tensor) tensor {
	const nodes, initializers, tensorName = 1, 5, 8
	const input, output, opType = 1, 2, 4
	values := map[string]tensor{"X": X}
	define := func(name string, x tensor) {
		if _, taken := values[name]; taken {
			graph.t.Fatalf("%s is defined twice", name)
		}
		values[name] = x
	}
	for _, p := range graph.parts(initializers) {
		define(p.text(tensorName), initializer(p))
	}
	for _, node := range graph.parts(nodes) {
		call := operator{t: graph.t, name: node.text(opType), attributes: attributesOf(node)}
		for _, name := range node.fields[input] {
			x, defined := values[string(name.([]byte))]
			if !defined {
				graph.t.Fatalf("%s is used before it is defined", name)
			}
			call.inputs = append(call.inputs, x)
		}
		define(node.text(output), call.apply())
	}
	return values["Y"]
}

func attributesOf(node proto) map[string]int {
	const attribute, name, integer, kind, kindInt = 5, 1, 3, 20, 2
	attributes := map[string]int{}
	for _, a := range node.parts(attribute) {
		if a.number(kind) != kindInt {
			node.t.Fatalf("%s is not an integer", a.text(name))
		}
		attributes[a.text(name)] = a.number(integer)
	}
	return attributes
}

// An operator is a node with the values of its inputs.
type operator struct {
	t          *testing.T
	name       string
	attributes map[string]int
	inputs     []tensor
}

var unaryOperators = map[string]func(float64) float64{
	"Abs": math.Abs, "Exp": math.Exp, "Log": math.Log, "Sin": math.Sin, "Sqrt": math.Sqrt, "Tanh": math.Tanh,
	"Identity": func(x float64) float64 { return x },
	"Neg":      func(x float64) float64 { return -x },
	"Relu":     func(x float64) float64 { return max(0, x) },
}

var binaryOperators = map[string]func(x, y float64) float64{
	"Min": math.Min, "Max": math.Max, "Pow": math.Pow,
	"Add": func(x, y float64) float64 { return x + y },
	"Sub": func(x, y float64) float64 { return x - y },
	"Mul": func(x, y float64) float64 { return x * y },
	"Div": func(x, y float64) float64 { return x / y },
}

func (o operator) require(ok bool, what string) {
	if !ok {
		o.t.Fatalf("%s needs %s, and has %v", o.name, what, o.inputs)
	}
}

func (o operator) apply() tensor {
	x := o.inputs[0]
	if f, ok := unaryOperators[o.name]; ok {
		o.require(len(o.inputs) == 1, "one input")
		return generate(x.dataType, x.shape, func(index []int) float64 { return f(x.at(index...)) })
	}
	if o.name == "Concat" {
		return o.concat()
	}
	o.require(len(o.inputs) == 2, "two inputs")
	y := o.inputs[1]
	switch o.name {
	case "Gather":
		return o.gather(x, y)
	case "ReduceSum":
		return o.reduceSum(x, y)
	case "MatMul":
		return o.matMul(x, y)
	}
	f, known := binaryOperators[o.name]
	o.require(known, "a definition")
	return o.broadcast(f, x, y)
}

func (o operator) broadcast(f func(x, y float64) float64, x, y tensor) tensor {
	o.require(x.dataType == y.dataType, "inputs of one type")
	longer, shorter := x.shape, y.shape
	if len(longer) < len(shorter) {
		longer, shorter = shorter, longer
	}
	shape := slices.Clone(longer)
	aligned := shape[len(shape)-len(shorter):]
	for axis, size := range shorter {
		o.require(size == aligned[axis] || min(size, aligned[axis]) == 1, "shapes that broadcast")
		aligned[axis] = max(aligned[axis], size)
	}
	return generate(x.dataType, shape, func(index []int) float64 { return f(x.at(index...), y.at(index...)) })
}

func (o operator) concat() tensor {
	axis, given := o.attributes["axis"]
	o.require(given, "an axis")
	first := o.inputs[0]
	shape := slices.Clone(first.shape)
	for _, x := range o.inputs[1:] {
		o.require(x.dataType == first.dataType, "inputs of one type")
		agree := slices.Equal(x.shape[:axis], shape[:axis]) && slices.Equal(x.shape[axis+1:], shape[axis+1:])
		o.require(agree, "the same size along the other axes")
		shape[axis] += x.shape[axis]
	}
	return generate(first.dataType, shape, func(index []int) float64 {
		k := 0
		for ; index[axis] >= o.inputs[k].shape[axis]; k++ {
			index[axis] -= o.inputs[k].shape[axis]
		}
		return o.inputs[k].at(index...)
	})
}

func (o operator) gather(x, indices tensor) tensor {
	o.require(indices.dataType == protoInt64, "whole indices")
	axis := o.attributes["axis"]
	end := axis + len(indices.shape)
	shape := slices.Concat(x.shape[:axis], indices.shape, x.shape[axis+1:])
	return generate(x.dataType, shape, func(index []int) float64 {
		picked := int(indices.at(index[axis:end]...))
		o.require(0 <= picked && picked < x.shape[axis], "indices in range")
		return x.at(slices.Concat(index[:axis], []int{picked}, index[end:])...)
	})
}

func (o operator) reduceSum(x, axes tensor) tensor {
	o.require(axes.dataType == protoInt64 && slices.Equal(axes.shape, []int{1}), "a list of one axis")
	axis := int(axes.values[0])
	shape := slices.Clone(x.shape)
	shape[axis] = 1
	sums := generate(x.dataType, shape, func(index []int) (sum float64) {
		for i := range x.shape[axis] {
			index[axis] = i
			sum += x.at(index...)
		}
		return sum
	})
	if keep, given := o.attributes["keepdims"]; given && keep == 0 {
		sums.shape = slices.Delete(sums.shape, axis, axis+1)
	}
	return sums
}

func (o operator) matMul(x, y tensor) tensor {
	o.require(x.dataType == y.dataType, "inputs of one type")
	o.require(len(x.shape) == 2 && len(y.shape) == 2 && x.shape[1] == y.shape[0], "matrices that fit")
	return generate(x.dataType, []int{x.shape[0], y.shape[1]}, func(index []int) (sum float64) {
		for k := range x.shape[1] {
			sum += x.at(index[0], k) * y.at(k, index[1])
		}
		return sum
	})
}
