package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// Printable replaces control characters, which a terminal would obey, by spaces.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// lines returns the header and the rows, with the cells escaped, aligned and joined.
func (t *Table) lines(escape func(string) string, separator string) []string {
	rows := make([][]string, t.Len()+1)
	for _, c := range t.Columns {
		cells := append([]string{c.Name}, c.rounded()...)
		width := 0
		for i := range cells {
			cells[i] = escape(Printable(cells[i]))
			width = max(width, runewidth.StringWidth(cells[i]))
		}
		fill := runewidth.FillLeft
		if c.IsText() {
			fill = runewidth.FillRight
		}
		for i, cell := range cells {
			rows[i] = append(rows[i], fill(cell, width))
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.Join(row, separator)
	}
	return lines
}

// A screen holds so much of a table.
const (
	screenRows    = 30
	endRows       = 10 // at each end of a longer one
	screenWidth   = 120
	fewestColumns = 10 // which are shown however wide they are
	widestCell    = 100
)

const ellipsis = "..."

// Text lays the whole table out in columns.
func (t *Table) Text() string { return strings.Join(t.plainLines(math.MaxInt), "\n") }

func (t *Table) plainLines(widest int) []string {
	lines := t.lines(func(s string) string { return runewidth.Truncate(s, widest, ellipsis) }, "  ")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}

// String is Text for a screen. A long or a wide table shows its ends, and then its size.
func (t *Table) String() string {
	n, shown := t.Len(), t
	if n > screenRows {
		shown = t.Take(slices.Concat(positions(endRows), positions(n)[n-endRows:]))
	}
	narrow := shown.narrowed()
	lines := narrow.plainLines(widestCell)
	if n > screenRows {
		lines = slices.Insert(lines, 1+endRows, ellipsis)
	}
	if narrow != shown {
		lines = append(lines, fmt.Sprintf("(%d rows, %d columns)", n, len(t.Columns)))
	} else if n > screenRows || n == 0 {
		lines = append(lines, fmt.Sprintf("(%d rows)", n))
	}
	return strings.Join(lines, "\n")
}

// narrowed returns the table, or if that is too wide its columns from each end in turn, with a gap between them.
func (t *Table) narrowed() *Table {
	const gap = 2
	count, kept, width := len(t.Columns), 0, len(ellipsis)
	for ; kept < count; kept++ {
		j := kept / 2
		if kept%2 == 1 {
			j = count - 1 - j
		}
		widest := 0
		for _, cell := range append(t.Columns[j].rounded(), t.Columns[j].Name) {
			widest = max(widest, runewidth.StringWidth(cell))
		}
		if width += min(widest, widestCell) + gap; width > screenWidth && kept >= fewestColumns {
			break
		}
	}
	if kept >= count-1 {
		return t
	}
	dots := &Column{Name: ellipsis, Texts: slices.Repeat([]string{ellipsis}, t.Len())}
	return &Table{Columns: slices.Concat(t.Columns[:(kept+1)/2], []*Column{dots}, t.Columns[count-kept/2:])}
}

// alignments returns one of two marks for each column.
func (t *Table) alignments(text, number string) []string {
	var marks []string
	for _, c := range t.Columns {
		if c.IsText() {
			marks = append(marks, text)
		} else {
			marks = append(marks, number)
		}
	}
	return marks
}

// Markdown returns the table in GitHub's Markdown.
func (t *Table) Markdown() string {
	var pairs []string
	for _, special := range `\|*_[]<>&~$` + "`" {
		pairs = append(pairs, string(special), `\`+string(special))
	}
	lines := t.lines(strings.NewReplacer(pairs...).Replace, " | ")
	rule := strings.Join(t.alignments(":--", "--:"), " | ")
	lines = slices.Insert(lines, 1, rule)
	return "| " + strings.Join(lines, " |\n| ") + " |\n"
}

// LaTeX returns the table as a tabular that needs no package.
func (t *Table) LaTeX() string {
	escape := strings.NewReplacer(
		"&", `\&`, "%", `\%`, "$", `\$`, "#", `\#`, "_", `\_`, "{", `\{`, "}", `\}`,
		`\`, `\textbackslash{}`, "~", `\textasciitilde{}`, "^", `\textasciicircum{}`,
		"<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
		"[", "{[}", "*", "{*}", // at the start of a row, these would be read as part of the \\ before it
	)
	var b strings.Builder
	fmt.Fprintf(&b, "\\begin{tabular}{%s}\n\\hline\n", strings.Join(t.alignments("l", "r"), ""))
	for i, line := range t.lines(escape.Replace, " & ") {
		b.WriteString(line + " \\\\\n")
		if i == 0 || i == t.Len() {
			b.WriteString("\\hline\n")
		}
	}
	return b.String() + "\\end{tabular}\n"
}
