package dnn

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/formula"
)

// Data is a set of samples, one per row.
type Data struct {
	X, Y    *mat.Dense
	Weights []float64 // of the samples in the loss, of which only the ratios count; nil for equal ones
}

// Len returns the number of samples. Data without matrices has none.
func (d Data) Len() int {
	if d.X == nil {
		return 0
	}
	return d.X.RawMatrix().Rows
}

// Options say what to train and how. Start from Recipe.
type Options struct {
	Widths     []int // of the activated layers
	Activation Activation
	Residual   bool
	Single     bool

	Init     Init
	Start    *Network // continue from this network, whose sizes, activation and blocks then apply
	Restarts int      // train this many initialisations and keep the best

	// Loss, unless nil, replaces the squared error. Its input is the prediction, and its Given the target. Its least
	// value is unknown, so with ScaleTol no tolerance applies.
	Loss *formula.Formula

	Optimizer   Optimizer
	Epochs      int
	Tol         float64 // stop at this loss; 0 runs every epoch
	ScaleTol    bool    // Tol is meant for outputs like the paper's, and falls with the square of smaller ones
	Rate        float64
	FinalRate   float64 // where a decaying schedule ends; 0 means Tol, or the precision's usual tolerance
	Schedule    Schedule
	Batch       int     // samples per step; 0 means all
	L1, L2      float64 // the loss gains L1 sum |w| + L2 sum w^2, over weights and biases
	WeightDecay float64 // of AdamW
	Validation  Data    // if given, the weights returned are those with the least loss on it

	Device Device // nil means the CPU
}

// Recipe returns the paper's settings (sections 3.1 and A.2) for an L x N network, which by its
// Definition 2.1 has L+1 activated layers.
func Recipe(layers, width int, single bool) Options {
	o := Options{
		Widths:      slices.Repeat([]int{width}, layers+1),
		Activation:  ReLU,
		Single:      single,
		Init:        "normal",
		Restarts:    1,
		Optimizer:   "adam",
		Epochs:      200_000,
		Tol:         usualTol(single),
		Rate:        1e-3,
		Schedule:    "exponential",
		WeightDecay: 1e-2,
	}
	if single {
		o.Epochs = 50_000
	}
	return o
}

func usualTol(single bool) float64 {
	if single {
		return 5e-7
	}
	return 5e-16
}

// Limits on a training, far above real use.
const (
	MaxEpochs   = 100_000_000
	MaxRestarts = 100_000
)

func (o *Options) check() error {
	for _, err := range []error{
		oneOf("init", o.Init, Inits),
		oneOf("optimizer", o.Optimizer, Optimizers),
		oneOf("schedule", o.Schedule, Schedules),
		within("epochs", float64(o.Epochs), 0, MaxEpochs),
		within("restarts", float64(o.Restarts), 1, MaxRestarts),
		within("batch", float64(o.Batch), 0, math.MaxInt32),
		within("tol", o.Tol, 0, math.MaxFloat64),
		within("rate", o.Rate, 1e-300, 1e30),
		within("final_rate", o.FinalRate, 0, 1e30),
		within("l1", o.L1, 0, 1e30),
		within("l2", o.L2, 0, 1e30),
		within("weight_decay", o.WeightDecay, 0, 1e30),
		o.checkSecondOrder(),
	} {
		if err != nil {
			return err
		}
	}
	return nil
}

func within(name string, x, lo, hi float64) error {
	switch {
	case x >= lo && x <= hi:
		return nil
	case x > hi:
		return fmt.Errorf("%s must be at most %g, got %g", name, hi, x)
	case lo > 0 && lo < 1:
		return fmt.Errorf("%s must be positive, got %g", name, x)
	}
	return fmt.Errorf("%s must be at least %g, got %g", name, lo, x)
}

func oneOf[T ~string](name string, got T, known []T) error {
	if slices.Contains(known, got) {
		return nil
	}
	quoted := strings.ReplaceAll(fmt.Sprintf("%q", known), " ", ", ")
	return fmt.Errorf("%s must be one of %s, got %q", name, strings.Trim(quoted, "[]"), got)
}
