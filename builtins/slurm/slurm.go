// Package slurm submits job arrays and waits for them.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"ersatz/builtins/lazy"
	"ersatz/builtins/store/atomicfile"
)

// A Job is a Slurm job array in which task i runs Command with "--shard i/Shards".
type Job struct {
	Command []string
	Shards  int                    // lowered if the cluster allows no array so large
	Tasks   func(shards int) []int // returns the shards that have work, in order
	Options []string               // the user's, for sbatch; they override ours
	Logs    string                 // a folder
	// Script, unless it is "", is a file to submit the batch script from, by which Find knows the job.
	Script string
}

// quote makes one word of any text for a POSIX shell.
func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// script returns the batch script. A task takes as many threads as it asked for CPUs, or else as it was given,
// unless Command says otherwise.
func (j Job) script() string {
	words := make([]string, len(j.Command))
	for i, word := range j.Command {
		words[i] = quote(word)
	}
	return fmt.Sprintf(`#!/bin/sh
export GOMAXPROCS="${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}"
exec %s --shard "$SLURM_ARRAY_TASK_ID/%d"
`, strings.Join(words, " "), j.Shards)
}

// longestArray bounds the text of --array, well below the length at which Slurm refuses it.
const longestArray = 1000

// arrayOf writes tasks as ranges. If they are too scattered for that, it gives one range that covers them: a
// task without work ends at once.
func arrayOf(tasks []int) string {
	var ranges []string
	first := 0
	for i, task := range tasks {
		if i+1 < len(tasks) && tasks[i+1] == task+1 {
			continue
		}
		text := strconv.Itoa(task)
		if first < i {
			text = fmt.Sprintf("%d-%d", tasks[first], task)
		}
		ranges = append(ranges, text)
		first = i + 1
	}
	if text := strings.Join(ranges, ","); len(text) <= longestArray {
		return text
	}
	return fmt.Sprintf("%d-%d", tasks[0], tasks[len(tasks)-1])
}

// unwantedVariables start the names of those that would hide our job from squeue or scancel, make sbatch wait, or
// give a task the allocation of the job that submits it.
var unwantedVariables = []string{"SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SLURM_CPUS_PER_TASK=", "SLURM_MEM_PER_"}

// slurmCommand returns one of Slurm's commands, with an environment that does not change what it means.
func slurmCommand(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(unwantedVariables, func(start string) bool {
			return strings.HasPrefix(variable, start)
		})
	})
	return cmd
}

// Run submits the job, tells submitted of it and its size, and waits for all its tasks to end, in whatever way.
// What they achieved is for the store to say. If ctx ends, the job is cancelled.
func (j Job) Run(ctx context.Context, submitted func(job Queued, tasks int)) error {
	if err := os.MkdirAll(j.Logs, 0o777); err != nil {
		return err
	}
	// The submission is not cut short by ctx, which could leave a job running whose number is unknown.
	steady := context.WithoutCancel(ctx)
	job, err := j.submit(steady)
	if err != nil && strings.Contains(err.Error(), "Invalid job array specification") {
		if most := maxArraySize(ctx); most > 0 && most < j.Shards {
			j.Shards = most
			job, err = j.submit(steady)
		}
	}
	if err != nil {
		return err
	}
	submitted(job, len(j.Tasks(j.Shards)))
	return job.Wait(ctx)
}

// Wait waits for all tasks of a job to end. If ctx ends, the job is cancelled.
func (q Queued) Wait(ctx context.Context) error {
	const firstPause, longestPause = 500 * time.Millisecond, 30 * time.Second // to spare the controller
	for pause := firstPause; q.unfinished(ctx); pause = min(pause*5/4, longestPause) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			_ = q.command(context.WithoutCancel(ctx), "scancel", q.ID).Run() // it may have ended
			return ctx.Err()
		}
	}
	return nil
}

// Find returns the user's job that was submitted from a script. Its ID is "" if the queue has none.
func Find(ctx context.Context, script string) (Queued, error) {
	user := "--user=" + strconv.Itoa(os.Getuid())
	answer, err := slurmCommand(ctx, "squeue", "--noheader", "--all", user, "--format=%F %o").Output()
	if err != nil && !errors.Is(err, exec.ErrNotFound) {
		return Queued{}, fmt.Errorf("squeue cannot tell whether an earlier job is still running: %w", err)
	}
	for line := range strings.Lines(string(answer)) {
		if id, command, _ := strings.Cut(strings.TrimSpace(line), " "); command == script {
			return Queued{ID: id}, nil
		}
	}
	return Queued{}, nil
}

