package failure

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
)

// A Criterion says which values are a failure: those of any output that lie above one limit or below another.
type Criterion struct {
	Outputs      []int     // those that count; nil for all
	Above, Below []float64 // nil for no limit; else one for all those outputs, or one for each
}

// margins returns a column for each limit of each output, which is negative past the limit. The lower limits judge the
// first values, and the upper limits the second.
func (c Criterion) margins(forBelow, forAbove *mat.Dense) (*mat.Dense, error) {
	rows, width := forBelow.Dims()
	outputs := c.Outputs
	for k := 0; c.Outputs == nil && k < width; k++ {
		outputs = append(outputs, k)
	}
	if last := slices.Max(outputs); last >= width {
		return nil, fmt.Errorf("g has no output %d: it has %d, counted from 0", last, width)
	}
	var columns []float64
	for _, side := range []struct {
		limits []float64
		values *mat.Dense
		sign   float64
	}{{c.Below, forBelow, 1}, {c.Above, forAbove, -1}} {
		if len(side.limits) > 1 && len(side.limits) != len(outputs) {
			return nil, fmt.Errorf("there are %d limits for %d outputs", len(side.limits), len(outputs))
		}
		for k := 0; side.limits != nil && k < len(outputs); k++ {
			limit := side.limits[k%len(side.limits)]
			for i := range rows {
				columns = append(columns, side.sign*(side.values.At(i, outputs[k])-limit))
			}
		}
	}
	return mat.DenseCopyOf(mat.NewDense(len(columns)/rows, rows, columns).T()), nil
}

// A system joins the margins of a function in series.
type system struct {
	Problem
	// values returns what the lower limits judge, and what the upper limits do.
	values    func(ctx context.Context, X *mat.Dense) (forBelow, forAbove *mat.Dense, err error)
	undefined float64 // stands for a margin that is NaN

	units       []float64 // of each margin, so that none hides the others from a search
	calls, nans int
}

// systemOf returns that of the function itself, in which NaN is no failure.
func systemOf(p Problem) *system {
	values := func(ctx context.Context, X *mat.Dense) (*mat.Dense, *mat.Dense, error) {
		Y, err := p.G.Eval(ctx, X)
		return Y, Y, err
	}
	return &system{Problem: p, values: values, undefined: math.Inf(1)}
}

// margin is a limitState.
func (s *system) margin(ctx context.Context, Z *mat.Dense) ([]float64, error) {
	rows, d := Z.Dims()
	least := make([]float64, 0, rows)
	for lo := 0; lo < rows; lo += model.BlockRows(d) {
		M, err := s.marginsAt(ctx, model.Rows(Z, lo, min(rows, lo+model.BlockRows(d))))
		if err != nil {
			return nil, err
		}
		for i := range M.RawMatrix().Rows {
			least = append(least, s.least(M.RawRowView(i)))
		}
	}
	s.calls += rows
	return least, nil
}

func (s *system) marginsAt(ctx context.Context, Z *mat.Dense) (*mat.Dense, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	forBelow, forAbove, err := s.values(ctx, s.pointsAt(Z))
	if err != nil {
		return nil, err
	}
	M, err := s.margins(forBelow, forAbove)
	if err != nil {
		return nil, err
	}
	width := M.RawMatrix().Cols
	for k := len(s.units); k < width; k++ {
		s.units = append(s.units, typicalSize(mat.Col(nil, k, M)))
	}
	return M, nil
}

func (s *system) least(margins []float64) float64 {
	least := math.Inf(1)
	for k, margin := range margins {
		if math.IsNaN(margin) {
			margin = s.undefined
			s.nans++
		}
		least = min(least, margin/s.units[k])
	}
	return least
}

// typicalSize returns the median size of those values that are finite and not 0, or 1 if none is.
func typicalSize(values []float64) float64 {
	var sizes []float64
	for _, value := range values {
		if size := math.Abs(value); size > 0 && size < math.Inf(1) {
			sizes = append(sizes, size)
		}
	}
	if sizes == nil {
		return 1
	}
	slices.Sort(sizes)
	return sizes[len(sizes)/2]
}
