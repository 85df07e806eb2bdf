package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
)

// A calibration turns the predictions of a blend's members into one distribution, which agrees with the residuals at
// held-out rows.
type calibration struct {
	Members []memberShare `json:"members"`
	Spread  float64       `json:"spread"` // the weight of the members' spread in the variance

	// The variance is multiplied by the exponential of a linear function, of the features of the inputs and the value.
	Slopes       []float64  `json:"slopes"`
	Centre       float64    `json:"centre"` // of the values
	Scale        float64    `json:"scale"`
	LogVariances [2]float64 `json:"log_variances"` // the least and the greatest at held-out rows

	Stretch    float64 `json:"stretch"`     // a further factor on the function's variance
	NoiseShare float64 `json:"noise_share"` // of what the members call noise; the rest is detail that they have missed

	// A residual over its standard deviation is Width times Student's t with so many degrees of Freedom.
	Width   float64 `json:"width"`
	Freedom float64 `json:"freedom"`
}

type memberShare struct {
	Weight     float64 `json:"weight"`
	Scale      float64 `json:"scale"` // of its variance
	NoiseScale float64 `json:"noise_scale"`
}

// mix returns the mixture of the members' predictions.
func (c *calibration) mix(members []prediction) prediction {
	n := len(members[0].Mean)
	mixed := prediction{make([]float64, n), make([]float64, n), make([]float64, n)}
	for k, m := range members {
		simd.Axpy(mixed.Mean, m.Mean, c.Members[k].Weight)
	}
	for k, m := range members {
		share, offsets := c.Members[k], difference(m.Mean, mixed.Mean)
		simd.Recur(mixed.Variance, offsets, offsets, mixed.Variance, share.Weight*c.Spread, 1)
		simd.Axpy(mixed.Variance, m.Variance, share.Weight*share.Scale)
		simd.Axpy(mixed.Noise, m.Noise, share.Weight*share.NoiseScale)
	}
	return mixed
}

// ownFeatures is the number of those that do not come from the inputs.
const ownFeatures = 4

// featureCount returns the number of features of so many inputs. Too many have none of their own.
func featureCount(inputs int) int {
	const most = 50
	if inputs > most {
		return ownFeatures
	}
	return ownFeatures + 2*inputs
}

// features returns a row for each point: 1, its value and that squared, the logarithm of its variance, and its inputs
// and their squares.
func (c *calibration) features(p prediction, inputs *mat.Dense) *mat.Dense {
	const farthest = 3
	count := featureCount(inputs.RawMatrix().Cols)
	F, d := mat.NewDense(len(p.Mean), count, nil), (count-ownFeatures)/2
	least, greatest := c.LogVariances[0], c.LogVariances[1]
	for i, y := range p.Mean {
		logVariance := max(least, min(p.logVariance(i), greatest)) - (least+greatest)/2
		z := max(-farthest, min((y-c.Centre)/c.Scale, farthest))
		row := append(F.RawRowView(i)[:0], 1, z, (z*z-1)/2, logVariance)
		for _, x := range inputs.RawRowView(i)[:d] {
			row = append(row, math.Sqrt(3)*x, 1.5*x*x-0.5)
		}
	}
	return F
}

func (p prediction) logVariance(i int) float64 {
	return math.Log(p.Variance[i] + p.Noise[i] + leastVariance)
}

func (c *calibration) factors(F *mat.Dense) []float64 {
	factors := make([]float64, F.RawMatrix().Rows)
	for i := range factors {
		factors[i] = math.Exp(simd.Dot(F.RawRowView(i), c.Slopes))
	}
	return factors
}

// calibrate returns the distribution of the function and the noise, given the mixture.
func (c *calibration) calibrate(mixed prediction, inputs *mat.Dense) prediction {
	out := prediction{mixed.Mean, slices.Clone(mixed.Variance), slices.Clone(mixed.Noise)}
	for i, factor := range c.factors(c.features(mixed, inputs)) {
		out.Variance[i] = c.Stretch * factor * (mixed.Variance[i] + (1-c.NoiseShare)*mixed.Noise[i])
		out.Noise[i] = factor * c.NoiseShare * mixed.Noise[i]
	}
	return out
}

// halfWidth returns that of the interval at a level, in standard deviations.
func (c *calibration) halfWidth(level float64) float64 {
	return c.Width * distuv.StudentsT{Sigma: 1, Nu: c.Freedom}.Quantile((1+level)/2)
}

// trustMembers leaves their variance as it is.
func (c *calibration) trustMembers() {
	clear(c.Slopes)
	c.NoiseShare, c.Width, c.Freedom = 0, 1, 30
}

