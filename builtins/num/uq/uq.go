// Package uq gives the statistics of a function's values when its inputs are random: exactly for an
// orthonormal polynomial, and otherwise by randomised quasi-Monte Carlo. Those of a fitted model carry its own
// error, and follow its runs where these do not fill a box.
package uq

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// An Estimate is some figures for each output, a row each, and their standard errors. An error is infinite
// where the samples cannot tell.
type Estimate struct {
	Values, Errors *mat.Dense
	Points         int // at which the function was evaluated; 0 if the figures are exact
}

func zeros(outputs, figures int) Estimate {
	return Estimate{Values: mat.NewDense(outputs, figures, nil), Errors: mat.NewDense(outputs, figures, nil)}
}

// meanAndDeviation returns the mean and the standard deviation of values with weights, or with equal ones for
// nil. No square overflows or underflows, and a large offset costs no digits.
func meanAndDeviation(y, weights []float64) (mean, deviation float64) {
	shares := make([]float64, len(y))
	if weights == nil {
		simd.Fill(shares, 1/float64(len(y)))
	} else {
		simd.Scale(shares, weights, 1/simd.Sum(weights))
	}
	rough := simd.Dot(shares, y)
	residuals := make([]float64, len(y))
	for i := range y {
		residuals[i] = y[i] - rough
	}
	correction := simd.Dot(shares, residuals)
	for i, share := range shares {
		residuals[i] = math.Sqrt(share) * (y[i] - rough - correction)
	}
	if slices.Min(y) == slices.Max(y) {
		return y[0], 0
	}
	return rough + correction, linalg.Norm(residuals)
}

// over returns the mean over the replicates of some figures, with its standard error.
func over(outputs, points int, figures func(replicate, output int) []float64) (e Estimate) {
	for k := range outputs {
		var all []float64
		for r := range quad.NumReplicates {
			all = append(all, figures(r, k)...)
		}
		table := mat.NewDense(quad.NumReplicates, len(all)/quad.NumReplicates, all)
		if k == 0 {
			e = zeros(outputs, table.RawMatrix().Cols)
		}
		for j := range table.RawMatrix().Cols {
			mean, deviation := meanAndDeviation(mat.Col(nil, j, table), nil)
			e.Values.Set(k, j, mean)
			e.Errors.Set(k, j, deviation/math.Sqrt(quad.NumReplicates-1))
		}
	}
	e.Points = points
	return e
}

// columns evaluates f, and returns the values of each output. There must be so many, unless that is 0.
func columns(ctx context.Context, f model.Func, X *mat.Dense, outputs int) ([][]float64, error) {
	Y, err := model.Finite(ctx, "the function", f, X)
	if err != nil {
		return nil, err
	}
	values := make([][]float64, Y.RawMatrix().Cols)
	if outputs > 0 && len(values) != outputs {
		return nil, fmt.Errorf("the function has %d outputs at some points and %d at others", outputs, len(values))
	}
	for k := range values {
		values[k] = mat.Col(nil, k, Y)
	}
	return values, nil
}

// replicated holds a number for each point of each replicate.
type replicated [quad.NumReplicates][]float64

// draws are the values of each output at the points so far, and the points' weights, which are nil if equal.
type draws struct {
	values  []replicated
	weights replicated
	points  int
}

// sampled evaluates f at more and more points, until the estimate from them is settled or the points run out.
func (s *Study) sampled(ctx context.Context, p proposal, estimate func(*draws) (Estimate, bool)) (Estimate, error) {
	const mostPoints = 1 << 20
	q, err := quad.NewReplicates(p.source(), 1)
	if err != nil {
		return Estimate{}, err
	}
	if s.doubts != nil { // few points may be enough
		q.First = 256
	}
	task := work.Start(ctx, "sampling", mostPoints)
	defer task.End()
	var d draws
	visit := func(r int, U *mat.Dense) error {
		X, weights := p.place(U)
		fresh, err := columns(ctx, s.f, X, len(d.values))
		if err != nil {
			return err
		}
		if d.values == nil {
			d.values = make([]replicated, len(fresh))
		}
		for k, y := range fresh {
			d.values[k][r] = append(d.values[k][r], y...)
		}
		d.weights[r] = append(d.weights[r], weights...)
		task.Add(X.RawMatrix().Rows)
		return limit.Check(16*mostPoints*float64(len(fresh)), "sampling %d outputs", len(fresh))
	}
	for {
		if err := q.Double(ctx, visit); err != nil {
			return Estimate{}, err
		}
		d.points = q.Len()
		e, settled := estimate(&d)
		if settled || d.points >= mostPoints {
			return e, nil
		}
	}
}

// Quantiles returns the values below which the given shares of each output lie.
func (s *Study) Quantiles(ctx context.Context, shares []float64) (Estimate, error) {
	const (
		goal        = 1e-3 // the error to reach, in standard deviations
		leastBeyond = 5    // points of each replicate beyond every quantile
		mostShares  = 100_000
	)
	if len(shares) == 0 || len(shares) > mostShares || !(slices.Min(shares) > 0 && slices.Max(shares) < 1) {
		first := shares[:min(len(shares), 5)]
		return Estimate{}, fmt.Errorf("q must be 1 to %d shares, each above 0 and below 1, got %.4g", mostShares, first)
	}
	tail := min(slices.Min(shares), 1-slices.Max(shares))
	enough := false
	e, err := s.sampled(ctx, s.proposal(), func(d *draws) (Estimate, bool) {
		e := over(len(d.values), d.points, func(r, k int) []float64 { return quantilesOf(d.values[k][r], shares) })
		enough = tail*float64(d.points) >= leastBeyond*quad.NumReplicates
		settled := true
		for k, y := range d.values {
			_, deviation := meanAndDeviation(y[0], nil)
			allowed := max(goal, s.enough(s.doubt(k).relative())) * deviation
			settled = settled && slices.Max(e.Errors.RawRowView(k)) <= allowed
		}
		return e, enough && (settled || s.spent(d.points))
	})
	if err != nil {
		return Estimate{}, err
	}
	if !enough {
		return Estimate{}, fmt.Errorf("a tail of %.1g is too thin to sample; the least is 1e-4", tail)
	}
	e.Errors.Apply(func(k, _ int, x float64) float64 { return math.Hypot(x, s.doubt(k).rmse) }, e.Errors)
	return e, nil
}

// quantilesOf sorts y, and returns its quantiles.
func quantilesOf(y, shares []float64) []float64 {
	slices.Sort(y)
	quantiles := make([]float64, len(shares))
	for i, share := range shares {
		at := max(0, share*float64(len(y))-0.5)
		lo, hi := y[int(at)], y[min(int(at)+1, len(y)-1)]
		quantiles[i] = lo + (at-math.Floor(at))*(hi-lo)
	}
	return quantiles
}
