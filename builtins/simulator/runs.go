package simulator

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"ersatz/builtins/table"
)

// OutputNames returns a name for each value, or nil if they have none or no run has shown them yet.
func (c *Command) OutputNames(ctx context.Context) []string {
	if names := c.declaredNames(); names != nil || c.Outputs == nil || c.open() != nil {
		return names
	}
	now := c.scan(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.history.newest; r != nil && len(c.changedFiles(r, now)) == 0 {
		return spanNames(r.Spans)
	}
	return nil
}

// Runs returns a row for each point that has been run with the files as they are now, in the order of their first runs.
func (c *Command) Runs(ctx context.Context) (*table.Table, error) {
	if err := c.open(); err != nil {
		return nil, err
	}
	outputs := c.OutputNames(ctx)
	now := c.scan(ctx)
	e := newEvaluation(c, nil, FailNaN)
	c.mu.Lock()
	defer c.mu.Unlock()
	var runs []*Run
	for _, point := range c.history.points {
		e.named[point] = c.pointFiles(ctx, point)
		candidates := slices.Clone(c.history.failed[point])
		slices.Reverse(candidates)
		candidates = slices.Concat(c.history.runs[point], candidates)
		if i := slices.IndexFunc(candidates, func(r *Run) bool { return len(e.changes(r, now)) == 0 }); i >= 0 {
			runs = append(runs, candidates[i])
		}
	}
	return c.tabulate(runs, outputs)
}

func (c *Command) tabulate(runs []*Run, outputs []string) (*table.Table, error) {
	inputs, values := len(c.Names), len(outputs)
	for _, r := range runs {
		inputs = max(inputs, len(c.coordinates(r.Point)))
		values = max(values, len(r.Values))
	}
	var columns []*table.Column
	add := func(name string, cell func(r *Run) any) {
		cells := make([]any, len(runs))
		for i, r := range runs {
			cells[i] = cell(r)
		}
		for slices.ContainsFunc(columns, func(other *table.Column) bool { return other.Name == name }) {
			name += "_"
		}
		columns = append(columns, table.NewColumn(name, cells))
	}
	for j := range inputs {
		add(nameOr(c.Names, "x", j), func(r *Run) any { return c.inputCell(r, j) })
	}
	for k := range values {
		add(nameOr(outputs, "y", k), func(r *Run) any {
			if k >= len(r.Values) {
				return math.NaN()
			}
			return r.Values[k]
		})
	}
	add("failure", func(r *Run) any { return r.Failure })
	add("seconds", func(r *Run) any { return r.Seconds })
	add("folder", func(r *Run) any { return c.folderOf(r) })
	return table.New(columns...)
}

func nameOr(names []string, letter string, j int) string {
	if j < len(names) {
		return names[j]
	}
	return fmt.Sprint(letter, j+1)
}

func (s Spec) inputCell(r *Run, j int) any {
	coordinates := s.coordinates(r.Point)
	if j >= len(coordinates) {
		return math.NaN()
	}
	x, _ := strconv.ParseFloat(coordinates[j], 64) // pointText wrote it, unless it is a name
	switch s.kind(j) {
	case Category:
		return coordinates[j]
	case Integer:
		return int(x)
	}
	return x
}
