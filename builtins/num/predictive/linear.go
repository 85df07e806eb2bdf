package predictive

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/laplace"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
)

// leastComplement keeps one less a leverage above its rounding error.
const leastComplement = 1e-12

// A system is a model's features at its samples, factorised with a penalty.
type system struct {
	features laplace.Features
	ridge    *linalg.Ridge
	size     float64 // the largest diagonal entry of the Gram matrix

	penalty     float64
	complements []float64 // one less each sample's leverage
}

func newSystem(ctx context.Context, f laplace.Features, X *mat.Dense) (*system, error) {
	ridge, err := laplace.NewRidge(ctx, f, X)
	if err != nil {
		return nil, err
	}
	return &system{features: f, ridge: ridge, size: ridge.Prepare()}, nil
}

func (s *system) factor(penalty float64) {
	s.penalty = s.ridge.Factor(penalty)
	s.complements = s.ridge.Leverages()
	for i, leverage := range s.complements {
		s.complements[i] = max(1-leverage, leastComplement)
	}
}

// freedom returns the number of samples, less the number of parameters that they determine.
func (s *system) freedom() float64 { return floats.Sum(s.complements) }

// shape returns the variance of the fit at the rows of X, if the noise has variance 1.
func (s *system) shape(ctx context.Context, X *mat.Dense) ([]float64, error) {
	V, err := laplace.Undetermined(ctx, s.ridge, s.features, X)
	if err != nil {
		return nil, err
	}
	return inUnits(V.RawMatrix().Data, s.penalty), nil
}

// leftOut returns the leave-one-out residuals, given those of the fit, and their variances if the noise's is 1.
func (s *system) leftOut(residuals []float64) (left model.LeftOut) {
	for i, complement := range s.complements {
		left.Residuals = append(left.Residuals, residuals[i]/complement)
		left.Variances = append(left.Variances, 1/complement)
	}
	return left
}

// LeastSquares is the method of a least-squares fit in some features: Student's t intervals of linear regression.
// They are wider if the residuals are not noise. If the samples do not determine the parameters, or leave no residual,
// it is Linearised.
func LeastSquares(m model.Model, f laplace.Features, s model.Samples) Method {
	const negligible = 1e-22 // of the Gram matrix: a direction with less is not determined
	return func(ctx context.Context, r *region.Region) ([]Law, error) {
		R, err := residualsOf(ctx, m, s)
		if err != nil {
			return nil, err
		}
		sys, err := newSystem(ctx, f, s.X)
		if err != nil {
			return nil, err
		}
		sys.factor(negligible * sys.size)
		freedom := float64(s.Len() - f.FeatureCount())
		if freedom < 1 || sys.freedom() > freedom+0.5 {
			return Linearised(Tangent{m, func(int) laplace.Features { return f }}, s, nil)(ctx, r)
		}
		law, pairs := Law{Shape: sys.shape}, neighbours(s.X)
		for k := range s.Y.RawMatrix().Cols {
			unit := unitOf(mat.Col(nil, k, s.Y))
			residuals := inUnits(mat.Col(nil, k, R), unit)
			noise := max(floats.Dot(residuals, residuals)/freedom, rounding)
			left := sys.leftOut(residuals)
			scale := Scale{Unit: unit, Gain: noise, Noise: noise, Freedom: freedom}
			scale.Typical = math.Sqrt(meanSquare(left.Residuals))
			scale.doubtNoise(scores(left), pairs)
			if scale.Noise == 0 {
				scale.allowForMisfit(left)
			}
			law.Outputs = append(law.Outputs, scale)
		}
		return []Law{law}, nil
	}
}

// allowForMisfit raises the gain of a least-squares fit whose residuals are the terms that it lacks. Unlike noise,
// those are largest where the leverage is, so the leave-one-out residuals there exceed what the others suggest.
func (s *Scale) allowForMisfit(left model.LeftOut) {
	const margin = 2 // since the samples seldom include the worst places
	shape := max(stat.Mean(left.Variances, nil)-1, leastComplement)
	s.Gain = margin * max(s.Gain, (meanSquare(left.Residuals)-s.Misfit)/shape)
}
