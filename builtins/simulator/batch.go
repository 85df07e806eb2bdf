package simulator

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"ersatz/builtins/num/work"
	"ersatz/builtins/store/digest"
	"ersatz/builtins/store/records"
)

// A finished run waits for a look at the files, which must start after its end.
type finished struct {
	*Run
	before *view
}

// runAll runs the program at some points, and stores each run as it ends. now is the latest scan.
func (c *Command) runAll(ctx context.Context, now *view, points []string) ([]*Run, error) {
	if len(points) == 0 {
		return nil, nil
	}
	// This also shows, before any time is spent, whether the store can be written.
	if err := c.store().create(c.Spec); err != nil {
		return nil, err
	}
	if c.Cluster.Tasks > 0 && c.Folder != "" {
		return c.submit(ctx, points)
	}
	c.countBatches(1)
	defer c.countBatches(-1)
	// A failed write stops new runs from starting. Those in progress finish, and are tried again.
	starting, stop := context.WithCancel(ctx)
	defer stop()
	var latest atomic.Pointer[view]
	latest.Store(now)
	// Runs that end during one scan share the next, so that quick runs do not each wait for a large folder.
	writer := records.NewWriter(func(batch ...*finished) error {
		after := c.scan(context.WithoutCancel(ctx))
		latest.Store(after)
		return c.keep(batch, after)
	}, stop)

	task := work.Start(ctx, c.Name(), len(points))
	defer task.End()
	runs := make([]*Run, len(points))
	slots := make(chan struct{}, max(1, c.Parallel))
	var running sync.WaitGroup
	for i, point := range points {
		slots <- struct{}{}
		if starting.Err() != nil {
			break
		}
		running.Go(func() {
			before := latest.Load()
			var spare string
			runs[i], spare = c.runOne(ctx, point)
			writer.Add(&finished{runs[i], before})
			_ = os.RemoveAll(spare) // a folder that stays takes only room
			task.Add(1)
			<-slots
		})
	}
	running.Wait()
	return runs, cmp.Or(writer.Close(), starting.Err())
}

func (c *Command) countBatches(change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.active += change
}

// runOne returns a run, and its folder if that is not to be kept.
func (c *Command) runOne(ctx context.Context, point string) (r *Run, spare string) {
	r = &Run{Header: records.Header{Format: Format}, ID: newName(), Point: point, Order: c.order}
	r.Named = map[string]Change{}
	for path, before := range c.pointFiles(ctx, point) {
		r.Named[path] = Change{Before: before}
	}
	r.Origin = records.Took(0) // if it cannot start
	folder, err := c.run(ctx, r)
	if err != nil {
		r.Failure = err.Error()
		r.Cause = causeOf(err)
	}
	if r.Cause == CauseTimeout {
		r.Limit = c.Timeout.Seconds()
	}
	if !c.keepsFolder(r) {
		spare = folder
	} else if inside, err := filepath.Rel(c.store().dir, folder); err == nil && c.Folder != "" {
		r.Folder = filepath.ToSlash(inside)
	} else {
		r.Folder = folder
	}
	for path, after := range c.pointFiles(context.WithoutCancel(ctx), point) {
		r.Named[path] = Change{Before: r.Named[path].Before, After: after}
	}
	return r, spare
}

// keep completes the records of finished runs, and stores them.
func (c *Command) keep(batch []*finished, after *view) error {
	c.mu.Lock()
	runs := make([]*Run, len(batch))
	for i, f := range batch {
		runs[i] = f.Run
		if f.Series == "" { // otherwise an earlier write failed
			c.enter(f, after)
		}
	}
	inputs := map[string]digest.Set{}
	for _, r := range runs {
		inputs[r.Inputs] = c.history.inputs[r.Inputs]
	}
	c.mu.Unlock()
	s := c.store()
	if s.dir == "" {
		return nil
	}
	for _, set := range inputs {
		if err := s.writeInputs(set); err != nil {
			return err
		}
	}
	return s.runs().Append(runs...)
}

// enter notes what a run depended on and what it changed, and adds it to the history.
func (c *Command) enter(f *finished, after *view) {
	inputs := f.before.files.digests()
	written := inputs.Changed(after.files.digests())
	for path := range c.history.logs { // which may have been written again with the same contents
		if f.before.files[path].stamp() != after.files[path].stamp() {
			written = append(written, path)
		}
	}
	f.Wrote = map[string]Change{}
	for _, path := range written {
		f.Wrote[path] = Change{Before: f.before.files[path].digest, After: after.files[path].digest}
		if path != f.before.program {
			delete(inputs, path)
		}
	}
	f.Inputs = inputs.Digest()
	c.history.inputs[f.Inputs] = inputs
	if len(c.made) > 0 {
		f.Made = c.made
		c.made = map[string]string{}
	}
	writtenNames := strings.Join(slices.Sorted(maps.Keys(f.Wrote)), "\n")
	f.Series = c.currentSession() + "-" + digest.Set{f.Inputs: writtenNames}.Digest()
	c.history.add(f.Run)
	c.history.family(f.Series).trusted = true
}

// currentSession returns what starts the names of the series that are being made.
func (c *Command) currentSession() string {
	if c.session == "" {
		const letters = 10 // of 5 random bits each
		c.session = strings.ToLower(rand.Text()[:letters])
	}
	return c.session
}
