package fit

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
)

// A search tries candidates on the first fold, and the best of them on the others.
type search struct {
	*problem
	screened   []*candidate // those of the quick estimators, wanted or not, best first
	candidates []*candidate // of the wanted families, best first
	noisy      bool
	offered    []*coordinates // those that are worth a try
	// formerLeaders are the best screened candidates from before each kind of further data was adopted.
	formerLeaders []*candidate
	doubts        doubts
	// onLevelWeight, once it is known, is how much more an error counts at the levels than between them.
	onLevelWeight float64
}

// A result is the model of one output.
type result struct {
	blend  *blend
	report Report
	chosen []*candidate // those in the blend, the heaviest first
}

func (s *search) enter(candidates ...*candidate) {
	for _, c := range candidates {
		if s.wants(c.family) {
			s.candidates = append(s.candidates, c)
		}
	}
	slices.SortStableFunc(s.candidates, byError)
}

// bestError returns the least error of a wanted candidate so far.
func (s *search) bestError() float64 {
	if len(s.candidates) == 0 {
		return math.Inf(1)
	}
	return s.candidates[0].error()
}

func (s *search) problemIn(c *coordinates) model.Problem {
	effort := s.Effort
	if len(s.wanted()) > 1 {
		effort *= sharedEffort
	}
	return model.Problem{Rows: len(s.y), Inputs: c.standard, Noisy: s.noisy, Effort: effort, Seed: s.Seed}
}

// propose returns a candidate for each estimator of a proposer, which may be nil.
func (s *search) propose(family string, proposer model.Proposer, c *coordinates) (candidates []*candidate) {
	if proposer == nil {
		return nil
	}
	for i, estimator := range proposer(s.problemIn(c)) {
		candidates = append(candidates, newCandidate(family, c, estimator))
		candidates[i].relative = func(to *coordinates) model.Estimator { return proposer(s.problemIn(to))[i] }
	}
	return candidates
}

// each calls f on the candidates in parallel, and returns those for which it gives a usable trial, best first.
func each(ctx context.Context, candidates []*candidate, f func(c *candidate) error) ([]*candidate, error) {
	usable := make([]*candidate, len(candidates))
	err := par.Try(ctx, len(candidates), func(i int) error {
		err := f(candidates[i])
		if err == nil && candidates[i].error() < math.Inf(1) {
			usable[i] = candidates[i]
		}
		if errors.Is(err, model.ErrUnfit) {
			return nil
		}
		return err
	})
	usable = slices.DeleteFunc(usable, func(c *candidate) bool { return c == nil })
	slices.SortStableFunc(usable, byError)
	return usable, err
}

// try fits new candidates on the first fold.
func (s *search) try(ctx context.Context, candidates []*candidate) ([]*candidate, error) {
	return each(ctx, candidates, func(c *candidate) error {
		return s.start(ctx, c, &trial{coordinates: c.coordinates}, c.estimators)
	})
}

// start gives a candidate its trial on the first fold, by extending another.
func (s *search) start(ctx context.Context, c *candidate, base *trial, estimators []model.Estimator) error {
	t, err := s.extend(ctx, base, s.folds[0], c.work, estimators...)
	if err != nil {
		return err
	}
	c.trials = []*trial{t}
	return s.lookBeyond(ctx, t)
}

// lookBeyond sets what the first fold leaves untested of a trial. On a grid it holds out levels of only some inputs.
func (s *search) lookBeyond(ctx context.Context, t *trial) error {
	if !s.byLevels {
		return nil
	}
	held := s.folds[0].Held[:min(len(t.residuals), trialProbes)]
	var X mat.Dense
	X.Stack(t.coordinates.pointsAt(s.problem, held), model.Rows(t.coordinates.probes(s.problem), 0, trialProbes))
	p, err := t.member().predict(ctx, &X)
	if err != nil {
		return err
	}
	tested, inRegion := mean(p.Variance[:len(held)]), mean(p.Variance[len(held):])
	scale := min(1, meanSquare(t.residuals)/(tested+leastVariance))
	t.untested = finite(scale*max(0, inRegion-tested)) / max(1, s.onLevelWeight)
	return nil
}

// screen tries the quick estimators in all coordinates. It has a result if one is exact, or if nothing varies.
func (s *search) screen(ctx context.Context) (*result, error) {
	s.offered = s.allCoordinates(s.final)
	if len(s.offered) == 0 {
		return s.constant(), nil
	}
	for _, family := range s.Families {
		var proposed []*candidate
		for _, c := range s.offered {
			proposed = append(proposed, s.propose(family.Name, family.Quick, c)...)
		}
		tried, err := s.try(ctx, proposed)
		if err != nil {
			return nil, err
		}
		s.screened = append(s.screened, tried...)
		s.enter(tried...)
		if len(tried) == 0 || s.bestError() > exact*s.size {
			continue
		}
		r, err := s.conclude(ctx)
		if err != nil || r.report.ErrorEstimate < 10*exact {
			return r, err
		}
	}
	s.weighLevels()
	slices.SortStableFunc(s.screened, byError)
	slices.SortStableFunc(s.candidates, byError)
	return nil, nil
}

// weighLevels sets onLevelWeight, if the first fold tests models at the levels only.
func (s *search) weighLevels() {
	if !s.byLevels || s.folds[0].Between {
		return
	}
	on, between := math.Inf(1), math.Inf(1)
	for _, c := range s.screened {
		on = min(on, meanSquare(c.trials[0].residuals))
		between = min(between, c.error()*c.error())
	}
	s.onLevelWeight = onLevelWeight(on, between)
	for _, c := range s.screened {
		c.trials[0].untested /= s.onLevelWeight
	}
}

