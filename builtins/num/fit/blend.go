package fit

import (
	"context"
	"errors"
	"math"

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
}

type blendFields struct {
	Unit        float64     `json:"unit"`   // of the members' values
	Spread      float64     `json:"spread"` // of the samples, in that unit
	Noises      []float64   `json:"noises"` // each member's variance, in its own coordinates
	Calibration calibration `json:"calibration"`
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

// Unwrap returns the values alone.
func (b *blend) Unwrap() model.Model { return b.Model }

// predict returns the distribution at the rows of X, in the blend's unit. inputs are their standard inputs.
func (b *blend) predict(ctx context.Context, X, inputs *mat.Dense) (prediction, error) {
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
}

func openBlend(r *model.Reader) (model.Part, error) {
	var fields blendFields
	r.Fields(&fields)
	pipelines, err := model.OpenParts[*model.Pipeline](r, 0, max(1, r.Parts()))
	if err != nil {
		return nil, err
	}
	c := &fields.Calibration
	inputs, _ := pipelines[0].Dims()
	sound := len(fields.Noises) == len(pipelines) && len(c.Members) == len(pipelines) &&
		c.Freedom > 0 && c.Freedom < math.Inf(1) && len(c.Slopes) == featureCount(inputs)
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
	return newBlend(members, fields), nil
}
