package poly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/laplace"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A Regression is a polynomial of one output that was fitted to samples, and so has a variance. That counts the terms
// next to its own too: on a grid, the samples cannot tell that these are small.
type Regression struct {
	*Polynomial
	features  Basis     // its terms and those next to them
	scales    []float64 // their prior standard deviations, in units of the posterior's
	posterior *laplace.Posterior
	sloped    int                       // how many of the posterior's points had derivatives too
	ridge     model.Lazy[*linalg.Ridge] // of the features, if any had
}

// Regress gives a polynomial of one output the variance that its samples leave.
func Regress(ctx context.Context, p *Polynomial, s model.Samples) (*Regression, error) {
	s = s.Take(sample.Subset(s.Len(), searchRows))
	R, err := p.Eval(ctx, s.X)
	if err != nil {
		return nil, err
	}
	R.Sub(R, s.Y)
	r := &Regression{Polynomial: p, features: p.Basis}
	r.features.Terms = nil
	for _, t := range p.Support() {
		r.features.Terms = append(r.features.Terms, p.Terms[t])
		r.scales = append(r.scales, 1)
	}
	size := max(mat.Norm(s.Y, 2)/math.Sqrt(float64(s.Len())), 1e-150)
	e := p.boundedDesign(s, searchRows)
	r.sloped = len(e.sloped)
	shareOfValues := float64(s.Len()) / float64(e.len())
	noise := math.Pow(mat.Norm(R, 2), 2) / (shareOfValues * float64(max(1, e.len()-len(r.scales))))
	for _, term := range p.omitted(p.degreeLimits(e), size) {
		r.features.Terms = append(r.features.Terms, term.Index)
		r.scales = append(r.scales, term.size/size)
	}
	r.posterior = &laplace.Posterior{Points: s.X, Prior: size * size, Noise: noise}
	return r, nil
}

// An omittedTerm is a term that a polynomial lacks, and how large its coefficient may be.
type omittedTerm struct {
	Index
	size float64
}

// omitted returns the largest of the terms just above the polynomial's own: those that the samples could have shown,
// and those that they could not.
func (p *Polynomial) omitted(limits []int32, spread float64) []omittedTerm {
	const mostOfEach = 100
	parents := []omittedTerm{{size: spread}}
	sizes := map[string]float64{}
	for _, t := range p.Support() {
		if len(p.Terms[t]) > 0 {
			parents = append(parents, omittedTerm{p.Terms[t], math.Abs(p.Coefficients.At(int(t), 0))})
		}
	}
	for _, parent := range parents {
		sizes[parent.Key()] = parent.size
	}
	slices.SortStableFunc(parents, func(a, b omittedTerm) int { return cmp.Compare(b.size, a.size) })
	var hidden, others []omittedTerm
	taken := map[string]bool{}
	add := func(list *[]omittedTerm, parent omittedTerm, input, step int32) {
		if len(*list) == mostOfEach {
			return
		}
		nu := parent.with(input, step)
		if _, own := sizes[nu.Key()]; !own && !taken[nu.Key()] {
			taken[nu.Key()] = true
			*list = append(*list, omittedTerm{nu, parent.size * decay(parent, input, step, sizes)})
		}
	}
	for _, parent := range parents {
		for j := range int32(p.Inputs) {
			room := limits[j] - parent.degree(j)
			if room > 0 {
				add(&others, parent, j, 1)
			}
			// An even or odd function goes on two degrees at a time. An input with two values may be a switch.
			for step := room + 1; step <= 2 && limits[j] > 1; step++ {
				add(&hidden, parent, j, max(step, 1))
			}
		}
	}
	return append(hidden, others...)
}

// decay returns the likely ratio of a coefficient so many degrees above a parent to the parent's. It goes on as it
// came.
func decay(parent omittedTerm, input, step int32, sizes map[string]float64) float64 {
	const usual, slowest = 0.3, 0.6 // for each degree
	rate := usual
	for back := int32(2); back > 0; back-- {
		if parent.degree(input) <= back {
			continue
		}
		if before, known := sizes[parent.with(input, -back).Key()]; known {
			rate = min(math.Pow(parent.size/before, 1/float64(back)), slowest)
			break
		}
	}
	return math.Pow(rate, float64(step))
}

// degree returns the degree in one input.
func (nu Index) degree(input int32) int32 {
	for _, f := range nu {
		if f.Input == input {
			return f.Degree
		}
	}
	return 0
}

