package optimize

import (
	"math"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/optimize"
)

// A question is a problem, and what a script calls its parts.
type question struct {
	optimize.Problem
	about   models.About
	limits  []optimize.Limit   // as they were given
	predict optimize.Predictor // nil unless f is a model with a distribution
	earlier *model.Samples

	avoidsFailures bool // the last constraint is the frontier of a model's failed runs
}

func newQuestion(c *bind.Call) *question {
	dom, about := models.Inputs(c, "f")
	q := &question{about: about, Problem: optimize.Problem{
		F: models.Func(c, "f"), Output: optimize.OnlyOutput, Maximize: c.Bool("maximize"),
		Domain: dom, Choices: map[int][]float64{}, Seed: c.Seed(),
	}}
	q.earlier, q.about.OutputNames = about.EarlierRuns(c)
	if c.Has("output") {
		q.Output = models.Position("output", c.Value("output"), q.about.OutputNames)
	}
	q.readCategories()
	for j, x := range about.Fixed(c) {
		q.Choices[j] = []float64{x}
	}
	q.readLimits(c)
	q.readConstraints(c)
	if m, isModel := bind.DataOf[models.Data](c.Value("f")); isModel {
		q.readModel(c, m)
	}
	if c.Has("confidence") {
		q.readConfidence(c)
	}
	return q
}

// readCategories makes choices of those that have only some of the function's own names.
func (q *question) readCategories() {
	for j, own := range q.about.Bounds {
		for _, name := range q.Domain[j].Spec().Labels {
			if dist.IsCategory(own) && !dist.Equal(own, q.Domain[j]) {
				q.Choices[j] = append(q.Choices[j], float64(slices.Index(own.Spec().Labels, name)))
			}
		}
		if q.Choices[j] != nil {
			q.Domain[j] = own
		}
	}
}

func (q *question) readLimits(c *bind.Call) {
	for _, entry := range c.Entries("limits") {
		l := optimize.Limit{Low: math.Inf(-1), High: math.Inf(1)}
		l.Output = models.Position("each key of limits", entry[0], q.about.OutputNames)
		ends, isPair := entry[1].(starlark.Indexable)
		if !isPair || ends.Len() != 2 {
			bind.WrongType("the limit of "+entry[0].String(), "(low, high), with None for an open end", entry[1])
		}
		for k, end := range []*float64{&l.Low, &l.High} {
			if ends.Index(k) != starlark.None {
				*end = bind.ToFloat("the end of a limit", ends.Index(k))
			}
		}
		if !(l.Low <= l.High) || math.IsInf(l.Low, 1) || math.IsInf(l.High, -1) {
			bind.Failf("no value of %s lies from %g to %g", entry[0], l.Low, l.High)
		}
		q.limits = append(q.limits, l)
	}
	q.Limits = q.limits
}

func (q *question) readConstraints(c *bind.Call) {
	for _, name := range []string{"constraints", "cheap"} {
		if !c.Has(name) {
			continue
		}
		asItIs := func(_ string, v starlark.Value) starlark.Value { return v }
		for _, v := range bind.ListOf(name, c.Value(name), asItIs) {
			g := models.ToFunc(c, "each constraint", v)
			m, isModel := bind.DataOf[models.Data](v)
			if isModel {
				q.checkSuits(m.Facts())
			}
			if name == "cheap" || isModel && c.Has("budget") {
				q.Cheap = append(q.Cheap, g)
			} else {
				q.Constraints = append(q.Constraints, g)
			}
		}
	}
}

// checkSuits refuses a model that would read the problem's points otherwise than they are meant.
func (q *question) checkSuits(other models.About) {
	own := q.about.InputNames
	if own != nil && other.InputNames != nil && !slices.Equal(own, other.InputNames) {
		bind.Failf("a constraint takes the inputs %q, but f takes %q", other.InputNames, own)
	}
	other.CheckPositions(q.Domain)
}

func (q *question) readModel(c *bind.Call, m models.Data) {
	q.predict = models.Predictor(m)
	declared := make([]bool, len(q.Domain))
	if c.Has("bounds") {
		declared = bounds.Declared(c, len(q.Domain), q.about.InputNames)
	}
	r := bind.Must(models.RegionOf(c.ReleaseLock(), m, q.Domain))
	c.AcquireLock()
	if r != nil {
		q.KeepTo(r, declared)
	}
	if s, isFitted := m.Core().(*fit.Surrogate); isFitted && s.Failed != nil {
		q.Avoid(s.Frontier())
		q.avoidsFailures = true
	}
}

func (q *question) readConfidence(c *bind.Call) {
	confidence := c.Float("confidence")
	switch {
	case !(confidence > 0.5 && confidence < 1):
		bind.Failf("confidence must be above 0.5 and below 1, got %g", confidence)
	case q.predict == nil || q.limits == nil:
		bind.Failf("confidence is for the limits of a model that has intervals")
	}
	bind.Check(q.Tighten(q.predict, confidence))
}
