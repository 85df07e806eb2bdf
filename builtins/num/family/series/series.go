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
	if err := limit.Check(linalg.RidgeBytes(float64(m), terms(highest)), "a series of %.3g terms", terms(highest)); err != nil {
		return nil, err
	}
	waves := waves(box, highest)
	n := waves.RawMatrix().Rows
	A := linalg.Padded(n, m)
	for t := 0; t < n && ctx.Err() == nil; t++ {
		for i := range m {
			A.Row(t, m)[i] = simd.Dot(X.RawRowView(i), waves.RawRowView(t)) + waves.At(t, len(box))
		}
		simd.Sin(A.Row(t, m), slices.Clone(A.Row(t, m)))
	}
	gram, factors := linalg.Padded(n, n), linalg.NewCholesky(ctx, n)
	Q := simd.Matrix[float64]{Data: slices.Clone(A.Data), Stride: A.Stride}
	linalg.AddGram(ctx, gram, A, n, m)
	factors.FactorAtLeast(gram, 1e-13*float64(m))
	factors.Whiten(Q, m)

	s, leverages, residuals := &Series{Score: math.Inf(1)}, make([]float64, m), mat.DenseCopyOf(Y.T())
	for f, t := 0, 0; f <= highest && ctx.Err() == nil; f++ {
		for ; t < int(terms(f)); t++ {
			q := Q.Row(t, m)
			simd.MulAdd(leverages, q, q)
			for k := range outputs {
				simd.Axpy(residuals.RawRowView(k), q, -simd.Dot(q, residuals.RawRowView(k)))
			}
		}
		score := 0.0
		for i, r := range residuals.RawMatrix().Data {
			score += r * r / (1 - leverages[i%m]) / (1 - leverages[i%m]) / float64(m*outputs)
		}
		if score < s.Score || f == frequency {
			s.Frequency, s.Score = f, score
		}
	}
	n = int(terms(s.Frequency))
	coefficients, err := linalg.LeastSquares(ctx, linalg.ViewOfRows(A, n, m).T(), linalg.ViewOf(Y))
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	weights := []*mat.Dense{waves.Slice(0, n, 0, len(box)).(*mat.Dense), mat.DenseCopyOf(coefficients.T())}
	s.Network, err = dnn.New(dnn.Architecture{Activation: "sin"}, weights, [][]float64{mat.Col(nil, len(box), waves)[:n], make([]float64, outputs)})
	return s, err
}

// waves returns for each term, in order of its highest frequency, the w and last the b of sin(w.x + b).
// Of each pair of opposite frequencies, one gives the sine and the other the cosine.
func waves(box dist.Joint, highest int) *mat.Dense {
	d, side := len(box), 2*highest+1
	count := int(math.Pow(float64(side), float64(d)))
	shells := make([][]float64, highest+1)
	for t := range count {
		wave, shell := make([]float64, d+1), 0
		for j, rest := 0, t; j < d; j, rest = j+1, rest/side {
			k := rest%side - highest
			low, high := box[j].Support()
			wave[j], shell = 2*math.Pi*float64(k)/(high-low), max(shell, k, -k)
			wave[d] -= wave[j] * low
		}
		if t <= count/2 {
			wave[d] += math.Pi / 2
		}
		shells[shell] = append(shells[shell], wave...)
	}
	return mat.NewDense(count, d+1, slices.Concat(shells...))
}
