package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"ersatz/builtins/num/numtest"
)

// The test binary is also the ersatz command, for the tests that run it as a user does.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"ersatz": main}) }

// TestCommands runs the transcripts in testdata. In them, "status N ARGS..." runs ersatz and checks its exit status.
func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"status": func(ts *testscript.TestScript, _ bool, args []string) {
			got := strconv.Itoa(exitStatus(ts.Exec("ersatz", args[1:]...)))
			if got != args[0] {
				ts.Fatalf("the exit status is %s, want %s", got, args[0])
			}
		},
	}})
}

func exitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

// command returns ersatz with the given arguments, to run in a folder.
func command(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "ersatz", args...)
	cmd.Dir = dir
	return cmd
}

// output runs a command that must succeed, and returns its results.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var complaints strings.Builder
	cmd.Stderr = &complaints
	text, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd.Args, err, text, &complaints)
	}
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestScriptedTests(t *testing.T) {
	t.Log(output(t, command(t, t.TempDir(), "test", numtest.Must(filepath.Abs("../../scripts/tests"))(t))))
}

func TestThePapersRun(t *testing.T) {
	for _, name := range scriptNames() {
		dir := t.TempDir()
		if strings.HasPrefix(name, "paper/") && name != "paper/common" {
			printed := output(t, command(t, dir, "run", name, "--tiny"))
			if charts := numtest.Must(filepath.Glob(dir + "/*.png"))(t); printed == "" || len(charts) == 0 {
				t.Errorf("%s printed %q and drew %v", name, printed, charts)
			}
		}
	}
}

func TestTheExampleOnTheAuthorsData(t *testing.T) {
	files := numtest.Must(filepath.Glob(numtest.Reference(t, "mlfa") + "/*/exp_cos*"))(t)
	printed := output(t,
		command(t, t.TempDir(), "run", "examples/mlfa", "--test", files[0], "--train", files[1], "--trials", "1",
			"--epochs", "10"))
	if !regexp.MustCompile(`(?m)^ *weighted l1 .* (\d\.\d+e-0[4-9]|0\.000\d+)$`).MatchString(printed) {
		t.Errorf("weighted l1 should have 3 digits or more:\n%s", printed)
	}
}