// onLevelWeight returns the factor that makes the least mean square error at the levels count as much as the least
// between them, within reason. Both are uses of the model, and the second is often far harder.
func onLevelWeight(on, between float64) float64 {
	return max(1, min(between/(on+leastVariance), mostOnLevelWeight))
}

// run tries the other estimators, races the iterative ones, corrects the leaders and blends the best.
func (s *search) run(ctx context.Context) (*result, error) {
	s.task.Reach(0.1)
	choices, err := s.chooseCoordinates(ctx)
	if err != nil {
		return nil, err
	}
	for k, family := range s.wanted() {
		if err := s.tryFamily(ctx, family, choices); err != nil {
			return nil, err
		}
		s.task.Reach(0.1 + 0.6*float64(k+1)/float64(len(s.wanted())))
	}
	if len(s.candidates) == 0 {
		return s.constant(), nil
	}
	if err := s.correct(ctx); err != nil {
		return nil, err
	}
	if err := s.rankGuided(ctx); err != nil {
		return nil, err
	}
	s.task.Reach(0.75)
	return s.conclude(ctx)
}

// chooseCoordinates returns those in which estimators take turns, and finds out whether there is noise.
func (s *search) chooseCoordinates(ctx context.Context) ([]*coordinates, error) {
	if len(s.screened) == 0 {
		return s.offered, nil
	}
	s.noisy = true
	for _, c := range append(slices.Clone(s.formerLeaders), s.screened[0]) {
		fitted := &trial{coordinates: c.coordinates, stages: c.trials[0].stages}
		if err := s.judge(ctx, fitted, s.folds[0].Train); err != nil {
			return nil, err
		}
		s.noisy = s.noisy && fitted.error() > noisyShare*c.error() && c.error() > 1e-9*s.size
	}
	leader := s.screened[0].trials[0]
	best, err := s.withoutIdleInputs(ctx, leader)
	plain, logarithmic := s.offered[0], s.offered[len(s.offered)-1]
	return []*coordinates{best, logarithmic, best, plain, leader.coordinates}, err
}

// tryFamily enters a family's estimators. They take turns at the coordinates, of which the first are the best.
func (s *search) tryFamily(ctx context.Context, family model.Family, choices []*coordinates) error {
	proposed := s.propose(family.Name, family.Estimators, choices[0])
	for i := range proposed {
		proposed[i] = s.propose(family.Name, family.Estimators, choices[i%len(choices)])[i]
	}
	tried, err := s.try(ctx, proposed)
	if err != nil || len(tried) == 0 {
		return err
	}
	// The best were each tried in one set of coordinates only.
	moved := func(c *candidate, to *coordinates) *candidate {
		return s.propose(family.Name, family.Estimators, to)[slices.Index(proposed, c)]
	}
	var relatives []*candidate
	for _, c := range tried[:min(len(tried), relativesPerRung)] {
		other := slices.IndexFunc(choices, func(to *coordinates) bool { return to.note != c.coordinates.note })
		if other >= 0 && !c.trials[0].conclusive() {
			relatives = append(relatives, moved(c, choices[other]))
		}
	}
	if s.offered[0].trend != nil { // a few rows cannot tell which way to use a guide
		for _, c := range s.offered {
			if c != proposed[0].coordinates {
				relatives = append(relatives, moved(proposed[0], c))
			}
		}
	}
	relatives, err = s.try(ctx, relatives)
	if err != nil {
		return err
	}
	tried, err = s.race(ctx, append(tried, relatives...))
	s.enter(tried...)
	return err
}

// correct fits corrections to what the best of each family leaves. One takes the place of its base if it clearly
// helps, since both together would pass for two opinions.
func (s *search) correct(ctx context.Context) error {
	if s.bestError() < exact*s.size || s.conclusive() != nil {
		return nil
	}
	var corrected []*candidate
	bases := map[*candidate]*candidate{}
	for k, base := range bestOfEachFamily(s.candidates) {
		for _, family := range s.wanted() {
			// A family's corrections are for the models of others, unless it is all that there is.
			if base.error() > 2*s.bestError() || family.Name == base.family && k > 0 {
				continue
			}
			for _, c := range s.propose(base.family, family.Corrections, base.coordinates) {
				c.estimators, c.work = append(slices.Clone(base.estimators), c.estimators...), base.work
				corrected, bases[c] = append(corrected, c), base
			}
		}
	}
	corrected, err := each(ctx, corrected, func(c *candidate) error {
		return s.start(ctx, c, bases[c].trials[0], c.estimators[1:])
	})
	for _, c := range corrected {
		at := slices.Index(s.candidates, bases[c])
		if at >= 0 && c.error() < correctionGain*bases[c].trials[0].error() {
			s.candidates[at] = c
		}
	}
	slices.SortStableFunc(s.candidates, byError)
	return err
}

func bestOfEachFamily(candidates []*candidate) (best []*candidate) {
	for _, c := range candidates {
		if !slices.ContainsFunc(best, func(b *candidate) bool { return b.family == c.family }) {
			best = append(best, c)
		}
	}
	return best
}

// conclusive returns the first candidate that makes the others needless, or nil.
func (s *search) conclusive() *candidate {
	at := slices.IndexFunc(s.candidates, func(c *candidate) bool { return c.trials[0].conclusive() })
	if at < 0 {
		return nil
	}
	return s.candidates[at]
}
