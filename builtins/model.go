package builtins

import (
	"context"
	"fmt"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/model"
)

// modelData is the Go value behind anything that scripts can call on points.
type modelData interface {
	model.Model
	core() model.Model // itself, without what scripts add
	facts() about
}

// A function is an object that can be called on points.
type function struct{ *object }

func (m function) Name() string { return m.typ.Name }

var modelCall = Def{Sig: "model(X)", Fn: func(c *Call) (any, error) {
	if f, ok := dataOf[command](c.receiver); ok {
		return f.call(c)
	}
	data := self[modelData](c)
	inputs, _ := data.Dims()
	return c.evaluate(data, inputs, data.facts())
}}

func (m function) CallInternal(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	return (&builtin{def: &modelCall, name: m.typ.Name, receiver: m}).CallInternal(thread, args, kwargs)
}

// points returns the argument X with a row per point, and whether it was one point alone. A vector is a
// column of points for a function of one input, and otherwise one point.
func (c *Call) points(inputs int, a about) (X *array.Array, alone bool) {
	X = toArray("X", a.byName(c.Value("X")))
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
func (c *Call) evaluate(f model.Func, inputs int, a about) (*array.Array, error) {
	X, alone := c.points(inputs, a)
	if X.Size() == 0 {
		return array.New(X.Floating(), 0)
	}
	Y := array.OfDense(must(f.Eval(c.Context(), X.Dense())))
	if Y.Shape[1] == 1 && (!a.column || alone) {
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
		return data.core()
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
		d, _ := m.Dims()
		X, alone := c.points(d, m.facts())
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

// perOutput returns something of each output: itself for one output, a list for several, and None for none.
func perOutput[T any](outputs []T, get func(T) any) any {
	var values []any
	for _, output := range outputs {
		values = append(values, get(output))
	}
	switch len(values) {
	case 0:
		return nil
	case 1:
		return values[0]
	}
	return values
}

// otherModel is a model of a family that has no type of its own in scripts.
type otherModel struct {
	model.Model
	about
}

func (m otherModel) core() model.Model { return m.Model }

func otherModelType() *Type {
	return modelType("model", "A model from a file, of a family that shows nothing more.", func(m otherModel) string {
		inputs, outputs := m.Dims()
		return fmt.Sprintf("model(%d inputs, %d outputs)", inputs, outputs)
	}, nil)
}
