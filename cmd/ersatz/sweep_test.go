//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"ersatz/builtins/num/numtest"
)

const study = `
def cell(seed, m):
    X = sample.uniform(m, 2, seed=seed)
    net = dnn.train(X, funcs.rational(X) + sample.normal(m, std=0.01), layers=1, width=8, epochs=epochs, tol=0)
    return {"loss": net.loss, "padding": "x" * padding}

epochs, padding = param("epochs", 3000), param("padding", 0)
print(json.encode([row for row in sweep(cell, {"m": [30, 60, 90]}, trials=param("trials", 40), out="cells")]))
`

// undisturbed returns a folder with the study, and the table that it gives in another.
func undisturbed(t *testing.T, script string, args ...string) (dir, want string) {
	dir = t.TempDir()
	other := t.TempDir()
	write(t, filepath.Join(dir, script), study)
	return dir, output(t, command(t, other, append([]string{"run", filepath.Join(dir, script)}, args...)...))
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want || !strings.Contains(want, "loss") {
		t.Errorf("got\n%.300s\nwant\n%.300s", got, want)
	}
}

func stored(t *testing.T, dir string) (cells int) {
	for _, path := range numtest.Must(filepath.Glob(filepath.Join(dir, "cells", "cells-*")))(t) {
		cells += strings.Count(string(numtest.Must(os.ReadFile(path))(t)), "\n")
	}
	return cells
}

func TestASweepSurvivesBeingKilled(t *testing.T) {
	dir, want := undisturbed(t, "study.star")
	rng := numtest.Random(1)
	for kill := range 20 {
		cmd := command(t, dir, "run", "study.star")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(time.Minute); stored(t, dir) < 3*kill && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Duration(rng.IntN(20_000)) * time.Microsecond)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	same(t, output(t, command(t, dir, "run", "study.star")), want)
	if n := stored(t, dir); n != 120 {
		t.Errorf("%d cells were stored, want each of 120 once", n)
	}
}

func TestThreadsAndShardsChangeNothing(t *testing.T) {
	dir, want := undisturbed(t, "study.star", "--threads", "1")
	var shards sync.WaitGroup
	for i := range 4 {
		shards.Go(func() { _ = command(t, dir, "run", "study.star", "--shard", fmt.Sprint(i+1, "/4")).Run() })
	}
	shards.Wait()
	if stored(t, dir) != 120 {
		t.Errorf("the shards stored %d cells", stored(t, dir))
	}
	same(t, output(t, command(t, dir, "run", "study.star")), want)
}

// A limit on the size of files stands in for a full disk.
func TestAFullDiskLosesNothing(t *testing.T) {
	dir, want := undisturbed(t, "study.star", "--padding", "9000", "--trials", "4")
	output(t, command(t, dir, "run", "study.star", "--padding", "9000", "--trials", "2"))
	full := exec.CommandContext(t.Context(), "sh", "-c",
		"ulimit -f 8; exec ersatz run study.star --padding 9000 --trials 4")
	full.Dir = dir
	if text, err := full.CombinedOutput(); exitStatus(err) != 1 ||
		!strings.Contains(string(text), "the cells stored before that are safe") || stored(t, dir) != 6 {
		t.Errorf("%v, with %d cells: %s", err, stored(t, dir), text)
	}
	same(t, output(t, command(t, dir, "run", "study.star", "--padding", "9000", "--trials", "4")), want)
}

// eventually waits for something that another process does.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// The simulator's child ignores the polite signals, and holds a pipe open for as long as it lives.
func TestASignalStopsTheSimulatorsAndTheirChildren(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGINT} {
		dir := t.TempDir()
		if err := syscall.Mkfifo(filepath.Join(dir, "alive"), 0o600); err != nil {
			t.Fatal(err)
		}
		write(t, filepath.Join(dir, "sim.sh"), `(trap "" HUP TERM INT; exec sleep 100 >alive 2>&1) & wait`)
		cmd := command(t, dir, "-c", `io.command(["sh", "sim.sh"])(1)`)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		alive := numtest.Must(os.Open(filepath.Join(dir, "alive")))(t)
		_ = cmd.Process.Signal(signal)
		if cmd.Wait() == nil {
			t.Errorf("after %v the exit status is 0", signal)
		}
		var ended atomic.Bool
		go func() {
			_, _ = io.Copy(io.Discard, alive)
			ended.Store(true)
		}()
		eventually(t, "the simulator's child ends", ended.Load)
		alive.Close()
	}
}

// needSlurm skips a test unless .ci/slurm has started a cluster for it.
func needSlurm(t *testing.T) {
	if os.Getenv("ERSATZ_TEST_SLURM") == "" {
		t.Skip("there is no test cluster")
	}
}

