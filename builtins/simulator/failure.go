package simulator

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"ersatz/builtins/lazy"
)

// A Cause is the kind of a failure. It decides whether the point is tried again.
type Cause string

// The causes. Format 2 has none, and its failures are tried again.
const (
	CausePoint       Cause = "point"       // the program gave up or crashed, or its results are not numbers
	CauseTimeout     Cause = "timeout"     // it holds until the limit is raised
	CauseKilled      Cause = "killed"      // from outside; it holds if that happens twice, as when memory runs out
	CauseInterrupted Cause = "interrupted" // with the script or its Slurm task; it never holds
	CauseSetup       Cause = "setup"       // no program, licence or disk space; it never holds
)

// A failure is an error with a cause other than the point.
type failure struct {
	error
	cause Cause
}

func causeOf(err error) Cause {
	if f, ok := errors.AsType[failure](err); ok {
		return f.cause
	}
	return CausePoint
}

var errInterrupted = failure{errors.New("it was interrupted"), CauseInterrupted}

// setupTrouble matches the last words of a program that could have run at no point. A banner that only mentions a
// licence, or says that one was returned, does not match.
var setupTrouble = lazy.Regexp(`(?i)no space left|disk quota|error while loading shared|` +
	`\b(no|not|cannot|can't|unable|failed|invalid|expired)\b[^.;:]{0,30}\blicen[cs]es?\b|` +
	`\blicen[cs](es?|ing)\b[^.;]{0,30}\b(error|fail\w*|expired|unavailable|not|down|denied|unreachable|in use)\b`)

// exitFailure describes a program that has not ended well, with the last lines of its two streams.
func exitFailure(err error, complaint, printed string) error {
	const cannotExecute, notFound = 126, 127 // from a shell
	words := complaint
	if words == "" {
		words = printed
	}
	described := fmt.Errorf("%w %.300q", err, words)
	exit, started := errors.AsType[*exec.ExitError](err)
	switch {
	case !started || exit.ExitCode() == cannotExecute || exit.ExitCode() == notFound:
		return failure{described, CauseSetup}
	case setupTrouble().MatchString(complaint) || setupTrouble().MatchString(printed):
		return failure{described, CauseSetup}
	case wasKilled(exit):
		return failure{described, CauseKilled}
	}
	return described
}

// A streak is failures in a row in one script. If the simulator has not been seen to work round them, they may all be
// due to something else than their points.
type streak struct {
	session      string
	length       int
	afterSuccess bool    // a run of that script had succeeded before
	ended        bool    // one succeeded afterwards
	passed       bool    // it was in doubt, and one of its points has succeeded since
	repeated     *streak // in which one of its points failed again
}

// longStreak is how many failures at the end of a script make an outage likelier than a failing region.
const longStreak = 5

func (s *streak) latest() *streak {
	for s.repeated != nil {
		s = s.repeated
	}
	return s
}

func (s *streak) inDoubt() bool { return !s.ended && (!s.afterSuccess || s.length >= longStreak) }

// failures is the part of a history that tells which failed runs are their points' own.
type failures struct {
	failed   map[string][]*Run  // by point, oldest first
	streaks  map[*Run]*streak   // of each
	open     map[string]*streak // by session
	vouchers map[string]string  // by session: the series of its latest success, whose check speaks for its failures
}

func newFailures() failures {
	return failures{map[string][]*Run{}, map[*Run]*streak{}, map[string]*streak{}, map[string]string{}}
}

func sessionOf(r *Run) string {
	session, _, _ := strings.Cut(r.Series, "-")
	return session
}

// note takes account of a run, whatever its outcome.
func (f failures) note(r *Run) {
	session := sessionOf(r)
	current := f.open[session]
	if current == nil {
		current = &streak{session: session, afterSuccess: f.vouchers[session] != ""}
		f.open[session] = current
	}
	for _, earlier := range f.failed[r.Point] {
		s := f.streaks[earlier].latest()
		switch {
		case s == current.latest() || !s.inDoubt() || s.passed:
		case earlier.Inputs != r.Inputs || earlier.Cause != CausePoint:
		case r.Values != nil:
			s.passed = true
		case r.Cause == CausePoint:
			s.repeated = current.latest()
		}
	}
	if r.Values != nil {
		current.ended = true
		delete(f.open, session)
		f.vouchers[session] = r.Series
		return
	}
	if r.Cause == CausePoint {
		current.length++
	}
	f.streaks[r] = current
	f.failed[r.Point] = append(f.failed[r.Point], r)
}

// holds reports whether the point of a failed run would fail again under a time limit.
func (f failures) holds(r *Run, timeout time.Duration) bool {
	switch r.Cause {
	case CausePoint:
		return true
	case CauseTimeout:
		return timeout.Seconds() <= r.Limit
	case CauseKilled:
		return slices.ContainsFunc(f.failed[r.Point], func(other *Run) bool {
			return other != r && other.Cause == CauseKilled && other.Inputs == r.Inputs
		})
	}
	return false
}

// recallFailure returns the failed run that answers a point, or nil. Of a streak in doubt, one point is run again
// while the others wait for its outcome; tried has the streaks for which that point is chosen.
func (e *evaluation) recallFailure(point string, now *view, tried map[*streak]bool) *Run {
	if e.mode == FailError { // the script is only run again because something has been mended
		return nil
	}
	for _, r := range slices.Backward(e.history.failed[point]) {
		if !e.history.holds(r, e.Timeout) || len(e.changes(r, now)) > 0 {
			continue
		}
		s := e.history.streaks[r].latest()
		switch {
		case sessionOf(r) == e.session:
		case e.Retry || s.passed:
			return nil
		case r.Cause == CausePoint && s.inDoubt() && s.session != e.session && !tried[s] && !e.tried[s]:
			tried[s] = true
			return nil
		}
		return r
	}
	return nil
}
