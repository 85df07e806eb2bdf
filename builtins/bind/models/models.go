// Package models has what all models share in scripts: their samples, their type, and how they are called and saved.
package models

import (
	"context"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
)

// Data is the Go value behind a model in scripts: a struct that embeds a model and an About, and has a Core method.
type Data interface {
	model.Model
	Core() model.Model // itself, without what scripts add
	Facts() About
}

// pointsArg returns the argument X with a row per point, and whether it was one point alone. A vector is a
// column of points for a function of one input, and otherwise one point.
func pointsArg(c *bind.Call, inputs int, a About) (X *array.Array, alone bool) {
	points, alone := pointsValue(c, inputs, a)
	X = bind.ToArray("X", a.ByName(points))
	switch {
	case X.Axes() == 0 || X.Axes() == 1 && inputs > 1:
		return bind.Must(X.Reshape(1, X.Size())), true
	case X.Axes() == 1:
		return X.InsertAxis(1), false
	case X.Axes() > 2 || X.Shape[1] == 0:
		bind.Failf("X must have one row per point, got shape %s", array.ShapeString(X.Shape))
	}
	return X, alone
}

// shaped returns values with a row per point and a column per output, less the axes that scripts do not expect.
func (a About) shaped(values *mat.Dense, alone bool) *array.Array {
	Y := array.OfDense(values)
	if Y.Shape[1] == 1 && (!a.AsColumn || alone) {
		Y = Y.Ravel()
	}
	if alone {
		Y = Y.Row(0)
	}
	return Y
}

// Evaluate returns a function's values at the argument X, in the precision of X.
func Evaluate(c *bind.Call, f model.Func, inputs int, a About) (*array.Array, error) {
	X, alone := pointsArg(c, inputs, a)
	if X.Size() == 0 {
		return array.New(X.Floating(), 0)
	}
	Y := a.shaped(bind.Must(f.Eval(c.ReleaseLock(), X.Dense())), alone)
	if X.DType == array.Single {
		return Y.As(array.Single)
	}
	return Y, nil
}

// Func returns a model, or a script's function of an (m, d) array. The latter must be evaluated on the
// goroutine of the builtin.
func Func(c *bind.Call, name string) model.Func { return ToFunc(c, name, c.Value(name)) }

// ToFunc is Func for a value that is not an argument by itself.
func ToFunc(c *bind.Call, name string, f starlark.Value) model.Func {
	if data, ok := bind.DataOf[Data](f); ok {
		return data.Core()
	}
	if _, ok := f.(starlark.Callable); !ok {
		bind.WrongType(name, "a function", f)
	}
	return model.Of(func(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
		c.AcquireLock()
		defer c.ReleaseLock()
		// The function gets a copy, which it may change or keep.
		v, err := starlark.Call(c.Thread(), f, starlark.Tuple{bind.ArrayValue{Array: array.OfDense(X).Copy()}}, nil)
		if err != nil {
			return nil, err
		}
		m, _ := X.Dims()
		y := bind.ToArray("the result of "+name, v)
		if y.Axes() > 0 && y.Axes() <= 2 && y.Shape[0] == m && y.Size() > 0 {
			return y.Dense(), nil
		}
		return nil, fmt.Errorf("%s was given %d points at once, as the rows of an array, and must return a value "+
			"for each, but returned %s; "+
			"write X[:, 0] for the first input and sum(..., axis=1) to sum over inputs", name, m, bind.Describe(v))
	})
}

// ReadOnly returns a matrix of a model as an array that shares it: a vector, if it has one column.
func ReadOnly(m *mat.Dense) *array.Array {
	a := array.OfDense(m)
	if a.Shape[1] == 1 {
		a = a.Ravel()
	}
	return a.Freeze()
}

