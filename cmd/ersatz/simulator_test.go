//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ersatz/builtins/num/numtest"
)

// A campaign's solver notes each start, fails at 2, and from 3 on waits until there is a file "go".
type campaign struct {
	*testing.T
	dir string
}

func newCampaign(t *testing.T) campaign {
	c := campaign{t, t.TempDir()}
	write(t, filepath.Join(c.dir, "deck"), "x={{0}}\n")
	write(t, filepath.Join(c.dir, "starts"), "")
	write(t, filepath.Join(c.dir, "solver.sh"), `. ./deck; home=${0%/*}; echo $x >> "$home/starts"
trap 'echo -1; exit 0' TERM
while [ $x -ge 3 ] && [ -d "$home" ] && [ ! -f "$home/go" ]; do sleep 0.05; done
[ $x != 2 ] && echo ${x}0`)
	write(t, filepath.Join(c.dir, "study.star"),
		`print(io.command(["sh", "solver.sh"], deck="deck", failed="nan", check="never", parallel=1)([1, 2, 3, 4]))`)
	return c
}

func (c campaign) starts() string {
	points := strings.Fields(string(numtest.Must(os.ReadFile(filepath.Join(c.dir, "starts")))(c)))
	slices.Sort(points)
	return strings.Join(points, "")
}

// begin starts the script, and returns once its first two runs are stored and the third is in progress.
func (c campaign) begin(flags ...string) *exec.Cmd {
	cmd := command(c.T, c.dir, append([]string{"run", "study.star"}, flags...)...)
	if err := cmd.Start(); err != nil {
		c.Fatal(err)
	}
	eventually(c.T, "the third run starts", func() bool {
		files := numtest.Must(filepath.Glob(c.dir + "/ersatz-runs/*/runs-*"))(c)
		count := 0
		for _, file := range files {
			count += strings.Count(string(numtest.Must(os.ReadFile(file))(c)), "\n")
		}
		return count == 2 && c.starts() == "123"
	})
	return cmd
}

// finish runs the script to its end, and checks at which points the solver has ever been started.
func (c campaign) finish(starts string, flags ...string) {
	c.Helper()
	write(c.T, filepath.Join(c.dir, "go"), "")
	got := output(c.T, command(c.T, c.dir, append([]string{"run", "study.star"}, flags...)...))
	if !regexp.MustCompile(`10.0, +nan, +30.0, +40.0`).MatchString(got) || c.starts() != starts {
		c.Errorf("got %s from runs at %s, want them at %s", got, c.starts(), starts)
	}
}

func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func TestAKillLosesOnlyTheRunInProgress(t *testing.T) {
	c := newCampaign(t)
	kill(c.begin())
	c.finish("12334")
}

func TestSlurmRunsASimulator(t *testing.T) {
	needSlurm(t)
	c := newCampaign(t)
	c.finish("1234", "--slurm", "3")
	if logs := numtest.Must(filepath.Glob(c.dir + "/ersatz-runs/*/logs/*"))(t); len(logs) != 3 {
		t.Errorf("the tasks' logs are %v", logs)
	}
	c.finish("1234", "--slurm", "3")
}

// Without the job's number, the order is as a kill leaves it just after sbatch has submitted.
func TestSlurmJobOfAKilledScriptIsTakenOver(t *testing.T) {
	needSlurm(t)
	for _, numbered := range []bool{true, false} {
		c := newCampaign(t)
		kill(c.begin("--slurm", "1"))
		order := numtest.Must(filepath.Glob(c.dir + "/ersatz-runs/*/jobs/*.json"))(t)[0]
		if !numbered {
			text := string(numtest.Must(os.ReadFile(order))(t))
			write(t, order, regexp.MustCompile(`"job":\{.*?\}`).ReplaceAllString(text, `"job":{"id":""}`))
		}
		c.finish("1234", "--slurm", "1")
	}
}

// The solver answers SIGTERM with a wrong value and the status 0.
func TestSlurmRunsAfterCtrlC(t *testing.T) {
	needSlurm(t)
	c := newCampaign(t)
	cmd := c.begin("--slurm", "1", "--", "--job-name=campaign")
	_ = cmd.Process.Signal(os.Interrupt)
	_ = cmd.Wait()
	eventually(t, "the job is cancelled", func() bool {
		return output(t, exec.CommandContext(t.Context(), "squeue", "--noheader", "--name=campaign")) == ""
	})
	c.finish("12334", "--slurm", "1")
}
