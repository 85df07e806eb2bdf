package models

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/model"
)

// A Propagation carries the errors of the fitted models that a script's function calls through to its values.
type Propagation struct {
	Calls int // the points at which the function has been called

	call *bind.Call
	f    model.Func
}

// Propagate returns the Propagation of an argument, which is evaluated as Func is.
func Propagate(c *bind.Call, name string) *Propagation {
	return &Propagation{call: c, f: Func(c, name)}
}

// A trial is one call of the function, in which some outputs of its models give an end of their intervals.
type trial struct {
	moves   func(source int) bool // nil if none does. A source is one output at one call of a model.
	high    bool
	level   float64
	noise   bool
	sources int    // met so far
	outside []bool // by point
}

const trialKey = "trial of the models' errors"

// inTrial returns a model as the trial in progress has it, if there is one.
func inTrial(c *bind.Call, m Data) model.Func {
	t, _ := c.Thread().Local(trialKey).(*trial)
	if t == nil || Predictor(m) == nil {
		return m
	}
	_, outputs := m.Dims()
	first := t.sources
	t.sources += outputs
	if t.moves == nil {
		return m
	}
	return model.Of(func(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
		p, err := Predictor(m)(ctx, X, t.level, t.noise)
		if err != nil {
			return nil, err
		}
		end, values := p.Low, mat.DenseCopyOf(p.Mean)
		if t.high {
			end = p.High
		}
		for k := range outputs {
			if t.moves(first + k) {
				values.SetCol(k, mat.Col(nil, k, end))
			}
		}
		for i := 0; len(p.Outside) == len(t.outside) && i < len(t.outside); i++ {
			t.outside[i] = t.outside[i] || p.Outside[i]
		}
		return values, nil
	})
}

func (p *Propagation) try(ctx context.Context, X *mat.Dense, t *trial) (*mat.Dense, error) {
	thread := p.call.Thread()
	defer thread.SetLocal(trialKey, thread.Local(trialKey))
	thread.SetLocal(trialKey, t)
	return p.Eval(ctx, X)
}

// Eval implements model.Func.
func (p *Propagation) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	p.Calls += X.RawMatrix().Rows
	return p.f.Eval(ctx, X)
}

// CallsModels reports whether the function calls a model with intervals at some points.
func (p *Propagation) CallsModels(ctx context.Context, X *mat.Dense) (bool, error) {
	t := &trial{}
	_, err := p.try(ctx, X, t)
	return t.sources > 0, err
}

// Predict returns the function's values with intervals, and no Std. Each source is moved to both its ends in turn, and
// the changes add in squares. Many sources, as the outputs of a curve are, move together.
func (p *Propagation) Predict(ctx context.Context, X *mat.Dense, level float64, noise bool) (*model.Prediction, error) {
	const mostApart = 8
	plain := &trial{}
	mean, err := p.try(ctx, X, plain)
	if err != nil {
		return nil, err
	}
	at := &model.Prediction{Mean: mean, Low: mat.DenseCopyOf(mean), High: mat.DenseCopyOf(mean)}
	at.Outside = make([]bool, X.RawMatrix().Rows)
	groups := plain.sources
	if groups > mostApart {
		groups = 1
	}
	for group := range groups {
		moves := func(source int) bool { return source%groups == group }
		for _, high := range []bool{false, true} {
			t := &trial{moves: moves, high: high, level: level, noise: noise, outside: at.Outside}
			moved, err := p.try(ctx, X, t)
			if err != nil {
				return nil, err
			}
			if moved.RawMatrix().Cols != mean.RawMatrix().Cols {
				return nil, errors.New("the function's number of outputs changes from call to call")
			}
			widen(at.Low, mean, moved, -1)
			widen(at.High, mean, moved, 1)
		}
	}
	return at, nil
}

// widen adds to the ends on one side of the mean the changes toward that side.
func widen(ends, mean, moved *mat.Dense, side float64) {
	ends.Apply(func(i, k int, end float64) float64 {
		y := mean.At(i, k)
		if math.IsInf(y, 0) {
			return y
		}
		return y + side*math.Hypot(end-y, max(0, side*(moved.At(i, k)-y)))
	}, ends)
}
