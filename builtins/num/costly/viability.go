package costly

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/transform"
)

// Coordinates returns the map from a domain to the standard coordinates in which processes see it.
func Coordinates(dom dist.Joint) *transform.Scaling {
	s := &transform.Scaling{Inputs: len(dom)}
	for j, in := range dom {
		s.Columns = append(s.Columns, transform.ColumnsOf(j, in)...)
	}
	return s
}

// Viability learns where a function fails. It is a Gaussian process that is 1 at good runs and -1 at failed ones, and
// whose sign decides. Failures that strike at random become its noise.
type Viability struct {
	domain      dist.Joint
	frontier    *Frontier
	coordinates *transform.Scaling
	tuner       kernel.Tuner
	posterior   *kernel.Posterior // nil unless runs of both kinds are known
}

// NewViability returns that of a function of which no failure is known.
func NewViability(dom dist.Joint) *Viability {
	tuner := kernel.Tuner{Recipe: kernel.Recipe{Kind: kernel.Matern32}}
	return &Viability{domain: dom, coordinates: Coordinates(dom), tuner: tuner}
}

// Learn takes in the points of all the runs so far, and which rows of them are good.
func (v *Viability) Learn(ctx context.Context, X *mat.Dense, good []int) (err error) {
	const most = 2000 // runs, beyond which the process would be slow
	rows := X.RawMatrix().Rows
	if len(good) == 0 || len(good) == rows {
		return nil
	}
	signs := slices.Repeat([]float64{-1}, rows)
	for _, i := range good {
		signs[i] = 1
	}
	failed := slices.DeleteFunc(sample.Subset(rows, rows), func(i int) bool { return signs[i] > 0 })
	v.frontier = NewFrontier(v.domain, model.Take(X, good), model.Take(X, failed))
	s := model.Samples{X: v.coordinates.Apply(X), Y: model.Column(signs)}
	v.posterior, err = v.tuner.Fit(ctx, s.Take(sample.Subset(rows, most)))
	return err
}

// At returns the probability that a run succeeds at each row of X. A process of a few failures would put them down
// to chance, so this is also low wherever a failed run is nearer than any good one.
func (v *Viability) At(ctx context.Context, X *mat.Dense) ([]float64, error) {
	chances, err := v.believed(ctx, X)
	if err != nil || v.posterior == nil {
		return chances, err
	}
	sides, err := v.frontier.Eval(ctx, X)
	for i, side := range sides.RawMatrix().Data {
		const sharpness = 4
		odds := math.Pow((1+side)/(1-side), sharpness) // of failure, from the ratio of the two distances
		chances[i] = min(chances[i], 1/(1+odds))
	}
	return chances, err
}

// block is how many points make one piece of work.
const block = 1024

// believed returns that probability by the process alone.
func (v *Viability) believed(ctx context.Context, X *mat.Dense) ([]float64, error) {
	chances := slices.Repeat([]float64{1}, X.RawMatrix().Rows)
	if v.posterior == nil {
		return chances, nil
	}
	return chances, par.Try(ctx, par.Count(len(chances), block), func(k int) error {
		first := k * block
		b, err := v.posterior.At(ctx, v.coordinates.Apply(model.Rows(X, first, min(first+block, len(chances)))))
		if err != nil {
			return err
		}
		for i, mean := range b.Mean {
			chances[first+i] = distuv.UnitNormal.CDF(mean / math.Sqrt(b.Variance[i]+v.posterior.Noise()))
		}
		return nil
	})
}

// Rows returns those of X at which a run is likelier to succeed than to fail, or all if there are none.
func (v *Viability) Rows(ctx context.Context, X *mat.Dense) (rows []int, err error) {
	chances, err := v.At(ctx, X)
	for i, chance := range chances {
		if chance > 0.5 {
			rows = append(rows, i)
		}
	}
	if rows == nil {
		rows = sample.Subset(len(chances), len(chances))
	}
	return rows, err
}
