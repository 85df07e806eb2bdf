// Package sweep has the builtin sweep, which scripts find in the module "tables".
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/celltrace"
	"ersatz/builtins/bind/tabular"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/work"
	"ersatz/builtins/store/records"
	"ersatz/builtins/sweep"
	"ersatz/builtins/table"
)

// maxCells is the largest sweep.
const maxCells = 5_000_000

// Def declares the builtin.
func Def() bind.Def {
	return bind.Def{
		Sig: "sweep(fn, params, trials=1, out=None, batch=False, changed=None, same=None)",
		Doc: `Calls fn(seed=..., **settings) for every combination of params and every trial, on all cores.

params is a dict of lists. In place of a list, a dict gives each value a label for the table. fn returns a dict
of numbers and strings, or a list of them for several rows; it also gets trial= if it has that parameter. The
seed depends on the settings and the trial alone. The result is a table.

same names the settings that are being compared, such as the method. They then have no part in the seed, so all their
values meet the same points and noise.

out names a folder in which each finished cell is stored, so that a rerun computes only what is missing. If fn
or anything it reads has changed since, the sweep stops and asks: changed="reuse" or --reuse takes the old
results anyway, and changed="recompute" or --recompute computes anew beside them. A failing cell is reported
and gets a row with a "failure" column; the others go on, and the script's exit status is 1.

With batch=True, fn gets the trials of a combination at once, as seeds= (and trials=), and returns a list with
an entry for each. That lets it train them as one batch on a GPU.`,
		Example: "def cell(seed, m):\n    return {\"miss\": abs(mean(sample.uniform(m, seed=seed)))}\n\n" +
			"results = sweep(cell, {\"m\": [10, 1000]}, trials=5)\nprint(results.summarize(\"m\", miss=\"median\"))",
		Fn: runSweep,
	}
}

// A sweepRun is one call of sweep.
type sweepRun struct {
	*bind.Call
	fn      starlark.Callable
	batch   bool
	cells   []sweep.Cell
	kwargs  [][]starlark.Tuple // by combination; cell i belongs to combination i / trials
	trials  int
	same    []string        // the settings that have no part in a seed, sorted
	records []*sweep.Record // by cell; nil while missing

	store    *sweep.Store // nil without out
	digest   string
	settings []map[string]sweep.Identity // by combination: of the settings that are more than their labels
	reached  map[string]bool             // the keys of the commands that fn and the settings hold

	rehearsed time.Duration // spent on finding the commands that fn makes itself
}

func runSweep(c *bind.Call) (any, error) {
	s := &sweepRun{Call: c, fn: c.Callable("fn"), batch: c.Bool("batch"), trials: c.IntIn("trials", 1, maxCells)}
	opaque := s.expand()
	s.readSame()
	s.records = make([]*sweep.Record, len(s.cells))
	if celltrace.Of(c) != nil && c.Has("out") {
		bind.Failf("a sweep inside a cell cannot have out")
	}
	if celltrace.Of(c) != nil {
		return s.finish(s.compute(s.jobs(1, 0)))
	}
	stateOf(c.Session()).count++
	celltrace.SimulatorsOf(c.Session()).Reset()
	defer reportCellSimulators(c)
	if dir := s.folder(); dir != "" {
		s.open(dir, opaque)
		s.restore(false)
	}
	return s.finish(s.distribute())
}

func (s *sweepRun) readSame() {
	if !s.Has("same") {
		return
	}
	names, _ := bind.ToItems("params", s.Value("params"))
	for _, name := range bind.ListOf("same", s.Value("same"), bind.ToString) {
		s.same = append(s.same, bind.Choose("each name in same", name, names...))
	}
	s.same = slices.Compact(slices.Sorted(slices.Values(s.same)))
}

// seed returns that of cell i.
func (s *sweepRun) seed(i int) int {
	cell := s.cells[i]
	isCompared := func(f table.Field) bool { return slices.Contains(s.same, f.Name) }
	cell.Settings = slices.DeleteFunc(slices.Clone(cell.Settings), isCompared)
	return cell.Seed()
}

