package builtins

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/table"
)

type surrogate struct {
	*fit.Surrogate
	about
}

func (s surrogate) core() model.Model { return s.Surrogate }

func (s surrogate) String() string {
	if s.Reports == nil {
		return "surrogate(a posterior mean)"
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
	return "surrogate(" + strings.Join(lines, "; ") + ")"
}

// byOutput returns a table with the rows that each output's report gives, and its name if there are several.
func (s surrogate) byOutput(rows func(r fit.Report) [][]table.Field) any {
	var all [][]table.Field
	for k, r := range s.Reports {
		for _, row := range rows(r) {
			if len(s.Reports) > 1 {
				row = slices.Insert(row, 0, table.Field{Name: "output", Cell: s.outputName(k)})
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
			rows = append(rows, []table.Field{{Name: "model", Cell: e.Model}, {Name: "held-out error", Cell: e.Error}, {Name: "weight", Cell: e.Weight}})
		}
		return rows
	})
}

// figures returns a figure of each output's report, and None if there are no reports.
func (s surrogate) figures(get func(fit.Report) float64, several func([]float64) any) any {
	var values []float64
	for _, r := range s.Reports {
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

func surrogateType() *Type {
	estimate := func(r fit.Report) float64 { return r.ErrorEstimate }
	each, worst := func(x []float64) any { return x }, func(x []float64) any { return slices.Max(x) }
	return modelType("surrogate", "What fit and dnn.fit return: a weighted sum of models, each in coordinates of its own.", surrogate.String, []Attr{
		attr("error_estimate", "The relative L2 error against the function itself, without noise; the worst of several outputs.",
			func(s surrogate) any { return s.figures(estimate, worst) }),
		attr("error_estimates", "The same for each output, as an array.", func(s surrogate) any {
			if all := s.figures(estimate, each); all != nil {
				return toArray("", ToValue(all)).Ravel()
			}
			return nil
		}),
		attr("held_out_error", "The relative error at samples that were held out, with their noise; one for each output.",
			func(s surrogate) any { return s.figures(func(r fit.Report) float64 { return r.HeldOutError }, each) }),
		attr("noise", "The standard deviation of what looks like noise, or 0; one for each output.",
			func(s surrogate) any { return s.figures(func(r fit.Report) float64 { return r.Noise }, each) }),
		attr("learnt", "Whether every output is predicted better than by its mean.", func(s surrogate) any {
			return !slices.ContainsFunc(s.Reports, func(r fit.Report) bool { return !r.Learnt })
		}),
		attr("leaderboard", "A table of the best models that were tried, and their weights in the blend.", surrogate.leaderboard),
		attr("held_out", "A table of the held-out rows: row, actual and predicted. It is not saved.", func(s surrogate) any {
			return s.byOutput(func(r fit.Report) (rows [][]table.Field) {
				for i, row := range r.Rows {
					rows = append(rows, []table.Field{{Name: "row", Cell: row}, {Name: "actual", Cell: r.Actual[i]}, {Name: "predicted", Cell: r.Predicted[i]}})
				}
				return rows
			})
		}),
	})
}

const (
	samplesDoc = `X is an array or a table, and y a vector, a matrix with a column per output, or the names of columns of X.
Without bounds, the inputs are taken as uniform on a box with round ends just around the samples.`
	exampleSamples = "X = sample.uniform(60, 2, seed=1)\ny = X[:, 0] + 2 * X[:, 1]**2\n"
)

func init() {
	register(Module{Name: "fitting", Global: true, Doc: "The most accurate model that can be had from some samples.", Types: []*Type{surrogateType()}, Defs: []Def{
		{Sig: `fit(X, y, effort=1, bounds=None, families=None, seed=0, quiet=False)`,
			Doc: `Tries polynomials, Gaussian processes and networks, and returns the best blend, with an error estimate.

families may name some of "poly", "gp" and "dnn". It prints a leaderboard unless quiet, or in a sweep. effort
scales the work that networks get. Work is counted in multiplications and not in seconds, so results repeat; at 1,
each output takes up to half a minute on 2 cores.

` + samplesDoc + "\n\n" + boundsDoc,
			Example: exampleSamples + "model = fit(X, y)\nassert.close(model([0.5, 0.5]), 1)\nassert.lt(model.error_estimate, 1e-12)",
			Fn: func(c *Call) (any, error) {
				quiet := c.Bool("quiet") || c.inputs != nil
				families := fit.Fittable(c.families)
				if c.Has("families") {
					families = listOf("families", c.Value("families"), c.toFamily)
				}
				s := c.fit(families)
				if !quiet {
					c.Println(ToValue(s.leaderboard()).String())
				}
				return s, nil
			}},
	}})
}

func (c *Call) toFamily(name string, v starlark.Value) model.Family {
	families := fit.Fittable(c.families)
	names := make([]string, len(families))
	for i, f := range families {
		names[i] = f.Name
	}
	return families[slices.Index(names, choose(name, toString(name, v), names...))]
}

func (c *Call) fit(families model.Families) surrogate {
	X, Y, a := c.boundedSamples()
	o := fit.Options{Domain: a.domain, Families: families, Effort: c.Float("effort"), Seed: c.seed()}
	s := surrogate{must(fit.Fit(c.Context(), X, Y, o)), a}
	c.acquire()
	for k, r := range s.Reports {
		if !r.Learnt {
			c.warn("nothing was learnt of %s: no model predicts held-out samples better than their mean, which is what this one returns", s.outputName(k))
		}
	}
	return s
}

var nextDef = Def{Sig: "next(model, count, X=None, bounds=None, seed=None)", Doc: `Where to run the simulator next: the points at which samples should help a model most.

They lie far from the samples so far, and from each other, where the model is in most doubt. X is those samples'
points. A model knows them until it is saved, unless there are very many.`,
	Example: "X = sample.uniform(30, 2, seed=1)\nmodel = kernel.gp(X, funcs.rational(X))\nassert.eq(sample.next(model, 5).shape, (5, 2))",
	Fn: func(c *Call) (any, error) {
		m := toData[modelData]("model", "a fitted model", c.Value("model"))
		X := m.facts().samples
		if c.Has("X") {
			X = toMatrix("X", m.facts().byName(c.Value("X")))
		} else if X == nil {
			failf("this model does not know the points that it was fitted to; give them as X")
		}
		dom, count, rng := c.boundsOr(m), c.Int("count"), c.source("next")
		return array.OfDense(must(fit.Next(c.Context(), m.core(), X, dom, count, rng))), nil
	}}
