package fit

import (
	"cmp"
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
	Iterative  bool // so that each trial had a start of its own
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
		isBehind := c.family != s.candidates[0].family && c.error() > closeBehind*s.bestError()
		if isBehind && count[c.family] >= mostBehind {
			continue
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
	case n < fewRows || s.byLevels && !s.isEasy():
		return len(s.folds)
	case s.byLevels:
		return min(len(s.folds), 4)
	case !s.isEasy():
		return min(len(s.folds), max(2, par.Count(enoughHeldRows, len(s.folds[0].Held))))
	}
	return 1
}

// crossValidate tries a candidate on those of so many folds that it has not met.
func (s *search) crossValidate(ctx context.Context, c *candidate, count int) error {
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
		copies[k], err = s.resume(ctx, c, c.trials[k], everything, finalWork/float64(count))
		return err
	})
}

// recordOf asks a candidate's trials on so many folds about their held-out rows, and about the region. They also stand
// for its final models.
func (s *search) recordOf(ctx context.Context, c *candidate, count int) (r record, err error) {
	for k, t := range c.trials[:count] {
		inRegion, err := t.member().predict(ctx, model.Rows(c.coordinates.probes(s.problem), 0, trialProbes))
		if err != nil {
			return r, err
		}
		r.Trials = append(r.Trials, inRegion)
		held, err := t.member().predict(ctx, c.coordinates.pointsAt(s.problem, s.folds[k].Held))
		if err != nil {
			return r, err
		}
		r.Held.Mean = append(r.Held.Mean, held.Mean...)
		r.Held.Variance = append(r.Held.Variance, held.Variance...)
		r.Held.Noise = append(r.Held.Noise, held.Noise...)
	}
	r.Copies, r.Iterative = r.Trials, c.trials[0].stages[0].Improve != nil
	return r, r.check()
}

// complete puts a candidate's final models into its record.
func (s *search) complete(ctx context.Context, r *record, copies []*trial) (err error) {
	r.Conclusive, r.Copies = copies[0].conclusive(), nil
	for _, t := range copies {
		inRegion, err := t.member().predict(ctx, t.coordinates.probes(s.problem))
		if err != nil {
			return err
		}
		r.Copies = append(r.Copies, inRegion)
	}
	if s.sparesRows() {
		r.Held, err = copies[0].member().predict(ctx, copies[0].coordinates.pointsAt(s.problem, s.folds[0].Held))
	}
	return cmp.Or(err, r.check())
}

// check returns model.ErrUnfit unless all of a record's numbers are of a size that can be squared and summed.
func (r *record) check() error {
	const largest = 1e100
	for _, p := range slices.Concat(r.Copies, r.Trials, []prediction{r.Held}) {
		for _, x := range [][]float64{p.Mean, p.Variance, p.Noise} {
			if !(floats.Norm(x, 1) < largest) {
				return model.ErrUnfit
			}
		}
	}
	return nil
}

// gather returns the evidence on the finalists that are worth a final fit, with those.
func (s *search) gather(ctx context.Context) (*evidence, []*candidate, error) {
	count := s.foldsToRun()
	finalists, err := each(ctx, s.finalists(), func(c *candidate) (err error) {
		if err := s.crossValidate(ctx, c, count); err != nil {
			return err
		}
		c.record, err = s.recordOf(ctx, c, count)
		return err
	})
	if err != nil || len(finalists) == 0 {
		return nil, nil, err
	}
	s.task.Reach(0.88)
	e := s.newEvidence(count)
	e.Records = recordsOf(finalists)
	weights, _ := blendWeights(e.standings(tuned), tuned, sample.Source(s.Seed))
	copies, checks := map[*candidate]int{}, bestOfEachFamily(finalists)
	for k, c := range finalists {
		switch {
		case weights[k] > 0:
			copies[c] = count
		case s.byLevels || count == 1 || slices.Contains(checks, c): // only its final model can tell
			copies[c] = 1
		}
	}
	finalists = slices.DeleteFunc(finalists, func(c *candidate) bool { return copies[c] == 0 })
	finalists, err = each(ctx, finalists, func(c *candidate) (err error) {
		c.copies, err = s.finalCopies(ctx, c, copies[c])
		if err != nil {
			return err
		}
		return s.complete(ctx, &c.record, c.copies)
	})
	e.Records = recordsOf(finalists)
	return e, finalists, err
}

func recordsOf(candidates []*candidate) (records []record) {
	for _, c := range candidates {
		records = append(records, c.record)
	}
	return records
}

// newEvidence returns that of the held-out rows of so many folds, with no records yet.
func (s *search) newEvidence(count int) *evidence {
	rows := s.heldRows(count)
	e := &evidence{
		Values: model.Pick(s.y, rows),
		Held:   standardInputs(s.region, model.Take(s.X, rows)),
		Probes: standardInputs(s.region, s.probes),
		Seed:   s.Seed,
	}
	for _, fold := range s.folds[:count] {
		e.Between = append(e.Between, slices.Repeat([]bool{fold.Between}, len(fold.Held))...)
	}
	e.Nearest = nearestOthers(e.Held)
	return e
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
