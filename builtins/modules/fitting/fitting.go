// Package fitting is the module that scripts know as "fitting".
package fitting

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/celltrace"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/refine"
	"ersatz/builtins/table"
)

type surrogate struct {
	*fit.Surrogate
	models.About
	refined *refine.Result // nil unless refine made it
}

func (s surrogate) Core() model.Model { return s.Surrogate }

func (s surrogate) String() string {
	const mostShown = 8
	if s.Reports == nil {
		return "surrogate(a posterior mean)"
	}
	if s.Reduced != nil {
		_, outputs := s.Dims()
		whole := s.Whole()
		return fmt.Sprintf("surrogate(%d outputs from %d of them, RMSE about %.2g, R² %.6g)",
			outputs, len(s.Reports), whole.RMSE, whole.R2)
	}
	if len(s.Reports) > mostShown {
		return fmt.Sprintf("surrogate(%d outputs, each fitted alone)", len(s.Reports))
	}
	var lines []string
	for _, r := range s.Reports {
		used := slices.DeleteFunc(slices.Clone(r.Leaderboard), func(e fit.Entry) bool { return e.Weight == 0 })
		switch name := fmt.Sprintf("a blend of %d models", len(used)); {
		case !r.Learnt:
			lines = append(lines, "the mean: nothing was learnt")
		case len(used) == 1:
			name = used[0].Model
			fallthrough
		default:
			lines = append(lines, fmt.Sprintf("%s, error about %.1e", name, r.ErrorEstimate))
		}
	}
	if len(lines) == 1 {
		return "surrogate(" + lines[0] + ")"
	}
	for k, line := range lines {
		lines[k] = fmt.Sprintf("\n  %s: %s", table.Printable(s.OutputName(k)), line)
	}
	return "surrogate(" + strings.Join(lines, ";") + ")"
}

// byOutput returns a table with the rows that each output's report gives, and its name if there are several.
func (s surrogate) byOutput(rows func(r fit.Report) [][]table.Field) any {
	var all [][]table.Field
	for k, r := range s.Reports {
		if s.Reduced != nil {
			k = s.Reduced.Fitted[k]
		}
		for _, row := range rows(r) {
			if len(s.Reports) > 1 || s.Reduced != nil {
				row = slices.Insert(row, 0, table.Field{Name: "output", Cell: s.OutputName(k)})
			}
			all = append(all, row)
		}
	}
	if all == nil {
		return nil
	}
	return table.FromRows(all)
}

func (s surrogate) leaderboard() any {
	return s.byOutput(func(r fit.Report) (rows [][]table.Field) {
		for _, e := range r.Leaderboard {
			rows = append(rows,
				[]table.Field{
					{Name: "model", Cell: e.Model},
					{Name: "held-out error", Cell: e.Error},
					{Name: "weight", Cell: e.Weight},
				})
		}
		return rows
	})
}

// figures returns a figure of each output's report, and None if there are no reports.
func (s surrogate) figures(get func(fit.Report) float64, several func([]float64) any) any {
	var values []float64
	for _, r := range s.Figures() {
		values = append(values, get(r))
	}
	switch len(values) {
	case 0:
		return nil
	case 1:
		return values[0]
	}
	return several(values)
}

// heldOut returns the table of the held-out rows.
func (s surrogate) heldOut() any {
	if s.Reduced != nil {
		return s.heldOutOfMany()
	}
	return s.byOutput(func(r fit.Report) (rows [][]table.Field) {
		for i, row := range r.Rows {
			rows = append(rows, []table.Field{
				{Name: "row", Cell: row},
				{Name: "actual", Cell: r.Actual[i]},
				{Name: "predicted", Cell: r.Predicted[i]},
			})
		}
		return rows
	})
}

func each(x []float64) any { return x }

// figureAttr declares a figure that each output has. With sinceFormat2 it is None for a model of an earlier format.
func figureAttr(name, doc string, sinceFormat2 bool, get func(fit.Report) float64) bind.Attr {
	return bind.NewAttr(name, doc+" With several outputs there is one for each.", func(s surrogate) any {
		if sinceFormat2 && s.Region == nil {
			return nil
		}
		return s.figures(get, each)
	})
}

func surrogateAttrs() []bind.Attr {
	estimate := func(r fit.Report) float64 { return r.ErrorEstimate }
	worst := func(x []float64) any { return slices.Max(x) }
	return []bind.Attr{
		figureAttr("rmse", "The estimated error against the function itself, without noise, in the output's units.",
			true, func(r fit.Report) float64 { return r.RMSE }),
		figureAttr("r2", "The share of the output's variance that it should explain in new runs.",
			true, func(r fit.Report) float64 { return r.R2 }),
		figureAttr("noise", "The standard deviation of what looks like noise, or 0.",
			false, func(r fit.Report) float64 { return r.Noise }),
		bind.NewAttr("outliers", "The rows that were set aside, ascending from 0.",
			func(s surrogate) any { return s.Outliers() }),
		bind.NewAttr("warnings", "Sentences on what was set aside, and on what the runs cannot tell.",
			func(s surrogate) any { return append([]string{}, s.Warnings...) }),
		bind.NewAttr("error_estimate",
			"The relative L2 error against the function itself, without noise; the worst of several outputs.",
			func(s surrogate) any { return s.figures(estimate, worst) }),
		bind.NewAttr("error_estimates", "The same for each output, as an array.", func(s surrogate) any {
			if all := s.figures(estimate, each); all != nil {
				return bind.ToArray("", bind.ToValue(all)).Ravel()
			}
			return nil
		}),
		figureAttr("held_out_error", "The relative error at samples that were held out, with their noise.",
			false, func(r fit.Report) float64 { return r.HeldOutError }),
		bind.NewAttr("learnt", "Whether every output is predicted better than by its mean.", func(s surrogate) any {
			return !slices.ContainsFunc(s.Figures(), func(r fit.Report) bool { return !r.Learnt })
		}),
		bind.NewAttr("leaderboard", "A table of the best models that were tried, and their weights in the blend.",
			surrogate.leaderboard),
		bind.NewAttr("held_out", "A table of the held-out rows: row, actual and predicted.",
			surrogate.heldOut),
		bind.NewAttr("rank", "How many outputs were fitted, of which the others are combinations; None if all were.",
			surrogate.rank),
		bind.NewAttr("held_out_curves", "With a rank, a table of the best, the median and the worst held-out run: "+
			"run, row, output (from 0), actual, predicted, and the band from low to high that holds 95% of such runs.",
			surrogate.heldOutCurves),
	}
}

