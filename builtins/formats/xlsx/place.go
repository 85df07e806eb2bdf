package xlsx

import (
	"fmt"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A place is where a cell is. Lines count from 1, and columns from 0.
type place struct{ line, column int }

func (p place) String() string {
	name, _ := excelize.CoordinatesToCellName(p.column+1, p.line) // places are checked as they are read
	return name
}

func (p place) isOnSheet() bool {
	return 1 <= p.line && p.line <= excelize.TotalRows && 0 <= p.column && p.column < excelize.MaxColumns
}

// parsePlace reads a reference such as C5. It is called for every cell, so it takes no memory.
func parsePlace(reference string) (place, error) {
	const letters = 26
	column, line, at := 0, 0, 0
	for ; at < len(reference) && reference[at]-'A' < letters && column <= excelize.MaxColumns; at++ {
		column = letters*column + int(reference[at]-'A') + 1
	}
	for ; at < len(reference) && reference[at]-'0' <= 9 && line <= excelize.TotalRows; at++ {
		line = 10*line + int(reference[at]-'0')
	}
	p := place{line, column - 1}
	if at < len(reference) || !p.isOnSheet() {
		return place{}, fmt.Errorf("%.20q is no cell from A1 to XFD1048576", strings.Clone(reference))
	}
	return p, nil
}

// An area is a rectangle of cells, with both its corners. The zero area is empty.
type area struct{ first, last place }

func (a area) String() string {
	if a.first == a.last {
		return a.first.String()
	}
	return a.first.String() + ":" + a.last.String()
}

func parseArea(reference string) (a area, err error) {
	for _, corner := range strings.SplitN(reference, ":", 2) {
		p, err := parsePlace(corner)
		if err != nil {
			return area{}, err
		}
		a = a.with(p)
	}
	return a, nil
}

// with returns the least area that also has a place.
func (a area) with(p place) area {
	if a == (area{}) {
		return area{p, p}
	}
	first := place{min(a.first.line, p.line), min(a.first.column, p.column)}
	last := place{max(a.last.line, p.line), max(a.last.column, p.column)}
	return area{first, last}
}
