// Package modeltest holds the checks that every model must pass.
package modeltest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/ops"
)

// Run checks a model of double precision at some points, where it must be smooth. The families must open it.
func Run(t *testing.T, m model.Model, families model.Families, X *mat.Dense) {
	t.Run("shapes", func(t *testing.T) { checkShapes(t, m, X) })
	t.Run("gradient", func(t *testing.T) { checkGradient(t, m, X) })
	t.Run("save and reopen", func(t *testing.T) { checkSaving(t, m, families, X) })
	t.Run("export", func(t *testing.T) {
		inputs, _ := m.Dims()
		exported := ops.Eval(m.Export(ops.Input(inputs)), X)
		numtest.Close(t, "values", exported.RawMatrix().Data, values(t, m, X), 1e-10)
	})
	t.Run("threads", func(t *testing.T) { checkThreads(t, m, X) })
}

func values(t *testing.T, m model.Model, X *mat.Dense) []float64 {
	return numtest.Must(m.Eval(t.Context(), X))(t).RawMatrix().Data
}

// everything returns a model's values, gradient and variance, if it has one, end to end.
func everything(ctx context.Context, m model.Model, X *mat.Dense) ([]float64, error) {
	Y, errValues := m.Eval(ctx, X)
	G, errGradient := m.Gradient(ctx, X)
	V, errVariance := model.Variance(ctx, m, X)
	if errors.Is(errVariance, model.ErrNoVariance) {
		V, errVariance = Y, nil
	}
	if err := errors.Join(errValues, errGradient, errVariance); err != nil {
		return nil, err
	}
	return slices.Concat(Y.RawMatrix().Data, G.RawMatrix().Data, V.RawMatrix().Data), nil
}

func checkShapes(t *testing.T, m model.Model, X *mat.Dense) {
	rows, before := X.RawMatrix().Rows, mat.DenseCopyOf(X)
	inputs, outputs := m.Dims()
	shaped := func(what string, a *mat.Dense, columns int) {
		if raw := a.RawMatrix(); raw.Rows != rows || raw.Cols != columns || len(raw.Data) != rows*columns {
			t.Errorf("%s is %d x %d in %d numbers, want %d x %d",
				what, raw.Rows, raw.Cols, len(raw.Data), rows, columns)
		}
	}
	shaped("the values", numtest.Must(m.Eval(t.Context(), X))(t), outputs)
	shaped("the gradient", numtest.Must(m.Gradient(t.Context(), X))(t), outputs*inputs)
	if V, err := model.Variance(t.Context(), m, X); !errors.Is(err, model.ErrNoVariance) {
		shaped("the variance", numtest.Must(V, err)(t), outputs)
		if !(mat.Min(V) >= 0) {
			t.Errorf("the least variance is %v", mat.Min(V))
		}
	}
	if !mat.Equal(X, before) {
		t.Error("the points were changed")
	}
	numtest.Close(t, "one point alone", values(t, m, model.Rows(X, 1, 2)), values(t, m, X)[outputs:2*outputs], 1e-10)

	wide := mat.NewDense(rows, inputs+1, nil)
	_, errValues := m.Eval(t.Context(), wide)
	_, errGradient := m.Gradient(t.Context(), wide)
	numtest.Refused(t, errValues, "columns")
	numtest.Refused(t, errGradient, "columns")
}

func checkGradient(t *testing.T, m model.Model, X *mat.Dense) {
	const step = 1e-5
	inputs, outputs := m.Dims()
	G := numtest.Must(m.Gradient(t.Context(), X))(t)
	for j := range inputs {
		moved := func(by float64) []float64 {
			Z := mat.DenseCopyOf(X)
			for i := range Z.RawMatrix().Rows {
				Z.RawRowView(i)[j] += by
			}
			return values(t, m, Z)
		}
		differences, below := moved(step), moved(-step)
		slopes := make([]float64, len(differences))
		for at := range differences {
			differences[at] = (differences[at] - below[at]) / (2 * step)
			slopes[at] = G.At(at/outputs, at%outputs*inputs+j)
		}
		numtest.Close(t, fmt.Sprint("the slope in input ", j), slopes, differences, 1e-4)
	}
}

func checkSaving(t *testing.T, m model.Model, families model.Families, X *mat.Dense) {
	record := numtest.Must(model.Save(m))(t)
	opened := numtest.Must(families.Open(record))(t)
	want := numtest.Must(everything(t.Context(), m, X))(t)
	if !slices.Equal(numtest.Must(everything(t.Context(), opened, X))(t), want) {
		t.Error("the reopened model gives other bits")
	}
	if again := numtest.Must(model.Save(opened))(t); string(again.Description) != string(record.Description) {
		t.Errorf("it was saved as\n%s\nand then as\n%s", record.Description, again.Description)
	}
	// Whatever array is lost, opening it says so or gives a model that works.
	for lost := range record.Names {
		damaged := *record
		damaged.Names = slices.Clone(record.Names)
		damaged.Names[lost] = "lost"
		if opened, err := families.Open(&damaged); err == nil {
			values(t, opened, X)
		}
	}
}

func checkThreads(t *testing.T, m model.Model, X *mat.Dense) {
	const points = 4500 // more than one block
	rows := make([]int, points)
	for i := range rows {
		rows[i] = i % X.RawMatrix().Rows
	}
	many := model.Take(X, rows)
	want := numtest.WithThreads(1, func() []float64 { return numtest.Must(everything(t.Context(), m, many))(t) })
	var got [2][]float64
	numtest.WithThreads(5, func() (none struct{}) {
		var callers sync.WaitGroup
		for k := range got {
			callers.Go(func() { got[k], _ = everything(t.Context(), m, many) })
		}
		callers.Wait()
		return none
	})
	if !slices.Equal(got[0], want) || !slices.Equal(got[1], want) {
		t.Error("two callers on 5 threads get other bits than one on 1")
	}
}
