package plot

import (
	"math"
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/bind/tabular"
	"ersatz/builtins/chart"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/table"
)

func plotHeat(c *bind.Call) (any, error) {
	field := newField(c, chart.Heat)
	if t, ok := bind.DataOf[*table.Table](c.Value("z")); ok && len(givenOf(c, "x", "y", "value")) > 0 {
		return plotGrids(c, t, field, c.Text("value"))
	}
	return plotField(c, field, c.Value("z"), c.Value("x"), c.Value("y"))
}

func plotContours(c *bind.Call) (any, error) {
	field := newField(c, chart.Contours)
	if c.Bool("filled") {
		field.Kind = chart.FilledContours
	}
	field.Labelled = c.Bool("labels")
	field.Style = styleArg(c, 0)
	switch c.Value("levels").(type) {
	case starlark.NoneType:
	case starlark.Int:
		field.LevelCount = c.IntIn("levels", 1, chart.MaxLevels)
	default:
		field.Levels = bind.ListOf("levels", c.Value("levels"), bind.ToFloat)
		if len(field.Levels) == 0 {
			bind.Failf("levels is empty")
		}
	}
	if t, ok := tableArg(c); ok {
		return plotGrids(c, t, field, c.Text("z"))
	}
	arrays := givenOf(c, "data", "x", "y", "z")
	if len(arrays) == 1 {
		return plotField(c, field, arrays[0], starlark.None, starlark.None)
	}
	if len(arrays) != 3 {
		bind.Failf("give a matrix or a function alone, or x, y and z")
	}
	if bind.ArrayLike(arrays[2]) && bind.ToArray("z", arrays[2]).Axes() < 2 { // contour(Z, x=..., y=...)
		return plotField(c, field, arrays[0], arrays[1], arrays[2])
	}
	return plotField(c, field, arrays[2], arrays[0], arrays[1])
}

func newField(c *bind.Call, kind chart.FieldKind) chart.Field {
	field := chart.Field{Kind: kind, Scale: chart.Axis{Log: c.Bool("log"), Limits: c.VectorOrNil("clim")}}
	if _, renames := c.Value("label").(*starlark.Dict); !renames {
		field.Scale.Label = c.TextOr("label", "")
	}
	if c.Has("cmap") {
		field.Ramp = c.Choice("cmap", chart.Ramps...)
	}
	return field
}

// plotField draws a matrix, a function or a model, at the given places or else over the bounds.
func plotField(c *bind.Call, field chart.Field, z, x, y starlark.Value) (any, error) {
	if c.Has("panels") {
		bind.Failf("panels names a column, and needs a table")
	}
	var box dist.Joint
	names := []string{"", ""}
	if m, isModel := bind.DataOf[models.Data](z); isModel {
		if inputs, _ := m.Dims(); inputs != 2 {
			bind.Failf("the model has %d inputs; draw a function of two that fixes the others", inputs)
		}
		box = models.BoundsOr(c, m)
		copy(names, m.Facts().InputNames)
	} else {
		box = bounds.Domain(c, 2)
	}
	p := newPanel(c, names[0], names[1])
	_, isFunction := z.(starlark.Callable)
	const samples = 200 // of a function along each axis, about one for each point of a panel's width
	rows, columns := samples, samples
	if !isFunction {
		field.Values = mat.DenseCopyOf(bind.ToMatrix("z", z))
		rows, columns = field.Values.Dims()
	} else if box == nil {
		box = dist.Cube(2)
	}
	field.X, field.Y = counting(columns), counting(rows)
	if box != nil {
		field.X = spread(box[0], columns, p.X.Log, field.Kind)
		field.Y = spread(box[1], rows, p.Y.Log, field.Kind)
	}
	if x != starlark.None {
		field.X = gridLine("x", x, true)
	}
	if y != starlark.None {
		field.Y = gridLine("y", y, false)
	}
	if isFunction {
		field.Values = evaluate(c, z, field.X, field.Y)
	}
	p.Fields = []chart.Field{rising(field)}
	return finishPanel(c, p)
}

// spread returns n even places over an input's range: the middles of a heat map's cells, or else from end to end.
func spread(input dist.Marginal, n int, log bool, kind chart.FieldKind) []float64 {
	const tail = 0.001 // what is left out at an end that is unbounded
	lo, hi := input.Support()
	if math.IsInf(lo, 0) || math.IsInf(hi, 0) {
		lo, hi = input.Quantile(tail), input.Quantile(1-tail)
	}
	places := make([]float64, n)
	for i := range places {
		share := float64(i) / float64(max(1, n-1))
		if kind == chart.Heat {
			share = (float64(i) + 0.5) / float64(n)
		}
		places[i] = min(hi, lo+share*(hi-lo))
		if log {
			places[i] = min(hi, lo*math.Pow(hi/lo, share))
		}
	}
	return places
}

