package fit

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/limit"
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
		RMSE: rmse, SupportedRMSE: supported, Noise: noise, R2: 1,
		ErrorEstimate: rmse / size, HeldOutError: heldOut / size,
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

// predictReduced spreads the components' distributions over the outputs, and adds what the basis leaves out.
func (s *Surrogate) predictReduced(
	ctx context.Context, X *mat.Dense, level float64, noise bool,
) (*model.Prediction, error) {
	const copies = 4
	rows, outputs := X.RawMatrix().Rows, len(s.Reduced.size)
	bytes := 8 * copies * float64(rows) * float64(outputs)
	if err := limit.Check(bytes, "%d intervals of %d outputs", rows, outputs); err != nil {
		return nil, err
	}
	latent, err := s.latent().Predict(ctx, X, level, noise)
	if err != nil {
		return nil, err
	}
	own := slices.Clone(s.Reduced.leftOut)
	for k := 0; k < outputs && noise; k++ {
		own[k] = math.Hypot(own[k], s.Reduced.noise[k])
	}
	p := &model.Prediction{Mean: s.basis().Apply(latent.Mean), Outside: latent.Outside}
	p.Std = s.spreadOut(latent.Std, own)
	simd.Scale(own, own, distuv.UnitNormal.Quantile((1+level)/2))
	latent.High.Sub(latent.High, latent.Mean)
	p.High, p.Low = s.spreadOut(latent.High, own), &mat.Dense{}
	p.Low.Sub(p.Mean, p.High)
	p.High.Add(p.Mean, p.High)
	return p, ctx.Err()
}

func (s *Surrogate) openReduction(r *model.Reader) error {
	_, outputs := s.Dims()
	sound := s.basis() != nil && s.Model.(*model.Pipeline).Input == nil && s.Region != nil &&
		len(s.Reduced.Fitted) == len(s.Reports)
	for k, values := range s.Reduced.vectors() {
		*values = r.Vector(reductionVectors[k])
		sound = sound && len(*values) == outputs
	}
	if !sound || slices.ContainsFunc(s.Reduced.Fitted, func(k int) bool { return k < 0 || k >= outputs }) {
		return errors.New("the model's basis does not suit it")
	}
	return s.latent().check()
}