// expand lists the cells. It returns the settings whose labels do not say all about their values.
func (s *sweepRun) expand() (opaque []map[string]starlark.Value) {
	names, lists := bind.ToItems("params", s.Value("params"))
	combinations := s.countCombinations(names, lists)
	labels := make([][]any, len(names))
	values := make([][]starlark.Value, len(names))
	for j, name := range names {
		if slices.Contains([]string{"seed", "seeds", "trial", "trials", "failure"}, name) {
			bind.Failf("params cannot have %q, which the sweep itself provides", name)
		}
		labels[j], values[j] = s.settingsOf(name, lists[j])
	}
	for k := range combinations {
		bind.Check(s.Context().Err())
		settings := make(sweep.Row, len(names))
		kwargs := make([]starlark.Tuple, len(names))
		var hidden map[string]starlark.Value
		for j, rest := len(names)-1, k; j >= 0; j, rest = j-1, rest/len(values[j]) {
			label, value := labels[j][rest%len(values[j])], values[j][rest%len(values[j])]
			settings[j] = table.Field{Name: names[j], Cell: label}
			kwargs[j] = starlark.Tuple{starlark.String(names[j]), value}
			if _, labelled := lists[j].(*starlark.Dict); labelled || !isPlain(value) {
				if hidden == nil {
					hidden = map[string]starlark.Value{}
				}
				hidden[names[j]] = value
			}
		}
		s.kwargs = append(s.kwargs, kwargs)
		opaque = append(opaque, hidden)
		for trial := range s.trials {
			s.cells = append(s.cells, sweep.Cell{Settings: settings, Trial: trial})
		}
	}
	return opaque
}

// countCombinations refuses a grid that is too large, from the lengths of its lists alone.
func (s *sweepRun) countCombinations(names []string, lists []starlark.Value) int {
	combinations := 1.0
	for j, list := range lists {
		sequence, ok := list.(starlark.Sequence)
		if !ok {
			continue // a single value
		}
		if sequence.Len() == 0 {
			bind.Failf("%s has no values", names[j])
		}
		combinations *= float64(sequence.Len())
	}
	cells := combinations * float64(s.trials)
	if cells > maxCells {
		bind.Failf("the sweep has more than %d cells: it has %.15g", maxCells, cells)
	}
	const cellBytes, settingBytes = 500, 100 // about what a record and its row of the table take
	bind.Check(limit.Check(cells*float64(cellBytes+settingBytes*len(names)), "a sweep of %.0f cells", cells))
	return int(combinations)
}

func isPlain(v starlark.Value) bool {
	_, _, number := bind.AsScalar(v)
	return number || v == starlark.None || v.Type() == "string"
}

// settingsOf returns the values of one parameter, and their labels.
func (s *sweepRun) settingsOf(name string, v starlark.Value) (labels []any, values []starlark.Value) {
	keys := bind.ListOf(name, v, func(_ string, v starlark.Value) starlark.Value { return v })
	seen := map[string]bool{}
	for _, key := range keys {
		bind.Check(s.Context().Err())
		label := tabular.ToCell(key)
		value := key
		if dict, ok := v.(*starlark.Dict); ok {
			value, _, _ = dict.Get(key)
		}
		id := sweep.Cell{Settings: sweep.Row{{Cell: label}}}.Key()
		if x, ok := label.(float64); ok && math.IsNaN(x) || seen[id] {
			bind.Failf("the values of %s must differ, but %v is NaN or comes twice; a dict gives each a label", name,
				label)
		}
		labels = append(labels, label)
		values = append(values, value)
		seen[id] = true
	}
	return labels, values
}

