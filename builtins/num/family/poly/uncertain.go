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
	noise := math.Pow(mat.Norm(R, 2), 2) / float64(max(1, s.Len()-len(r.scales)))
	for _, term := range p.omitted(degreeLimits(s.X), size) {
		r.features.Terms = append(r.features.Terms, term.Index)
		r.scales = append(r.scales, term.size/size)
	}
	r.posterior = &laplace.Posterior{Points: s.X, Prior: size * size, Noise: noise}
	return r, nil
}

// An omittedTerm is a term that a polynomial lacks, and how large its coefficient may be.
type omittedTerm struct {
	Index
	size   float64
	hidden bool // its degree in some input is too high for the samples to show
}

// omitted returns the largest of the terms one degree above the polynomial's own, each a share of its parent.
func (p *Polynomial) omitted(limits []int32, spread float64) []omittedTerm {
	const decay, mostHidden, mostOthers = 0.3, 100, 100
	parents := []omittedTerm{{size: spread}}
	own := map[string]bool{}
	for _, t := range p.Support() {
		own[p.Terms[t].Key()] = true
		if len(p.Terms[t]) > 0 {
			parents = append(parents, omittedTerm{Index: p.Terms[t], size: math.Abs(p.Coefficients.At(int(t), 0))})
		}
	}
	slices.SortStableFunc(parents, func(a, b omittedTerm) int { return cmp.Compare(b.size, a.size) })
	var hidden, others []omittedTerm
	for _, parent := range parents {
		for j := range int32(p.Inputs) {
			beyond := parent.degree(j) >= limits[j]
			if beyond && (limits[j] < 2 || len(hidden) == mostHidden) || !beyond && len(others) == mostOthers {
				continue // an input with two values may be a switch, with nothing between them
			}
			term := omittedTerm{parent.with(j, 1), decay * parent.size, beyond}
			if own[term.Key()] {
				continue
			}
			own[term.Key()] = true
			if beyond {
				hidden = append(hidden, term)
			} else {
				others = append(others, term)
			}
		}
	}
	return append(hidden, others...)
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

// degreeLimits returns for each input the highest degree that its values can tell from the lower ones.
func degreeLimits(X *mat.Dense) []int32 {
	limits := make([]int32, X.RawMatrix().Cols)
	for j := range limits {
		limits[j] = int32(len(sample.Levels(mat.Col(nil, j, X))) - 1)
	}
	return limits
}

// Noise returns the variance of the samples about the polynomial.
func (r *Regression) Noise() float64 { return r.posterior.Noise }

// Unwrap returns the polynomial alone.
func (r *Regression) Unwrap() model.Model { return r.Polynomial }

// Variance implements model.Uncertain.
func (r *Regression) Variance(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return r.posterior.Variance(ctx, r, X)
}

// FeatureCount implements laplace.Features.
func (r *Regression) FeatureCount() int { return len(r.scales) }

// FillFeatures implements laplace.Features.
func (r *Regression) FillFeatures(ctx context.Context, dst simd.Matrix[float64], X *mat.Dense) error {
	a, err := r.features.Matrix(ctx, X, 1)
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
	w.Describe("regression", nil)
	w.Part(r.Polynomial)
	w.Part(&Polynomial{Basis: r.features, Coefficients: model.Column(r.scales)})
	r.posterior.Save(w)
}

func openRegression(r *model.Reader) (model.Part, error) {
	parts, err := model.OpenParts[*Polynomial](r, 0, 2)
	if err != nil {
		return nil, err
	}
	p, features := parts[0], parts[1]
	if p.Outputs() != 1 || features.Outputs() != 1 || features.Inputs != p.Inputs {
		return nil, errors.New("the polynomial's variance does not suit it")
	}
	posterior, err := laplace.Open(r, p.Inputs)
	return &Regression{p, features.Basis, mat.Col(nil, 0, features.Coefficients), posterior}, err
}

// adaptive returns the estimator of Adapt.
func adaptive(problem model.Problem) []model.Estimator {
	return []model.Estimator{model.EstimatorFunc(func(ctx context.Context, s model.Samples) (model.Fitted, error) {
		b, err := NewBasis(Set{Inputs: len(problem.Inputs)}, problem.Inputs, "")
		if err != nil {
			return model.Fitted{}, err
		}
		p, err := Adapt(ctx, s.X, s.Y, b)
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
