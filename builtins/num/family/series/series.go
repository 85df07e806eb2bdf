// Package series fits trigonometric series, which are networks of sines and are saved as such.
package series

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// A Series is a trigonometric polynomial, which is a network with one layer of sines.
type Series struct {
	*dnn.Network
	Frequency int     // the highest in each input, in periods per box
	Score     float64 // the mean squared leave-one-out error
}

// mostTerms is the longest series that cross-validation tries.
const mostTerms = 2500

// Fit returns the least-squares series on a box, with the given frequency or, if that is negative, the
// one with the least leave-one-out error. The series are nested, so one factorisation serves them all.
func Fit(ctx context.Context, X, Y *mat.Dense, box dist.Joint, frequency int) (*Series, error) {
	if err := errors.Join(linalg.CheckSamples(X, Y), box.CheckPoints(X)); err != nil {
		return nil, err
	}
	notUniform := func(in dist.Marginal) bool { return in.Spec().Kind != "uniform" }
	if slices.ContainsFunc(box, notUniform) {
		return nil, errors.New("a series needs bounds of the form (low, high)")
	}
	m, outputs := Y.Dims()
	terms := func(frequency int) float64 { return math.Pow(float64(2*frequency+1), float64(len(box))) }
	highest := max(frequency, 0)
	for frequency < 0 && terms(highest+1) <= min(float64(m)/2, mostTerms) {
		highest++
	}
	if terms(highest) > float64(m) {
		return nil, fmt.Errorf("frequency %d has %.3g terms, and there are only %d samples", highest, terms(highest), m)
	}
	bytes := linalg.RidgeBytes(float64(m), terms(highest))
	if err := limit.Check(bytes, "a series of %.3g terms", terms(highest)); err != nil {
		return nil, err
	}
	waves := waves(box, highest)
	A := sines(ctx, X, waves)
	Q := orthonormalise(ctx, A, waves.RawMatrix().Rows, m)

	s := &Series{Score: math.Inf(1)}
	leverages := make([]float64, m)
	residuals := mat.DenseCopyOf(Y.T())
	used := 0
	for f := 0; f <= highest && ctx.Err() == nil; f++ {
		for ; used < int(terms(f)); used++ {
			q := Q.Row(used, m)
			simd.MulAdd(leverages, q, q)
			for k := range outputs {
				simd.Axpy(residuals.RawRowView(k), q, -simd.Dot(q, residuals.RawRowView(k)))
			}
		}
		score := leaveOneOut(residuals, leverages)
		if score < s.Score || f == frequency {
			s.Frequency = f
			s.Score = score
		}
	}
	n := int(terms(s.Frequency))
	coefficients, err := linalg.LeastSquares(ctx, linalg.ViewOfRows(A, n, m).T(), linalg.ViewOf(Y))
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	frequencies := waves.Slice(0, n, 0, len(box)).(*mat.Dense)
	phases := mat.Col(nil, len(box), waves)[:n]
	weights := []*mat.Dense{frequencies, mat.DenseCopyOf(coefficients.T())}
	biases := [][]float64{phases, make([]float64, outputs)}
	s.Network, err = dnn.New(dnn.Architecture{Activation: "sin"}, weights, biases)
	return s, err
}

// sines returns a row for each wave, with its values at the rows of X.
func sines(ctx context.Context, X, waves *mat.Dense) simd.Matrix[float64] {
	m, d := X.Dims()
	n, _ := waves.Dims()
	A := linalg.Padded(n, m)
	angles := make([]float64, m)
	for t := 0; t < n && ctx.Err() == nil; t++ {
		for i := range angles {
			angles[i] = simd.Dot(X.RawRowView(i), waves.RawRowView(t)) + waves.At(t, d)
		}
		simd.Sin(A.Row(t, m), angles)
	}
	return A
}

// orthonormalise returns n orthonormal rows of length m, of which the first k span the first k rows of A.
func orthonormalise(ctx context.Context, A simd.Matrix[float64], n, m int) simd.Matrix[float64] {
	const ridge = 1e-13 // per sample: just above the rounding of the Gram matrix
	gram := linalg.Padded(n, n)
	linalg.AddGram(ctx, gram, A, n, m)
	factors := linalg.NewCholesky(ctx, n)
	factors.FactorAtLeast(gram, ridge*float64(m))
	Q := simd.Matrix[float64]{Data: slices.Clone(A.Data), Stride: A.Stride}
	factors.Whiten(Q, m)
	return Q
}

// leaveOneOut returns the mean squared leave-one-out error, from a row of residuals for each output.
func leaveOneOut(residuals *mat.Dense, leverages []float64) float64 {
	outputs, m := residuals.Dims()
	score := 0.0
	for k := range outputs {
		for i, r := range residuals.RawRowView(k) {
			score += r * r / (1 - leverages[i]) / (1 - leverages[i]) / float64(m*outputs)
		}
	}
	return score
}

// waves returns for each term, in order of its highest frequency, the w and last the b of sin(w.x + b).
// Of each pair of opposite frequencies, one gives the sine and the other the cosine.
func waves(box dist.Joint, highest int) *mat.Dense {
	d := len(box)
	side := 2*highest + 1
	count := int(math.Pow(float64(side), float64(d)))
	shells := make([][]float64, highest+1)
	for t := range count {
		wave := make([]float64, d+1)
		shell := 0
		digits := t // in base side, one for each input
		for j := range d {
			k := digits%side - highest
			digits /= side
			shell = max(shell, k, -k)
			low, high := box[j].Support()
			wave[j] = 2 * math.Pi * float64(k) / (high - low)
			wave[d] -= wave[j] * low
		}
		if t <= count/2 {
			wave[d] += math.Pi / 2
		}
		shells[shell] = append(shells[shell], wave...)
	}
	return mat.NewDense(count, d+1, slices.Concat(shells...))
}
