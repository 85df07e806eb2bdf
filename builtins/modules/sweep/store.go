package sweep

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

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/outputs"
	"ersatz/builtins/num/work"
	"ersatz/builtins/simulator"
	"ersatz/builtins/slurm"
	"ersatz/builtins/store/digest"
	"ersatz/builtins/sweep"
)

// Options say where the cells of stored sweeps run.
type Options struct {
	// Changed is "reuse" or "recompute": what to do with results of a script that has changed.
	Changed string
	// With Shards, only the cells of one shard run, and the script stops after the first sweep that had any missing.
	Shards, Shard int
	// With Slurm, missing cells go to a job array of at most that many tasks, which run Command.
	Slurm           int
	Command, Sbatch []string
	// RunsCommand is what a task runs for a simulator that is called outside a sweep. Without it, those runs stay here.
	RunsCommand []string
	// SlurmSweep is set in those tasks: which sweep of the script, counted from 1, they work on.
	SlurmSweep int
}

type state struct {
	Options
	count, failed int // of sweeps, and of cells
}

func stateOf(in *bind.Session) *state { return bind.State[state](in) }

// SetUp gives a session its options for sweeps, and for simulators that go to Slurm as those do.
func SetUp(in *bind.Session, o Options) {
	stateOf(in).Options = o
	if o.RunsCommand != nil {
		cluster := simulator.Cluster{Tasks: o.Slurm, Options: o.Sbatch, Command: o.RunsCommand}
		*bind.State[simulator.Cluster](in) = cluster
	}
}

// Failures returns an error if any cell of a sweep has failed.
func Failures(in *bind.Session) error {
	if failed := stateOf(in).failed; failed > 0 {
		return fmt.Errorf("%d cells failed", failed)
	}
	return nil
}

// ErrShardDone ends a script whose shard of a sweep is done.
var ErrShardDone = errors.New("this shard is done")

// folder returns where the sweep is stored, or "". One that goes to Slurm needs a folder even without out.
func (s *sweepRun) folder() string {
	switch o := stateOf(s.Session()).Options; {
	case s.Has("out"):
		return outputs.Path(s.Session(), s.Text("out"))
	case o.Slurm > 0 || o.SlurmSweep > 0:
		script := filepath.Base(strings.TrimPrefix(s.Script(), bind.LibraryPrefix))
		return outputs.Path(s.Session(),
			fmt.Sprintf("%s-sweep-%d", strings.TrimSuffix(script, ".star"), stateOf(s.Session()).count))
	case o.Shards > 0:
		bind.Failf("--shard needs out=, a folder in which the shards leave their results")
	}
	return ""
}

// open makes the sweep a stored one. A setting that is more than its label, such as a function, is
// digested on its own, so that adding another leaves the cells of this one valid.
func (s *sweepRun) open(dir string, opaque []map[string]starlark.Value) {
	s.reached = map[string]bool{}
	s.store = &sweep.Store{Dir: dir}
	s.store.Code, s.store.Format1Code = s.fingerprints(s.fn)
	if s.same != nil { // it changes the seeds
		for _, code := range []digest.Set{s.store.Code, s.store.Format1Code} {
			code["same="] = fmt.Sprintf("%q", s.same)
		}
	}
	s.digest = s.store.Code.Digest()
	known := map[string]sweep.Identity{} // by setting and label, since each value comes in many combinations
	for k, values := range opaque {
		identities := map[string]sweep.Identity{}
		for _, f := range s.cells[k*s.trials].Settings {
			if values[f.Name] == nil {
				continue
			}
			key := sweep.Cell{Settings: sweep.Row{f}}.Key()
			if _, seen := known[key]; !seen {
				code, format1 := s.fingerprints(values[f.Name])
				known[key] = sweep.Identity{Name: key, Digest: code.Digest(), Format1: format1.Digest()}
			}
			identities[f.Name] = known[key]
		}
		s.settings = append(s.settings, identities)
	}
}

