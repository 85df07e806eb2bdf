package fitting

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/table"
)

// The attributes of a surrogate of many outputs.

func (s surrogate) rank() any {
	if s.Reduced == nil {
		return nil
	}
	return len(s.Reports)
}

// heldOutOfMany returns the table of the held-out rows, output by output.
func (s surrogate) heldOutOfMany() any {
	held := s.Reduced.Held
	if held == nil {
		return nil
	}
	var names []string
	var rows, actual, predicted []float64
	for k := range held.Actual.RawMatrix().Cols {
		names = append(names, slices.Repeat([]string{s.OutputName(k)}, len(held.Rows))...)
		for at, i := range held.Rows {
			rows = append(rows, float64(i))
			actual = append(actual, held.Actual.At(at, k))
			predicted = append(predicted, held.Predicted.At(at, k))
		}
	}
	return tableOf("output", names, []string{"row", "actual", "predicted"}, rows, actual, predicted)
}

func (s surrogate) heldOutCurves() any {
	const deviations = 1.96
	if s.Reduced == nil || s.Reduced.Held == nil {
		return nil
	}
	held := s.Reduced.Held
	count, outputs := held.Actual.Dims()
	var residuals mat.Dense
	residuals.Sub(held.Actual, held.Predicted)
	order, sizes := make([]int, count), make([]float64, count)
	for at := range order {
		order[at], sizes[at] = at, linalg.Norm(residuals.RawRowView(at))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[a], sizes[b]) })
	halfWidths, positions := make([]float64, outputs), make([]float64, outputs)
	for k := range outputs {
		halfWidths[k] = deviations * linalg.Norm(mat.Col(nil, k, &residuals)) / math.Sqrt(float64(count))
		positions[k] = float64(k)
	}

	var runs []string
	var rows, actual, predicted []float64
	for i, run := range []string{"best", "median", "worst"} {
		at := order[i*(count-1)/2]
		runs = append(runs, slices.Repeat([]string{run}, outputs)...)
		rows = append(rows, slices.Repeat([]float64{float64(held.Rows[at])}, outputs)...)
		actual = append(actual, held.Actual.RawRowView(at)...)
		predicted = append(predicted, held.Predicted.RawRowView(at)...)
	}
	low, high := slices.Clone(predicted), slices.Clone(predicted)
	floats.Sub(low, slices.Repeat(halfWidths, 3))
	floats.Add(high, slices.Repeat(halfWidths, 3))
	names := []string{"row", "output", "actual", "predicted", "low", "high"}
	return tableOf("run", runs, names, rows, slices.Repeat(positions, 3), actual, predicted, low, high)
}

// tableOf returns a table of a column of text, and then columns of numbers. Those of rows and outputs are whole.
func tableOf(label string, texts []string, names []string, numbers ...[]float64) *table.Table {
	columns := []*table.Column{{Name: label, Texts: texts}}
	for j, name := range names {
		column := &table.Column{Name: name, DType: array.Double, Numbers: numbers[j]}
		if name == "row" || name == "output" {
			column.DType = array.Int
		}
		columns = append(columns, column)
	}
	return bind.Must(table.New(columns...))
}
