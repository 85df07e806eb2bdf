package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/profile"
	"ersatz/builtins/num/uq"
)

// Importances are the indices of Study.Sobol, and what that study found of the inputs.
type Importances struct {
	uq.Estimate
	Dependent   bool    // so that there are Shapley effects
	OfRuns      bool    // the inputs followed the runs' own distribution
	Unsupported float64 // the share of the distribution that the runs do not support
}

// importance is the section on which inputs matter.
type importance struct {
	Missing           string // why there are no charts
	Dependent, OfRuns bool
	Unsupported       string
	Charts            []barChart
}

type barChart struct {
	Title string
	Bars  []bar
	Note  string
}

// A bar has its lengths in percent.
type bar struct {
	Name, Value, Error      string
	Alone, Whole, Low, Span float64
}

// errorBar is its half-length in standard errors.
const errorBar = 2

// importance also returns the inputs, from the most important to the least.
func (s *Subject) importance(ctx context.Context, detailed []int) (section importance, ranking []int) {
	d := len(s.Domain)
	ranking = profile.Evenly(d, d)
	if d == 1 {
		return importance{Missing: "There is only one input."}, ranking
	}
	indices, err := s.Importances(ctx)
	if err != nil {
		return importance{Missing: fmt.Sprintf("The importances could not be computed: %v.", err)}, ranking
	}
	section = importance{Dependent: indices.Dependent, OfRuns: indices.OfRuns}
	if indices.Unsupported > 0 {
		section.Unsupported = percent(indices.Unsupported)
	}
	scores := make([]float64, d)
	add := func(title string, e uq.Estimate, row int) {
		values, errors := e.Values.RawRowView(row), e.Errors.RawRowView(row)
		chart := barChart{Title: title, Note: "The model is constant, so no input matters to it."}
		if !slices.ContainsFunc(values, math.IsNaN) {
			chart.Bars, chart.Note = s.bars(values, errors, indices.Dependent)
			floats.Add(scores, values[len(values)-d:])
		}
		section.Charts = append(section.Charts, chart)
	}
	if s.isCurve() && indices.Aggregate != nil {
		add("All outputs together", *indices.Aggregate, 0)
	}
	for _, k := range detailed {
		add(s.outputName(k), indices.Estimate, k)
	}
	return section, descending(scores)
}

// descending returns the positions of some values, from the greatest to the least.
func descending(values []float64) []int {
	order := profile.Evenly(len(values), len(values))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return order
}

// bars shows the last kind of index in a row of them: the total, or for dependent inputs the Shapley effect.
func (s *Subject) bars(values, errors []float64, dependent bool) (bars []bar, note string) {
	d := len(s.Domain)
	shown, shownErrors := values[len(values)-d:], errors[len(errors)-d:]
	length := func(share float64) float64 { return math.Round(1e4*max(0, min(share, 1))) / 100 }
	order := descending(shown)
	for _, j := range order[:min(d, mostBars)] {
		share, reach := shown[j], errorBar*shownErrors[j]
		b := bar{Name: s.inputName(j), Value: fmt.Sprintf("%.1f%%", length(share)), Whole: length(share)}
		b.Alone = min(length(values[j]), b.Whole)
		if dependent {
			b.Alone = b.Whole
		}
		b.Low, b.Span, b.Error = 0, 100, "± ?"
		if reach < 1 {
			b.Low, b.Error = length(share-reach), fmt.Sprintf("± %.1f", 100*reach)
			b.Span = length(min(share+reach, 1) - max(share-reach, 0))
		}
		bars = append(bars, b)
	}
	if d > mostBars {
		note = fmt.Sprintf("Not shown: %s, with at most %.1f%% each.", count(d-mostBars, "input"),
			length(shown[order[mostBars]]))
	}
	return bars, note
}
