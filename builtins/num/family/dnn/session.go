package dnn

import (
	"context"
	"math"
	"slices"

	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

const (
	// parallelWork is the least number of multiplications that pays for a second core.
	parallelWork = 1 << 20
	// updateSpan is how many parameters one task of an update takes.
	updateSpan = 4096
	maxShares  = 32
)

// A cpuSession trains one network.
//
// The samples are cut into shares, each with a gradient of its own, and the update adds those up in
// order. The cut depends on the problem alone, so the bits are the same on any number of threads.
type cpuSession[T simd.Float] struct {
	plan                 *Plan
	trial                *Trial
	update               func(next, w, g, m, v []T, rate, a, b T)
	training, validation samples[T]
	span                 int

	// When w holds the best weights so far, the next update writes to other and the two change places.
	// So keeping the best costs no copy.
	w, other  []T
	wIsBest   bool
	bestScore float64
	m, v      []T
	gradients [][]T
	sums      []float64 // of losses, by share

	team    par.Team
	workers []*worker[T]
	job     job[T]
	// Method values are made once, since making one allocates.
	sweepShare, updatePart func(worker, i int)
}

type worker[T simd.Float] struct {
	*pass[T]
	targets, weights []T
}

// A job is what the team is doing: a sweep over some samples, and then an update.
type job[T simd.Float] struct {
	ctx      context.Context
	from     *samples[T]
	order    []int32
	count    int
	shares   int
	gradient bool
	step     Step
	next     []T
}

func newCPUSession[T simd.Float](plan *Plan, trial *Trial) *cpuSession[T] {
	count := len(trial.Params)
	s := &cpuSession[T]{
		plan:      plan,
		trial:     trial,
		update:    updateKernel[T](plan.Update),
		span:      spanFor[T](plan.Architecture, plan.Batch),
		w:         narrow[T](trial.Params),
		other:     narrow[T](trial.Params),
		m:         simd.Make[T](count),
		v:         simd.Make[T](count),
		bestScore: math.Inf(1),
		sums:      make([]float64, maxShares),
	}
	s.sweepShare, s.updatePart = s.sweepOne, s.updateOne
	const gradientBudget = 1 << 25 // elements; beyond it, shares stop multiplying
	for range min(par.Count(plan.Batch, s.span), maxShares, max(2, gradientBudget/count)) {
		s.gradients = append(s.gradients, simd.Make[T](count))
	}
	order := simd.All(plan.Samples)
	// Sorting pays where neighbours share dead units: in few dimensions, and in a network that is not tiny.
	const mostInputs, leastParams = 16, 500
	if plan.Steps() == 1 && plan.Activation == ReLU && plan.Inputs() <= mostInputs && count >= leastParams {
		order = localOrder(trial.X, s.span)
	}
	s.training = newSamples[T](trial.Data, order)
	s.validation = newSamples[T](plan.Validation, simd.All(plan.Validation.Len()))
	if plan.Steps() > 1 {
		s.span = max(s.span, minSpan) // a tiny batch is no reason to measure the loss in tiny passes
	}
	return s
}

func (s *cpuSession[T]) Advance(ctx context.Context, b *Block) error {
	defer simd.FlushDenormals()()
	plan := s.plan
	steps := plan.Steps()
	size := s.team.Start(max(1, min(len(s.gradients), 4*plan.Batch*len(s.w)/parallelWork)), simd.FlushDenormals)
	defer s.team.Stop()
	for len(s.workers) < size {
		p := newPass[T](plan.Architecture, s.span)
		p.useLoss(plan.Loss)
		s.workers = append(s.workers, &worker[T]{p, make([]T, s.span), make([]T, s.span)})
	}
	s.job.ctx = ctx
	for e := range b.Epochs {
		score := 0.0
		if s.validation.len > 0 {
			score = s.sweep(&s.validation, nil, s.validation.len, false)
			b.ValidationLosses[0][e] = score
		}
		loss := s.sweep(&s.training, nil, plan.Samples, steps == 1)
		if ctx.Err() != nil {
			b.Epochs = e
			break
		}
		if plan.L1 > 0 || plan.L2 > 0 {
			loss += float64(simd.Penalty(s.w, T(plan.L1), T(plan.L2)))
		}
		b.Losses[0][e] = loss
		if s.validation.len == 0 {
			score = loss
		}
		if score < s.bestScore {
			s.bestScore = score
			s.wIsBest = true
		}
		if plan.Stops(s.trial, loss) {
			break
		}
		for i, step := range b.Steps[e*steps:][:steps] {
			if steps > 1 {
				order := b.Orders[e*plan.Samples:][i*plan.Batch : min((i+1)*plan.Batch, plan.Samples)]
				s.sweep(&s.training, order, len(order), true)
			}
			if ctx.Err() == nil {
				s.step(step)
			}
		}
	}
	return nil
}

// sweep returns the mean loss on count samples, and if asked leaves its gradient in the shares.
func (s *cpuSession[T]) sweep(from *samples[T], order []int32, count int, gradient bool) float64 {
	j := &s.job
	j.from = from
	j.order = order
	j.count = count
	j.gradient = gradient
	j.shares = min(par.Count(count, s.span), len(s.gradients))
	s.team.For(j.shares, s.sweepShare)
	sum := 0.0
	for _, part := range s.sums[:j.shares] {
		sum += part
	}
	return sum / float64(count*s.plan.Outputs())
}

func (s *cpuSession[T]) sweepOne(worker, share int) {
	j := &s.job
	p := s.workers[worker]
	passes := par.Count(j.count, s.span)
	first := share * passes / j.shares
	scale := 2 / T(j.count*p.Outputs())
	sum := 0.0
	for i := first; i < (share+1)*passes/j.shares && j.ctx.Err() == nil; i++ {
		lo := i * s.span
		count := min(s.span, j.count-lo)
		for k := range p.Inputs() {
			gather(p.input(k, count), j.from.x.Row(k, j.from.len), j.order, lo)
		}
		p.forward(s.w, count)
		var weights []T
		if j.from.weights != nil {
			weights = p.weights[:count]
			gather(weights, j.from.weights, j.order, lo)
		}
		for k := range p.Outputs() {
			gather(p.targets[:count], j.from.y.Row(k, j.from.len), j.order, lo)
			sum += p.measure(k, p.targets[:count], weights, scale)
		}
		if j.gradient {
			p.addGradient(s.gradients[share], s.w, i == first)
		}
	}
	s.sums[share] = sum
}

// step updates the weights from the gradients of the last sweep.
func (s *cpuSession[T]) step(step Step) {
	s.job.step = step
	s.job.next = s.w
	if s.wIsBest {
		s.job.next = s.other
	}
	s.team.For(par.Count(len(s.w), updateSpan), s.updatePart)
	if s.wIsBest {
		s.w, s.other = s.other, s.w
		s.wIsBest = false
	}
}

func (s *cpuSession[T]) updateOne(_, part int) {
	j := &s.job
	lo := part * updateSpan
	g := s.gradients[0][lo:min(lo+updateSpan, len(s.w))]
	for _, share := range s.gradients[1:j.shares] {
		simd.Add(g, g, share[lo:])
	}
	if p := s.plan; !p.Proximal && (p.L1 > 0 || p.L2 > 0) {
		simd.Penalize(g, s.w[lo:], T(p.L1), T(p.L2))
	}
	s.update(j.next[lo:][:len(g)], s.w[lo:], g, s.m[lo:], s.v[lo:], T(j.step.Rate), T(j.step.A), T(j.step.B))
}

func (s *cpuSession[T]) Best(int) ([]float64, error) {
	best := s.other
	if s.wIsBest {
		best = s.w
	}
	params := slices.Clone(s.trial.Params)
	simd.Convert(params, best)
	return params, nil
}

func (*cpuSession[T]) Close() {}
