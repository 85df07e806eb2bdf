package failure

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
)

// A survey is an importance sample of the inputs, and what the committees believe of each point.
type survey struct {
	weighted
	safety   []float64 // the least of any margin
	critical []int     // that margin
}

// surveyPoints measure a probability to about 2%.
const surveyPoints = 4096

// band is the safety beyond which a point is taken to be known. The limits of an interval count all the points within
// it as failures, or none of them.
const band = 2

// below returns the points whose safety is below a level.
func (s survey) below(level float64) weighted {
	positions := atMost(s.safety, level)
	if positions == nil {
		return weighted{}
	}
	return weighted{model.Pick(s.points, positions), model.Pick(s.weights, positions)}
}

// interval returns the committees' own.
func (s survey) interval() Interval {
	return Interval{min(s.below(0).total(), 1), min(s.below(-band).total(), 1), min(s.below(band).total(), 1)}
}

// widened returns that with the error of sampling.
func (s survey) widened() Interval {
	const standardErrors = 2
	i := s.interval()
	i.Low = max(0, i.Low-standardErrors*linalg.Norm(s.below(-band).weights))
	i.High = min(1, i.High+standardErrors*linalg.Norm(s.below(band).weights))
	return i
}

// judge returns the least safety of any margin at each row of scores, and which margin that is.
func (l *learner) judge(ctx context.Context, Z *mat.Dense) (safety []float64, critical []int, _ error) {
	X, rows := l.pointsAt(Z), Z.RawMatrix().Rows
	safety, critical = slices.Repeat([]float64{math.Inf(1)}, rows), make([]int, rows)
	for k, c := range l.committees {
		own, err := c.safety(ctx, X)
		if err != nil {
			return nil, nil, err
		}
		for i := range own {
			if own[i] < safety[i] {
				safety[i], critical[i] = own[i], k
			}
		}
	}
	return safety, critical, nil
}

// searcherAt returns one to which a safety below some level is failure.
func (l *learner) searcherAt(level float64) searcher {
	const particles = 500
	margin := func(ctx context.Context, Z *mat.Dense) ([]float64, error) {
		safety, _, err := l.judge(ctx, Z)
		for i := range safety {
			safety[i] -= level
		}
		return safety, err
	}
	return searcher{margin, l.scores(), particles, l.rng}
}

// sample returns a survey of so many blocks of points, from the focus and from all round.
func (l *learner) sample(ctx context.Context, blocks int) (s survey, _ error) {
	const allRound = 0.3
	stretch := 3 / math.Sqrt(float64(l.scores()))
	q := l.focus.with(centred(l.scores(), 1, 1+stretch/2, 1+stretch), allRound)
	for range blocks {
		Z, err := q.draw(ctx, l.rng, surveyPoints)
		if err != nil {
			return s, err
		}
		safety, critical, err := l.judge(ctx, Z)
		if err != nil {
			return s, err
		}
		own := q.weigh(rowsOf(Z, atMost(safety, math.Inf(1))), blocks*surveyPoints)
		s = survey{s.join(own), append(s.safety, safety...), append(s.critical, critical...)}
	}
	return s, nil
}

// survey samples the failures and the points that may be, and moves the focus to them. It searches afresh if the focus
// has lost them.
func (l *learner) survey(ctx context.Context) (s survey, err error) {
	const rounds, clusters = 3, 6
	const lost, enough = 10, 200 // effective points
	for round := range rounds {
		if s, err = l.sample(ctx, 1); err != nil {
			return s, err
		}
		l.focus = nil
		settled := true
		for _, level := range []float64{band, 0} {
			found := s.below(level)
			count := found.effective()
			if round == 0 && count < lost {
				_, seeds, err := l.searcherAt(level).search(ctx)
				if err != nil {
					return s, err
				}
				found = evenly(seeds)
			}
			if found.points == nil {
				break
			}
			settled = settled && count >= enough
			l.focus = l.focus.with(fitMixture(l.rng, found, clusters), 0.5)
		}
		if settled {
			break
		}
	}
	return s, nil
}
