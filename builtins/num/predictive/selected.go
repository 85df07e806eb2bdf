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
	return func(ctx context.Context, r *region.Region) (laws []Law, err error) {
		held, err := holdOut(ctx, r, s, refit)
		if err != nil {
			return nil, err
		}
		for k := range s.Y.RawMatrix().Cols {
			unit := unitOf(mat.Col(nil, k, s.Y))
			residuals := inUnits(mat.Col(nil, k, held.residuals), unit)
			sys, err := newSystem(ctx, features(k, unit), s.X)
			if err != nil {
				return nil, err
			}
			sys.factor(max(meanSquare(residuals), rounding))
			laws = append(laws, Law{sys.shape, []Scale{held.scale(sys, residuals, unit)}})
		}
		return laws, nil
	}
}

// SelectedTogether is Selected for outputs that share their terms. Their variances differ only in size.
func SelectedTogether(features func(unit float64) laplace.Features, s model.Samples, refit Refit) Method {
	return func(ctx context.Context, r *region.Region) ([]Law, error) {
		held, err := holdOut(ctx, r, s, refit)
		if err != nil {
			return nil, err
		}
		largest := unitOf([]float64{mat.Max(s.Y), mat.Min(s.Y)})
		sys, err := newSystem(ctx, features(largest), s.X)
		if err != nil {
			return nil, err
		}
		sys.factor(max(meanSquare(inUnits(held.residuals.RawMatrix().Data, largest)), rounding))
		law := Law{Shape: sys.shape}
		for k := range s.Y.RawMatrix().Cols {
			unit := unitOf(mat.Col(nil, k, s.Y))
			law.Outputs = append(law.Outputs, held.scale(sys, inUnits(mat.Col(nil, k, held.residuals), unit), unit))
		}
		return []Law{law}, nil
	}
}

// heldOut is what a model's refits made of the rows that they did not see.
type heldOut struct {
	rows      []int
	residuals *mat.Dense
	pairs     [][2]int // of neighbours among the rows
}

func holdOut(ctx context.Context, r *region.Region, s model.Samples, refit Refit) (heldOut, error) {
	rows, R, err := crossValidate(ctx, r, s, refit)
	if err != nil {
		return heldOut{}, err
	}
	return heldOut{rows, R, neighbours(model.Take(s.X, rows))}, nil
}

// scale returns that of one output, from its residuals in the given unit.
func (h heldOut) scale(sys *system, residuals []float64, unit float64) Scale {
	const search = 2 // choosing a term adds about as much variance as fitting it
	left := model.LeftOut{Residuals: residuals}
	for _, i := range h.rows {
		left.Variances = append(left.Variances, 1+search*(1/sys.complements[i]-1))
	}
	z := scores(left)
	noise := max(excess(z), rounding)
	scale := Scale{Unit: unit, Gain: search * noise, Noise: noise, Freedom: float64(len(h.rows))}
	scale.Typical = math.Sqrt(max(meanSquare(residuals), rounding))
	scale.doubtNoise(z, h.pairs)
	return scale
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
