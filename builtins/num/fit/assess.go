package fit

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A standing is what the evidence says of one finalist.
type standing struct {
	residuals   []float64
	weighted    []float64 // they, as the choice of weights counts them
	held        float64   // their mean square
	scale       float64   // the factor that makes its variance agree with them
	noiseScale  float64   // and the one for its noise
	copyWeights []float64 // which sum to 1
	mean        []float64 // of its copies, at the probes
	variance    float64   // of the function, as a mean over the region
	noise       float64
	// Its mean square error over the region, with the noise, is taken to be shift times held, plus excess.
	shift, excess float64
	claim         float64 // its own account of its error, with any noise that the leaders do not see
}

func (e *evidence) standingOf(r record, t tuning) *standing {
	s := &standing{residuals: difference(e.Values, r.Held.Mean)}
	s.held = meanSquare(s.residuals) + leastVariance
	claims := make([]float64, len(e.Values))
	simd.Add(claims, r.Held.Variance, r.Held.Noise)
	floats.AddConst(leastVariance, claims)
	ratios, noiseShare := 0.0, 0.0
	for i, claim := range claims {
		ratios += math.Sqrt((s.residuals[i]*s.residuals[i]+leastVariance)/claim) / float64(len(claims))
		noiseShare += r.Held.Noise[i] / claim / float64(len(claims))
	}
	ratios *= ratios * math.Pi / 2 // from the mean size of normal scores to their variance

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
	if slices.Contains(e.Between, true) { // a symmetric function makes a held-out level look easy
		s.scale = max(s.scale, t.LeastScale)
	}
	if r.Conclusive {
		s.scale = 1
	}
	s.noiseScale = math.Pow(s.scale, noiseShare)
	if s.scale < 1 {
		s.noiseScale = s.scale
	}
	s.variance *= s.scale
	s.noise *= s.noiseScale

	tried := e.stratum(slices.Contains(e.Between, true))
	before := s.scale*mean(model.Pick(r.Held.Variance, tried)) + s.noiseScale*mean(model.Pick(r.Held.Noise, tried))
	change := (s.variance + s.noise + leastVariance) / (before + leastVariance)
	s.shift = math.Pow(min(change*t.FallSlack, 1), t.ShiftDown) * math.Pow(max(change/t.ShiftSlack, 1), t.ShiftUp)
	s.held = meanSquare(model.Pick(s.residuals, tried)) + leastVariance
	return s
}

// stratum returns the positions of the held-out rows that lie between levels, or of the others.
func (e *evidence) stratum(between bool) (positions []int) {
	for i, is := range e.Between {
		if is == between {
			positions = append(positions, i)
		}
	}
	return positions
}

// weighResiduals shifts each finalist's residuals to the region. If some were held out between levels, those at the
// levels stand for another use of the model, and count as much in all.
func (e *evidence) weighResiduals(standings []*standing, t tuning) {
	on, between := e.stratum(false), e.stratum(true)
	if between == nil {
		on, between = nil, on
	}
	leastOn, leastBetween := math.Inf(1), math.Inf(1)
	for _, s := range standings {
		leastOn = min(leastOn, meanSquare(model.Pick(s.residuals, on)))
		leastBetween = min(leastBetween, max(s.held*s.shift, t.ClaimFloor*s.claim))
	}
	n := float64(len(e.Values))
	for _, s := range standings {
		s.weighted = make([]float64, len(s.residuals))
		for _, i := range between {
			s.weighted[i] = s.residuals[i] * math.Sqrt(s.shift*n/float64(len(between)))
		}
		for _, i := range on {
			s.weighted[i] = s.residuals[i] * math.Sqrt(t.OnLevels*onLevelWeight(leastOn, leastBetween)*n/float64(len(on)))
		}
	}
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
			slices.Sort(bounds)
			s.excess = max(0, math.Pow(bounds[(len(bounds)-1)/2], 2)-s.variance)
		}
	}
	noise := leadersNoise(all)
	for _, s := range all {
		s.claim = max(s.variance+max(0, s.noise-noise), t.HeldFloor*(s.held*s.shift-noise)) + s.excess
	}
	e.weighResiduals(all, t)
	return all
}

