package poly

import (
	"fmt"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/model"
)

const gradientsDoc = models.GradientsDoc + ` Each is one more equation, and there is a warning if they contradict the
values.`

// kept returns the samples that a model keeps for its intervals, with their derivatives.
func kept(a models.About, s model.Samples) model.Samples {
	own := models.Kept(a, s.Y)
	if own.X != nil && s.G != nil {
		own.G = mat.DenseCopyOf(s.G)
	}
	return own
}

// warnContradiction warns if the samples have derivatives that their values rule out.
func warnContradiction(c *bind.Call, builtin string, s model.Samples, b poly.Basis, a models.About) {
	if s.G == nil {
		return
	}
	found := bind.Must(b.Contradiction(c.ReleaseLock(), s))
	if found == nil {
		return
	}
	input := strconv.Itoa(found.Input)
	if a.InputNames != nil {
		input = a.InputNames[found.Input]
	}
	which := "by input " + input
	if s.Y.RawMatrix().Cols > 1 {
		which = fmt.Sprintf("of output %d %s", found.Output, which)
	}
	c.AcquireLock()
	c.Warn("%s: the gradients contradict the values: the derivatives %s are %.0f%% off those that the values imply; "+
		"check their sign, their units and the order of their columns", builtin, which, 100*found.Share)
}
