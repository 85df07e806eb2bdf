package fit

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/poly"
)

// Polynomial returns the surrogate as one polynomial in the basis of its domain, or nil if it is not one.
func (s *Surrogate) Polynomial() *poly.Polynomial {
	set, rowOf, coefficients := poly.Set{Inputs: len(s.Domain)}, map[string]int{}, []float64{}
	add := func(nu poly.Index, output int, c float64) {
		if _, seen := rowOf[nu.Key()]; !seen {
			rowOf[nu.Key()], set.Terms, coefficients = set.Len(), append(set.Terms, nu), append(coefficients, make([]float64, s.Outputs)...)
		}
		coefficients[rowOf[nu.Key()]*s.Outputs+output] += c
	}
	add(nil, 0, 0)
	for _, m := range s.Members {
		if m.Exponential || m.Width() > 1 || !slices.IsSorted(m.Inputs) || !m.Scales.Equal(pick(s.Domain, m.Inputs)) {
			return nil
		}
		add(nil, m.Output, m.Weight*m.Centre)
		for _, part := range m.Parts {
			p, ok := part.(*poly.Polynomial)
			if !ok || !(poly.Basis{Domain: m.Scales, Families: p.Families}).Orthonormal() {
				return nil
			}
			for t, nu := range p.Terms {
				nu = slices.Clone(nu)
				for i, f := range nu {
					nu[i].Input = int32(m.Inputs[f.Input])
				}
				add(nu, m.Output, m.Weight*m.Spread*p.Coefficients.At(t, 0))
			}
		}
	}
	b, err := poly.NewBasis(set, s.Domain, "")
	if err != nil {
		return nil
	}
	p, _ := poly.New(b, mat.NewDense(set.Len(), s.Outputs, coefficients)) // nil if they overflow
	return p
}
