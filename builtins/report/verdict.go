package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/profile"
)

// A verdict says how good a model is, and how that is known.
type verdict struct {
	Title, Subtitle string
	Grade           grade
	Lead            string
	Scores          []score
	Basis           []string
	Warnings        []string
}

// A score is the figures of one output, or of a whole curve.
type score struct {
	Name                   string
	Grade                  grade
	Error, Share, R2       string
	Spread, Noise          string // Noise is empty if none was found
	errorShare, noiseShare float64
	hasAllowance           bool
}

// A grade is a word for a share of the spread, and the class of its colour.
type grade struct{ Words, Tone string }

var (
	unchecked = grade{"Not checked", "plain"}
	unlearnt  = grade{"Nothing learnt", "poor"}
	constant  = grade{"Constant", "plain"}
)

func gradeOf(share float64) grade {
	switch {
	case share < 0.01:
		return grade{"Very close", "good"}
	case share < 0.1:
		return grade{"Close", "good"}
	case share < 0.3:
		return grade{"Approximate", "fair"}
	}
	return grade{"Rough", "poor"}
}

func scoreOf(name string, r fit.Report, spread float64) score {
	s := score{Name: name, Error: figure(r.RMSE, 2), Spread: figure(spread, 3), Share: "–", R2: "–", Grade: constant}
	if spread == 0 {
		return s
	}
	s.errorShare, s.noiseShare = r.RMSE/spread, r.Noise/spread
	const noticeable = 1.05
	s.hasAllowance = r.RMSE > noticeable*r.SupportedRMSE
	s.Grade, s.Share, s.R2 = gradeOf(s.errorShare), percent(s.errorShare), explained(r.R2)
	if !r.Learnt {
		s.Grade = unlearnt
	} else if r.Noise > 0 {
		s.Noise = figure(r.Noise, 2)
	}
	return s
}

// explained returns R², rounded down so that it claims no more than was found.
func explained(r2 float64) string {
	digits := 3
	if r2 > 0.999 {
		digits = 5
	}
	unit := math.Pow10(digits)
	return figure(min(math.Floor(r2*unit), unit-1)/unit, digits)
}

// detailed returns the outputs that get charts of their own: all of a few, and otherwise the worst.
func (s *Subject) detailed() []int {
	outputs := profile.Evenly(s.outputs(), s.outputs())
	if s.isCurve() {
		return nil
	}
	if m := s.surrogate(); m != nil && len(outputs) > mostDetailed {
		slices.SortStableFunc(outputs, func(a, b int) int { return cmp.Compare(m.Reports[a].R2, m.Reports[b].R2) })
	}
	return outputs[:min(len(outputs), mostDetailed)]
}

func (s *Subject) verdict(detailed []int) verdict {
	const namedOutputs = 3
	v := verdict{Title: list(namesOf(s.outputs(), s.outputName), namedOutputs), Grade: unchecked}
	if s.Outputs == nil {
		v.Title = "A model of " + count(s.outputs(), "output")
	} else if s.isCurve() {
		v.Title = s.outputName(0) + " to " + s.outputName(s.outputs()-1)
	}
	v.Subtitle = s.subtitle()
	m := s.surrogate()
	switch {
	case m == nil:
		v.Lead = "This model carries no estimate of its error, so this report cannot say how accurate it is."
		v.Basis = []string{"It was not made by fit, which tests a model on runs that are hidden from it."}
	case m.NeedsRefit() != nil:
		worst := slices.MaxFunc(m.Reports, func(a, b fit.Report) int {
			return cmp.Compare(a.ErrorEstimate, b.ErrorEstimate)
		})
		v.Grade.Words = "Partly checked"
		v.Lead = "Its estimated error is " + percent(worst.ErrorEstimate) + " of the size of the output."
		v.Basis = []string{"It was saved by Ersatz 0.1.0, which kept only that. Fit it again for a full report."}
	case s.isCurve():
		s.judgeCurve(&v, m)
	default:
		s.judgeOutputs(&v, m, detailed)
	}
	if m != nil {
		v.Warnings = m.Warnings
	}
	return v
}

