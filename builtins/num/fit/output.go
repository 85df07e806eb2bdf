package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
)

// fitOutput fits one output, and fits it again without any rows that turn out to be bad.
func (p *problem) fitOutput(ctx context.Context, X *mat.Dense, y []float64) (*result, error) {
	if err := p.checkCheap(); err != nil {
		return nil, err
	}
	runs := distinctRuns(X, y)
	p.setRows(X, y, runs)
	s := &search{problem: p}
	result, err := s.screen(ctx)
	var outliers []int
	if err == nil && result == nil {
		outliers, err = p.findOutliers(ctx)
	}
	if err == nil && outliers != nil {
		p.setRows(X, y, model.Pick(runs, allBut(len(runs), outliers)))
		s = &search{problem: p}
		result, err = s.screen(ctx)
	}
	if err == nil && result != nil && p.gradients != nil {
		s.doubts.contradicted, err = p.contradicted(ctx, result.blend, p.unit, result.report.RMSE)
	}
	if err == nil && result == nil {
		err = s.takeFurtherData(ctx, X)
	}
	if err == nil && result == nil {
		result, err = s.run(ctx)
	}
	if err != nil {
		return nil, err
	}
	result.report.doubts = s.doubts
	result.report.Outliers = slices.Sorted(slices.Values(slices.Concat(model.Pick(runs, outliers)...)))
	return result, nil
}

// unitOf returns a power of two near the size of some values, by which they divide without losing a bit. It has the
// sign of most of them, which lets a negative output have a logarithm.
func unitOf(y []float64) float64 {
	_, exponent := math.Frexp(floats.Norm(y, math.Inf(1)))
	return math.Copysign(math.Ldexp(1, max(exponent-1, -1000)), median(y))
}
