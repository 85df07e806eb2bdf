package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/sample"
)

// evidence is all that the assessment knows of the finalists.
type evidence struct {
	Values  []float64 // at the held-out rows of each fold in turn
	Between []bool    // whether a whole level or design was held out with each
	Nearest []int     // for each of those, the position of one nearby
	// Held and Probes are the inputs, in units of about their spread, of the held-out rows and of points of the region.
	Held, Probes *mat.Dense
	Records      []record
	Seed         uint64
}

// A record is the evidence on one finalist.
type record struct {
	Held prediction // by the trial that held each row out
	// Copies are its final models at the probes: one from each fold's warm start, or one alone.
	Copies []prediction
	// Trials are its models from the folds, at the first probes.
	Trials     []prediction
	Conclusive bool
}

// trialProbes is how many of the probes the models from the folds are asked about.
const trialProbes = 256

// finalists returns the best candidates of each family. A family's best stays in as a check on the others.
func (s *search) finalists() (finalists []*candidate) {
	if c := s.conclusive(); c != nil {
		return []*candidate{c}
	}
	most, count := mostPerFamily, map[string]int{}
	if len(s.y) > mostSearchRows {
		most = 2
	} else if s.isEasy() {
		most = 3
	}
	for _, c := range s.candidates {
		reach := finalistReach * max(s.bestError(), exact*s.size/100)
		if count[c.family] == 0 || count[c.family] == 1 && s.byLevels {
			reach = math.Inf(1)
		}
		if count[c.family] < most && c.error() <= reach {
			finalists = append(finalists, c)
			count[c.family]++
		}
	}
	for len(finalists) > mostFinalists {
		worst := len(finalists) - 1
		for count[finalists[worst].family] == 1 && worst > 0 {
			worst--
		}
		count[finalists[worst].family]--
		finalists = slices.Delete(finalists, worst, worst+1)
	}
	return finalists
}

func (s *search) isEasy() bool { return s.bestError() < easy*s.spread }

// foldsToRun returns on how many folds the finalists are tried. One will do where it has many rows and the errors are
// small, since they then differ by large factors.
func (s *search) foldsToRun() int {
	switch n := len(s.y); {
	case s.conclusive() != nil || n > mostSearchRows && !s.byLevels:
		return 1
	case n < fewRows || !s.isEasy():
		return len(s.folds)
	case s.byLevels:
		return min(len(s.folds), 4)
	}
	return 1
}

// crossValidate tries the finalists on the folds that they have not met. An estimator that fails on one drops out.
func (s *search) crossValidate(ctx context.Context, finalists []*candidate, count int) ([]*candidate, error) {
	return each(ctx, finalists, func(c *candidate) error {
		first := len(c.trials)
		trials := make([]*trial, max(0, count-first))
		err := par.Try(ctx, len(trials), func(k int) (err error) {
			work := min(c.work, foldWork)
			trials[k], err = s.extend(ctx, &trial{coordinates: c.coordinates}, s.folds[first+k], work, c.estimators...)
			return err
		})
		if err == nil {
			c.trials = append(c.trials, trials...)
		}
		return err
	})
}

// finalCopies fits a candidate to all the rows that can be spared. Each fold's trial has found another optimum, and
// their mean is steadier than any.
func (s *search) finalCopies(ctx context.Context, c *candidate, count int) ([]*trial, error) {
	if c.trials[0].stages[0].WarmStart == nil || len(s.y) > mostSearchRows/2 {
		count = 1
	}
	count = min(count, folds)
	everything := region.Fold{Train: s.final}
	if s.sparesRows() {
		everything.Held = s.folds[0].Held
	}
	copies := make([]*trial, count)
	return copies, par.Try(ctx, count, func(k int) (err error) {
		copies[k], err = s.resume(ctx, c, c.trials[k], everything)
		return err
	})
}

