package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// The test binary is also the ersatz command, for the tests that run it as a user does.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"ersatz": main}) }

// TestCommands runs the transcripts in testdata. In them, "status N ARGS..." runs ersatz and checks its exit status.
func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"status": func(ts *testscript.TestScript, _ bool, args []string) {
			if got := strconv.Itoa(exitStatus(ts.Exec("ersatz", args[1:]...))); got != args[0] {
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

func TestScriptedTests(t *testing.T) { t.Log(output(t, command(t, "../../scripts/tests", "test"))) }
