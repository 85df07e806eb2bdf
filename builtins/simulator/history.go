package simulator

import (
	"maps"
	"slices"
	"strings"
	"time"

	"ersatz/builtins/store/digest"
)

// A history is what the runs and checks of one command add up to.
type history struct {
	failures
	runs     map[string][]*Run     // that succeeded, by point, oldest first
	lastRun  map[string]int        // by point: how many runs there had been after its latest
	count    int                   // of runs that succeeded
	outputs  int                   // of the latest
	inputs   map[string]digest.Set // by digest
	families map[string]*family    // by series
	logs     map[string]*logFile   // by path
	products map[string]string     // stamps of the files that runs created in named folders, as they left them
	points   []string              // in the order of their first runs
	newest   *Run                  // that succeeded
	known    map[string]bool       // the IDs of all runs
	refresh  func() error          // adds the runs that other processes have stored since

	format1Finished string // when the last run of format 1 was
}

// A family is the series that checks have found to agree.
type family struct {
	merged  *family // the one that it has become part of
	example *Run    // of this series; for one of format 1, of the series that first agreed with it
	refuted *Check  // why its runs are stale, if they are
	random  bool
	trusted bool // this script has made or checked it
	failing bool // this script could not repeat its runs
}

// A logFile is a named file that has changed during each of the latest runs. So the program seems to write it,
// though a single change may be an edit that fell within those runs.
type logFile struct {
	first     string // its digest before them
	left      string // and after them
	confirmed bool   // it changed more than once
}

func isBlank(fileDigest string) bool { return fileDigest == "" || fileDigest == digest.Empty }

// credible reports whether the file may be taken for the program's own without another run.
func (l *logFile) credible() bool { return l.confirmed || isBlank(l.first) }

func newHistory() *history {
	return &history{
		runs: map[string][]*Run{}, lastRun: map[string]int{}, inputs: map[string]digest.Set{},
		families: map[string]*family{}, logs: map[string]*logFile{}, products: map[string]string{},
		failures: newFailures(), known: map[string]bool{},
	}
}

// isWritten reports whether runs, of this process or another, are known to write a file.
func (h *history) isWritten(path string) bool {
	_, product := h.products[path]
	return product || h.logs[path] != nil
}

// own returns the entry of a series itself, which may have been merged.
func (h *history) own(series string) *family {
	if h.families[series] == nil {
		h.families[series] = &family{}
	}
	return h.families[series]
}

func (h *history) family(series string) *family {
	f := h.own(series)
	for f.merged != nil {
		f = f.merged
	}
	return f
}

func (h *history) add(r *Run) {
	h.known[r.ID] = true
	if h.runs[r.Point] == nil && h.failed[r.Point] == nil {
		h.points = append(h.points, r.Point)
	}
	h.note(r)
	maps.Copy(h.products, r.Made)
	for path, change := range r.Wrote {
		if log := h.logs[path]; log != nil {
			log.left = change.After
			log.confirmed = log.confirmed || change.Before != log.first
		} else if r.Values != nil {
			h.logs[path] = &logFile{first: change.Before, left: change.After}
		}
	}
	if r.Values == nil { // it may have failed before it wrote anything
		return
	}
	maps.DeleteFunc(h.logs, func(path string, _ *logFile) bool {
		_, wrote := r.Wrote[path]
		return !wrote
	})
	h.count++
	h.outputs = len(r.Values)
	h.newest = r
	h.lastRun[r.Point] = h.count
	h.runs[r.Point] = append(h.runs[r.Point], r)
	if f := h.own(r.Series); f.example == nil && r.Format > 1 {
		f.example = r
	}
}

func (h *history) addCheck(c *Check) {
	old, fresh := h.family(c.Of), h.family(c.By)
	if !c.Agrees {
		old.refuted = c
		return
	}
	if series := h.own(c.Of); series.example == nil {
		series.example = h.own(c.By).example
	}
	old.refuted = nil
	old.random = old.random || c.IsRandom
	old.trusted = old.trusted || fresh.trusted
	if fresh != old {
		fresh.merged = old
	}
}

// A view is the command's files at one moment.
type view struct {
	program   string
	files     snapshot          // without the products
	products  map[string]string // their stamps
	unwatched []string
	changes   map[string][]string // by series: the answers of changedForSeries
}

// changedFiles returns the files, common to all points, that make a run stale.
func (c *Command) changedFiles(r *Run, now *view) []string {
	h := c.history
	names := c.changedForSeries(r, now)
	if r.Failure == "" {
		return names
	}
	// It may have ended before it wrote the logs, which then seem to be its inputs.
	return slices.DeleteFunc(slices.Clone(names), func(path string) bool {
		return path != now.program && h.logs[path] != nil && h.logs[path].credible()
	})
}

func (c *Command) changedForSeries(r *Run, now *view) []string {
	if names, known := now.changes[r.Series]; known {
		return names
	}
	h := c.history
	basis := r
	if example := h.own(r.Series).example; r.Format == 1 && example != nil {
		basis = example
	}
	stored := h.inputs[basis.Inputs]
	names := slices.DeleteFunc(stored.Changed(now.files.digests()), func(path string) bool {
		_, wrote := basis.Wrote[path]
		_, product := h.products[path]
		unrecorded := basis.Format == 1 && stored[path] == ""
		return path != now.program && (wrote || product || unrecorded || c.isOutput(path))
	})
	for _, path := range slices.Sorted(maps.Keys(basis.Wrote)) {
		if !h.isWritten(path) && !c.isOutput(path) {
			names = append(names, path)
		}
	}
	now.changes[r.Series] = names
	return names
}

// changedAtPoint returns the files, named at its point alone, that make a run stale. One that the run wrote may
// have been deleted since.
func (h *history) changedAtPoint(r *Run, now digest.Set) []string {
	if r.Format == 1 { // it has no record of them
		return nil
	}
	left := digest.Set{}
	for path, change := range r.Named {
		switch {
		case change.Before == change.After:
			left[path] = change.After
		case !isBlank(change.Before) && len(h.runs[r.Point]) == 1:
			return []string{path} // it may have been edited during the run
		case now[path] != "":
			left[path] = change.After
		}
	}
	return left.Changed(now)
}

// isAmbiguous reports whether a file may have changed in a way that matters, although no digest can say so.
func (c *Command) isAmbiguous(now *view) bool {
	idle := c.active == 0 // so that a change is not the work of a run in progress
	for path, log := range c.history.logs {
		found := now.files[path].digest
		if !c.isOutput(path) && (!log.credible() || idle && found != log.left && !isBlank(found)) {
			return true
		}
	}
	for path, stamp := range now.products {
		if idle && stamp != c.history.products[path] {
			return true
		}
	}
	return false
}

// format1Ambiguous reports whether a run of format 1 cannot be taken on its record alone.
func (h *history) format1Ambiguous(r *Run, now *view) bool {
	if r.Format > 1 || h.own(r.Series).example != nil {
		return false
	}
	if strings.HasPrefix(r.Series, exponentSeries) {
		return true
	}
	finished, _ := time.Parse(time.RFC3339, h.format1Finished) // if it is unknown, every file is later
	finished = finished.Add(time.Second)                       // it was rounded down
	for path, f := range now.files {
		if h.inputs[r.Inputs][path] == "" && f.modified.After(finished) {
			return true
		}
	}
	return false
}
