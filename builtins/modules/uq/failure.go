package uq

import (
	"fmt"
	"math"
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/celltrace"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/failure"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/uq"
	"ersatz/builtins/table"
)

var failureDef = bind.Def{
	Sig: "failure(g, bounds=None, budget=None, correlation=None, d=None, above=None, below=None, output=None, " +
		"batch=1, tol=None, seed=0)",
	Doc: `The probability of g < 0, with a 95% interval. It may be as small as 1e-9, and lie in several regions.

With above or below, failure is a value past that limit instead. Several outputs fail if any of them does: output picks
some by name or position, and a limit may be a list with a number for each.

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

// A reliability is a result, with what names its inputs and outputs.
type reliability struct {
	*failure.Result
	dom             dist.Joint
	inputs, outputs []string
	ofRuns          bool
}

func failureOf(c *bind.Call) (any, error) {
	const cheapTolerance, costlyTolerance = 0.02, 0.1
	const rareAmongRuns = 0.01
	p := failure.Problem{G: models.Func(c, "g"), Inputs: models.DistributionFor(c, "g"), Seed: c.Seed()}
	r := reliability{dom: p.Inputs.Marginals, inputs: bounds.Names(c)}
	m, isModel := bind.DataOf[models.Data](c.Value("g"))
	var predict failure.Predict
	if isModel {
		r.outputs, predict = m.Facts().OutputNames, models.Predictor(m)
		if names := m.Facts().InputNames; names != nil {
			r.inputs = names
		}
	}
	p.Criterion = criterionOf(c, r.outputs)
	switch {
	case c.Has("tol"):
		p.Tolerance = c.Float("tol")
	case c.Has("budget"):
		p.Tolerance = costlyTolerance
	default:
		p.Tolerance = cheapTolerance
	}
	batch := c.IntIn("batch", 1, costly.MaxBudget)
	if isModel && !c.Has("budget") && !c.Has("correlation") && p.Inputs.Copula == nil {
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
		r.Result = bind.Must(failure.Fitted(c.ReleaseLock(), p, predict))
	case isModel:
		r.Result = bind.Must(failure.Cheap(c.ReleaseLock(), p))
	default:
		r.Result = failureOfFunction(c, p)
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
func failureOfFunction(c *bind.Call, p failure.Problem) (r *failure.Result) {
	const tried = 2 // points, since a function may treat one alone as a vector
	g := models.Propagate(c, "g")
	p.G = g
	medians := p.Inputs.AtScores(mat.NewDense(tried, len(p.Inputs.Marginals), nil))
	ctx := c.ReleaseLock()
	if bind.Must(g.CallsModels(ctx, medians)) {
		r = bind.Must(failure.Fitted(ctx, p, g.Predict))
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
	r := bind.Must(regionOf(ctx, m, dom))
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
		criterion.Outputs = append(criterion.Outputs, outputPosition(output, names))
	}
	if criterion.Outputs == nil {
		bind.Failf("output is empty")
	}
	return criterion
}

func outputPosition(output starlark.Value, names []string) int {
	if name, isName := output.(starlark.String); isName && names != nil {
		return slices.Index(names, bind.Choose("output", string(name), names...))
	}
	position := bind.ToInt("an output that has no name", output)
	if position < 0 {
		bind.Failf("outputs are counted from 0, got %d", position)
	}
	return position
}

func (r reliability) String() string {
	remark := ""
	if !r.Converged {
		remark = ", converged=False"
	}
	return fmt.Sprintf("reliability(probability=%.4g, low=%.4g, high=%.4g, calls=%d%s%s)",
		r.Probability, r.Low, r.High, r.Calls, remark, result{ofRuns: r.ofRuns}.remark())
}

func numbers(name string, values []float64) *table.Column {
	return &table.Column{Name: name, DType: array.Double, Numbers: values}
}

// tableOf returns points with further columns, whose names give way to those of the inputs.
func (r reliability) tableOf(points [][]float64, further ...*table.Column) *table.Table {
	t := bind.Must(bounds.Table(costly.Matrix(points), r.dom, r.inputs))
	for _, column := range further {
		for _, err := t.Column(column.Name); err == nil; _, err = t.Column(column.Name) {
			column.Name += "_"
		}
		t = bind.Must(t.Assign(column))
	}
	return t
}

func (r reliability) regions() any {
	if r.Regions == nil {
		return nil
	}
	var points [][]float64
	share, distance := numbers("share", nil), numbers("distance", nil)
	for _, region := range r.Regions {
		points = append(points, region.Point)
		share.Numbers = append(share.Numbers, region.Share)
		distance.Numbers = append(distance.Numbers, linalg.Norm(region.Scores))
	}
	return r.tableOf(points, share, distance)
}

func (r reliability) point() any {
	if r.Regions == nil {
		return nil
	}
	return array.Of(array.Double, slices.Clone(r.Regions[0].Point), len(r.dom))
}

func (r reliability) runs() any {
	if r.Runs == nil {
		return nil
	}
	var columns []*table.Column
	for i, values := range r.Runs.Values {
		for k, value := range values {
			if k == len(columns) {
				blank := slices.Repeat([]float64{math.NaN()}, len(r.Runs.Values))
				columns = append(columns, numbers(fmt.Sprint("g", k+1), blank))
			}
			columns[k].Numbers[i] = value
		}
	}
	if len(columns) == 1 {
		columns[0].Name = "g"
	}
	return r.tableOf(r.Runs.Points, columns...)
}

func (r reliability) history() any {
	if r.History == nil {
		return nil
	}
	var rows [][]table.Field
	for _, stage := range r.History {
		rows = append(rows, []table.Field{
			{Name: "calls", Cell: stage.Calls}, {Name: "probability", Cell: stage.Probability},
			{Name: "low", Cell: stage.Low}, {Name: "high", Cell: stage.High},
		})
	}
	return table.FromRows(rows)
}

func reliabilityType() *bind.Type {
	attr := bind.NewAttr[reliability]
	return bind.NewType("reliability", "A probability of failure.", reliability.String, []bind.Attr{
		attr("probability", "The estimate. If no failure was found it is 0, and only .high tells anything.",
			func(r reliability) any { return r.Probability }),
		attr("low", "The lower end of its 95% interval.", func(r reliability) any { return r.Low }),
		attr("high", "The upper end.", func(r reliability) any { return r.High }),
		attr("beta", "The reliability index: the normal score beyond which that probability lies.",
			func(r reliability) any { return failure.Index(r.Probability) }),
		attr("calls", "The number of points at which g was called.", func(r reliability) any { return r.Calls }),
		attr("converged", "Whether tol was met, apart from a fitted model's own error, and the checks passed.",
			func(r reliability) any { return r.Converged }),
		attr("warnings", "A list of sentences that say what is wanting.",
			func(r reliability) any { return append([]string{}, r.Warnings...) }),
		attr("regions", "A table of each region's likeliest failure, its rough share of the probability, and its "+
			"distance from the median in normal scores; None if there is none.", reliability.regions),
		attr("x", "The first of those points, or None.", reliability.point),
		attr("runs", "With a budget, a table of the points and the values of g.", reliability.runs),
		attr("history", "With a budget, a table of the estimate after each batch.", reliability.history),
		attr("distribution", `What the inputs followed: "bounds" or "runs".`,
			func(r reliability) any { return result{ofRuns: r.ofRuns}.distribution() }),
	})
}
