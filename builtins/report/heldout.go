package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/profile"
)

// heldOut is the section on runs that were hidden from the model.
type heldOut struct {
	Missing string // why there are no charts
	Charts  []heldChart
	IsCurve bool
}

// A heldChart is actual values against predicted ones, or if it has Names, both along a curve.
type heldChart struct {
	Title     string   `json:"title"`
	Caption   string   `json:"-"`
	Named     []run    `json:"-"`
	More      int      `json:"-"` // outliers that are not named
	Actual    []number `json:"actual"`
	Predicted []number `json:"predicted"`
	Places    []string `json:"places,omitempty"`
	SetAside  int      `json:"setAside"` // so many of the first points are outliers
	Names     []string `json:"names,omitempty"`
}

// A run is one that a chart names.
type run struct {
	Place, Actual, Miss string
	SetAside            bool
}

// place returns where a row is in its file, or else its number from 0.
func place(m *fit.Surrogate, row int) string {
	if row >= 0 && row < len(m.Lines) {
		return fmt.Sprint("line ", m.Lines[row])
	}
	return fmt.Sprint("row ", row)
}

func (s *Subject) heldOut(detailed []int) heldOut {
	h, m := heldOut{IsCurve: s.isCurve()}, s.surrogate()
	if m == nil {
		h.Missing = "This model has no record of runs that were hidden from it. A model from fit has."
		return h
	}
	if m.Reduced != nil && m.Reduced.Held != nil {
		h.Charts = s.heldCurves(m)
	}
	for _, k := range detailed {
		if len(m.Reports[k].Rows) > 0 {
			h.Charts = append(h.Charts, s.heldPoints(m, k))
		}
	}
	if h.Charts == nil {
		h.Missing = "The hidden runs were not kept with this model. Fit it again, and write the report from that fit."
	}
	return h
}

// byMiss returns the rows of some predictions, from the worst to the best.
func byMiss(actual, predicted *mat.Dense) []int {
	misses := make([]float64, actual.RawMatrix().Rows)
	for i := range misses {
		misses[i] = floats.Distance(actual.RawRowView(i), predicted.RawRowView(i), 2)
	}
	order := profile.Evenly(len(misses), len(misses))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(misses[b], misses[a]) })
	return order
}

func (s *Subject) heldPoints(m *fit.Surrogate, k int) heldChart {
	const worstNamed, digits = 3, 5
	r := m.Reports[k]
	c := heldChart{Title: s.outputName(k), Caption: count(len(r.Rows), "hidden run")}
	add := func(row int, actual, predicted float64, named, setAside bool) {
		c.Places = append(c.Places, place(m, row))
		c.Actual, c.Predicted = append(c.Actual, number(actual)), append(c.Predicted, number(predicted))
		if named {
			miss := figure(math.Abs(predicted-actual), 2)
			c.Named = append(c.Named, run{place(m, row), figure(actual, digits), miss, setAside})
		}
	}
	for at := 0; m.SetAside != nil && at < len(m.SetAside.Rows) && c.SetAside < mostPoints; at++ {
		if row := m.SetAside.Rows[at]; slices.Contains(r.Outliers, row) {
			add(row, m.SetAside.Actual.At(at, k), m.SetAside.Predicted.At(at, k), c.SetAside < mostNamedPoints, true)
			c.SetAside++
		}
	}
	c.More = len(r.Outliers) - len(c.Named)

	// Of too many runs, a chart has the worst few and an even share of the rest.
	order := byMiss(model.Column(r.Actual), model.Column(r.Predicted))
	worst, rest := order[:min(worstNamed, len(order))], order[min(worstNamed, len(order)):]
	shown := slices.Concat(worst, model.Pick(rest, profile.Evenly(len(rest), mostPoints-worstNamed)))
	if len(shown) < len(order) {
		c.Caption = fmt.Sprint(withCommas(fmt.Sprint(len(shown))), " of ", c.Caption)
	}
	for rank, at := range shown {
		add(r.Rows[at], r.Actual[at], r.Predicted[at], rank < worstNamed, false)
	}
	return c
}

func (s *Subject) heldCurves(m *fit.Surrogate) (charts []heldChart) {
	const mostOutliers = 6 // the warnings name more
	shown := profile.Evenly(s.outputs(), mostOutputs)
	names := namesOf(len(shown), func(i int) string { return s.outputName(shown[i]) })
	chart := func(title string, h *fit.HeldOut, at int) heldChart {
		return heldChart{
			Title: title, Caption: place(m, h.Rows[at]), Names: names,
			Actual:    numbers(model.Pick(h.Actual.RawRowView(at), shown)),
			Predicted: numbers(model.Pick(h.Predicted.RawRowView(at), shown)),
		}
	}
	held := m.Reduced.Held
	order := byMiss(held.Actual, held.Predicted)
	charts = []heldChart{
		chart(fmt.Sprint("Best of ", len(order)), held, order[len(order)-1]),
		chart("Median", held, order[len(order)/2]),
		chart("Worst", held, order[0]),
	}
	for at := 0; m.SetAside != nil && at < min(len(m.SetAside.Rows), mostOutliers); at++ {
		outlier := chart("Set aside as an outlier", m.SetAside, at)
		outlier.SetAside = 1
		charts = append(charts, outlier)
	}
	return charts
}

// HasOutliers reports whether any chart shows one.
func (h heldOut) HasOutliers() bool {
	return slices.ContainsFunc(h.Charts, func(c heldChart) bool { return c.SetAside > 0 })
}