// jobs returns the missing cells of one shard, in the groups that fn takes at once.
func (s *sweepRun) jobs(shards, shard int) [][]int {
	var jobs [][]int
	size := 1
	if s.batch {
		size = s.trials
	}
	for first := size * shard; first < len(s.cells); first += size * shards {
		var job []int
		for i := first; i < first+size; i++ {
			if s.records[i] == nil {
				job = append(job, i)
			}
		}
		if job != nil {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// compute runs jobs on all cores, and stores their cells as they finish.
func (s *sweepRun) compute(jobs [][]int) (err error) {
	if len(jobs) == 0 {
		return nil
	}
	// A failed write stops new cells from starting. Those that are running finish, and are tried again.
	starting, stop := context.WithCancel(s.Context())
	defer stop()
	keep := func(*sweep.Record) {}
	if s.store != nil {
		writer := bind.Must(s.store.NewWriter(stop))
		defer func() {
			lost := writer.Close()
			if lost != nil || err != nil && s.Context().Err() == nil {
				err = fmt.Errorf("%w; the cells stored before that are safe, and a rerun continues from them",
					cmp.Or(lost, errors.New("a write failed")))
			}
		}()
		keep = writer.Add
	}
	bar := work.Start(s.Context(), fmt.Sprintf("sweep of %d cells", len(s.cells)), len(jobs))
	reports := 0
	defer bar.End()
	var mu sync.Mutex
	s.ReleaseLock()
	return par.Try(starting, len(jobs), func(j int) error {
		cells, failure := s.call(jobs[j])
		if failure != nil && s.Context().Err() != nil {
			return s.Context().Err()
		}
		mu.Lock()
		defer mu.Unlock()
		for k, r := range cells {
			s.records[jobs[j][k]] = r
			keep(r)
		}
		const mostReports = 3
		if failure != nil {
			reports++
			if reports <= mostReports {
				s.Session().Note("the cell %s failed:\n%s", cells[0].Cell, *failure)
			}
		}
		bar.Add(1)
		return nil
	})
}

// call runs fn for the cells of one job. It returns their records, and the explanation of a failure.
func (s *sweepRun) call(job []int) (cells []*sweep.Record, failure *string) {
	for _, i := range job {
		cells = append(cells, &sweep.Record{
			Header: records.Header{Format: sweep.Format}, Cell: s.cells[i], Seed: s.seed(i), Code: s.digest,
		})
	}
	trace := &celltrace.Trace{Inputs: map[string]string{}}
	if celltrace.Of(s.Call) != nil {
		trace = celltrace.Of(s.Call) // what an inner sweep reads, its outer cell has read
	}
	began := time.Now()
	err := s.invoke(s.Context(), job, trace, func(results []starlark.Value) {
		for k, result := range results {
			cells[k].Rows = resultRows(result, cells[k].Cell)
		}
	})
	if err != nil {
		s.Session().WithLock(func() { failure = new(s.Session().Explain(err)) })
	}
	for _, r := range cells {
		r.Origin = records.Took(time.Since(began) / time.Duration(len(job)))
		if s.store != nil {
			r.Inputs = trace.Inputs
			r.Simulators = trace.Witnesses
			r.Values = sweep.Digests(s.settings[job[0]/s.trials])
		}
		if err != nil {
			r.Rows = nil
			r.Failure = bind.Summary(*failure)
		}
	}
	return cells, failure
}

// invoke calls fn for the cells of one job, in a task of its own, and passes on a result for each.
func (s *sweepRun) invoke(ctx context.Context, job []int, trace *celltrace.Trace, use func([]starlark.Value)) error {
	var seeds, trials []int
	for _, i := range job {
		seeds = append(seeds, s.seed(i))
		trials = append(trials, s.cells[i].Trial)
	}
	stream := sample.Source(uint64(seeds[0]))
	extra := []table.Field{{Name: "seed", Cell: seeds[0]}, {Name: "trial", Cell: trials[0]}}
	if s.batch {
		stream = nil
		extra = []table.Field{{Name: "seeds", Cell: seeds}, {Name: "trials", Cell: trials}}
	}
	return s.Spawn(ctx, stream, func(thread *starlark.Thread) error {
		trace.Follow(thread)
		kwargs := slices.Clone(s.kwargs[job[0]/s.trials])
		declared := s.Session().Parameters(s.fn)
		own, isOwn := s.fn.(*starlark.Function)
		for k, f := range extra {
			if slices.Contains(declared, f.Name) || k == 0 && isOwn && own.HasKwargs() {
				kwargs = append(kwargs, starlark.Tuple{starlark.String(f.Name), bind.ToValue(f.Cell)})
			}
		}
		results := []starlark.Value{bind.Must(starlark.Call(thread, s.fn, nil, kwargs))}
		if s.batch {
			results = bind.ToList("the result of a batch", results[0])
		}
		if len(results) != len(job) {
			bind.Failf("the function returned %d results for %d seeds", len(results), len(job))
		}
		use(results)
		return nil
	})
}

// resultRows converts what fn returned for a cell.
func resultRows(result starlark.Value, cell sweep.Cell) (rows []sweep.Row) {
	dicts := []starlark.Value{result}
	if list, ok := result.(*starlark.List); ok {
		dicts = bind.ToList("", list)
	}
	for _, dict := range dicts {
		names, values := bind.ToItems("the function's result", dict)
		var row sweep.Row
		for i, name := range names {
			value := tabular.ToCell(values[i])
			if x, ok := value.(float64); ok && math.IsNaN(x) {
				value = nil // as the store gives it back
			}
			switch k := slices.IndexFunc(cell.Settings, func(f table.Field) bool { return f.Name == name }); {
			case !isPlain(values[i]):
				bind.Failf("the result %q must be a number or a string, got %s; a list of dicts gives several rows",
					name, bind.Describe(values[i]))
			case k >= 0 && cell.Settings[k].Cell != value, name == "trial" && value != cell.Trial, name == "failure":
				bind.Failf("the result %q has the name of a column that the sweep itself provides", name)
			}
			row = append(row, table.Field{Name: name, Cell: value})
		}
		rows = append(rows, row)
	}
	return rows
}

// finish returns the table, and counts the cells that failed.
func (s *sweepRun) finish(err error) (any, error) {
	s.AcquireLock()
	if err != nil {
		return nil, err
	}
	failed := slices.DeleteFunc(slices.Clone(s.records), func(r *sweep.Record) bool { return r.Failure == "" })
	if len(failed) == len(s.records) {
		return nil, fmt.Errorf("every cell failed; the first with: %s", failed[0].Failure)
	}
	if len(failed) > 0 && stateOf(s.Session()).Shards == 0 {
		stateOf(s.Session()).failed += len(failed)
		s.Session().Note("%d of %d cells failed, among them %s: %s",
			len(failed), len(s.records), failed[0].Cell, failed[0].Failure)
	}
	return sweep.Table(s.records), nil
}
