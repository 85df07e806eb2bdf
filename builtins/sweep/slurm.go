package sweep

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A Job is a Slurm job array in which task i runs Command with "--shard i/Shards".
type Job struct {
	Command []string
	Shards  int
	Tasks   []int    // the shards that have work
	Options []string // the user's, for sbatch; they override ours
	Logs    string   // a folder
}

// quote makes one word of any text for a POSIX shell.
func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// script returns the batch script. A task takes as many threads as it was given CPUs, unless Command
// says otherwise.
func (j Job) script() string {
	words := make([]string, len(j.Command))
	for i, word := range j.Command {
		words[i] = quote(word)
	}
	return fmt.Sprintf("#!/bin/sh\nexport GOMAXPROCS=\"${SLURM_CPUS_PER_TASK:-1}\"\nexec %s --shard \"$SLURM_ARRAY_TASK_ID/%d\"\n", strings.Join(words, " "), j.Shards)
}

// Run submits the job, tells submitted its number, and waits for all its tasks to end, in whatever way.
// What they achieved is for the store to say. If ctx ends, the job is cancelled.
func (j Job) Run(ctx context.Context, submitted func(id string)) error {
	if err := os.MkdirAll(j.Logs, 0o777); err != nil {
		return err
	}
	tasks := make([]string, len(j.Tasks))
	for i, task := range j.Tasks {
		tasks[i] = strconv.Itoa(task)
	}
	output := filepath.Join(strings.ReplaceAll(j.Logs, "%", "%%"), "slurm-%A_%a.log")
	args := append([]string{"--parsable", "--job-name=ersatz", "--array=" + strings.Join(tasks, ","), "--output=" + output}, j.Options...)
	// The submission is not cut short by ctx, which could leave a job running whose number is unknown.
	sbatch := exec.Command("sbatch", args...) //nolint:noctx // see above
	var complaints strings.Builder
	sbatch.Stdin, sbatch.Stderr = strings.NewReader(j.script()), &complaints
	answer, err := sbatch.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("--slurm needs Slurm's sbatch on the PATH; --shard serves other schedulers")
	}
	id, cluster, _ := strings.Cut(strings.TrimSpace(string(answer)), ";")
	if _, notNumber := strconv.Atoi(id); err != nil || notNumber != nil {
		return fmt.Errorf("sbatch did not submit the job: %s", strings.TrimSpace(complaints.String()+string(answer)))
	}
	submitted(id)
	var where []string
	if cluster != "" {
		where = []string{"--clusters=" + cluster}
	}
	for pause := 500 * time.Millisecond; queued(ctx, id, where); pause = min(pause*5/4, 30*time.Second) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			_ = exec.CommandContext(context.WithoutCancel(ctx), "scancel", append(where, id)...).Run() // it may have ended
			return ctx.Err()
		}
	}
	return nil
}

// queued reports whether any task of a job may still be waiting or running. A controller that does not
// answer is no sign that they have ended.
func queued(ctx context.Context, id string, where []string) bool {
	answer, err := exec.CommandContext(ctx, "squeue", append(where, "--noheader", "--format=%F", "--jobs="+id)...).CombinedOutput()
	if err != nil {
		return !strings.Contains(string(answer), "Invalid job id") && !errors.Is(err, exec.ErrNotFound)
	}
	for lines := bufio.NewScanner(strings.NewReader(string(answer))); lines.Scan(); {
		if strings.TrimSpace(lines.Text()) == id {
			return true
		}
	}
	return false
}
