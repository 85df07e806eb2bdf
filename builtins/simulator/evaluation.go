package simulator

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"ersatz/builtins/store/digest"
)

// An evaluation is one call of a command.
type evaluation struct {
	*Command
	points  []string            // each once
	rows    map[string]int      // the first of each point
	answers map[string]*Run     // by point
	fresh   map[*Run]bool       // the runs that this call made
	stale   map[string][]string // by point: what has changed since its latest stored run
	named   map[string]digest.Set
	checked map[string]bool // the series that this call has checked
	budget  float64         // seconds left for cheap checks
	first   *view
	mode    FailMode
	killed  map[string]bool  // the points that have had a second chance
	tried   map[*streak]bool // those in doubt of which this call has run a point again
}

func newEvaluation(c *Command, points []string, mode FailMode) *evaluation {
	e := &evaluation{
		Command: c, rows: map[string]int{}, answers: map[string]*Run{}, fresh: map[*Run]bool{},
		stale: map[string][]string{}, named: map[string]digest.Set{}, checked: map[string]bool{}, budget: cheapSeconds,
		mode: mode, tried: map[*streak]bool{}, killed: map[string]bool{},
	}
	for row, point := range points {
		if _, seen := e.rows[point]; !seen {
			e.rows[point] = row
			e.points = append(e.points, point)
		}
	}
	return e
}

