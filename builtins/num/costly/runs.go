// Package costly has what the methods share that choose where to run a costly function: the record of its runs, and
// where those fail.
package costly

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
)

// MaxBudget is the most runs that a method may be allowed. The cost of choosing one grows with the cube of their
// number.
const MaxBudget = 5000

// Runs are the calls of a function so far. A run has failed if any of its values is NaN or infinite.
type Runs struct {
	F      model.Func
	Budget int // the most points at which F is called

	Points, Values [][]float64 // the earlier runs that were given, and then those that were made
	Calls          int         // how many were made
}

// Left returns how many more runs may be made.
func (r *Runs) Left() int { return r.Budget - r.Calls }

// Has reports whether there is a run at a point.
func (r *Runs) Has(point []float64) bool {
	return slices.ContainsFunc(r.Points, func(other []float64) bool { return slices.Equal(other, point) })
}

// Make calls the function once, at those rows of X that are new, as far as the budget goes. It returns their number.
func (r *Runs) Make(ctx context.Context, X *mat.Dense) (int, error) {
	var fresh [][]float64
	for i := 0; i < X.RawMatrix().Rows && len(fresh) < r.Left(); i++ {
		point := X.RawRowView(i)
		isSame := func(other []float64) bool { return slices.Equal(other, point) }
		if !r.Has(point) && !slices.ContainsFunc(fresh, isSame) {
			fresh = append(fresh, point)
		}
	}
	if err := ctx.Err(); err != nil || fresh == nil {
		return 0, err
	}
	points := Matrix(fresh)
	values, err := r.F.Eval(ctx, points)
	if err != nil {
		return 0, err
	}
	if err := r.Add(points, values); err != nil {
		return 0, err
	}
	r.Calls += len(fresh)
	return len(fresh), nil
}

// Add records runs that were made elsewhere. They cost nothing of the budget.
func (r *Runs) Add(X, Y *mat.Dense) error {
	rows, outputs := Y.Dims()
	if points := X.RawMatrix().Rows; rows != points {
		return fmt.Errorf("there are %d values for %d points", rows, points)
	}
	finished := slices.IndexFunc(r.Values, IsFinite)
	for i := range rows {
		values := slices.Clone(Y.RawRowView(i))
		if finished >= 0 && IsFinite(values) && outputs != len(r.Values[finished]) {
			return fmt.Errorf("one run has %d values and another %d", len(r.Values[finished]), outputs)
		}
		r.Points = append(r.Points, slices.Clone(X.RawRowView(i)))
		r.Values = append(r.Values, values)
	}
	return nil
}

// IsFinite reports whether the values are those of a run that has not failed.
func IsFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(y float64) bool { return math.IsNaN(y) || math.IsInf(y, 0) })
}

// Failed reports whether run i has failed.
func (r *Runs) Failed(i int) bool { return !IsFinite(r.Values[i]) }

// Good returns the numbers of the runs that have not failed.
func (r *Runs) Good() (rows []int) {
	for i := range r.Values {
		if !r.Failed(i) {
			rows = append(rows, i)
		}
	}
	return rows
}

// FailedPoints returns the points of the others.
func (r *Runs) FailedPoints() (points [][]float64) {
	for i, point := range r.Points {
		if r.Failed(i) {
			points = append(points, point)
		}
	}
	return points
}

// Samples returns the runs that have not failed, of which there must be one.
func (r *Runs) Samples() model.Samples {
	good := r.Good()
	return model.Samples{X: Matrix(model.Pick(r.Points, good)), Y: Matrix(model.Pick(r.Values, good))}
}

// Matrix returns a copy of some rows, of which there must be one.
func Matrix(rows [][]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}
