// Package optimize is the module with the builtin minimize.
package optimize

import (
	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/celltrace"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/optimize"
)

// Module returns the module.
func Module() bind.Module {
	return bind.Module{
		Name:   "optimize",
		Global: true,
		Doc:    "The best inputs of a function, a model or a simulator.",
		Types:  []*bind.Type{minimumType()},
		Defs: []bind.Def{{
			Sig: "minimize(f, bounds=None, constraints=None, budget=None, seed=0, d=None, output=None, " +
				"maximize=False, limits=None, confidence=None, fixed=None, cheap=None, batch=None, runs=None)",
			Doc: `The global minimum of f where every constraint is at most 0.

Without a budget f is called freely, at some tens of thousands of points, and a model gives exact gradients. A budget
says that f and the constraints are costly, and caps the points at which they are called, batch at a time. Constraints
in the list cheap, and models, are still called freely. A point where any value is NaN is ruled out.
` + models.RunsDoc + `

Of several outputs, output names the objective, and limits holds others within a range, as in {"stress": (None, 250)}.
On a model, confidence=0.95 makes each limit hold with that probability in spite of the model's error. fixed sets some
inputs, as in {"load": 5}. A model is searched only where its runs lie, but for the inputs in bounds. An unbounded input
is searched to three standard deviations.

If no point is feasible, .x and .value are None and a warning says why.

` + bounds.Doc,
			Example: "best = minimize(lambda X: sum(X, axis=1), bounds=[(-2, 2)] * 2, " +
				"constraints=[lambda X: sum(X**2, axis=1) - 2])\nassert.close(best.x, [-1, -1], atol=1e-5)",
			Fn: minimize,
		}},
	}
}

func minimize(c *bind.Call) (any, error) {
	defer celltrace.ExpectFailures(c)()
	q := newQuestion(c)
	var result *optimize.Result
	var err error
	if c.Has("budget") {
		budget := optimize.Budget{Calls: c.Int("budget"), Earlier: q.earlier}
		if c.Has("batch") {
			budget.Batch = c.IntIn("batch", 1, costly.MaxBudget)
		}
		result, err = optimize.MinimizeCostly(c.ReleaseLock(), q.Problem, budget)
	} else if c.Has("batch") || c.Has("runs") {
		bind.Failf("batch and runs are for a costly function; give its budget")
	} else {
		models.CheckCheap(c, "f", "give a budget")
		result, err = optimize.Minimize(c.ReleaseLock(), q.Problem)
	}
	c.AcquireLock()
	if err != nil && result != nil { // costly runs should outlive an error in f, as they do Ctrl-C
		c.Session().Rescued = c.Session().ToValue(minimum{question: q, Result: result})
	}
	bind.Check(err)
	m := minimum{question: q, Result: result}
	m.assess(c)
	for _, warning := range m.warnings {
		c.Warn("minimize: %s", warning)
	}
	return m, nil
}
