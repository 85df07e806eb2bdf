package table

import (
	"context"
	"math"
	"slices"
	"strings"

	"ersatz/builtins/num/par"
)

// described are the statistics that Describe gives of a column of numbers.
var described = []string{"mean", "std", "min", "q25", "median", "q75", "max"}

// Describe returns a row for each column: how many cells are filled, missing and different, and statistics of its
// numbers or the commonest of its texts.
func (t *Table) Describe(ctx context.Context) (*Table, error) {
	rows := make([][]Field, len(t.Columns))
	hasText := slices.ContainsFunc(t.Columns, (*Column).IsText)
	err := par.Try(ctx, len(rows), func(j int) error {
		rows[j] = t.Columns[j].describe(hasText)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return FromRows(rows), nil
}

func (c *Column) describe(withCommonest bool) []Field {
	sorted := slices.DeleteFunc(slices.Clone(c.Numbers), math.IsNaN)
	slices.Sort(sorted)
	count, distinct, commonest := len(sorted), len(slices.Compact(slices.Clone(sorted))), ""
	if c.IsText() {
		count, distinct, commonest = tally(c.Texts)
	}
	row := []Field{{"column", c.Name}, {"count", count}, {"missing", c.Len() - count}, {"distinct", distinct}}
	for _, name := range described {
		value := math.NaN()
		if statistic, err := StatisticNamed(name); err == nil && len(sorted) > 0 {
			value = statistic(sorted)
		}
		row = append(row, Field{name, value})
	}
	if withCommonest {
		row = append(row, Field{"commonest", commonest})
	}
	return row
}

// tally counts the texts that are not blank and those that differ, and returns the first to be the most frequent.
func tally(texts []string) (count, distinct int, commonest string) {
	times := map[string]int{}
	for _, text := range texts {
		if strings.TrimSpace(text) == "" {
			continue
		}
		count++
		if times[text]++; times[text] > times[commonest] {
			commonest = text
		}
	}
	return count, len(times), commonest
}
