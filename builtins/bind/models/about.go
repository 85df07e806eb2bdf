package models

import (
	"fmt"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/table"
)

// About is what every kind of model knows beside its mathematics. Any of it may be missing.
type About struct {
	InputNames, OutputNames []string
	Bounds                  dist.Joint
	Declared                []bool     // which of the bounds were given, and not guessed; nil for none
	Ranges                  dist.Joint // of the points that it was fitted to
	Samples                 *mat.Dense // the points that it was fitted to, unless they are many
	// column keeps a single output as shape (m, 1), because that is how it was given. Otherwise
	// model(X) - y would broadcast to (m, m).
	AsColumn bool
	// format1Digest stood for it in sweep results of format 1, if it comes from a file of that age.
	Format1Digest string
}

func (a About) Facts() About { return a }

func (a About) OutputName(k int) string {
	if a.OutputNames != nil {
		return a.OutputNames[k]
	}
	return fmt.Sprint("output ", k)
}

// ByName puts a table's columns in the order of the inputs' names. It leaves anything else as it is.
func (a About) ByName(X starlark.Value) starlark.Value {
	if t, ok := bind.DataOf[*table.Table](X); ok && a.InputNames != nil {
		return bind.ToValue(bind.Must(bind.Must(t.Select(a.InputNames...)).Array()))
	}
	return X
}

// maxKeptCoordinates limits the points that a model keeps to 2 MiB.
const maxKeptCoordinates = 1 << 18

// ToSamples converts points and their values, of which y may name columns of the table X.
func ToSamples(c *bind.Call, X, y starlark.Value) (points, values *mat.Dense, a About) {
	first := y
	if list, ok := y.(*starlark.List); ok && list.Len() > 0 {
		first = list.Index(0)
	}
	if t, ok := bind.DataOf[*table.Table](X); ok && first.Type() == "string" {
		names := bind.ListOf("y", y, bind.ToString)
		X = c.Session().ToValue(bind.Must(t.Drop(names...)))
		y = c.Session().ToValue(bind.Must(t.Select(names...)))
	}
	a.InputNames = finiteColumns(X)
	a.OutputNames = finiteColumns(y)
	points = bind.ToMatrix("X", X)
	values = bind.ToMatrix("y", y)
	bind.Check(linalg.CheckSamples(points, values))
	a.AsColumn = a.OutputNames == nil && bind.ToArray("y", y).Axes() == 2
	a.Ranges = dist.Around(points)
	a.Bounds = dist.Guess(points)
	if m, d := points.Dims(); m*d <= maxKeptCoordinates {
		a.Samples = mat.DenseCopyOf(points)
	}
	return points, values, a
}

// finiteColumns returns the names of a table's columns, or nil for another value. It refuses a table with
// gaps, of which it can say more than the solvers.
func finiteColumns(v starlark.Value) []string {
	t, ok := bind.DataOf[*table.Table](v)
	if !ok {
		return nil
	}
	bind.Check(t.Finite())
	return t.Names()
}

// Samples returns the arguments X and y.
func Samples(c *bind.Call) (X, Y *mat.Dense, a About) {
	return ToSamples(c, c.Value("X"), c.Value("y"))
}

// BoundedSamples is Samples, with the domain of the argument "bounds" if that is given.
func BoundedSamples(c *bind.Call) (X, Y *mat.Dense, a About) {
	X, Y, a = Samples(c)
	if c.Has("bounds") {
		a.Bounds = bounds.NamedDomain(c, X.RawMatrix().Cols, a.InputNames, a.Bounds)
		a.Declared = bounds.Declared(c, len(a.Bounds), a.InputNames)
	}
	return X, Y, a
}

// BoundsOr returns the argument "bounds", or else a model's domain, or else the cube.
func BoundsOr(c *bind.Call, m Data) dist.Joint {
	d, _ := m.Dims()
	switch a := m.Facts(); {
	case c.Has("bounds"):
		return bounds.NamedDomain(c, d, a.InputNames, a.Bounds)
	case a.Bounds != nil:
		return a.Bounds
	}
	return dist.Cube(d)
}

const (
	SamplesDoc = `X is an array or a table, and y a vector, a matrix with a column per output, or the names of ` +
		`columns of X.
Without bounds, the inputs are taken as uniform on a box with round ends just around the samples.`
	ExampleSamples = "X = sample.uniform(60, 2, seed=1)\ny = X[:, 0] + 2 * X[:, 1]**2\n"
)
