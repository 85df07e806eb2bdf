package plot

import (
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/chart"
	"ersatz/builtins/dialect"
	"ersatz/builtins/num/array"
)

// counting returns 0, 1, ..., n - 1.
func counting(n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = float64(i)
	}
	return x
}

// givenOf returns those of some arguments that are other than None. Arrays fill the first parameters in turn, whatever
// those mean for a table.
func givenOf(c *bind.Call, names ...string) (values []starlark.Value) {
	for _, name := range names {
		if c.Has(name) {
			values = append(values, c.Value(name))
		}
	}
	return values
}

// labelsArg returns the labels that the call gives, or else n empty ones.
func labelsArg(c *bind.Call, n int) []string {
	if !c.Has("label") {
		return make([]string, n)
	}
	return bind.ListOf("label", c.Value("label"), func(_ string, v starlark.Value) string { return dialect.Text(v) })
}

// columnSeries returns a series for each column of Y, with its label, its style and its error bars.
func columnSeries(c *bind.Call, kind chart.Kind, x []float64, Y *mat.Dense) (series []chart.Series) {
	m, n := Y.Dims()
	labels := labelsArg(c, n)
	if len(labels) == 1 { // such as the trials of one method
		labels = slices.Repeat(labels, n)
	}
	if len(x) != m || len(labels) != n {
		bind.Failf("there are %d values of x and %d labels for y of shape (%d, %d)", len(x), len(labels), m, n)
	}
	xErrors, yErrors := distancesArg(c, "xerr", m, n), distancesArg(c, "yerr", m, n)
	for j, label := range labels {
		s := chart.Series{Kind: kind, Label: label, X: x, Y: mat.Col(nil, j, Y), Style: styleArg(c, j, label)}
		s.XError = xErrors.around(s.X, j)
		s.YError = yErrors.around(s.Y, j)
		if kind == chart.Bars && s.XError.Low != nil { // it runs along horizontal bars
			s.XError, s.YError = chart.Range{}, xErrors.around(s.Y, j)
		}
		series = append(series, s)
	}
	return series
}

// distances are how far error bars reach below and above, each as a number, a column or a matrix.
type distances struct {
	name         string
	below, above *mat.Dense
}

// distancesArg reads error bars for m points of n series.
func distancesArg(c *bind.Call, name string, m, n int) distances {
	if !given(c, name) {
		return distances{}
	}
	fitted := func(v starlark.Value) *mat.Dense {
		a := bind.ToArray(name, v)
		if a.Axes() == 0 {
			return mat.NewDense(1, 1, []float64{a.Item()})
		}
		if a.Axes() <= 2 && a.Shape[0] == m && (a.Size() == m || a.Size() == m*n) {
			return a.Dense()
		}
		return nil
	}
	v := c.Value(name)
	d := distances{name: name}
	pair, isPair := v.(starlark.Indexable)
	isPair = isPair && bind.ArrayLike(v) && pair.Len() == 2
	if _, isTuple := v.(starlark.Tuple); !isPair || !isTuple && m == 2 {
		d.below = fitted(v)
		d.above = d.below
	}
	if isPair && d.below == nil {
		d.below, d.above = fitted(pair.Index(0)), fitted(pair.Index(1))
	}
	if d.below == nil || d.above == nil {
		bind.Failf("%s is a number, an array in the shape of y, which is %s, or a pair (below, above) of those",
			name, array.ShapeString([]int{m, n}[:min(n, 2)]))
	}
	return d
}

// around returns the ends of the error bars of a series.
func (d distances) around(values []float64, series int) chart.Range {
	if d.below == nil {
		return chart.Range{}
	}
	end := func(lengths *mat.Dense, sign float64) []float64 {
		rows, columns := lengths.Dims()
		return moved(d.name, values, sign, slices.Repeat(mat.Col(nil, series%columns, lengths), len(values)/rows))
	}
	return chart.Range{Low: end(d.below, -1), High: end(d.above, 1)}
}
