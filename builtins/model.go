package builtins

import (
	"context"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/domain"
	"ersatz/builtins/num/model"
)

// modelData is the Go value behind anything that scripts can call on points.
type modelData interface {
	model.Model
	layout() layout
}

// A layout says what shapes a model takes and gives.
type layout struct {
	inputs int
	// column keeps a single output as shape (m, 1), because that is how it was given. Otherwise
	// model(X) - y would broadcast to (m, m).
	column bool
}

// layoutOf returns the layout of a model that is fitted to the named arguments.
func layoutOf(X *mat.Dense, y starlark.Value) layout {
	return layout{X.RawMatrix().Cols, toArray("y", y).Axes() == 2}
}

type modelValue struct{ *object }

func (m modelValue) Name() string { return m.typ.Name }

var modelCall = Def{Sig: "model(X)", Fn: func(c *Call) (any, error) {
	data := self[modelData](c)
	return c.evaluate(data, data.layout())
}}

func (m modelValue) CallInternal(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	return (&builtin{def: &modelCall, name: m.typ.Name, receiver: m}).CallInternal(thread, args, kwargs)
}

// points returns the argument X with a row per point, and whether it was one point alone. A vector is a
// column of points for a function of one input, and otherwise one point.
func (c *Call) points(inputs int) (X *array.Array, alone bool) {
	X = c.Array("X")
	switch {
	case X.Axes() == 0 || X.Axes() == 1 && inputs > 1:
		return must(X.Reshape(1, X.Size())), true
	case X.Axes() == 1:
		return X.InsertAxis(1), false
	case X.Axes() > 2 || X.Shape[1] == 0:
		failf("X must have one row per point, got shape %s", array.ShapeString(X.Shape))
	}
	return X, false
}

// evaluate returns a function's values at the argument X, in the precision of X.
func (c *Call) evaluate(f model.Func, l layout) (*array.Array, error) {
	X, alone := c.points(l.inputs)
	if X.Size() == 0 {
		return array.New(X.Floating(), 0)
	}
	Y := array.OfDense(must(f.Eval(c.Context(), X.Dense())))
	if Y.Shape[1] == 1 && (!l.column || alone) {
		Y = Y.Ravel()
	}
	if alone {
		Y = Y.Row(0)
	}
	if X.DType == array.Single {
		return Y.As(array.Single)
	}
	return Y, nil
}

// Func returns a model, or a script's function of an (m, d) array. The latter must be evaluated on the
// goroutine of the builtin.
func (c *Call) Func(name string) model.Func {
	if data, ok := dataOf[modelData](c.Value(name)); ok {
		return data
	}
	f := c.callable(name)
	return model.Of(func(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
		c.acquire()
		defer c.release()
		// The function gets a copy, which it may change or keep.
		v, err := starlark.Call(c.thread, f, starlark.Tuple{arrayValue{array.OfDense(X).Copy()}}, nil)
		if err != nil {
			return nil, err
		}
		m, _ := X.Dims()
		if y := toArray("the result of "+name, v); y.Axes() > 0 && y.Axes() <= 2 && y.Shape[0] == m && y.Size() > 0 {
			return y.Dense(), nil
		}
		return nil, fmt.Errorf("%s was given %d points at once, as the rows of an array, and must return a value for each, but returned %s; "+
			"write X[:, 0] for the first input and sum(..., axis=1) to sum over inputs", name, m, describe(v))
	})
}

const boundsDoc = `bounds is (low, high) for every input, or a list with an entry per input. An entry may also be
("loguniform", low, high), ("normal", mean, std), or ("lognormal", mean, std) with those of the logarithm.`

// domain returns the argument "bounds" for d inputs, or nil for None. With d = 0 the bounds decide.
func (c *Call) domain(d int) domain.Domain {
	if !c.Has("bounds") {
		return nil
	}
	entries := toList("bounds", c.Value("bounds"))
	if !c.boundsAreNested() {
		entries = slices.Repeat([]starlark.Value{c.Value("bounds")}, max(d, 1))
	}
	if d > 0 && len(entries) != d {
		failf("bounds has %d entries for %d inputs", len(entries), d)
	}
	dom := make(domain.Domain, len(entries))
	for j, entry := range entries {
		parts := toList("each entry of bounds", entry)
		if dom[j].Kind = domain.Uniform; len(parts) == 3 {
			dom[j].Kind, parts = domain.Kind(toString("the first of three parts of a bound", parts[0])), parts[1:]
		}
		if len(parts) != 2 {
			failf("each entry of bounds is (low, high) or (distribution, a, b), but that of input %d is %.60s", j, entry)
		}
		dom[j].A, dom[j].B = toFloat("a bound", parts[0]), toFloat("a bound", parts[1])
	}
	check(dom.Check())
	return dom
}

// boundsAreNested reports whether the argument "bounds" has an entry per input.
func (c *Call) boundsAreNested() bool {
	list, ok := c.Value("bounds").(starlark.Indexable)
	if ok && list.Len() > 0 {
		_, ok = list.Index(0).(starlark.Sequence)
	}
	return ok
}

// domainOrCube returns the domain that the arguments "d" and "bounds" describe.
func (c *Call) domainOrCube() domain.Domain {
	d := 0
	if c.Has("d") {
		d = c.IntIn("d", 1, domain.MaxInputs)
	}
	if dom := c.domain(d); dom != nil {
		return dom
	}
	if d == 0 {
		failf("give d, the number of inputs, or their bounds")
	}
	return domain.Cube(d)
}

// boundsOf returns a domain in the form that bounds= takes.
func boundsOf(dom domain.Domain) []starlark.Tuple {
	bounds := make([]starlark.Tuple, len(dom))
	for j, in := range dom {
		if bounds[j] = (starlark.Tuple{starlark.String(in.Kind), starlark.Float(in.A), starlark.Float(in.B)}); in.Kind == domain.Uniform {
			bounds[j] = bounds[j][1:]
		}
	}
	return bounds
}

// readOnly returns a matrix of a model as an array that shares it: a vector, if it has one column.
func readOnly(m *mat.Dense) *array.Array {
	a := array.OfDense(m)
	if a.Shape[1] == 1 {
		a = a.Ravel()
	}
	return a.Freeze()
}

var gradientMethod = Def{Sig: "gradient(X)", Doc: "The exact derivatives at the points: shape (m, d), or (m, k, d) for k outputs.",
	Example: "p = poly.polynomial([0, 1], poly.tensor(1, 1))\nassert.close(p.gradient([0.3]), [[sqrt(3)]])",
	Fn: func(c *Call) (any, error) {
		m := self[modelData](c)
		d := m.layout().inputs
		X, alone := c.points(d)
		points := toMatrix("X", arrayValue{X})
		G := array.OfDense(must(m.Gradient(c.Context(), points)))
		if G.Shape[1] > d {
			G = must(G.Reshape(X.Shape[0], -1, d))
		}
		if alone {
			G = G.Row(0)
		}
		return G.As(X.Floating())
	}}
