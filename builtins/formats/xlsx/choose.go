package xlsx

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ersatz/builtins/formats/csv"
)

// A content is what a sheet seems to hold. Without a choice, only the sheets of the highest content count.
type content int

const (
	nothing content = iota
	hiddenNotes
	notes
	hiddenData
	data
)

// sampleRows is how many rows of a sheet show whether it has data.
const sampleRows = 200

// choose returns the sheet to read, and a note if it passes over others that have anything on them.
func (b *book) choose(ctx context.Context, choice Choice) (sheetEntry, []string, error) {
	if choice != (Choice{}) {
		entry, err := b.find(choice)
		return entry, nil, err
	}
	if len(b.sheets) == 1 && b.sheets[0].part != nil {
		return b.sheets[0], nil, nil
	}
	contents := make([]content, len(b.sheets))
	highest := nothing
	for i, entry := range b.sheets {
		if entry.part == nil {
			continue
		}
		s, err := b.scan(ctx, entry, sampleRows)
		if err != nil {
			return sheetEntry{}, nil, err
		}
		contents[i] = contentOf(s.rows, entry.hidden)
		highest = max(highest, contents[i])
	}
	first := slices.Index(contents, highest)
	switch {
	case highest == nothing:
		return sheetEntry{}, nil, errors.New("it has no data")
	case slices.Contains(contents[first+1:], highest):
		return sheetEntry{}, nil, fmt.Errorf("several sheets have data: %s; choose one with sheet=",
			b.list(func(i int) bool { return contents[i] == highest }))
	}
	entry := b.sheets[first]
	others := b.list(func(i int) bool { return i != first && contents[i] != nothing })
	if others == "" {
		return entry, nil, nil
	}
	return entry, []string{fmt.Sprintf("the sheet %q is read, and not %s", entry.name, others)}, nil
}

// list names some of the sheets, with their positions.
func (b *book) list(wanted func(i int) bool) string {
	const longest = 30
	var names []string
	for i, entry := range b.sheets {
		if !wanted(i) {
			continue
		}
		if len(names) == longest {
			names = append(names, "...")
			break
		}
		state := ""
		if entry.hidden {
			state = ", hidden"
		}
		names = append(names, fmt.Sprintf("%q (%d%s)", entry.name, i+1, state))
	}
	return strings.Join(names, ", ")
}

// find returns a chosen sheet. Names differ by more than letter case. Digits that name no sheet are a position, as a
// command line cannot tell the two apart.
func (b *book) find(choice Choice) (sheetEntry, error) {
	i := choice.Position - 1
	wanted := strconv.Itoa(choice.Position)
	if choice.Name != "" {
		wanted = strconv.Quote(choice.Name)
		i = slices.IndexFunc(b.sheets, func(e sheetEntry) bool { return strings.EqualFold(e.name, choice.Name) })
	}
	if position, err := strconv.Atoi(choice.Name); err == nil && i < 0 {
		i = position - 1
	}
	if i < 0 || i >= len(b.sheets) {
		return sheetEntry{}, fmt.Errorf("it has no sheet %s; its sheets are %s",
			wanted, b.list(func(int) bool { return true }))
	}
	if b.sheets[i].part == nil {
		return sheetEntry{}, fmt.Errorf("the sheet %q has no cells; it may be a chart", b.sheets[i].name)
	}
	return b.sheets[i], nil
}

func contentOf(rows []csv.Row, hidden bool) content {
	switch isData := looksLikeData(rows); {
	case len(rows) == 0:
		return nothing
	case isData && hidden:
		return hiddenData
	case isData:
		return data
	case hidden:
		return hiddenNotes
	}
	return notes
}

// looksLikeData reports whether rows have numbers side by side, a column that is mostly numbers, or more than a cover
// sheet would hold.
func looksLikeData(rows []csv.Row) bool {
	const longestCover = 20 // in rows of several cells
	numbers, others := map[int32]int{}, map[int32]int{}
	wide := 0
	for _, row := range rows {
		inRow := 0
		for _, cell := range row.Cells {
			if cell.Kind == csv.Text {
				others[cell.Column]++
			} else {
				numbers[cell.Column]++
				inRow++
			}
		}
		if len(row.Cells) > 1 {
			wide++
		}
		if inRow > 1 || wide > longestCover {
			return true
		}
	}
	for column, count := range numbers {
		if count > max(1, others[column]) {
			return true
		}
	}
	return false
}
