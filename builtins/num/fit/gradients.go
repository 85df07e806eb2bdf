package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
)

// Contradicted returns the inputs in which the gradient G of one output at the rows of X cannot be right. It is given
// the slopes there of a model of the values alone, and that model's error.
//
// True derivatives are the model's plus what it missed, which is unrelated to them. So their regression on the model's
// has a factor near 1, however rough the model or noisy the derivatives. A wrong sign, unit or column gives another.
func Contradicted(X, G, slopes *mat.Dense, rmse float64) (inputs []int) {
	rows, d := X.Dims()
	for j := range d {
		given, own := mat.Col(nil, j, G), mat.Col(nil, j, slopes)
		factor := simd.Dot(given, own) / simd.Dot(own, own)
		simd.Axpy(given, own, -factor)
		chance := rms(given) / rms(own) / math.Sqrt(float64(rows))
		bias := math.Abs(factor - 1)
		effect := rms(own) * stat.PopStdDev(mat.Col(nil, j, X), nil)
		if bias > leastBias && bias > biasScore*chance && min(bias, 1)*effect > biasOverError*rmse {
			inputs = append(inputs, j)
		}
	}
	return inputs
}

// SuspectGain is the share of the held-out error that contradicted gradients may leave, and yet be believed.
const SuspectGain = 0.8

// gradientsAt returns the derivatives at some rows in the problem's unit, with NaN for inputs that have none.
func (p *problem) gradientsAt(rows []int) *mat.Dense {
	G := model.Take(p.gradients, model.Pick(p.rows, rows))
	G.Apply(func(_, j int, g float64) float64 {
		if dist.Count(p.Domain[j]) > 0 || p.region.Inputs[j].Indicator {
			return math.NaN()
		}
		return g / p.unit
	}, G)
	return G
}

// contradicted returns the inputs whose derivatives a model of the values rules out. It has the given error, and so
// many of its units make one of the problem's.
func (p *problem) contradicted(ctx context.Context, m model.Model, unit, rmse float64) ([]int, error) {
	slopes, err := m.Gradient(ctx, p.X)
	if err != nil {
		return nil, err
	}
	slopes.Scale(1/unit, slopes)
	return Contradicted(p.X, p.gradientsAt(allBut(len(p.y), nil)), slopes, rmse/math.Abs(unit)), nil
}

// gradients returns the derivatives at some rows as the models in these coordinates see them.
func (c *coordinates) gradients(p *problem, rows []int) *mat.Dense {
	G := p.gradientsAt(rows)
	for k, i := range rows {
		floats.Scale(c.link.Slope(p.y[i]), G.RawRowView(k))
	}
	if c.trend != nil {
		c.removeTrend(p, rows, G)
	}
	own := *c.scaling
	own.Columns = own.Columns[:len(c.standard)]
	return own.Pushforward(model.Take(p.X, rows), G)
}

// fitKnown fits an estimator. One that refuses gradients with unknown derivatives gets the values alone.
func fitKnown(ctx context.Context, estimator model.Estimator, s model.Samples) (model.Fitted, error) {
	fitted, err := estimator.Fit(ctx, s)
	if err != nil && ctx.Err() == nil && s.G != nil && math.IsNaN(mat.Sum(s.G)) {
		return estimator.Fit(ctx, model.Samples{X: s.X, Y: s.Y})
	}
	return fitted, err
}

// takeGradients lets the search use the gradients, unless they contradict the values or make the quick models worse.
func (s *search) takeGradients(ctx context.Context) error {
	without, err := s.confirm(ctx, s.screened)
	if err != nil {
		return err
	}
	var suspects []int
	if len(without) > 0 {
		best := without[0]
		suspects, err = s.contradicted(ctx, best.trials[0].member(), 1, best.pooledError())
		if err != nil {
			return err
		}
	}
	var offered []*coordinates
	for _, c := range s.offered {
		enhanced := *c
		enhanced.enhanced = true
		enhanced.note += ", gradients"
		offered = append(offered, &enhanced)
	}
	tried, err := s.tryQuick(ctx, offered)
	if err != nil {
		return err
	}
	factor := gradientLoss
	if suspects != nil { // a model of few values can be wrong itself, so they may still prove their worth
		factor = SuspectGain
	}
	adopted, err := s.adopt(ctx, offered, tried, factor)
	if !adopted {
		s.doubts = doubts{contradicted: suspects, harmful: suspects == nil}
	}
	return err
}
