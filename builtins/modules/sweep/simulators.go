package sweep

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/celltrace"
	"ersatz/builtins/simulator"
	"ersatz/builtins/sweep"
)

// reportCellSimulators tells of all cells' calls at once.
func reportCellSimulators(c *bind.Call) {
	c.AcquireLock()
	reports := celltrace.SimulatorsOf(c.Session()).Reports
	for _, name := range slices.Sorted(maps.Keys(reports)) {
		celltrace.NoteRuns(c, name, *reports[name])
	}
}

// checkSimulators runs stored cells' simulators again where that is cheap or cells are due anyway. It reports
// whether that has changed which cells are current.
func (s *sweepRun) checkSimulators(audit *simulator.Audit, found []sweep.Found) (changed bool) {
	due := slices.ContainsFunc(found, func(f sweep.Found) bool { return f.Current == nil && f.Stale == nil })
	costly := due && stateOf(s.Session()).Slurm == 0 &&
		stateOf(s.Session()).Shards == 0 // not on a login node, nor once for each shard
	type candidate struct {
		*simulator.Witness
		cell int
	}
	var candidates []candidate
	for i, f := range found {
		r := cmp.Or(f.Current, f.Stale)
		if r == nil || r.Code != s.digest {
			continue
		}
		for k := range r.Simulators {
			candidates = append(candidates, candidate{&r.Simulators[k], i})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.Zeros() - b.Zeros() })
	for _, candidate := range candidates {
		w := *candidate.Witness
		if len(audit.ChangedFiles(w)) > 0 || !audit.Wants(w, costly) || !s.calls(candidate.cell, w.Spec) {
			continue
		}
		costly = costly && w.IsCheap()
		wasRefuted := audit.Refuted(w)
		bind.Check(audit.Check(w))
		changed = changed || audit.Refuted(w) != wasRefuted
	}
	return changed
}

// calls reports whether today's script has a command for a cell. Only such a one is run, never one that a stored
// record alone names. If the function makes its command itself, it is rehearsed in silence as far as that.
func (s *sweepRun) calls(cell int, spec simulator.Spec) bool {
	if s.reached[spec.Key()] {
		return true
	}
	const allRehearsals = 10 * time.Second // of one sweep, in which each cell may make a command of its own
	if s.rehearsed >= allRehearsals {
		return false
	}
	ctx, cancel := context.WithTimeout(s.Context(), allRehearsals-s.rehearsed)
	defer cancel()
	began := time.Now()
	trace := &celltrace.Trace{Inputs: map[string]string{}, Rehearsal: true}
	s.ReleaseLock()
	defer s.AcquireLock()
	_ = s.invoke(ctx, []int{cell}, trace, func([]starlark.Value) {}) // however it ends, the trace has the answer
	s.rehearsed += time.Since(began)
	s.reached[trace.First] = true
	return s.reached[spec.Key()]
}
