package uq

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/failure"
	"ersatz/builtins/num/model"
)

// A slice is a function's domain with some inputs held at given values.
type slice struct {
	point []float64 // of which those inputs count
	free  []int
}

// sliceOf returns the slice of the argument "fixed", and the distribution of the other inputs.
func sliceOf(c *bind.Call, about models.About, whole dist.Distribution) (slice, dist.Distribution) {
	fixed := about.Fixed(c)
	s := slice{point: make([]float64, len(whole.Marginals))}
	for j := range s.point {
		x, isFixed := fixed[j]
		if s.point[j] = x; !isFixed {
			s.free = append(s.free, j)
		} else if whole.Copula.Couples(j) {
			bind.Failf("%s is correlated with another, so it cannot be fixed", about.InputName(j))
		}
	}
	if s.free == nil {
		bind.Failf("all the inputs are fixed, so nothing is random")
	}
	return s, dist.Distribution{Marginals: model.Pick(whole.Marginals, s.free), Copula: whole.Copula.Among(s.free)}
}

// fill returns the whole points, given their free inputs.
func (s slice) fill(X *mat.Dense) *mat.Dense {
	rows := X.RawMatrix().Rows
	whole := mat.NewDense(rows, len(s.point), slices.Repeat(s.point, rows))
	for i := range rows {
		for k, x := range X.RawRowView(i) {
			whole.Set(i, s.free[k], x)
		}
	}
	return whole
}

func (s slice) isWhole() bool { return len(s.free) == len(s.point) }

// of returns a function of the free inputs alone, and predictOf does so for its distribution.
func (s slice) of(f model.Func) model.Func {
	if s.isWhole() {
		return f
	}
	return model.Of(func(ctx context.Context, X *mat.Dense) (*mat.Dense, error) { return f.Eval(ctx, s.fill(X)) })
}

func (s slice) predictOf(predict failure.Predict) failure.Predict {
	return func(ctx context.Context, X *mat.Dense, level float64, noise bool) (*model.Prediction, error) {
		return predict(ctx, s.fill(X), level, noise)
	}
}
