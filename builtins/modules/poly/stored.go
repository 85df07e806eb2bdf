package poly

import (
	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/model"
)

// SavedSamples returns what the polynomial's file holds of its samples: all those of poly.fit, and none of another.
func (p Polynomial) SavedSamples() (points, values *mat.Dense) { return p.saved.X, p.saved.Y }

// adopt returns a file's model as a Polynomial, or nil if it is something else.
func adopt(general any) any {
	opened, _ := general.(models.Generic)
	core, ok := opened.Model.(*poly.Polynomial)
	if !ok {
		return nil
	}
	p := Polynomial{Polynomial: core, About: opened.About}
	p.Intervals = models.NoIntervals("its file does not hold its samples; fit it again, or save a model of " +
		"poly.fit or fit, which keep their intervals")
	if opened.Values != nil {
		p = adapted(core, opened.About, model.Samples{X: opened.Samples, Y: opened.Values})
	}
	p.method = "saved"
	return p
}

type content = func(data any, q bind.Inquiry) starlark.Value

// withFormat1Bounds gives sweep results of format 1 the domain of the basis, which is what they knew as the bounds.
func withFormat1Bounds(usual content) content {
	const fromEnd = 4 // they end with the bounds, ranges, inputs and outputs
	return func(data any, q bind.Inquiry) starlark.Value {
		if !q.Format1 {
			return usual(data, q)
		}
		attributes := q.Attributes()
		attributes[len(attributes)-fromEnd] = bind.ToValue(bounds.Of(data.(Polynomial).Domain))
		return attributes
	}
}
