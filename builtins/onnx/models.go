package onnx

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/dnn"
	"ersatz/builtins/num/emulate"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/kernel"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/poly"
)

// model adds a model's values at the points x.
func (g *graph) model(m model.Model, x string) string {
	switch m := m.(type) {
	case *dnn.Network:
		return g.network(m, x)
	case *poly.Polynomial:
		return g.polynomial(m, x)
	case *kernel.Machine:
		return g.machine(m, x)
	case *emulate.Network:
		return g.sparse(m, x)
	case *fit.Surrogate:
		return g.surrogate(m, x)
	}
	g.err = fmt.Errorf("a %T cannot be exported", m)
	return x
}

func (g *graph) times(x string, a *mat.Dense) string {
	rows, columns := a.Dims()
	return g.op("MatMul", x, g.constant(mat.DenseCopyOf(a).RawMatrix().Data, rows, columns))
}

// filled returns a row of values for each point.
func (g *graph) filled(x string, values ...float64) string {
	return g.with("Add", g.with("Mul", g.columns(x, 0), 0), values...)
}

func (g *graph) network(n *dnn.Network, x string) string {
	for l := range n.Layers() {
		weights, biases := n.Layer(l)
		z := g.with("Add", g.times(x, linalg.Dense(weights.T())), linalg.Dense(biases).RawMatrix().Data...)
		if l < n.Layers()-1 {
			z = g.activate(n.Activation, z)
		}
		if n.Skips(l) {
			z = g.op("Add", z, x)
		}
		x = z
	}
	return x
}

// activate spells out most activations, since runtimes have them only in single precision.
func (g *graph) activate(a dnn.Activation, z string) string {
	elu := func(alpha float64) string {
		return g.op("Add", g.op("Relu", z), g.with("Mul", g.with("Sub", g.op("Exp", g.with("Min", z, 0)), 1), alpha))
	}
	switch a {
	case dnn.ReLU:
		return g.op("Relu", z)
	case "relu6":
		return g.with("Min", g.op("Relu", z), 6)
	case "elu":
		return elu(1)
	case "selu":
		return g.with("Mul", elu(1.6732632423543772), 1.0507009873554805)
	case "softplus":
		return g.op("Add", g.op("Relu", z), g.op("Log", g.with("Add", g.op("Exp", g.op("Neg", g.op("Abs", z))), 1)))
	case "softsign":
		return g.op("Div", z, g.with("Add", g.op("Abs", z), 1))
	case "sigmoid":
		return g.with("Add", g.with("Mul", g.op("Tanh", g.with("Mul", z, 0.5)), 0.5), 0.5)
	case "tanh":
		return g.op("Tanh", z)
	case "sin":
		return g.op("Sin", z)
	}
	g.err = fmt.Errorf("the activation %q cannot be exported", a)
	return z
}

// standardize returns the standard coordinates of some columns of x. Logarithms are of at least floor.
func (g *graph) standardize(x string, inputs []int, scales dist.Joint, floor func(dist.Marginal) float64) string {
	var parts []string
	for k, in := range scales {
		t := g.columns(x, inputs[k])
		if in.Coordinate().Log {
			t = g.op("Log", g.with("Max", t, floor(in)))
		}
		centre, scale := in.Coordinate().Centre, in.Coordinate().Scale
		parts = append(parts, g.with("Div", g.with("Sub", t, centre), scale))
	}
	return g.across("Concat", parts...)
}

// polynomial runs the recurrence on all inputs at once. Then it multiplies each term's first factors, its
// second ones, and so on.
func (g *graph) polynomial(p *poly.Polynomial, x string) string {
	d, support, degree, factors := p.Inputs, p.Support(), 0, 1
	if support == nil {
		support = []int32{0}
	}
	rows, all := make([]int, len(support)), make([]int, d)
	for i, t := range support {
		for _, f := range p.Terms[t] {
			degree = max(degree, int(f.Degree))
		}
		rows[i], factors = int(t), max(factors, len(p.Terms[t]))
	}
	for j := range all {
		all[j] = j
	}
	t := g.standardize(x, all, p.Domain, func(dist.Marginal) float64 { return 0 })
	table := []string{g.filled(x, slices.Repeat([]float64{1}, d)...)}
	for k := range degree {
		a, b := make([]float64, d), make([]float64, d)
		for j := range d {
			a[j], b[j] = p.Recurrence(j, k)
		}
		table = append(table, g.op("Add", g.op("Mul", g.with("Mul", t, a...), table[k]), g.with("Mul", table[max(k-1, 0)], b...)))
	}
	values, product := g.across("Concat", table...), ""
	for place := range factors {
		at := make([]int, len(support))
		for i, t := range support {
			if nu := p.Terms[t]; place < len(nu) {
				at[i] = int(nu[place].Degree)*d + int(nu[place].Input)
			}
		}
		if factor := g.columns(values, at...); place == 0 {
			product = factor
		} else {
			product = g.op("Mul", product, factor)
		}
	}
	return g.times(product, model.Take(p.Coefficients, rows))
}

