package failure

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/work"
)

// MaxCostlyInputs is the largest dimension of a costly function.
const MaxCostlyInputs = 200

// A learner chooses runs of a costly function, and learns its limit from them.
type learner struct {
	Problem
	rng   *rand.Rand
	runs  *costly.Runs
	tried [][]float64 // the scores of each run
	good  []int       // the runs that gave values

	committees []*committee // one for each margin
	least      float64      // of the margins in all runs
	hidden     int          // the runs that gave no value where failure is expected
	focus      mixture      // on the failures, and the points that may be

	history []Stage
	anchor  float64 // the estimate when it last moved
	checks  int     // the probes since then
}

// Costly estimates the probability of failure from at most a budget of calls, in batches. The points do not depend on
// the budget, which only ends their sequence.
func Costly(ctx context.Context, p Problem, budget, batch int) (*Result, error) {
	if err := p.check(MaxCostlyInputs); err != nil {
		return nil, err
	}
	task := work.Start(ctx, "runs near the limit", budget)
	defer task.End()
	l := &learner{Problem: p, rng: sample.Source(p.Seed), runs: &costly.Runs{F: p.G, Budget: budget}}
	const guess = 1e-3 // of the probability, for the probes that fill the first batch
	opening := l.opening()
	next, err := l.probe(ctx, guess, opening, par.Count(len(opening), batch)*batch-len(opening))
	if err != nil {
		return nil, err
	}
	for {
		s, err := l.advance(ctx, next)
		if err == nil && l.mayEnd(s) {
			s, err = l.sample(ctx, l.finalBlocks())
		}
		if err != nil {
			return nil, err
		}
		l.history = append(l.history, Stage{l.runs.Calls, l.limits(s)})
		task.Reach(float64(l.runs.Calls) / float64(budget))
		if l.mayEnd(s) {
			return l.conclude(ctx, s)
		}
		if next, err = l.choose(ctx, s, batch); err != nil {
			return nil, err
		}
		if next == nil {
			return l.conclude(ctx, s)
		}
	}
}

// finalBlocks returns how many blocks of a survey make the error of sampling small beside the tolerance.
func (l *learner) finalBlocks() int {
	const fewest, most = 8, 64
	const ofOne = 0.3 // the tolerance that one block would suit
	finer := ofOne / l.Tolerance
	return int(max(fewest, min(finer*finer, most)))
}

// advance makes the runs at some scores, and returns what is then believed.
func (l *learner) advance(ctx context.Context, scores [][]float64) (survey, error) {
	const moved = 0.15 // of the estimate, which is more than the error of two surveys
	var fresh [][]float64
	for _, z := range scores {
		if len(fresh) < l.runs.Left() && l.isNew(z, fresh) {
			fresh = append(fresh, z)
		}
	}
	if _, err := l.runs.Make(ctx, l.pointsAt(costly.Matrix(fresh))); err != nil {
		return survey{}, err
	}
	l.tried, l.good = append(l.tried, fresh...), l.runs.Good()
	if err := l.learn(ctx); err != nil {
		return survey{}, err
	}
	if err := l.countHidden(ctx); err != nil {
		return survey{}, err
	}
	s, err := l.survey(ctx)
	if err != nil {
		return s, err
	}
	if p := s.interval().Probability; math.Abs(p-l.anchor) > moved*p {
		l.anchor, l.checks = p, 0
	}
	return s, nil
}

// learn fits the committees to the runs that gave values. Many margins share one, which follows the least of them.
func (l *learner) learn(ctx context.Context) error {
	const mostCommittees = 8
	l.least = math.Inf(1)
	if l.good == nil {
		return nil
	}
	s := l.runs.Samples()
	M, err := l.margins(s.Y, s.Y)
	if err != nil {
		return err
	}
	l.least = mat.Min(M)
	if rows, width := M.Dims(); width > mostCommittees {
		least := make([]float64, rows)
		for i := range least {
			least[i] = floats.Min(M.RawRowView(i))
		}
		M = model.Column(least)
	}
	for k := range M.RawMatrix().Cols {
		if k == len(l.committees) {
			l.committees = append(l.committees, newCommittee(l.Inputs.Marginals))
		}
		if err := l.committees[k].learn(ctx, s.X, mat.Col(nil, k, M)); err != nil {
			return err
		}
	}
	return nil
}

func (l *learner) countHidden(ctx context.Context) error {
	safety, _, err := l.judge(ctx, costly.Matrix(l.tried))
	l.hidden = 0
	for _, i := range atMost(safety, 0) {
		if l.runs.Failed(i) {
			l.hidden++
		}
	}
	return err
}

// isConfirmed reports whether a run has shown failure, or several have shown that runs give no value there.
func (l *learner) isConfirmed() bool {
	const several = 3
	return l.least < 0 || l.hidden >= several
}

