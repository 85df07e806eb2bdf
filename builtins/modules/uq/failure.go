package uq

import (
	"math"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/celltrace"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/failure"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/uq"
)

var failureDef = bind.Def{
	Sig: "failure(g, bounds=None, budget=None, correlation=None, d=None, above=None, below=None, output=None, " +
		"batch=1, tol=None, seed=0, fixed=None)",
	Doc: `The probability of g < 0, with a 95% interval. It may be as small as 1e-9, and lie in several regions.

With above or below, failure is a value past that limit instead. Several outputs fail if any of them does: output picks
some by name or position, and a limit may be a list with a number for each. fixed holds some inputs, as in
{"metal": "steel"}; the others then follow their bounds.

Without a budget, g is called at about 100,000 points or more, many at once and some far out in the tails, until the
interval is within tol of the probability, by default 0.02.

If g is a fitted model, or a function that calls some, the interval includes their error, but not the runs' noise.

A budget says that g is costly, and caps the points at which it is called. Gaussian processes choose them, batch at a
time, until the interval is within tol, by default 0.1, and further runs have found no other region. The points do not
depend on the budget, so a second call with a larger one reuses a simulator's stored runs.

Where g is NaN, or a run fails, .high counts that as failure, and .probability and .low do not.

` + bounds.CorrelationDoc,
	Example: `r = uq.failure(lambda X: 6 - X[:, 0], bounds=[("normal", 0, 1)])
assert.close(r.probability / 9.866e-10, 1, atol=0.03)`,
	Fn: failureOf,
}

func failureOf(c *bind.Call) (any, error) {
	const cheapTolerance, costlyTolerance = 0.02, 0.1
	const rareAmongRuns = 0.01
	whole, about := models.WholeInputs(c, "g")
	s, inputs := sliceOf(c, about, whole)
	p := failure.Problem{G: s.of(models.Func(c, "g")), Inputs: inputs, Seed: c.Seed()}
	p.Criterion = criterionOf(c, about.OutputNames)
	r := reliability{dom: whole.Marginals, slice: s, inputs: about.InputNames}
	m, isModel := bind.DataOf[models.Data](c.Value("g"))
	var predict failure.Predict
	if isModel {
		predict = models.Predictor(m)
	}
	switch {
	case c.Has("tol"):
		p.Tolerance = c.Float("tol")
	case c.Has("budget"):
		p.Tolerance = costlyTolerance
	default:
		p.Tolerance = cheapTolerance
	}
	batch := c.IntIn("batch", 1, costly.MaxBudget)
	if isModel && !c.Has("budget") && !c.Has("correlation") && p.Inputs.Copula == nil && s.isWhole() {
		p.Law = lawOf(c, m, r.dom)
		r.ofRuns = p.Law != nil
	}

	restore := celltrace.ExpectFailures(c)
	defer restore()
	switch {
	case c.Has("budget"):
		budget := c.IntIn("budget", 1, costly.MaxBudget)
		r.Result = bind.Must(failure.Costly(c.ReleaseLock(), p, budget, batch))
	case predict != nil:
		r.Result = bind.Must(failure.Fitted(c.ReleaseLock(), p, s.predictOf(predict)))
	case isModel:
		r.Result = bind.Must(failure.Cheap(c.ReleaseLock(), p))
	default:
		models.CheckCheap(c, "g", "give a budget")
		r.Result = failureOfFunction(c, p, s)
	}
	c.AcquireLock()
	if isModel && m.Facts().Ranges != nil && (predict == nil || c.Has("budget")) {
		r.Warnings = append(r.Warnings, "the interval leaves out the model's own error, which takes a model with "+
			"intervals and no budget")
	}
	if r.ofRuns && r.Probability < rareAmongRuns && lacksTails(c, m.Facts(), r.dom) {
		r.Warnings = append(r.Warnings, "inputs without bounds follow the runs' own distribution, which has no tails; "+
			"for a rare failure, give their distributions in bounds")
	}
	for _, warning := range r.Warnings {
		c.Warn("uq.failure: %s", warning)
	}
	return r, nil
}

// failureOfFunction counts the errors of the fitted models that a script's function calls, if it calls any.
func failureOfFunction(c *bind.Call, p failure.Problem, s slice) (r *failure.Result) {
	const tried = 2 // points, since a function may treat one alone as a vector
	g := models.Propagate(c, "g")
	p.G = s.of(g)
	medians := p.Inputs.AtScores(mat.NewDense(tried, len(p.Inputs.Marginals), nil))
	ctx := c.ReleaseLock()
	if bind.Must(g.CallsModels(ctx, s.fill(medians))) {
		r = bind.Must(failure.Fitted(ctx, p, s.predictOf(g.Predict)))
	} else {
		r = bind.Must(failure.Cheap(ctx, p))
	}
	r.Calls = g.Calls
	return r
}

// lawOf returns the distribution of a model's runs, or nil if its inputs follow the domain.
func lawOf(c *bind.Call, m models.Data, dom dist.Joint) *region.Law {
	var declared []bool
	if c.Has("bounds") {
		declared = bounds.Declared(c, len(dom), m.Facts().InputNames)
	}
	ctx := c.ReleaseLock()
	defer c.AcquireLock()
	r := bind.Must(models.RegionOf(ctx, m, dom))
	if r == nil {
		return nil
	}
	return bind.Must(uq.OfFitted(ctx, m.Core(), dist.Distribution{Marginals: dom}, r, declared)).Law
}

// lacksTails reports whether some continuous input has been given no distribution, here or in the fit.
func lacksTails(c *bind.Call, about models.About, dom dist.Joint) bool {
	here := make([]bool, len(dom))
	if c.Has("bounds") {
		here = bounds.Declared(c, len(dom), about.InputNames)
	}
	for j, in := range dom {
		if dist.Count(in) == 0 && !here[j] && (about.Declared == nil || !about.Declared[j]) {
			return true
		}
	}
	return false
}

// criterionOf returns what the arguments "above", "below" and "output" describe.
func criterionOf(c *bind.Call, names []string) failure.Criterion {
	limits := func(name string) []float64 {
		if !c.Has(name) {
			return nil
		}
		values := c.Array(name).Floats()
		if len(values) == 0 || !(linalg.Norm(values) < math.Inf(1)) {
			bind.Failf("%s must be a finite number, or one for each output", name)
		}
		return values
	}
	criterion := failure.Criterion{Above: limits("above"), Below: limits("below")}
	if criterion.Above == nil && criterion.Below == nil {
		criterion.Below = []float64{0}
	}
	if !c.Has("output") {
		return criterion
	}
	chosen := []starlark.Value{c.Value("output")}
	if kind := chosen[0].Type(); kind != "string" && kind != "int" {
		chosen = bind.ToList("output", chosen[0])
	}
	for _, output := range chosen {
		criterion.Outputs = append(criterion.Outputs, models.Position("output", output, names))
	}
	if criterion.Outputs == nil {
		bind.Failf("output is empty")
	}
	return criterion
}
