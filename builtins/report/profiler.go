package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"ersatz/builtins/export/source"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/profile"
)

// level is the share that a band holds.
const level = 0.95

// profiler is the section in which the reader moves the inputs.
type profiler struct {
	Missing  string // why there is none
	Notes    []string
	Fidelity string // empty without a band
	Others   int    // inputs without a curve
	Data     *profilerData

	function string // in JavaScript
}

type profilerData struct {
	Inputs  []input  `json:"inputs"`
	Outputs []string `json:"outputs"`
	IsCurve bool     `json:"isCurve"`
	HasBand bool     `json:"hasBand"`
}

type input struct {
	profile.Axis
	Name     string  `json:"name"`
	Start    float64 `json:"start"`
	HasCurve bool    `json:"hasCurve"`
}

// profiler takes the inputs from the most important to the least.
func (s *Subject) profiler(ctx context.Context, ranking []int) (profiler, error) {
	if len(s.Domain) > mostInputs {
		return profiler{Missing: fmt.Sprintf("The model has %s, and a report can move at most %d.",
			count(len(s.Domain), "input"), mostInputs)}, nil
	}
	shown := profile.Evenly(s.outputs(), mostOutputs)
	p := profile.New(s.Model, shown)
	if size := profile.Size(p.Result); size > mostNumbers {
		return profiler{Missing: fmt.Sprintf("The model is too large for a report: it has %s, and the limit is %s.",
			count(size, "number"), withCommas(fmt.Sprint(mostNumbers)))}, nil
	}
	data := &profilerData{IsCurve: s.isCurve()}
	section := profiler{Data: data, Others: max(0, len(s.Domain)-mostCurves)}
	axes := profile.Axes(s.Domain, s.Region)
	for j, start := range profile.Start(axes, s.Region) {
		data.Inputs = append(data.Inputs, input{axes[j], s.inputName(j), start, slices.Index(ranking, j) < mostCurves})
	}
	for _, k := range shown {
		data.Outputs = append(data.Outputs, s.outputName(k))
	}
	if len(shown) < s.outputs() {
		section.Notes = append(section.Notes, fmt.Sprintf("Of the %s, %d evenly spaced ones are shown.",
			count(s.outputs(), "output"), len(shown)))
	}
	if err := s.addBand(ctx, p, axes); err != nil {
		section.Notes = append(section.Notes,
			fmt.Sprintf("There is no band, and nothing marks where the runs give no support (%v).", err))
	} else {
		data.HasBand, section.Fidelity = true, describe(p.Fidelity)
	}
	if err := ctx.Err(); err != nil {
		return section, err
	}
	var err error
	section.function, err = source.JavaScriptFunction(p.Result)
	return section, err
}

func (s *Subject) addBand(ctx context.Context, p *profile.Profile, axes []profile.Axis) error {
	widths, err := s.Widths(ctx, level)
	switch {
	case err != nil:
		return err
	case len(widths.Adrift) > mostSources:
		return fmt.Errorf("more than %d outputs have variances of their own", mostSources)
	case !profile.CanBand(widths):
		return model.ErrNoVariance
	}
	return p.AddBand(ctx, widths, axes)
}

// describe says how near a band is to the model's own, and rounds against it.
func describe(f *profile.Fidelity) string {
	text := fmt.Sprintf("The curves are the model’s own values. The band is an approximation that errs on the wide "+
		"side: at %s it was at least as wide as the model’s in %.0f%% of cases, typically by a factor of %.2f, and "+
		"the least factor was %.2f.", count(f.Compared, "test point"), math.Floor(100*f.Covered), f.Typical,
		math.Floor(100*f.Narrowest)/100)
	if f.Floored {
		text += " Where the model’s band is far too thin to see, a floor stands for it."
	}
	if f.Missed+f.Extra == 0 {
		return text + " The hatching agreed with the model’s in every test."
	}
	return text + fmt.Sprintf(" In its tests the hatching missed %s, and marked %d too many.",
		count(f.Missed, "point"), f.Extra)
}
