package builtins

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.starlark.net/starlark"

	"ersatz/builtins/num/work"
	"ersatz/builtins/sweep"
)

// SweepOptions say where the cells of stored sweeps run.
type SweepOptions struct {
	// Changed is "reuse" or "recompute": what to do with results of a script that has changed.
	Changed string
	// With Shards, only the cells of one shard run, and the script stops after the first sweep that had any missing.
	Shards, Shard int
	// With Slurm, missing cells go to a job array of at most that many tasks, which run Command.
	Slurm           int
	Command, Sbatch []string
	// SlurmSweep is set in those tasks: which sweep of the script, counted from 1, they work on.
	SlurmSweep int
}

type sweepState struct{ count, failed int }

// errShardDone ends a script whose shard of a sweep is done.
var errShardDone = errors.New("this shard is done")

// SweepFailures returns an error if any cell of a sweep has failed.
func (in *Interpreter) SweepFailures() error {
	if in.sweeps.failed > 0 {
		return fmt.Errorf("%d cells failed", in.sweeps.failed)
	}
	return nil
}

// folder returns where the sweep is stored, or "". One that goes to Slurm needs a folder even without out.
func (s *sweepRun) folder() string {
	switch o := s.Sweeps; {
	case s.Has("out"):
		return s.outputPath(s.Text("out"))
	case o.Slurm > 0 || o.SlurmSweep > 0:
		script := filepath.Base(strings.TrimPrefix(s.thread.CallStack()[0].Pos.Filename(), LibraryPrefix))
		return s.outputPath(fmt.Sprintf("%s-sweep-%d", strings.TrimSuffix(script, ".star"), s.sweeps.count))
	case o.Shards > 0:
		failf("--shard needs out=, a folder in which the shards leave their results")
	}
	return ""
}

// open makes the sweep a stored one. A setting that is more than its label, such as a function, is
// digested on its own, so that adding another leaves the cells of this one valid.
func (s *sweepRun) open(dir string, opaque []map[string]starlark.Value) {
	s.store = &sweep.Store{Dir: dir, Code: s.fingerprint(s.fn).code}
	s.digest = s.store.Code.Digest()
	known := map[string]string{} // by setting and label, since each value comes in many combinations
	for k, values := range opaque {
		digests := map[string]string{}
		for _, f := range s.cells[k*s.trials].Settings {
			key := sweep.Cell{Settings: sweep.Row{f}}.Key()
			if value := values[f.Name]; value != nil {
				if known[key] == "" {
					known[key] = s.fingerprint(value).code.Digest()
				}
				digests[f.Name] = known[key]
			}
		}
		s.values = append(s.values, digests)
	}
}

// restore fills in the cells that the store holds. Failures count as missing, unless they are final.
func (s *sweepRun) restore(final bool) {
	policy := s.Sweeps.Changed
	if s.Has("changed") && policy == "" {
		policy = s.Choice("changed", "reuse", "recompute")
	}
	values := map[string]map[string]string{}
	for i, cell := range s.cells {
		values[cell.Key()] = s.values[i/s.trials]
	}
	found, changes, err := s.store.Load(values)
	check(err)
	var stale []*sweep.Record
	for i, cell := range s.cells {
		switch f := found[cell.Key()]; {
		case s.records[i] != nil:
			continue
		case f.Current != nil && (f.Current.Failure == "" || final):
			s.records[i] = f.Current
		case f.Stale != nil && policy == "reuse":
			s.records[i] = f.Stale
		case f.Stale != nil && policy == "":
			stale = append(stale, f.Stale)
		}
		if s.records[i] != nil {
			s.records[i].Cell = cell // its settings in today's order
		}
	}
	if len(stale) > 0 {
		failf("%s holds %d cells that were computed before a change to: %s.\n"+
			`Run with --reuse (or changed="reuse") to take them anyway, or with --recompute (changed="recompute") to compute them anew. `+
			"Neither deletes anything", s.store.Dir, len(stale), strings.Join(changes(stale[0]), ", "))
	}
}

// distribute computes the missing cells wherever the options say.
func (s *sweepRun) distribute() error {
	o, missing := s.Sweeps, s.jobs(1, 0)
	switch {
	case len(missing) == 0 && o.SlurmSweep != s.sweeps.count:
		return nil
	case o.SlurmSweep > s.sweeps.count: // an earlier sweep of a Slurm task's script, which has had its turn
		s.collect()
		return nil
	case o.Shards > 0:
		jobs := s.jobs(o.Shards, o.Shard)
		check(s.compute(jobs))
		s.acquire()
		for _, i := range slices.Concat(jobs...) {
			if s.records[i].Failure != "" {
				s.sweeps.failed++
			}
		}
		s.note("this shard is done; once all are, run the script without --shard")
		return errShardDone
	case o.Slurm > 0:
		return s.submit()
	}
	if done := len(s.cells) - len(slices.Concat(missing...)); done > 0 {
		s.note("%d of %d cells are already in %s", done, len(s.cells), s.store.Dir)
	}
	return s.compute(missing)
}

// submit runs the missing cells as a Slurm job array.
func (s *sweepRun) submit() error {
	o, missing := s.Sweeps, len(slices.Concat(s.jobs(1, 0)...))
	job := sweep.Job{Shards: o.Slurm, Options: o.Sbatch, Logs: filepath.Join(s.store.Dir, "logs")}
	job.Command = append(slices.Clone(o.Command), "--slurm-sweep", strconv.Itoa(s.sweeps.count))
	job.Tasks = func(shards int) (busy []int) {
		for shard := range shards {
			if len(s.jobs(shards, shard)) > 0 {
				busy = append(busy, shard)
			}
		}
		return busy
	}
	bar, done := work.Start(s.ctx, "Slurm", missing), make(chan struct{})
	defer bar.End()
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for count := s.store.Counter(); ; {
			select {
			case <-done:
				return
			case <-time.After(2 * time.Second):
				bar.Add(count())
			}
		}
	})
	err := job.Run(s.ctx, func(id string, tasks int) {
		s.note("Slurm job %s: %d cells in %d tasks, with logs in %s", id, missing, tasks, job.Logs)
	})
	close(done)
	watcher.Wait()
	if err == nil {
		s.collect()
	}
	return err
}

// collect takes whatever Slurm's tasks have left, and counts the rest as failed.
func (s *sweepRun) collect() {
	s.restore(true)
	for i, cell := range s.cells {
		s.records[i] = cmp.Or(s.records[i], &sweep.Record{
			Cell: cell, Failure: "its Slurm task ended early: see " + filepath.Join(s.store.Dir, "logs") + ", and rerun to try again",
		})
	}
}
