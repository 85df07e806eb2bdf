package fit

import (
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/model"
)

var families = model.Families{poly.Family, kernel.Family, dnn.Family}
