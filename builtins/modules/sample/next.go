package sample

import (
	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/fit"
)

var nextDef = bind.Def{
	Sig: "next(model, count, X=None, bounds=None, seed=None)",
	Doc: `Where to run the simulator next: the points at which samples should help a model most.

They lie far from the samples so far, and from each other, where the model is in most doubt. X is those samples'
points. A model knows them until it is saved, unless there are very many.`,
	Example: "X = sample.uniform(30, 2, seed=1)\nmodel = kernel.gp(X, funcs.rational(X))\n" +
		"assert.eq(sample.next(model, 5).shape, (5, 2))",
	Fn: func(c *bind.Call) (any, error) {
		m := bind.ToData[models.Data]("model", "a fitted model", c.Value("model"))
		X := m.Facts().Samples
		if c.Has("X") {
			X = bind.ToMatrix("X", m.Facts().ByName(c.Value("X")))
		} else if X == nil {
			bind.Failf("this model does not know the points that it was fitted to; give them as X")
		}
		dom := models.BoundsOr(c, m)
		count := c.Int("count")
		rng := source(c, "next")
		return array.OfDense(bind.Must(fit.Next(c.ReleaseLock(), m.Core(), X, dom, count, rng))), nil
	},
}
