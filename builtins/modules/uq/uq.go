// Package uq is the module that scripts know as "uq".
package uq

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/uq"
	"ersatz/builtins/table"
)

type (
	moments   struct{ uq.Estimate }
	quantiles struct {
		uq.Estimate
		alone bool // q was a number
	}
	indices struct {
		uq.Estimate
		models.About
	}
)

// figures returns columns lo to hi of a matrix with a row per output. One output has no axis, and nor has
// one column if it is alone.
func figures(m *mat.Dense, lo, hi int, alone bool) *array.Array {
	outputs, _ := m.Dims()
	shape := []int{outputs, hi - lo}
	if alone {
		shape = shape[:1]
	}
	if outputs == 1 {
		shape = shape[1:]
	}
	return array.Of(array.Double, mat.DenseCopyOf(m.Slice(0, outputs, lo, hi)).RawMatrix().Data, shape...)
}

func method(e uq.Estimate) string {
	if e.Points == 0 {
		return "exact"
	}
	return "qmc"
}

func (m moments) value(which int) *array.Array { return figures(m.Values, which, which+1, true) }

func (m moments) errorOf(which int) *array.Array { return figures(m.Errors, which, which+1, true) }

func (m moments) String() string {
	mean := bind.ToValue(m.value(uq.Mean))
	variance := bind.ToValue(m.value(uq.Variance))
	return fmt.Sprintf("moments(mean=%s, variance=%s, method=%q)", mean, variance, method(m.Estimate))
}

// warnUnbounded warns of an estimate that has an infinite error.
func warnUnbounded(c *bind.Call, name string, e uq.Estimate) {
	if slices.Contains(e.Errors.RawMatrix().Data, math.Inf(1)) {
		c.Warn("%s: the variance is infinite or in a tail that cannot be sampled, so the error is inf", name)
	}
}

func (s indices) half(m *mat.Dense, which int) *array.Array {
	d := m.RawMatrix().Cols / 2
	return figures(m, which*d, (which+1)*d, false)
}

func (s indices) table() *table.Table {
	outputs := s.Values.RawMatrix().Rows
	d := s.Values.RawMatrix().Cols / 2
	var rows [][]table.Field
	for at := range outputs * d {
		k, j := at/d, at%d
		row := []table.Field{
			{Name: "output", Cell: s.OutputName(k)},
			{Name: "input", Cell: j},
			{Name: "first", Cell: s.Values.At(k, j)},
			{Name: "total", Cell: s.Values.At(k, d+j)},
		}
		if s.InputNames != nil {
			row[1].Cell = s.InputNames[j]
		}
		if s.Points > 0 {
			row = append(row, table.Field{Name: "error", Cell: max(s.Errors.At(k, j), s.Errors.At(k, d+j))})
		}
		rows = append(rows, row[max(0, 2-outputs):])
	}
	return table.FromRows(rows)
}

func (s indices) defined() bool { return !slices.ContainsFunc(s.Values.RawMatrix().Data, math.IsNaN) }