func (g *graph) machine(m *kernel.Machine, x string) string {
	n, d := m.Centres.Dims()
	centres, norms := mat.NewDense(d, n, nil), make([]float64, n)
	centres.Apply(func(j, i int, _ float64) float64 {
		c := (m.Centres.At(i, j) - m.Origin[j]) / m.Lengths[j]
		norms[i] += c * c
		return c
	}, centres)
	t := g.with("Div", g.with("Sub", x, m.Origin...), m.Lengths...)
	k := g.times(t, centres)
	if m.Kind == kernel.Polynomial {
		k = g.with("Pow", g.with("Add", k, 1), float64(m.Degree))
	} else {
		k = g.with("Add", g.op("Add", g.with("Mul", k, -2), g.op("ReduceSum", g.op("Mul", t, t), g.indices([]int{1}))), norms...)
		k = g.radial(m.Kind, k)
	}
	return g.with("Add", g.times(k, m.Coefficients), m.Mean...)
}

func (g *graph) radial(kind kernel.Kind, square string) string {
	if kind == kernel.Gaussian {
		return g.op("Exp", g.with("Mul", square, -0.5))
	}
	square = g.with("Mul", g.op("Abs", square), kind.Roughness())
	s := g.op("Sqrt", square)
	factor := g.with("Add", s, 1)
	if kind == kernel.Matern52 {
		factor = g.op("Add", factor, g.with("Div", square, 3))
	}
	return g.op("Mul", factor, g.op("Exp", g.op("Neg", s)))
}

// sparse pads each layer's rows to one length, and gathers each unit's inputs.
func (g *graph) sparse(n *emulate.Network, x string) string {
	for l, layer := range n.Layers {
		units, longest := len(layer.Biases), 1
		for i := range units {
			longest = max(longest, int(layer.Starts[i+1]-layer.Starts[i]))
		}
		if 16*units*longest+len(g.message) > 1<<31 {
			g.err = errTooLarge
			return x
		}
		at, weights := make([]int, units*longest), make([]float64, units*longest)
		for i := range units {
			for k, column := range layer.Columns[layer.Starts[i]:layer.Starts[i+1]] {
				at[i*longest+k], weights[i*longest+k] = int(column), layer.Weights[int(layer.Starts[i])+k]
			}
		}
		terms := g.op("Mul", g.across("Gather", x, g.indices(at, units, longest)), g.constant(weights, units, longest))
		x = g.with("Add", g.node("ReduceSum", g.name(), map[string]int{"keepdims": 0}, terms, g.indices([]int{2})), layer.Biases...)
		if l < len(n.Layers)-1 {
			x = g.op("Relu", x)
		}
	}
	return x
}

func (g *graph) surrogate(s *fit.Surrogate, x string) string {
	total := g.filled(x, make([]float64, s.Outputs)...)
	for _, m := range s.Members {
		y := g.filled(x, 0)
		if len(m.Parts) > 0 {
			t := g.standardize(x, m.Inputs, m.Scales, fit.Floor)
			for _, part := range m.Parts {
				y = g.op("Add", y, g.model(part, t))
			}
		}
		if y = g.with("Add", g.with("Mul", y, m.Spread), m.Centre); m.Exponential {
			y = g.op("Exp", y)
		}
		placement := mat.NewDense(m.Width(), s.Outputs, nil)
		for k := range m.Width() {
			placement.Set(k, m.Output+k, 1)
		}
		floats.Scale(m.Weight, placement.RawMatrix().Data)
		total = g.op("Add", total, g.times(y, placement))
	}
	return total
}
