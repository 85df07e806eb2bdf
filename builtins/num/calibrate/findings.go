package calibrate

import (
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
)

// falseAlarm is the chance that a check of the fit fails although the function and the noise are right.
const falseAlarm = 1e-3

// some returns enough draws to judge the shape of a marginal: evenly spaced, so that they come from all the chains.
func some(draws int) []int {
	const count = MinDraws
	rows := make([]int, count)
	for i := range rows {
		rows[i] = i * draws / count
	}
	return rows
}

// reportNoise gives the result the inferred noise.
func (s *study) reportNoise(r *Result, draws []point) {
	const fewFreedoms = 3 // with fewer, Student's t has no variance
	if s.Noise != nil {
		return
	}
	r.Noise = slices.Repeat([]float64{math.NaN()}, s.outputs)
	least := math.MaxInt
	for b, block := range s.blocks {
		var squares []float64
		for _, p := range model.Pick(draws, some(len(draws))) {
			squares = append(squares, s.noise(p.z, b))
		}
		slices.Sort(squares)
		for _, c := range block.cells {
			r.Noise[c.output] = block.unit * math.Sqrt(squares[len(squares)/2])
		}
		least = min(least, block.freedom(s.parameters))
	}
	if len(s.blocks) == 1 {
		r.Noise = []float64{r.Noise[s.blocks[0].cells[0].output]}
	}
	if outputs := len(s.measured()); outputs > len(s.blocks) && outputs <= mostLevels {
		r.warn("one noise, of about %.2g, was inferred for all %d outputs; if they differ in unit or in precision, "+
			"give each its own", r.Noise[0], outputs)
	}
	if least < fewFreedoms {
		r.warn("only %d measurement(s) are left over to show the noise, so the intervals are wide; give it if you "+
			"know it", least)
	}
}

// checkFit warns if no parameters explain the measurements.
func (t *target) checkFit(ctx context.Context, r *Result, draws []point, best point) error {
	probes := append(t.probes(draws), best)
	X := parametersOf(probes)
	Y, err := t.values(ctx, X)
	if err != nil {
		return err
	}
	gains := mat.NewDense(len(probes), len(t.blocks), slices.Repeat([]float64{1}, len(probes)*len(t.blocks)))
	if t.to.usual != nil {
		if gains, err = t.gains(ctx, X, t.to.usual); err != nil {
			return err
		}
	}
	for b := range t.blocks {
		var m misfit
		block, least := &t.blocks[b], math.Inf(1)
		repeats := float64(block.count - len(block.cells))
		for i, p := range probes {
			noise := t.noise(p.z, b)
			if t.Noise == nil && repeats > 0 {
				noise = block.scatter / repeats
			}
			m.set(block, t.to.errors[b], Y.RawRowView(i), t.outputs)
			least = min(least, m.squares(noise, gains.At(i, b)))
		}
		t.judgeSize(r, block, least)
		if r.Fits && t.Noise == nil {
			t.judgePattern(r, block, m.standardised(t.noise(best.z, b)))
		}
	}
	return nil
}

// subject names the measurements of a block.
func (s *study) subject(b *block) string {
	if len(s.blocks) == 1 {
		return "the observations"
	}
	return "the observations of " + s.Outputs[b.cells[0].output]
}

// judgeSize compares the least sum of squares with the noise that was given, or that repeats show.
func (s *study) judgeSize(r *Result, b *block, squares float64) {
	cells, repeats := float64(len(b.cells)), float64(b.count-len(b.cells))
	chance := 1.0
	switch {
	case s.Noise != nil:
		chance = distuv.ChiSquared{K: cells}.Survival(squares)
	case repeats > 0 && b.scatter > 0:
		chance = distuv.F{D1: cells, D2: repeats}.Survival(squares / cells)
	}
	if chance < falseAlarm {
		r.Fits = false
		r.warn("no parameters within the bounds fit %s: the best miss by %.3g standard errors, as a root mean "+
			"square; the model, the bounds or the noise is wrong, and so are the intervals",
			s.subject(b), math.Sqrt(squares/cells))
	}
	if s.Noise != nil && repeats > 0 && (distuv.ChiSquared{K: repeats}).Survival(b.scatter) < falseAlarm {
		r.Fits = false
		r.warn("repeated measurements scatter %.2g times as much as the given noise, so the intervals are too narrow",
			math.Sqrt(b.scatter/repeats))
	}
}

