// Package uq is the module that scripts know as "uq".
package uq

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/uq"
)

type (
	// A result is an estimate, and whether the inputs followed the runs' own distribution.
	result struct {
		uq.Estimate
		ofRuns bool
	}
	moments   struct{ result }
	quantiles struct {
		result
		alone bool // q was a number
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

func (r result) outputs() int { return r.Values.RawMatrix().Rows }

// brief reports whether there are too many outputs to print each.
func (r result) brief() bool { return r.outputs() > 8 }

// span returns the range of columns lo to hi of the values, for a summary.
func (r result) span(lo, hi int) string {
	values := r.Values.Slice(0, r.outputs(), lo, hi)
	return fmt.Sprintf("from %.4g to %.4g", mat.Min(values), mat.Max(values))
}

func (r result) distribution() string {
	if r.ofRuns {
		return "runs"
	}
	return "bounds"
}

// remark returns what a summary adds about the distribution.
func (r result) remark() string {
	if r.ofRuns {
		return `, distribution="runs"`
	}
	return ""
}

func (m moments) value(which int) *array.Array { return figures(m.Values, which, which+1, true) }

func (m moments) errorOf(which int) *array.Array { return figures(m.Errors, which, which+1, true) }

func (m moments) String() string {
	if m.brief() {
		return fmt.Sprintf("moments(%d outputs, mean %s, variance %s, method=%q%s)", m.outputs(),
			m.span(uq.Mean, uq.Mean+1), m.span(uq.Variance, uq.Variance+1), method(m.Estimate), m.remark())
	}
	mean := bind.ToValue(m.value(uq.Mean))
	variance := bind.ToValue(m.value(uq.Variance))
	return fmt.Sprintf("moments(mean=%s, variance=%s, method=%q%s)", mean, variance, method(m.Estimate), m.remark())
}

func (q quantiles) String() string {
	shares := q.Values.RawMatrix().Cols
	values := fmt.Sprintf("%d outputs, values %s", q.outputs(), q.span(0, shares))
	if !q.brief() {
		values = bind.ToValue(figures(q.Values, 0, shares, q.alone)).String()
	}
	return fmt.Sprintf("quantiles(%s, within about %.1e%s)", values, mat.Max(q.Errors), q.remark())
}

// warnUnbounded warns of an estimate that has an infinite error.
func warnUnbounded(c *bind.Call, name string, e uq.Estimate) {
	if slices.Contains(e.Errors.RawMatrix().Data, math.Inf(1)) {
		c.Warn("%s: the variance is infinite or in a tail that cannot be sampled, so the error is inf", name)
	}
}

func uqTypes() []*bind.Type {
	const methodDoc = `"exact" or "qmc".`
	const errorDoc = "Its standard error, from the sampling and a fitted model's own; inf if the samples cannot tell."
	const distributionDoc = `What the inputs followed: "bounds" or "runs".`
	return []*bind.Type{
		reliabilityType(),
		bind.NewType("moments", "The mean and variance of each output.", moments.String, []bind.Attr{
			bind.NewAttr("mean", "The mean.", func(m moments) any { return m.value(uq.Mean) }),
			bind.NewAttr("mean_error", errorDoc, func(m moments) any { return m.errorOf(uq.Mean) }),
			bind.NewAttr("variance", "The variance.", func(m moments) any { return m.value(uq.Variance) }),
			bind.NewAttr("variance_error", errorDoc, func(m moments) any { return m.errorOf(uq.Variance) }),
			bind.NewAttr("std", "The standard deviation, which is right even where its square overflows or underflows.",
				func(m moments) any { return m.value(uq.Deviation) }),
			bind.NewAttr("std_error", errorDoc, func(m moments) any { return m.errorOf(uq.Deviation) }),
			bind.NewAttr("method", methodDoc, func(m moments) any { return method(m.Estimate) }),
			bind.NewAttr("distribution", distributionDoc, func(m moments) any { return m.distribution() }),
		}),
		bind.NewType("sobol_indices",
			"Each input's share of the variance, with a row per output if there are several.",
			indices.String, []bind.Attr{
				bind.NewAttr("first", "The share that each input explains alone.", func(s indices) any {
					return s.part(s.Values, "first")
				}),
				bind.NewAttr("first_error", errorDoc, func(s indices) any { return s.part(s.Errors, "first") }),
				bind.NewAttr("total", "The share in which each input has a part.", func(s indices) any {
					return s.part(s.Values, "total")
				}),
				bind.NewAttr("total_error", errorDoc, func(s indices) any { return s.part(s.Errors, "total") }),
				bind.NewAttr("shapley", `The Shapley effects, which sum to 1; None without a correlation or "runs".`,
					func(s indices) any { return s.part(s.Values, "shapley") }),
				bind.NewAttr("shapley_error", errorDoc, func(s indices) any { return s.part(s.Errors, "shapley") }),
				bind.NewAttr("aggregate", "The indices of all the outputs together: their mean, weighted by the "+
					"outputs' variances.", func(s indices) any { return s.aggregate() }),
				bind.NewAttr("defined", "False if an output is constant. Its indices are then NaN.",
					func(s indices) any {
						return s.constants() == 0
					}),
				bind.NewAttr("table", "The indices as a table, under the inputs' names.", func(s indices) any {
					return s.table()
				}),
				bind.NewAttr("method", methodDoc, func(s indices) any { return method(s.Estimate) }),
				bind.NewAttr("distribution", distributionDoc, func(s indices) any { return s.distribution() }),
			}),
		bind.NewType("quantiles", "Quantiles of each output.", quantiles.String, []bind.Attr{
			bind.NewAttr("values", "One for each share.", func(q quantiles) any {
				return figures(q.Values, 0, q.Values.RawMatrix().Cols, q.alone)
			}),
			bind.NewAttr("errors", "Their standard errors.", func(q quantiles) any {
				return figures(q.Errors, 0, q.Errors.RawMatrix().Cols, q.alone)
			}),
			bind.NewAttr("distribution", distributionDoc, func(q quantiles) any { return q.distribution() }),
		}),
	}
}

// Module returns the module.
func Module() bind.Module {
	const line = "p = poly.polynomial([5, 1, 2], [[0, 0], [1, 0], [0, 1]])\n"
	return bind.Module{
		Name:  "uq",
		Types: uqTypes(),
		Doc: `Statistics of a model's values when its inputs are random.

Moments and indices are exact for a polynomial of independent inputs on its own domain. Otherwise they come from
randomised quasi-Monte Carlo. The standard errors are large where a model's runs cannot tell. For fit and kernel.gp they
also include the model's own error.

Inputs with bounds, given here or to the fit, follow those. The other inputs of a fitted model are
uniform on its box if the runs fill that. If the runs have dependent inputs, 0/1 columns or clearly uneven values,
they follow the runs' own distribution. The result's .distribution says which. A plain function needs d or bounds.

Where much of the variance lies in the tails of unbounded inputs, moments and indices find those places
and sample them with weights. So the function is also tried 12 or more standard deviations out, where it may fail.

More than 16 outputs share the work, so each gets fewer points and a larger standard error. A model with a reduced
basis is sampled in that basis, so its moments and indices lose nothing to the number of outputs.

` + bounds.Doc + "\n\n" + bounds.CorrelationDoc + `
A model's own correlation is the default, also with new bounds; correlation={} makes the inputs independent.`,
		Defs: []bind.Def{
			failureDef,
			{
				Sig:     "moments(model, d=None, bounds=None, correlation=None)",
				Doc:     "The mean and the variance.",
				Example: line + "assert.eq(uq.moments(p).mean, 5)",
				Fn: func(c *bind.Call) (any, error) {
					study, _ := studyOf(c, "uq.moments")
					e := bind.Must(study.Moments(c.ReleaseLock()))
					warnUnbounded(c, "uq.moments", e)
					return moments{result{e, study.Law != nil}}, nil
				},
			},
			{
				Sig: "sobol(model, d=None, bounds=None, correlation=None)",
				Doc: `Sobol's sensitivity indices, and for inputs that may depend on each other also Shapley effects.

Inputs that depend on each other have Sobol indices only as a group. first and total split those among them by
Shapley's rule, so that first <= shapley <= total holds for every input, within the errors.

For several outputs, .aggregate has each input's share of the sum of their variances. That suits a curve or a field,
whose outputs have the same unit.`,
				Example: line + "assert.close(uq.sobol(p).first, [0.2, 0.8])",
				Fn: func(c *bind.Call) (any, error) {
					study, about := studyOf(c, "uq.sobol")
					e := bind.Must(study.Sobol(c.ReleaseLock()))
					s := indices{result{e, study.Law != nil}, about, study.Dependent()}
					remember(c, study, e)
					warnOfTies(c, study, about)
					warnUnbounded(c, "uq.sobol", s.Estimate)
					s.warnOfConstants(c)
					return s, nil
				},
			},
			{
				Sig: "quantiles(model, q, d=None, bounds=None, correlation=None)",
				Doc: "The values below which the shares q of the output lie.",
				Example: "assert.close(uq.quantiles(lambda X: X[:, 0], [0.25, 0.9], d=1).values, " +
					"[-0.5, 0.8], atol=1e-3)",
				Fn: func(c *bind.Call) (any, error) {
					q := c.Array("q")
					study, _ := studyOf(c, "uq.quantiles")
					e := bind.Must(study.Quantiles(c.ReleaseLock(), q.Floats()))
					return quantiles{result{e, study.Law != nil}, q.Axes() == 0}, nil
				},
			},
		},
	}
}
