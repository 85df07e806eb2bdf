package uq

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
)

const (
	// few is the most outputs that are each sampled as if alone. More share a budget.
	few = 16
	// blockValues is the most values to ask of a function at once, and cacheValues how many stay in cache.
	blockValues, cacheValues = 1 << 21, 1 << 16
)

// blockRows returns how many points to evaluate at once, for a function with so many outputs.
func blockRows(outputs int) int { return max(1, blockValues/outputs) }

// inBlocks calls visit on consecutive blocks of at most so many rows of X.
func inBlocks(X *mat.Dense, rows int, visit func(block *mat.Dense) error) error {
	count := X.RawMatrix().Rows
	for first := 0; first < count; first += rows {
		if err := visit(model.Rows(X, first, min(first+rows, count))); err != nil {
			return err
		}
	}
	return nil
}

// measure finds the width of a function that does not state it, from a few of its values.
func (s *Study) measure(ctx context.Context) error {
	const points = 8
	if s.width > 0 {
		return nil
	}
	U, err := sample.Draw(ctx, sample.Latin(sample.Source(1)), points, s.proposal().source())
	if err != nil {
		return err
	}
	X, _ := s.proposal().place(U)
	Y, err := model.Finite(ctx, "the function", s.f, X)
	if err != nil {
		return err
	}
	s.width = Y.RawMatrix().Cols
	return nil
}

// outputs returns the number of outputs.
func (s *Study) outputs() int {
	if s.reduction != nil {
		return len(s.reduction.centre)
	}
	return s.width
}

// many reports whether the outputs are sampled as a field, and not each for itself.
func (s *Study) many() bool { return s.reduction != nil || s.width > few }

// matter returns whether each output, of which these are the standard deviations, has a say in when sampling stops.
// The nearly constant ones of a field have none.
func (s *Study) matter(deviations []float64) func(output int) bool {
	const nearlyConstant = 1e-3 // of the largest deviation
	least := 0.0
	if s.many() {
		least = nearlyConstant * slices.Max(deviations)
	}
	return func(k int) bool { return deviations[k] >= least }
}

// evaluate returns the values of f at a block of points. They must not be changed, since a script may have kept them.
func (s *Study) evaluate(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	Y, err := model.Finite(ctx, "the function", s.f, X)
	if err != nil {
		return nil, err
	}
	if width := Y.RawMatrix().Cols; width != s.width {
		return nil, fmt.Errorf("the function has %d outputs at some points and %d at others", s.width, width)
	}
	return Y, nil
}

// appendValues appends those of f at any number of points, a row after another.
func (s *Study) appendValues(ctx context.Context, values []float64, X *mat.Dense) ([]float64, error) {
	err := inBlocks(X, blockRows(s.width), func(block *mat.Dense) error {
		Y, err := s.evaluate(ctx, block)
		if err == nil {
			values = append(values, Y.RawMatrix().Data...)
		}
		return err
	})
	return values, err
}

// valuesAt returns those of f at any number of points.
func (s *Study) valuesAt(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	points := X.RawMatrix().Rows
	if err := s.checkValues(points); err != nil {
		return nil, err
	}
	values, err := s.appendValues(ctx, make([]float64, 0, points*s.width), X)
	if err != nil {
		return nil, err
	}
	return mat.NewDense(points, s.width, values), nil
}

// checkValues returns an error unless the values of f at so many points fit in memory.
func (s *Study) checkValues(points int) error {
	return limit.Check(8*float64(points)*float64(s.width), "sampling %d outputs at %d points", s.width, points)
}

// eachColumn calls visit, in parallel, with a copy of each column of Y, or of Y times the basis unless that is nil.
func eachColumn(ctx context.Context, Y, basis *mat.Dense, visit func(k int, y []float64)) error {
	const leastColumns = 16 // for a product of matrices to pay
	rows, columns := Y.Dims()
	size := max(1, cacheValues/rows)
	if basis != nil {
		columns = basis.RawMatrix().Cols
		size = max(size, leastColumns)
	}
	return par.Try(ctx, par.Count(columns, size), func(chunk int) error {
		first := chunk * size
		count := min(size, columns-first)
		space := linalg.Borrow[float64](count * rows)
		defer space.Return()
		out := mat.NewDense(count, rows, space.Data[:count*rows])
		if basis == nil {
			linalg.ViewOf(Y).Slice(0, first, rows, count).T().CopyTo(linalg.Rows(out), 1)
		} else {
			out.Mul(basis.Slice(0, basis.RawMatrix().Rows, first, first+count).T(), Y.T())
		}
		for k := range count {
			visit(first+k, out.RawRowView(k))
		}
		return nil
	})
}

// eachOutput calls visit, in parallel, with each output's values where f has the values Y. It may change them.
func (s *Study) eachOutput(ctx context.Context, Y *mat.Dense, visit func(k int, y []float64)) error {
	return eachColumn(ctx, Y, s.reduction.basisOrNil(), func(k int, y []float64) {
		centre := s.reduction.centreOf(k)
		for i := range y {
			y[i] += centre
		}
		visit(k, y)
	})
}
