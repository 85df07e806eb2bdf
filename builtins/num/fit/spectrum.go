package fit

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A field is many outputs at some of the runs. It never copies them all.
type field struct {
	values *mat.Dense
	rows   []int
	// Of each output: the mean, the standard deviation, and the size beside which its errors are judged.
	centre, spread, unit []float64
}

func newField(Y *mat.Dense, rows []int) *field {
	outputs := Y.RawMatrix().Cols
	f := &field{values: Y, rows: rows, centre: make([]float64, outputs), spread: make([]float64, outputs)}
	column := make([]float64, len(rows))
	f.unit = slices.Repeat([]float64{1}, outputs)
	f.eachBlock(rows, func(first int, block *mat.Dense) {
		for k := range block.RawMatrix().Cols {
			mat.Col(column, k, block)
			start := column[0]
			floats.AddConst(-start, column) // which leaves a constant exactly 0
			offset := simd.Sum(column) / float64(len(rows))
			floats.AddConst(-offset, column)
			f.centre[first+k] = start + offset
			f.spread[first+k] = linalg.Norm(column) / math.Sqrt(float64(len(rows)))
		}
	})
	// The quiet parts of a curve are judged beside its neighbouring ones. Parts far apart may be in other units.
	const mostRatio, leastShare = 1000, 1e-12
	for k, largest := range nearbyMaxima(f.spread) {
		least := max(leastShare*largest, leastShare*math.Abs(f.centre[k]), 1e-300)
		f.unit[k] = max(min(largest, mostRatio*f.spread[k]), least)
	}
	return f
}

// nearbyMaxima returns for each output the greatest of the sizes of those around it. Among few, each stands alone.
func nearbyMaxima(sizes []float64) []float64 {
	const stretches = 20
	if len(sizes) <= mostQuantities {
		return sizes
	}
	maxima, reach := make([]float64, len(sizes)), len(sizes)/stretches
	for first := 0; first < len(sizes); first += reach {
		around := sizes[max(0, first-reach):min(len(sizes), first+2*reach)]
		simd.Fill(maxima[first:min(len(sizes), first+reach)], slices.Max(around))
	}
	return maxima
}

// eachBlock visits some rows of the outputs, less their centres and over their units, a few columns at a time.
func (f *field) eachBlock(rows []int, visit func(first int, block *mat.Dense)) {
	const elements = 1 << 19
	outputs := len(f.centre)
	width := min(outputs, max(16, elements/len(rows)))
	space := make([]float64, len(rows)*width)
	for first := 0; first < outputs; first += width {
		last := min(outputs, first+width)
		block := mat.NewDense(len(rows), last-first, space[:len(rows)*(last-first)])
		for at, i := range rows {
			row := block.RawRowView(at)
			simd.Sub(row, f.values.RawRowView(i)[first:last], f.centre[first:last])
			simd.Div(row, row, f.unit[first:last])
		}
		visit(first, block)
	}
}

// A spectrum is the leading principal components of a field.
type spectrum struct {
	// loadings has a row for each: its direction, times the standard deviation along that.
	loadings  *mat.Dense
	variances []float64
	isNoisy   bool // what they leave out is noise
}

// spectrum returns the components that stand above rounding and any noise, or nil if nothing varies.
func (f *field) spectrum(ctx context.Context) (*spectrum, error) {
	const mostRows, resolved = 600, 1e-15
	some := make([]int, 0, mostRows)
	for _, at := range sample.Subset(len(f.rows), mostRows) {
		some = append(some, f.rows[at])
	}
	n := len(some)
	gram := mat.NewDense(n, n, nil)
	f.eachBlock(some, func(_ int, block *mat.Dense) {
		linalg.Gemm(ctx, linalg.Rows(gram), 1/float64(n), linalg.ViewOf(block), linalg.ViewOf(block).T())
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, gram.RawMatrix().Data), true) {
		return nil, errors.New("the outputs overflow; scale them to about 1")
	}
	variances := eigen.Values(nil)
	slices.Reverse(variances)
	variances = variances[:min(n-1, len(f.centre))]
	if !(variances[0] > 0) {
		return nil, nil
	}
	floor, noise := resolved*variances[0], 0.0
	if len(f.centre) > mostQuantities {
		noise = noiseFloor(variances)
	}
	rank := 1
	for rank < min(len(variances), mostComponents) && variances[rank] > max(floor, noise) {
		rank++
	}
	s := &spectrum{loadings: mat.NewDense(rank, len(f.centre), nil), variances: variances[:rank]}
	s.isNoisy = noise > floor
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	scores := mat.NewDense(rank, n, nil)
	for j := range rank {
		mat.Col(scores.RawRowView(j), n-1-j, &vectors)
	}
	f.eachBlock(some, func(first int, block *mat.Dense) {
		into := linalg.Rows(s.loadings).From(0, first)
		linalg.Gemm(ctx, into, 1/math.Sqrt(float64(n)), linalg.ViewOf(scores), linalg.ViewOf(block))
	})
	return s, ctx.Err()
}

