//go:build unix

package simulator

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/numtest"
)

// wantFailed checks how many of the points fail, and how many runs that took.
func (l *lab) wantFailed(failed, runs int, points ...float64) {
	l.Helper()
	if _, made, report := l.eval(points...); report.Failed != failed || made != runs {
		l.Fatalf("%d failed in %d runs, want %d in %d. %s", report.Failed, made, failed, runs, report.FirstFailure)
	}
}

func TestWhichFailuresAreRemembered(t *testing.T) {
	for failure, again := range map[string][]int{
		"exit 1":                        {0, 0},
		"kill -SEGV $$":                 {0, 0},
		"echo NaN; exit":                {0, 0},
		"echo License returned; exit 1": {0, 0},
		"kill -KILL $$":                 {1, 0},
		"exit 143":                      {1, 0},
		"./missing; exit":               {1, 1},
		"echo Cannot check out a license >&2; exit 1": {1, 1},
	} {
		t.Run(failure, func(t *testing.T) {
			l := newLab(t, `if [ $x = 2 ]; then `+failure+`; fi; echo $x`)
			l.spec.Check = CheckNever
			l.wantFailed(1, 2, 1, 2)
			for _, runs := range again {
				l.wantFailed(1, runs, 1, 2)
			}
		})
	}
}

func TestAFailureIsStaleLikeAnyRun(t *testing.T) {
	l := newLab(t, `[ $x -lt $(cat most) ] && echo $x | tee -a log`, "most", "log")
	l.spec.Check = CheckNever
	l.write("most", "2")
	l.wantFailed(1, 3, 1, 2, 0)
	l.wantFailed(1, 0, 1, 2, 0)
	l.write("most", "3")
	l.wantFailed(0, 3, 1, 2, 0)
}

func TestATimeLimitHoldsUntilItIsRaised(t *testing.T) {
	l := newLab(t, `[ -f quick ] || exec sleep 60; echo $x`)
	l.spec.Timeout = 20 * time.Millisecond
	l.eval(1)
	l.write("quick", "")
	l.wantFailed(1, 0, 1)
	l.spec.Timeout = time.Minute
	l.wantFailed(0, 1, 1)
}

func TestAnOutageIsNotBlamedOnThePoints(t *testing.T) {
	l := newLab(t, `[ -f down ] && exit 1; [ $x = 1 ] && [ ! -f up ] && touch down; echo $x`)
	l.spec.Check = CheckNever
	l.wantFailed(5, 6, 1, 2, 3, 4, 5, 6)
	l.wantFailed(5, 1, 1, 2, 3, 4, 5, 6)
	l.wantFailed(5, 1, 1, 2, 3, 4, 5, 6)
	_ = os.Remove("down")
	l.wantFailed(0, 5, 1, 2, 3, 4, 5, 6)
}

// campaign makes calls as a method that learns from failures does, and returns how many runs they took.
func (l *lab) campaign(batches ...[]float64) (runs int, err error) {
	l.write("count", "")
	c := &Command{Spec: l.spec}
	for _, batch := range batches {
		if _, _, err = c.Eval(l.Context(), mat.NewDense(len(batch), 1, batch), FailLearn); err != nil {
			break
		}
	}
	return len(numtest.Must(os.ReadFile("count"))(l)), err
}

func TestAReplayRepeatsOneRun(t *testing.T) {
	l := newLab(t, `[ $x -gt 0 ] && echo $x`)
	batches := [][]float64{{-1, -2}, {1, -3}, {2}, {-4}, {3, 4}, {-5, -6}}
	for _, c := range []struct{ batches, runs int }{{2, 4}, {4, 2 + 1}, {6, 4 + 1}, {6, 1}} {
		if runs, err := l.campaign(batches[:c.batches]...); runs != c.runs || err != nil {
			t.Fatalf("%d batches took %d runs, want %d: %v", c.batches, runs, c.runs, err)
		}
	}
}

func TestACampaignLearnsOnlyOfThePointsOwnFailures(t *testing.T) {
	l := newLab(t, `case $x in 1) [ -f once ] || { touch once; kill $$; } ;;
		2) kill $$ ;; 3) exit 127 ;; esac; echo $x`)
	if runs, err := l.campaign([]float64{1, 2}); runs != 4 || err != nil {
		t.Errorf("%d runs: %v", runs, err)
	}
	_, err := l.campaign([]float64{3})
	numtest.Refused(t, err, "not its point's")
}

// testdata/format3 stands for what users have stored, and never changes. Its solver gives n times x for steel.
func TestFormat3(t *testing.T) {
	t.Chdir("testdata/format3")
	c := &Command{Labels: [][]string{nil, nil, {"cast iron", "steel"}}, Spec: Spec{
		Args: []string{"./solver"}, Names: []string{"x", "n", "metal"}, Kinds: []Kind{Real, Integer, Category},
		Deck: []Source{{Path: "deck"}}, Outputs: []Output{{Name: "u", File: "out", Pattern: "U", Row: -1, Curve: true}},
		Keep: KeepFailed, Folder: "ersatz-runs", Check: CheckNever, Timeout: time.Hour,
	}}
	Y, report, err := c.Eval(t.Context(), mat.NewDense(2, 3, []float64{1.5, 2, 1, 1.5, 2, 0}), FailNaN)
	if err != nil || report.Reused != 1 || report.Remembered != 1 {
		t.Fatalf("got %+v: %v", report, err)
	}
	if !slices.Equal(Y.RawRowView(0), []float64{1.5, 3}) || !math.IsNaN(Y.At(1, 1)) {
		t.Errorf("got %v", Y)
	}
	if names := c.OutputNames(t.Context()); !slices.Equal(names, []string{"u(1)", "u(2)"}) {
		t.Errorf("the outputs are %v", names)
	}
	o := numtest.Must(readOrder("order.json"))(t)
	if o.Spec.store() != c.store() || o.Job.ID == "" || len(o.Points) != 2 {
		t.Errorf("the order is %+v", o)
	}
}

func TestRunsOfATemplateEditedDuringABatchAreNotMixed(t *testing.T) {
	l := newLab(t, `if [ $x = 1 ] && [ -f "$HOME/new" ]; then mv "$HOME/new" "$HOME/deck"; fi
		printf . >> "$HOME/count"; echo $(($(cat deck)))`)
	t.Setenv("HOME", absolute("."))
	l.spec.Deck = []Source{{Path: "deck"}}
	l.spec.Keep = KeepNone
	l.write("deck", "2 * {{0}}")
	l.write("new", "3 * {{0}}")
	l.eval(0, 1, 2)
	l.slow()
	l.want(3, anyRuns)
	if left := numtest.Must(filepath.Glob("runs/*/folders/*"))(t); left != nil {
		t.Errorf("%v are left", left)
	}
}
