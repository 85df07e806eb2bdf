package models

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/tabular"
	"ersatz/builtins/table"
)

// pointsValue returns the points that a call gives as X or by keywords, and whether those name one point alone.
// Keywords and a dict become a table, in which a single value stands for every row.
func pointsValue(c *bind.Call, inputs int, a About) (points starlark.Value, alone bool) {
	entries := slices.Clone(c.Others)
	_, isDict := c.Value("X").(*starlark.Dict)
	if entries == nil && c.Has("X") && !isDict {
		return c.Value("X"), false
	}
	names := a.InputNames
	for j := 0; a.InputNames == nil && j < inputs; j++ {
		names = append(names, fmt.Sprint("x", j+1))
	}
	switch {
	case entries == nil && isDict:
		entries = c.Entries("X")
	case entries == nil:
		bind.Failf("give the points, or a keyword for each input: %.200s", strings.Join(names, ", "))
	case c.Has("X") && slices.Contains(names, "X"):
		entries = append(entries, starlark.Tuple{starlark.String("X"), c.Value("X")})
	case c.Has("X"):
		bind.Failf("there is no parameter %s; give either the points or a keyword for each input", entries[0][0])
	}
	t, alone := tableOfEntries(entries)
	chosen := bind.Must(withNames(t, names, c.Others != nil))
	return c.Session().ToValue(chosen), alone
}

// withNames returns the columns of some inputs, under their own spelling. A strict table has no others.
func withNames(t *table.Table, names []string, strict bool) (*table.Table, error) {
	blank := make([]*table.Column, len(names))
	for j, name := range names {
		blank[j] = &table.Column{Name: name}
	}
	inputs, err := table.New(blank...)
	if err != nil {
		return nil, err
	}
	for _, given := range t.Names() {
		if _, err := inputs.Column(given); err != nil && strict {
			bind.Choose("each keyword", given, names...)
		}
	}
	for _, name := range names {
		if _, err := t.Column(name); err != nil {
			return nil, fmt.Errorf("the input %q has no value; the inputs are %.200s", name,
				strings.Join(names, ", "))
		}
	}
	return t.Select(names...)
}

// tableOfEntries returns the table of some names and values, and whether none of those is a sequence.
func tableOfEntries(entries []starlark.Tuple) (*table.Table, bool) {
	rows, alone := 1, true
	for _, entry := range entries {
		if values, isSequence := entry[1].(starlark.Sequence); isSequence {
			rows, alone = values.Len(), false
		}
	}
	var columns []*table.Column
	for _, entry := range entries {
		columns = append(columns, tabular.ToColumnOf(bind.ToString("an input's name", entry[0]), entry[1], rows))
	}
	return bind.Must(table.New(columns...)), alone
}
