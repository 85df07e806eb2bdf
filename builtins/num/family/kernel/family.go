package kernel

import (
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
)

// Family is the kernel machines, of which fit tries Gaussian processes.
var Family = model.Family{
	Name: "gp",
	Open: map[string]model.Opener{
		"kernel": open, "enhanced kernel": openEnhanced, "process": openProcess, "embedding": openEmbedding,
	},
	Quick:       quickEstimators,
	Estimators:  estimators,
	Corrections: quickEstimators,
	Detectors:   quickEstimators,
}

type savedFields struct {
	Kernel    Kind      `json:"kernel"`
	Degree    int       `json:"degree,omitempty"`
	Penalty   float64   `json:"penalty,omitempty"`
	Variances []float64 `json:"variances,omitempty"`
	Projected bool      `json:"projected,omitempty"`
}

// Save implements model.Model.
func (m *Machine) Save(w *model.Writer) {
	kind := "kernel"
	if m.derivatives != nil {
		kind = "enhanced kernel"
		m.derivatives.save(w)
	}
	w.Describe(kind, savedFields{m.Kind, m.Degree, m.Penalty, m.Variances, m.Projected})
	w.Matrix("centres", m.Centres)
	w.Matrix("coefficients", m.Coefficients)
	w.Vector("origin", m.Origin)
	w.Vector("lengths", m.Lengths)
	w.Vector("mean", m.Mean)
}

func open(r *model.Reader) (model.Part, error) { return openMachine(r) }

func openMachine(r *model.Reader) (*Machine, error) {
	var saved savedFields
	r.Fields(&saved)
	m := &Machine{
		Kernel:       Kernel{saved.Kernel, saved.Degree, r.Vector("origin"), r.Vector("lengths")},
		Centres:      r.Matrix("centres"),
		Coefficients: r.Matrix("coefficients"),
		Mean:         r.Vector("mean"),
		Penalty:      saved.Penalty,
		Variances:    saved.Variances,
		Projected:    saved.Projected,
	}
	return m, m.Check()
}

// Export implements model.Model.
func (m *Machine) Export(x *ops.Node) *ops.Node {
	n, d := m.Centres.Dims()
	centres, norms := mat.NewDense(d, n, nil), make([]float64, n)
	for j := range d {
		for i := range n {
			c := (m.Centres.At(i, j) - m.Origin[j]) / m.Lengths[j]
			centres.Set(j, i, c)
			norms[i] += c * c
		}
	}
	t := x.With(ops.Sub, m.Origin...).With(ops.Div, m.Lengths...)
	k := t.Times(centres)
	if m.Kind == Polynomial {
		k = k.With(ops.Add, 1).With(ops.Pow, float64(m.Degree))
		return k.Times(m.Coefficients).With(ops.Add, m.Mean...)
	}
	square := k.With(ops.Mul, -2).Combine(ops.Add, t.Combine(ops.Mul, t).Sum()).With(ops.Add, norms...)
	y := m.Kind.export(square).Times(m.Coefficients)
	if m.derivatives != nil {
		y = y.Combine(ops.Add, m.exportDerivatives(t, centres, square))
	}
	return y.With(ops.Add, m.Mean...)
}

// export returns a radial kernel, given r^2.
func (k Kind) export(square *ops.Node) *ops.Node {
	if k == Gaussian {
		return square.With(ops.Mul, -0.5).Apply(ops.Exp)
	}
	square = square.Apply(ops.Abs).With(ops.Mul, k.Roughness())
	s := square.Apply(ops.Sqrt)
	factor := s.With(ops.Add, 1)
	if k == Matern52 {
		factor = factor.Combine(ops.Add, square.With(ops.Div, 3))
	}
	return factor.Combine(ops.Mul, s.Apply(ops.Neg).Apply(ops.Exp))
}
