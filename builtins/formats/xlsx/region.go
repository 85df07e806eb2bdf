package xlsx

import (
	"slices"

	"ersatz/builtins/formats/csv"
)

// A region is the columns of a sheet that make up its table. The others are empty, or have notes.
type region struct {
	positions []int32 // of each column in the table, or -1
	width     int
}

func (r region) has(column int) bool { return column < len(r.positions) && r.positions[column] >= 0 }

// findRegion starts from the columns that are both tall and named, whatever gaps they have between them. It adds
// neighbours that are either: the rows' labels, and outputs that most runs still lack.
func findRegion(rows []csv.Row) region {
	tall := tallColumns(rows)
	named := namedColumns(rows, tall)
	inside := make([]bool, len(tall))
	for j := range inside {
		inside[j] = tall[j] && named[j]
	}
	for j := 1; j < len(inside); j++ {
		inside[j] = inside[j] || inside[j-1] && (tall[j] || named[j])
	}
	for j := len(inside) - 2; j >= 0; j-- {
		inside[j] = inside[j] || inside[j+1] && (tall[j] || named[j])
	}
	r := region{positions: make([]int32, len(inside))}
	for j := range inside {
		r.positions[j] = -1
		if inside[j] {
			r.positions[j] = int32(r.width)
			r.width++
		}
	}
	return r
}

// tallColumns marks the columns that have at least half as many cells as any.
func tallColumns(rows []csv.Row) []bool {
	width := 0
	for _, row := range rows {
		width = max(width, int(row.Cells[len(row.Cells)-1].Column)+1)
	}
	counts := make([]int, width)
	most := 0
	for _, row := range rows {
		for _, cell := range row.Cells {
			counts[cell.Column]++
			most = max(most, counts[cell.Column])
		}
	}
	tall := make([]bool, width)
	for j, count := range counts {
		tall[j] = 2*count >= most
	}
	return tall
}

// namedColumns marks the columns that have a cell where the header should be. Among the rows that fill most of the
// tall columns, that is in those of text right above the first numbers, or else in the first.
func namedColumns(rows []csv.Row, tall []bool) []bool {
	const headerRows = 3 // groups, names and units
	tallCount := 0
	for _, isTall := range tall {
		if isTall {
			tallCount++
		}
	}
	var full, header []csv.Row
	for _, row := range rows[:min(len(rows), sampleRows)] {
		inTall := slices.DeleteFunc(slices.Clone(row.Cells), func(c csv.Cell) bool { return !tall[c.Column] })
		if 2*len(inTall) <= tallCount {
			continue
		}
		full = append(full, row)
		if !hasNumber(csv.Row{Cells: inTall}) {
			header = append(header, row)
		} else if len(header) > 0 {
			return columnsOf(header[max(0, len(header)-headerRows):], len(tall))
		}
	}
	if len(full) == 0 {
		return tall
	}
	return columnsOf(full[:1], len(tall))
}

// columnsOf marks the columns in which some rows have cells.
func columnsOf(rows []csv.Row, width int) []bool {
	marked := make([]bool, width)
	for _, row := range rows {
		for _, cell := range row.Cells {
			marked[cell.Column] = true
		}
	}
	return marked
}

// crop changes rows to their cells in the region, with its columns. It also returns where the other cells were.
func (r region) crop(rows []csv.Row) (cropped []csv.Row, aside area) {
	cropped = rows[:0]
	for _, row := range rows {
		cells := row.Cells[:0]
		for _, cell := range row.Cells {
			if !r.has(int(cell.Column)) {
				aside = aside.with(place{row.Line, int(cell.Column)})
				continue
			}
			cell.Column = r.positions[cell.Column]
			cells = append(cells, cell)
		}
		if len(cells) > 0 {
			row.Cells = cells
			cropped = append(cropped, row)
		}
	}
	return cropped, aside
}
