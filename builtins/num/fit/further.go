package fit

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Gradients and cheap runs each give the search further coordinates. It moves to those only if the quick estimators
// bear them out, and is otherwise what it would have been without them.

// doubts say why gradients were not used.
type doubts struct {
	contradicted []int // the inputs whose derivatives the values rule out
	harmful      bool  // they made the held-out error larger
}

// takeFurtherData follows the screening of the values alone. X holds the caller's points.
func (s *search) takeFurtherData(ctx context.Context, X *mat.Dense) error {
	if s.gradients != nil {
		if err := s.takeGradients(ctx); err != nil {
			return err
		}
	}
	if s.cheap == nil {
		return nil
	}
	var err error
	s.guide, err = s.fitCheap(ctx, X)
	if err != nil || s.guide == nil {
		return err
	}
	return s.takeCheap(ctx)
}

// tryQuick tries the quick estimators of all families in some coordinates.
func (s *search) tryQuick(ctx context.Context, all []*coordinates) ([]*candidate, error) {
	var proposed []*candidate
	for _, family := range s.Families {
		for _, c := range all {
			proposed = append(proposed, s.propose(family.Name, family.Quick, c)...)
		}
	}
	return s.try(ctx, proposed)
}

// pooledError returns that on all the folds that a candidate has met.
func (c *candidate) pooledError() float64 {
	var residuals []float64
	for _, t := range c.trials {
		residuals = append(residuals, t.residuals...)
	}
	return rms(residuals)
}

func byPooledError(a, b *candidate) int { return cmp.Compare(a.pooledError(), b.pooledError()) }

// rankGuided orders the candidates of a guided search of few rows by their error on all folds, unless they are
// iterative. There are so many that the best on one fold are only lucky.
func (s *search) rankGuided(ctx context.Context) error {
	if s.offered[0].trend == nil || len(s.y) >= fewRows {
		return nil
	}
	ranked, err := each(ctx, s.candidates, func(c *candidate) error {
		if c.work > 0 || c.trials[0].stages[0].Improve != nil {
			return nil
		}
		return s.crossValidate(ctx, c, len(s.folds))
	})
	slices.SortStableFunc(ranked, byPooledError)
	s.candidates = ranked
	return err
}

// confirm returns the first few candidates and the first of each family, best first, once they have met enough folds.
func (s *search) confirm(ctx context.Context, candidates []*candidate) ([]*candidate, error) {
	leaders := slices.Clone(candidates[:min(len(candidates), confirmedLeaders)])
	for _, c := range bestOfEachFamily(candidates) {
		if !slices.Contains(leaders, c) {
			leaders = append(leaders, c)
		}
	}
	count := 1
	if len(s.y) < fewRows {
		count = len(s.folds)
	}
	leaders, err := each(ctx, leaders, func(c *candidate) error { return s.crossValidate(ctx, c, count) })
	slices.SortStableFunc(leaders, byPooledError)
	return leaders, err
}

// adopt moves the search to other coordinates, if the error of the candidates that were tried there is within a factor
// of that so far. It reports whether it did.
func (s *search) adopt(ctx context.Context, offered []*coordinates, tried []*candidate, factor float64) (bool, error) {
	before, err := s.confirm(ctx, s.screened)
	if err != nil {
		return false, err
	}
	after, err := s.confirm(ctx, tried)
	if err != nil {
		return false, err
	}
	if len(before) > 0 {
		if len(after) == 0 || after[0].pooledError() > factor*before[0].pooledError() {
			return false, nil
		}
		s.formerLeaders = append(s.formerLeaders, s.screened[0])
	}
	s.offered, s.screened = offered, after
	s.enter(tried...)
	return true, nil
}
