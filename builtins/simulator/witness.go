package simulator

import (
	"context"
	"maps"
	"slices"
	"strings"

	"ersatz/builtins/store/digest"
)

// A Witness is what a result that was computed from a command's values keeps, to tell later whether they still
// hold: the command's files, and one of its runs. It serves also if the runs themselves are not kept.
type Witness struct {
	Spec
	Files   digest.Set `json:"files"`             // the program, and each named file or folder
	Logs    []string   `json:"logs,omitempty"`    // left out of those, because the runs wrote them
	InDoubt bool       `json:"doubt,omitempty"`   // one of those may have been edited instead
	Points  []string   `json:"points,omitempty"`  // that name files of their own
	Named   digest.Set `json:"named,omitempty"`   // those files
	Point   string     `json:"point,omitempty"`   // of the run, unless all failed
	Values  []float64  `json:"values,omitempty"`  // there
	Series  string     `json:"series,omitempty"`  // of the run
	Seconds float64    `json:"seconds,omitempty"` // that it took
}

func (e *evaluation) witness() Witness {
	w := Witness{Spec: e.Spec, Named: digest.Set{}}
	var best *Run
	for _, point := range e.points {
		r := e.answers[point]
		if r.Values != nil && (best == nil || e.history.tellsMore(r, best)) {
			best = r
		}
		if len(r.Named) > 0 {
			w.Points = append(w.Points, point)
		}
		for path, change := range r.Named {
			if change.Before == change.After {
				w.Named[path] = change.After
			}
		}
	}
	if best != nil {
		w.Point = best.Point
		w.Values = best.Values
		w.Series = best.Series
		w.Seconds = best.Seconds
	}
	for path, log := range e.history.logs {
		if path != e.first.program {
			w.Logs = append(w.Logs, path)
			w.InDoubt = w.InDoubt || !log.credible()
		}
	}
	slices.Sort(w.Logs)
	w.Files = e.first.files.byRoot(func(path string) bool { return slices.Contains(w.Logs, path) })
	return w
}

// Merge makes a witness stand also for a later call of the same command.
func (w *Witness) Merge(later Witness) {
	w.Points = append(w.Points, later.Points...)
	maps.Copy(w.Named, later.Named)
	if w.Values == nil || later.Values != nil && later.Zeros() < w.Zeros() {
		w.Point = later.Point
		w.Values = later.Values
		w.Series = later.Series
		w.Seconds = later.Seconds
	}
}

func (w Witness) run() *Run {
	r := &Run{Point: w.Point, Values: w.Values, Series: w.Series}
	r.Seconds = w.Seconds
	return r
}

// An Audit tells which witnesses still hold. It looks at each command's files once.
type Audit struct {
	ctx      context.Context
	commands map[string]*audited // by the key of the spec
	budget   float64             // seconds left for cheap checks
}

type audited struct {
	*Command
	now     *view
	files   map[string]digest.Set // by the logs that are left out
	checked map[string]bool       // by series
}

// NewAudit starts an audit.
func NewAudit(ctx context.Context) *Audit {
	return &Audit{ctx: ctx, commands: map[string]*audited{}, budget: cheapSeconds}
}

func (a *Audit) command(spec Spec) *audited {
	key := spec.Key()
	if a.commands[key] == nil {
		c := &Command{Spec: spec}
		if c.open() != nil { // the witness is enough, and a call of the command will report the damage
			c = &Command{Spec: spec}
			c.Folder = ""
			_ = c.open() // there is nothing to read
		}
		a.commands[key] = &audited{c, c.scan(a.ctx), map[string]digest.Set{}, map[string]bool{}}
	}
	return a.commands[key]
}

// ChangedFiles returns the files and folders that are not as a witness saw them.
func (a *Audit) ChangedFiles(w Witness) []string {
	if len(w.Args) == 0 {
		return []string{"the program"}
	}
	c := a.command(w.Spec)
	logs := strings.Join(w.Logs, "\n")
	if c.files[logs] == nil {
		c.files[logs] = c.now.files.byRoot(func(path string) bool { return slices.Contains(w.Logs, path) })
	}
	names := w.Files.Changed(c.files[logs])
	// A folder's digest may cover outputs of another process. The run's own record, if it is kept, can tell.
	if r := c.history.own(w.Series).example; r != nil && len(c.changedFiles(r, c.now)) == 0 {
		names = nil
	}
	for _, path := range w.Logs {
		if c.history.count > 0 && !c.history.isWritten(path) { // later runs have shown that it is no log
			names = append(names, path)
		}
	}
	named := digest.Set{}
	for _, point := range w.Points {
		maps.Copy(named, c.pointFiles(a.ctx, point))
	}
	maps.DeleteFunc(named, func(path, _ string) bool { return w.Named[path] == "" })
	return append(names, w.Named.Changed(named)...)
}

// Refuted reports whether a check has found that the program gives other values than it gave the witness.
func (a *Audit) Refuted(w Witness) bool {
	if len(w.Args) == 0 {
		return false
	}
	f := a.command(w.Spec).history.family(w.Series)
	return f.refuted != nil || f.failing
}

// Wants reports whether a witness is worth a check, and if so counts it as made. costly allows one that is not cheap.
func (a *Audit) Wants(w Witness, costly bool) bool {
	if w.Values == nil || len(w.Args) == 0 || w.Check == CheckNever {
		return false
	}
	c := a.command(w.Spec)
	f := c.history.family(w.Series)
	if c.checked[w.Series] || f.trusted && f.refuted == nil {
		return false
	}
	ambiguous := w.InDoubt && (c.history.count == 0 || c.isAmbiguous(c.now))
	switch {
	case w.Check == CheckAlways || ambiguous:
	case w.Seconds <= a.budget:
		const overhead = 0.05 // seconds, for storing the run and the verdict
		a.budget -= w.Seconds + overhead
	case !costly || f.random:
		return false
	}
	c.checked[w.Series] = true
	return true
}

// Check runs the program of a witness again. Refuted then has the result.
func (a *Audit) Check(w Witness) error {
	c := a.command(w.Spec)
	stored := w.run()
	if refuted := c.history.family(w.Series).refuted; refuted != nil { // only there can it show a change undone
		stored.Point = refuted.Point
		stored.Values = refuted.Stored
	}
	runs, err := c.runAll(a.ctx, c.scan(a.ctx), []string{stored.Point})
	if err != nil {
		return err
	}
	holds, err := c.judge(a.ctx, stored, runs[0])
	if !holds && w.IsCheap() {
		a.budget = cheapSeconds // after one change, the others are worth a look
	}
	return err
}

// Zeros counts those in the point and its values. The fewer there are, the more a check tells.
func (w Witness) Zeros() int { return zeros(w.run()) }

// IsCheap reports whether a check takes little time.
func (w Witness) IsCheap() bool { return w.Seconds <= cheapSeconds }
