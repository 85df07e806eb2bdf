package kernel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/work"
)

// ProcessKinds lists the kernels that a Gaussian process can have.
var ProcessKinds = []Kind{Gaussian, Matern52, Matern32}

// TuningRows is the most samples whose likelihood is maximised.
const TuningRows = 1000

var errOverflow = errors.New("the likelihood overflows; scale y to about 1")

// FitProcess returns the plain Gaussian process of one output that is likeliest among the given kinds.
func FitProcess(ctx context.Context, X, y *mat.Dense, kinds []Kind) (*Machine, error) {
	if err := linalg.CheckSamples(X, y); err != nil {
		return nil, err
	}
	if y.RawMatrix().Cols != 1 {
		return nil, errors.New("a Gaussian process has one output")
	}
	some := model.Samples{X: X, Y: y}.Take(sample.Subset(X.RawMatrix().Rows, TuningRows))
	tuned := make([]*likelihood, len(kinds))
	task := work.Start(ctx, "Gaussian process", len(kinds))
	defer task.End()
	err := par.Try(ctx, len(kinds), func(i int) error {
		if !slices.Contains(ProcessKinds, kinds[i]) {
			return fmt.Errorf("the kernel must be one of %q, got %q", ProcessKinds, kinds[i])
		}
		defer task.Add(1)
		space := newHyperspace(Recipe{Kind: kinds[i]}, some.X, nil)
		tuned[i] = newLikelihood(ctx, space, some.X, some.Y.RawMatrix().Data)
		return tuned[i].maximise(tuned[i].isotropicStart(), thoroughEvaluations)
	})
	if err != nil {
		return nil, err
	}
	best := tuned[0]
	for _, l := range tuned {
		if l.least < best.least {
			best = l
		}
	}
	if best.best == nil {
		return nil, errOverflow
	}
	return best.best.machine.Condition(ctx, X, y)
}

// A processEstimator tunes a recipe on some of the samples, and conditions it on all.
type processEstimator struct {
	Recipe
	domain            dist.Joint
	rows, evaluations int       // of the tuning
	start             []float64 // nil starts from nothing
}

// Work of the tuning: rows, and evaluations of the likelihood.
const (
	roughRows           = 120
	quickRows           = 400
	finalRows           = 800
	evaluations         = 70
	cautiousEvaluations = 40
	warmEvaluations     = 20
	thoroughEvaluations = 200
)

// Fit implements model.Estimator.
func (e processEstimator) Fit(ctx context.Context, s model.Samples) (model.Fitted, error) {
	if e.takesGradients(s) {
		return e.fitEnhanced(ctx, s)
	}
	some := s.Take(sample.Subset(s.Len(), e.rows))
	l := newLikelihood(ctx, newHyperspace(e.Recipe, some.X, e.domain), some.X, some.Y.RawMatrix().Data)
	start, err := e.startOf(ctx, l, some)
	if err == nil {
		err = l.maximise(start, e.evaluations)
	}
	if err != nil {
		return model.Fitted{}, err
	}
	if l.best == nil {
		return model.Fitted{}, model.ErrUnfit
	}
	p, err := l.best.conditionStably(ctx, s)
	if err != nil {
		return model.Fitted{}, err
	}
	warm := processEstimator{e.Recipe, e.domain, finalRows, warmEvaluations, l.at}
	noise := p.machine.Penalty * p.machine.Variances[0]
	fitted := model.Fitted{Model: p, Name: e.String(), Noise: noise, WarmStart: warm}
	if s.Len() <= ExactRows {
		fitted.LeaveOneOut = p.leaveOneOut
	}
	return fitted, nil
}

// startOf returns where the tuning starts. A recipe with more to learn starts from a rough plain process.
func (e processEstimator) startOf(ctx context.Context, l *likelihood, s model.Samples) ([]float64, error) {
	plain := Recipe{Kind: e.Kind, Ordinary: e.Ordinary, Exact: e.Exact}
	switch {
	case e.start != nil:
		return e.start, nil
	case e.Recipe == plain:
		return l.isotropicStart(), nil
	}
	s = s.Take(sample.Subset(s.Len(), max(roughRows, s.Len()/2)))
	rough := newLikelihood(ctx, newHyperspace(plain, s.X, e.domain), s.X, s.Y.RawMatrix().Data)
	err := rough.maximise(rough.isotropicStart(), warmEvaluations)
	return l.extend(rough.at, sample.Source(math.Float64bits(s.X.At(0, 0)))), err
}

// largestCoefficients bounds their norm, for values of size 1. Larger ones would lose more than 1e-10 to rounding, and
// give other values in another runtime.
const largestCoefficients = 5e4

// conditionStably raises the penalty until the coefficients are small.
func (p *Process) conditionStably(ctx context.Context, s model.Samples) (*Process, error) {
	for penalty := p.machine.Penalty; ; {
		out, err := p.condition(ctx, s, penalty)
		if err != nil {
			return nil, err
		}
		excess := mat.Norm(out.machine.Coefficients, 2) / largestCoefficients
		if !(excess > 1) {
			return out, nil
		}
		penalty = out.machine.Penalty * max(2, excess)
	}
}

func estimatorsOf(p model.Problem, evaluations int, recipes ...Recipe) []model.Estimator {
	var estimators []model.Estimator
	for _, r := range recipes {
		estimators = append(estimators, processEstimator{r, p.Inputs, quickRows, evaluations, nil})
	}
	return estimators
}

func quickEstimators(p model.Problem) []model.Estimator {
	return estimatorsOf(p, evaluations, Recipe{Kind: Matern52})
}

// estimators returns the recipes that fit tries. Each rich one overfits in a way of its own, and their mean is often
// better than the best.
func estimators(p model.Problem) []model.Estimator {
	const mostRichRows, mostRichInputs = 2500, 100
	d := len(p.Inputs)
	free := []Recipe{{Kind: Gaussian}}
	if p.Rows > mostRichRows || d > mostRichInputs {
		return estimatorsOf(p, evaluations, append(free, Recipe{Kind: Matern32})...)
	}
	free = append(free, Recipe{Kind: Gaussian, Warped: true}, Recipe{Kind: Matern32, Warped: true, Additive: true})
	trend := Recipe{Kind: Matern52, Warped: true, Additive: true, Linear: true, Cautious: true}
	cautious := []Recipe{trend}
	if d > 1 {
		free = append(free,
			Recipe{Kind: Gaussian, Warped: true, Additive: true},
			Recipe{Kind: Gaussian, Warped: true, Directions: min(d, 4), Reach: 1.5},
		)
		additive := trend
		additive.Linear = false
		cautious = append(cautious, trend.along(1, 0.3), trend.along(min(d, 4), 0.15), additive.along(2, 0.5))
	}
	return append(estimatorsOf(p, evaluations, free...), estimatorsOf(p, cautiousEvaluations, cautious...)...)
}

func (r Recipe) along(directions int, reach float64) Recipe {
	r.Directions, r.Reach = directions, reach
	return r
}