// neededChecks is the number of probes that must leave the estimate as it is.
func (l *learner) neededChecks() int {
	const perInput, most = 4, 48 // one for each end of an input, and as many between
	return min(perInput*l.scores(), most)
}

// isTight reports whether the committees' interval leaves room in the tolerance for the error of sampling.
func (l *learner) isTight(s survey) bool {
	const ownShare = 0.7
	return s.interval().within(ownShare * l.Tolerance)
}

func (l *learner) isChecked() bool {
	return l.isConfirmed() && l.checks >= l.neededChecks() && len(l.good) >= l.fewestRuns()
}

func (l *learner) isDone(s survey) bool {
	return l.isTight(s) && l.isChecked() && l.isCharted(s)
}

func (l *learner) mayEnd(s survey) bool { return l.runs.Left() == 0 || l.isDone(s) }

// choose returns the next scores to run, or nil if none is new. Once the runs are many, so many are chosen at once
// that the time to fit them stays in proportion.
func (l *learner) choose(ctx context.Context, s survey, batch int) (chosen [][]float64, err error) {
	const growth = 25 // runs, for each one that is chosen at once
	const every = 4   // so many runs, one is a probe
	made := l.runs.Calls
	count := batch * max(1, made/(growth*batch))
	near := count
	if since := made - l.fewestRuns(); since > 0 {
		near -= (since+count)/every - since/every
	}
	if l.isTight(s) {
		near = count - near // probes and runs near the limit change places, so that both go on testing the fit
		if !l.isConfirmed() {
			chosen = l.confirm(s, nil)
		} else if l.isChecked() {
			chosen = l.chart(s, nil, count)
		}
	}
	if chosen, err = l.sharpen(ctx, s, chosen, min(near, count-len(chosen))); err != nil {
		return nil, err
	}
	probes, i := count-len(chosen), s.interval()
	l.checks += probes
	if i.Probability == 0 {
		i.Probability = i.High
	}
	return l.probe(ctx, i.Probability, chosen, probes)
}

// limits returns the interval of a survey, with all that the committees do not know of themselves.
func (l *learner) limits(s survey) Interval {
	const recent = 3    // estimates that the interval spans
	const vouched = 0.8 // of the tolerance
	i := s.widened()
	if len(l.good) < l.fewestRuns() {
		return Interval{i.Probability, 0, 1}
	}
	if !l.isDone(s) {
		for _, stage := range l.history[max(0, len(l.history)-recent):] {
			i.Low, i.High = min(i.Low, stage.Probability), max(i.High, stage.Probability)
		}
	}
	unchecked := max(0, 1-float64(l.checks)/float64(l.neededChecks()))
	i.High += unchecked * i.Probability
	// The checks vouch for no more than this, however sure the committees are.
	i.Low = min(i.Low, i.Probability*(1-vouched*l.Tolerance))
	i.High = max(i.High, i.Probability*(1+vouched*l.Tolerance))
	if l.least >= 0 {
		i.Low = 0
	}
	if !l.isConfirmed() || i.Probability == 0 {
		i.High = max(i.High, unseen(len(l.good)))
	}
	i.High = min(1, i.High+l.gapOf(s).total())
	return i
}

// fewestRuns is the number below which nothing has tested the first fit.
func (l *learner) fewestRuns() int { return l.scores() + 6 }

// conclude returns the result of the last survey, and says what is wanting.
func (l *learner) conclude(ctx context.Context, s survey) (_ *Result, err error) {
	last := l.history[len(l.history)-1]
	r := &Result{Interval: last.Interval, Calls: last.Calls, Runs: l.runs, History: l.history, Converged: true}
	if lost := r.Calls - len(l.good); lost > 0 && (l.least >= 0 || !r.within(l.Tolerance)) {
		r.warn("%d of %d runs gave no value. The upper limit counts the inputs near them as failures, which adds "+
			"%.2g to it; the probability and the lower limit do not", lost, r.Calls, l.gapOf(s).total())
	}
	const vague = 10 // the ratio of limits that tell little
	between := fmt.Sprintf("the probability is between %.2g and %.2g", r.Low, r.High)
	switch {
	case len(l.good) < l.fewestRuns():
		r.warn("the budget is too small to tell: %d inputs take at least %d runs with values, and there are %d",
			l.scores(), l.fewestRuns(), len(l.good))
	case l.least >= 0:
		r.warn("no failure was found in %d runs, so the probability is not known: it is below %.2g", r.Calls, r.High)
	case r.High > vague*r.Low && r.Converged:
		r.warn("the budget is too small to tell: after %d runs %s", r.Calls, between)
	case !r.within(l.Tolerance) && r.Converged || l.checks < l.neededChecks():
		r.warn("the runs ended before the estimate was tight and checked: after %d runs %s", r.Calls, between)
	}
	r.Regions, err = l.searcherAt(0).regionsOf(ctx, l.Problem, s.below(0))
	return r, err
}
