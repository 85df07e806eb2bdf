// Package calibrate is the module that scripts know as "calibration".
package calibrate

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/calibrate"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/model"
)

// Module returns the module.
func Module() bind.Module {
	return bind.Module{
		Name:   "calibration",
		Global: true,
		Doc:    "The inputs of a function, inferred from measurements of its outputs.",
		Types:  []*bind.Type{posteriorType()},
		Defs: []bind.Def{{
			Sig: "calibrate(f, observed, noise=None, bounds=None, correlation=None, d=None, draws=4000, effort=1, " +
				"model_error=True, seed=0, warn=True)",
			Doc: `Returns the posterior of f's inputs, given measurements of its outputs, with bounds as the prior.

f is a model or a function of an (m, d) array; where it is nan, the inputs are ruled out. observed is a number, a value
for each output, a row for each repeated measurement, or a table under the outputs' names. nan or an empty cell is a
gap. A column of the table that has an input's name gives that input as a known condition of each measurement, and the
other inputs are calibrated. Your own function's inputs get their names from a dict of bounds.

noise is the standard deviation of a measurement: a number, one for each output as a list or a dict, or one for each
measurement. Without it the noise is inferred, which takes more measurements than unknowns. A fitted model's own error
is counted too, unless model_error is false. Its bounds are the default prior.

Chains run until they pass their checks, or for a time that effort scales; see .converged. At least so many draws are
returned. The .warnings are printed unless warn is false.

` + bounds.Doc + "\n" + bounds.CorrelationDoc + "\nIt has a row for each input that is calibrated.",
			Example: `p = calibrate(lambda X: 2 * X[:, 0], [2.9, 3.1], noise=0.1, bounds=[(0, 5)], draws=1000)
assert.true(p.converged)
assert.close(p.mean, [1.5], atol=0.01)`,
			Fn: run,
		}},
	}
}

// A subject is the function to calibrate, and what is known of its inputs and outputs.
type subject struct {
	models.About
	f       model.Func
	model   models.Data // nil for a function of the script's
	domain  dist.Joint
	outputs int
}

func subjectOf(c *bind.Call) *subject {
	models.CheckCheap(c, "f", "calibrate a surrogate of it, which refine makes")
	s := &subject{f: models.Func(c, "f"), domain: models.DomainFor(c, "f")}
	if m, isModel := bind.DataOf[models.Data](c.Value("f")); isModel {
		s.model, s.About = m, m.Facts()
		_, s.outputs = m.Dims()
	}
	if s.InputNames == nil {
		s.InputNames = bounds.Names(c)
	}
	if s.model == nil {
		centre := dist.Distribution{Marginals: s.domain}.AtScores(mat.NewDense(2, len(s.domain), nil))
		s.outputs = bind.Must(s.f.Eval(c.ReleaseLock(), centre)).RawMatrix().Cols
	}
	return s
}

func run(c *bind.Call) (any, error) {
	s := subjectOf(c)
	o := observedOf(c, s)
	p := &calibrate.Problem{F: s.f, Observed: o.values, Conditions: o.conditions, Noise: noiseOf(c, s, o)}
	result := &posterior{}
	for j, marginal := range s.domain {
		if slices.Contains(o.known, j) {
			continue
		}
		name, quoted := fmt.Sprint("x", j+1), fmt.Sprint("input ", j)
		if s.InputNames != nil {
			name, quoted = s.InputNames[j], fmt.Sprintf("%q", s.InputNames[j])
		}
		p.Free, p.Parameters = append(p.Free, j), append(p.Parameters, quoted)
		result.names, result.prior = append(result.names, name), append(result.prior, marginal)
	}
	if p.Free == nil {
		bind.Failf("observed has a column for every input, so none is left to calibrate")
	}
	for k := range s.outputs {
		p.Outputs = append(p.Outputs, s.OutputName(k))
	}
	p.Prior = dist.Distribution{Marginals: result.prior, Copula: bounds.NamedCopula(c, result.prior, result.names)}
	options := calibrate.Options{Draws: c.Int("draws"), Effort: c.Float("effort"), Seed: c.Seed()}
	warn, warnings := c.Bool("warn"), o.warnings
	if c.Bool("model_error") && s.model != nil {
		var err error
		p.Surrogate, err = surrogateOf(c, s)
		if err != nil && (s.Ranges != nil || s.Format1Digest != "") { // a model that was not fitted has no error
			warnings = append(warnings, "the model's own error is not counted, since "+err.Error())
		}
	}
	result.Result = bind.Must(calibrate.Run(c.ReleaseLock(), p, options))
	c.AcquireLock()
	result.Warnings = append(warnings, result.Warnings...)
	for _, warning := range result.Warnings {
		if warn {
			c.Warn("calibrate: %s", warning)
		}
	}
	return result, nil
}

// surrogateOf returns what a model knows of its error, or says why it knows nothing.
func surrogateOf(c *bind.Call, s *subject) (*calibrate.Surrogate, error) {
	predict, err := models.Uncertainty(s.model)
	if err != nil {
		return nil, err
	}
	surrogate := &calibrate.Surrogate{Predict: predict, Runs: s.Samples}
	if fitted, is := s.model.Core().(*fit.Surrogate); is {
		surrogate.Runs = fitted.Region.Points
	}
	if surrogate.Runs == nil {
		return nil, errors.New("it did not keep its runs")
	}
	// Intervals may be worked out at the first call, which should show its progress.
	_, err = predict(c.ReleaseLock(), model.Rows(surrogate.Runs, 0, 1))
	if errors.Is(err, model.ErrNoVariance) {
		return nil, err
	}
	bind.Check(err)
	for _, marginal := range s.domain {
		surrogate.Ordered = append(surrogate.Ordered, !dist.IsCategory(marginal))
	}
	return surrogate, nil
}
