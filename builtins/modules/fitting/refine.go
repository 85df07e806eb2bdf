package fitting

import (
	"fmt"
	"math"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/celltrace"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/refine"
	"ersatz/builtins/table"
)

// usualBudget caps the runs where only a target is given.
const usualBudget = 1000

var refineDef = bind.Def{
	Sig: "refine(f, bounds=None, rmse=None, budget=None, seed=0, d=None, correlation=None, batch=None, runs=None, " +
		"effort=0.2, quiet=False)",
	Doc: `Runs a costly function where a surrogate needs it most, until the error is met. It returns that surrogate.

rmse is in the output's units: a number, or one for each output. budget caps the points at which f is called, by
default at 1,000, and they come batch at a time. Each batch first tests the last fit, and .converged is true only once
that has confirmed the error. It prints each round unless quiet. effort is that of fit.

NaN from f, or a simulator's run that fails, teaches it where to keep away from. The points depend on neither rmse nor
budget, so a script that was killed, or is given a harder target, finds its runs in the cache of io.command.
` + models.RunsDoc + "\n\n" + bounds.Doc + "\n\n" + bounds.CorrelationDoc,
	Example: "model = refine(lambda X: X[:, 0]**2, bounds=(0, 3), rmse=1e-6, quiet=True)\n" +
		"assert.eq(model.converged, True)\nassert.close(model(2), 4)",
	Fn: refineFunction,
}

func refineFunction(c *bind.Call) (any, error) {
	defer celltrace.ExpectFailures(c)()
	f, a := models.Func(c, "f"), aboutFunction(c)
	o := refine.Options{Budget: usualBudget}
	o.Earlier, a.OutputNames = a.EarlierRuns(c)
	o.Options = fit.Options{
		Domain: a.Bounds, Copula: a.Copula, Families: models.Families(c.Session()), Effort: c.Float("effort"),
		Seed: c.Seed(), Inputs: a.InputNames, Outputs: a.OutputNames,
	}
	if !c.Has("rmse") && !c.Has("budget") {
		bind.Failf("give rmse, the error to reach, or budget, the most runs, or both")
	}
	if c.Has("rmse") {
		o.Targets = targets(c, a.OutputNames)
	}
	if c.Has("budget") {
		o.Budget = c.Int("budget")
	}
	if c.Has("batch") {
		o.Batch = c.IntIn("batch", 1, costly.MaxBudget)
	}
	if !c.Bool("quiet") && celltrace.Of(c) == nil {
		o.Observe = func(r *refine.Result) {
			c.AcquireLock()
			defer c.ReleaseLock()
			c.Session().Println(describeRound(r))
		}
	}
	result, err := refine.Refine(c.ReleaseLock(), f, o)
	c.AcquireLock()
	if err != nil && result != nil { // costly runs should outlive an error in f, as they do Ctrl-C
		c.Session().Rescued = c.Session().ToValue(refinedSurrogate(c, result, a))
	}
	bind.Check(err)
	for _, warning := range result.Surrogate.Warnings {
		c.Warn("%s", warning)
	}
	return refinedSurrogate(c, result, a), nil
}

// aboutFunction returns the inputs of the argument "f", and the names of its outputs.
func aboutFunction(c *bind.Call) models.About {
	d, known := models.WholeInputs(c, "f")
	return models.About{
		InputNames: known.InputNames, OutputNames: known.OutputNames, Bounds: d.Marginals, Copula: d.Copula,
		Declared: slices.Repeat([]bool{true}, len(d.Marginals)),
	}
}

// targets returns the argument "rmse". Outputs that a dict leaves out have no target.
func targets(c *bind.Call, names []string) []float64 {
	dict, isDict := c.Value("rmse").(*starlark.Dict)
	if !isDict {
		return c.Array("rmse").Floats()
	}
	if dict.Len() == 0 || names == nil {
		bind.Failf("rmse can be a dict only of the outputs' names; give a list with a number for each")
	}
	all := slices.Repeat([]float64{math.Inf(1)}, len(names))
	for _, entry := range dict.Items() {
		all[models.Position("each key of rmse", entry[0], names)] = bind.ToFloat("rmse", entry[1])
	}
	return all
}

func describeRound(r *refine.Result) string {
	const mostShown = 8
	last := r.Rounds[len(r.Rounds)-1]
	text := fmt.Sprintf("%d runs", last.Runs)
	if failed := last.Runs - len(r.Runs.Good()); failed > 0 {
		text += fmt.Sprintf(" (%d failed)", failed)
	}
	if len(last.RMSE) > mostShown {
		return fmt.Sprintf("%s: RMSE up to %.2g", text, slices.Max(last.RMSE))
	}
	text += ": RMSE"
	for _, rmse := range last.RMSE {
		text += fmt.Sprintf(" %.2g", rmse)
	}
	return text
}

func refinedSurrogate(c *bind.Call, r *refine.Result, a models.About) surrogate {
	if names := models.OutputNames(c.Value("f")); names != nil { // a simulator may know them only after a run
		a.OutputNames = names
	}
	if _, outputs := r.Surrogate.Dims(); len(a.OutputNames) != outputs {
		a.OutputNames = nil
	}
	a.Samples, a.Ranges = r.Surrogate.Region.Points, dist.Around(r.Runs.Samples().X)
	return surrogate{r.Surrogate, a, r}
}

// outputColumns returns a table with further columns, one for each output, of values by row.
func (s surrogate) outputColumns(t *table.Table, rows [][]float64) *table.Table {
	_, outputs := s.Dims()
	columns := slices.Clone(t.Columns)
	for k := range outputs {
		column := &table.Column{Name: fmt.Sprint("y", k+1), DType: array.Double}
		column.Numbers = slices.Repeat([]float64{math.NaN()}, len(rows))
		if s.OutputNames != nil {
			column.Name = s.OutputNames[k]
		} else if outputs == 1 {
			column.Name = "y"
		}
		column.Name = t.FreeName(column.Name)
		for i, row := range rows {
			if len(row) == outputs {
				column.Numbers[i] = row[k]
			}
		}
		columns = append(columns, column)
	}
	return bind.Must(table.New(columns...))
}

func (s surrogate) runs() any {
	points := bind.Must(bounds.Table(costly.Matrix(s.refined.Runs.Points), s.Bounds, s.InputNames))
	return s.outputColumns(points, s.refined.Runs.Values)
}

func (s surrogate) rounds() any {
	var counts []any
	var errors [][]float64
	for _, r := range s.refined.Rounds {
		counts, errors = append(counts, r.Runs), append(errors, r.RMSE)
	}
	return s.outputColumns(bind.Must(table.New(table.NewColumn("runs", counts))), errors)
}

func refinedAttrs() []bind.Attr {
	attr := func(name, doc string, get func(s surrogate) any) bind.Attr {
		return bind.NewAttr(name, "From refine, "+doc+" Otherwise, and in a file, None.", func(s surrogate) any {
			if s.refined == nil {
				return nil
			}
			return get(s)
		})
	}
	return []bind.Attr{
		attr("runs", "a table of all its runs, with NaN for those that failed.", surrogate.runs),
		attr("rounds", "a table of the number of runs and each output's RMSE, at each fit.", surrogate.rounds),
		attr("calls", "the number of points at which f was called.",
			func(s surrogate) any { return s.refined.Runs.Calls }),
		attr("converged", "whether the error was met and confirmed.",
			func(s surrogate) any { return s.refined.Converged }),
	}
}
