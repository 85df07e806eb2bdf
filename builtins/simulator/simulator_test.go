//go:build unix

package simulator

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/numtest"
)

// A lab is a working folder with a simulator that counts its runs. Each call is that of a new script.
type lab struct {
	*testing.T
	spec     Spec
	parallel int
}

// newLab makes a simulator of a shell script, in which $x is the point.
func newLab(t *testing.T, script string, args ...string) *lab {
	t.Chdir(t.TempDir())
	spec := Spec{Args: append([]string{"./sim"}, args...), Timeout: time.Minute, Folder: "runs", Check: CheckAuto}
	l := &lab{t, spec, 1}
	l.write("sim", "#!/bin/sh\nread x\nprintf . >> count\n"+script+"\n")
	return l
}

func (l *lab) write(path, text string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o777) // the write reports it
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		l.Fatal(err)
	}
}

// slow makes every stored run seem to have taken a day.
func (l *lab) slow() {
	seconds := regexp.MustCompile(`"seconds":[^,]*`)
	for _, path := range numtest.Must(filepath.Glob("runs/*/runs-*"))(l) {
		l.write(path, seconds.ReplaceAllString(string(numtest.Must(os.ReadFile(path))(l)), `"seconds":86400`))
	}
}

func (l *lab) eval(points ...float64) (values []float64, runs int, report Report) {
	l.Helper()
	l.write("count", "")
	c := &Command{Spec: l.spec, Parallel: l.parallel}
	Y, report, err := c.Eval(l.Context(), mat.NewDense(len(points), 1, points), FailNaN)
	if err != nil {
		l.Fatal(err)
	}
	return Y.RawMatrix().Data, bytes.Count(numtest.Must(os.ReadFile("count"))(l), []byte(".")), report
}

const anyRuns = -1

// want checks that the values at 0, 1 and 2 are k times those, and how many runs that took.
func (l *lab) want(k float64, runs int) {
	l.Helper()
	values, made, _ := l.eval(0, 1, 2)
	if !slices.Equal(values, []float64{0, k, 2 * k}) || runs != anyRuns && made != runs {
		l.Fatalf("got %v from %d runs, want the slope %v from %d", values, made, k, runs)
	}
}

func TestWhatTheArgumentsNameIsWatched(t *testing.T) {
	forms := []string{"in/deep/k", "in", "--dir=in/", "-Iin", "@in/deep/k", "a,in/deep/k", "cat <in/deep/k"}
	for _, arg := range forms {
		l := newLab(t, `echo $((x * $(cat in/deep/k || echo 1)))`, arg)
		l.spec.Check = CheckNever
		l.want(1, 3)
		l.write("in/deep/k", "2")
		l.want(2, 3)
		l.write("in/deep/k", "3")
		l.want(3, 3)
		l.write("in/deep/k", "2")
		l.want(2, 0)
	}
}

func TestAFileNamedAtOnePoint(t *testing.T) {
	l := newLab(t, `cat "$1" | tee "$2"`, "in-{0}", "out-{0}")
	l.spec.Check = CheckNever
	l.write("in-0", "0")
	l.write("in-1", "5")
	l.write("in-2", "9")
	l.eval(0, 1, 2)
	l.write("in-2", "10")
	_ = os.Remove("out-1")
	l.want(5, 1)
}

func TestPathFindsAnotherProgram(t *testing.T) {
	l := newLab(t, `echo $((x * $(cat "${0%/*}/k")))`)
	l.spec.Args[0] = "sim"
	l.spec.Check = CheckNever
	for k, dir := range map[float64]string{2: "a", 3: "b"} {
		l.write(dir+"/sim", string(numtest.Must(os.ReadFile("sim"))(t)))
		l.write(dir+"/k", pointText([]float64{k}))
		t.Setenv("PATH", numtest.Must(filepath.Abs(dir))(t)+":"+os.Getenv("PATH"))
		l.want(k, 3)
	}
}

func TestATouchDropsNoDependency(t *testing.T) {
	l := newLab(t, `touch "$0" k; echo $((x * $(cat k)))`, "k")
	l.spec.Check = CheckNever
	l.write("k", "2")
	l.want(2, 3)
	l.want(2, 0)
	l.write("k", "3")
	l.want(3, 3)
}

func TestAnEditDuringABatchIsNoLog(t *testing.T) {
	for _, parallel := range []int{1, 3} {
		l := newLab(t, `echo $((x * $(cat k))); if [ $x = 2 ] && [ -f new ]; then mv new k; fi`, "k")
		l.parallel = parallel
		l.write("k", "2")
		l.write("new", "3")
		l.eval(0, 1, 2)
		l.slow()
		l.want(3, anyRuns)
	}
}

func TestADayLongSimulatorMayWriteWhatItsArgumentsName(t *testing.T) {
	for _, output := range []string{"echo $x >> log", "echo $x > log", "echo $x > case/out-$x; echo $x >> case/log"} {
		l := newLab(t, output+`; echo $((x * $(cat case/k)))`, "--log=log", "case")
		l.write("case/k", "2")
		l.want(2, 3)
		l.slow()
		l.want(2, 0)
		_ = os.Remove("log")
		l.want(2, 0)
		l.write("case/k", "3")
		l.want(3, 3)
	}
}