func uqTypes() []*bind.Type {
	const methodDoc = `"exact" or "qmc".`
	const errorDoc = "Its standard error, which is 0 if it is exact and inf if the samples cannot tell."
	return []*bind.Type{
		bind.NewType("moments", "The mean and variance of each output.", moments.String, []bind.Attr{
			bind.NewAttr("mean", "The mean.", func(m moments) any { return m.value(uq.Mean) }),
			bind.NewAttr("mean_error", errorDoc, func(m moments) any { return m.errorOf(uq.Mean) }),
			bind.NewAttr("variance", "The variance.", func(m moments) any { return m.value(uq.Variance) }),
			bind.NewAttr("variance_error", errorDoc, func(m moments) any { return m.errorOf(uq.Variance) }),
			bind.NewAttr("std", "The standard deviation, which is right even where its square overflows or underflows.",
				func(m moments) any { return m.value(uq.Deviation) }),
			bind.NewAttr("std_error", errorDoc, func(m moments) any { return m.errorOf(uq.Deviation) }),
			bind.NewAttr("method", methodDoc, func(m moments) any { return method(m.Estimate) }),
		}),
		bind.NewType("sobol_indices",
			"Each input's share of the variance, with a row per output if there are several.", func(s indices) string {
				if !s.defined() && s.Values.RawMatrix().Rows == 1 {
					return "sobol_indices(undefined: the function is constant)"
				}
				return s.table().String()
			}, []bind.Attr{
				bind.NewAttr("first", "The share that each input explains alone.", func(s indices) any {
					return s.half(s.Values, 0)
				}),
				bind.NewAttr("first_error", errorDoc, func(s indices) any { return s.half(s.Errors, 0) }),
				bind.NewAttr("total", "The share in which each input has a part.", func(s indices) any {
					return s.half(s.Values, 1)
				}),
				bind.NewAttr("total_error", errorDoc, func(s indices) any { return s.half(s.Errors, 1) }),
				bind.NewAttr("defined", "False if an output is constant. Its indices are then NaN.",
					func(s indices) any {
						return s.defined()
					}),
				bind.NewAttr("table", "The indices as a table, under the inputs' names.", func(s indices) any {
					return s.table()
				}),
				bind.NewAttr("method", methodDoc, func(s indices) any { return method(s.Estimate) }),
			}),
		bind.NewType("quantiles", "Quantiles of each output.", func(q quantiles) string {
			return fmt.Sprintf("quantiles(%s, within about %.1e)",
				bind.ToValue(figures(q.Values, 0, q.Values.RawMatrix().Cols, q.alone)), mat.Max(q.Errors))
		}, []bind.Attr{
			bind.NewAttr("values", "One for each share.", func(q quantiles) any {
				return figures(q.Values, 0, q.Values.RawMatrix().Cols, q.alone)
			}),
			bind.NewAttr("errors", "Their standard errors.", func(q quantiles) any {
				return figures(q.Errors, 0, q.Errors.RawMatrix().Cols, q.alone)
			}),
		}),
	}
}

func randomInputs(c *bind.Call) (model.Func, dist.Joint) {
	return models.Func(c, "model"), models.DomainFor(c, "model")
}

// Module returns the module.
func Module() bind.Module {
	const line = "p = poly.polynomial([5, 1, 2], [[0, 0], [1, 0], [0, 1]])\n"
	return bind.Module{
		Name:  "uq",
		Types: uqTypes(),
		Doc: `Statistics of a model's values when its inputs are random and independent.

Moments and indices are exact for a polynomial on its own domain. Otherwise they come from randomised quasi-Monte
Carlo, with standard errors, which leave out the model's own error. The inputs follow the model's bounds unless
others are given. A plain function needs d or bounds.

Where much of the variance lies in the tails of normal or lognormal inputs, moments and indices find those places
and sample them with weights. So the function is also tried 12 or more standard deviations out, where it may fail.

` + bounds.Doc,
		Defs: []bind.Def{
			{
				Sig:     "moments(model, d=None, bounds=None)",
				Doc:     "The mean and the variance.",
				Example: line + "assert.eq(uq.moments(p).mean, 5)",
				Fn: func(c *bind.Call) (any, error) {
					f, dom := randomInputs(c)
					e := bind.Must(uq.Moments(c.ReleaseLock(), f, dom))
					warnUnbounded(c, "uq.moments", e)
					return moments{e}, nil
				},
			},
			{
				Sig:     "sobol(model, d=None, bounds=None)",
				Doc:     "Sobol's sensitivity indices.",
				Example: line + "assert.close(uq.sobol(p).first, [0.2, 0.8])",
				Fn: func(c *bind.Call) (any, error) {
					f, dom := randomInputs(c)
					s := indices{Estimate: bind.Must(uq.Sobol(c.ReleaseLock(), f, dom))}
					if m, ok := bind.DataOf[models.Data](c.Value("model")); ok {
						s.About = m.Facts()
					}
					warnUnbounded(c, "uq.sobol", s.Estimate)
					if !s.defined() {
						c.Warn("uq.sobol: the indices of a constant are undefined")
					}
					return s, nil
				},
			},
			{
				Sig: "quantiles(model, q, d=None, bounds=None)",
				Doc: "The values below which the shares q of the output lie.",
				Example: "assert.close(uq.quantiles(lambda X: X[:, 0], [0.25, 0.9], d=1).values, " +
					"[-0.5, 0.8], atol=1e-3)",
				Fn: func(c *bind.Call) (any, error) {
					f, dom := randomInputs(c)
					q := c.Array("q")
					return quantiles{bind.Must(uq.Quantiles(c.ReleaseLock(), f, dom, q.Floats())), q.Axes() == 0}, nil
				},
			},
		},
	}
}
