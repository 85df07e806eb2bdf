// Package l1 is the module that scripts know as "l1".
package l1

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/l1"
)

// A Solution is a solver's result, with x in the precision of the problem.
type Solution struct {
	*l1.Result
	x *array.Array
}

func nonzeros(x []float64) int { return floats.Count(func(v float64) bool { return v != 0 }, x) }

// Module returns the module.
func Module() bind.Module {
	result := bind.NewType("solution",
		"The answer of an l1 solver, judged by a duality certificate that is computed afresh.",
		func(s Solution) string {
			return fmt.Sprintf("solution(%s, %d of %d non-zero, residual=%.3e, gap=%.1e, %d iterations)",
				s.Status, nonzeros(s.X), len(s.X), s.Residual, s.Gap, s.Iterations)
		}, []bind.Attr{
			bind.NewAttr("x", "The solution.", func(s Solution) any { return s.x }),
			bind.NewAttr("converged", "Whether x is certified as optimal.", func(s Solution) any {
				return s.Converged()
			}),
			bind.NewAttr("status",
				`"optimal"; "infeasible" if the noise level is below the least-squares residual; "iteration limit"; `+
					`or "stalled" by rounding.`,
				func(s Solution) any { return s.Status }),
			bind.NewAttr("objective", "The value of what is minimised.", func(s Solution) any { return s.Objective }),
			bind.NewAttr("residual", "norm(A @ x - b).", func(s Solution) any { return s.Residual }),
			bind.NewAttr("gap", "A bound on how far the objective is from the optimum, as a share of it.",
				func(s Solution) any { return s.Gap }),
			bind.NewAttr("iterations", "The steps taken.", func(s Solution) any { return s.Iterations }),
			bind.NewAttr("products", "The products with A or A.T; one with some of the columns counts as their share.",
				func(s Solution) any { return s.Products }),
		})
	const system = "A = array([[1, 0, 1], [0, 1, 1]])\n"
	return bind.Module{
		Name:  "l1",
		Types: []*bind.Type{result},
		Doc: `Sparse solutions of linear systems.

Below, |x| is sum(weights * abs(x)) and r is A @ x - b. Tolerances are relative, so units do not matter. The
solvers work in double precision, and round x if A and b are both single.`,
		Defs: []bind.Def{
			{
				Sig:     "bpdn(A, b, eta=0, weights=None)",
				Doc:     "Minimises |x| subject to norm(r) <= eta (equations 6 and 8), exactly.",
				Example: system + "assert.close(l1.bpdn(A, [1, 1], 0).x, [0, 0, 1])",
				Fn: func(c *bind.Call) (any, error) {
					return solve(c, l1.Goal{Form: l1.BPDN, Value: c.Float("eta")}, nil)
				},
			},
			{
				Sig: "lasso(A, b, lam=None, weights=None, mu=None)",
				Doc: "Minimises norm(r)**2 / 2 + lam |x|, exactly.\n\n" +
					"mu gives equation 7 instead, |x| + mu norm(r)**2, which is lam = 1 / (2 mu).",
				Example: "assert.close(l1.lasso(eye(2), [3, 0.5], 1).x, [2, 0])",
				Fn: func(c *bind.Call) (any, error) {
					return solve(c, l1.Goal{Form: l1.Lasso, Value: penalty(c, 2)}, nil)
				},
			},
			{
				Sig: "sqrt_lasso(A, b, lam=None, weights=None, mu=None)",
				Doc: "Minimises norm(r) + lam |x|, exactly. A good lam does not depend on the noise.\n\n" +
					"mu gives equation 18 instead, |x| + mu norm(r), which is lam = 1 / mu.",
				Example: system + "assert.close(l1.sqrt_lasso(A, [1, 1], 0.1).x, [0, 0, 1])",
				Fn: func(c *bind.Call) (any, error) {
					return solve(c, l1.Goal{Form: l1.SqrtLasso, Value: penalty(c, 1)}, nil)
				},
			},
			{
				Sig: "spgl1(A, b, sigma=None, tau=None, weights=None, tol=1e-9, iterations=None, subspace=True)",
				Doc: `The SPGL1 method of van den Berg and Friedlander.

With sigma it minimises |x| subject to norm(r) <= sigma; with tau, norm(r) subject to |x| <= tau; with
neither it is basis pursuit. tol is the relative duality gap that counts as converged.

Gradient steps alone can seldom certify nine digits. So once they slow down, a subspace minimisation on the
columns that they found finishes the job, if its factors fit in memory. subspace=False leaves that out.`,
				Example: system +
					"s = l1.spgl1(A, [1, 1])\nassert.true(s.converged)\nassert.close(s.x, [0, 0, 1], atol=1e-9)",
				Fn: func(c *bind.Call) (any, error) {
					goal := l1.Goal{Form: l1.BPDN}
					o := &l1.SPGL1Options{Tolerance: c.Float("tol"), Pure: !c.Bool("subspace")}
					if name := c.OneOf("sigma", "tau"); name != "" {
						goal = l1.Goal{
							Form:  map[string]l1.Form{"sigma": l1.BPDN, "tau": l1.Budget}[name],
							Value: c.Float(name),
						}
					}
					if c.Has("iterations") {
						o.Iterations = c.IntIn("iterations", 1, 1e9)
					}
					return solve(c, goal, o)
				},
			},
		},
	}
}

// penalty returns lam, which is 1 / (factor mu) if mu is given.
func penalty(c *bind.Call, factor float64) float64 {
	switch c.OneOf("lam", "mu") {
	case "":
		bind.Failf("give the penalty, as lam or mu")
	case "mu":
		return 1 / (factor * c.Float("mu"))
	}
	return c.Float("lam")
}

// solve runs SPGL1 if it has options, and otherwise the active set.
func solve(c *bind.Call, goal l1.Goal, spgl1 *l1.SPGL1Options) (any, error) {
	A := bind.ToMatrixArray("A", c.Value("A"))
	if A.Axes() != 2 {
		bind.WrongType("A", "a matrix", bind.ToValue(A))
	}
	p := l1.Problem{B: c.Vector("b"), Weights: c.VectorOrNil("weights")}
	precision := array.Promote(A, c.Array("b"))
	ctx := c.ReleaseLock()
	p.A = bind.Must(l1.MatrixOf(A.View()))
	var s Solution
	if spgl1 != nil {
		s.Result = bind.Must(l1.SPGL1(ctx, p, goal, *spgl1))
	} else {
		s.Result = bind.Must(l1.Solve(ctx, p, goal))
	}
	s.x = array.Vector(s.X)
	if precision == array.Single {
		s.x = bind.Must(s.x.As(precision))
	}
	return s, nil
}

// SolutionOf returns a result as scripts see it.
func SolutionOf(r *l1.Result) Solution { return Solution{r, array.Vector(r.X)} }