// recordOf asks a candidate's models about the held-out rows of so many folds, and about the region.
func (s *search) recordOf(ctx context.Context, c *candidate, copies []*trial, count int) (r record, err error) {
	r.Conclusive = copies[0].conclusive()
	for k, t := range c.trials[:count] {
		inRegion, err := t.member().predict(ctx, model.Rows(s.probes, 0, trialProbes))
		if err != nil {
			return r, err
		}
		r.Trials = append(r.Trials, inRegion)
		if s.sparesRows() {
			t = copies[0]
		}
		held, err := t.member().predict(ctx, model.Take(s.X, s.folds[k].Held))
		if err != nil {
			return r, err
		}
		r.Held.Mean = append(r.Held.Mean, held.Mean...)
		r.Held.Variance = append(r.Held.Variance, held.Variance...)
		r.Held.Noise = append(r.Held.Noise, held.Noise...)
	}
	for _, t := range copies {
		inRegion, err := t.member().predict(ctx, s.probes)
		if err != nil {
			return r, err
		}
		r.Copies = append(r.Copies, inRegion)
	}
	return r, nil
}

// usable reports whether all of a record's numbers are of a size that can be squared and summed.
func (r *record) usable() bool {
	const largest = 1e100
	for _, p := range slices.Concat(r.Copies, r.Trials, []prediction{r.Held}) {
		for _, x := range [][]float64{p.Mean, p.Variance, p.Noise} {
			if !(floats.Norm(x, 1) < largest) {
				return false
			}
		}
	}
	return true
}

// gather returns the evidence on the finalists that are usable, with those and their final models.
func (s *search) gather(ctx context.Context) (e *evidence, finalists []*candidate, copies [][]*trial, err error) {
	count := s.foldsToRun()
	tried, err := s.crossValidate(ctx, s.finalists(), count)
	if err != nil {
		return nil, nil, nil, err
	}
	s.task.Reach(0.88)
	records, finals := make([]record, len(tried)), make([][]*trial, len(tried))
	kept, err := each(ctx, tried, func(c *candidate) (err error) {
		k := slices.Index(tried, c)
		finals[k], err = s.finalCopies(ctx, c, count)
		if err == nil {
			records[k], err = s.recordOf(ctx, c, finals[k], count)
		}
		if err == nil && !records[k].usable() {
			err = model.ErrUnfit
		}
		return err
	})
	if err != nil {
		return nil, nil, nil, err
	}
	rows := s.heldRows(count)
	X := model.Take(s.X, rows)
	e = &evidence{
		Values: model.Pick(s.y, rows), Held: standardInputs(s.region, X), Probes: standardInputs(s.region, s.probes),
		Seed: s.Seed,
	}
	for _, fold := range s.folds[:count] {
		e.Between = append(e.Between, slices.Repeat([]bool{fold.Between}, len(fold.Held))...)
	}
	e.Nearest = nearestOthers(e.Held)
	for _, c := range kept {
		k := slices.Index(tried, c)
		e.Records, copies = append(e.Records, records[k]), append(copies, finals[k])
	}
	return e, kept, copies, nil
}

// heldRows returns the held-out rows of so many folds, in turn.
func (p *problem) heldRows(count int) (rows []int) {
	for _, fold := range p.folds[:count] {
		rows = append(rows, fold.Held...)
	}
	return rows
}

// standardInputs returns the inputs with the runs' ranges mapped to [-1, 1], and nothing beyond it.
func standardInputs(r *region.Region, X *mat.Dense) *mat.Dense {
	var T mat.Dense
	T.Apply(func(_, j int, x float64) float64 {
		in := r.Inputs[j]
		if in.Levels == 1 {
			return 0
		}
		return max(-1, min(2*(x-in.Least)/(in.Greatest-in.Least)-1, 1))
	}, X)
	return &T
}

// nearestOthers returns for each row of X a near one at another point, or itself if there is none.
func nearestOthers(X *mat.Dense) []int {
	const mostWork = 1 << 26
	rows, d := X.Dims()
	others := sample.Subset(rows, max(100, mostWork/(rows*d)))
	nearest := make([]int, rows)
	par.For(rows, func(i int) {
		nearest[i] = i
		least := math.Inf(1)
		for _, k := range others {
			if distance := floats.Distance(X.RawRowView(i), X.RawRowView(k), 1); distance > 0 && distance < least {
				nearest[i], least = k, distance
			}
		}
	})
	return nearest
}