// slurmStudy returns a command that sends a sweep of one cell, with the given body, to Slurm.
func slurmStudy(t *testing.T, body string, options ...string) *exec.Cmd {
	needSlurm(t)
	dir := t.TempDir()
	write(t, filepath.Join(dir, "study.star"), "def cell(m):\n    "+body+`
print(json.encode([row for row in sweep(cell, {"m": range(param("cells", 1))}, out="cells")]))`)
	return command(t, dir, append([]string{"run", "study.star"}, options...)...)
}

func wantOutput(t *testing.T, cmd *exec.Cmd, status int, want string) {
	t.Helper()
	text, err := cmd.CombinedOutput()
	if exitStatus(err) != status || !strings.Contains(string(text), want) {
		t.Errorf("got %v and\n%s\nwant the status %d and %s", err, text, status, want)
	}
}

func TestSlurmBehindABanner(t *testing.T) {
	cmd := slurmStudy(t, `return {"y": 7}`, "--slurm", "1")
	wrapper := fmt.Sprintf("#!/bin/sh\necho Welcome; echo 2027\n%s \"$@\"\necho Hours left:; echo 9000\n",
		numtest.Must(exec.LookPath("sbatch"))(t))
	if err := os.WriteFile(filepath.Join(cmd.Dir, "sbatch"), []byte(wrapper), 0o700); err != nil {
		t.Fatal(err)
	}
	cmd.Env = append(os.Environ(), "PATH="+cmd.Dir+":"+os.Getenv("PATH"))
	wantOutput(t, cmd, 0, `"y":7`)
}

// -vW is a spelling of --wait that does reach sbatch.
func TestSlurmWaitingForAFailedTask(t *testing.T) {
	for _, wait := range []string{"--wait", "-vW"} {
		cmd := slurmStudy(t, `return {"y": 1 // m}`, "--slurm", "2", "--cells", "2", "--", wait)
		wantOutput(t, cmd, 1, "1 of 2 cells failed")
	}
}

func TestSlurmIgnoresSqueuesVariables(t *testing.T) {
	for _, variable := range []string{"SQUEUE_PARTITION=other", "SQUEUE_STATES=all", "SQUEUE_NAMES=other"} {
		cmd := slurmStudy(t, `return {"y": 7}`, "--slurm", "1")
		cmd.Env = append(os.Environ(), variable)
		wantOutput(t, cmd, 0, `"y":7`)
	}
}

func TestSlurmGivesATaskItsThreads(t *testing.T) {
	const body = `return {"threads": int(io.command(["sh", "-c", "echo $GOMAXPROCS"], cache=None)(m))}`
	for option, want := range map[string]string{"--exclusive": `"threads":2`, "--cpus-per-task=1": `"threads":1`} {
		wantOutput(t, slurmStudy(t, body, "--slurm", "1", "--", option), 0, want)
	}
}

func TestSlurmsMemoryLimitIsSeen(t *testing.T) {
	cmd := slurmStudy(t, `return {"y": zeros(30000000)[0]}`, "--slurm", "1", "--", "--mem=400M")
	wantOutput(t, cmd, 1, "the limit is 200 MiB")
}

// The cluster has Slurm's default MaxArraySize, 1001.
func TestSlurmTakesALargeArrayAndCancelsIt(t *testing.T) {
	cmd := slurmStudy(t, `return {"y": 7}`, "--slurm", "1200", "--cells", "1200", "--", "--hold", "--job-name=large")
	cmd.Env = append(os.Environ(), "SCANCEL_PARTITION=other")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	queued := func() string {
		return output(t, exec.CommandContext(t.Context(), "squeue", "--noheader", "--name=large", "--format=%K"))
	}
	eventually(t, "the array is queued", func() bool { return queued() == "0-1000\n" })
	_ = cmd.Process.Signal(os.Interrupt)
	_ = cmd.Wait()
	eventually(t, "the array is cancelled", func() bool { return queued() == "" })
}

func TestSlurm(t *testing.T) {
	needSlurm(t)
	const script = `it's a "study" $HOME.star`
	args := []string{"--epochs", "300000", "--trials", "4"}
	dir, want := undisturbed(t, script, args...)
	submit := append([]string{"run", script, "--slurm", "4"}, append(args, "--", "--job-name=with a space")...)
	first := command(t, dir, submit...)
	complaints := &strings.Builder{}
	first.Stderr = complaints
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	var task []byte
	for deadline := time.Now().Add(time.Minute); len(task) == 0 &&
		time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		task, _ = exec.CommandContext(t.Context(), "squeue", "--noheader", "--name=with a space",
			"--format=%F_3").Output()
	}
	output(t, exec.CommandContext(t.Context(), "scancel", strings.Fields(string(task))[0]))
	status := exitStatus(first.Wait())
	if status != 1 ||
		!strings.Contains(complaints.String(), "its Slurm task ended early") {
		t.Errorf("with a cancelled task the status is %d: %s", status, complaints)
	}
	same(t, output(t, command(t, dir, submit...)), want)
	if n := stored(t, dir); n != 12 {
		t.Errorf("%d cells were stored, want each of 12 once", n)
	}
}