// load returns what the store holds for each cell. Unless the results are final, it first checks the simulators
// that they came from.
func (s *sweepRun) load(final bool) (*sweep.Contents, []sweep.Found) {
	settings := map[string]map[string]sweep.Identity{}
	keys := make([]string, len(s.cells))
	for i, cell := range s.cells {
		keys[i] = cell.Key()
		settings[keys[i]] = s.settings[i/s.trials]
	}
	audit := simulator.NewAudit(s.Context())
	for {
		contents := bind.Must(s.store.Load(s.Context(), settings, audit))
		found := make([]sweep.Found, len(keys))
		for i, key := range keys {
			found[i] = contents.Found[key]
		}
		if final || !s.checkSimulators(audit, found) {
			return contents, found
		}
	}
}

// restore fills in the cells that the store holds. Failures count as missing, unless they are final.
func (s *sweepRun) restore(final bool) {
	policy := stateOf(s.Session()).Changed
	if s.Has("changed") && policy == "" {
		policy = s.Choice("changed", "reuse", "recompute")
	}
	contents, found := s.load(final)
	var stale []*sweep.Record
	for i, f := range found {
		switch {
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
			s.records[i].Cell = s.cells[i] // its settings in today's order
		}
	}
	if len(stale) > 0 {
		bind.Failf("%s holds %d cells that were computed before a change to: %s.\n"+
			`Run with --reuse (or changed="reuse") to take them anyway, or with --recompute (changed="recompute") `+
			"to compute them anew. Neither deletes anything",
			s.store.Dir, len(stale), strings.Join(contents.Changes(stale[0]), ", "))
	}
	if contents.HasAdopted() {
		s.Session().Note("%s holds cells from release 0.1.0, which did not record a polynomial's basis, a "+
			"network's block, a "+
			"simulator's cache or a loaded file's folder. They are taken to match today's; "+
			"if one of those has changed, use another out=", s.store.Dir)
		if err := contents.KeepAdoptions(); err != nil {
			s.Warn("%v", err) // a folder that is only for reading still serves
		}
	}
	if done := len(s.cells) - len(slices.Concat(s.jobs(1, 0)...)); done > 0 && !final {
		s.Session().Note("%d of %d cells are already in %s", done, len(s.cells), s.store.Dir)
	}
}

// distribute computes the missing cells wherever the options say.
func (s *sweepRun) distribute() error {
	o := stateOf(s.Session()).Options
	missing := s.jobs(1, 0)
	switch {
	case len(missing) == 0 && o.SlurmSweep != stateOf(s.Session()).count:
		return nil
	case o.SlurmSweep > stateOf(s.Session()).count: // an earlier sweep of a Slurm task's script, which has had its turn
		s.collect()
		return nil
	case o.Shards > 0:
		jobs := s.jobs(o.Shards, o.Shard)
		bind.Check(s.compute(jobs))
		s.AcquireLock()
		for _, i := range slices.Concat(jobs...) {
			if s.records[i].Failure != "" {
				stateOf(s.Session()).failed++
			}
		}
		s.Session().Note("this shard is done; once all are, run the script without --shard")
		return ErrShardDone
	case o.Slurm > 0:
		return s.submit()
	}
	return s.compute(missing)
}

// submit runs the missing cells as a Slurm job array.
func (s *sweepRun) submit() error {
	o := stateOf(s.Session()).Options
	missing := len(slices.Concat(s.jobs(1, 0)...))
	job := slurm.Job{Shards: o.Slurm, Options: o.Sbatch, Logs: filepath.Join(s.store.Dir, "logs")}
	job.Command = append(slices.Clone(o.Command), "--slurm-sweep", strconv.Itoa(stateOf(s.Session()).count))
	job.Tasks = func(shards int) (busy []int) {
		for shard := range shards {
			if len(s.jobs(shards, shard)) > 0 {
				busy = append(busy, shard)
			}
		}
		return busy
	}
	bar := work.Start(s.Context(), "Slurm", missing)
	done := make(chan struct{})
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
	err := job.Run(s.Context(), func(queued slurm.Queued, tasks int) {
		s.Session().Note("Slurm job %s: %d cells in %d tasks, with logs in %s", queued.ID, missing, tasks, job.Logs)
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
	logs := filepath.Join(s.store.Dir, "logs")
	for i, cell := range s.cells {
		s.records[i] = cmp.Or(s.records[i], &sweep.Record{
			Cell: cell, Failure: "its Slurm task ended early: see " + logs + ", and rerun to try again",
		})
	}
}
