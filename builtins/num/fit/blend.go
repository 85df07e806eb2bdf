package fit

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/transform"
)

// A blend is the model of one output: a weighted mean of members, with a calibrated distribution.
type blend struct {
	model.Model
	blendFields
	members []member
	guide   model.Model // unless nil, its value is the members' last input
}

type blendFields struct {
	Unit        float64     `json:"unit"`   // of the members' values
	Spread      float64     `json:"spread"` // of the samples, in that unit
	Noises      []float64   `json:"noises"` // each member's variance, in its own coordinates
	Calibration calibration `json:"calibration"`
	Guided      bool        `json:"guided,omitempty"` // the last part is the guide
}

func timesLink(factor float64) *transform.Link {
	return &transform.Link{Outputs: 1, Map: coord.Map{Scale: factor}}
}

func newBlend(members []member, fields blendFields) *blend {
	b := &blend{blendFields: fields, members: members}
	b.Noises = nil
	ensemble := &model.Ensemble{}
	for k, m := range members {
		b.Noises = append(b.Noises, m.noise)
		ensemble.Members = append(ensemble.Members, m.Pipeline)
		ensemble.Weights = append(ensemble.Weights, b.Calibration.Members[k].Weight*b.Unit)
	}
	b.Model = ensemble
	return b
}

// blendOf returns the blend of some members, with the guide if any of them needs it.
func (p *problem) blendOf(members []member, fields blendFields) *blend {
	needsGuide := func(m member) bool {
		inputs, _ := m.Dims()
		return inputs > len(p.Domain)
	}
	b := newBlend(members, fields)
	if !slices.ContainsFunc(members, needsGuide) {
		return b
	}
	for _, m := range members {
		m.Input = &transform.Scaling{Inputs: len(p.Domain) + 1, Columns: m.Input.(*transform.Scaling).Columns}
	}
	b.follow(p.guide.Model)
	return b
}

// follow gives a new blend its guide.
func (b *blend) follow(guide model.Model) *guided {
	g := &guided{guide, b.Model}
	b.Model, b.guide, b.Guided = g, guide, true
	return g
}

// Unwrap returns the values alone.
func (b *blend) Unwrap() model.Model { return b.Model }

// predict returns the distribution at the rows of X, in the blend's unit. inputs are their standard inputs.
func (b *blend) predict(ctx context.Context, X, inputs *mat.Dense) (prediction, error) {
	if b.guide != nil {
		var err error
		if X, err = withValues(ctx, b.guide, X); err != nil {
			return prediction{}, err
		}
	}
	predictions := make([]prediction, len(b.members))
	for k, m := range b.members {
		var err error
		predictions[k], err = m.predict(ctx, X)
		if err != nil {
			return prediction{}, err
		}
	}
	return b.Calibration.calibrate(b.Calibration.mix(predictions), inputs), nil
}

// Save implements model.Model.
func (b *blend) Save(w *model.Writer) {
	w.Describe("blend", b.blendFields)
	for _, m := range b.members {
		w.Part(m.Pipeline)
	}
	if b.guide != nil {
		w.Part(b.guide)
	}
}

func openBlend(r *model.Reader) (model.Part, error) {
	var fields blendFields
	r.Fields(&fields)
	guides := 0
	if fields.Guided {
		guides = 1
	}
	pipelines, err := model.OpenParts[*model.Pipeline](r, 0, max(1, r.Parts()-guides))
	if err != nil {
		return nil, err
	}
	c := &fields.Calibration
	inputs, _ := pipelines[0].Dims()
	sound := len(fields.Noises) == len(pipelines) && len(c.Members) == len(pipelines) &&
		c.Freedom > 0 && c.Freedom < math.Inf(1) && len(c.Slopes) == featureCount(inputs-guides)
	var members []member
	for k, p := range pipelines {
		d, outputs := p.Dims()
		sound = sound && p.Input != nil && p.Output != nil && d == inputs && outputs == 1
		if sound {
			members = append(members, member{p, fields.Noises[k]})
		}
	}
	if !sound {
		return nil, errors.New("the members of the blend do not belong together")
	}
	b := newBlend(members, fields)
	if !fields.Guided {
		return b, nil
	}
	guide, err := model.OpenPart[model.Model](r, len(members))
	if err != nil {
		return nil, err
	}
	return b, b.follow(guide).check()
}
