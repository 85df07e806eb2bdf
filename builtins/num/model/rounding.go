package model

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/ops"
)

// A FusedExporter is a model that also has a longer export, which rounds exactly as its Eval does.
type FusedExporter interface {
	ExportFused(x *ops.Node) *ops.Node
}

// Probes is how many points Strays needs.
const Probes = 24

// Strays reports whether an export might miss a model by 1e-10 of an output's size, judging by some typical points. It
// does where large coefficients cancel, which magnifies each difference in rounding.
func Strays(export *ops.Node, m Model, X *mat.Dense) bool {
	const tolerated = 4e-12 // as a root mean square, of which the worst of many points has up to 10 times as much
	Y, err := m.Eval(context.Background(), X)
	if err != nil {
		return false
	}
	misses := ops.Eval(export, X)
	misses.Sub(misses, Y)
	points, outputs := Y.Dims()
	for k := range outputs {
		size := mat.Norm(Y.ColView(k), math.Inf(1))
		if mat.Norm(misses.ColView(k), 2) > tolerated*math.Sqrt(float64(points))*size {
			return true
		}
	}
	return false
}
