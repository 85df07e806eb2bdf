//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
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
	dir, other := t.TempDir(), t.TempDir()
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
	if shards.Wait(); stored(t, dir) != 120 {
		t.Errorf("the shards stored %d cells", stored(t, dir))
	}
	same(t, output(t, command(t, dir, "run", "study.star")), want)
}

// A limit on the size of files stands in for a full disk.
func TestAFullDiskLosesNothing(t *testing.T) {
	dir, want := undisturbed(t, "study.star", "--padding", "9000", "--trials", "4")
	output(t, command(t, dir, "run", "study.star", "--padding", "9000", "--trials", "2"))
	full := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -f 8; exec ersatz run study.star --padding 9000 --trials 4")
	full.Dir = dir
	if text, err := full.CombinedOutput(); exitStatus(err) != 1 || !strings.Contains(string(text), "the cells stored before that are safe") || stored(t, dir) != 6 {
		t.Errorf("%v, with %d cells: %s", err, stored(t, dir), text)
	}
	same(t, output(t, command(t, dir, "run", "study.star", "--padding", "9000", "--trials", "4")), want)
}

// .ci/slurm starts a cluster for this test.
func TestSlurm(t *testing.T) {
	if os.Getenv("ERSATZ_TEST_SLURM") == "" {
		t.Skip("there is no test cluster")
	}
	const script = `it's a "study" $HOME.star`
	args := []string{"--epochs", "300000", "--trials", "4"}
	dir, want := undisturbed(t, script, args...)
	submit := append([]string{"run", script, "--slurm", "4"}, append(args, "--", "--job-name=with a space")...)
	first, complaints := command(t, dir, submit...), &strings.Builder{}
	first.Stderr = complaints
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	var task []byte
	for deadline := time.Now().Add(time.Minute); len(task) == 0 && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		task, _ = exec.CommandContext(t.Context(), "squeue", "--noheader", "--name=with a space", "--format=%F_3").Output()
	}
	output(t, exec.CommandContext(t.Context(), "scancel", strings.Fields(string(task))[0]))
	if status := exitStatus(first.Wait()); status != 1 || !strings.Contains(complaints.String(), "its Slurm task ended early") {
		t.Errorf("with a cancelled task the status is %d: %s", status, complaints)
	}
	same(t, output(t, command(t, dir, submit...)), want)
	if n := stored(t, dir); n != 12 {
		t.Errorf("%d cells were stored, want each of 12 once", n)
	}
}