func TestAnInputThatTheProgramAlsoWrites(t *testing.T) {
	l := newLab(t, `echo "# ran" >> k; . ./k; echo $((x * k))`, "k")
	l.write("k", "k=2\n")
	l.want(2, 3)
	l.want(2, 1)
	l.slow()
	l.write("k", "k=3\n")
	l.want(3, anyRuns)
}

func TestACheckCatchesWhatCannotBeSeen(t *testing.T) {
	l := newLab(t, `echo $((x * K))`)
	t.Setenv("K", "2")
	l.want(2, 3)
	l.want(2, 1)
	t.Setenv("K", "3")
	l.eval(7) // new runs do not vouch for old ones
	l.want(3, 5)
	t.Setenv("K", "2")
	l.want(2, 3) // the stale runs were kept, and these three are all checks
}

func TestAZeroVouchesForNothing(t *testing.T) {
	l := newLab(t, `echo $((x * K))`)
	t.Setenv("K", "2")
	l.want(2, 3)
	t.Setenv("K", "3")
	if _, _, report := l.eval(0); report.Reused != 0 {
		t.Errorf("got %+v", report)
	}
}

func TestADayLongSimulatorIsCheckedWhenRunsAreDue(t *testing.T) {
	l := newLab(t, `echo $((x * K))`)
	t.Setenv("K", "2")
	l.want(2, 3)
	l.slow()
	if _, runs, report := l.eval(1, 2); runs != 0 || report.Reused != 2 || report.Unchecked != 2 {
		t.Errorf("%d runs, and %+v", runs, report)
	}
	t.Setenv("K", "3")
	if values, _, report := l.eval(1, 2, 3); !slices.Equal(values, []float64{3, 6, 9}) || report.Reused != 0 {
		t.Errorf("got %v, and %+v", values, report)
	}
	l.slow()
	l.want(3, anyRuns)
}

func TestARandomSimulatorKeepsItsRuns(t *testing.T) {
	l := newLab(t, `printf . >> noise; echo $((x * K + $(wc -c < noise)))`)
	t.Setenv("K", "1")
	first, _, _ := l.eval(1, 2, 3, 4, 5)
	second, _, report := l.eval(1, 2, 3, 4, 5)
	if !slices.Equal(first, second) || report.Reused != 5 || !report.Random {
		t.Errorf("got %v, then %v and %+v", first, second, report)
	}
	t.Setenv("K", "100000")
	if _, _, report := l.eval(1, 2, 3, 4, 5); report.Reused != 0 {
		t.Errorf("after a change far beyond the noise: %+v", report)
	}
}

func TestAProgramThatHasBrokenGivesNaNAndLosesNothing(t *testing.T) {
	l := newLab(t, `[ -f broken ] && echo no licence >&2 && exit 1; echo $x $x`)
	l.eval(1, 2, 3)
	l.write("broken", "")
	values, _, report := l.eval(1, 2, 3)
	const reason = `At row 0, (1): exit status 1 "no licence"`
	if len(values) != 6 || !math.IsNaN(values[5]) || report.Failed != 3 || report.FirstFailure != reason {
		t.Errorf("got %v and %+v", values, report)
	}
	_ = os.Remove("broken")
	if _, _, report := l.eval(1, 2, 3); report.Reused != 3 {
		t.Errorf("once it is mended: %+v", report)
	}
}

// The shards of a sweep each find the others' outputs in a folder before they find the records of them.
func TestAWitnessOverlooksOutputsOfAnotherProcess(t *testing.T) {
	l := newLab(t, `echo $x > case/out-$x; cat case/k`, "case")
	l.write("case/k", "2")
	early := &Command{Spec: l.spec}
	if err := early.open(); err != nil {
		t.Fatal(err)
	}
	l.eval(1)
	_, report, err := early.Eval(t.Context(), mat.NewDense(1, 1, []float64{2}), FailError)
	if changed := NewAudit(t.Context()).ChangedFiles(report.Witness); err != nil || len(changed) > 0 {
		t.Errorf("%v changed: %v", changed, err)
	}
	l.write("case/k", "3")
	if changed := NewAudit(t.Context()).ChangedFiles(report.Witness); !slices.Equal(changed, []string{"case"}) {
		t.Errorf("after an edit, %v changed", changed)
	}
}

// testdata/format2 stands for what users have stored, and never changes.
func TestFormat2(t *testing.T) {
	t.Chdir("testdata/format2")
	c := &Command{Spec: Spec{Args: []string{"./tens"}, Folder: "ersatz-runs", Check: CheckNever}}
	Y, report, err := c.Eval(t.Context(), mat.NewDense(2, 1, []float64{2, 3}), FailError)
	if err != nil || report.Reused != 2 || !slices.Equal(Y.RawMatrix().Data, []float64{20, 30}) {
		t.Errorf("got %v and %+v: %v", Y, report, err)
	}
}
