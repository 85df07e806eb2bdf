//go:build cuda

package gpu

import (
	"context"
	"math"
	"slices"

	"gorgonia.org/cu"

	"ersatz/builtins/num/family/dnn"
)

// A session trains all its trials together. An epoch is one graph, or with mini-batches one to measure the
// loss and one for each step. A graph freezes its arguments, so the counters and the rates are on the card.
type session struct {
	*job
	stepsPerEpoch int
	trialIn       []int       // by slot
	finished      [][]float64 // by trial: the best weights of those that have left their slots
	epochs        int
}

// tidyEvery is the number of epochs after which stopped trials leave their slots. It is not a matter of
// time, since the number of slots may change how cuBLAS rounds.
const tidyEvery = 64

// Open implements dnn.Device.
func (d *device) Open(ctx context.Context, p *dnn.Plan, trials []dnn.Trial) (dnn.Session, error) {
	j, err := d.begin(ctx, d.layout(p), len(trials))
	if err != nil {
		return nil, err
	}
	s := &session{job: j, stepsPerEpoch: p.Steps(), finished: make([][]float64, len(trials))}
	err = j.run(func() {
		validation, steps, orders := j.common(p)
		j.validation = j.alloc(validation)
		j.steps = j.alloc(steps)
		j.orders = j.alloc(orders)
		j.losses = j.alloc(lossBytes * len(trials))
		j.stops = j.alloc(8 * len(trials))
		j.publish()
		if j.checks > 0 {
			j.putColumns(j.validation, j.checks, p.Validation.X, p.Validation.Y)
		}
		j.try(func() error { return cu.MemsetD8(j.losses, 0, int64(lossBytes*len(trials))) })
		for i, t := range trials {
			at := j.slot(i)
			j.try(func() error { return cu.MemsetD8(at, 0, int64(j.gradientAt)) })
			upload(j, at, []slotHeader{{Trial: i, Ceiling: t.Ceiling, Least: math.Inf(1)}})
			j.put(at+cu.DevicePtr(j.wAt), t.Params)
			j.put(at+cu.DevicePtr(j.bestAt), t.Params)
			j.putColumns(at+cu.DevicePtr(j.dataAt), j.samples, t.X, t.Y)
			s.trialIn = append(s.trialIn, i)
		}
	})
	if err != nil {
		j.end()
		return nil, err
	}
	return s, nil
}

// record captures the graphs for the slots in use: the start of an epoch, a whole mini-batch, and the last one.
func (s *session) record() {
	add := func(enqueue func()) {
		s.try(func() error {
			g, err := capture(s.stream, func() error {
				enqueue()
				return s.err
			})
			s.graphs = append(s.graphs, g)
			return err
		})
	}
	add(func() {
		if s.checks > 0 {
			s.sweep(validationSet, s.checks, false)
		}
		gradients := s.sweep(allSamples, s.samples, s.stepsPerEpoch == 1)
		s.launch("judge", 1, 0, 0, 0)
		if s.stepsPerEpoch == 1 {
			s.update(gradients)
		}
	})
	if s.stepsPerEpoch == 1 {
		return
	}
	lastBatch := (s.samples-1)%s.batch + 1
	for _, size := range []int{s.batch, lastBatch} {
		add(func() {
			s.update(s.sweep(miniBatch, size, true))
			s.launch("tick", 1, 0, 0, 0)
		})
	}
}

func (s *session) update(gradients int) { s.launch("update", blocksFor(4*s.count), gradients, 0, 0) }

func (s *session) replay(which int) { s.try(func() error { return s.graphs[which].launch(s.stream) }) }

// The graphs, in the order that record captures them.
const (
	epochGraph = iota
	batchGraph
	lastBatchGraph
)

// enqueueEpoch puts one epoch on the stream. Its first step keeps the best weights, so that runs even if ctx has ended.
func (s *session) enqueueEpoch(ctx context.Context) {
	s.replay(epochGraph)
	if s.stepsPerEpoch == 1 {
		return
	}
	for step := range s.stepsPerEpoch {
		switch {
		case step > 0 && ctx.Err() != nil:
			return
		case step == s.stepsPerEpoch-1:
			s.replay(lastBatchGraph)
		default:
			s.replay(batchGraph)
		}
	}
}

// Advance implements dnn.Session.
func (s *session) Advance(ctx context.Context, b *dnn.Block) error {
	return s.run(func() {
		running := slices.Clone(s.trialIn)
		upload(s.job, s.steps, b.Steps)
		upload(s.job, s.orders, b.Orders)
		s.launch("tick", 1, 1, 0, 0)
		for e := 0; e < b.Epochs && s.live > 0 && s.err == nil; e++ {
			if s.graphs == nil {
				s.record()
			}
			s.enqueueEpoch(ctx)
			s.epochs++
			if s.epochs%tidyEvery == 0 {
				s.tidy()
			}
			if ctx.Err() != nil {
				b.Epochs = e + 1
			}
		}
		for _, trial := range running {
			at := s.losses + cu.DevicePtr(lossBytes*trial)
			download(s.job, b.Losses[trial][:b.Epochs], at)
			if s.checks > 0 {
				download(s.job, b.ValidationLosses[trial][:b.Epochs], at+lossBytes/2)
			}
		}
	})
}

// tidy moves the last slot into that of each trial which has stopped, so that those cost no more time.
func (s *session) tidy() {
	stopped := make([]int, len(s.finished))
	download(s.job, stopped, s.stops)
	for i := s.live - 1; i >= 0 && s.err == nil; i-- {
		if stopped[s.trialIn[i]] == 0 {
			continue
		}
		s.finished[s.trialIn[i]] = s.get(s.slot(i)+cu.DevicePtr(s.bestAt), s.count)
		s.live--
		if i < s.live {
			s.try(func() error { return cu.MemcpyDtoD(s.slot(i), s.slot(s.live), int64(s.gradientAt)) })
		}
		s.trialIn[i] = s.trialIn[s.live]
		s.trialIn = s.trialIn[:s.live]
		s.dropGraphs()
	}
}

// Best implements dnn.Session.
func (s *session) Best(trial int) (best []float64, err error) {
	err = s.run(func() {
		best = s.finished[trial]
		if best == nil {
			best = s.get(s.slot(slices.Index(s.trialIn, trial))+cu.DevicePtr(s.bestAt), s.count)
		}
	})
	return best, err
}

// Close implements dnn.Session.
func (s *session) Close() { s.end() }
