package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A standing is what the evidence says of one finalist.
type standing struct {
	residuals   []float64
	held        float64   // their mean square
	scale       float64   // the factor that makes its variance agree with them
	noiseScale  float64   // and the one for its noise
	copyWeights []float64 // which sum to 1
	mean        []float64 // of its copies, at the probes
	variance    float64   // of the function, as a mean over the region
	noise       float64
	// Its mean square error over the region, with the noise, is taken to be shift times held, plus excess.
	shift, excess float64
}

func (e *evidence) standingOf(r record, t tuning) *standing {
	s := &standing{residuals: difference(e.Values, r.Held.Mean)}
	s.held = meanSquare(s.residuals) + leastVariance
	claims := make([]float64, len(e.Values))
	simd.Add(claims, r.Held.Variance, r.Held.Noise)
	floats.AddConst(leastVariance, claims)
	ratios, noiseShare := 0.0, 0.0
	for i, claim := range claims {
		ratios += (s.residuals[i]*s.residuals[i] + leastVariance) / claim / float64(len(claims))
		noiseShare += r.Held.Noise[i] / claim / float64(len(claims))
	}

	for _, c := range r.Copies {
		s.copyWeights = append(s.copyWeights, math.Pow(mean(c.Variance)+mean(c.Noise)+leastVariance, -t.CopyPower))
	}
	floats.Scale(1/floats.Sum(s.copyWeights), s.copyWeights)
	s.mean = make([]float64, len(r.Copies[0].Mean))
	for k, c := range r.Copies {
		simd.Axpy(s.mean, c.Mean, s.copyWeights[k])
		s.variance += s.copyWeights[k] * mean(c.Variance)
		s.noise += s.copyWeights[k] * mean(c.Noise)
	}

	// Held-out rows only test the variance that they have. What it claims beyond them has to be taken at its word.
	tested := floats.Sum(claims) / (floats.Sum(claims) + t.OwnRows*s.variance)
	s.scale = math.Pow(math.Pow(ratios, t.ScaleByRatios)*math.Pow(s.held/mean(claims), 1-t.ScaleByRatios), tested)
	if r.Conclusive {
		s.scale = 1
	}
	s.noiseScale = math.Pow(s.scale, noiseShare)
	if s.scale < 1 {
		s.noiseScale = s.scale
	}
	s.variance *= s.scale
	s.noise *= s.noiseScale

	change := (s.variance + s.noise + leastVariance) / (s.scale*mean(r.Held.Variance) + s.noiseScale*mean(r.Held.Noise) + leastVariance)
	s.shift = math.Pow(min(change, 1), t.ShiftDown) * math.Pow(max(change/t.ShiftSlack, 1), t.ShiftUp)
	return s
}

// standings returns those of all the finalists. A model that lies further from its rivals than their errors and its
// own allow is wrong somewhere, however well it does at the held-out rows.
func (e *evidence) standings(t tuning) []*standing {
	all := make([]*standing, len(e.Records))
	for k, r := range e.Records {
		all[k] = e.standingOf(r, t)
	}
	for _, s := range all {
		var bounds []float64
		for _, rival := range all {
			if rival != s {
				allowed := t.ConsensusSlack * math.Sqrt(rival.variance+rival.noise)
				bounds = append(bounds, max(0, rms(difference(s.mean, rival.mean))-allowed))
			}
		}
		if bounds != nil {
			s.excess = max(0, math.Pow(median(bounds), 2)-s.variance)
		}
	}
	return all
}

