package builtins

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/table"
)

// about is what every kind of model knows beside its mathematics. Any of it may be missing.
type about struct {
	inputs, outputs []string
	domain          dist.Joint
	ranges          dist.Joint // of the points that it was fitted to
	samples         *mat.Dense // the points that it was fitted to, unless they are many
	// column keeps a single output as shape (m, 1), because that is how it was given. Otherwise
	// model(X) - y would broadcast to (m, m).
	column bool
	// format1Digest stood for it in sweep results of format 1, if it comes from a file of that age.
	format1Digest string
}

func (a about) facts() about { return a }

func (a about) outputName(k int) string {
	if a.outputs != nil {
		return a.outputs[k]
	}
	return fmt.Sprint("output ", k)
}

// byName puts a table's columns in the order of the inputs' names. It leaves anything else as it is.
func (a about) byName(X starlark.Value) starlark.Value {
	if t, ok := dataOf[*table.Table](X); ok && a.inputs != nil {
		return ToValue(must(t.Select(a.inputs...)))
	}
	return X
}

// toSamples converts points and their values, of which y may name columns of the table X.
func toSamples(X, y starlark.Value) (points, values *mat.Dense, a about) {
	first := y
	if list, ok := y.(*starlark.List); ok && list.Len() > 0 {
		first = list.Index(0)
	}
	if t, ok := dataOf[*table.Table](X); ok && first.Type() == "string" {
		names := listOf("y", y, toString)
		X, y = ToValue(must(t.Drop(names...))), ToValue(must(t.Select(names...)))
	}
	a.inputs, a.outputs = finiteColumns(X), finiteColumns(y)
	points, values = toMatrix("X", X), toMatrix("y", y)
	check(linalg.CheckSamples(points, values))
	a.column, a.ranges, a.domain = a.outputs == nil && toArray("y", y).Axes() == 2, dist.Around(points), dist.Guess(points)
	if m, d := points.Dims(); m*d <= 1<<18 {
		a.samples = mat.DenseCopyOf(points)
	}
	return points, values, a
}

// finiteColumns returns the names of a table's columns, or nil for another value. It refuses a table with
// gaps, of which it can say more than the solvers.
func finiteColumns(v starlark.Value) []string {
	t, ok := dataOf[*table.Table](v)
	if !ok {
		return nil
	}
	check(t.Finite())
	return t.Names()
}

// samples returns the arguments X and y.
func (c *Call) samples() (X, Y *mat.Dense, a about) { return toSamples(c.Value("X"), c.Value("y")) }

// boundedSamples is samples, with the domain of the argument "bounds" if that is given.
func (c *Call) boundedSamples() (X, Y *mat.Dense, a about) {
	if X, Y, a = c.samples(); c.Has("bounds") {
		a.domain = c.namedDomain(X.RawMatrix().Cols, a.inputs, a.domain)
	}
	return X, Y, a
}

// boundsOr returns the argument "bounds", or else a model's domain, or else the cube.
func (c *Call) boundsOr(m modelData) dist.Joint {
	d, _ := m.Dims()
	switch a := m.facts(); {
	case c.Has("bounds"):
		return c.namedDomain(d, a.inputs, a.domain)
	case a.domain != nil:
		return a.domain
	}
	return dist.Cube(d)
}

// modelType is newType for a model, with what all models have.
func modelType[T modelData](name, doc string, summary func(T) string, attrs []Attr, methods ...Def) *Type {
	names := func(list []string) any {
		if list == nil {
			return nil
		}
		return list
	}
	bounds := func(dom dist.Joint) any {
		if dom == nil {
			return nil
		}
		return boundsOf(dom)
	}
	return newType(name, doc+" Call it on points, or on a table with its inputs' names.", summary, slices.Concat(attrs, []Attr{
		attr("bounds", "The domain, or None.", func(m T) any { return bounds(m.facts().domain) }),
		attr("ranges", "The least and greatest value of each input in the samples, or None.", func(m T) any { return bounds(m.facts().ranges) }),
		attr("inputs", "The inputs' names, if it was fitted to a table.", func(m T) any { return names(m.facts().inputs) }),
		attr("outputs", "The outputs' names, likewise.", func(m T) any { return names(m.facts().outputs) }),
	}), append(methods, gradientMethod)...)
}
