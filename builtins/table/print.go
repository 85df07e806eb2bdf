package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"ersatz/builtins/num/array"
)

// rounded returns a column's cells for reading: numbers to four digits, all in one notation. Those that
// their file has as digits alone may be ids, and are shown so.
func (c *Column) rounded() []string {
	format := "%.4g"
	if slices.ContainsFunc(c.Numbers, needsExponent) {
		format = "%.2e"
	}
	cells := make([]string, c.Len())
	for i := range cells {
		own := ""
		if c.Own != nil && !c.IsText() {
			own = string(c.AppendOwn(nil, i))
		}
		switch {
		case own != "" && strings.Trim(own, "0123456789") == "":
			cells[i] = own
		case c.IsText() || c.DType != array.Double:
			cells[i] = Text(c.Cell(i))
		case math.IsNaN(c.Numbers[i]):
		case format == "%.4g" && math.Abs(c.Numbers[i]) >= 1e4:
			cells[i] = fmt.Sprintf("%.0f", c.Numbers[i])
		default:
			cells[i] = fmt.Sprintf(format, c.Numbers[i])
		}
	}
	return cells
}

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

// String lays the table out for a terminal. A long one shows its ends.
func (t *Table) String() string {
	const longest, end = 200, 10
	n := t.Len()
	shown := t
	if n > longest {
		shown = t.Where(func(i int) bool { return i < end || i >= n-end })
	}
	lines := shown.lines(func(s string) string { return s }, "  ")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	if n > longest {
		lines = slices.Insert(lines, 1+end, "...")
	}
	if n > longest || n == 0 {
		lines = append(lines, fmt.Sprintf("(%d rows)", n))
	}
	return strings.Join(lines, "\n")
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

// needsExponent reports whether a number is too small or too large to read at a glance without one.
func needsExponent(x float64) bool { return x != 0 && (math.Abs(x) < 1e-3 || math.Abs(x) >= 1e6) }
