package calibrate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/table"
)

// observations are the argument "observed".
type observations struct {
	values     *mat.Dense // a row for each measurement and a column for each output
	measured   []int      // the outputs that were given, ascending
	known      []int      // the inputs that are conditions
	conditions *mat.Dense
	warnings   []string
}

func observedOf(c *bind.Call, s *subject) *observations {
	if t, isTable := bind.DataOf[*table.Table](c.Value("observed")); isTable {
		return ofTable(t, s)
	}
	if c.Value("observed").Type() == "dict" {
		return ofTable(tableOf(c.Value("observed")), s)
	}
	a := c.Array("observed")
	isRow := a.Axes() < 2 && (a.Size() == s.outputs || s.outputs == 1)
	if a.Size() == 0 || !isRow && (a.Axes() != 2 || a.Shape[1] != s.outputs) {
		bind.Failf("f has %d output(s), so observed must have shape (%d,), or (n, %d) for n repeats, "+
			"but it has shape %s", s.outputs, s.outputs, s.outputs, array.ShapeString(a.Shape))
	}
	o := &observations{values: mat.NewDense(a.Size()/s.outputs, s.outputs, slices.Clone(a.Floats()))}
	for k := range s.outputs {
		o.measured = append(o.measured, k)
	}
	return o
}

// tableOf returns the table of a dict of numbers or of vectors.
func tableOf(dict starlark.Value) *table.Table {
	var columns []*table.Column
	names, values := bind.ToItems("observed", dict)
	for k, name := range names {
		numbers := bind.ToArray(fmt.Sprintf("observed[%q]", name), values[k]).Floats()
		columns = append(columns, &table.Column{Name: name, DType: array.Double, Numbers: numbers})
	}
	return bind.Must(table.New(columns...))
}

// ofTable matches columns with inputs and outputs by name. If the outputs have no names, they are the other columns.
func ofTable(t *table.Table, s *subject) *observations {
	if t.Len() == 0 {
		bind.Failf("observed has no rows")
	}
	bind.Check(limit.Check(16*float64(t.Len())*float64(s.outputs+len(s.domain)), "%d rows of observed", t.Len()))
	gaps := slices.Repeat([]float64{math.NaN()}, t.Len()*s.outputs)
	o := &observations{values: mat.NewDense(t.Len(), s.outputs, gaps)}
	used := map[*table.Column]bool{}
	for j, name := range s.InputNames {
		if column, err := t.Column(name); err == nil && isOwn(column, name, s) {
			o.addCondition(t, column, j, s.domain)
			used[column] = true
		}
	}
	others := slices.DeleteFunc(slices.Clone(t.Columns), func(c *table.Column) bool { return used[c] })
	if s.OutputNames == nil && len(others) != s.outputs {
		bind.Failf("f has %d output(s), but observed has %d column(s) that are not its inputs: %s; to give a "+
			"condition, name all of f's inputs, in order, in a dict of bounds",
			s.outputs, len(others), listing(others))
	}
	for k := range s.outputs {
		var column *table.Column
		if s.OutputNames == nil {
			column = others[k]
		} else if named, err := t.Column(s.OutputNames[k]); err == nil && isOwn(named, s.OutputNames[k], s) {
			column = named
		} else {
			continue
		}
		bind.Check(t.Numeric(column))
		o.values.SetCol(k, column.Numbers)
		o.measured, used[column] = append(o.measured, k), true
	}
	if o.measured == nil {
		bind.Failf("observed has no column for an output of the model, such as %q; it has %s",
			s.OutputNames[0], listing(t.Columns))
	}
	if s.OutputNames == nil {
		for _, column := range others {
			s.OutputNames = append(s.OutputNames, column.Name)
		}
	}
	if others = slices.DeleteFunc(others, func(c *table.Column) bool { return used[c] }); len(others) > 0 {
		o.warnings = append(o.warnings, "these columns of the observations are neither inputs nor outputs of the "+
			"model, and were passed over: "+listing(others))
	}
	return o
}

// isOwn reports whether a column that matches a name, maybe but for letter case, is not spelt as another name is.
func isOwn(column *table.Column, name string, s *subject) bool {
	isTaken := slices.Contains(s.InputNames, column.Name) || slices.Contains(s.OutputNames, column.Name)
	return column.Name == name || !isTaken
}

// addCondition takes input j from a column.
func (o *observations) addCondition(t *table.Table, column *table.Column, j int, domain dist.Joint) {
	alone := bind.Must(bounds.Positions(bind.Must(t.Select(column.Name)), domain[j:j+1]))
	bind.Check(alone.Finite())
	for i, x := range alone.Columns[0].Numbers {
		if err := dist.CheckValue(domain[j], x); err != nil {
			bind.Failf("%s: column %q %w", t.Place(i), column.Name, err)
		}
	}
	if o.conditions == nil {
		o.conditions = mat.NewDense(t.Len(), len(domain), nil)
	}
	o.conditions.SetCol(j, alone.Columns[0].Numbers)
	o.known = append(o.known, j)
}

// listing returns the names of the first few columns.
func listing(columns []*table.Column) string {
	const shown = 8
	var names []string
	for _, column := range columns[:min(shown, len(columns))] {
		names = append(names, fmt.Sprintf("%.40q", column.Name))
	}
	if len(columns) > shown {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}

// noiseOf returns the argument "noise" for each measurement, or nil for None.
func noiseOf(c *bind.Call, s *subject, o *observations) *mat.Dense {
	if !c.Has("noise") {
		return nil
	}
	rows, measured := o.values.RawMatrix().Rows, len(o.measured)
	noise := mat.NewDense(rows, s.outputs, nil)
	if c.Value("noise").Type() == "dict" {
		setNamedNoise(noise, c.Value("noise"), s, o)
		return noise
	}
	a := c.Array("noise")
	values := a.Floats()
	var at func(i, position, k int) float64 // position is that of output k among the measured ones
	switch {
	case a.Size() == 1:
		at = func(_, _, _ int) float64 { return values[0] }
	case a.Axes() == 1 && a.Size() == s.outputs && (measured > 1 || rows != s.outputs):
		at = func(_, _, k int) float64 { return values[k] }
	case a.Axes() == 1 && a.Size() == measured:
		at = func(_, position, _ int) float64 { return values[position] }
	case slices.Equal(a.Shape, []int{rows, measured}), a.Axes() == 1 && a.Size() == rows && measured == 1:
		at = func(i, position, _ int) float64 { return values[i*measured+position] }
	default:
		bind.Failf("noise must be a number, one for each of the %d output(s), or have the shape (%d, %d) of the "+
			"measurements, but it has shape %s", measured, rows, measured, array.ShapeString(a.Shape))
	}
	for i := range rows {
		for position, k := range o.measured {
			noise.Set(i, k, at(i, position, k))
		}
	}
	return noise
}

// setNamedNoise fills the columns of the outputs that a dict names.
func setNamedNoise(noise *mat.Dense, dict starlark.Value, s *subject, o *observations) {
	if s.OutputNames == nil {
		bind.Failf("the outputs have no names, so noise must be a number or a list")
	}
	names, values := bind.ToItems("noise", dict)
	for i, name := range names {
		k := slices.Index(s.OutputNames, bind.Choose("each key of noise", name, s.OutputNames...))
		noise.SetCol(k, slices.Repeat([]float64{bind.ToFloat("each noise", values[i])}, noise.RawMatrix().Rows))
	}
	for _, k := range o.measured {
		if !slices.Contains(names, s.OutputNames[k]) {
			bind.Failf("noise has no entry for the output %q", s.OutputNames[k])
		}
	}
}
