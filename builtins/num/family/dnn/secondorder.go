package dnn

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// SecondOrder reports whether the optimiser uses curvature. Those that do run on the CPU, in double
// precision and on all samples at once. They choose their own steps, and each step is an epoch.
func (o Optimizer) SecondOrder() bool { return o == "lm" || o == "lbfgs" }

func (o *Options) checkSecondOrder() error {
	if o.Optimizer.SecondOrder() && (o.Single || o.Batch > 0 || o.L1 > 0) {
		return errors.New(`"lm" and "lbfgs" need double precision and a smooth loss on all samples: ` +
			"leave out precision, batch and l1")
	}
	return nil
}

// secondOrder is the Device of those optimisers.
type secondOrder struct {
	CPU
	optimizer Optimizer
}

func (d secondOrder) Capacity(p *Plan) (int, error) {
	if d.optimizer == "lbfgs" {
		return 1, limit.Check(8*2*memory*p.size(), "the memory of L-BFGS")
	}
	bytes := linalg.RidgeBytes(float64(p.Samples*p.Outputs()), p.size())
	return 1, limit.Check(bytes, "the Jacobian of %d parameters at %d samples", p.Count(), p.Samples)
}

func (d secondOrder) Open(ctx context.Context, plan *Plan, trials []Trial) (Session, error) {
	s := &secondOrderSession{plan: plan, trial: &trials[0], least: math.Inf(1)}
	s.w = slices.Clone(s.trial.Params)
	s.best = slices.Clone(s.trial.Params)
	if plan.Validation.Len() > 0 {
		s.validation = newResiduals(plan.Architecture, plan.Validation)
		s.validation.useLoss(plan.Loss)
	}
	if d.optimizer == "lbfgs" {
		q := &quasiNewton{residuals: newResiduals(plan.Architecture, s.trial.Data), l2: plan.L2}
		q.useLoss(plan.Loss)
		q.X = s.w
		q.Gradient = make([]float64, len(s.w))
		q.evaluate(&q.Location)
		s.loss = func() float64 { return q.F }
		s.step = q.step
		return s, nil
	}
	count := float64(plan.Samples * plan.Outputs())
	fit := newResiduals(plan.Architecture, s.trial.Data)
	m := newMarquardt(fit, s.w, slices.Repeat([]float64{1}, len(s.w)), plan.L2*count)
	s.loss = func() float64 { return m.sse/count + plan.L2*simd.Dot(s.w, s.w) }
	s.step = func() bool { return m.step(ctx) > 0 }
	return s, nil
}

type secondOrderSession struct {
	plan       *Plan
	trial      *Trial
	validation *residuals
	w, best    []float64
	least      float64
	loss       func() float64
	step       func() (moved bool)
	stalled    bool
}

func (s *secondOrderSession) Advance(ctx context.Context, b *Block) error {
	for e := range b.Epochs {
		loss := s.loss()
		score := loss
		if s.validation != nil {
			score = s.validation.meanLoss(s.w)
		}
		b.Losses[0][e] = loss
		b.ValidationLosses[0][e] = score
		if score < s.least {
			s.least = score
			copy(s.best, s.w)
		}
		if s.plan.Stops(s.trial, loss) {
			break
		}
		if !s.stalled {
			s.stalled = !s.step()
		}
		if ctx.Err() != nil {
			b.Epochs = e + 1
			break
		}
		b.Stalled = s.stalled && s.plan.Tol != never
		if b.Stalled {
			b.Epochs = e + 1
			break
		}
	}
	return nil
}

func (s *secondOrderSession) Best(int) ([]float64, error) { return s.best, nil }
func (*secondOrderSession) Close()                        {}

// memory is the number of steps that L-BFGS remembers.
const memory = 40

// A quasiNewton takes steps of L-BFGS, with a line search for the strong Wolfe conditions.
type quasiNewton struct {
	*residuals
	optimize.Location
	l2        float64
	method    *optimize.LBFGS // nil when it has to start again
	direction []float64
}

func (q *quasiNewton) evaluate(at *optimize.Location) {
	count := float64(q.count())
	at.F = q.gradient(at.Gradient, at.X, 2/count)/count + q.l2*simd.Dot(at.X, at.X)
	simd.Axpy(at.Gradient, at.X, 2*q.l2)
}

func (q *quasiNewton) step() bool {
	if q.method != nil {
		moved := q.search(q.method.NextDirection(&q.Location, q.direction))
		if moved {
			return true
		}
	}
	q.method = &optimize.LBFGS{Store: memory}
	q.direction = make([]float64, len(q.X))
	return q.search(q.method.InitDirection(&q.Location, q.direction))
}

// search moves along the direction, and reports whether that lowered the loss.
func (q *quasiNewton) search(length float64) bool {
	const (
		mostTries          = 30
		longestStep        = 1e20 // the most that the line search accepts
		sufficientDecrease = 1e-4 // the usual constant of the first Wolfe condition
	)
	slope := simd.Dot(q.Gradient, q.direction)
	if !(slope < 0 && length > 0 && length < longestStep) {
		return false
	}
	line := &optimize.MoreThuente{DecreaseFactor: sufficientDecrease}
	at := optimize.Location{X: make([]float64, len(q.X)), Gradient: make([]float64, len(q.X))}
	op := line.Init(q.F, slope, length)
	var err error
	for try := 0; op != optimize.MajorIteration && err == nil && try < mostTries; try++ {
		copy(at.X, q.X)
		simd.Axpy(at.X, q.direction, length)
		q.evaluate(&at)
		op, length, err = line.Iterate(at.F, simd.Dot(at.Gradient, q.direction))
	}
	if !(at.F < q.F) {
		return false
	}
	q.F, q.Gradient = at.F, at.Gradient
	copy(q.X, at.X)
	return true
}
