package predictive

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/laplace"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
)

// A Tangent is a model, and the derivatives of each output by its parameters.
type Tangent struct {
	Model    model.Func
	Features func(output int) laplace.Features
}

// A Check returns the scores of each output at samples that a model was not fitted to.
type Check func(ctx context.Context, r *region.Region, own []*regression) ([][]float64, error)

// Linearised is the method of a model that is only nearly linear in its parameters. Each output gets a Bayesian
// regression on the model's features, with the penalty that best predicts left-out samples. The model's squared error
// is the variance of that regression plus the square of their difference, which shows where the model has fitted too
// little or too much.
//
// The features have seen the left-out samples too, and may have learnt their noise. A check, unless it is nil, widens
// the intervals then.
func Linearised(t Tangent, s model.Samples, check Check) Method {
	return func(ctx context.Context, r *region.Region) (laws []Law, err error) {
		own, err := t.regress(ctx, s)
		if err != nil {
			return nil, err
		}
		var held [][]float64
		if check != nil {
			held, err = check(ctx, r, own)
			if err != nil {
				return nil, err
			}
		}
		pairs := neighbours(s.X)
		for k, fit := range own {
			scale := Scale{Unit: fit.unit, Gain: 1, Noise: fit.noise, Freedom: float64(s.Len())}
			scale.Typical = math.Sqrt(meanSquare(fit.left.Residuals))
			scale.doubtNoise(scores(fit.left), pairs)
			if held != nil {
				scale.widen(held[k])
			}
			laws = append(laws, Law{fit.squaredErrors, []Scale{scale}})
		}
		return laws, nil
	}
}

// Validate checks a model at other samples.
func Validate(s model.Samples) Check {
	return func(ctx context.Context, _ *region.Region, own []*regression) ([][]float64, error) {
		return addScores(ctx, make([][]float64, len(own)), own, s)
	}
}

// Retrain checks a model by making it again without each fold of its samples.
func Retrain(s model.Samples, train func(ctx context.Context, s model.Samples) (Tangent, error)) Check {
	return func(ctx context.Context, r *region.Region, own []*regression) ([][]float64, error) {
		held := make([][]float64, len(own))
		folds := foldsOf(r, s.X, usualFolds)
		if len(folds) == 0 {
			return nil, errOnePoint
		}
		for _, fold := range folds {
			some := s.Take(fold.Train)
			t, err := train(ctx, some)
			if err != nil {
				return nil, err
			}
			fits, err := t.regress(ctx, some)
			if err != nil {
				return nil, err
			}
			held, err = addScores(ctx, held, fits, s.Take(fold.Held))
			if err != nil {
				return nil, err
			}
		}
		return held, nil
	}
}

// addScores appends to each output's scores those at some samples.
func addScores(ctx context.Context, held [][]float64, fits []*regression, s model.Samples) ([][]float64, error) {
	for k, fit := range fits {
		z, err := fit.scoresAt(ctx, s)
		if err != nil {
			return nil, err
		}
		held[k] = append(held[k], z...)
	}
	return held, nil
}

// regress returns the regression of each output.
func (t Tangent) regress(ctx context.Context, s model.Samples) (fits []*regression, err error) {
	for k := range s.Y.RawMatrix().Cols {
		sys, err := newSystem(ctx, t.Features(k), s.X)
		if err != nil {
			return nil, err
		}
		fit := newRegression(ctx, sys, mat.Col(nil, k, s.Y))
		fit.model, fit.output = t.Model, k
		fits = append(fits, fit)
	}
	return fits, ctx.Err()
}

// A regression is that of one output of a model, in its unit and less its mean.
type regression struct {
	*system
	model      model.Func
	output     int
	unit, mean float64
	y          []float64

	parameters []float64
	left       model.LeftOut
	noise      float64
}

// newRegression lowers the penalty until that has stopped helping, and goes back to the best.
func newRegression(ctx context.Context, sys *system, y []float64) *regression {
	const step, patience, least = 20, 3, 1e-26
	const worthwhile = 2 // one nat; a needlessly low penalty claims that undetermined parameters are huge
	r := &regression{system: sys, unit: unitOf(y)}
	r.y = inUnits(y, r.unit)
	r.mean = stat.Mean(r.y, nil)
	floats.AddConst(-r.mean, r.y)
	best, lowest, failures := sys.size, math.Inf(1), 0
	for penalty := sys.size; penalty > least*sys.size && failures < patience && ctx.Err() == nil; penalty /= step {
		loss := r.solve(penalty)
		failures++
		if loss < lowest-worthwhile {
			best, lowest, failures = penalty, loss, 0
		}
	}
	r.solve(best)
	return r
}

// solve fits with a penalty, and returns minus twice the log likelihood of the left-out samples, but for a constant.
func (r *regression) solve(penalty float64) (loss float64) {
	r.factor(penalty)
	r.parameters = make([]float64, r.ridge.N)
	r.ridge.Solve(r.parameters, r.y)
	residuals := slices.Clone(r.y)
	floats.Scale(-1, residuals)
	r.ridge.Apply(residuals, r.parameters)
	r.left = r.leftOut(residuals)
	z := scores(r.left)
	r.noise = max(excess(z), rounding)
	likeliest := max(meanSquare(z), rounding)
	for _, variance := range r.left.Variances {
		loss += math.Log(likeliest * variance)
	}
	return loss
}

// squaredErrors returns those that the model should have at the rows of X.
func (r *regression) squaredErrors(ctx context.Context, X *mat.Dense) ([]float64, error) {
	squares, err := r.shape(ctx, X)
	if err != nil {
		return nil, err
	}
	own, err := laplace.Combine(ctx, r.features, r.parameters, X)
	if err != nil {
		return nil, err
	}
	Y, err := r.model.Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	for i := range squares {
		difference := Y.At(i, r.output)/r.unit - r.mean - own.At(i, 0)
		squares[i] = r.noise*squares[i] + difference*difference
	}
	return squares, nil
}

// scoresAt returns the model's residuals at other samples, over their standard deviations.
func (r *regression) scoresAt(ctx context.Context, s model.Samples) ([]float64, error) {
	R, err := residualsOf(ctx, r.model, s)
	if err != nil {
		return nil, err
	}
	variances, err := r.squaredErrors(ctx, s.X)
	if err != nil {
		return nil, err
	}
	floats.AddConst(r.noise, variances)
	return scores(model.LeftOut{Residuals: inUnits(mat.Col(nil, r.output, R), r.unit), Variances: variances}), nil
}
