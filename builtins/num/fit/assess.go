package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A verdict is the blend that the evidence favours, and what to expect of it.
type verdict struct {
	weights     []float64 // by finalist
	members     [][2]int  // the finalist and the copy of each in the blend
	calibration calibration
	residuals   []float64 // at the held-out rows
	rmse, noise float64
}

func (e *evidence) assess(t tuning) *verdict {
	standings := e.standings(t)
	v := &verdict{calibration: calibration{Spread: t.Spread}}
	v.weights, v.residuals = blendWeights(standings, t, sample.Source(e.Seed+1))
	c := &v.calibration
	mixed := c.mix(v.enrol(e, standings))
	c.fit(e, v.atHeldRows(e, standings), v.residuals, t)
	isConclusive := e.Records[v.members[0][0]].Conclusive
	if isConclusive {
		c.trustMembers()
	}

	atProbes := c.calibrate(mixed, e.Probes)
	claimed := mean(atProbes.Variance) + leastVariance
	estimate := claimed
	if !isConclusive {
		detail := (1 - c.NoiseShare) * mean(mixed.Noise) // which the members missed, and held-out rows have measured
		measured := claimed * detail / (mean(mixed.Variance) + detail + leastVariance)
		if e.isFullGrid() {
			measured = max(measured, t.Finer*meanSquare(v.residuals))
		}
		estimate = max(e.errorOf(v, standings, mixed.Mean, claimed, t), measured)
	}
	c.Stretch *= estimate / claimed
	v.rmse, v.noise = math.Sqrt(estimate), math.Sqrt(mean(atProbes.Noise))
	return v
}

// enrol makes members of the copies of the finalists that have a weight, and returns their predictions at the probes.
func (v *verdict) enrol(e *evidence, standings []*standing) (predictions []prediction) {
	const leastCopyWeight = 0.03
	for k, s := range standings {
		if v.weights[k] == 0 {
			continue
		}
		kept := slices.DeleteFunc(slices.Clone(s.copyWeights), func(w float64) bool { return w < leastCopyWeight })
		for i, w := range s.copyWeights {
			if w >= leastCopyWeight {
				share := memberShare{v.weights[k] * w / floats.Sum(kept), s.scale * s.trust, s.noiseScale}
				v.calibration.Members = append(v.calibration.Members, share)
				v.members = append(v.members, [2]int{k, i})
				predictions = append(predictions, e.Records[k].Copies[i])
			}
		}
	}
	return predictions
}

// atHeldRows returns the mixture of the finalists' trials. If that has next to no variance, the residuals say nothing
// of the variance elsewhere, and so they get one of their own.
func (v *verdict) atHeldRows(e *evidence, standings []*standing) prediction {
	const leastShare = 0.1
	trials := calibration{Spread: v.calibration.Spread}
	var predictions []prediction
	for k, s := range standings {
		trials.Members = append(trials.Members, memberShare{v.weights[k], s.scale, s.noiseScale})
		predictions = append(predictions, e.Records[k].Held)
	}
	mixed := trials.mix(predictions)
	lacking := leastShare*meanSquare(v.residuals) - mean(mixed.Variance) - mean(mixed.Noise)
	floats.AddConst(max(0, lacking), mixed.Variance)
	return mixed
}

// errorOf returns the blend's mean square error over the region, given what its calibrated variance claims.
//
// A variance holds only as far as its model does. So it is weighed against the members' own, and against a measure that
// needs no model: how far the last of the samples moved the fit over the whole region (a jackknife).
func (e *evidence) errorOf(v *verdict, standings []*standing, values []float64, claimed float64, t tuning) float64 {
	moved, before, own, claims := leastVariance, leastVariance, leastVariance, leastVariance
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
		own += v.weights[k] * s.variance
		claims += v.weights[k] * s.claim
	}
	jackknife := moved * min(1, own/before)
	estimate := claimed * math.Pow(jackknife/claimed, t.Jackknife)
	estimate *= math.Pow(claims/claimed, t.Claims) * math.Pow(own/claimed, t.Own)

	// The more digits a fit has, the more of them come from the last rows and the last of the work.
	const twoDigits = 1e-4
	relative := estimate / (stat.PopVariance(e.Values, nil) + leastVariance)
	estimate *= math.Pow(min(1, relative/twoDigits), t.Sharpness)
	if e.hasLevels() { // a few easy levels must not talk the members out of their doubts
		estimate = max(estimate, t.LeastOwn*own)
	}
	return estimate
}
