package fit

import (
	"fmt"
	"slices"
	"strings"

	"ersatz/builtins/num/model"
)

// A Report says how one output was fitted. Surrogates of model format 1 lack RMSE, R2 and Outliers.
type Report struct {
	// RMSE is the estimated error against the function itself over the region, in the output's units. SupportedRMSE
	// leaves out the allowance for what the runs cannot tell.
	RMSE          float64 `json:"rmse"`
	SupportedRMSE float64 `json:"supported_rmse"`
	R2            float64 `json:"r2"`    // the share of the samples' variance that the model should explain in new runs
	Noise         float64 `json:"noise"` // its standard deviation, in the output's units; 0 if none was found
	// ErrorEstimate is RMSE over the root mean square of the samples. HeldOutError is the like at samples that were
	// held out, with their noise.
	ErrorEstimate float64 `json:"error_estimate"`
	HeldOutError  float64 `json:"held_out_error"`
	Learnt        bool    `json:"learnt"`             // the model does better than the mean
	Outliers      []int   `json:"outliers,omitempty"` // the rows that were set aside, ascending
	Leaderboard   []Entry `json:"leaderboard"`

	// The held-out rows, their values, and what was predicted before they were seen. They are saved as notes.
	Rows              []int     `json:"-"`
	Actual, Predicted []float64 `json:"-"`

	errorAtLevels float64 // of held-out combinations of levels, if the runs lack some
	doubts        doubts
}

// An Entry is a line of a leaderboard.
type Entry struct {
	Model  string  `json:"model"`
	Error  float64 `json:"error"`
	Weight float64 `json:"weight"`
}

func (o *Options) inputName(j int) string {
	if o.Inputs != nil {
		return fmt.Sprintf("%q", o.Inputs[j])
	}
	return fmt.Sprint("input ", j)
}

func (o *Options) inputNames(inputs []int) string { return listOf(inputs, o.inputName) }

// OutputName returns what sentences call output k.
func (o *Options) OutputName(k int) string {
	if o.Outputs != nil {
		return fmt.Sprintf("%q", o.Outputs[k])
	}
	return fmt.Sprint("output ", k)
}

func (o *Options) rowNames(rows []int) string {
	if o.RowName != nil {
		return listOf(rows, o.RowName)
	}
	return listOf(rows, func(i int) string { return fmt.Sprint("row ", i) })
}

// listOf names the first few of some rows or inputs.
func listOf(items []int, name func(i int) string) string {
	const shown = 10
	var names []string
	for _, i := range items[:min(len(items), shown)] {
		names = append(names, name(i))
	}
	if len(items) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(items)-shown))
	}
	return strings.Join(names, ", ")
}

// warnings returns the sentences that the report of output k calls for.
func (o *Options) warnings(k int, r Report) (warnings []string) {
	name := o.OutputName(k)
	if r.Outliers != nil {
		warnings = append(warnings, fmt.Sprintf("Set aside, since %s is far from what the other runs predict: %s. "+
			"If that is real, add runs nearby.", name, o.rowNames(r.Outliers)))
	}
	if r.doubts.contradicted != nil {
		inputs := o.inputNames(r.doubts.contradicted)
		warnings = append(warnings, fmt.Sprintf("The gradients of %s were not used: its values contradict them in %s. "+
			"Check their signs, their units and the order of their columns.", name, inputs))
	}
	if r.doubts.harmful {
		warnings = append(warnings, fmt.Sprintf("The gradients of %s were not used: with them, held-out runs are "+
			"predicted worse. They may be wrong, or less accurate than the values.", name))
	}
	if !r.Learnt {
		warnings = append(warnings, fmt.Sprintf("Nothing was learnt of %s: no model predicts held-out runs better "+
			"than their mean, which is what this one returns.", name))
	}
	switch {
	case r.ErrorEstimate < exact: // it is all rounding
	case r.errorAtLevels > 0 && r.SupportedRMSE > 3*r.errorAtLevels:
		warnings = append(warnings, fmt.Sprintf("The error of %s, %.2g, is for points between the levels of the "+
			"runs. At other combinations of those levels it is about %.2g.", name, r.RMSE, r.errorAtLevels))
	case r.RMSE > 2*r.SupportedRMSE:
		warnings = append(warnings, fmt.Sprintf("The error of %s, %.2g, is mostly an allowance for what the runs "+
			"cannot tell. At points like the runs it is about %.2g.", name, r.RMSE, r.SupportedRMSE))
	}
	return warnings
}

// Outliers returns the rows that were set aside for any output, ascending.
func (s *Surrogate) Outliers() []int {
	rows := []int{}
	for _, r := range s.Reports {
		rows = append(rows, r.Outliers...)
	}
	if s.Reduced != nil {
		rows = append(rows, s.Reduced.Outliers...)
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// Renumber gives the rows that the surrogate names the numbers, ascending, that they have in a larger table.
func (s *Surrogate) Renumber(numbers []int) {
	renumber := func(rows *[]int) {
		if *rows != nil {
			*rows = model.Pick(numbers, *rows)
		}
	}
	for k := range s.Reports {
		renumber(&s.Reports[k].Outliers)
		renumber(&s.Reports[k].Rows)
	}
	if s.SetAside != nil {
		renumber(&s.SetAside.Rows)
	}
	if s.Reduced != nil {
		renumber(&s.Reduced.Outliers)
	}
	if s.Reduced != nil && s.Reduced.Held != nil {
		renumber(&s.Reduced.Held.Rows)
	}
}
