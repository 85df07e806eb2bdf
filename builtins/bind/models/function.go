package models

import (
	"math"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/table"
)

// described is a function that knows something of its inputs and outputs: a model, or a simulator.
type described interface{ Facts() About }

// Inputs returns what is known of a function, with the domain and the names that the arguments "d" and "bounds" give
// its inputs. Without those, a model or a simulator has its own. A model's category may have only some of its names.
func Inputs(c *bind.Call, name string) (dist.Joint, About) {
	if m, isModel := bind.DataOf[Data](c.Value(name)); isModel {
		checkDimension(c, name, m)
		dom, a := BoundsWithin(c, m), m.Facts()
		if a.Bounds == nil {
			a.Bounds = dom
		}
		return dom, a
	}
	var a About
	if f, isDescribed := bind.DataOf[described](c.Value(name)); isDescribed {
		a = f.Facts()
	}
	if a.Bounds != nil {
		return a.within(c), a
	}
	if a.InputNames != nil && c.Has("bounds") {
		a.Bounds = bounds.NamedDomain(c, len(a.InputNames), a.InputNames, nil)
		return a.Bounds, a
	}
	a.Bounds, a.InputNames = bounds.DomainOrCube(c), bounds.Names(c)
	return a.Bounds, a
}

// WholeInputs is Inputs for a builtin in which categories must keep all of the function's names.
func WholeInputs(c *bind.Call, name string) (dist.Distribution, About) {
	dom, a := Inputs(c, name)
	dom = a.withOwnCategories(dom)
	return dist.Distribution{Marginals: dom, Copula: a.CopulaOr(c, dom)}, a
}

// CheckCheap refuses a simulator as a function that would be called at tens of thousands of points.
func CheckCheap(c *bind.Call, name, advice string) {
	_, isDescribed := bind.DataOf[described](c.Value(name))
	if _, isModel := bind.DataOf[Data](c.Value(name)); isDescribed && !isModel {
		bind.Failf("%s is a simulator, and this would run it tens of thousands of times; %s", name, advice)
	}
}

// OutputNames returns those of a model or a simulator, or nil.
func OutputNames(f starlark.Value) []string {
	if data, isDescribed := bind.DataOf[described](f); isDescribed {
		return data.Facts().OutputNames
	}
	return nil
}

func checkDimension(c *bind.Call, name string, m Data) {
	if d, _ := m.Dims(); c.Has("d") && c.Int("d") != d {
		bind.Failf("d is %d but %s has %d inputs", c.Int("d"), name, d)
	}
}

// Position returns which of some inputs or outputs a value stands for: a name, or a position from 0. what is its
// name in an error.
func Position(what string, v starlark.Value, names []string) int {
	if v.Type() != "string" {
		position := bind.ToInt(what, v)
		if position < 0 || names != nil && position >= len(names) {
			bind.Failf("%s is a name or a position from 0, and there is no position %d", what, position)
		}
		return position
	}
	if names == nil {
		bind.Failf("%s is %s, but these have no names; give a position from 0", what, v)
	}
	return slices.Index(names, bind.Choose(what, bind.ToString(what, v), names...))
}

// Fixed returns the argument "fixed": a value for some of the inputs, by position. That of a category may be a name.
func (a About) Fixed(c *bind.Call) map[int]float64 {
	fixed := map[int]float64{}
	for _, entry := range c.Entries("fixed") {
		j := Position("each key of fixed", entry[0], a.InputNames)
		if j >= len(a.Bounds) {
			bind.Failf("fixed has the position %d, but there are %d inputs", j, len(a.Bounds))
		}
		x := bind.ToFloat("the value of "+a.InputName(j), a.replaceNames(entry[1], j, 0))
		if err := dist.CheckValue(a.Bounds[j], x); err != nil {
			bind.Failf("%s %w", a.InputName(j), err)
		}
		if math.IsNaN(x) || math.IsInf(x, 0) || a.Bounds[j].Coordinate().Log && x <= 0 {
			bind.Failf("%s cannot be fixed at %g", a.InputName(j), x)
		}
		fixed[j] = x
	}
	return fixed
}

// RunsDoc describes the argument "runs".
const RunsDoc = `runs are earlier ones, which cost nothing of the budget: a table with the inputs' names and then ` +
	`the outputs,
or a pair of points and values. NaN marks one that failed.`

// EarlierRuns returns the argument "runs", or nil for None, and the names of its outputs.
func (a About) EarlierRuns(c *bind.Call) (*model.Samples, []string) {
	if !c.Has("runs") {
		return nil, a.OutputNames
	}
	parts, names := []starlark.Value{c.Value("runs"), nil}, a.OutputNames
	if t, isTable := bind.DataOf[*table.Table](parts[0]); isTable {
		inputs := a.InputNames
		if inputs == nil {
			inputs = t.Names()[:min(len(a.Bounds), len(t.Columns))]
		}
		if names == nil {
			names = bind.Must(t.Drop(inputs...)).Names()
		}
		parts[0] = c.Session().ToValue(bind.Must(t.Select(inputs...)))
		parts[1] = c.Session().ToValue(bind.Must(t.Select(names...)))
	} else if parts = bind.ToList("runs", parts[0]); len(parts) != 2 {
		bind.Failf("runs must be a table, or a pair of points and values")
	}
	runs := &model.Samples{X: bind.ToMatrix("the runs' points", a.ByName(parts[0]))}
	runs.Y = bind.ToMatrix("the runs' values", parts[1])
	bind.Check(linalg.CheckFinite("the runs' points", runs.X))
	bind.Check(a.Bounds.CheckPoints(runs.X))
	if points, values := runs.Len(), runs.Y.RawMatrix().Rows; points != values {
		bind.Failf("runs has %d points but %d values", points, values)
	}
	return runs, names
}
