package poly

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// MaxChristoffelDegree is the highest degree of one input for which Christoffel draws.
const MaxChristoffelDegree = 5000

// Christoffel returns m points at which weighted least squares is stable, and the weights of their squared residuals
// (Cohen and Migliorati, 2017). The basis must be orthonormal for its domain.
//
// Their density is the domain's times the mean of the squared terms. So each point belongs to one term, and its inputs
// are independent. The terms get equal shares of the points, and those of one term are a Latin hypercube.
func (b Basis) Christoffel(ctx context.Context, m int, rng *rand.Rand) (X *mat.Dense, weights []float64, err error) {
	if err := limit.Check(3*8*float64(m)*float64(b.Inputs), "%d points of %d inputs", m, b.Inputs); err != nil {
		return nil, nil, err
	}
	X = mat.NewDense(m, b.Inputs, nil)
	degrees := mat.NewDense(m, b.Inputs, nil)
	rows := rng.Perm(m) // so that any first few are a fair sample
	for k, term := range rng.Perm(b.Len())[:min(m, b.Len())] {
		count := (m - k + b.Len() - 1) / b.Len()
		U := mat.NewDense(count, b.Inputs, nil)
		if err := sample.Latin(rng)(ctx, U); err != nil {
			return nil, nil, err
		}
		for i, row := range rows[:count] {
			X.SetRow(row, U.RawRowView(i))
			for _, f := range b.Terms[term] {
				degrees.Set(row, int(f.Input), float64(f.Degree))
			}
		}
		rows = rows[count:]
	}
	task := work.Start(ctx, "Christoffel points", b.Inputs)
	defer task.End()
	for j := range b.Inputs {
		x := mat.Col(nil, j, X)
		if err := b.induce(ctx, j, x, mat.Col(nil, j, degrees)); err != nil {
			return nil, nil, err
		}
		X.SetCol(j, x)
		task.Add(1)
	}
	weights, err = b.christoffelWeights(ctx, X)
	return X, weights, err
}

// induce replaces each share by its quantile under input j's density times its polynomial of the given degree, squared.
func (b Basis) induce(ctx context.Context, j int, shares, degrees []float64) error {
	const tolerance = 0.01 // of the total, which would be 1 on a grid that was fine and wide enough
	in, highest := b.Domain[j], int(slices.Max(degrees))
	if highest > MaxChristoffelDegree {
		return fmt.Errorf("input %d has the degree %d, and the limit is %d", j, highest, MaxChristoffelDegree)
	}
	rowsOf := make([][]int, highest+1)
	for i, degree := range degrees {
		rowsOf[int(degree)] = append(rowsOf[int(degree)], i)
	}
	for _, i := range rowsOf[0] {
		shares[i] = in.Quantile(shares[i])
	}
	if highest == 0 {
		return nil
	}
	g, err := gridOf(in, highest)
	if err != nil {
		return err
	}
	// The polynomials are kept times the roots of the cells' masses, so that they cannot overflow.
	size := len(g.roots)
	before, psi := make([]float64, size), g.roots
	next, cumulative := make([]float64, size), make([]float64, size)
	for k := 1; k <= highest && ctx.Err() == nil; k++ {
		s := b.step(j, k-1)
		simd.Recur(next, g.t, psi, before, s.slope, s.carry)
		simd.Axpy(next, psi, s.shift)
		before, psi, next = psi, next, before
		if rowsOf[k] == nil {
			continue
		}
		simd.Mul(cumulative, psi, psi)
		total := floats.CumSum(cumulative, cumulative)[size-1]
		if !(math.Abs(total-1) < tolerance) {
			return fmt.Errorf("degree %d of input %d lies too far out in its tails to be sampled", k, j)
		}
		for _, i := range rowsOf[k] {
			shares[i] = g.invert(cumulative, shares[i]*total)
		}
	}
	return ctx.Err()
}

// A massGrid divides an input's distribution into cells.
type massGrid struct {
	t, roots []float64                            // each cell's standard coordinate, and the root of its mass
	at       func(cell int, part float64) float64 // the input, so far through a cell
}

// gridOf returns cells that resolve a polynomial of a degree: the values of a discrete input, or even steps in the
// normal score of another.
func gridOf(in dist.Marginal, degree int) (g massGrid, err error) {
	const fewestCells, perDegree, usualReach, farthest = 4096, 48, 8.0, 36
	cells, reach := fewestCells+perDegree*degree, usualReach
	if !dist.Boxed(in) { // the mass of a high degree lies far out
		reach = min(usualReach+3*math.Sqrt(float64(degree)), farthest)
	}
	width := 2 * reach / float64(cells)
	score := func(cell int, part float64) float64 { return (float64(cell)+part)*width - reach }
	g.at = func(cell int, part float64) float64 { return dist.AtScore(in, score(cell, part)) }
	mass := func(cell int) float64 { return width * dist.Normal{Std: 1}.Density(score(cell, 0.5)) }
	if low, _ := in.Support(); dist.Count(in) > 0 {
		cells = dist.Count(in)
		g.at = func(cell int, _ float64) float64 { return low + float64(cell) }
		mass = func(cell int) float64 { return in.Density(low + float64(cell)) }
	}
	if err := limit.Check(5*8*float64(cells), "the %d values of an input", cells); err != nil {
		return g, err
	}
	for cell := range cells {
		g.t, g.roots = append(g.t, g.at(cell, 0.5)), append(g.roots, math.Sqrt(mass(cell)))
	}
	in.Coordinate().Standardize(g.t)
	return g, nil
}

// invert returns the input below which so much lies, given the cumulative masses of the cells.
func (g massGrid) invert(cumulative []float64, mass float64) float64 {
	cell, _ := slices.BinarySearch(cumulative, mass)
	below := 0.0
	if cell > 0 {
		below = cumulative[cell-1]
	}
	return g.at(cell, (mass-below)/max(cumulative[cell]-below, math.SmallestNonzeroFloat64))
}

// christoffelWeights returns the reciprocal of the mean of the squared terms, at each row of X.
func (b Basis) christoffelWeights(ctx context.Context, X *mat.Dense) (weights []float64, err error) {
	const mostValues = 1 << 22
	rows, block := X.RawMatrix().Rows, max(64, mostValues/b.Len())
	for lo := 0; lo < rows; lo += block {
		count := min(block, rows-lo)
		a, err := b.Matrix(ctx, model.Rows(X, lo, lo+count), 1)
		if err != nil {
			return nil, err
		}
		for _, sum := range linalg.ColumnSquares(a.Columns, b.Len(), count) {
			weights = append(weights, float64(b.Len())/sum)
		}
	}
	return weights, nil
}
