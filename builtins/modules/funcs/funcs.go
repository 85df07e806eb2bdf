// Package funcs is the module that scripts know as "funcs".
package funcs

import (
	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/funcs"
	"ersatz/builtins/num/model"
)

// Module returns the module.
func Module() bind.Module {
	at := func(f model.Func, inputs int) func(c *bind.Call) (any, error) {
		return func(c *bind.Call) (any, error) { return models.Evaluate(c, f, inputs, models.About{}) }
	}
	return bind.Module{
		Name: "funcs",
		Doc:  "The test functions of the two papers. Each takes points as rows.",
		Defs: []bind.Def{
			{
				Sig:     "log_sin(X, k=1)",
				Doc:     "log(sin(10 k x) + 2) + sin(k x): smooth, in one input.\n\nEquation 12 of Adcock and Dexter.",
				Example: "assert.close(funcs.log_sin([0]), [log(2)])",
				Fn:      func(c *bind.Call) (any, error) { return at(funcs.LogSin(c.Float("k")), 1)(c) },
			},
			{
				Sig: "exp_cos(X)",
				Doc: "exp(-sum(cos(x)) / (8 d)): very smooth, in any dimension.\n\n" +
					"Equation 13 of Adcock and Dexter.",
				Example: "assert.close(funcs.exp_cos(zeros((1, 8))), [exp(-1 / 8)])",
				Fn:      at(funcs.ExpCos, 1),
			},
			{
				Sig: "rational(X)",
				Doc: `A root of a rational function: less smooth, and anisotropic.

Equation 14 of Adcock and Dexter. With h = ceil(d/2), it is the dth root of prod(1 + 4^k x_k^2) over k <= h
divided by prod(100 + 5 x_k) over k > h.`,
				Example: "assert.close(funcs.rational([[1, 1]]), [sqrt(5 / 105)])",
				Fn:      at(funcs.Rational, 1),
			},
			{
				Sig:     "halfspace(X)",
				Doc:     "1 where sum(x) >= 0 and 0 elsewhere: discontinuous.\n\nEquation 15 of Adcock and Dexter.",
				Example: "assert.eq(funcs.halfspace([[1, -2], [1, -1]]), [0, 1])",
				Fn:      at(funcs.Halfspace, 1),
			},
			{
				Sig: "piecewise(X)",
				Doc: `Two smooth pieces on [0, 1]^2, with a jump between them.

A reconstruction of equation 6 of Imaizumi and Fukumizu, not checked against the published text:
0.2 + x1^2 + 0.1 x2 where x2 >= 0.75 - 0.6 x1, and 0.7 + 0.01 |4 x1 + 10 x2 - 9|^1.5 elsewhere.`,
				Example: "assert.close(funcs.piecewise([[1, 1], [0, 0]]), [1.3, 0.97])",
				Fn:      at(funcs.Piecewise, 2),
			},
		},
	}
}
