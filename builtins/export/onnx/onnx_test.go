package onnx

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/ops"
)

// Fields of ModelProto, and of its GraphProto.
const (
	irVersionField   = 1
	graphField       = 7
	opsetField       = 8
	metadataField    = 14
	graphInputField  = 11
	graphOutputField = 12
)

// A formula is a model of two inputs that can only be exported.
type formula struct {
	model.Model
	export func(x *ops.Node) *ops.Node
	single bool
}

func (f formula) Dims() (inputs, outputs int)  { return 2, f.export(ops.Input(2)).Width }
func (f formula) Export(x *ops.Node) *ops.Node { return f.export(x) }
func (f formula) SinglePrecision() bool        { return f.single }

// points are exact in single precision.
var points = [][2]float64{{0.25, 2}, {1.5, 0.75}, {3, 0.125}}

type example struct {
	export func(x *ops.Node) *ops.Node
	want   func(a, b float64) []float64
}

// unary applies an operation to the first input less a shift, and to the second.
func unary(op ops.Op, shift float64, f func(float64) float64) example {
	return example{
		func(x *ops.Node) *ops.Node { return x.With(ops.Sub, shift, 0).Apply(op) },
		func(a, b float64) []float64 { return []float64{f(a - shift), f(b)} },
	}
}

// pairwise combines the inputs with each other, with one of them on either side, and with constants.
func pairwise(op ops.Op, f func(x, y float64) float64) example {
	return example{
		func(x *ops.Node) *ops.Node {
			return ops.Concat(x.Combine(op, x.Columns(1, 0)), x.Combine(op, x.Columns(0)), x.Columns(1).Combine(op, x),
				x.With(op, 0.7), x.With(op, 2, -3))
		},
		func(a, b float64) []float64 {
			return []float64{
				f(a, b), f(b, a), f(a, a), f(b, a), f(b, a), f(b, b), f(a, 0.7), f(b, 0.7), f(a, 2), f(b, -3),
			}
		},
	}
}

var examples = map[ops.Op]example{
	ops.Abs:  unary(ops.Abs, 1, math.Abs),
	ops.Exp:  unary(ops.Exp, 1, math.Exp),
	ops.Log:  unary(ops.Log, 0, math.Log),
	ops.Neg:  unary(ops.Neg, 1, func(x float64) float64 { return -x }),
	ops.Relu: unary(ops.Relu, 1, func(x float64) float64 { return (x + math.Abs(x)) / 2 }),
	ops.Sin:  unary(ops.Sin, 1, math.Sin),
	ops.Sqrt: unary(ops.Sqrt, 0, math.Sqrt),
	ops.Tanh: unary(ops.Tanh, 1, math.Tanh),
	ops.Add:  pairwise(ops.Add, func(x, y float64) float64 { return x + y }),
	ops.Sub:  pairwise(ops.Sub, func(x, y float64) float64 { return x - y }),
	ops.Mul:  pairwise(ops.Mul, func(x, y float64) float64 { return x * y }),
	ops.Div:  pairwise(ops.Div, func(x, y float64) float64 { return x / y }),
	ops.Min:  pairwise(ops.Min, math.Min),
	ops.Max:  pairwise(ops.Max, math.Max),
	ops.Pow:  pairwise(ops.Pow, math.Pow),
	ops.OpInput: {
		func(x *ops.Node) *ops.Node { return x },
		func(a, b float64) []float64 { return []float64{a, b} },
	},
	ops.OpConstant: {
		func(x *ops.Node) *ops.Node { return x.Columns(1).With(ops.Mul, 0.1, math.Pi, -1) },
		func(_, b float64) []float64 { return []float64{0.1 * b, math.Pi * b, -b} },
	},
	ops.OpFill: {
		func(x *ops.Node) *ops.Node { return x.Fill(7, -0.1, 0) },
		func(_, _ float64) []float64 { return []float64{7, -0.1, 0} },
	},
	ops.OpColumns: {
		func(x *ops.Node) *ops.Node { return x.Columns(1, 1, 0) },
		func(a, b float64) []float64 { return []float64{b, b, a} },
	},
	ops.OpConcat: {
		func(x *ops.Node) *ops.Node { return ops.Concat(x.Columns(1), x, x.Fill(4)) },
		func(a, b float64) []float64 { return []float64{b, a, b, 4} },
	},
	ops.OpSum: {
		func(x *ops.Node) *ops.Node { return x.Combine(ops.Mul, x).Sum() },
		func(a, b float64) []float64 { return []float64{a*a + b*b} },
	},
	ops.OpTimes: {
		func(x *ops.Node) *ops.Node {
			wide := mat.NewDense(2, 4, []float64{1, 2, 3, 99, 4, 5, 0.6, 99})
			return x.Times(wide.Slice(0, 2, 0, 3).(*mat.Dense)) // whose rows are not contiguous
		},
		func(a, b float64) []float64 { return []float64{a + 4*b, 2*a + 5*b, 3*a + 0.6*b} },
	},
	ops.OpCall: {
		func(x *ops.Node) *ops.Node {
			return x.Columns(1).Call("square", func(x *ops.Node) *ops.Node { return x.Combine(ops.Mul, x) })
		},
		func(_, b float64) []float64 { return []float64{b * b} },
	},
	ops.OpMulAdd: {
		func(x *ops.Node) *ops.Node {
			return x.TimesFused(mat.NewDense(2, 2, []float64{0, 1, 1, 0}), x.MulAdd(x.Columns(0), ops.Constant(3)))
		},
		func(a, b float64) []float64 { return []float64{b + a*a + 3, a + a*b + 3} },
	},
	ops.OpTimesSparse: {
		func(x *ops.Node) *ops.Node {
			return x.TimesSparse(ops.Sparse{
				Starts: []int32{0, 1, 1, 3}, Columns: []int32{1, 1, 0}, Weights: []float64{10, 0.3, 2},
			})
		},
		func(a, b float64) []float64 { return []float64{10 * b, 0, 2*a + 0.3*b} },
	},
}

