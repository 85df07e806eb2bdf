// Package quad is the module that scripts know as "quad".
package quad

import (
	"fmt"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/quad"
)

// Module returns the module.
func Module() bind.Module {
	rule := bind.NewType("rule", "A quadrature rule. len(rule) is its number of points.",
		func(r *quad.Rule) string {
			return fmt.Sprintf("%s(d=%d, %d points)", r.Name, len(r.Domain), len(r.Weights))
		}, []bind.Attr{
			bind.NewAttr("points", "The points, one per row.", func(r *quad.Rule) any {
				return array.OfDense(r.Points).Freeze()
			}),
			bind.NewAttr("weights", "The weights, which sum to 1.", func(r *quad.Rule) any {
				return array.Vector(r.Weights).Freeze()
			}),
			bind.NewAttr("bounds", "The domain.", func(r *quad.Rule) any { return bounds.Of(r.Domain) }),
			bounds.CorrelationAttr(func(r *quad.Rule) *dist.Copula { return r.Copula }),
		})
	bind.CollectionOf(rule, func(r *quad.Rule) int {
		return len(r.Weights)
	}, func(r *quad.Rule, key starlark.Value) any {
		i := bind.ToPosition(key, len(r.Weights))
		return starlark.Tuple{bind.ToValue(array.OfDense(r.Points).Row(i).Freeze()), starlark.Float(r.Weights[i])}
	})
	distance := bind.NewType("error", "How far one function is from another.",
		func(d quad.Distance) string {
			return fmt.Sprintf("error(rel_l2=%.3e, l2=%.3e, linf=%.3e, method=%q)", d.RelL2, d.L2, d.LInf, d.Method)
		}, []bind.Attr{
			bind.NewAttr("rel_l2", "The L2 norm of f - g over that of f.", func(d quad.Distance) any {
				return d.RelL2
			}),
			bind.NewAttr("l2", "The L2 norm of f - g.", func(d quad.Distance) any { return d.L2 }),
			bind.NewAttr("linf", "The largest |f - g| at any point that was tried.", func(d quad.Distance) any {
				return d.LInf
			}),
			bind.NewAttr("method", `"grid" if the rule was confirmed and gave the norms, and otherwise "qmc".`,
				func(d quad.Distance) any { return d.Method }),
			bind.NewAttr("grid_rel_l2",
				"The rule's own figure, right or not; None without a rule or for a negative sum.",
				func(d quad.Distance) any { return bind.OrNone(d.GridRelL2) }),
			bind.NewAttr("uncertainty", "The standard error of the quasi-Monte Carlo figure, as a share of it.",
				func(d quad.Distance) any { return d.Uncertainty }),
			bind.NewAttr("points", "How many points were tried.", func(d quad.Distance) any { return d.Points }),
		})
	return bind.Module{
		Name: "quad",
		Doc: "Quadrature rules, and the error of an approximation.\n\n" + bounds.Doc + "\n\n" +
			bounds.CorrelationDoc + "\nRules are then mapped from those of independent normal scores.",
		Types: []*bind.Type{rule, distance},
		Defs: []bind.Def{
			{
				Sig: "sparse_grid(d, level, bounds=None, correlation=None, anisotropy=None)",
				Doc: `The Clenshaw-Curtis sparse grid.

Levels count from 0, which is the centre alone. The paper tests at levels 16, 15, 12 and 9 for d = 1, 2, 4 and 8.

Unless all inputs are uniform or log-uniform, and independent, it is made of Gauss rules with 1, 2, 3, ... points.
Either way it is exact to the total degree 2 level + 1.

With anisotropy, a level of input j costs a[j] >= 1 of the total, as a degree does in poly.total_degree.`,
				Example: "grid = quad.sparse_grid(2, level=3)\n" +
					"assert.close(grid.weights @ grid.points[:, 0]**2, 1 / 3)",
				Fn: func(c *bind.Call) (any, error) {
					d, level := smoothlyCoupled(c), c.Int("level")
					anisotropy := c.VectorOrNil("anisotropy")
					ctx := c.ReleaseLock()
					return quad.Through(d, func(dom dist.Joint) (*quad.Rule, error) {
						if anisotropy != nil {
							return quad.AnisotropicGrid(ctx, dom, level, anisotropy)
						}
						return quad.SparseGrid(ctx, dom, level)
					})
				},
			},
			{
				Sig: "gauss(d, n, bounds=None, correlation=None)",
				Doc: "The Gauss rule with n points for each of d inputs, exact to degree 2n-1 in each.\n\n" +
					"An integer or a category has all its values instead.",
				Example: "rule = quad.gauss(1, 129, bounds=(0, 1))\n" +
					"assert.close(rule.weights @ rule.points[:, 0]**200, 1 / 201)",
				Fn: func(c *bind.Call) (any, error) {
					d, n := smoothlyCoupled(c), c.Int("n")
					return quad.Through(d, func(dom dist.Joint) (*quad.Rule, error) { return quad.Gauss(dom, n) })
				},
			},
			{
				Sig: "sobol(d, n, bounds=None, correlation=None)",
				Doc: "The rule of n Sobol points with equal weights.\n\n" +
					"On a function that is not smooth, it is safer than a sparse grid.",
				Example: "rule = quad.sobol(8, 4096)\n" +
					"assert.close(rule.weights @ funcs.halfspace(rule.points), 0.5, atol=0.02)",
				Fn: func(c *bind.Call) (any, error) {
					d, n := bounds.Distribution(c), c.Int("n")
					ctx := c.ReleaseLock()
					return quad.Through(d, func(dom dist.Joint) (*quad.Rule, error) { return quad.Sobol(ctx, dom, n) })
				},
			},
			{
				Sig: "rule(points, weights, bounds=None, correlation=None)",
				Doc: "A rule of your own, for the mean over the bounds, by default [-1, 1]^d.\n\n" +
					"The weights are scaled to sum to 1.",
				Example: "simpson = quad.rule([-1, 0, 1], [1, 4, 1])\n" +
					"assert.close(simpson.weights @ simpson.points[:, 0]**2, 1 / 3)",
				Fn: func(c *bind.Call) (any, error) {
					points := c.Matrix("points")
					dom := bounds.Domain(c, points.RawMatrix().Cols)
					if dom == nil {
						dom = dist.Cube(points.RawMatrix().Cols)
					}
					d := dist.Distribution{Marginals: dom, Copula: bounds.Copula(c, dom)}
					return quad.Given(points, c.Vector("weights"), d)
				},
			},
			{
				Sig: "error(f, g, rule=None, d=None, bounds=None, correlation=None)",
				Doc: `The error of g as an approximation of f (equation 10).

A sparse grid can be wrong by any factor on a function that is not smooth, so its figure is checked against
randomised quasi-Monte Carlo and replaced if they disagree. Without a rule, sampling goes on until the figure
is good to about 1%, or 2 million points. With no rule, d or bounds, the domain and the correlation are a model's.`,
				Example: "e = quad.error(lambda X: X[:, 0], lambda X: 1.01 * X[:, 0], quad.sparse_grid(2, " +
					"level=4))\nassert.close(e.rel_l2, 0.01)",
				Fn: quadError,
			},
		},
	}
}