// Noise returns the variance of the samples about the polynomial.
func (r *Regression) Noise() float64 { return r.posterior.Noise }

// Unwrap returns the polynomial alone.
func (r *Regression) Unwrap() model.Model { return r.Polynomial }

// Variance implements model.Uncertain.
func (r *Regression) Variance(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	if r.sloped == 0 {
		return r.posterior.Variance(ctx, r, X)
	}
	ridge, err := r.ridge.Get(func() (*linalg.Ridge, error) { return r.factorWithSlopes(ctx) })
	if err != nil {
		return nil, err
	}
	V, err := laplace.Undetermined(ctx, ridge, r, X)
	if err != nil {
		return nil, err
	}
	V.Scale(r.posterior.Prior, V)
	return V, nil
}

// factorWithSlopes returns the regression of values and derivatives on the features.
func (r *Regression) factorWithSlopes(ctx context.Context) (*linalg.Ridge, error) {
	e := r.features.designAt(r.posterior.Points, r.sloped)
	bytes := linalg.RidgeBytes(float64(e.len()), float64(len(r.scales)))
	if err := limit.Check(bytes, "the variance of %d terms", len(r.scales)); err != nil {
		return nil, err
	}
	ridge := linalg.NewRidge(ctx, e.len(), len(r.scales))
	if err := r.fillEquations(ctx, ridge.Columns, e); err != nil {
		return nil, err
	}
	ridge.Prepare()
	ridge.Factor(r.posterior.Noise / r.posterior.Prior)
	return ridge, ctx.Err()
}

// FeatureCount implements laplace.Features.
func (r *Regression) FeatureCount() int { return len(r.scales) }

// FillFeatures implements laplace.Features.
func (r *Regression) FillFeatures(ctx context.Context, dst simd.Matrix[float64], X *mat.Dense) error {
	return r.fillEquations(ctx, dst, design{X: X})
}

// fillEquations sets a row of dst for each feature, with an element for each equation.
func (r *Regression) fillEquations(ctx context.Context, dst simd.Matrix[float64], e design) error {
	a, err := r.features.equations(ctx, e, 1)
	if err != nil {
		return err
	}
	for t, scale := range r.scales {
		simd.Scale(dst.Row(t, a.M), a.Columns.Row(t, a.M), scale)
	}
	return nil
}

// Save implements model.Model. The features go as a polynomial whose coefficients are their scales.
func (r *Regression) Save(w *model.Writer) {
	if r.sloped == 0 {
		w.Describe("regression", nil)
	} else {
		w.Describe("regression", gradientFields{r.sloped})
	}
	w.Part(r.Polynomial)
	w.Part(&Polynomial{Basis: r.features, Coefficients: model.Column(r.scales)})
	r.posterior.Save(w)
}

type gradientFields struct {
	Sloped int `json:"points_with_gradients"`
}

func openRegression(r *model.Reader) (model.Part, error) {
	var saved gradientFields
	r.Fields(&saved)
	parts, err := model.OpenParts[*Polynomial](r, 0, 2)
	if err != nil {
		return nil, err
	}
	p, features := parts[0], parts[1]
	if p.Outputs() != 1 || features.Outputs() != 1 || features.Inputs != p.Inputs || saved.Sloped < 0 {
		return nil, errors.New("the polynomial's variance does not suit it")
	}
	posterior, err := laplace.Open(r, p.Inputs)
	return &Regression{
		Polynomial: p, features: features.Basis, scales: mat.Col(nil, 0, features.Coefficients),
		posterior: posterior, sloped: saved.Sloped,
	}, err
}

// adaptive returns the estimator of Adapt.
func adaptive(problem model.Problem) []model.Estimator {
	return []model.Estimator{model.EstimatorFunc(func(ctx context.Context, s model.Samples) (model.Fitted, error) {
		b, err := NewBasis(Set{Inputs: len(problem.Inputs)}, problem.Inputs, "")
		if err != nil {
			return model.Fitted{}, err
		}
		p, err := adapt(ctx, s, b)
		if err != nil {
			return model.Fitted{}, err
		}
		r, err := Regress(ctx, p, s)
		if err != nil {
			return model.Fitted{}, err
		}
		return model.Fitted{Model: r, Name: fmt.Sprintf("polynomial of %d terms", p.Len()), Noise: r.Noise()}, nil
	})}
}
