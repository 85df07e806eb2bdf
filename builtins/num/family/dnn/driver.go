package dnn

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// A Status says why a training ended.
type Status string

// The statuses.
const (
	Converged   Status = "converged"   // the loss reached the tolerance
	EpochLimit  Status = "epoch limit" // every epoch ran
	Diverged    Status = "diverged"    // the loss overflowed, or rose ten billion times
	Stalled     Status = "stalled"     // no step lowers the loss
	Interrupted Status = "interrupted"
)

// A Record describes a training.
type Record struct {
	Status Status
	// History[k] is the loss after k epochs: the mean squared error or Options.Loss, plus any penalty.
	History           []float64
	ValidationHistory []float64
	BestEpoch         int     // the epoch whose weights the network has
	Seconds           float64 // trials that ran as one batch share its time equally
	Device            string
}

// Epochs returns how many epochs ran.
func (r *Record) Epochs() int { return len(r.History) - 1 }

// Loss returns the loss of the network's weights.
func (r *Record) Loss() float64 { return r.History[r.BestEpoch] }

// scores returns the losses by which the best weights are chosen.
func (r *Record) scores() []float64 {
	if r.ValidationHistory != nil {
		return r.ValidationHistory
	}
	return r.History
}

func (r *Record) score() float64 { return r.scores()[r.BestEpoch] }

// A run is the driver's state for one session.
type run struct {
	*Options
	plan    *Plan
	trials  []Trial
	records []Record
	shuffle *rand.Rand
	block   Block
}

// blockTime is how long a block of epochs should last. Results do not depend on it.
const blockTime = 40 * time.Millisecond

// MaxBlock is the most epochs in a Block.
const MaxBlock = 2048

// trainGroup trains some attempts of one plan in one session.
func trainGroup(
	ctx context.Context, problems []Problem, attempts []attempt, o *Options, task *work.Task,
) ([]*Network, error) {
	began := time.Now()
	first := problems[attempts[0].problem]
	r := &run{Options: o, plan: o.plan(first.Data), records: make([]Record, len(attempts))}
	r.shuffle = rand.New(rand.NewPCG(first.Seed, math.MaxUint64))
	var networks []*Network
	for _, a := range attempts {
		n := o.start(problems[a.problem], a.restart)
		ceiling, err := lossCeiling(ctx, n, problems[a.problem].Data, o)
		if err != nil {
			return nil, err
		}
		networks = append(networks, n)
		r.trials = append(r.trials, Trial{problems[a.problem].Data, n.Params, ceiling})
		r.block.Losses = append(r.block.Losses, make([]float64, min(MaxBlock, o.Epochs+1)))
		r.block.ValidationLosses = append(r.block.ValidationLosses, make([]float64, min(MaxBlock, o.Epochs+1)))
	}
	session, err := o.Device.Open(ctx, r.plan, r.trials)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	if err := r.loop(ctx, session, task); err != nil {
		return nil, err
	}
	if len(r.records[0].History) == 0 {
		return nil, ctx.Err()
	}
	for i, n := range networks {
		n.Params, err = session.Best(i)
		if err != nil {
			return nil, err
		}
		n.Device = o.Device
		n.Record = &r.records[i]
		n.Record.Seconds = time.Since(began).Seconds() / float64(len(networks))
		n.Record.Device = o.Device.Name()
		if n.Record.Status == "" {
			n.Record.Status = Interrupted
		}
	}
	return networks, ctx.Err()
}

// lossCeiling returns the loss at which a training that starts from n counts as diverged.
func lossCeiling(ctx context.Context, n *Network, d Data, o *Options) (float64, error) {
	const (
		divergence = 1e10  // a rise from which no training comes back
		leastLoss  = 1e-20 // keeps the ceiling positive when all is zero
	)
	values, err := n.Eval(ctx, d.X)
	if err != nil {
		return 0, err
	}
	if n.Activation.IsTraced() && floats.HasNaN(values.RawMatrix().Data) {
		return 0, errors.New("the activation gives nan at the first weights: it must take any number, of either sign")
	}
	size := max(mat.Norm(values, 2), mat.Norm(d.Y, 2))
	largest := math.MaxFloat64
	if n.Single {
		largest = math.MaxFloat32
	}
	if !(4*size*size < largest) {
		return 0, errors.New("the first loss overflows: scale X and y to about 1, or start from smaller weights")
	}
	first := size * size / float64(d.Len())
	if o.Loss != nil {
		own, err := lossSize(o.Loss, values, d.Y)
		if err != nil {
			return 0, err
		}
		first = max(first, own)
	}
	return divergence * (first + simd.Penalty(n.Params, o.L1, o.L2) + leastLoss), nil
}

// loop advances the session until every trial has ended or ctx has. One epoch more than was asked for
// runs, because it is the next epoch that measures the loss which a step leaves.
func (r *run) loop(ctx context.Context, session Session, task *work.Task) error {
	running := func(record Record) bool { return record.Status == "" }
	for epoch, size := 0, 1; ctx.Err() == nil && slices.ContainsFunc(r.records, running); {
		r.prepare(epoch, min(size, r.Epochs+1-epoch))
		began := time.Now()
		if err := session.Advance(ctx, &r.block); err != nil {
			return err
		}
		pace := time.Since(began)/time.Duration(size) + 1
		size = max(1, min(r.plan.BlockEpochs(), 8*size, int(blockTime/pace)))
		for i := range r.records {
			if running(r.records[i]) {
				task.Add(r.record(i))
			}
		}
		epoch += r.block.Epochs
	}
	return nil
}

// prepare fills in the block that starts at the given epoch.
func (r *run) prepare(first, epochs int) {
	b := &r.block
	steps := r.plan.Steps()
	b.Epochs = epochs
	b.Steps = b.Steps[:0]
	b.Orders = b.Orders[:0]
	for epoch := first; epoch < first+epochs; epoch++ {
		rate := r.RateAt(epoch)
		for s := range steps {
			b.Steps = append(b.Steps, r.step(rate, epoch*steps+s+1))
		}
		if steps > 1 {
			b.Orders = append(b.Orders, simd.All(r.plan.Samples)...)
			order := b.Orders[len(b.Orders)-r.plan.Samples:]
			r.shuffle.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		}
	}
}

// record adds the block's results to a trial's record, and returns how many epochs that disposes of.
func (r *run) record(trial int) int {
	record := &r.records[trial]
	before := len(record.History)
	for e, loss := range r.block.Losses[trial][:r.block.Epochs] {
		record.History = append(record.History, loss)
		if r.Validation.Len() > 0 {
			record.ValidationHistory = append(record.ValidationHistory, r.block.ValidationLosses[trial][e])
		}
		if record.scores()[record.Epochs()] < record.score() {
			record.BestEpoch = record.Epochs()
		}
		switch {
		case loss <= r.plan.Tol:
			record.Status = Converged
		case r.plan.Stops(&r.trials[trial], loss):
			record.Status = Diverged
		case record.Epochs() == r.Epochs:
			record.Status = EpochLimit
		case r.block.Stalled && e == r.block.Epochs-1:
			record.Status = Stalled
		default:
			continue
		}
		return r.Epochs + 1 - before
	}
	return r.block.Epochs
}
