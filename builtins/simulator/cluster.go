package simulator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"ersatz/builtins/num/work"
	"ersatz/builtins/slurm"
	"ersatz/builtins/store/atomicfile"
	"ersatz/builtins/store/records"
)

// A Cluster says how runs go to Slurm. The zero value keeps them on this machine.
type Cluster struct {
	Tasks   int      // the most in one job array
	Options []string // for sbatch
	Command []string // given an order's file and "--shard i/n", it calls RunTask
}

// An order is the points that one job runs. Its file is written before the job is submitted and removed once that has
// ended, so a script that was killed in between finds the job again.
type order struct {
	records.Header
	ID      string   `json:"id"`
	Spec    Spec     `json:"command"`
	Dir     string   `json:"dir"` // where the script ran
	Session string   `json:"session"`
	Points  []string `json:"points"`
	// Job is empty until sbatch has answered.
	Job slurm.Queued `json:"job"`
}

func (s store) ordersDir() string { return filepath.Join(s.dir, "jobs") }

func (o order) path(ending string) string {
	return absolute(filepath.Join(o.Spec.store().ordersDir(), o.ID+ending))
}

func (o order) write() error {
	text, _ := json.Marshal(o) // strings and whole numbers cannot fail
	return atomicfile.WriteText(o.path(".json"), string(text)+"\n")
}

func (o order) remove() {
	_ = os.Remove(o.path(".json")) // one that is left is only looked up again
	_ = os.Remove(o.path(".sh"))
}

func readOrder(path string) (o order, err error) {
	file, err := os.Open(path)
	if err != nil {
		return o, err
	}
	defer file.Close()
	err = records.Log[order]{Format: Format}.Decode(file, func(read *order) { o = *read })
	if err == nil && (len(o.Spec.Args) == 0 || !filepath.IsLocal(o.ID)) {
		err = errors.New("it is not the order of a job")
	}
	if err != nil {
		return o, fmt.Errorf("cannot read %s, %w", path, err)
	}
	return o, nil
}

func (c *Command) note(format string, args ...any) {
	if c.Note != nil {
		c.Note(c.Name() + ": " + fmt.Sprintf(format, args...))
	}
}

// submit runs the points as a job array, and returns what its tasks have stored.
func (c *Command) submit(ctx context.Context, points []string) ([]*Run, error) {
	c.mu.Lock()
	o := order{
		Header: records.Header{Format: Format}, ID: newName(), Spec: c.Spec, Dir: absolute("."),
		Session: c.currentSession(), Points: points,
	}
	c.mu.Unlock()
	if err := o.write(); err != nil {
		return nil, err
	}
	job := slurm.Job{
		Command: append(slices.Clone(c.Cluster.Command), o.path(".json")),
		Shards:  min(c.Cluster.Tasks, len(points)),
		Tasks:   everyShard,
		Options: c.Cluster.Options,
		Logs:    filepath.Join(c.store().dir, "logs"),
		Script:  o.path(".sh"),
	}
	stop := c.showProgress(ctx, o)
	err := job.Run(ctx, func(queued slurm.Queued, tasks int) {
		o.Job = queued
		_ = o.write() // without its number, the job is found by its script
		c.announce.Do(func() {
			c.note("Slurm job %s: %d runs in %d tasks, with logs in %s", queued.ID, len(points), tasks, job.Logs)
		})
	})
	stop()
	if err != nil { // the order stays, since tasks may still be ending, and sbatch can fail after it has submitted
		return nil, err
	}
	runs, err := c.collect(o)
	if err != nil {
		return nil, err
	}
	for i, r := range runs {
		runs[i] = cmp.Or(r, &Run{
			Point: points[i], Cause: CauseInterrupted, Failure: "its Slurm task ended early: see " + job.Logs,
		})
	}
	return runs, nil
}

func everyShard(shards int) []int {
	all := make([]int, shards)
	for i := range all {
		all[i] = i
	}
	return all
}

// showProgress counts the runs of an order as they are stored, until its result is called.
func (c *Command) showProgress(ctx context.Context, o order) (stop func()) {
	const pause = 2 * time.Second // between looks at a shared file system
	bar := work.Start(ctx, "Slurm", len(o.Points))
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for follow := c.store().runs().Follow(); ; {
			select {
			case <-done:
				return
			case <-time.After(pause):
			}
			_ = follow(func(r *Run) { // collect reports any damage
				if r.Order == o.ID {
					bar.Add(1)
				}
			})
		}
	})
	return func() {
		close(done)
		watcher.Wait()
		bar.End()
	}
}

// collect reads the runs of a job that has ended, with nil for those that are missing, and removes its order.
func (c *Command) collect(o order) ([]*Run, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.history.refresh(); err != nil {
		return nil, err
	}
	runs := make([]*Run, len(o.Points))
	for i, point := range o.Points {
		runs[i] = c.history.ordered(o.ID, point)
		if runs[i] != nil && o.Session == c.session {
			c.history.family(runs[i].Series).trusted = true
		}
	}
	o.remove()
	return runs, nil
}

// ordered returns the run that a job has made at a point, or nil. Of a task that was requeued, it is the last.
func (h *history) ordered(id, point string) *Run {
	for _, r := range slices.Backward(slices.Concat(h.failed[point], h.runs[point])) {
		if r.Order == id {
			return r
		}
	}
	return nil
}

// awaitJobs waits for the jobs that earlier scripts have left at any of the points, and takes in their runs.
func (e *evaluation) awaitJobs(ctx context.Context) error {
	if e.Folder == "" {
		return nil
	}
	entries, _ := os.ReadDir(e.store().ordersDir()) // most stores have none
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		o, err := readOrder(filepath.Join(e.store().ordersDir(), entry.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !slices.ContainsFunc(o.Points, e.has) {
			continue
		}
		o.Spec = e.Spec // whose folder may have moved
		if err := e.await(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

func (e *evaluation) has(point string) bool {
	_, found := e.rows[point]
	return found
}

func (c *Command) await(ctx context.Context, o order) (err error) {
	if o.Job.ID == "" {
		o.Job, err = slurm.Find(ctx, o.path(".sh"))
	}
	if o.Job.ID != "" {
		c.note("taking over Slurm job %s, which an earlier script submitted", o.Job.ID)
		stop := c.showProgress(ctx, o)
		err = o.Job.Wait(ctx)
		stop()
	}
	if err == nil {
		_, err = c.collect(o)
	}
	return err
}

// RunTask runs one shard of the order in a file, one point after another. A task that Slurm has requeued skips what it
// had finished, and one whose order has been given up does nothing.
func RunTask(ctx context.Context, path string, shard, shards int) error {
	o, err := readOrder(path)
	if err != nil {
		return err
	}
	if err := os.Chdir(o.Dir); err != nil {
		return err
	}
	c := &Command{Spec: o.Spec, session: o.Session, order: o.ID}
	if err := c.open(); err != nil {
		return err
	}
	var points []string
	for i := shard; i < len(o.Points); i += shards {
		r := c.history.ordered(o.ID, o.Points[i])
		if r == nil || r.Values == nil && !c.history.holds(r, c.Timeout) {
			points = append(points, o.Points[i])
		}
	}
	_, err = c.runAll(ctx, c.scan(ctx), points)
	return err
}