// noiseFloor returns the variance below which components are noise, or 0 if they do not level off as those of noise
// do. The threshold is Gavish and Donoho's for a square matrix.
func noiseFloor(variances []float64) float64 {
	const level, threshold = 6, 2.86 * 2.86
	middle, later := variances[len(variances)/2], variances[3*len(variances)/4]
	if middle > level*later || middle*threshold*threshold > variances[0] {
		return 0
	}
	return threshold * middle
}

// pivots returns outputs in an order in which each explains the most of what those before it leave of all, and for each
// count of them the share of the variance that is then left.
func (s *spectrum) pivots(ctx context.Context) (outputs []int, left []float64) {
	rank, count := s.loadings.Dims()
	R, total := mat.DenseCopyOf(s.loadings), floats.Sum(s.variances)
	for remaining := total; len(outputs) < rank && remaining > 1e-15*total && ctx.Err() == nil; {
		covariance, norms := mat.NewDense(rank, rank, nil), linalg.ColumnSquares(linalg.Rows(R), rank, count)
		// Only the outputs with the most left are tried, which keeps them far from dependent.
		tried, least := []int{}, slices.Max(norms)/10
		for _, k := range sample.Subset(count, 2000) {
			if norms[k] >= least {
				tried = append(tried, k)
			}
		}
		linalg.Gemm(ctx, linalg.Rows(covariance), 1, linalg.ViewOf(R), linalg.ViewOf(R).T())
		best, most := 0, -1.0
		for _, k := range append(tried, floats.MaxIdx(norms)) {
			if explained := mat.Inner(R.ColView(k), covariance, R.ColView(k)) / norms[k]; explained > most {
				best, most = k, explained
			}
		}
		q, along := mat.Col(nil, best, R), make([]float64, count)
		floats.Scale(1/math.Sqrt(norms[best]), q)
		for j := range rank {
			simd.Axpy(along, R.RawRowView(j), q[j])
		}
		for j := range rank {
			simd.Axpy(R.RawRowView(j), along, -q[j])
		}
		remaining = simd.Dot(R.RawMatrix().Data, R.RawMatrix().Data)
		outputs, left = append(outputs, best), append(left, remaining/total)
	}
	return outputs, left
}

// weights returns those by which the outputs combine into output k, with the noise taken out if there is any.
func (s *spectrum) weights(f *field, k int) []float64 {
	weights := make([]float64, len(f.centre))
	if !s.isNoisy {
		weights[k] = 1
		return weights
	}
	for j, variance := range s.variances {
		simd.Axpy(weights, s.loadings.RawRowView(j), f.unit[k]*s.loadings.At(j, k)/variance)
	}
	simd.Div(weights, weights, f.unit)
	return weights
}

// failedRuns returns the rows in which some output has a code for a failure: a value far beyond the range of the other
// runs, there and in the outputs around it.
func failedRuns(Y *mat.Dense) (rows []int) {
	n, outputs := Y.Dims()
	if n < fewestRowsForOutliers {
		return nil
	}
	f := &field{values: Y, centre: make([]float64, outputs), unit: slices.Repeat([]float64{1}, outputs)}
	trimmed, column := max(2, int(mostOutlierShare*float64(n)/2)), make([]float64, n)
	lows, highs := make([]float64, outputs), make([]float64, outputs)
	f.eachBlock(allBut(n, nil), func(first int, block *mat.Dense) {
		for k := range block.RawMatrix().Cols {
			slices.Sort(mat.Col(column, k, block))
			lows[first+k], highs[first+k] = column[trimmed], column[n-1-trimmed]
		}
	})
	spans := nearbyMaxima(difference(highs, lows))
	for i := range n {
		for k, y := range Y.RawRowView(i) {
			if spans[k] > 0 && max(y-highs[k], lows[k]-y) > codeSize*codeSize*spans[k] {
				rows = append(rows, i)
				break
			}
		}
	}
	if len(rows) > 2*trimmed {
		return nil
	}
	return rows
}
