package uq

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
)

// A reduction makes the outputs from the values z of a latent function, as centre + z basis. The nil one takes the
// values for the outputs.
type reduction struct {
	basis  *mat.Dense
	centre []float64
}

// reduce returns the latent function of f and its reduction, or else f and nil.
func reduce(f model.Func) (model.Func, *reduction) {
	if m, ok := f.(model.Reduced); ok {
		if latent, basis, centre := m.Reduction(); latent != nil {
			return latent, &reduction{basis, centre}
		}
	}
	return f, nil
}

func (r *reduction) basisOrNil() *mat.Dense {
	if r == nil {
		return nil
	}
	return r.basis
}

func (r *reduction) centreOf(output int) float64 {
	if r == nil {
		return 0
	}
	return r.centre[output]
}

// dependents calls visit with each output that depends on a value of the function.
func (r *reduction) dependents(value int, visit func(output int)) {
	if r == nil {
		visit(value)
		return
	}
	for k, b := range r.basis.RawRowView(value) {
		if b != 0 {
			visit(k)
		}
	}
}

// leaders returns the study of one output for each latent value: that which it moves most. Sampling goes on until
// these are settled, so that the rest need be worked out only once. Without a reduction it is s itself.
func (s *Study) leaders() *Study {
	if s.reduction == nil {
		return s
	}
	outputs := make([]int, s.width)
	basis := mat.NewDense(s.width, s.width, nil)
	for i := range outputs {
		row := s.reduction.basis.RawRowView(i)
		for k, b := range row {
			if math.Abs(b) > math.Abs(row[outputs[i]]) {
				outputs[i] = k
			}
		}
		basis.SetCol(i, mat.Col(nil, outputs[i], s.reduction.basis))
	}
	leaders := *s
	leaders.reduction = &reduction{basis, model.Pick(s.reduction.centre, outputs)}
	if s.doubts != nil {
		leaders.doubts = model.Pick(s.doubts, outputs)
	}
	return &leaders
}