// blendWeights returns weights that sum to 1, and the blend's residuals at rows that did not choose them.
//
// The weights are the mean over resamples of the rows of a greedy choice with replacement, which is far steadier than
// least squares. The rows that a resample leaves out measure it.
func blendWeights(standings []*standing, rng *rand.Rand) (weights, residuals []float64) {
	const resamples, leastWeight = 64, 0.03
	n := len(standings[0].residuals)
	weights, residuals = make([]float64, len(standings)), make([]float64, n)
	times := make([]float64, n)
	for range resamples {
		counts := make([]float64, n)
		for range n {
			counts[rng.IntN(n)]++
		}
		shares := greedyShares(standings, counts)
		floats.AddScaled(weights, 1.0/resamples, shares)
		for i, count := range counts {
			if count > 0 {
				continue
			}
			times[i]++
			for k, s := range standings {
				residuals[i] += shares[k] * s.residuals[i]
			}
		}
	}
	for i := range residuals {
		residuals[i] /= max(times[i], 1)
	}
	ranked := slices.Sorted(slices.Values(weights))
	least := min(slices.Max(weights), max(leastWeight, ranked[max(0, len(ranked)-mostMembers)]))
	for k, w := range weights {
		if w < least {
			weights[k] = 0
		}
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return weights, residuals
}

// greedyShares adds one by one the model that most lowers the error of the mean, at rows that count so many times.
func greedyShares(standings []*standing, counts []float64) []float64 {
	const picks = 12
	n := len(counts)
	shares, sum, squares := make([]float64, len(standings)), make([]float64, n), make([]float64, n)
	for range picks {
		best, least := 0, math.Inf(1)
		for k, s := range standings {
			copy(squares, sum)
			simd.Axpy(squares, s.residuals, math.Sqrt(s.shift))
			simd.Mul(squares, squares, squares)
			if cost := simd.Dot(squares, counts)/float64(n) + (2*shares[k]+1)*s.excess; cost < least {
				best, least = k, cost
			}
		}
		simd.Axpy(sum, standings[best].residuals, math.Sqrt(standings[best].shift))
		shares[best]++
	}
	floats.Scale(1.0/picks, shares)
	return shares
}

// A verdict is the blend that the evidence favours, and what to expect of it.
type verdict struct {
	weights     []float64 // by finalist
	members     [][2]int  // the finalist and the copy of each in the blend
	calibration calibration
	residuals   []float64 // at the held-out rows
	rmse, noise float64
}

func (e *evidence) assess(t tuning) *verdict {
	const leastCopyWeight = 0.03
	standings := e.standings(t)
	v := &verdict{}
	v.weights, v.residuals = blendWeights(standings, sample.Source(e.Seed+1))

	c := &v.calibration
	folded := calibration{Spread: t.Spread}
	var inRegion, atHeld []prediction
	for k, s := range standings {
		if v.weights[k] == 0 {
			continue
		}
		share := memberShare{v.weights[k], s.scale, s.noiseScale}
		folded.Members, atHeld = append(folded.Members, share), append(atHeld, e.Records[k].Held)
		share.Scale *= 1 + s.excess/(s.variance+leastVariance)
		weights := slices.Clone(s.copyWeights)
		for i := range weights {
			if weights[i] < leastCopyWeight {
				weights[i] = 0
			}
		}
		for i, w := range weights {
			if w > 0 {
				share.Weight = v.weights[k] * w / floats.Sum(weights)
				c.Members, inRegion = append(c.Members, share), append(inRegion, e.Records[k].Copies[i])
				v.members = append(v.members, [2]int{k, i})
			}
		}
	}
	c.Spread = t.Spread
	c.fit(e, folded.mix(atHeld), v.residuals, t)
	if e.Records[v.members[0][0]].Conclusive {
		c.trustMembers()
	}

	mixed := c.mix(inRegion)
	atProbes := c.calibrate(mixed, e.Probes)
	claimed := mean(atProbes.Variance) + leastVariance
	estimate := claimed
	if !e.Records[v.members[0][0]].Conclusive {
		estimate = e.errorOf(v, standings, mixed.Mean, claimed, t)
	}
	c.Stretch *= estimate / claimed
	v.rmse, v.noise = math.Sqrt(estimate), math.Sqrt(mean(atProbes.Noise))
	return v
}

// errorOf returns the blend's mean square error over the region, given what its variance claims.
//
// A variance holds only as far as its model does. So it is weighed against a measure that needs no model: how far the
// last of the samples moved the fit over the whole region (a jackknife).
func (e *evidence) errorOf(v *verdict, standings []*standing, values []float64, claimed float64, t tuning) float64 {
	moved, before, after := 0.0, leastVariance, leastVariance
	trials := len(e.Records[0].Trials)
	for fold := range trials {
		step := slices.Clone(values[:trialProbes])
		for k, r := range e.Records {
			simd.Axpy(step, r.Trials[fold].Mean, -v.weights[k])
			before += v.weights[k] * standings[k].scale * mean(r.Trials[fold].Variance) / float64(trials)
		}
		moved += meanSquare(step) / float64(trials)
	}
	for k, s := range standings {
		after += v.weights[k] * s.variance
	}
	jackknife := t.JackknifeSize * (moved + leastVariance) * math.Pow(min(1, after/before), t.ShiftDown)
	estimate := math.Pow(claimed, 1-t.Jackknife) * math.Pow(jackknife, t.Jackknife)

	// Rivals that are as good at the held-out rows cannot all be right where they differ.
	const close = 2
	var distances []float64
	for k, s := range standings {
		if s.held*s.shift+s.excess < close*meanSquare(v.residuals) && v.weights[k] < 0.9 {
			distances = append(distances, meanSquare(difference(s.mean, values)))
		}
	}
	if distances != nil {
		estimate = max(estimate, t.Rivals*median(distances))
	}
	return t.Margin * estimate
}
