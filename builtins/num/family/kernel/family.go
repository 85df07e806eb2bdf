package kernel

import (
	"ersatz/builtins/num/model"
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
