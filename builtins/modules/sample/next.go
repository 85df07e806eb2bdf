package sample

import (
	"slices"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/sample"
)

var nextDef = bind.Def{
	Sig: "next(model, count, X=None, bounds=None, seed=0, correlation=None, failed=None)",
	Doc: `Where to run the simulator next: the points at which runs should help a model most.

Each takes as much as it can off the error that the model expects over the domain. X is the points of the runs so
far, by default the ones that the model knows. failed is those of runs that gave no value: it learns where that
happens, and keeps away. If some inputs of a fit follow from the others, the points keep
to that, unless bounds or correlation is given; by default they are the model's. A point is repeated only when no
other is left.

The result is an array, or a table with names if there are categories. bounds may keep to some of their names.`,
	Example: "X = sample.uniform(30, 2, seed=1)\nmodel = kernel.gp(X, funcs.rational(X))\n" +
		"assert.eq(sample.next(model, 5).shape, (5, 2))",
	Fn: next,
}

func next(c *bind.Call) (any, error) {
	m := bind.ToData[models.Data]("model", "a fitted model", c.Value("model"))
	a := m.Facts()
	o := fit.NextOptions{Runs: a.Samples, Domain: models.BoundsWithin(c, m), Own: a.Bounds}
	o.Copula = a.CopulaOr(c, o.Domain)
	if c.Has("X") {
		o.Runs = bind.ToMatrix("X", a.ByName(c.Value("X")))
	} else if o.Runs == nil {
		bind.Failf("this model does not know the points that it was fitted to; give them as X")
	}
	restated := c.Has("bounds") || c.Has("correlation")
	if s, ok := m.Core().(*fit.Surrogate); ok && s.Region != nil && s.Region.Tied() && !restated {
		o.Region = s.Region
	}
	// The number of runs gives each round of a campaign new candidates.
	o.Source = sample.Source(source(c, "next").Uint64() + uint64(o.Runs.RawMatrix().Rows))
	count := c.Int("count")
	if c.Has("failed") {
		failed := bind.ToMatrix("failed", a.ByName(c.Value("failed")))
		bind.Check(o.Avoid(c.ReleaseLock(), failed))
	} else if s, ok := m.Core().(*fit.Surrogate); ok && s.Failed != nil {
		bind.Check(o.Avoid(c.ReleaseLock(), s.Failed))
	}
	X := bind.Must(fit.Next(c.ReleaseLock(), m.Core(), count, o))
	if !o.Domain.HasCategory() {
		return array.OfDense(X), nil
	}
	dom := slices.Clone(o.Domain)
	for j, own := range a.Bounds {
		if dist.IsCategory(own) {
			dom[j] = own
		}
	}
	return bounds.Table(X, dom, a.InputNames)
}
