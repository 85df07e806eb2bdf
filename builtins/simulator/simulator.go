// Package simulator makes a function of a program, which it runs once for each point.
package simulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/work"
	"ersatz/builtins/sweep"
	"ersatz/builtins/table"
	"ersatz/builtins/version"
)

// A Command is a program and its arguments. It keeps its finished runs as the cells of a sweep.
type Command struct {
	Args     []string
	Names    []string // of the inputs, for placeholders
	Timeout  time.Duration
	Parallel int
	Folder   string // where runs are kept; "" keeps them only in memory
	Lenient  bool   // a failed run gives NaN, and not an error

	mu    sync.Mutex
	known map[string][]float64 // by point
	stamp map[string]string    // of the files when known was filled
}

// Files returns the program's file, and the arguments that name files. The runs depend on them.
func (c *Command) Files() (paths []string) {
	program, _ := exec.LookPath(c.Args[0]) // a missing one fails when it is run
	for _, arg := range append([]string{program}, c.Args[1:]...) {
		_, value, _ := strings.Cut(arg, "=")
		for _, path := range []string{arg, value} {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func stamps(paths []string) map[string]string {
	found := map[string]string{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			found[path] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
	return found
}

func cellOf(point string) sweep.Cell {
	return sweep.Cell{Settings: sweep.Row{{Name: "point", Cell: point}}}
}

// recall makes known hold the runs that still count. It reads the store if any file has changed.
func (c *Command) recall(store sweep.Store, stamp map[string]string) error {
	if c.known != nil && maps.Equal(stamp, c.stamp) {
		return nil
	}
	if c.known, c.stamp = map[string][]float64{}, stamp; c.Folder == "" {
		return nil
	}
	found, _, err := store.Load(nil)
	for _, f := range found {
		if r := f.Current; r != nil && len(r.Settings) == 1 && len(r.Rows) == 1 {
			var values []float64
			for _, field := range r.Rows[0] {
				y, _ := field.Cell.(float64)
				values = append(values, y)
			}
			c.known[table.Text(r.Settings[0].Cell)] = values
		}
	}
	return err
}

// Eval runs the program at the points that it has not yet been run at.
func (c *Command) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	m, _ := X.Dims()
	points := make([]string, m)
	for i := range points {
		var words []string
		for _, x := range X.RawRowView(i) {
			words = append(words, strconv.FormatFloat(x, 'g', -1, 64))
		}
		points[i] = strings.Join(words, " ")
	}
	if _, err := c.arguments(strings.Fields(points[0])); err != nil {
		return nil, err
	}
	code := sweep.Code{"the command": fmt.Sprintf("%q %q", c.Args, c.Names)}
	store, stamp := sweep.Store{Dir: filepath.Join(c.Folder, code.Digest()), Code: code}, stamps(c.Files())
	values, missing := map[string][]float64{}, []string{}
	c.mu.Lock()
	err := c.recall(store, stamp)
	for _, point := range points {
		if _, seen := values[point]; !seen && c.known[point] == nil {
			missing = append(missing, point)
		}
		values[point] = c.known[point]
	}
	c.mu.Unlock()
	failures := map[string]error{}
	if err == nil && len(missing) > 0 {
		err = c.runAll(ctx, store, stamp, missing, values, failures)
	}
	if err != nil {
		return nil, err
	}
	return c.collect(points, values, failures)
}

// runAll runs the program at some points, and stores each run as it ends.
func (c *Command) runAll(ctx context.Context, store sweep.Store, stamp map[string]string, points []string, values map[string][]float64, failures map[string]error) (err error) {
	keep, digests := func(*sweep.Record) {}, map[string]string{}
	starting, stop := context.WithCancel(ctx)
	defer stop()
	if c.Folder != "" {
		writer, failure := store.NewWriter(stop)
		if failure != nil {
			return failure
		}
		defer func() { err = cmp.Or(writer.Close(), err) }()
		for path := range stamp {
			digests[path] = sweep.FileDigest(path)
		}
		keep = writer.Add
	}
	task, slots := work.Start(ctx, filepath.Base(c.Args[0]), len(points)), make(chan struct{}, c.Parallel)
	defer task.End()
	var running sync.WaitGroup
	for _, point := range points {
		if slots <- struct{}{}; starting.Err() != nil {
			break
		}
		running.Go(func() {
			defer func() { <-slots }()
			began := time.Now()
			y, err := c.run(ctx, point)
			task.Add(1)
			c.mu.Lock()
			defer c.mu.Unlock()
			if err != nil {
				failures[point] = err
				return
			}
			values[point], c.known[point] = y, y
			keep(record(point, y, store.Code, unchanged(digests, stamp), began))
		})
	}
	running.Wait()
	return starting.Err()
}

// unchanged returns the digests of the files that still have their stamps. The program writes to the others.
func unchanged(digests, stamp map[string]string) map[string]string {
	kept, now := maps.Clone(digests), stamps(slices.Collect(maps.Keys(stamp)))
	maps.DeleteFunc(kept, func(path, _ string) bool { return now[path] != stamp[path] })
	return kept
}

func record(point string, y []float64, code sweep.Code, inputs map[string]string, began time.Time) *sweep.Record {
	var row sweep.Row
	for k, value := range y {
		row = append(row, table.Field{Name: fmt.Sprint("y", k+1), Cell: value})
	}
	return &sweep.Record{
		Format: sweep.Format, Cell: cellOf(point), Rows: []sweep.Row{row}, Code: code.Digest(), Inputs: inputs,
		Seconds: time.Since(began).Seconds(), Finished: time.Now().UTC().Format(time.RFC3339), Version: version.String(), Machine: version.Machine(),
	}
}

func (c *Command) collect(points []string, values map[string][]float64, failures map[string]error) (*mat.Dense, error) {
	failed := slices.IndexFunc(points, func(point string) bool { return failures[point] != nil })
	good := slices.IndexFunc(points, func(point string) bool { return values[point] != nil })
	if good < 0 || failed >= 0 && !c.Lenient {
		advice := map[bool]string{true: `; the others are kept, and failed="nan" goes on without these`}[good >= 0]
		return nil, fmt.Errorf("%d of %d runs failed%s. At row %d, (%.200s): %w", len(failures), len(points), advice, failed, points[failed], failures[points[failed]])
	}
	outputs := len(values[points[good]])
	Y := mat.NewDense(len(points), outputs, slices.Repeat([]float64{math.NaN()}, len(points)*outputs))
	for i, point := range points {
		if y := values[point]; y != nil && len(y) != outputs {
			return nil, fmt.Errorf("the program printed %d numbers at row %d but %d at row %d", outputs, good, len(y), i)
		}
		copy(Y.RawRowView(i), values[point])
	}
	return Y, nil
}

var errNoNumbers = errors.New("the last line of its output should be its results")
