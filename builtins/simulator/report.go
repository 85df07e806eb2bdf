package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Report says how calls of a command came by their values. It counts each point of a call once.
type Report struct {
	Points       int
	Reused       int
	Unchecked    int      // of those reused: no run of this script vouches for them
	Stale        int      // points that were run again, because of Changes
	Changes      []string // files, mostly
	Failed       int
	Remembered   int // of those failed: they were not run again
	FirstFailure string
	FirstMishap  string   // the first failure that does not hold for its point
	Random       bool     // a check found that the values vary
	Unwatched    []string // folders that are too large
	Witness      Witness  // of the one call that Eval reports on
}

func (e *evaluation) report() Report {
	e.mu.Lock()
	defer e.mu.Unlock()
	report := Report{Points: len(e.points), Unwatched: e.first.unwatched, Witness: e.witness()}
	for _, point := range e.points {
		r := e.answers[point]
		switch {
		case !e.fresh[r] && r.Failure != "":
			report.Remembered++
		case !e.fresh[r]:
			f := e.history.family(r.Series)
			report.Reused++
			report.Random = report.Random || f.random
			if !f.trusted {
				report.Unchecked++
			}
		case e.stale[point] != nil:
			report.Stale++
			report.Changes = e.stale[point]
		}
		if r.Failure == "" {
			continue
		}
		report.Failed++
		report.FirstFailure = cmp.Or(report.FirstFailure, e.describe(r))
		if !e.history.holds(r, e.Timeout) {
			report.FirstMishap = cmp.Or(report.FirstMishap, e.describe(r))
		}
	}
	return report
}

func (e *evaluation) describe(r *Run) string {
	point := strings.Join(e.coordinates(r.Point), " ")
	text := fmt.Sprintf("At row %d, (%.200s): %s", e.rows[r.Point], point, r.Failure)
	if r.Folder != "" {
		text += "; see " + e.folderOf(r)
	}
	return text
}

// Add counts another call in.
func (r *Report) Add(other Report) {
	r.Points += other.Points
	r.Reused += other.Reused
	r.Unchecked += other.Unchecked
	r.Stale += other.Stale
	r.Failed += other.Failed
	r.Remembered += other.Remembered
	r.Random = r.Random || other.Random
	if r.Changes == nil {
		r.Changes = other.Changes
	}
	if r.Unwatched == nil {
		r.Unwatched = other.Unwatched
	}
	if r.FirstFailure == "" {
		r.FirstFailure = other.FirstFailure
	}
}

// Notes returns what the user should be told of runs that were not simply made.
func (r Report) Notes() (notes []string) {
	if r.Reused > 0 {
		note := fmt.Sprintf("reused %d of %d runs", r.Reused, r.Points)
		if r.Unchecked > 0 {
			note += fmt.Sprintf(`, %d of them on the evidence of its files alone; check="always" runs one again`,
				r.Unchecked)
		} else if r.Random {
			note += "; its values vary from run to run, so a check sees only a change far beyond their scatter"
		}
		notes = append(notes, note)
	}
	if r.Stale > 0 {
		notes = append(notes, fmt.Sprintf("%d stored runs were made anew after a change to %s", r.Stale, r.changes()))
	}
	if r.Reused > 0 && r.Unwatched != nil {
		notes = append(notes, r.unwatched())
	}
	if r.Failed > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d runs failed, and give NaN. %s", r.Failed, r.Points, r.FirstFailure))
	}
	if r.Remembered > 0 {
		notes = append(notes, fmt.Sprintf("%d of those failed earlier; retry=True runs them again", r.Remembered))
	}
	return notes
}

// NewNotes is Notes for one of a campaign's many small calls. It has no counts, and leaves out the topics that have
// been told, to which it adds its own.
func (r Report) NewNotes(told map[string]bool) (notes []string) {
	tell := func(topic string, applies bool, note string) {
		if applies && !told[topic] {
			told[topic] = true
			notes = append(notes, note)
		}
	}
	tell("reused", r.Reused > 0, "stored runs are being reused")
	tell("unchecked", r.Unchecked > 0, `they count on the evidence of its files alone; check="always" runs one again`)
	tell("stale", r.Stale > 0, "stored runs are being made anew after a change to "+r.changes())
	if r.Unwatched != nil {
		tell("unwatched", r.Reused > 0, r.unwatched())
	}
	tell("failed", r.Failed > 0, "a run failed; further failures are not shown. "+r.FirstFailure)
	tell("remembered", r.Remembered > 0, "points that failed earlier are not run again, unless with retry=True")
	return notes
}

func (r Report) changes() string {
	const mostNames = 5
	names := slices.Clone(r.Changes[:min(len(r.Changes), mostNames)])
	if len(r.Changes) > mostNames {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}

func (r Report) unwatched() string {
	return fmt.Sprintf("%s has over %d entries, too many to watch; list those that matter in reads=",
		r.Unwatched[0], mostEntries)
}
