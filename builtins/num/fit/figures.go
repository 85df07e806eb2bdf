package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/transform"
)

// Reduction implements model.Reduced.
func (s *Surrogate) Reduction() (latent model.Model, basis *mat.Dense, centre []float64) {
	b := s.basis()
	if b == nil {
		return nil, nil, nil
	}
	return s.latent(), b.Vectors, b.Centre
}

// latent returns the surrogate of the components of a reduced one.
func (s *Surrogate) latent() *Surrogate {
	return &Surrogate{Model: s.Model.(*model.Pipeline).Model, Domain: s.Domain, Region: s.Region, Reports: s.Reports}
}

// basis returns that of a reduced surrogate, or nil.
func (s *Surrogate) basis() *transform.Basis {
	p, ok := s.Model.(*model.Pipeline)
	if !ok || s.Reduced == nil {
		return nil
	}
	b, _ := p.Output.(*transform.Basis)
	return b
}

// spreadOut turns the components' standard deviations, a row for each point, into the outputs'. Each output also has
// a part of its own, unless that is nil.
func (s *Surrogate) spreadOut(deviations *mat.Dense, own []float64) *mat.Dense {
	// Squares of very large or small numbers would leave the range of doubles.
	unit := unitOf(s.Reduced.spread)
	var V mat.Dense
	V.Apply(func(_, _ int, x float64) float64 { return (x / unit) * (x / unit) }, deviations)
	pushed, ownVariance := s.basis().PushVariance(nil, &V), make([]float64, len(s.Reduced.spread))
	if own != nil {
		simd.Scale(ownVariance, own, 1/unit)
		simd.Mul(ownVariance, ownVariance, ownVariance)
	}
	for i := range pushed.RawMatrix().Rows {
		row := pushed.RawRowView(i)
		simd.Recur(row, row, s.Reduced.coupling, ownVariance, 1, 1)
		simd.Sqrt(row, row)
		simd.Scale(row, row, unit)
	}
	return pushed
}

// Figures returns a report for each output. Those of a reduced surrogate have no leaderboard and no held-out rows.
func (s *Surrogate) Figures() []Report {
	if s.Reduced == nil {
		return s.Reports
	}
	r := s.Reduced
	components := mat.NewDense(4, len(s.Reports), nil)
	for j, report := range s.Reports {
		heldOut := report.HeldOutError * report.RMSE / (report.ErrorEstimate + 1e-300)
		components.SetCol(j, []float64{report.RMSE, report.SupportedRMSE, heldOut, report.Noise})
	}
	errors := s.spreadOut(model.Rows(components, 0, 3), r.leftOut)
	noises := s.spreadOut(model.Rows(components, 3, 4), r.noise).RawRowView(0)
	learnt := slices.ContainsFunc(s.Reports, func(r Report) bool { return r.Learnt })
	reports := make([]Report, len(r.size))
	for k, size := range r.size {
		heldOut := math.Hypot(errors.At(2, k), r.noise[k])
		reports[k] = figuresOf(errors.At(0, k), errors.At(1, k), noises[k], heldOut, size, r.spread[k])
		reports[k].Learnt = learnt
	}
	return reports
}

func figuresOf(rmse, supported, noise, heldOut, size, spread float64) Report {
	size += 1e-300
	r := Report{
		RMSE: rmse, SupportedRMSE: supported, Noise: noise, R2: 1, ErrorEstimate: rmse / size, HeldOutError: heldOut / size,
	}
	if spread > 0 {
		unexplained := math.Hypot(rmse, noise) / spread
		r.R2 = 1 - unexplained*unexplained
	}
	return r
}

// Whole returns a report on all the outputs of a reduced surrogate together, from root mean squares over them.
func (s *Surrogate) Whole() Report {
	figures := s.Figures()
	overall := func(get func(k int) float64) float64 {
		values := make([]float64, len(figures))
		for k := range values {
			values[k] = get(k)
		}
		return linalg.Norm(values) / math.Sqrt(float64(len(values)))
	}
	whole := figuresOf(
		overall(func(k int) float64 { return figures[k].RMSE }),
		overall(func(k int) float64 { return figures[k].SupportedRMSE }),
		overall(func(k int) float64 { return figures[k].Noise }),
		overall(func(k int) float64 { return figures[k].HeldOutError * s.Reduced.size[k] }),
		overall(func(k int) float64 { return s.Reduced.size[k] }),
		overall(func(k int) float64 { return s.Reduced.spread[k] }),
	)
	whole.Learnt = figures[0].Learnt
	return whole
}
