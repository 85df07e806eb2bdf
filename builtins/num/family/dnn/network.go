// Package dnn trains and evaluates fully connected networks, by default with the recipe of Adcock and
// Dexter, "The gap between theory and practice in function approximation with deep neural networks".
package dnn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
)

// An Architecture is a network without its parameters.
//
// Layer l maps Sizes[l] values to Sizes[l+1]. Its parameters are a row-major matrix with one row per
// output, in which the bias is the last column. All layers' matrices lie end to end in one slice.
type Architecture struct {
	Sizes      []int // the inputs, the width of each activated layer, and the outputs
	Activation Activation
	Residual   bool // a hidden layer as wide as the one before adds its input to its output
	Single     bool // computes in single precision
}

// MaxLayers is the deepest network.
const MaxLayers = 10_000

// Layers returns the number of affine maps.
func (a Architecture) Layers() int { return len(a.Sizes) - 1 }

// Inputs returns the dimension of a point.
func (a Architecture) Inputs() int { return a.Sizes[0] }

// Outputs returns the number of values at a point.
func (a Architecture) Outputs() int { return a.Sizes[a.Layers()] }

// Dims implements model.Model.
func (a Architecture) Dims() (inputs, outputs int) { return a.Inputs(), a.Outputs() }

// Skips reports whether layer l is a residual block.
func (a Architecture) Skips(l int) bool {
	return a.Residual && l > 0 && l < a.Layers()-1 && a.Sizes[l] == a.Sizes[l+1]
}

// Offsets returns where each layer's parameters start, and last their total number.
func (a Architecture) Offsets() []int {
	offsets := make([]int, len(a.Sizes))
	for l := range a.Layers() {
		offsets[l+1] = offsets[l] + a.Sizes[l+1]*(a.Sizes[l]+1)
	}
	return offsets
}

// Count returns the number of weights and biases.
func (a Architecture) Count() int { return a.Offsets()[a.Layers()] }

// size is Count for an architecture that has not been checked, where that could overflow.
func (a Architecture) size() float64 {
	count := 0.0
	for l := range a.Layers() {
		count += float64(a.Sizes[l+1]) * (float64(a.Sizes[l]) + 1)
	}
	return count
}

// Units returns the number of values that one point takes on its way through, a constant per layer included.
func (a Architecture) Units() int {
	units := 0
	for _, size := range a.Sizes {
		units += size + 1
	}
	return units
}

// Check returns an error if the architecture is malformed, or too large to train.
func (a Architecture) Check() error {
	if _, err := a.Activation.define(); err != nil {
		return err
	}
	if a.Layers() < 1 || a.Layers() > MaxLayers {
		return fmt.Errorf("a network has 1 to %d layers, not %d", MaxLayers, a.Layers())
	}
	if slices.Min(a.Sizes) < 1 {
		return fmt.Errorf("every width must be at least 1, got %d", slices.Min(a.Sizes))
	}
	count := a.size()
	units := 0.0
	for _, size := range a.Sizes {
		units += float64(size)
	}
	const copies = 8 // the weights, the best so far, moments and gradients
	return limit.Check(8*(copies*count+2*minSpan*units), "a network of %.3g parameters", count)
}

// A Network is a function from points to values.
type Network struct {
	Architecture
	Params []float64 // in single precision, each is exactly a float32
	Device Device    // where it evaluates large sets of points; nil for the CPU
	Record *Record   // how it was trained; nil if it was not
}

// New returns the network with the given (outputs, inputs) matrices and biases. It takes its sizes from
// them, and the rest from arch.
func New(arch Architecture, weights []*mat.Dense, biases [][]float64) (*Network, error) {
	if len(weights) == 0 {
		return nil, errors.New("a network needs at least one layer")
	}
	if len(weights) != len(biases) {
		return nil, fmt.Errorf("got %d weight matrices but %d bias vectors", len(weights), len(biases))
	}
	n := &Network{Architecture: arch}
	n.Sizes = []int{weights[0].RawMatrix().Cols}
	for l, w := range weights {
		outputs, inputs := w.Dims()
		if inputs != n.Sizes[l] {
			const format = "weights[%d] has shape (%d, %d) but the layer before has %d outputs"
			return nil, fmt.Errorf(format, l, outputs, inputs, n.Sizes[l])
		}
		if len(biases[l]) != outputs {
			return nil, fmt.Errorf("weights[%d] has %d rows but biases[%d] has %d values",
				l, outputs, l, len(biases[l]))
		}
		n.Sizes = append(n.Sizes, outputs)
		for i, bias := range biases[l] {
			n.Params = append(append(n.Params, w.RawRowView(i)...), bias)
		}
	}
	n.round()
	if floats.HasNaN(n.Params) || math.IsInf(n.LargestWeight(), 0) {
		return nil, errors.New("the weights and biases must be finite")
	}
	return n, n.Check()
}

// round makes the parameters representable in the network's precision.
func (n *Network) round() {
	if !n.Single {
		return
	}
	for i := range n.Params {
		n.Params[i] = float64(float32(n.Params[i]))
	}
}

// Layer returns views of the weights of layer l and of its biases, as a column.
func (n *Network) Layer(l int) (weights, biases linalg.View[float64]) {
	outputs, inputs := n.Sizes[l+1], n.Sizes[l]
	all := linalg.RowMajor(n.Params[n.Offsets()[l]:], outputs, inputs+1, inputs+1)
	return all.Slice(0, 0, outputs, inputs), all.Slice(0, inputs, outputs, 1)
}

// LargestWeight returns the largest magnitude among the weights and biases.
func (n *Network) LargestWeight() float64 { return floats.Norm(n.Params, math.Inf(1)) }

func (n *Network) checkPoints(X *mat.Dense) error {
	if _, d := X.Dims(); d != n.Inputs() {
		return fmt.Errorf("the network takes %d inputs but the points have %d columns", n.Inputs(), d)
	}
	return nil
}

// Eval returns the network's values at the rows of X, one row each.
func (n *Network) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	if err := n.checkPoints(X); err != nil {
		return nil, err
	}
	m, _ := X.Dims()
	device := Device(CPU{})
	if n.Device != nil && n.Device.Gains(float64(m)*float64(len(n.Params))) {
		device = n.Device
	}
	Y := mat.NewDense(m, n.Outputs(), nil)
	return Y, device.Eval(ctx, n, X, Y)
}

// String describes the architecture in the paper's terms where it can: L x N has L+1 activated layers.
func (a Architecture) String() string {
	hidden := a.Sizes[1:a.Layers()]
	shape := fmt.Sprint(a.Sizes)
	if len(hidden) > 0 && slices.Min(hidden) == slices.Max(hidden) {
		shape = fmt.Sprintf("%dx%d", len(hidden)-1, hidden[0])
	}
	if a.Residual {
		shape += " residual"
	}
	precision := "double"
	if a.Single {
		precision = "single"
	}
	activation := a.Activation
	if activation.IsTraced() {
		activation = "traced"
	}
	return fmt.Sprintf("%s %s, %s", shape, activation, precision)
}
