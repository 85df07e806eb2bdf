// Package uq gives the statistics of a function's values when its inputs are random: exactly for an
// orthonormal polynomial, and otherwise by randomised quasi-Monte Carlo.
package uq

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/domain"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/poly"
	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// An Estimate is some figures for each output, a row each, and their standard errors.
type Estimate struct {
	Values, Errors *mat.Dense
	Points         int // at which the function was evaluated; 0 if the figures are exact
}

// exactly returns a function as a polynomial that is orthonormal on the domain, if it is one.
func exactly(f model.Func, dom domain.Domain) *poly.Polynomial {
	p, _ := f.(*poly.Polynomial)
	if sum, ok := f.(interface{ Polynomial() *poly.Polynomial }); ok {
		p = sum.Polynomial()
	}
	if p == nil || !p.Orthonormal() || !slices.Equal(p.Domain, dom) {
		return nil
	}
	return p
}

func zeros(outputs, figures int) Estimate {
	return Estimate{Values: mat.NewDense(outputs, figures, nil), Errors: mat.NewDense(outputs, figures, nil)}
}

// over returns the mean over the replicates of some figures, with its standard error.
func over(outputs, points int, figures func(replicate, output int) []float64) (e Estimate) {
	for k := range outputs {
		var all []float64
		for r := range quad.NumReplicates {
			all = append(all, figures(r, k)...)
		}
		table := mat.NewDense(quad.NumReplicates, len(all)/quad.NumReplicates, all)
		if k == 0 {
			e = zeros(outputs, table.RawMatrix().Cols)
		}
		for j := range table.RawMatrix().Cols {
			mean, deviation := stat.MeanStdDev(mat.Col(nil, j, table), nil)
			e.Values.Set(k, j, mean)
			e.Errors.Set(k, j, deviation/math.Sqrt(quad.NumReplicates))
		}
	}
	e.Points = points
	return e
}

// columns evaluates f, and returns the values of each output. There must be so many, unless that is 0.
func columns(ctx context.Context, f model.Func, X *mat.Dense, outputs int) ([][]float64, error) {
	Y, err := model.Finite(ctx, "the function", f, X)
	if err != nil {
		return nil, err
	}
	values := make([][]float64, Y.RawMatrix().Cols)
	if outputs > 0 && len(values) != outputs {
		return nil, fmt.Errorf("the function has %d outputs at some points and %d at others", outputs, len(values))
	}
	for k := range values {
		values[k] = mat.Col(nil, k, Y)
	}
	return values, nil
}

// sampled evaluates f at more and more points until settled accepts what figures makes of each
// replicate's values of each output, or the points run out.
func sampled(ctx context.Context, f model.Func, dom domain.Domain, figures func(values []float64) []float64, settled func(row, errors []float64, spread float64) bool) (Estimate, error) {
	const mostPoints = 1 << 20
	q, err := quad.NewReplicates(dom, 1)
	if err != nil {
		return Estimate{}, err
	}
	task := work.Start(ctx, "sampling", mostPoints)
	defer task.End()
	var values [][quad.NumReplicates][]float64
	for {
		err := q.Double(ctx, func(r int, X *mat.Dense) error {
			fresh, err := columns(ctx, f, X, len(values))
			if err == nil && values == nil {
				values, err = make([][quad.NumReplicates][]float64, len(fresh)), limit.Check(16*mostPoints*float64(len(fresh)), "sampling %d outputs", len(fresh))
			}
			for k, y := range fresh {
				values[k][r] = append(values[k][r], y...)
			}
			task.Add(X.RawMatrix().Rows)
			return err
		})
		if err != nil {
			return Estimate{}, err
		}
		e, done := over(len(values), q.Len(), func(r, k int) []float64 { return figures(values[k][r]) }), true
		for k := range values {
			done = done && settled(e.Values.RawRowView(k), e.Errors.RawRowView(k), stat.PopStdDev(values[k][0], nil))
		}
		if done || q.Len() >= mostPoints {
			return e, nil
		}
	}
}

// Moments returns each output's mean and variance.
func Moments(ctx context.Context, f model.Func, dom domain.Domain) (Estimate, error) {
	if p := exactly(f, dom); p != nil {
		e := zeros(p.Outputs(), 2)
		for t, nu := range p.Terms {
			for k, c := range p.Coefficients.RawRowView(t) {
				if len(nu) == 0 {
					e.Values.Set(k, 0, c)
				} else {
					e.Values.RawRowView(k)[1] += c * c
				}
			}
		}
		return e, nil
	}
	return sampled(ctx, f, dom, func(y []float64) []float64 {
		mean, variance := stat.PopMeanVariance(y, nil)
		return []float64{mean, variance}
	}, func(row, errors []float64, spread float64) bool {
		return errors[0] <= 1e-5*spread && errors[1] <= 1e-4*row[1]
	})
}

// Quantiles returns the values below which the given shares of each output lie.
func Quantiles(ctx context.Context, f model.Func, dom domain.Domain, shares []float64) (Estimate, error) {
	if len(shares) == 0 || len(shares) > 1e5 || !(slices.Min(shares) > 0 && slices.Max(shares) < 1) {
		return Estimate{}, fmt.Errorf("q must be 1 to 100000 shares, each above 0 and below 1, got %.4g", shares[:min(len(shares), 5)])
	}
	tail, enough := min(slices.Min(shares), 1-slices.Max(shares)), false
	e, err := sampled(ctx, f, dom, func(y []float64) (quantiles []float64) {
		slices.Sort(y)
		for _, share := range shares {
			at := max(0, share*float64(len(y))-0.5)
			lo, hi := y[int(at)], y[min(int(at)+1, len(y)-1)]
			quantiles = append(quantiles, lo+(at-math.Floor(at))*(hi-lo))
		}
		enough = tail*float64(len(y)) >= 5
		return quantiles
	}, func(_, errors []float64, spread float64) bool { return enough && slices.Max(errors) <= 1e-3*spread })
	if err == nil && !enough {
		err = fmt.Errorf("a tail of %.1g is too thin to sample; the least is 1e-4", tail)
	}
	return e, err
}

// constant reports whether a variance is no more than the rounding of the values. Shares of it mean nothing.
func constant(mean, variance float64) bool { return variance <= 1e-26*mean*mean }

// Sobol returns for each output the first-order index of every input, and then its total index. They are
// NaN for a constant output.
func Sobol(ctx context.Context, f model.Func, dom domain.Domain) (Estimate, error) {
	p, d := exactly(f, dom), len(dom)
	if p == nil {
		return saltelli(ctx, f, dom)
	}
	moments, err := Moments(ctx, p, dom)
	e := zeros(p.Outputs(), 2*d)
	for k := range p.Outputs() {
		row, variance := e.Values.RawRowView(k), moments.Values.At(k, 1)
		for t, nu := range p.Terms {
			share := math.Pow(p.Coefficients.At(t, k), 2) / variance
			for _, factor := range nu {
				if row[d+int(factor.Input)] += share; len(nu) == 1 {
					row[factor.Input] += share
				}
			}
		}
		if constant(moments.Values.At(k, 0), variance) {
			simd.Fill(row, math.NaN())
		}
	}
	return e, err
}
