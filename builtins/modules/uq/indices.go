package uq

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/array"
	"ersatz/builtins/table"
)

// indices is the result of uq.sobol.
type indices struct {
	result
	models.About
	dependent bool // the inputs may depend on each other, so there are Shapley effects
}

// kinds returns the names of the indices that each input has.
func (s indices) kinds() []string {
	if s.dependent {
		return []string{"first", "total", "shapley"}
	}
	return []string{"first", "total"}
}

func (s indices) inputs() int { return s.Values.RawMatrix().Cols / len(s.kinds()) }

// part returns the values or the errors of one kind of index, or nil if there is none such.
func (s indices) part(m *mat.Dense, kind string) any {
	at := slices.Index(s.kinds(), kind)
	if at < 0 {
		return nil
	}
	return figures(m, at*s.inputs(), (at+1)*s.inputs(), false)
}

// aggregate returns the indices of all the outputs together.
func (s indices) aggregate() indices {
	if s.Aggregate != nil {
		s.Estimate = *s.Aggregate
	}
	return s
}

func (s indices) String() string {
	constants := s.constants()
	if constants == s.outputs() && (constants == 1 || s.brief()) {
		return "sobol_indices(undefined: the function is constant)"
	}
	heading := ""
	if s.ofRuns {
		heading = "Over the runs' own distribution, since they do not fill a box:\n"
	}
	if !s.brief() {
		return heading + s.table().String()
	}
	heading += fmt.Sprintf("The aggregate of %d outputs, weighted by their variances; .table has each one's:\n",
		s.outputs())
	return heading + s.aggregate().table().String()
}

// table returns a row for each output and input.
func (s indices) table() *table.Table {
	const rounding = 1e-10
	d := s.inputs()
	rows := s.outputs() * d
	numbers := func(name string, dtype array.DType, at func(k, j int) float64) *table.Column {
		c := &table.Column{Name: name, DType: dtype, Numbers: make([]float64, rows)}
		for i := range rows {
			c.Numbers[i] = at(i/d, i%d)
		}
		return c
	}
	t := &table.Table{}
	if s.outputs() > 1 {
		names := make([]string, 0, rows)
		for k := range s.outputs() {
			names = append(names, slices.Repeat([]string{s.OutputName(k)}, d)...)
		}
		t.Columns = append(t.Columns, &table.Column{Name: "output", Texts: names})
	}
	if s.InputNames != nil {
		t.Columns = append(t.Columns, &table.Column{Name: "input", Texts: slices.Repeat(s.InputNames, s.outputs())})
	} else {
		t.Columns = append(t.Columns, numbers("input", array.Int, func(_, j int) float64 { return float64(j) }))
	}
	for i, kind := range s.kinds() {
		index := func(k, j int) float64 { return s.Values.At(k, i*d+j) }
		t.Columns = append(t.Columns, numbers(kind, array.Double, index))
	}
	if s.Points > 0 || mat.Max(s.Errors) > rounding {
		t.Columns = append(t.Columns, numbers("error", array.Double, s.largestError))
	}
	return t
}

// largestError returns that of an input's indices for one output.
func (s indices) largestError(output, input int) float64 {
	errors, d := s.Errors.RawRowView(output), s.inputs()
	largest := 0.0
	for at := input; at < len(errors); at += d {
		largest = max(largest, errors[at])
	}
	return largest
}

// constants returns how many outputs have no indices.
func (s indices) constants() int {
	count := 0
	for k := range s.outputs() {
		if slices.ContainsFunc(s.Values.RawRowView(k), math.IsNaN) {
			count++
		}
	}
	return count
}

func (s indices) warnOfConstants(c *bind.Call) {
	const undefined = "uq.sobol: the indices of a constant are undefined"
	switch count := s.constants(); {
	case count == 0:
	case s.outputs() == 1:
		c.Warn(undefined)
	case count == 1:
		c.Warn(undefined+", and 1 of the %d outputs is constant", s.outputs())
	default:
		c.Warn(undefined+", and %d of the %d outputs are constant", count, s.outputs())
	}
}
