package failure

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
)

// opening returns the first points: the median, and the corners of a regular simplex about it, turned at random.
func (l *learner) opening() [][]float64 {
	d := l.scores()
	basis := l.searcherAt(0).draw(d+1, 1)
	withOnes := mat.NewDense(d+1, d+1, nil)
	withOnes.Augment(model.Column(slices.Repeat([]float64{1}, d+1)), basis)
	var qr mat.QR
	qr.Factorize(withOnes)
	var Q mat.Dense
	qr.QTo(&Q)
	const least = 3 // radius, at which failures often start
	radius := max(least, math.Sqrt(float64(d)))
	points := [][]float64{make([]float64, d)}
	for i := range d + 1 {
		corner := Q.RawRowView(i)[1:]
		points = append(points, floats.ScaleTo(corner, radius/linalg.Norm(corner), corner))
	}
	return points
}

// isNew reports whether the inputs at some scores have been neither run nor chosen. Discrete inputs share their values
// among many scores.
func (l *learner) isNew(z []float64, chosen [][]float64) bool {
	X := l.pointsAt(costly.Matrix(append([][]float64{z}, chosen...)))
	for i := range chosen {
		if slices.Equal(X.RawRowView(0), X.RawRowView(1+i)) {
			return false
		}
	}
	return !l.runs.Has(X.RawRowView(0))
}

// best returns the position of the new candidate with the greatest positive merit, or -1.
func (l *learner) best(candidates [][]float64, merits []float64, chosen [][]float64) int {
	for {
		i := floats.MaxIdx(merits)
		if !(merits[i] > 0) {
			return -1
		}
		if l.isNew(candidates[i], chosen) {
			return i
		}
		merits[i] = 0
	}
}

// witnesses returns points of a survey whose side of the limit is in doubt, as often as they matter.
func (l *learner) witnesses(s survey, width float64) []int {
	const count = 192
	doubts := make([]float64, len(s.safety))
	for i, safety := range s.safety {
		if math.Abs(safety) < width {
			doubts[i] = s.weights[i] * math.Exp(-safety*safety/2) * l.chance(s.points[i])
		}
	}
	return resample(l.rng, doubts, count)
}

// An influence is how the errors of one margin at the witnesses go together.
type influence struct {
	covariance *mat.Dense
	noise      float64
	slopes     *mat.VecDense // of the probability by the margin at each, up to a common factor
}

// addGains adds how much a run at each witness would lower the variance of the probability, to first order.
func (f influence) addGains(gains []float64) {
	var shared mat.VecDense
	shared.MulVec(f.covariance, f.slopes)
	for i := range gains {
		gains[i] += shared.AtVec(i) * shared.AtVec(i) / f.variance(i)
	}
}

func (f influence) variance(i int) float64 { return math.Abs(f.covariance.At(i, i)) + f.noise }

// observe makes the covariance that which a run at one witness will leave.
func (f influence) observe(i int) {
	column := mat.VecDenseCopyOf(f.covariance.ColView(i))
	f.covariance.RankOne(f.covariance, -1/f.variance(i), column, column)
}

// sharpen adds so many points near the limit to those chosen, each the one that tells most about the probability.
func (l *learner) sharpen(ctx context.Context, s survey, chosen [][]float64, count int) ([][]float64, error) {
	const narrow = 0.5 // two turns in three serve the estimate, and the third the interval
	width := float64(band)
	if s.interval().Probability > 0 && len(l.history)%3 != 0 {
		width = narrow
	}
	witnesses := l.witnesses(s, width)
	if len(witnesses) == 0 {
		witnesses = l.witnesses(s, band)
	}
	if len(witnesses) == 0 || count == 0 {
		return chosen, nil
	}
	candidates, critical := model.Pick(s.points, witnesses), model.Pick(s.critical, witnesses)
	var influences []influence
	for k, c := range l.committees {
		if c.voters == nil || !slices.Contains(critical, k) {
			continue
		}
		b, err := c.voters[0].at(ctx, l.pointsAt(costly.Matrix(candidates)))
		if err != nil {
			return nil, err
		}
		f := influence{b.Covariance(ctx, b), c.voters[0].Noise(), mat.NewVecDense(len(candidates), nil)}
		for i, variance := range b.Variance {
			if critical[i] == k {
				f.slopes.SetVec(i, 1/math.Sqrt(variance))
			}
		}
		influences = append(influences, f)
	}
	for range count {
		gains := make([]float64, len(candidates))
		for _, f := range influences {
			f.addGains(gains)
		}
		for i, z := range candidates {
			gains[i] *= math.Pow(l.chance(z), 2)
		}
		i := l.best(candidates, gains, chosen)
		if i < 0 {
			break
		}
		chosen = append(chosen, candidates[i])
		for _, f := range influences {
			f.observe(i)
		}
	}
	return chosen, nil
}

// confirm adds the point that the committees are surest fails, among the likely ones.
func (l *learner) confirm(s survey, chosen [][]float64) [][]float64 {
	const likely = 32
	weights, merits := make([]float64, len(s.points)), make([]float64, len(s.points))
	for _, i := range atMost(s.safety, 0) {
		weights[i] = s.weights[i]
	}
	for _, i := range resample(l.rng, weights, likely) {
		merits[i] = -s.safety[i] * math.Pow(l.chance(s.points[i]), 2)
	}
	if i := l.best(s.points, merits, chosen); i >= 0 {
		return append(chosen, s.points[i])
	}
	return chosen
}