func (s *Subject) subtitle() string {
	const namedInputs = 8
	text := "Predicted from " + list(namesOf(len(s.Domain), s.inputName), namedInputs)
	if s.Inputs == nil {
		text = "Predicted from " + count(len(s.Domain), "input")
	}
	if s.Region == nil {
		return text + "."
	}
	runs := count(s.Region.Points.RawMatrix().Rows, "run")
	if !s.Region.KeptAll() {
		runs = "at least " + runs
	}
	return text + ", and fitted to " + runs + "."
}

// sentence returns the verdict on a score alone.
func (c score) sentence(subject string) string {
	switch c.Grade {
	case constant:
		return fmt.Sprintf("Every run has the same value of %s, which the model returns.", subject)
	case unlearnt:
		return fmt.Sprintf("Do not rely on this model: it predicts %s no better than the average of the runs.", subject)
	}
	return fmt.Sprintf("Expect predictions of %s to be off by about %s. That is %s of the spread among the runs.",
		subject, c.Error, c.Share)
}

func (s *Subject) judgeOutputs(v *verdict, m *fit.Surrogate, detailed []int) {
	spreads := m.Spreads()
	for _, k := range detailed {
		v.Scores = append(v.Scores, scoreOf(s.outputName(k), m.Reports[k], spreads[k]))
	}
	worst := slices.MaxFunc(v.Scores, func(a, b score) int { return cmp.Compare(a.errorShare, b.errorShare) })
	v.Grade, v.Lead = worst.Grade, worst.sentence(worst.Name)
	switch {
	case len(v.Scores) == 1:
	case worst.Grade == unlearnt:
		v.Lead = fmt.Sprintf("Do not rely on %s: the average of the runs predicts it as well.", worst.Name)
	case worst.Grade != constant:
		v.Lead = fmt.Sprintf("Of the %s, %s is predicted least well. Expect it to be off by about %s, which is %s of "+
			"its spread among the runs.", count(s.outputs(), "output"), worst.Name, worst.Error, worst.Share)
	}
	if len(detailed) < s.outputs() {
		v.Basis = append(v.Basis, fmt.Sprintf("Figures and charts are for the %d worst outputs.", len(detailed)))
	}
	v.Basis = append(v.Basis, basisOf(v.Scores)...)
}

func (s *Subject) judgeCurve(v *verdict, m *fit.Surrogate) {
	figures, spreads := m.Figures(), m.Spreads()
	whole := scoreOf("All outputs", m.Whole(), linalg.Norm(spreads)/math.Sqrt(float64(len(spreads))))
	worst := 0
	for k, r := range figures {
		if r.RMSE > figures[worst].RMSE {
			worst = k
		}
	}
	v.Scores = []score{whole, scoreOf("Largest error: "+s.outputName(worst), figures[worst], spreads[worst])}
	v.Grade, v.Lead = whole.Grade, whole.sentence("the "+count(s.outputs(), "output"))
	reduction := fmt.Sprintf("The model fits %d of the outputs, and derives the others from those.", len(m.Reports))
	v.Basis = append(basisOf(v.Scores), reduction)
}

// basisOf says what the scores rest on.
func basisOf(scores []score) []string {
	const worthMention = 0.01 // of the spread
	basis := []string{
		"The error is an estimate, from predicting runs that were hidden from the model while it was fitted.",
		"It is an average (root mean square). One prediction can be off by several times as much, and by far more " +
			"away from the runs.",
		"It says nothing of how well the runs match reality.",
	}
	if slices.ContainsFunc(scores, func(s score) bool { return s.hasAllowance }) {
		basis[0] += " It includes a guess for what the runs cannot tell."
	}
	if slices.ContainsFunc(scores, func(s score) bool { return s.Noise != "" && s.noiseShare > worthMention }) {
		basis = append(basis, "A new run will also differ by its own noise.")
	}
	return basis
}

// HasNoise reports whether any score has noise.
func (v verdict) HasNoise() bool {
	return slices.ContainsFunc(v.Scores, func(s score) bool { return s.Noise != "" })
}
