package predictive

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/laplace"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/sample"
)

// A Refit makes a model of some of the samples, in the way that the whole one was made.
type Refit func(ctx context.Context, s model.Samples) (model.Func, error)

// Selected is the method of a model whose terms were chosen by the samples. Its own residuals flatter such a model, so
// it is made again without each fold, and the residuals there give the variance its size.
//
// The features of an output are its terms, each as large as its coefficient may be.
func Selected(features func(output int, unit float64) laplace.Features, s model.Samples, refit Refit) Method {
	const search = 2 // choosing a term adds about as much variance as fitting it
	return func(ctx context.Context, r *region.Region) (laws []Law, err error) {
		rows, R, err := crossValidate(ctx, r, s, refit)
		if err != nil {
			return nil, err
		}
		pairs := neighbours(model.Take(s.X, rows))
		for k := range s.Y.RawMatrix().Cols {
			unit := unitOf(mat.Col(nil, k, s.Y))
			sys, err := newSystem(ctx, features(k, unit), s.X)
			if err != nil {
				return nil, err
			}
			left := model.LeftOut{Residuals: inUnits(mat.Col(nil, k, R), unit)}
			missed := max(meanSquare(left.Residuals), rounding)
			sys.factor(missed)
			for _, i := range rows {
				left.Variances = append(left.Variances, 1+search*(1/sys.complements[i]-1))
			}
			z := scores(left)
			noise := max(excess(z), rounding)
			scale := Scale{
				Unit: unit, Gain: search * noise, Noise: noise, Freedom: float64(len(rows)), Typical: math.Sqrt(missed),
			}
			scale.doubtNoise(z, pairs)
			laws = append(laws, Law{sys.shape, []Scale{scale}})
		}
		return laws, nil
	}
}

// usualFolds is how often a model is made again, to check it.
const usualFolds = 5

// foldsOf returns up to so many ways to hold out rows, which respect the design.
func foldsOf(r *region.Region, X *mat.Dense, count int) []region.Fold {
	folds := r.Folds(X, count, sample.Source(0))
	return slices.DeleteFunc(folds, func(f region.Fold) bool { return len(f.Held) == 0 || len(f.Train) == 0 })
}

// crossValidate returns the rows that the folds hold out, each once, and their residuals.
func crossValidate(
	ctx context.Context, r *region.Region, s model.Samples, refit Refit,
) (rows []int, R *mat.Dense, err error) {
	// A smooth function's error falls fast with each of a few samples, so their folds are smaller.
	const fewRows, smallFolds = 300, 10
	count := usualFolds
	if s.Len() <= fewRows {
		count = smallFolds
	}
	seen := make([]bool, s.Len())
	var residuals []float64
	for _, fold := range foldsOf(r, s.X, count) {
		m, err := refit(ctx, s.Take(fold.Train))
		if err != nil {
			return nil, nil, err
		}
		held, err := residualsOf(ctx, m, s.Take(fold.Held))
		if err != nil {
			return nil, nil, err
		}
		for at, i := range fold.Held {
			if !seen[i] {
				seen[i] = true
				rows = append(rows, i)
				residuals = append(residuals, held.RawRowView(at)...)
			}
		}
	}
	if rows == nil {
		return nil, nil, errOnePoint
	}
	return rows, mat.NewDense(len(rows), s.Y.RawMatrix().Cols, residuals), nil
}
