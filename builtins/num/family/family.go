// Package family lists the families of models that Ersatz comes with. Each is a package of its own.
package family

import (
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/family/emulate"
	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/transform"
)

// Standard returns them, and then any others. Fit tries them in this order, so the quickest comes first.
func Standard(others ...model.Family) model.Families {
	return append(model.Families{
		poly.Family,
		kernel.Family,
		dnn.Family,
		emulate.Family,
		model.Composites,
		transform.Family,
		fit.Family,
	}, others...)
}
