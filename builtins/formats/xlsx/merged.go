package xlsx

import (
	"cmp"
	"fmt"
	"slices"

	"ersatz/builtins/formats/csv"
)

func byColumn(a, b csv.Cell) int { return cmp.Compare(a.Column, b.Column) }

func hasNumber(row csv.Row) bool {
	return slices.ContainsFunc(row.Cells, func(c csv.Cell) bool { return c.Kind != csv.Text })
}

// rowFrom returns the position of the first row on or below a line.
func (s *sheet) rowFrom(line int) int {
	i, _ := slices.BinarySearchFunc(s.rows, line, func(row csv.Row, line int) int { return row.Line - line })
	return i
}

// fillMerged copies each merged cell to the rows that it covers, if they have other cells. A name over several
// columns is also copied to those, unless it is alone in its row, as a title is.
func (s *sheet) fillMerged() error {
	const mostCopies = 1 << 24 // many columns of a whole sheet; only areas that overlap or are absurd make more
	added := map[int][]csv.Cell{}
	copies := 0
	for _, merged := range s.merged {
		top := s.rowFrom(merged.first.line)
		if top == len(s.rows) || s.rows[top].Line != merged.first.line {
			continue
		}
		row := s.rows[top]
		k, found := slices.BinarySearchFunc(row.Cells, csv.Cell{Column: int32(merged.first.column)}, byColumn)
		if !found {
			continue
		}
		width := 1
		if len(row.Cells) > 1 && !hasNumber(row) {
			width = merged.last.column - merged.first.column + 1
		}
		end := s.rowFrom(merged.last.line + 1)
		copies += (end-top)*width + len(row.Cells)
		if copies > mostCopies {
			return fmt.Errorf("it has more than %d merged cells", mostCopies)
		}
		if width > 1 && end < min(len(s.rows), sampleRows) && namesMembers(s.rows[end], merged) {
			s.rows[end].HasNames = true
		}
		for i := top; i < end; i++ {
			for j := range int32(width) {
				cell := row.Cells[k]
				cell.Column += j
				added[i] = append(added[i], cell)
			}
		}
	}
	for i, cells := range added {
		s.rows[i].Cells = overlaid(cells, s.rows[i].Cells)
	}
	for i, row := range s.rows[:min(len(s.rows), sampleRows)] {
		if row.HasNames { // a column outside the groups may have its name beside theirs
			s.rows[i].Cells = overlaid(row.Cells, s.rows[i-1].Cells)
		}
	}
	return nil
}

// overlaid returns some cells in order, with others where they have gaps.
func overlaid(cells, others []csv.Cell) []csv.Cell {
	all := slices.Concat(cells, others)
	slices.SortStableFunc(all, byColumn)
	return slices.CompactFunc(all, func(a, b csv.Cell) bool { return a.Column == b.Column })
}

// namesMembers reports whether a row of text, right beneath a group, has another name for each of its columns.
func namesMembers(row csv.Row, group area) bool {
	if row.Line != group.last.line+1 || hasNumber(row) {
		return false
	}
	names := map[string]bool{}
	for _, cell := range row.Cells {
		if group.first.column <= int(cell.Column) && int(cell.Column) <= group.last.column {
			names[cell.Text] = true
		}
	}
	return len(names) == group.last.column-group.first.column+1
}
