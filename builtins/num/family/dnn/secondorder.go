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
		return errors.New(`"lm" and "lbfgs" need double precision and a smooth loss on all samples: leave out precision, batch and l1`)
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
	return 1, limit.Check(linalg.RidgeBytes(float64(p.Samples*p.Outputs()), p.size()), "the Jacobian of %d parameters at %d samples", p.Count(), p.Samples)
}

func (d secondOrder) Open(ctx context.Context, plan *Plan, trials []Trial) (Session, error) {
	s := &curvedSession{plan: plan, trial: &trials[0], w: slices.Clone(trials[0].Params), best: slices.Clone(trials[0].Params), least: math.Inf(1)}
	if plan.Validation.Len() > 0 {
		s.checks = newResiduals(plan.Architecture, plan.Validation)
	}
	if d.optimizer == "lbfgs" {
		q := &quasiNewton{residuals: newResiduals(plan.Architecture, s.trial.Data), l2: plan.L2}
		q.X, q.Gradient = s.w, make([]float64, len(s.w))
		q.evaluate(&q.Location)
		s.loss, s.step = func() float64 { return q.F }, q.step
		return s, nil
	}
	count := float64(plan.Samples * plan.Outputs())
	m := newMarquardt(plan.Architecture, s.trial.Data, s.w, slices.Repeat([]float64{1}, len(s.w)), plan.L2*count)
	s.loss = func() float64 { return m.sse/count + plan.L2*simd.Dot(s.w, s.w) }
	s.step = func() bool { return m.step(ctx) > 0 }
	return s, nil
}

type curvedSession struct {
	plan    *Plan
	trial   *Trial
	checks  *residuals
	w, best []float64
	least   float64
	loss    func() float64
	step    func() (moved bool)
	stuck   bool
}

func (s *curvedSession) Advance(ctx context.Context, b *Block) error {
	for e := range b.Epochs {
		loss := s.loss()
		score := loss
		if s.checks != nil {
			score = s.checks.errors(make([]float64, s.checks.count()), s.w) / float64(s.checks.count())
		}
		if b.Losses[0][e], b.ValidationLosses[0][e] = loss, score; score < s.least {
			s.least = score
			copy(s.best, s.w)
		}
		if s.plan.Stops(s.trial, loss) {
			break
		}
		s.stuck = s.stuck || !s.step()
		if ctx.Err() != nil {
			b.Epochs = e + 1
			break
		}
		b.Stalled = s.stuck && s.plan.Tol >= 0
		if b.Stalled {
			b.Epochs = e + 1
			break
		}
	}
	return nil
}

func (s *curvedSession) Best(int) ([]float64, error) { return s.best, nil }
func (*curvedSession) Close()                        {}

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
	if q.method != nil && q.search(q.method.NextDirection(&q.Location, q.direction)) {
		return true
	}
	q.method, q.direction = &optimize.LBFGS{Store: memory}, make([]float64, len(q.X))
	return q.search(q.method.InitDirection(&q.Location, q.direction))
}

// search moves along the direction, and reports whether that lowered the loss.
func (q *quasiNewton) search(length float64) bool {
	const mostTries = 30
	slope := simd.Dot(q.Gradient, q.direction)
	if !(slope < 0 && length > 0 && length < 1e20) {
		return false
	}
	line, at := &optimize.MoreThuente{DecreaseFactor: 1e-4}, optimize.Location{X: make([]float64, len(q.X)), Gradient: make([]float64, len(q.X))}
	var err error
	for op, try := line.Init(q.F, slope, length), 0; op != optimize.MajorIteration && err == nil && try < mostTries; try++ {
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
