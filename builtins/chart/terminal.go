package chart

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"math"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A character cell is this many points in size, and holds 2 x 4 Braille dots.
const (
	cellWidth  = 6
	cellHeight = 12
	dotSize    = 3
)

// Text returns the chart as lines of at most the given number of characters, with or without colour codes.
func (c *Chart) Text(ctx context.Context, columns int, colour bool) (string, error) {
	if _, err := c.Check(); err != nil {
		return "", err
	}
	narrow := *c
	// The sizes of a panel and of the whole, in characters.
	const narrowestPanel, widestPanel, panelHeight, narrowestScreen = 55, 100, 20, 30
	rows, across := c.grid()
	narrow.Columns = min(across, max(1, columns/narrowestPanel))
	if narrow.Columns < across {
		narrow.sharingColumns = across
		rows, _ = narrow.grid()
	}
	if narrow.Legend != NoLegend { // text cannot lie over the data
		narrow.Legend = ""
	}
	s := &screen{
		ctx:     ctx,
		columns: max(narrowestScreen, min(columns, widestPanel*narrow.Columns)),
		rows:    panelHeight * rows,
		colour:  colour,
	}
	s.cells = make([]cell, s.columns*s.rows)
	size := vg.Point{X: vg.Length(s.columns * cellWidth), Y: vg.Length(s.rows * cellHeight)}
	narrow.draw(ctx, medium{lettering: s, canvas: s, em: 10, coarse: true}, size)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return s.String(), nil
}

// A screen is a canvas of characters.
type screen struct {
	brush
	ctx           context.Context
	columns, rows int
	cells         []cell
	colour        bool
}

type cell struct {
	symbol rune // hides the dots
	dots   rune
	ink    color.Color
}

// lastDot returns the top right dot of the cell under a point. Axes that meet there leave whole cells to the data.
func lastDot(p vg.Point) vg.Point {
	last := func(x, side vg.Length) vg.Length { return vg.Length(math.Floor(float64(x/side))+1)*side - dotSize/2.0 }
	return vg.Point{X: last(p.X, cellWidth), Y: last(p.Y, cellHeight)}
}

func (*screen) Fill(vg.Path) {}

// at returns the cell under a point, or one that is never shown.
func (s *screen) at(p vg.Point) *cell {
	if !(p.X >= 0 && p.Y >= 0 && int(p.X/cellWidth) < s.columns && int(p.Y/cellHeight) < s.rows) {
		return &cell{}
	}
	return &s.cells[(s.rows-1-int(p.Y/cellHeight))*s.columns+int(p.X/cellWidth)]
}

func (s *screen) Stroke(path vg.Path) {
	braille := [2][4]rune{{0x40, 0x04, 0x02, 0x01}, {0x80, 0x20, 0x10, 0x08}} // by column, from the bottom
	for i, part := range path {
		if part.Type != vg.LineComp || i == 0 || s.ctx.Err() != nil {
			continue
		}
		from := path[i-1].Pos
		along := part.Pos.Sub(path[i-1].Pos)
		steps := math.Ceil(math.Hypot(float64(along.X), float64(along.Y)))
		for k := 0.0; k <= steps && steps < 1e5; k++ {
			p := from.Add(along.Scale(vg.Length(k / max(steps, 1))))
			c := s.at(p)
			c.dots |= braille[int(p.X/dotSize)&1][int(p.Y/dotSize)&3]
			if c.symbol == 0 {
				c.ink = s.ink
			}
		}
	}
}

func (s *screen) DrawImage(area vg.Rectangle, img image.Image) {
	size := area.Size()
	pixels := img.Bounds().Size()
	for y := vg.Length(cellHeight / 2); y < size.Y; y += cellHeight {
		for x := vg.Length(cellWidth / 2); x < size.X; x += cellWidth {
			ink := img.At(int(x/size.X*vg.Length(pixels.X)), int((1-y/size.Y)*vg.Length(pixels.Y)))
			symbol := '█'
			if grey := color.GrayModel.Convert(ink).(color.Gray).Y; grey == 255 {
				symbol = ' '
			} else if !s.colour {
				symbol = []rune("..:-=+*#%@@")[int(grey)/24]
			}
			*s.at(area.Min.Add(vg.Point{X: x, Y: y})) = cell{symbol: symbol, ink: ink}
		}
	}
}

// escape returns the code for the nearest colour of the 256 that nearly all terminals have. Black stands
// for the terminal's own text colour.
func escape(ink color.Color) string {
	if ink == nil {
		return "\x1b[39m"
	}
	r, g, b, _ := ink.RGBA()
	if r+g+b == 0 {
		return "\x1b[39m"
	}
	level := func(v uint32) int { return max(0, (int(v>>8)-35)/40) }
	return fmt.Sprintf("\x1b[38;5;%dm", 16+36*level(r)+6*level(g)+level(b))
}

func (s *screen) String() string {
	var lines []string
	for row := range s.rows {
		var line strings.Builder
		current := escape(nil)
		for _, c := range s.cells[row*s.columns:][:s.columns] {
			if c.symbol == 0 && c.dots == 0 {
				line.WriteByte(' ')
				continue
			}
			if code := escape(c.ink); s.colour && code != current {
				line.WriteString(code)
				current = code
			}
			if c.symbol == 0 {
				c.symbol = 0x2800 + c.dots
			}
			line.WriteRune(c.symbol)
		}
		text := strings.TrimRight(line.String(), " ")
		if current != escape(nil) {
			text += escape(nil)
		}
		lines = append(lines, text)
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// stamp draws a character for each point. Small points, as in a dense scatter, become dots.
func (s *screen) stamp(style draw.GlyphStyle, points []vg.Point) {
	s.SetColor(style.Color)
	for _, p := range points {
		if style.Radius < 2 && s.colour {
			s.Stroke(appendLine(nil, p, p))
		} else {
			*s.at(p) = cell{symbol: style.Shape.(marker).symbol, ink: s.ink}
		}
	}
}

func (*screen) measure(label string, _ vg.Length) vg.Point {
	return vg.Point{X: vg.Length(len([]rune(plain(label))) * cellWidth), Y: cellHeight}
}

// write writes a caption across, or downwards if it is turned.
func (s *screen) write(c caption) {
	letters := []rune(printable(plain(c.label)))
	n := vg.Length(len(letters))
	step := vg.Point{X: cellWidth}
	at := c.at.Add(vg.Point{X: (0.5 - c.align.X*n) * cellWidth, Y: (0.5 - c.align.Y) * cellHeight})
	if c.angle != 0 {
		at = c.at.Add(vg.Point{X: (c.align.Y - 0.5) * cellHeight, Y: (n - 1) * cellHeight / 2})
		step = vg.Point{Y: -cellHeight}
	}
	for _, letter := range letters {
		*s.at(at) = cell{symbol: letter}
		at = at.Add(step)
	}
}
