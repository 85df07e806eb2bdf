package poly

import (
	"math"
	"slices"

	"ersatz/builtins/num/laplace"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
)

// AllTerms returns every term of the index set, as features.
func (p *Polynomial) AllTerms() laplace.Features {
	return &Regression{Polynomial: p, features: p.Basis, scales: slices.Repeat([]float64{1}, p.Len())}
}

// SharedTerms is OwnTerms for all outputs together: a term's size is the root mean square of its coefficients.
func (p *Polynomial) SharedTerms(unit float64) laplace.Features {
	sizes := make([]float64, p.Len())
	for t := range sizes {
		sizes[t] = linalg.Norm(p.Coefficients.RawRowView(t)) / math.Sqrt(float64(p.Outputs()))
	}
	return (&Polynomial{Basis: p.Basis, Coefficients: model.Column(sizes), plan: p.plan}).OwnTerms(0, unit)
}

// OwnTerms returns the constant and the other terms that an output has, each times its coefficient in the given unit.
func (p *Polynomial) OwnTerms(output int, unit float64) laplace.Features {
	r := &Regression{Polynomial: p, features: p.Basis, scales: []float64{1}}
	r.features.Terms = []Index{nil}
	for t, nu := range p.Terms {
		c := p.Coefficients.At(t, output)
		if c != 0 && len(nu) > 0 {
			r.features.Terms = append(r.features.Terms, nu)
			r.scales = append(r.scales, c/unit)
		}
	}
	return r
}