// judgePattern looks for a misfit that an inferred noise has absorbed: the residuals of neighbouring outputs, or of
// experiments in the order of their conditions, are then alike, or a few are large.
func (s *study) judgePattern(r *Result, b *block, residuals []float64) {
	const exact = 0.25 // a mean square so far below 1 means that the noise is at the floor of its prior
	n := len(residuals)
	if floats.Dot(residuals, residuals) < exact*float64(n) {
		return
	}
	alike := floats.Dot(residuals[1:], residuals[:n-1]) / floats.Dot(residuals, residuals)
	if distuv.UnitNormal.Survival(alike*math.Sqrt(float64(n))) < falseAlarm {
		r.Fits = false
		r.warn("no parameters within the bounds fit %s: the best miss them in a pattern (neighbouring residuals have "+
			"the correlation %.2f), which was taken for noise, so the intervals are too narrow", s.subject(b), alike)
	}
	// Normal residuals have a kurtosis of 3, with a standard error that understates its long tail.
	const standardErrors = 6
	if n > mostLevels && stat.ExKurtosis(residuals, nil) > standardErrors*math.Sqrt(24/float64(n)) {
		r.warn("some of %s miss by far more than the rest, but one noise was inferred for all; look for outliers, or "+
			"give each output its noise", s.subject(b))
	}
}

// checkSupport warns if the posterior lies where the surrogate's runs say little.
func (s *study) checkSupport(ctx context.Context, r *Result, draws []point) error {
	const tolerated = 0.1
	if s.Surrogate == nil {
		return nil
	}
	v, err := s.survey(ctx, model.Pick(draws, sample.Subset(len(draws), MinDraws)))
	if err != nil {
		return err
	}
	r.Unsupported = min(v.unsupported, 1)
	if r.Unsupported > tolerated {
		r.warn("about %.0f%% of the posterior lies where the model's runs give no support, so it rests on a guess; "+
			"add runs at some of the draws", 100*r.Unsupported)
	}
	return nil
}

// sortedShares returns, for some draws of a parameter, the share of its prior that lies below each.
func (s *study) sortedShares(r *Result, j int) []float64 {
	var shares []float64
	for _, i := range some(r.Draws.RawMatrix().Rows) {
		shares = append(shares, s.Prior.Marginals[j].CDF(r.Draws.At(i, j)))
	}
	slices.Sort(shares)
	return shares
}

// checkShapes names the parameters that a mean and a standard deviation describe badly.
func (s *study) checkShapes(r *Result) {
	const (
		minor   = 0.02 // the share of the draws in a mode that is too small to mention
		wideGap = 0.25 // between neighbouring draws, as a share of their range
		near    = 0.1  // the share of the prior that counts as the edge
		pressed = 1.25 // standard deviations from the bound; a half-normal is 1.32 from it, and an exponential 1
	)
	var split []int
	for j, m := range s.Prior.Marginals {
		if dist.Count(m) > 0 {
			continue
		}
		shares := s.sortedShares(r, j)
		mean, std := stat.MeanStdDev(shares, nil)
		low, high := m.Support()
		for side, distance := range []float64{mean, 1 - mean} {
			bound := []float64{low, high}[side]
			if distance < near && distance <= pressed*std && !math.IsInf(bound, 0) {
				r.warn("%s is pressed against its bound %g: the observations favour values beyond it",
					s.Parameters[j], bound)
			}
		}
		skipped := int(minor * float64(len(shares)))
		shares = shares[skipped : len(shares)-skipped]
		gaps := floats.SubTo(make([]float64, len(shares)-1), shares[1:], shares[:len(shares)-1])
		if floats.Max(gaps) > wideGap*floats.Sum(gaps) {
			split = append(split, j)
		}
	}
	if split != nil && r.Converged {
		r.warn("the posterior has separate modes in %s, so its mean may fit badly; use the draws", s.listing(split))
	}
}

// listing returns the names of some parameters, in words.
func (s *study) listing(parameters []int) string {
	names := model.Pick(s.Parameters, parameters)
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
