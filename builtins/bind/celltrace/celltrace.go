// Package celltrace lets a builtin tell the cell of a sweep, if it runs in one, what that cell depends on.
package celltrace

import (
	"errors"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/simulator"
)

// NoteRuns tells the user what is notable about a simulator's runs.
func NoteRuns(c *bind.Call, program string, report simulator.Report) {
	for _, note := range report.Notes() {
		c.Session().Note("%s: %s", program, note)
	}
}

// A Trace collects what a cell depends on as it runs.
type Trace struct {
	Inputs    map[string]string   // digests of the files that it reads
	Witnesses []simulator.Witness // one for each command that it calls
	// rehearsal ends the cell at its first call of a command, whose key is then in first.
	Rehearsal bool
	First     string
}

const traceKey = "cell"

// ErrRehearsed ends a rehearsal.
var ErrRehearsed = errors.New("the rehearsal has reached a simulator")

func (trace *Trace) AddWitness(w simulator.Witness) {
	key := w.Key()
	i := slices.IndexFunc(trace.Witnesses, func(other simulator.Witness) bool { return other.Key() == key })
	if i < 0 {
		trace.Witnesses = append(trace.Witnesses, w)
		return
	}
	trace.Witnesses[i].Merge(w)
}

// Simulators is what the cells of one sweep share.
type Simulators struct {
	Commands map[string]*simulator.Command // that cells have made, so that each store is read and checked once
	Reports  map[string]*simulator.Report  // by the program's name
}

func (c *Simulators) AddReport(name string, report simulator.Report) {
	if c.Reports[name] == nil {
		c.Reports[name] = &simulator.Report{}
	}
	c.Reports[name].Add(report)
}

// Follow makes a thread that of a cell.
func (trace *Trace) Follow(thread *starlark.Thread) {
	thread.SetLocal(traceKey, trace)
	if trace.Rehearsal {
		thread.Print = func(*starlark.Thread, string) {}
	}
}

// Of returns the trace of the cell that makes a call, or nil outside one.
func Of(c *bind.Call) *Trace {
	trace, _ := c.Thread().Local(traceKey).(*Trace)
	return trace
}

// SimulatorsOf returns those of the sweep in progress.
func SimulatorsOf(in *bind.Session) *Simulators { return bind.State[Simulators](in) }

// Reset forgets all, for a new sweep.
func (c *Simulators) Reset() {
	*c = Simulators{map[string]*simulator.Command{}, map[string]*simulator.Report{}}
}