var maxArraySizeLine = lazy.Regexp(`(?m)^MaxArraySize\s*=\s*(\d+)`)

// maxArraySize returns the most tasks that the cluster allows an array, or 0 if it does not say.
func maxArraySize(ctx context.Context) int {
	config, _ := slurmCommand(ctx, "scontrol", "show", "config").Output() // sbatch's complaint then stands
	match := maxArraySizeLine().FindSubmatch(config)
	if match == nil {
		return 0
	}
	most, _ := strconv.Atoi(string(match[1]))
	return most
}

// jobLine matches sbatch's answer, with --parsable or from a site's wrapper that drops it.
var jobLine = lazy.Regexp(`(?m)^\s*(?:Submitted batch job )?(\d+)(?:(?:;| on cluster )(\S+))?\s*$`)

func (j Job) submit(ctx context.Context) (Queued, error) {
	output := filepath.Join(strings.ReplaceAll(j.Logs, "%", "%%"), "slurm-%A_%a.log")
	args := []string{"--parsable", "--job-name=ersatz", "--array=" + arrayOf(j.Tasks(j.Shards)), "--output=" + output}
	for _, option := range j.Options {
		// Run waits anyway, and needs the job's number at once to be able to cancel it.
		if !slices.Contains([]string{"--wait", "-W", "--quiet", "-Q"}, option) {
			args = append(args, option)
		}
	}
	if j.Script != "" {
		if err := atomicfile.WriteText(j.Script, j.script()); err != nil {
			return Queued{}, err
		}
		args = append(args, j.Script)
	}
	var complaints strings.Builder
	sbatch := slurmCommand(ctx, "sbatch", args...)
	sbatch.Stdin = strings.NewReader(j.script())
	sbatch.Stderr = &complaints
	answer, err := sbatch.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return Queued{}, errors.New("--slurm needs Slurm's sbatch on the PATH; --shard serves other schedulers")
	}
	// An sbatch that waits has the exit status of its tasks, so a failure alone is no refusal.
	refused := err != nil && strings.Contains(complaints.String(), "error")
	matches := jobLine().FindAllStringSubmatch(string(answer), -1)
	if refused || matches == nil {
		said := strings.TrimSpace(complaints.String() + string(answer))
		return Queued{}, fmt.Errorf("sbatch did not submit the job: %s", said)
	}
	// A site's banner may have lines that are numbers too. Of several, the job is the one that the queue knows.
	slices.Reverse(matches)
	for _, match := range matches {
		job := Queued{ID: match[1], Cluster: match[2]}
		if len(matches) == 1 || job.isOurs(ctx) {
			return job, nil
		}
	}
	return Queued{ID: matches[0][1], Cluster: matches[0][2]}, nil
}

// A Queued job is one that Slurm has accepted.
type Queued struct {
	ID      string `json:"id"`
	Cluster string `json:"cluster,omitempty"`
}

func (q Queued) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	if q.Cluster != "" {
		args = append([]string{"--clusters=" + q.Cluster}, args...)
	}
	return slurmCommand(ctx, name, args...)
}

// states returns the states of the job's tasks, of which there are none once Slurm has forgotten it.
func (q Queued) states(ctx context.Context, filters ...string) ([]string, error) {
	args := append([]string{"--noheader", "--states=all", "--format=%F %T", "--jobs=" + q.ID}, filters...)
	answer, err := q.command(ctx, "squeue", args...).CombinedOutput()
	if err != nil && !strings.Contains(string(answer), "Invalid job id") {
		return nil, err
	}
	var states []string
	for line := range strings.Lines(string(answer)) {
		id, state, _ := strings.Cut(strings.TrimSpace(line), " ")
		if id == q.ID {
			states = append(states, state)
		}
	}
	return states, nil
}

func (q Queued) isOurs(ctx context.Context) bool {
	states, _ := q.states(ctx, "--user="+strconv.Itoa(os.Getuid())) // no answer is no evidence
	return len(states) > 0
}

// finalStates are those of squeue's manual that a task does not leave.
var finalStates = []string{
	"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",
	"TIMEOUT",
}

// unfinished reports whether any task of the job may still run. A controller that does not answer is no sign that
// they have ended.
func (q Queued) unfinished(ctx context.Context) bool {
	states, err := q.states(ctx)
	if err != nil {
		return !errors.Is(err, exec.ErrNotFound)
	}
	return slices.ContainsFunc(states, func(state string) bool { return !slices.Contains(finalStates, state) })
}
