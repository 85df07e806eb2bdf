// Package simulator makes a function of a program, which it runs once for each point. It keeps the runs, and
// reuses them while they are still right.
package simulator

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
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

// A FailMode says what a call makes of a failed run.
type FailMode int

// The modes.
const (
	FailError FailMode = iota // it is an error, and the next call tries it again
	FailNaN                   // it gives NaN
	FailLearn                 // it gives NaN if the point is to blame, and is an error otherwise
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

	Kinds   []Kind   `json:"kinds,omitempty"` // of the inputs, if they are known
	Deck    []Source `json:"deck,omitempty"`
	Outputs []Output `json:"outputs,omitempty"`
	Keep    Keep     `json:"keep,omitempty"`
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
	path, _ := s.findProgram() // Eval reports the error
	return path
}

// A Command runs a Spec. It is safe for concurrent use.
type Command struct {
	Spec
	Parallel int        // how many runs of one call go at once
	Retry    bool       // points that failed in earlier scripts are run again
	Labels   [][]string // for each input that is a category, its names
	Cluster  Cluster
	Note     func(text string) // tells the user of a Slurm job; it may be nil

	order      string    // that it works on, in a Slurm task
	announce   sync.Once // the first job
	plainFiles sync.Map  // the stamps of the deck's files that have no placeholders, by path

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
func (c *Command) Eval(ctx context.Context, X *mat.Dense, mode FailMode) (*mat.Dense, Report, error) {
	points, err := c.admit(X)
	if err != nil {
		return nil, Report{}, err
	}
	if err := c.open(); err != nil {
		return nil, Report{}, err
	}
	e := newEvaluation(c, points, mode)
	if err := e.awaitJobs(ctx); err != nil {
		return nil, Report{}, err
	}
	if err := e.complete(ctx); err != nil {
		return nil, Report{}, err
	}
	report := e.report()
	Y, err := e.values(points, report)
	return Y, report, err
}

// admit returns the rows as points, if the program can be run at all of them.
func (c *Command) admit(X *mat.Dense) (points []string, err error) {
	points = make([]string, X.RawMatrix().Rows)
	for i := range points {
		if points[i], err = c.point(X.RawRowView(i)); err != nil {
			return nil, fmt.Errorf("at row %d: %w", i, err)
		}
	}
	d, err := c.readDeck()
	if err != nil {
		return nil, err
	}
	if err := c.checkPoints(d, points); err != nil {
		return nil, err
	}
	_, err = c.findProgram()
	return points, err
}

// refusal returns the error of a call whose failed runs may not give NaN.
func (e *evaluation) refusal(report Report) error {
	switch {
	case e.mode == FailError && report.Failed > 0:
		advice := ""
		if report.Failed < report.Points {
			advice = `; the others are kept, and failed="nan" goes on without these`
		}
		return fmt.Errorf("%d of %d runs failed%s. %s", report.Failed, report.Points, advice, report.FirstFailure)
	case e.mode == FailLearn && report.FirstMishap != "":
		return fmt.Errorf("a run failed for a reason that is not its point's. The finished runs are kept, so mend "+
			"that and start again. %s", report.FirstMishap)
	}
	return nil
}

// values returns a row for each point.
func (e *evaluation) values(points []string, report Report) (*mat.Dense, error) {
	if err := e.refusal(report); err != nil {
		return nil, err
	}
	e.mu.Lock()
	outputs := cmp.Or(len(e.declaredNames()), e.history.outputs, 1) // the best guess if every run failed
	e.mu.Unlock()
	good := slices.IndexFunc(points, func(point string) bool { return e.answers[point].Values != nil })
	if good >= 0 {
		outputs = len(e.answers[points[good]].Values)
	}
	if names := e.declaredNames(); names != nil && len(names) != outputs {
		return nil, fmt.Errorf("there are %d outputs, but its stored runs have %d values", len(names), outputs)
	}
	Y := mat.NewDense(len(points), outputs, slices.Repeat([]float64{math.NaN()}, len(points)*outputs))
	for i, point := range points {
		y := e.answers[point].Values
		if y != nil && len(y) != outputs {
			return nil, fmt.Errorf("the program gave %d numbers at row %d but %d at row %d",
				outputs, good, len(y), i)
		}
		if y != nil && !slices.Equal(e.answers[point].Spans, e.answers[points[good]].Spans) {
			return nil, fmt.Errorf("the program's outputs are %.200v at row %d but %.200v at row %d",
				e.answers[points[good]].Spans, good, e.answers[point].Spans, i)
		}
		copy(Y.RawRowView(i), y)
	}
	return Y, nil
}