var gradientMethod = bind.Def{
	Sig:     "gradient(X=None, **inputs)",
	Doc:     "The exact derivatives at the points: shape (m, d), or (m, k, d) for k outputs.",
	Example: "p = poly.polynomial([0, 1], poly.tensor(1, 1))\nassert.close(p.gradient([0.3]), [[sqrt(3)]])",
	Fn: func(c *bind.Call) (any, error) {
		m := bind.Self[Data](c)
		d, _ := m.Dims()
		X, alone := pointsArg(c, d, m.Facts())
		points := bind.ToMatrix("X", bind.ArrayValue{Array: X})
		G := array.OfDense(bind.Must(m.Gradient(c.ReleaseLock(), points)))
		if G.Shape[1] > d {
			G = bind.Must(G.Reshape(X.Shape[0], -1, d))
		}
		if alone {
			G = G.Row(0)
		}
		return G.As(X.Floating())
	},
}

// PerOutput returns something of each output: itself for one output, a list for several, and None for none.
func PerOutput[T any](outputs []T, get func(T) any) any {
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

// CallDoc says how a model or a simulator is called.
const CallDoc = "Call it on points, on a table or a dict with its inputs' names, or with those as keywords."

// NewType is bind.NewType for a model, with what all models have.
func NewType[T Data](name, doc string, summary func(T) string, attrs []bind.Attr, methods ...bind.Def) *bind.Type {
	names := func(list []string) any {
		if list == nil {
			return nil
		}
		return list
	}
	entries := func(dom dist.Joint) any {
		if dom == nil {
			return nil
		}
		return bounds.Of(dom)
	}
	if !slices.ContainsFunc(methods, func(d bind.Def) bool { return d.Name() == PredictMethod.Name() }) {
		methods = append(methods, PredictMethod)
	}
	t := bind.NewType(name, doc+" "+CallDoc, summary,
		slices.Concat(attrs, []bind.Attr{
			bind.NewAttr("bounds", "The domain, or None.", func(m T) any { return entries(m.Facts().Bounds) }),
			bounds.CorrelationAttr(func(m T) *dist.Copula { return m.Facts().Copula }),
			bind.NewAttr("ranges", "The least and greatest value of each input in the samples, or None.",
				func(m T) any {
					return entries(m.Facts().Ranges)
				}),
			bind.NewAttr("inputs", "The inputs' names, if it was fitted to a table.", func(m T) any {
				return names(m.Facts().InputNames)
			}),
			bind.NewAttr("has_intervals", "Whether predict can be asked of it.", func(m T) any {
				_, err := predictorOf(m)
				return err == nil
			}),
			bind.NewAttr("outputs", "The outputs' names, likewise.", func(m T) any {
				return names(m.Facts().OutputNames)
			}),
		}), append(methods, gradientMethod)...)
	t.Call = &callDef
	t.Content = content
	return t
}

// DomainFor returns the domain that the arguments "d" and "bounds" describe. Without bounds it is that of
// the first model or simulator among the named arguments, and otherwise the cube.
func DomainFor(c *bind.Call, names ...string) dist.Joint {
	for _, name := range names {
		if m, ok := bind.DataOf[Data](c.Value(name)); ok {
			checkDimension(c, name, m)
			return BoundsOr(c, m)
		}
		if f, ok := bind.DataOf[described](c.Value(name)); ok && f.Facts().Bounds != nil {
			return f.Facts().withOwnCategories(f.Facts().within(c))
		}
	}
	return bounds.DomainOrCube(c)
}

var callDef = bind.Def{Sig: "model(X=None, **inputs)", Fn: func(c *bind.Call) (any, error) {
	m := bind.Self[Data](c)
	inputs, _ := m.Dims()
	return Evaluate(c, inTrial(c, m), inputs, m.Facts())
}}

// content is all that a model's file would hold, and what it knows of its making.
func content(data any, q bind.Inquiry) starlark.Value {
	if q.Format1 {
		return q.Attributes()
	}
	return append(starlark.Tuple{Digest(data.(Data))}, q.Attributes()...)
}
