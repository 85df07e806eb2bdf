package fit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
)

// A standing is what the evidence says of one finalist.
type standing struct {
	residuals []float64
	weighted  []float64 // they, as the choice of weights counts them
	held      float64   // their mean square: between levels, if any were held out
	averaging float64   // the share of that which the mean of its copies should have

	// The factors that make its variance and its noise agree with the residuals, and a further one on its variance over
	// the region.
	scale, noiseScale, trust float64

	copyWeights     []float64 // which sum to 1
	mean            []float64 // of its copies, at the probes
	variance, noise float64   // as means over the region, with those factors
	claim           float64   // its mean square error over the region, with any noise that the leaders do not see
}

func (e *evidence) standingOf(r record, t tuning) *standing {
	s := &standing{residuals: difference(e.Values, r.Held.Mean), trust: 1}
	s.held = meanSquare(model.Pick(s.residuals, e.stratum(e.hasLevels()))) + leastVariance
	s.averaging = s.held / (s.held + t.Averaging*min(ambiguity(r.Copies), s.held))
	s.pool(r.Copies, t)
	if !r.Conclusive {
		s.rescale(r.Held, e.hasLevels(), t)
	}
	// A variance can be wild at a few points, and fits to different rows would then differ there. But on levels
	// they can all be blind to the same thing, unless each has a start of its own.
	if len(r.Trials) > 1 && (r.Iterative || !e.hasLevels()) {
		s.trust = min(1, (ambiguity(r.Trials)+s.held)/(s.variance+leastVariance))
		s.variance *= s.trust
	}
	return s
}

// pool averages a finalist's copies, the surer ones more.
func (s *standing) pool(copies []prediction, t tuning) {
	for _, c := range copies {
		s.copyWeights = append(s.copyWeights, math.Pow(mean(c.Variance)+mean(c.Noise)+leastVariance, -t.CopyPower))
	}
	floats.Scale(1/floats.Sum(s.copyWeights), s.copyWeights)
	s.mean, s.scale, s.noiseScale = make([]float64, len(copies[0].Mean)), 1, 1
	for k, c := range copies {
		simd.Axpy(s.mean, c.Mean, s.copyWeights[k])
		s.variance += s.copyWeights[k] * mean(c.Variance)
		s.noise += s.copyWeights[k] * mean(c.Noise)
	}
}

// rescale makes the variance and the noise agree with the residuals at the held-out rows.
func (s *standing) rescale(held prediction, hasLevels bool, t tuning) {
	claims := make([]float64, len(s.residuals))
	simd.Add(claims, held.Variance, held.Noise)
	floats.AddConst(leastVariance, claims)
	meanScore, noiseShare := 0.0, 0.0
	for i, claim := range claims {
		meanScore += math.Sqrt((s.residuals[i]*s.residuals[i]+leastVariance)/claim) / float64(len(claims))
		noiseShare += held.Noise[i] / claim / float64(len(claims))
	}
	byScores := meanScore * meanScore * math.Pi / 2 // from the mean size of normal scores to their variance
	byMeans := (meanSquare(s.residuals) + leastVariance) / mean(claims)

	// Held-out rows only test the variance that they have. What it claims beyond them has to be taken at its word.
	tested := floats.Sum(claims) / (floats.Sum(claims) + s.variance)
	s.scale = math.Pow(math.Pow(byScores, t.ScaleByScores)*math.Pow(byMeans, 1-t.ScaleByScores), tested)
	if hasLevels { // a symmetric function makes a held-out level look easy
		s.scale = max(s.scale, t.LeastScale)
	}
	s.noiseScale = min(s.scale, math.Pow(s.scale, noiseShare))
	s.variance *= s.scale
	s.noise *= s.noiseScale
}

// ambiguity returns the variance of some models about their mean. By so much that mean's square error is less than
// theirs (Krogh and Vedelsby), which held-out rows cannot show, as each has met only one of the models.
func ambiguity(models []prediction) (variance float64) {
	n := float64(len(models))
	centre := make([]float64, len(models[0].Mean))
	for _, m := range models {
		simd.Axpy(centre, m.Mean, 1/n)
	}
	for _, m := range models {
		variance += meanSquare(difference(m.Mean, centre)) / n
	}
	return variance
}

// hasLevels reports whether whole levels or designs were held out.
func (e *evidence) hasLevels() bool { return slices.Contains(e.Between, true) }

// isFullGrid reports whether nothing else was.
func (e *evidence) isFullGrid() bool { return !slices.Contains(e.Between, false) }

// stratum returns the positions of the held-out rows that lie between levels, or of the others.
func (e *evidence) stratum(between bool) (positions []int) {
	for i, is := range e.Between {
		if is == between {
			positions = append(positions, i)
		}
	}
	return positions
}

// weighResiduals sets each finalist's weighted residuals. If some were held out between levels, those at the
// levels stand for another use of the model, and count as much in all.
func (e *evidence) weighResiduals(standings []*standing, t tuning) {
	on, between := e.stratum(false), e.stratum(true)
	weight := 1.0
	if on == nil {
		weight = t.Coarser
	} else if between == nil {
		on, between = nil, on
	}
	leastOn, leastBetween := math.Inf(1), math.Inf(1)
	for _, s := range standings {
		leastOn = min(leastOn, meanSquare(model.Pick(s.residuals, on)))
		leastBetween = min(leastBetween, s.held*s.averaging)
	}
	n, onLevels := float64(len(e.Values)), t.OnLevels*onLevelWeight(leastOn, leastBetween)
	for _, s := range standings {
		s.weighted = make([]float64, len(s.residuals))
		for _, i := range between {
			s.weighted[i] = s.residuals[i] * math.Sqrt(weight*s.averaging*n/float64(len(between)))
		}
		for _, i := range on {
			s.weighted[i] = s.residuals[i] * math.Sqrt(onLevels*n/float64(len(on)))
		}
	}
}

// standings returns those of all the finalists.
func (e *evidence) standings(t tuning) []*standing {
	all := make([]*standing, len(e.Records))
	for k, r := range e.Records {
		all[k] = e.standingOf(r, t)
	}
	noise := leadersNoise(all)
	for _, s := range all {
		s.claim = s.variance + max(0, s.noise-noise)
	}
	e.weighResiduals(all, t)
	return all
}

// leadersNoise returns the variance of the noise, as the few that are best at the held-out rows see it.
func leadersNoise(standings []*standing) float64 {
	const leaders = 3
	ranked := slices.SortedStableFunc(slices.Values(standings), func(a, b *standing) int {
		return cmp.Compare(a.held*a.averaging, b.held*b.averaging)
	})
	var noises []float64
	for _, s := range ranked[:min(len(ranked), leaders)] {
		noises = append(noises, s.noise)
	}
	return min(median(noises), ranked[0].held)
}
