package models

import (
	"fmt"
	"math"
	"slices"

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
	Copula                  *dist.Copula // nil for independent inputs
	Declared                []bool       // which of the bounds were given, and not guessed; nil for none
	Ranges                  dist.Joint   // of the points that it was fitted to
	Samples                 *mat.Dense   // the points that it was fitted to, unless they are many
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

// ByName returns points as the model takes them: a table's columns in the order of the inputs' names, and the names of
// categories as positions.
func (a About) ByName(X starlark.Value) starlark.Value {
	t, isTable := bind.DataOf[*table.Table](X)
	if isTable && a.InputNames != nil {
		t = bind.Must(t.Select(a.InputNames...))
	}
	switch {
	case isTable && (a.InputNames != nil || len(t.Columns) == len(a.Bounds)):
		return bind.ToValue(bind.Must(bind.Must(bounds.Positions(t, a.Bounds)).Array()))
	case !isTable && a.Bounds.HasCategory():
		return a.withPositions(X)
	}
	return X
}

// withPositions returns the array of a point, or of several, in which a category has a name or a position.
func (a About) withPositions(X starlark.Value) starlark.Value {
	points := bind.ToArray("X", a.replaceNames(X, 0, 2))
	d := len(a.Bounds)
	if d > 1 && (points.Axes() == 0 || points.Shape[points.Axes()-1] != d) {
		return bind.ToValue(points) // the model refuses the shape
	}
	for k, x := range points.Floats() {
		if j := k % d; dist.IsCategory(a.Bounds[j]) && !math.IsNaN(x) {
			a.checkValue(&table.Table{}, k/d, j, x)
		}
	}
	return bind.ToValue(points)
}

// replaceNames returns the value of input j, or lists of values nested so deep, with positions for names.
func (a About) replaceNames(v starlark.Value, j, depth int) starlark.Value {
	category, isCategory := a.Bounds[j].(dist.Category)
	if name, isName := v.(starlark.String); isName && isCategory {
		position, err := bounds.NewLookup(category).Position(string(name))
		if err != nil {
			bind.Failf("%s %w", a.InputName(j), err)
		}
		return starlark.MakeInt(position)
	}
	if depth == 0 || v.Type() != "list" && v.Type() != "tuple" {
		return v
	}
	var items []starlark.Value
	for k, item := range bind.ToList("X", v) {
		items = append(items, a.replaceNames(item, k%len(a.Bounds), depth-1))
	}
	return starlark.NewList(items)
}

// InputName returns what sentences call input j.
func (a About) InputName(j int) string {
	if a.InputNames != nil {
		return fmt.Sprintf("input %q", a.InputNames[j])
	}
	return fmt.Sprint("input ", j)
}

// checkValue refuses a value in some row that input j cannot have, if that is an integer or a category.
func (a About) checkValue(source *table.Table, row, j int, x float64) {
	if err := dist.CheckValue(a.Bounds[j], x); err != nil {
		bind.Failf("%s: %s %w", source.Place(row), a.InputName(j), err)
	}
}

// maxKeptCoordinates limits the points that a model keeps to 2 MiB.
const maxKeptCoordinates = 1 << 18

// ToSamples converts points and their values, of which y may name columns of the table X. It refuses text.
func ToSamples(c *bind.Call, X, y starlark.Value) (points, values *mat.Dense, a About) {
	X, y = splitTable(c, X, y)
	if t, ok := bind.DataOf[*table.Table](X); ok {
		for _, column := range t.Columns {
			if err := t.Numeric(column); err != nil {
				bind.Failf("%w; %s", err, useFit)
			}
		}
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

// splitTable returns the inputs and the outputs apart, if y names columns of the table X.
func splitTable(c *bind.Call, X, y starlark.Value) (inputs, outputs starlark.Value) {
	first := y
	if list, ok := y.(*starlark.List); ok && list.Len() > 0 {
		first = list.Index(0)
	}
	t, ok := bind.DataOf[*table.Table](X)
	if !ok || first.Type() != "string" {
		return X, y
	}
	names := bind.ListOf("y", y, bind.ToString)
	return c.Session().ToValue(bind.Must(t.Drop(names...))), c.Session().ToValue(bind.Must(t.Select(names...)))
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

// Samples returns the arguments X and y. If the builtin takes "bounds", they must suit its integers and categories.
func Samples(c *bind.Call) (X, Y *mat.Dense, a About) {
	X, Y, a = ToSamples(c, c.Value("X"), c.Value("y"))
	if c.Takes("bounds") {
		given := About{InputNames: a.InputNames, Bounds: bounds.Given(c, X.RawMatrix().Cols, a.InputNames)}
		given.checkDiscrete(c, X, false)
	}
	return X, Y, a
}

// checkDiscrete refuses points between the values of an integer or a category, and categories unless they are allowed.
func (a About) checkDiscrete(c *bind.Call, X *mat.Dense, allowCategories bool) {
	source, isTable := bind.DataOf[*table.Table](c.Value("X"))
	if !isTable {
		source = &table.Table{}
	}
	for j, in := range a.Bounds {
		if dist.IsCategory(in) && !allowCategories {
			bind.Failf("%s is a category, whose names have no order; %s", a.InputName(j), useFit)
		}
		for i := 0; dist.Count(in) > 0 && i < X.RawMatrix().Rows; i++ {
			a.checkValue(source, i, j, X.At(i, j))
		}
	}
}

const useFit = "for inputs that are categories, use fit"

// BoundedSamples is Samples, with the arguments "bounds" and "correlation" if given. For the builtins that run
// fit's search, which have the argument "effort", a column of text is a category. Other models would order its names.
func BoundedSamples(c *bind.Call) (X, Y *mat.Dense, a About) {
	takesCategories := c.Takes("effort")
	inputs, outputs := splitTable(c, c.Value("X"), c.Value("y"))
	var categories dist.Joint
	if source, isTable := bind.DataOf[*table.Table](inputs); isTable && takesCategories {
		categories = bounds.Categories(c, source)
		inputs = c.Session().ToValue(bind.Must(bounds.Positions(source, categories)))
	}
	X, Y, a = ToSamples(c, inputs, outputs)
	if categories.HasCategory() {
		a.Bounds = dist.GuessRest(X, categories)
	}
	if c.Has("bounds") {
		a.Bounds = bounds.NamedDomain(c, X.RawMatrix().Cols, a.InputNames, a.Bounds)
		a.Declared = bounds.Declared(c, len(a.Bounds), a.InputNames)
		a.checkDiscrete(c, X, takesCategories)
	}
	a.Copula = a.CopulaOr(c, a.Bounds)
	return X, Y, a
}

// BoundsOr returns the argument "bounds", or else a model's domain, or else the cube. Categories are the model's own,
// so that a position means the same name to both.
func BoundsOr(c *bind.Call, m Data) dist.Joint {
	return m.Facts().withOwnCategories(BoundsWithin(c, m))
}

func (a About) withOwnCategories(dom dist.Joint) dist.Joint {
	for j, own := range a.Bounds {
		category, is := own.(dist.Category)
		if !is {
			continue
		}
		if dist.Count(dom[j]) < category.Count() {
			bind.Failf("here the bounds of %s must have all of its names: %s", a.InputName(j), category.Listing())
		}
		dom[j] = own
	}
	return dom
}

// CheckPositions refuses a domain in which a category's positions mean other names than they do to the model. Any of
// its marginals may be nil.
func (a About) CheckPositions(dom dist.Joint) {
	for j, own := range a.Bounds[:min(len(a.Bounds), len(dom))] {
		category, is := own.(dist.Category)
		if is && dom[j] != nil && !dist.Equal(dom[j], own) {
			bind.Failf("here %s must be a category with the model's names in the model's order: %s",
				a.InputName(j), category.Listing())
		}
	}
}

// BoundsWithin is BoundsOr, where a category may have only some of the model's names, in any order.
func BoundsWithin(c *bind.Call, m Data) dist.Joint {
	d, _ := m.Dims()
	a := m.Facts()
	switch {
	case a.Bounds != nil:
		return a.within(c)
	case c.Has("bounds"):
		return bounds.NamedDomain(c, d, a.InputNames, nil)
	}
	return dist.Cube(d)
}

// within is BoundsWithin for a function that has bounds of its own.
func (a About) within(c *bind.Call) dist.Joint {
	if !c.Has("bounds") {
		return slices.Clone(a.Bounds)
	}
	dom := bounds.NamedDomain(c, len(a.Bounds), a.InputNames, a.Bounds)
	for j, own := range a.Bounds {
		category, is := own.(dist.Category)
		if !is {
			continue
		}
		var err error
		dom[j], err = bounds.Respell(dom[j], category)
		if err != nil {
			bind.Failf("in bounds, %s %w", a.InputName(j), err)
		}
	}
	return dom
}

const (
	SamplesDoc = `X is an array or a table, and y a vector, a matrix with a column per output, or the names of ` +
		`columns of X.
Without bounds, the inputs are taken as uniform on a box with round ends just around the samples.
For fit, a column of text is a category, as is one of numbers that bounds declares so. The model then takes a table.
The model keeps a correlation as .correlation, which statistics and sample.next then follow.`
	ExampleSamples = "X = sample.uniform(60, 2, seed=1)\ny = X[:, 0] + 2 * X[:, 1]**2\n"
)
