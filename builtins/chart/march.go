package chart

import (
	"context"
	"math"

	"gonum.org/v1/plot/vg"
)

// A terrain is heights on a grid, row by row from the bottom. A cell with NaN at a corner is a hole.
type terrain struct {
	x, y    []vg.Length
	heights []float64
}

// A station is where a contour may pass: 3k for the grid's point k, 3k + 1 for the edge from it to the right, and
// 3k + 2 for the edge from it upwards.
type station = int

// A link is a piece of a contour, with the higher ground on its left.
type link struct{ from, to station }

func (t *terrain) isWhole(row, column int) bool {
	n := len(t.x)
	if row < 0 || column < 0 || row >= len(t.y)-1 || column >= n-1 {
		return false
	}
	k := row*n + column
	return !math.IsNaN(t.heights[k] + t.heights[k+1] + t.heights[k+n] + t.heights[k+n+1])
}

// trace returns the contours at a level, by marching squares. If closed, they go on along the rim of the grid and of
// its holes, and so enclose the ground that is at least that high.
func (t *terrain) trace(ctx context.Context, level float64, closed bool) [][]vg.Point {
	var links []link
	n := len(t.x)
	for row := 0; row < len(t.y)-1 && ctx.Err() == nil; row++ {
		for column := range n - 1 {
			k := row*n + column
			// The corners go anticlockwise from the bottom left, and edge i leads from corner i to the next.
			corners := [4]int{k, k + 1, k + n + 1, k + n}
			var high [4]bool
			for i, corner := range corners {
				high[i] = t.heights[corner] >= level
			}
			if high == [4]bool{} || !closed && high == [4]bool{true, true, true, true} || !t.isWhole(row, column) {
				continue
			}
			edges := [4]station{3*k + 1, 3*(k+1) + 2, 3*(k+n) + 1, 3*k + 2}
			links = t.appendCrossings(links, level, corners, edges, high)
			for i, step := range [4][2]int{{-1, 0}, {0, 1}, {1, 0}, {0, -1}} {
				next := (i + 1) % 4
				if !closed || !high[i] && !high[next] || t.isWhole(row+step[0], column+step[1]) {
					continue
				}
				rim := link{edges[i], edges[i]}
				if high[i] {
					rim.from = 3 * corners[i]
				}
				if high[next] {
					rim.to = 3 * corners[next]
				}
				links = append(links, rim)
			}
		}
	}
	return t.join(ctx, links, level)
}

// appendCrossings appends the links within a cell. Where opposite corners are high, they are joined if the saddle point
// of the bilinear interpolant is high too (Nielson and Hamann's asymptotic decider).
func (t *terrain) appendCrossings(links []link, level float64, corners [4]int, edges [4]station, high [4]bool) []link {
	turn := 1
	if high[0] == high[2] && high[1] == high[3] && high[0] != high[1] {
		above := func(i int) float64 { return math.Abs(t.heights[corners[i%4]] - level) }
		first := 0
		if !high[0] {
			first = 1
		}
		if above(first)/above(first+1) < above(first+3)/above(first+2) {
			turn = 3
		}
	}
	for i := range 4 {
		if !high[i] || high[(i+1)%4] {
			continue
		}
		j := (i + turn) % 4
		for high[j] || !high[(j+1)%4] {
			j = (j + turn) % 4
		}
		links = append(links, link{edges[i], edges[j]})
	}
	return links
}

func (t *terrain) place(s station, level float64) vg.Point {
	n := len(t.x)
	at := func(k int) vg.Point { return vg.Point{X: t.x[k%n], Y: t.y[k/n]} }
	k := s / 3
	if s%3 == 0 {
		return at(k)
	}
	other := k + 1
	if s%3 == 2 {
		other = k + n
	}
	share := (level - t.heights[k]) / (t.heights[other] - t.heights[k])
	return at(k).Add(at(other).Sub(at(k)).Scale(vg.Length(share)))
}

// join strings links into lines: first those that have a loose end, and then the loops.
func (t *terrain) join(ctx context.Context, links []link, level float64) (lines [][]vg.Point) {
	leaving := make(map[station]int, len(links)) // 1 + the index of an unused link
	another := make([]int, len(links))           // the same, for the next from its station: two holes may touch there
	reached := make(map[station]bool, len(links))
	for i, l := range links {
		another[i] = leaving[l.from]
		leaving[l.from] = i + 1
		reached[l.to] = true
	}
	for _, loops := range []bool{false, true} {
		for _, l := range links {
			if leaving[l.from] == 0 || reached[l.from] != loops || ctx.Err() != nil {
				continue
			}
			line := []vg.Point{t.place(l.from, level)}
			for at := l.from; leaving[at] != 0; {
				i := leaving[at] - 1
				leaving[at] = another[i]
				at = links[i].to
				line = append(line, t.place(at, level))
			}
			lines = append(lines, line)
		}
	}
	return lines
}
