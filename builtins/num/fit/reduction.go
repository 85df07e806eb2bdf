package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/transform"
)

// A Reduction says how many outputs follow from the models of a few.
type Reduction struct {
	Fitted   []int `json:"fitted"`             // the output that each of those stands for
	Outliers []int `json:"outliers,omitempty"` // the rows that were set aside, ascending

	// Each has a figure for each output.
	size, spread   []float64 // the root mean square of its samples, and their standard deviation
	leftOut, noise []float64 // the standard deviations of what the basis leaves out
	coupling       []float64 // the factor on its variance for the components' errors being related

	Held *HeldOut `json:"-"`
}

// reductionVectors are the names of those in a file.
var reductionVectors = []string{"size", "spread", "left_out", "noise", "coupling"}

func (r *Reduction) vectors() []*[]float64 {
	return []*[]float64{&r.size, &r.spread, &r.leftOut, &r.noise, &r.coupling}
}

// errorCovariance returns that of the components' errors, in units of their spreads. Their sizes are the estimated
// ones, and their correlations nearly those at the held-out rows.
func (r *reducer) errorCovariance() *mat.SymDense {
	const trust = 0.9
	residuals := mat.NewDense(len(r.components), r.Y.RawMatrix().Rows, nil)
	for j, c := range r.components {
		row := residuals.RawRowView(j)
		for at, i := range c.report.Rows {
			row[i] = c.report.Actual[at] - c.report.Predicted[at]
		}
		floats.Scale(c.relativeError()/(linalg.Norm(row)+1e-300), row)
	}
	var covariance mat.SymDense
	covariance.SymOuterK(trust, residuals)
	for j, c := range r.components {
		covariance.SetSym(j, j, c.relativeError()*c.relativeError())
	}
	return &covariance
}

// standardValues returns the components at the field's rows with mean 0 and variance 1, a row for each, and their
// means and standard deviations.
func (r *reducer) standardValues() (Z *mat.Dense, centres, spreads []float64) {
	Z = mat.NewDense(len(r.components), len(r.rows), nil)
	for j, c := range r.components {
		z := model.Pick(c.values, r.rows)
		centre := mean(z)
		floats.AddConst(-centre, z)
		spread := linalg.Norm(z)/math.Sqrt(float64(len(z))) + 1e-300
		floats.ScaleTo(Z.RawRowView(j), 1/spread, z)
		centres, spreads = append(centres, centre), append(spreads, spread)
	}
	return Z, centres, spreads
}

// projector returns the matrix that takes an output's samples to its coefficients on the standard components Z. It
// minimises the error of the combination of their models, so it leans less on those that are fitted badly.
func projector(ctx context.Context, Z *mat.Dense, errorCovariance *mat.SymDense) (*mat.Dense, error) {
	const caution = 0.1 // since each model is already shrunk towards what it is sure of
	rank, n := Z.Dims()
	padded := mat.NewSymDense(rank, nil)
	padded.ScaleSym(caution*float64(n), errorCovariance)
	for j := range rank {
		padded.SetSym(j, j, padded.At(j, j)+leastVariance)
	}
	var factors mat.Cholesky
	if !factors.Factorize(padded) {
		return nil, errors.New("the outputs overflow; scale them to about 1")
	}
	var U mat.TriDense
	factors.UTo(&U)
	// The penalty is further rows of a least-squares problem, whose pseudo-inverse is the projector.
	var A mat.Dense
	A.Augment(Z, U.T())
	identity := mat.DenseCopyOf(mat.NewDiagDense(rank, slices.Repeat([]float64{1}, rank)))
	inverse, err := linalg.LeastSquares(ctx, linalg.ViewOf(&A), linalg.ViewOf(identity))
	if err != nil {
		return nil, err
	}
	return mat.DenseCopyOf(model.Rows(inverse, 0, n).T()), nil
}

