package dnn

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/formula"
)

// A Device does the arithmetic of training and evaluation. Everything else, from the schedule to the
// history, belongs to the driver in TrainAll.
type Device interface {
	// Name is "cpu" or "gpu".
	Name() string
	// Gains reports whether a job of so many multiplications is worth sending to the device.
	Gains(multiplications float64) bool
	// Capacity returns how many trials of a plan one session can hold.
	Capacity(plan *Plan) (int, error)
	// Open starts a session. It may be called from several goroutines, and may wait for another to close.
	Open(ctx context.Context, plan *Plan, trials []Trial) (Session, error)
	// Eval writes the network's values at the rows of X into Y.
	Eval(ctx context.Context, n *Network, X, Y *mat.Dense) error
}

// A Plan is what the trials of a session share.
type Plan struct {
	Architecture
	Samples    int
	Batch      int // samples per step; the last step of an epoch takes what is left
	Update     Update
	Loss       *formula.Formula // nil for the squared error on samples of equal weight; only the CPU takes another
	Tol        float64
	L1, L2     float64
	Proximal   bool // the penalties count in the loss but stay out of the gradient
	Validation Data
}

// Steps returns the number of updates in an epoch.
func (p *Plan) Steps() int { return (p.Samples + p.Batch - 1) / p.Batch }

// BlockEpochs returns the most epochs in a Block, which are fewer when each needs an order of the samples.
func (p *Plan) BlockEpochs() int {
	if p.Steps() == 1 {
		return MaxBlock
	}
	return max(1, min(MaxBlock, 1<<20/p.Samples))
}

// A Trial is one network to train on one set of samples.
type Trial struct {
	Data
	Params  []float64
	Ceiling float64 // a loss that is not below this has diverged
}

// Stops reports whether a trial ends at the given loss.
func (p *Plan) Stops(t *Trial, loss float64) bool { return loss <= p.Tol || !(loss < t.Ceiling) }

// A Session is a set of trials in training.
type Session interface {
	// Advance runs a block of epochs. In each epoch, every trial that has not stopped
	//
	//  1. measures its loss on all samples, and its loss on the validation set if there is one;
	//  2. keeps its weights if the latter, or else the former, is the least so far;
	//  3. stops for good if Plan.Stops says so;
	//  4. takes the epoch's steps.
	//
	// If ctx ends, it may cut the block short by lowering b.Epochs.
	Advance(ctx context.Context, b *Block) error
	// Best returns the weights that a trial has kept.
	Best(trial int) ([]float64, error)
	Close()
}

// A Block is a run of epochs. Its results for a trial mean nothing after the epoch that stops it.
type Block struct {
	Epochs int
	Steps  []Step  // Plan.Steps for each epoch
	Orders []int32 // with mini-batches, a permutation of the samples for each epoch
	// Results, by trial and then epoch.
	Losses, ValidationLosses [][]float64
	// Stalled is set by a session whose optimiser can find no step after the block's last epoch.
	Stalled bool
}