// complete finds an answer for every point. Checks run beside the missing points, so that they take no extra
// time; if one finds stored runs stale, those are missing in the next round.
func (e *evaluation) complete(ctx context.Context) error {
	for {
		now := e.scan(ctx)
		if e.first == nil {
			e.first = now
		}
		for _, point := range e.points {
			if ctx.Err() == nil && !e.fresh[e.answers[point]] {
				e.named[point] = e.pointFiles(ctx, point)
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		e.mu.Lock()
		doubts := len(e.tried)
		missing := e.recall(now)
		probes, awaited := e.plan(now, len(missing))
		e.mu.Unlock()
		if len(missing)+len(probes)+len(awaited) == 0 {
			return nil
		}
		if err := e.round(ctx, now, missing, probes); err != nil {
			return err
		}
		if !e.forgetKilled() && len(probes)+len(awaited) == 0 && len(e.tried) == doubts {
			return nil
		}
		for _, done := range awaited {
			select {
			case <-done:
			case <-ctx.Done():
			}
		}
	}
}

// forgetKilled gives the runs that were killed from outside a second chance, if the caller would learn from their
// failure. It reports whether there are any.
func (e *evaluation) forgetKilled() (found bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for point, r := range e.answers {
		if e.mode == FailLearn && r.Cause == CauseKilled && !e.history.holds(r, e.Timeout) && !e.killed[point] {
			delete(e.answers, point)
			e.killed[point] = true
			found = true
		}
	}
	return found
}

// recall answers each point with its oldest run that is still right, so that a random simulator's values stay the
// same, or else with a failure that holds. It returns the points that have none.
func (e *evaluation) recall(now *view) (missing []string) {
	tried := map[*streak]bool{}
	defer maps.Copy(e.tried, tried)
	for _, point := range e.points {
		if e.fresh[e.answers[point]] {
			continue
		}
		delete(e.answers, point)
		for _, r := range e.history.runs[point] {
			changes := e.changes(r, now)
			if len(changes) == 0 {
				e.answers[point] = r
				break
			}
			e.stale[point] = changes
		}
		if e.answers[point] != nil {
			continue
		}
		if r := e.recallFailure(point, now, tried); r != nil {
			e.answers[point] = r
		} else {
			missing = append(missing, point)
		}
	}
	return missing
}

// unseenChange describes what only a check can find.
const unseenChange = "something that its arguments do not name"

// changes returns what makes a run stale, if anything.
func (e *evaluation) changes(r *Run, now *view) []string {
	names := slices.Concat(e.changedFiles(r, now), e.history.changedAtPoint(r, e.named[r.Point]))
	series := r.Series
	if r.Failure != "" {
		series = cmp.Or(e.history.vouchers[sessionOf(r)], series)
	}
	if f := e.history.family(series); len(names) == 0 && (f.refuted != nil || f.failing) {
		return []string{unseenChange}
	}
	return names
}

// plan picks a stored run to repeat from each family that needs it and can afford it. It also returns the ends of
// the checks that other calls are making.
func (e *evaluation) plan(now *view, due int) (probes []*Run, awaited []chan struct{}) {
	if e.Check == CheckNever {
		return nil, nil
	}
	ambiguous := len(e.checked) == 0 && e.isAmbiguous(now)
	spare := due // costly checks may at most double the work
	if len(e.checked) == 0 && (ambiguous || now.unwatched != nil) {
		spare = max(spare, 1)
	}
	for _, r := range e.candidates(now, ambiguous) {
		f := e.history.family(r.Series)
		done := e.checkInProgress(f)
		switch {
		case done != nil:
			awaited = append(awaited, done)
			continue
		case e.checked[r.Series] || f.trusted && !ambiguous:
			continue
		case e.Check == CheckAlways || e.history.format1Ambiguous(r, now):
		case r.Seconds <= e.budget:
			e.budget -= r.Seconds
		case spare > 0 && (ambiguous || !f.random):
			spare--
		default:
			continue
		}
		if f.trusted {
			e.session = "" // new runs must not share the fate of those in doubt
		}
		e.checked[r.Series] = true
		e.checking[r.Series] = make(chan struct{})
		probes = append(probes, r)
	}
	return probes, awaited
}

// candidates returns the most telling run of each family that the answers come from. It looks beyond this call's
// points if those tell little, and at all families if there is a doubt, which new runs would put out of sight.
func (e *evaluation) candidates(now *view, ambiguous bool) []*Run {
	var best []*Run
	place := map[*family]int{}
	consider := func(r *Run) {
		f := e.history.family(r.Series)
		if i, seen := place[f]; !seen {
			place[f] = len(best)
			best = append(best, r)
		} else if e.history.tellsMore(r, best[i]) {
			best[i] = r
		}
	}
	for _, point := range e.points {
		if r := e.answers[point]; r != nil && !e.fresh[r] && r.Values != nil {
			consider(r)
		}
	}
	weak := func(r *Run) bool { return zeros(r) > 0 && !e.history.family(r.Series).trusted }
	if !ambiguous && !slices.ContainsFunc(best, weak) {
		return best
	}
	for _, runs := range e.history.runs {
		for _, r := range runs {
			_, needed := place[e.history.family(r.Series)]
			if (needed || ambiguous) && len(r.Named) == 0 && len(e.changes(r, now)) == 0 {
				consider(r)
			}
		}
	}
	return best
}

// round runs the missing points and the checks.
func (e *evaluation) round(ctx context.Context, now *view, missing []string, probes []*Run) error {
	defer e.endChecks(probes)
	var points []string
	for _, probe := range probes {
		points = append(points, probe.Point)
	}
	runs, err := e.runAll(ctx, now, append(points, missing...))
	if err != nil {
		return err
	}
	for i, r := range runs {
		e.fresh[r] = true
		if i >= len(probes) {
			e.answers[r.Point] = r
		}
	}
	for i, probe := range probes {
		if _, err := e.judge(ctx, probe, runs[i]); err != nil {
			return err
		}
	}
	return nil
}

// endChecks wakes the calls that wait for the checks of these runs.
func (e *evaluation) endChecks(probes []*Run) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, probe := range probes {
		close(e.checking[probe.Series])
		delete(e.checking, probe.Series)
	}
}

// checkInProgress returns the end of a check that some call is making of a family, or nil.
func (e *evaluation) checkInProgress(f *family) chan struct{} {
	for series, done := range e.checking {
		if e.history.family(series) == f {
			return done
		}
	}
	return nil
}
