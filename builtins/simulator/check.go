package simulator

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"ersatz/builtins/store/records"
)

// cheapSeconds is how much time one call may spend on checks that nothing else calls for.
const cheapSeconds = 10.0

// tellsMore reports whether repeating one run is a better test than repeating another. Zeros hide a change of
// scale. Otherwise the point that was run longest ago goes first, so that in time every point has its turn.
func (h *history) tellsMore(r, other *Run) bool {
	return cmp.Or(cmp.Compare(zeros(r), zeros(other)), cmp.Compare(h.lastRun[r.Point], h.lastRun[other.Point])) < 0
}

func zeros(r *Run) (count int) {
	for _, y := range r.Values {
		if y == 0 {
			count++
		}
	}
	for word := range strings.FieldsSeq(r.Point) {
		if word == "0" {
			count++
		}
	}
	return count
}

// agree reports whether stored values could have come from the program that gave the fresh ones.
//
// For n draws of a random output, the chance that another lies k times their spread away falls as k^-(n-1).
// So k is set to make that about one in falseAlarms.
func agree(stored []float64, fresh ...[]float64) bool {
	const falseAlarms = 1e4
	const rounding = 1e-12 // sums in another order differ by this much
	for _, values := range fresh {
		if len(values) != len(stored) {
			return false
		}
	}
	for k, old := range stored {
		least, most := math.Inf(1), math.Inf(-1)
		for _, values := range fresh {
			least, most = min(least, values[k]), max(most, values[k])
		}
		margin := rounding * math.Abs(old)
		if len(fresh) > 1 {
			margin += (most - least) * math.Pow(falseAlarms, 1/float64(len(fresh)-1))
		}
		if old < least-margin || old > most+margin {
			return false
		}
	}
	return true
}

// judge decides from a fresh run whether the family of a stored one still holds, and records that. A difference
// calls for more runs, to tell a changed program from a random one.
func (c *Command) judge(ctx context.Context, stored, first *Run) (holds bool, err error) {
	runs := []*Run{first}
	atOnce := first.Values != nil && agree(stored.Values, first.Values)
	if !atOnce {
		points := []string{stored.Point}
		if first.Seconds <= cheapSeconds {
			points = append(points, stored.Point)
		}
		for _, point := range points { // in turn, since runs at one point may share files
			more, err := c.runAll(ctx, c.scan(ctx), []string{point})
			if err != nil {
				return false, err
			}
			runs = append(runs, more...)
		}
	}
	runs = slices.DeleteFunc(runs, func(r *Run) bool { return r.Values == nil })
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(runs) == 0 { // the cause may pass, so the store is not told
		c.history.family(stored.Series).failing = true
		return false, nil
	}
	var fresh [][]float64
	for _, r := range runs {
		fresh = append(fresh, r.Values)
	}
	check := Check{
		Header: records.Header{Format: Format}, Point: stored.Point, Stored: stored.Values,
		Of: stored.Series, By: runs[0].Series, Agrees: agree(stored.Values, fresh...),
	}
	check.IsRandom = check.Agrees && !agree(stored.Values, fresh[0])
	checks := []*Check{&check}
	if !check.Agrees {
		checks = append(checks, c.history.restored(check, runs[0])...)
	}
	for _, check := range checks {
		c.history.addCheck(check)
	}
	if c.Folder == "" {
		return check.Agrees, nil
	}
	return check.Agrees, c.store().checks().Append(checks...)
}

// restored returns a check that clears an earlier family, if the change that a failed check has found is a return
// to that family's values.
func (h *history) restored(failed Check, fresh *Run) []*Check {
	for _, r := range h.runs[failed.Point] {
		if h.family(r.Series).refuted != nil && r.Inputs == fresh.Inputs && agree(r.Values, fresh.Values) {
			cleared := failed
			cleared.Of = r.Series
			cleared.Stored = r.Values
			cleared.Agrees = true
			return []*Check{&cleared}
		}
	}
	return nil
}
