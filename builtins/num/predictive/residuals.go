package predictive

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

const (
	// rounding is the variance that a few roundings give a value of size 1. No model is surer than that.
	rounding = 64 * linalg.Epsilon * linalg.Epsilon
	// significant is how many standard errors a statistic must be from what noise would give, to count.
	significant = 3
	// leastNoise is the variance, in units of an output's size, below which residuals are not taken for noise.
	leastNoise = 1e-8
)

func meanSquare(x []float64) float64 { return simd.Dot(x, x) / float64(len(x)) }

// unitOf returns the size of some values, which is positive.
func unitOf(y []float64) float64 {
	size := floats.Norm(y, math.Inf(1))
	if size == 0 {
		return 1
	}
	return size
}

// spread returns the standard deviation of values of any size.
func spread(y []float64) float64 {
	unit := unitOf(y)
	return unit * stat.PopStdDev(inUnits(y, unit), nil)
}

func inUnits(y []float64, unit float64) []float64 {
	scaled := make([]float64, len(y))
	for i, x := range y {
		scaled[i] = x / unit
	}
	return scaled
}

// scores returns the residuals over their standard deviations.
func scores(left model.LeftOut) []float64 {
	z := make([]float64, len(left.Residuals))
	for i, r := range left.Residuals {
		z[i] = r / math.Sqrt(left.Variances[i])
	}
	return z
}

// excess returns the factor on the variance at which the scores have variance 1, and 95% of them lie within the
// interval of that level.
func excess(scores []float64) float64 {
	const level, halfWidth = 0.95, 1.96
	sizes := make([]float64, len(scores))
	simd.Abs(sizes, scores)
	slices.Sort(sizes)
	seen := sizes[int(level*float64(len(sizes)-1))] / halfWidth
	return max(meanSquare(scores), seen*seen)
}

// widen raises the variances if the scores are larger than chance would make them.
func (s *Scale) widen(scores []float64) {
	factor := excess(scores)
	if factor > 1+significant*math.Sqrt(2/float64(len(scores))) {
		s.Gain *= factor
		s.Misfit *= factor
		s.Noise *= factor
		s.Typical *= math.Sqrt(factor)
	}
}

// doubtNoise counts the noise as the model's own misfit, unless the scores at the samples look like noise: they are not
// minute, have light tails, and tell nothing of their neighbours.
func (s *Scale) doubtNoise(scores []float64, pairs [][2]int) {
	n, variance := float64(len(scores)), meanSquare(scores)
	kurtosis, agreements := 0.0, 0.0
	for _, z := range scores {
		square := z * z / variance
		kurtosis += square * square / n
	}
	for _, pair := range pairs {
		agreements += math.Copysign(1, scores[pair[0]]*scores[pair[1]])
	}
	heavy := kurtosis-3 > significant*math.Sqrt(24/n)
	alike := agreements > (significant-1)*math.Sqrt(float64(len(pairs))) // fitting makes noise at neighbours unlike
	if s.Noise < leastNoise || heavy || alike {
		s.Misfit += s.Noise
		s.Noise = 0
	}
}

// neighbours returns distinct pairs of a row of X and the row nearest to it, for at most a thousand rows.
func neighbours(X *mat.Dense) (pairs [][2]int) {
	const mostPairs = 1000
	box, Z := dist.Around(X), &mat.Dense{}
	Z.Apply(func(_, j int, x float64) float64 {
		low, high := box[j].Support()
		return (x - low) / (high - low)
	}, X)
	rows, seen := Z.RawMatrix().Rows, map[[2]int]bool{}
	for _, i := range sample.Subset(rows, mostPairs) {
		nearest, least := i, math.Inf(1)
		for other := range rows {
			distance := floats.Distance(Z.RawRowView(i), Z.RawRowView(other), 1)
			if other != i && distance < least {
				nearest, least = other, distance
			}
		}
		pair := [2]int{min(i, nearest), max(i, nearest)}
		if nearest != i && !seen[pair] {
			seen[pair] = true
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// residualsOf returns how far the samples lie above a model.
func residualsOf(ctx context.Context, m model.Func, s model.Samples) (*mat.Dense, error) {
	R, err := m.Eval(ctx, s.X)
	if err != nil {
		return nil, err
	}
	R.Sub(s.Y, R)
	return R, nil
}