// leadersNoise returns the variance of the noise, as the few that are best at the held-out rows see it.
func leadersNoise(standings []*standing) float64 {
	const leaders = 3
	ranked := slices.SortedStableFunc(slices.Values(standings), func(a, b *standing) int {
		return cmp.Compare(a.held*a.shift+a.excess, b.held*b.shift+b.excess)
	})
	var noises []float64
	for _, s := range ranked[:min(len(ranked), leaders)] {
		noises = append(noises, s.noise)
	}
	return min(median(noises), ranked[0].held)
}

// blendWeights returns weights that sum to 1, and the blend's residuals.
//
// The weights are the mean over resamples of the rows of a greedy choice with replacement, which is far steadier than
// least squares. The rows that a resample leaves out show how much the choice flatters the residuals, which are
// enlarged to match.
func blendWeights(standings []*standing, t tuning, rng *rand.Rand) (weights, residuals []float64) {
	const resamples, leastWeight, mostOptimism = 64, 0.03, 1.25
	n := len(standings[0].residuals)
	weights, residuals = make([]float64, len(standings)), make([]float64, n)
	times := slices.Repeat([]float64{1e-9}, n)
	for range resamples {
		counts := make([]float64, n)
		for range n {
			counts[rng.IntN(n)]++
		}
		shares := greedyShares(standings, counts, t)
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
	simd.Div(residuals, residuals, times)
	unseen := rms(residuals)
	ranked := slices.Sorted(slices.Values(weights))
	least := min(slices.Max(weights), max(leastWeight, ranked[max(0, len(ranked)-mostMembers)]))
	for k, w := range weights {
		if w < least {
			weights[k] = 0
		}
	}
	floats.Scale(1/floats.Sum(weights), weights)
	clear(residuals)
	for k, s := range standings {
		simd.Axpy(residuals, s.residuals, weights[k])
	}
	floats.Scale(max(1, min(unseen/(rms(residuals)+1e-300), mostOptimism)), residuals)
	return weights, residuals
}

// greedyShares adds one by one the model that most lowers the error of the mean, at rows that count so many times.
func greedyShares(standings []*standing, counts []float64, t tuning) []float64 {
	const picks = 12
	n := len(counts)
	shares, sum, squares := make([]float64, len(standings)), make([]float64, n), make([]float64, n)
	meanSquareWith := func(s *standing) float64 {
		simd.Add(squares, sum, s.weighted)
		simd.Mul(squares, squares, squares)
		return simd.Dot(squares, counts) / float64(n)
	}
	// A model's error may sit in rows that this resample lacks. What it claims beyond them counts as its own.
	unshared := make([]float64, len(standings))
	for k, s := range standings {
		unshared[k] = max(s.excess, t.ClaimFloor*s.claim-meanSquareWith(s))
	}
	for pick := range picks {
		best, least := 0, math.Inf(1)
		for k, s := range standings {
			cost := meanSquareWith(s) + (2*shares[k]+1)*unshared[k] + t.ClaimWeight*float64(pick+1)*s.claim
			if cost < least {
				best, least = k, cost
			}
		}
		simd.Add(sum, sum, standings[best].weighted)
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
	v.weights, v.residuals = blendWeights(standings, t, sample.Source(e.Seed+1))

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
		missed := (1 - c.NoiseShare) * mean(mixed.Noise) / (mean(mixed.Variance) + (1-c.NoiseShare)*mean(mixed.Noise) + leastVariance)
		estimate = max(e.errorOf(v, standings, mixed.Mean, claimed, t), missed*claimed)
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
	jackknife := t.JackknifeSize * (moved + leastVariance) * min(1, after/before)
	claims := leastVariance
	for k, s := range standings {
		claims += v.weights[k] * s.claim
	}
	estimate := claimed * math.Pow(jackknife/claimed, t.Jackknife) * math.Pow(claims/claimed, t.Claims) *
		math.Pow(after/claimed, t.Own)

	// Rivals that are as sure of themselves cannot all be right where they differ.
	const close = 2
	var distances []float64
	for k, s := range standings {
		if s.claim < close*claimed && v.weights[k] < 0.9 {
			distances = append(distances, meanSquare(difference(s.mean, values)))
		}
	}
	if distances != nil {
		estimate = max(estimate, t.Rivals*median(distances))
	}
	return t.Margin * estimate
}
