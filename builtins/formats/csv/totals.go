package csv

import (
	"math"
	"slices"
	"strings"

	"ersatz/builtins/table"
)

// These words label a row that sums up the others. A statistic may also be the name of a case.
var (
	totalWords = []string{
		"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "somme", "totale", "totaal", "suma",
	}
	statisticWords = []string{
		"mean", "average", "avg", "mittelwert", "moyenne", "median", "min", "max", "minimum", "maximum", "std", "stdev",
	}
)

func isAmong(cell string, words []string) bool {
	label := strings.TrimRight(cell, ":. ")
	for _, word := range words {
		if len(word) == len(label) && strings.EqualFold(word, label) {
			return true
		}
	}
	return false
}

// summaryLabel returns the position of a record's first cell if that is a word such as Total, and otherwise -1.
func summaryLabel(fields []string) int {
	j := slices.IndexFunc(fields, isFilled)
	if j >= 0 && (isAmong(fields[j], totalWords) || isAmong(fields[j], statisticWords)) {
		return j
	}
	return -1
}

// countSummaries returns how many of a table's last rows sum up the others. Those on the given lines are
// labelled so, which counts unless such labels are categories of the table.
func countSummaries(t *table.Table, labelled []int32) int {
	n := len(labelled)
	rest := t.Len() - len(labelled)
	if n > 0 && n <= rest && slices.Equal(t.Lines[rest:], labelled) && sumsUp(t, rest) {
		return n
	}
	if endsInSums(t) {
		return 1
	}
	return 0
}

// sumsUp reports whether a row is called a total, or else has only statistics of the rows above it.
func sumsUp(t *table.Table, row int) bool {
	const rounding = 0.01
	saysTotal := func(c *table.Column) bool { return c.IsText() && isAmong(c.Texts[row], totalWords) }
	if slices.ContainsFunc(t.Columns, saysTotal) {
		return true
	}
	for _, c := range t.Columns {
		if c.IsText() || math.IsNaN(c.Numbers[row]) {
			continue
		}
		matches := func(name string) bool {
			statistic, _ := table.StatisticNamed(name)
			x := statistic(c.Numbers[:row])
			return math.Abs(x-c.Numbers[row]) <= rounding*math.Abs(x)
		}
		if !slices.ContainsFunc([]string{"mean", "min", "max", "std", "median"}, matches) {
			return false
		}
	}
	return true
}

// endsInSums reports whether each number in a table's last row is the sum of those above. Chance is ruled out
// by two sums to nearly every digit, or by rounded sums in a row that starts with a gap, unlike the row above.
func endsInSums(t *table.Table) bool {
	const fewestRows, exactly, roughly = 3, 1e-9, 1e-3
	last := t.Len() - 1
	if last < fewestRows {
		return false
	}
	isGap := func(c *table.Column, i int) bool {
		return c.IsText() && c.Texts[i] == "" || !c.IsText() && math.IsNaN(c.Numbers[i])
	}
	exact := 0
	rough := 0
	gap := isGap(t.Columns[0], last) && !isGap(t.Columns[0], last-1)
	for _, c := range t.Columns {
		if c.IsText() || isGap(c, last) {
			continue
		}
		sum, terms := sumOf(c.Numbers[:last])
		miss := math.Abs(sum - c.Numbers[last])
		switch {
		case math.IsNaN(miss) || math.IsInf(miss, 0) || miss > roughly*math.Abs(sum)+exactly*math.Abs(c.Numbers[0]):
			return false
		case terms < 2 || c.Numbers[last] == 0:
		case miss <= exactly*math.Abs(sum):
			exact++
		default:
			rough++
		}
	}
	return exact >= 2 || gap && exact+rough >= 1
}

// sumOf returns the sum of the numbers that are not missing, and how many of them are not zero.
func sumOf(numbers []float64) (sum float64, terms int) {
	for _, x := range numbers {
		if x != 0 && !math.IsNaN(x) {
			sum += x
			terms++
		}
	}
	return sum, terms
}