// conclude finds the basis, and what it leaves out of a run that it has not seen.
func (r *reducer) conclude(ctx context.Context, s *Surrogate, outliers []int) error {
	Z, centres, spreads := r.standardValues()
	covariance := r.errorCovariance()
	P, err := projector(ctx, Z, covariance)
	if err != nil {
		return err
	}
	rank, n := Z.Dims()
	outputs := len(r.centre)
	basis := &transform.Basis{Vectors: mat.NewDense(rank, outputs, nil), Centre: slices.Clone(r.centre)}
	reduction := &Reduction{Outliers: outliers, spread: r.spread, leftOut: make([]float64, outputs)}
	r.eachBlock(r.rows, func(first int, block *mat.Dense) {
		into := linalg.Rows(basis.Vectors).From(0, first)
		linalg.Gemm(ctx, into, 1, linalg.ViewOf(P), linalg.ViewOf(block))
		width := block.RawMatrix().Cols
		linalg.Gemm(ctx, linalg.Rows(block), -1, linalg.ViewOf(Z).T(), linalg.ViewOfRows(into, rank, width))
		for i := range n {
			leverage := mat.Dot(Z.ColView(i), P.ColView(i)) + 1/float64(n)
			row, squares := block.RawRowView(i), reduction.leftOut[first:first+width]
			simd.Recur(squares, row, row, squares, math.Pow(max(1-leverage, 0.05), -2)/float64(n), 1)
		}
	})
	for k := range outputs {
		b, independent := basis.Vectors.ColView(k), leastVariance
		for j := range rank {
			independent += b.AtVec(j) * b.AtVec(j) * covariance.At(j, j)
		}
		reduction.coupling = append(reduction.coupling, mat.Inner(b, covariance, b)/independent)
		reduction.size = append(reduction.size, math.Hypot(r.centre[k], r.spread[k]))
		reduction.leftOut[k] = math.Sqrt(reduction.leftOut[k]) * r.unit[k]
	}
	reduction.noise = make([]float64, outputs)
	if r.spectrum != nil && r.spectrum.isNoisy {
		reduction.separateNoise(r.field, r.spectrum)
	}

	var stack model.Stack
	for j, c := range r.components {
		vector := basis.Vectors.RawRowView(j)
		simd.Mul(vector, vector, r.unit)
		floats.Scale(1/spreads[j], vector)
		simd.Axpy(basis.Centre, vector, -centres[j])
		stack, s.Reports = append(stack, c.blend), append(s.Reports, c.report)
		reduction.Fitted = append(reduction.Fitted, c.output)
	}
	reduction.Held = r.heldOut(basis)
	s.Model, s.Reduced = &model.Pipeline{Model: stack, Output: basis}, reduction
	s.Warnings = append(s.Warnings, r.warningsOf(s)...)
	return ctx.Err()
}

// separateNoise counts as noise, and not as error, the part of each output that no leading component has.
func (r *Reduction) separateNoise(f *field, s *spectrum) {
	rank, outputs := s.loadings.Dims()
	for k, explained := range linalg.ColumnSquares(linalg.Rows(s.loadings), rank, outputs) {
		unexplained := max(0, f.spread[k]*f.spread[k]-explained*f.unit[k]*f.unit[k])
		r.noise[k] = min(r.leftOut[k], math.Sqrt(unexplained*float64(len(f.rows))/float64(len(f.rows)-rank)))
		r.leftOut[k] = math.Sqrt(r.leftOut[k]*r.leftOut[k] - r.noise[k]*r.noise[k])
	}
}

// warningsOf returns the sentences that a reduced surrogate calls for: those of a report on all its outputs together.
func (r *reducer) warningsOf(s *Surrogate) []string {
	whole := s.Whole()
	whole.Outliers = s.Reduced.Outliers
	for _, report := range s.Reports {
		if report.doubts.contradicted != nil || report.doubts.harmful {
			whole.doubts = report.doubts
		}
	}
	o := r.Options
	o.Outputs = []string{fmt.Sprint("outputs 0 to ", len(r.centre)-1)}
	if r.Outputs != nil {
		o.Outputs[0] = r.Outputs[0] + ":" + r.Outputs[len(r.centre)-1]
	}
	return o.warnings(0, whole)
}

// HeldOut holds rows that all the components have held out, their outputs, and what was predicted of them.
type HeldOut struct {
	Rows              []int
	Actual, Predicted *mat.Dense
}

// heldOut returns as many such rows as take little memory, or nil if there are none.
func (r *reducer) heldOut(basis *transform.Basis) *HeldOut {
	const mostValues = 1 << 21
	T := mat.NewDense(r.Y.RawMatrix().Rows, len(r.components), nil)
	times := make([]int, r.Y.RawMatrix().Rows)
	for j, c := range r.components {
		for at, i := range c.report.Rows {
			T.Set(i, j, c.report.Predicted[at])
			times[i]++
		}
	}
	rows := slices.DeleteFunc(allBut(len(times), nil), func(i int) bool { return times[i] < len(r.components) })
	if len(rows) == 0 {
		return nil
	}
	rows = model.Pick(rows, sample.Subset(len(rows), max(folds, mostValues/len(r.centre))))
	return &HeldOut{Rows: rows, Actual: model.Take(r.Y, rows), Predicted: basis.Apply(model.Take(T, rows))}
}
