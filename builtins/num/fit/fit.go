// Package fit finds the most accurate model of some samples among any families, and says how far it can be trusted.
//
// Every candidate gives a predictive distribution. Rows that are held out show how well that is scaled, and it is then
// judged over the whole region where the model will be used. The choice of models, their weights, the error estimate
// and the intervals all come from there.
package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/work"
)

// Limits of Fit.
const (
	MaxInputs = 1000
	MinPoints = folds // the fewest different ones from which a model can be chosen and judged
)

// Options say what Fit may try, and what its sentences call things.
type Options struct {
	Domain   dist.Joint   // nil guesses a box from the samples
	Declared []bool       // which of its marginals were given, and not guessed; nil for none
	Copula   *dist.Copula // of the points at which the model will be used; may be nil
	Families model.Families
	// Only, unless nil, names the families that may be in the blend. The others still help to choose coordinates.
	Only   []string
	Effort float64 // scales the work of iterative estimators; 1 is about 10^12 multiplications
	Seed   uint64

	Gradients *mat.Dense     // at the samples, laid out as a model's; may be nil
	Cheap     *model.Samples // runs of a cheaper simulator with the same inputs and outputs; may be nil

	// Viable, unless nil, narrows the region over which models are judged to where runs succeed.
	Viable *costly.Viability

	Inputs, Outputs []string           // names; either may be nil
	RowName         func(i int) string // may be nil

	observe func(e *evidence, finalists []*candidate) // in tests
}

// Fit returns a surrogate for each column of Y, joined into one. Its bits depend on the samples and the options alone.
func Fit(ctx context.Context, X, Y *mat.Dense, o Options) (*Surrogate, error) {
	if err := o.check(X, Y); err != nil {
		return nil, err
	}
	if o.Domain == nil {
		o.Domain = dist.Guess(X)
	}
	if err := cmp.Or(o.Domain.Check(), o.Domain.CheckInside(X)); err != nil {
		return nil, err
	}
	quiet := work.With(ctx, &work.Board{})
	r, err := region.Survey(quiet, X, o.Domain, o.Declared)
	if err != nil {
		return nil, err
	}
	r.Copula = o.Copula
	probes, err := o.drawProbes(quiet, r)
	if err != nil {
		return nil, err
	}
	s := &Surrogate{Domain: o.Domain, Region: r, Warnings: r.Warnings(o.inputName)}
	j := &job{Options: o, X: X, Y: Y, region: r, probes: probes, quiet: quiet}
	reduced := false
	if Y.RawMatrix().Cols > mostSeparate {
		reduced, err = j.fitReduced(ctx, s)
	}
	if err == nil && !reduced {
		err = j.fitSeparately(ctx, s)
	}
	if err != nil {
		return s, err
	}
	return s, s.noteOutliers(ctx, X, Y)
}

// A job is what the fits of all the outputs share.
type job struct {
	Options
	X, Y   *mat.Dense
	region *region.Region
	probes *mat.Dense
	quiet  context.Context // for the many small tasks, which stay out of sight
}

func (j *job) newProblem(task *work.Task) *problem {
	return &problem{Options: j.Options, region: j.region, probes: j.probes, task: task}
}

// fitSeparately gives each output a search of its own.
func (j *job) fitSeparately(ctx context.Context, s *Surrogate) error {
	var stack model.Stack
	samples := model.Samples{X: j.X, Y: j.Y, G: j.Gradients}
	outputs := j.Y.RawMatrix().Cols
	for k := range outputs {
		p := j.newProblem(work.Start(ctx, fmt.Sprintf("fitting output %d of %d", k+1, outputs), 1000))
		one := samples.Output(k)
		p.gradients = one.G
		if j.Cheap != nil {
			p.cheap = new(j.Cheap.Output(k))
		}
		fitted, err := p.fitOutput(j.quiet, j.X, one.Y.RawMatrix().Data)
		p.task.End()
		if err != nil {
			return err
		}
		stack = append(stack, fitted.blend)
		s.Reports = append(s.Reports, fitted.report)
		s.Warnings = append(s.Warnings, j.warnings(k, fitted.report)...)
	}
	s.Model = stack
	return nil
}

// CheckSettings returns an error if the options suit no samples of d inputs.
func (o *Options) CheckSettings(d int) error {
	switch {
	case !(o.Effort >= 0.01 && o.Effort <= 1000):
		return fmt.Errorf("effort must be from 0.01 to 1000, got %g", o.Effort)
	case len(o.wanted()) == 0:
		return errors.New("give at least one family")
	case o.Copula != nil && o.Copula.Inputs() != d:
		return fmt.Errorf("the correlation is of %d inputs, but there are %d", o.Copula.Inputs(), d)
	case d > MaxInputs:
		return fmt.Errorf("there are %d inputs, and the limit is %d; X should have a row per point", d, MaxInputs)
	}
	return nil
}

func (o *Options) check(X, Y *mat.Dense) error {
	m, d := X.Dims()
	if err := o.CheckSettings(d); err != nil {
		return err
	}
	const copies = 6
	err := cmp.Or(linalg.CheckSamples(X, Y), limit.Check(8*copies*float64(m)*float64(d+8), "fitting %d rows", m))
	if err != nil {
		return err
	}
	if points := len(region.Repeats(X)); points < MinPoints {
		return fmt.Errorf("there are %d different points, and choosing a model takes at least %d", points, MinPoints)
	}
	return nil
}

// wanted returns the families that may be in the blend.
func (o *Options) wanted() model.Families {
	return slices.DeleteFunc(slices.Clone(o.Families), func(f model.Family) bool {
		return !f.Fittable() || !o.wants(f.Name)
	})
}

func (o *Options) wants(family string) bool { return o.Only == nil || slices.Contains(o.Only, family) }