func surrogateType() *bind.Type {
	const doc = "What fit, dnn.fit and refine return: a weighted sum of models, each in coordinates of its own."
	t := models.NewType("surrogate", doc, surrogate.String, append(surrogateAttrs(), refinedAttrs()...))
	t.Content = surrogateContent
	return models.Opens(t, func(core *fit.Surrogate, a models.About) surrogate {
		if core.Region != nil {
			a.Samples = core.Region.Points
		}
		return surrogate{Surrogate: core, About: a}
	})
}

// Module returns the module.
func Module() bind.Module {
	return bind.Module{
		Name:   "fitting",
		Global: true,
		Doc:    "The most accurate model that can be had from some samples.",
		Types:  []*bind.Type{surrogateType(), models.PredictionType()},
		Defs: []bind.Def{
			{
				Sig: "fit(X, y, effort=1, bounds=None, families=None, seed=0, quiet=False, warn=True, " +
					"gradients=None, cheap=None, correlation=None)",
				Doc: `Returns the best blend of polynomials, Gaussian processes and networks, with its error.

Bad rows are set aside, and a column of text is a category. families may name some of "poly", "gp" and "dnn".
It prints a leaderboard unless quiet or in a sweep, and the model's .warnings unless warn is false. effort scales
the work that networks get. Work is counted in multiplications and not in seconds, so results repeat; at 1, each
output takes up to half a minute on 2 cores. More than 8 related outputs, such as the points of a curve or a field, are
fitted through a few of them, in about the time of ten.

cheap is a pair of the points and the values of runs of a cheaper simulator.
` + models.GradientsDoc + "\n\n" + models.SamplesDoc + "\n\n" + bounds.Doc + "\n\n" + bounds.CorrelationDoc,
				Example: models.ExampleSamples +
					"model = fit(X, y)\nassert.close(model([0.5, 0.5]), 1)\nassert.lt(model.error_estimate, 1e-12)",
				Fn: func(c *bind.Call) (any, error) {
					quiet := c.Bool("quiet") || celltrace.Of(c) != nil
					var only []string
					if c.Has("families") {
						only = familyNames(c)
					}
					s := Fit(c, only)
					if !quiet && s.Reduced != nil {
						c.Session().Println(s.String())
					} else if !quiet {
						c.Session().Println(c.Session().ToValue(s.leaderboard()).String())
					}
					return s, nil
				},
			},
			refineDef,
		},
	}
}

// familyNames returns the argument "families".
func familyNames(c *bind.Call) []string {
	var known []string
	for _, f := range models.Families(c.Session()) {
		if f.Fittable() {
			known = append(known, f.Name)
		}
	}
	return bind.ListOf("families", c.Value("families"), func(name string, v starlark.Value) string {
		return bind.Choose(name, bind.ToString(name, v), known...)
	})
}

// Fit fits the arguments "X" and "y", with "bounds", "effort" and "seed". only, unless nil, names the families.
func Fit(c *bind.Call, only []string) surrogate {
	X, Y, a := models.BoundedSamples(c)
	o := fit.Options{
		Domain: a.Bounds, Declared: a.Declared, Copula: a.Copula,
		Families: models.Families(c.Session()), Only: only,
		Effort: c.Float("effort"), Seed: c.Seed(), Inputs: a.InputNames, Outputs: a.OutputNames,
	}
	if c.Takes("gradients") {
		o.Gradients, o.Cheap = models.Gradients(c, X, Y), cheapRuns(c, a, X, Y)
	}
	var lines []int32
	if t, ok := bind.DataOf[*table.Table](c.Value("X")); ok && t.Lines != nil {
		lines = slices.Clone(t.Lines)
		o.RowName = func(i int) string { return fmt.Sprint("line ", lines[i]) }
	}
	s := surrogate{Surrogate: bind.Must(fit.Fit(c.ReleaseLock(), X, Y, o)), About: a}
	c.AcquireLock()
	s.Lines = lines
	s.Samples = s.Region.Points // as it will have once it is saved and opened
	if !c.Takes("warn") || c.Bool("warn") {
		for _, warning := range s.Warnings {
			c.Warn("%s", warning)
		}
	}
	return s
}

// surrogateContent leaves out the attributes, since a surrogate's file holds all that matters of them.
func surrogateContent(data any, q bind.Inquiry) starlark.Value {
	s := data.(surrogate)
	if q.Format1 && s.Format1Digest != "" {
		return starlark.String(s.Format1Digest)
	}
	return models.Digest(s)
}