// fit sets all but the members' shares, from the mixture and the residuals at the held-out rows.
func (c *calibration) fit(e *evidence, held prediction, residuals []float64, t tuning) {
	c.Centre, c.Scale = stat.PopMeanStdDev(e.Values, nil)
	c.Scale, c.Stretch = max(c.Scale, 1e-150), 1
	scores := make([]float64, len(residuals))
	for i, r := range residuals {
		scores[i] = math.Copysign(math.Sqrt((r*r+leastVariance)/(held.Variance[i]+held.Noise[i]+leastVariance)), r)
	}
	logs := make([]float64, len(scores))
	for i := range logs {
		logs[i] = held.logVariance(i)
	}
	c.LogVariances = [2]float64{slices.Min(logs), slices.Max(logs)}
	F := c.features(held, e.Held)
	c.fitSlopes(F, scores, t)
	for i, factor := range c.factors(F) {
		scores[i] /= math.Sqrt(factor)
	}
	size := rms(scores)
	c.Slopes[0] += 2 * math.Log(size)
	floats.Scale(1/size, scores)

	c.NoiseShare = noiseShare(scores, e.Nearest)
	if mean(held.Noise) < 1e-9*c.Scale*c.Scale { // so little is the rounding of a solver
		c.NoiseShare = 0
	}
	c.fitTails(scores)
	noisy := c.NoiseShare * mean(held.Noise) / (mean(held.Noise) + mean(held.Variance) + leastVariance)
	c.Width *= math.Pow(t.Widening, 1-noisy)
	if e.isFullGrid() { // the error between levels is much the same everywhere, and is held or missed as a whole
		c.Width *= t.WideningBetween
	}
}

// fitSlopes maximises the posterior of the slopes by Fisher scoring. The scores are taken to follow Student's t, so
// that a few large ones do not decide.
func (c *calibration) fitSlopes(F *mat.Dense, scores []float64, t tuning) {
	const freedom, iterations = 4.0, 60
	count := F.RawMatrix().Cols
	precisions := slices.Repeat([]float64{float64(count-ownFeatures) / (t.InputSlopes * t.InputSlopes)}, count)
	value, variance := math.Pow(t.ValueSlopes, -2), math.Pow(t.VarianceSlope, -2)
	copy(precisions, []float64{0, value, value, variance})
	information := mat.NewSymDense(count, nil)
	information.SymOuterK(freedom/(2*(freedom+3)), F.T())
	for j, precision := range precisions {
		information.SetSym(j, j, information.At(j, j)+precision)
	}
	var factors mat.Cholesky
	factors.Factorize(information) // it is positive definite: the first column is all ones, and the rest have priors

	c.Slopes = make([]float64, count)
	c.Slopes[0] = 2 * math.Log(robustSize(scores))
	for range iterations {
		gradient := make([]float64, count)
		for i, factor := range c.factors(F) {
			square := scores[i] * scores[i] / factor
			simd.Axpy(gradient, F.RawRowView(i), ((freedom+1)*square/(freedom+square)-1)/2)
		}
		simd.Recur(gradient, precisions, c.Slopes, gradient, -1, 1)
		step := mat.NewVecDense(count, gradient)
		_ = factors.SolveVecTo(step, step) // it only warns of the condition number
		floats.AddScaled(c.Slopes, 0.7, gradient)
	}
}

// noiseShare returns how much the scores look like noise, which has light tails and tells nothing of its neighbours.
func noiseShare(scores []float64, nearest []int) float64 {
	n := float64(len(scores))
	doubt := 2 / math.Sqrt(n)
	typical := robustSize(scores)
	generous := typical * (1 + doubt)
	lightness := min(1, generous*generous)
	signs := make([]float64, len(scores))
	for i, z := range scores {
		signs[i] = max(-1, min(z/typical, 1))
	}
	likeness := simd.Dot(signs, model.Pick(signs, nearest)) / simd.Dot(signs, signs)
	return lightness * max(0, 1-3*max(0, likeness-doubt))
}

// fitTails finds the likeliest Student's t for scores of variance 1, and widens it if it does not hold its share of
// them (split conformal prediction).
func (c *calibration) fitTails(scores []float64) {
	const level = 0.95
	n := float64(len(scores))
	best := math.Inf(-1)
	for _, freedom := range []float64{2.5, 4, 7, 15, 50} {
		width := 1.0
		for range 20 { // expectation-maximisation
			sum := 0.0
			for _, z := range scores {
				sum += z * z * (freedom + 1) / (freedom + z*z/(width*width))
			}
			width = math.Sqrt(sum / n)
		}
		likelihood, law := 0.0, distuv.StudentsT{Sigma: width, Nu: freedom}
		for _, z := range scores {
			likelihood += law.LogProb(z)
		}
		if likelihood > best {
			best, c.Width, c.Freedom = likelihood, width, 1/(1/freedom+1/n)
		}
	}
	sizes := make([]float64, len(scores))
	simd.Abs(sizes, scores)
	slices.Sort(sizes)
	seen := sizes[min(len(sizes)-1, int(level*n))]
	c.Width *= math.Sqrt(max(1, seen/c.halfWidth(level)))
}
