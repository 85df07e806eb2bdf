// Package simulator makes a function of a program, which it runs once for each point. It keeps the runs, and
// reuses them while they are still right.
package simulator

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"gonum.org/v1/gonum/mat"
)

// A Policy says when a stored point is run again, to check the others.
type Policy string

// The policies.
const (
	CheckAuto   Policy = "auto" // if that is cheap, if other runs are due, or if the files leave a doubt
	CheckAlways Policy = "always"
	CheckNever  Policy = "never"
)

// A Spec is a program, its arguments, and how its runs are kept.
type Spec struct {
	Args    []string      `json:"args"`
	Names   []string      `json:"names,omitempty"`  // of the inputs, for placeholders
	Reads   []string      `json:"reads,omitempty"`  // files and folders that matter, beside those in Args
	Writes  []string      `json:"writes,omitempty"` // those in Args that do not
	Timeout time.Duration `json:"timeout"`
	Folder  string        `json:"cache,omitempty"` // where runs are kept; "" keeps them only in memory
	Check   Policy        `json:"check"`
}

// Key is the same for equal specs.
func (s Spec) Key() string {
	text, _ := json.Marshal(s) // strings and whole numbers cannot fail
	return string(text)
}

// Name returns what to call the program in a message.
func (s Spec) Name() string { return filepath.Base(s.Args[0]) }

// Program returns the file that would be run, or "" if there is none.
func (s Spec) Program() string {
	path, _ := exec.LookPath(s.Args[0]) // Eval reports the error
	return path
}

// A Command runs a Spec. It is safe for concurrent use.
type Command struct {
	Spec
	Parallel int  // how many runs of one call go at once
	Lenient  bool // a failed run gives NaN, and not an error

	scanning sync.Mutex // is taken before mu
	scanned  snapshot   // the latest, without the products

	mu       sync.Mutex
	history  *history                 // nil until it is needed
	session  string                   // starts the names of the series that are being made
	active   int                      // how many batches are running
	made     map[string]string        // products that no stored run lists yet
	checking map[string]chan struct{} // by series: closed when its check ends
}

// Distrust makes earlier runs subject to a check again, since what the program finds may have changed.
func (c *Command) Distrust() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session = ""
	if c.history == nil {
		return
	}
	for _, f := range c.history.families {
		f.trusted = false
		f.failing = false
	}
}

// open reads the store, the first time.
func (c *Command) open() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.history == nil {
		c.made = map[string]string{}
		c.checking = map[string]chan struct{}{}
		c.history, err = c.store().load()
	}
	if err != nil {
		c.history = nil
	}
	return err
}

// scan looks at the program and at all that the arguments name. A file that appears in a named folder while runs
// are in progress is their product.
func (c *Command) scan(ctx context.Context) *view {
	c.scanning.Lock()
	defer c.scanning.Unlock()
	now := &view{products: map[string]string{}, changes: map[string][]string{}}
	now.program = c.Program()
	now.files, now.unwatched = c.list(append(c.commonMentions(), mention{path: now.program}))
	c.mu.Lock()
	for path, f := range now.files {
		left, product := c.history.products[path]
		_, old := c.scanned[path]
		if f.root == path || !product && (old || c.active == 0) {
			continue
		}
		delete(now.files, path)
		now.products[path] = f.stamp()
		if c.active > 0 && left != f.stamp() {
			c.history.products[path] = f.stamp()
			c.made[path] = f.stamp()
		}
	}
	c.mu.Unlock()
	now.files.digestAll(ctx, c.scanned)
	c.scanned = now.files
	return now
}

// Eval returns the values at the points, and says how it came by them. It runs the program where no stored run
// is still right.
func (c *Command) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, Report, error) {
	m, _ := X.Dims()
	points := make([]string, m)
	for i := range points {
		points[i] = pointText(X.RawRowView(i))
	}
	if _, err := c.arguments(points[0]); err != nil {
		return nil, Report{}, err
	}
	if _, err := exec.LookPath(c.Args[0]); err != nil {
		return nil, Report{}, err
	}
	if err := c.open(); err != nil {
		return nil, Report{}, err
	}
	e := newEvaluation(c, points)
	if err := e.complete(ctx); err != nil {
		return nil, Report{}, err
	}
	report := e.report()
	Y, err := e.values(points, report)
	return Y, report, err
}

// values returns a row for each point.
func (e *evaluation) values(points []string, report Report) (*mat.Dense, error) {
	if report.Failed > 0 && !e.Lenient {
		advice := ""
		if report.Failed < report.Points {
			advice = `; the others are kept, and failed="nan" goes on without these`
		}
		return nil, fmt.Errorf("%d of %d runs failed%s. %s", report.Failed, report.Points, advice, report.FirstFailure)
	}
	e.mu.Lock()
	outputs := max(1, e.history.outputs) // the best guess if every run failed
	e.mu.Unlock()
	good := slices.IndexFunc(points, func(point string) bool { return e.answers[point].Values != nil })
	if good >= 0 {
		outputs = len(e.answers[points[good]].Values)
	}
	Y := mat.NewDense(len(points), outputs, slices.Repeat([]float64{math.NaN()}, len(points)*outputs))
	for i, point := range points {
		y := e.answers[point].Values
		if y != nil && len(y) != outputs {
			return nil, fmt.Errorf("the program printed %d numbers at row %d but %d at row %d",
				outputs, good, len(y), i)
		}
		copy(Y.RawRowView(i), y)
	}
	return Y, nil
}