// smoothlyCoupled returns the distribution for a rule that relies on smoothness, which a correlated integer breaks.
func smoothlyCoupled(c *bind.Call) dist.Distribution {
	d := bounds.Distribution(c)
	for j, in := range d.Marginals {
		if dist.Count(in) > 0 && d.Copula.Couples(j) {
			bind.Failf("input %d is an integer with a correlation, which this rule cannot resolve; use quad.sobol", j)
		}
	}
	return d
}

// RuleArg returns the argument "rule".
func RuleArg(c *bind.Call) *quad.Rule {
	return bind.ToData[*quad.Rule]("rule", "a rule such as quad.sparse_grid(d, level=5)", c.Value("rule"))
}

func quadError(c *bind.Call) (any, error) {
	f := models.Func(c, "f")
	g := models.Func(c, "g")
	var rule *quad.Rule
	var d dist.Distribution
	c.OneOf("rule", "correlation")
	if c.OneOf("rule", "bounds") == "rule" {
		rule = RuleArg(c)
		if c.Has("d") && c.Int("d") != len(rule.Domain) {
			bind.Failf("d is %d but the rule has %d inputs", c.Int("d"), len(rule.Domain))
		}
		d = dist.Distribution{Marginals: rule.Domain, Copula: rule.Copula}
	} else {
		d = models.DistributionFor(c, "g", "f")
	}
	checkPositions(c, d.Marginals)
	return quad.Error(c.ReleaseLock(), f, g, d, rule)
}

// checkPositions refuses categories whose positions would mean different names to f, to g and to the caller.
func checkPositions(c *bind.Call, dom dist.Joint) {
	for _, name := range []string{"f", "g"} {
		if m, ok := bind.DataOf[models.Data](c.Value(name)); ok && m.Facts().Bounds.HasCategory() {
			m.Facts().CheckPositions(dom)
			m.Facts().CheckPositions(bounds.Given(c, len(dom), m.Facts().InputNames))
		}
	}
}