// gridLine returns the places of a grid's columns or rows, from a vector or from a matrix that repeats one.
func gridLine(name string, v starlark.Value, inRows bool) []float64 {
	var places mat.Matrix = bind.ToMatrix(name, v)
	if rows, columns := places.Dims(); rows == 1 || inRows && columns > 1 {
		places = places.T()
	}
	first := mat.Col(nil, 0, places)
	for _, j := places.Dims(); j > 1; j-- {
		if !slices.Equal(first, mat.Col(nil, j-1, places)) {
			bind.Failf("%s must be a vector, or a matrix as meshgrid makes it", name)
		}
	}
	return first
}

// rising turns a field whose x or y fall.
func rising(field chart.Field) chart.Field {
	rows, columns := field.Values.Dims()
	data := field.Values.RawMatrix().Data
	flipColumns := field.X[0] > field.X[len(field.X)-1]
	if flipColumns {
		slices.Reverse(field.X)
	}
	if field.Y[0] > field.Y[len(field.Y)-1] {
		slices.Reverse(field.Y)
		slices.Reverse(data) // which turns the columns too
		flipColumns = !flipColumns
	}
	for i := 0; flipColumns && i < rows; i++ {
		slices.Reverse(data[i*columns:][:columns])
	}
	return field
}

func newGrid(x, y []float64) *mat.Dense {
	const pointBytes = 32 // its two inputs, its value and a copy
	bind.Check(limit.Check(pointBytes*float64(len(x))*float64(len(y)), "a grid of %d by %d", len(y), len(x)))
	return mat.NewDense(len(y), len(x), nil)
}

// evaluate returns a function's first output on a grid.
func evaluate(c *bind.Call, f starlark.Value, x, y []float64) *mat.Dense {
	values := newGrid(x, y)
	points := mat.NewDense(len(x)*len(y), 2, nil)
	for i := range len(x) * len(y) {
		points.SetRow(i, []float64{x[i%len(x)], y[i/len(x)]})
	}
	function := models.ToFunc(c, "z", f)
	mat.Col(values.RawMatrix().Data, 0, bind.Must(function.Eval(c.ReleaseLock(), points)))
	return values
}

// plotGrids draws a column of a table whose rows lie on a grid. Repeated points give their mean, and missing
// ones leave holes.
func plotGrids(c *bind.Call, t *table.Table, field chart.Field, column string) (any, error) {
	if field.Scale.Label == "" {
		field.Scale.Label = chart.Literal(column)
	}
	ch := &chart.Chart{}
	for _, panel := range tabular.Split(c, t, "panels", "") {
		p := newPanel(c, c.Text("x"), c.Text("y"))
		p.Title, _ = nameOf(c, "panels", panel)
		points := bind.Must(panel.Select(c.Text("x"), c.Text("y")))
		bind.Check(points.Finite())
		sum := summary{ctx: c.Context(), table: panel.Table, groups: points.Groups(panel.Len())}
		x, y, z := sum.reduce(c.Text("x"), "min"), sum.reduce(c.Text("y"), "min"), sum.reduce(column, "mean")
		field.X = slices.Compact(slices.Sorted(slices.Values(x)))
		field.Y = slices.Compact(slices.Sorted(slices.Values(y)))
		const sparsest = 4 // places of a grid for each run, beyond which the runs are scattered
		if len(z) == 0 || len(field.X)*len(field.Y) > sparsest*len(z) {
			bind.Failf("the rows do not lie on a grid of %s and %s: fit a model to them, and draw that",
				c.Text("x"), c.Text("y"))
		}
		field.Values = newGrid(field.X, field.Y)
		field.Values.Apply(func(_, _ int, _ float64) float64 { return math.NaN() }, field.Values)
		for i := range z {
			row, _ := slices.BinarySearch(field.Y, y[i])
			place, _ := slices.BinarySearch(field.X, x[i])
			field.Values.Set(row, place, z[i])
		}
		p.Fields = []chart.Field{field}
		ch.Panels = append(ch.Panels, p)
	}
	return finish(c, ch)
}