// declared spells out a ValueInfoProto of a matrix with any number of rows.
func declared(info proto) string {
	const name, valueType, tensorType, elementType, shape, dim, dimValue, dimParam = 1, 2, 1, 1, 2, 1, 1, 2
	matrix := info.part(valueType).part(tensorType)
	dims := matrix.part(shape).parts(dim)
	if len(dims) != 2 {
		info.t.Fatalf("%s has %d axes", info.text(name), len(dims))
	}
	return fmt.Sprintf("%s: type %d, %s by %d",
		info.text(name), matrix.number(elementType), dims[0].text(dimParam), dims[1].number(dimValue))
}

func TestEachOperationInBothPrecisions(t *testing.T) {
	for op, e := range examples {
		t.Run(string(op)+"/double", func(t *testing.T) { e.check(t, protoDouble, 1e-15) })
		t.Run(string(op)+"/single", func(t *testing.T) { e.check(t, protoFloat, 5e-7) })
	}
}

func (e example) check(t *testing.T, dataType int, tolerance float64) {
	file := numtest.Must(Encode(formula{export: e.export, single: dataType == protoFloat}, nil, nil))(t)
	graph := decode(t, file).part(graphField)
	X := generate(dataType, []int{len(points), 2}, func(index []int) float64 { return points[index[0]][index[1]] })
	var want []float64
	for _, point := range points {
		want = append(want, e.want(point[0], point[1])...)
	}
	outputs := len(want) / len(points)

	Y := run(graph, X)
	if Y.dataType != dataType || !slices.Equal(Y.shape, []int{len(points), outputs}) {
		t.Fatalf("Y has the type %d and the shape %v", Y.dataType, Y.shape)
	}
	numtest.Close(t, "Y", Y.values, want, tolerance)

	got := declared(graph.part(graphInputField)) + "; " + declared(graph.part(graphOutputField))
	if got != fmt.Sprintf("X: type %d, points by 2; Y: type %[1]d, points by %d", dataType, outputs) {
		t.Errorf("the graph declares %s", got)
	}
}

func TestVersionsAndNames(t *testing.T) {
	const opsetVersionField, key, value = 2, 1, 2
	identity := formula{export: examples[ops.OpInput].export}
	for _, c := range []struct {
		inputs, outputs []string
		want            map[string]string
	}{
		{nil, nil, map[string]string{}},
		{[]string{"a", "b"}, nil, map[string]string{"inputs": `["a","b"]`}},
		{
			[]string{"speed, m/s", "θ"}, []string{`"lift"`, "drag"},
			map[string]string{"inputs": `["speed, m/s","θ"]`, "outputs": `["\"lift\"","drag"]`},
		},
	} {
		file := decode(t, numtest.Must(Encode(identity, c.inputs, c.outputs))(t))
		if file.number(irVersionField) != 7 || file.part(opsetField).number(opsetVersionField) != 14 {
			t.Error("want version 7 of the format, and opset 14")
		}
		got := map[string]string{}
		for _, entry := range file.parts(metadataField) {
			got[entry.text(key)] = entry.text(value)
		}
		if !maps.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func TestASparseMapThatIsTooLargeOncePaddedIsRefused(t *testing.T) {
	const n = 1 << 14 // n rows, of which the last has n entries: 4 GiB with padding
	a := ops.Sparse{Starts: make([]int32, n+1), Columns: make([]int32, n), Weights: make([]float64, n)}
	a.Starts[n] = n
	_, err := Encode(formula{export: func(x *ops.Node) *ops.Node { return x.TimesSparse(a) }}, nil, nil)
	numtest.Refused(t, err, "too large for ONNX")
}

type categorical struct{ formula }

func (categorical) Categories() [][]string { return [][]string{nil, {"steel", "brass"}} }

func TestNamesOfCategories(t *testing.T) {
	const key, value = 1, 2
	m := categorical{formula{export: examples[ops.OpInput].export}}
	entry := decode(t, numtest.Must(Encode(m, nil, nil))(t)).part(metadataField)
	if entry.text(key) != "categories" || entry.text(value) != `[null,["steel","brass"]]` {
		t.Errorf("the metadata has %s: %s", entry.text(key), entry.text(value))
	}
}
