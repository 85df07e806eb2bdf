package builtins

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.starlark.net/starlark"

	"ersatz/builtins/simulator"
	"ersatz/builtins/sweep"
)

// This file has what ties the cells of a sweep to the simulators that they call.

// A cellTrace collects what a cell depends on as it runs.
type cellTrace struct {
	inputs    map[string]string   // digests of the files that it reads
	witnesses []simulator.Witness // one for each command that it calls
	// rehearsal ends the cell at its first call of a command, whose key is then in first.
	rehearsal bool
	first     string
}

const traceKey = "cell"

var errRehearsed = errors.New("the rehearsal has reached a simulator")

// follow makes a task a cell.
func (t *task) follow(trace *cellTrace) {
	t.inputs = trace.inputs
	t.thread.SetLocal(traceKey, trace)
	if trace.rehearsal {
		t.thread.Print = func(*starlark.Thread, string) {}
	}
}

// trace returns nil outside a cell.
func (t *task) trace() *cellTrace {
	trace, _ := t.thread.Local(traceKey).(*cellTrace)
	return trace
}

func (trace *cellTrace) addWitness(w simulator.Witness) {
	key := w.Key()
	i := slices.IndexFunc(trace.witnesses, func(other simulator.Witness) bool { return other.Key() == key })
	if i < 0 {
		trace.witnesses = append(trace.witnesses, w)
		return
	}
	trace.witnesses[i].Merge(w)
}

// cellSimulators is what the cells of one sweep share.
type cellSimulators struct {
	commands map[string]*simulator.Command // that cells have made, so that each store is read and checked once
	reports  map[string]*simulator.Report  // by the program's name
}

func newCellSimulators() *cellSimulators {
	return &cellSimulators{map[string]*simulator.Command{}, map[string]*simulator.Report{}}
}

func (c *cellSimulators) addReport(name string, report simulator.Report) {
	if c.reports[name] == nil {
		c.reports[name] = &simulator.Report{}
	}
	c.reports[name].Add(report)
}

// reportCellSimulators tells of all cells' calls at once.
func (c *Call) reportCellSimulators() {
	c.acquire()
	reports := c.sweeps.simulators.reports
	for _, name := range slices.Sorted(maps.Keys(reports)) {
		c.noteRuns(name, *reports[name])
	}
}

// checkSimulators runs stored cells' simulators again where that is cheap or cells are due anyway. It reports
// whether that has changed which cells are current.
func (s *sweepRun) checkSimulators(audit *simulator.Audit, found []sweep.Found) (changed bool) {
	due := slices.ContainsFunc(found, func(f sweep.Found) bool { return f.Current == nil && f.Stale == nil })
	costly := due && s.Sweeps.Slurm == 0 && s.Sweeps.Shards == 0 // not on a login node, nor once for each shard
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
		check(audit.Check(w))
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
	ctx, cancel := context.WithTimeout(s.ctx, allRehearsals-s.rehearsed)
	defer cancel()
	began := time.Now()
	trace := &cellTrace{inputs: map[string]string{}, rehearsal: true}
	s.release()
	defer s.acquire()
	_ = s.invoke(ctx, []int{cell}, trace, func([]starlark.Value) {}) // however it ends, the trace has the answer
	s.rehearsed += time.Since(began)
	s.reached[trace.first] = true
	return s.reached[spec.Key()]
}
